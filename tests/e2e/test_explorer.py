"""The explorer in Chromium, and the routes that it adds.

RANKFOLD_SCREENSHOT=docs/explorer.png takes that picture anew; reduce it to 256 colours after.
"""

import csv
import json
import os
import re
import shutil
from datetime import UTC, datetime
from urllib.parse import quote

import numpy as np
import pytest
from daemon import Daemon, build_shop
from playwright.sync_api import expect, sync_playwright
from scipy.spatial.distance import cdist

from tools.demo.films import write_films

expect.set_options(timeout=30_000)

ODD_ID = "a/b?c=<i>&d#e%20\"'"
ODD_TITLES = [
    "<img src=x onerror=\"document.title='ran'\"> odd",
    "</button><script>document.title='ran'</script> odd",
    "\u202eodd &amp; مرحبا",
    "odd " + "W" * 400,
]


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium")
    assert path, "these tests need Debian's chromium"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def visit(browser):
    """Opens a server's page. No script may fail, be blocked or ask another origin."""
    context = browser.new_context(viewport={"width": 1360, "height": 900})
    faults = []

    def open_page(server, width=1360):
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 900})
        home = server.url.rstrip("/") + "/"
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda sent: sent.url.startswith(home) or faults.append(sent.url))
        page.on("console", lambda line: "Failed to load" in line.text or faults.append(line.text))
        page.goto(home)
        return page

    yield open_page
    context.close()
    assert faults == []


@pytest.fixture(scope="module")
def films(module_rankfold):
    write_films(module_rankfold.directory)
    module_rankfold.run("ingest", "ratings", "films", "ratings.csv")
    module_rankfold.run("ingest", "items", "films", "movies.csv")
    module_rankfold.run("build", "films")
    with Daemon(module_rankfold, "films") as server:
        yield server


def read_rows(rankfold, name):
    with open(rankfold.directory / name, encoding="utf-8") as file:
        return list(csv.DictReader(file))


def expect_list(page, card, hits):
    assert hits
    expect(page.locator(f"#{card} .name")).to_have_text([h.get("title", h["id"]) for h in hits])


def find(page, text):
    page.get_by_role("combobox").fill(text)
    page.keyboard.press("Enter")
    expect(page.locator("#neighbours h2")).to_be_focused()


def look_up(page, user):
    page.get_by_label("Look up a user").fill(user)
    page.keyboard.press("Enter")


def tab_to(page, target, key="Tab"):
    for _ in range(80):
        page.keyboard.press(key)
        if target.evaluate("element => element === document.activeElement"):
            return
    pytest.fail(f"{key} does not reach {target}")


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_the_map_puts_each_genre_together(films, module_rankfold):
    points = films.get("/v1/map")["points"]
    assert points == films.get("/v1/map")["points"]
    movies = {tuple(row.values()) for row in read_rows(module_rankfold, "movies.csv")}
    assert {(point["id"], point["title"], point["tag"]) for point in points} == movies
    plane = np.array([(point["x"], point["y"]) for point in points])
    tags = np.array([point["tag"] for point in points])
    assert abs(plane).max() == pytest.approx(1)
    nearest = np.argsort(cdist(plane, plane))[:, 1:11]
    assert (tags[nearest] == tags[:, None]).mean() > 0.95

    rated = [row["movieId"] for row in read_rows(module_rankfold, "ratings.csv")]
    counts = sorted(map(rated.count, set(rated)), reverse=True)
    for top in (1, 2, 20):
        few = films.get("/v1/map", top=top)
        assert few["total"] == len(movies)
        assert [rated.count(point["id"]) for point in few["points"]] == counts[:top]
    assert "top" in films.error(400, "GET", "/v1/map?top=3001")


def test_the_map_and_a_history_follow_writes(rankfold):
    with Daemon(rankfold, build_shop(rankfold), "--rebuild-after", 0) as server:
        events = [{"user": ODD_ID, "item": item} for item in ("a1", "new", "new", "a2")]
        server.post("/v1/events", events)
        server.post("/v1/items", {"id": "b1", "available": False})
        server.send("DELETE", "/v1/items/a2")
        ids = {point["id"] for point in server.get("/v1/map")["points"]}
        assert ids ^ {f"{g}{n}" for g in "abc" for n in range(10)} == {"new", "b1", "a2"}
        path = "/v1/users/" + quote(ODD_ID, safe="")
        assert server.get(path)["items"] == [{"id": "new", "value": 2}, {"id": "a1", "value": 1}]
        server.send("DELETE", path)
        assert ODD_ID in server.error(404, "GET", path)


def test_a_history_comes_in_pages_with_the_latest_first(films, module_rankfold):
    titles = {row["movieId"]: row["title"] for row in read_rows(module_rankfold, "movies.csv")}
    rows = [row for row in read_rows(module_rankfold, "ratings.csv") if row["userId"] == "7"]
    expected = [
        {
            "id": row["movieId"],
            "title": titles[row["movieId"]],
            "value": float(row["rating"]),
            "time": f"{datetime.fromtimestamp(int(row['timestamp']), UTC):%Y-%m-%dT%H:%M:%SZ}",
        }
        for row in sorted(rows, key=lambda row: -int(row["timestamp"]))
    ]
    pages = [films.get("/v1/users/7", top=11, offset=offset) for offset in range(0, 99, 11)]
    assert [item for page in pages for item in page["items"]] == expected
    assert {page["total"] for page in pages} == {len(rows)}


def test_tastes_change_the_recommendations_and_their_reasons(films, visit):
    page = visit(films)
    card = page.get_by_role("region", name="Recommendations")
    expect(card.locator(".badge")).to_have_text("By popularity")
    expect(page.locator("#points circle")).to_have_count(288)
    values = films.get("/v1/info")["model"]["singular_values"]
    expect(page.locator("#spectrum rect")).to_have_count(len(values))

    query = {"like": [], "dislike": [], "top": 8}
    for text, vote in [("screams ward", "dislike"), ("dragon emb", "like"), ("signal kep", "like")]:
        (film,) = films.get("/v1/titles", text=text)["results"]
        find(page, text)
        expect_list(
            page, "neighbours", films.get("/v1/similar", item=film["id"], top=12)["results"]
        )
        page.locator(f"#neighbours header .{vote}").click()
        query[vote].append(film["id"])
        expect_list(page, "recommendations", films.post("/v1/recommend", query)["results"])
    expect(card.locator(".badge")).to_have_count(0)
    expect(card.locator(".reasons").first).to_contain_text(re.compile("you liked (Signal|The Dr)"))
    expect(page.locator("#marks .listed")).to_have_count(8)
    if path := os.environ.get("RANKFOLD_SCREENSHOT"):
        page.mouse.move(0, 0)
        page.screenshot(path=path, full_page=True)

    card.get_by_role("button", name="Remove the like of Signal").click()
    query["like"].pop()
    expect_list(page, "recommendations", films.post("/v1/recommend", query)["results"])
    expect(page.locator("#neighbours header .like")).to_have_attribute("aria-pressed", "false")


def test_the_keyboard_alone_is_enough(films, visit):
    page = visit(films)
    press, heading = page.keyboard.press, page.locator("#neighbours h2")
    expect(page.locator("#neighbours .name")).to_have_count(12)
    tab_to(page, page.get_by_role("combobox", name="Find an item"))
    page.keyboard.insert_text("orbiting")
    matches = films.get("/v1/titles", text="orbiting")["results"]
    expect(page.get_by_role("option")).to_have_count(len(matches))
    press("ArrowDown")
    expect(page.get_by_role("option", selected=True)).to_contain_text(matches[1]["title"])
    press("Enter")
    expect(heading).to_have_text(matches[1]["title"])
    press("Tab")
    press("Space")
    liked = films.get("/v1/recommend", like=matches[1]["id"], top=8)["results"]
    expect_list(page, "recommendations", liked)

    tab_to(page, page.get_by_label("Look up a user"), "Shift+Tab")
    page.keyboard.insert_text("7")
    press("Enter")
    expect_list(page, "history", films.get("/v1/users/7", top=5)["items"])
    tab_to(page, page.get_by_role("button", name="Next", exact=True))
    press("Enter")
    expect_list(page, "history", films.get("/v1/users/7", top=5, offset=5)["items"])

    # A disliked row leaves the list, and the focus passes to the row that takes its place.
    query = {"user": "7", "like": matches[1]["id"], "top": 8}
    first = page.locator("#recommendations .rows .dislike").first
    first.focus()
    press("Enter")
    query["dislike"] = films.ids("/v1/recommend", **query)[0]
    expect_list(page, "recommendations", films.get("/v1/recommend", **query)["results"])
    expect(first).to_be_focused()

    tab_to(page, page.get_by_role("application"))
    for key in ("ArrowLeft", "ArrowUp", "Enter"):
        press(key)
    expect(heading).not_to_have_text(matches[1]["title"])
    expect(page.locator("#tip")).to_contain_text(heading.inner_text())
    assert not re.search(
        r"- (button|textbox|combobox)(:|$)", page.locator("body").aria_snapshot(), re.M
    )


def test_a_late_answer_is_dropped_and_failures_are_told(films, visit):
    page = visit(films)
    expect(page.locator("#neighbours .name")).to_have_count(12)
    held = []
    page.route("**/v1/similar", lambda route: held.append(route), times=1)
    find(page, "1")
    find(page, "100")
    latest = films.get("/v1/similar", item="100", top=12)["results"]
    expect_list(page, "neighbours", latest)
    with page.expect_event("requestfinished", lambda request: request.url.endswith("similar")):
        held[0].continue_()
    look_up(page, "nobody")
    expect(page.get_by_role("alert")).to_have_text('No user has the id "nobody".')
    expect_list(page, "neighbours", latest)

    page.route("**/v1/similar", lambda route: route.abort(), times=1)
    find(page, "1")
    expect(page.locator("#neighbours .note")).to_have_text("The server cannot be reached.")
    expect(page.locator("#neighbours .name")).to_have_count(0)


def test_odd_titles_and_ids_stay_text_on_a_phone(rankfold, visit):
    with Daemon(rankfold, build_shop(rankfold), "--rebuild-after", 0) as server:
        items = [{"id": f"a{n}", "title": t, "tags": [t]} for n, t in enumerate(ODD_TITLES)]
        server.post("/v1/items", [*items, {"id": ODD_ID, "title": "unseen odd"}])
        server.post("/v1/events", [{"user": ODD_ID, "item": item["id"]} for item in items])
        page = visit(server, width=360)
        page.get_by_role("combobox").fill("odd")
        expect(page.get_by_role("option")).to_have_count(5)
        assert fits(page)
        find(page, ODD_ID)
        expect(page.locator("#neighbours .badge")).to_have_text("By title and tags")
        look_up(page, ODD_ID)
        expect(page.locator("#history h2")).to_have_text(f"User {ODD_ID}")
        expect(page.locator("#history .name")).to_have_text(ODD_TITLES)
        for item in items:
            find(page, item["id"])
            expect(page.locator("#neighbours h2")).to_have_text(item["title"])
            page.locator("#neighbours header .like").click()
        expect(page.locator("#tastes .like")).to_have_text(ODD_TITLES)
        expect(page.locator("#recommendations .reasons").first).to_contain_text("odd")
        assert set(ODD_TITLES) < set(page.locator("#legend li").all_text_contents())
        assert page.locator("main :is(img, script, i)").count() == 0
        assert page.title() == "rankfold explorer"
        assert fits(page)


def test_it_asks_for_the_key_and_waits_for_documents(rankfold, visit):
    with Daemon(rankfold, "notes", "--rebuild-after", 0, key="open sesame") as server:
        front = server.send("GET", "/", headers={"Authorization": None})
        assert "default-src 'none'" in front.headers["Content-Security-Policy"]
        server.error(404, "GET", "/assets/embed.cmake")
        page = visit(server, width=360)
        page.get_by_label("API key").fill("wröng €")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("did not accept")
        page.keyboard.insert_text("open sesame")
        page.keyboard.press("Enter")
        expect(page.locator("#waiting")).to_contain_text("The index is empty")

        texts = ["green tea <b>leaves</b>", "black tea", "rye bread", "white bread", "tea and jam"]
        server.post("/v1/documents", [{"id": f"d{n}", "text": t} for n, t in enumerate(texts)])
        server.post("/v1/build?wait")
        page.get_by_label("Search the documents").fill("green leaves")
        page.keyboard.press("Enter")
        expect(page.locator(".snippet").first).to_have_text(texts[0])
        page.locator("#results .name").first.click()
        expect_list(page, "neighbours", server.get("/v1/similar", doc="d0")["results"])
        expect(page.locator("#recommendations, #user, .votes")).to_have_count(0)
        assert fits(page)

        page.reload()
        expect(page.locator("#points circle")).to_have_count(len(texts))
        assert page.evaluate("[localStorage.length, document.cookie]") == [0, ""]


def test_a_matrix_shows_its_rows(rankfold, visit):
    values = np.random.default_rng(1).normal(size=(9, 4))
    cells = [
        {"row": f"r{i}", "column": f"c{j}", "value": v} for (i, j), v in np.ndenumerate(values)
    ]
    rankfold.write("cells.jsonl", "\n".join(map(json.dumps, cells)))
    rankfold.run("ingest", "matrix", "matrix", "cells.jsonl")
    rankfold.run("build", "matrix", "--rank", 3)
    with Daemon(rankfold, "matrix") as server:
        assert "no users" in server.error(400, "GET", "/v1/users/r1")
        page = visit(server)
        expect(page.locator("#facts")).to_contain_text("36 entries")
        dot = page.locator("#points circle").nth(4).bounding_box()
        page.mouse.click(dot["x"] + dot["width"] / 2, dot["y"] + dot["height"] / 2)
        row = server.get("/v1/map")["points"][4]["id"]
        expect_list(page, "neighbours", server.get("/v1/similar", row=row)["results"])
        expect(page.locator("#recommendations, #results")).to_have_count(0)
