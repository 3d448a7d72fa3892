"""The frame of the command line: help, flags, config, output formats, signals and the demo."""

import contextlib
import csv
import io
import os
import pty
import re
import shlex
import signal
import subprocess
import sys
import time
import unicodedata
from pathlib import Path

import pytest

from tools.demo.films import favourite_genre, write_films

ROOT = Path(__file__).resolve().parents[2]

# What people and their data call things, and what a careless printer would mangle or run.
TITLES = {
    "=1+1": '=HYPERLINK("http://example.invalid")',
    "-5": "+cmd|' /C calc'!A0",
    "@x": "\x1b[2J\x1b]0;title\x07 \x9b31m \u202eright to left",
    "a,b": 'two\nlines, and "quotes"',
    "猫猫": "wide",
    "e\u0301": "combining",
}


@pytest.fixture(scope="module")
def shop(module_rankfold):
    """Holds the indexes `films`, `odd` (ids and titles from TITLES) and `notes`."""
    shop = module_rankfold
    write_films(shop.directory, users=400)
    shop.run("ingest", "ratings", "films", "ratings.csv")
    shop.run("ingest", "items", "films", "movies.csv")
    shop.run("build", "films", "--method", "svd", "--rank", 12)

    pairs = [(f"u{u}", item) for u in range(6) for item in list(TITLES)[: u + 1]]
    shop.write("odd.csv", to_csv([("user", "item"), *pairs]))
    shop.write("titles.csv", to_csv([("item", "title"), *TITLES.items()]))
    shop.run("ingest", "events", "odd", "odd.csv")
    shop.run("ingest", "items", "odd", "titles.csv")
    shop.run("build", "odd", "--method", "svd", "--rank", 2)

    shop.write("notes.csv", "id,text\nd1,cats chase mice\nd2,dogs chase cats\nd 3,stock markets\n")
    shop.run("ingest", "text", "notes", "notes.csv")
    shop.run("build", "notes", "--method", "svd")
    return shop


def to_csv(rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def csv_rows(shop, *words):
    return list(csv.DictReader(io.StringIO(shop.run(*words, "--format", "csv").stdout, newline="")))


def commands(rankfold):
    return re.findall(r"^  (\w+(?: \w+)?)  +\w", rankfold.run("--help").stdout, re.MULTILINE)


def test_version(rankfold):
    assert re.fullmatch(r"rankfold \d+\.\d+\.\d+\n", rankfold.run("--version").stdout)


def test_every_command_has_help_whose_examples_use_its_own_flags(rankfold):
    names = commands(rankfold)
    assert {"ingest text", "build", "recommend", "purge"} <= set(names)
    for name in names:
        page = rankfold.run(*name.split(), "--help").stdout
        assert page == rankfold.run("help", *name.split()).stdout
        examples = re.findall(rf"^  rankfold {name} .*", page, re.MULTILINE)
        assert examples, name
        listed = re.findall(r"^  --(?:\[no-\])?([\w-]+)", page, re.MULTILINE)
        for flag in (word for line in examples for word in shlex.split(line) if word[:2] == "--"):
            assert flag[2:] in listed or flag[2:].removeprefix("no-") in listed, (name, flag)


def test_the_manual_names_every_command(rankfold):
    manual = (ROOT / "docs" / "cli.md").read_text()
    assert [name for name in commands(rankfold) if f"`{name.split()[0]} " not in manual] == []


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "Usage: rankfold"),
        ("recomend films", "did you mean 'recommend'"),
        ("biuld films", "did you mean 'build'"),
        ("xyzzy", "--help"),
        ("ingest rating films r.csv", "did you mean 'ratings'"),
        ("ingest films r.csv", "ratings, events, items, text, matrix"),
        ("ingest ratings films", "FILE is missing"),
        ("ingest ratings films r.csv --lines", "unknown flag --lines"),
        ("build", "INDEX is missing"),
        ("build films 64", "unexpected argument '64'"),
        ("build films --rnak 4", "did you mean --rank"),
        ("build films --rank", "--rank needs a value"),
        ("build films --rank --center", "--rank needs a value"),
        ("build films --rank 4.5", "whole number"),
        ("build films --rank 0", "at least 1"),
        ("build films --tolerance nan", "finite"),
        ("build films --method svm", "best, svd"),
        ("build films --center false", "unexpected argument 'false'"),
        ("build films --threads 0", "at least 1"),
        ("build films --flagfile x", "unknown flag"),
        ("recommend films --user a --user b", "takes one value"),
        ("recommend films --format trec", "search only"),
        ("export films model --output x", "data|factors"),
        ("export films data", "--output"),
    ],
)
def test_bad_usage_exits_2_with_the_cause(rankfold, line, message):
    done = rankfold.run(*line.split(), status=2)
    assert message in done.stderr
    assert done.stdout == ""
    assert list(rankfold.directory.iterdir()) == []


def test_other_failures_exit_1_with_the_next_step(rankfold):
    assert "nowhere" in rankfold.error("info", "nowhere")
    rankfold.run("ingest", "ratings", "films", "-", stdin="a,x,5\n")
    assert "rankfold build films" in rankfold.error("recommend", "films", "--user", "a")


def test_forms_of_a_flag(shop):
    expected = shop.ids("recommend", "films", "--user", 1, "--top", 3)
    assert len(expected) == 3
    assert shop.ids("recommend", "--user=1", "--top=3", "--min-score", "-1.5", "films") == expected
    assert shop.ids("recommend", "films", "--user", 1, "--top", 3, "--no-include-seen") == expected
    skipped = ["--exclude", expected[0], "--exclude", expected[1]]
    assert shop.ids("recommend", "films", "--user", 1, "--top", 1, *skipped) == expected[2:]
    assert "d1" in shop.run("search", "notes", "--", "--mice", "--help").stdout
    assert shop.run("info", "films", "--format", "CSV").stdout.startswith("name,value")


def test_a_flag_beats_the_file_which_beats_the_default(shop):
    ask = ["recommend", "films", "--user", 1]
    best = shop.ids(*ask)
    text = f'top = 2\n[build]\nrank = 3\n[recommend]\ntop = 4\nexclude = ["{best[0]}"]\n'
    ask += ["--config", shop.write("settings.toml", text)]
    assert shop.ids(*ask) == best[1:5]
    assert shop.ids(*ask, "--top", 2, "--exclude", best[1]) == [best[0], best[2]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\nrnak = 4", "c.toml:2: unknown key 'rnak'; did you mean 'rank'"),
        ("[biuld]\nrank = 4", "did you mean 'build'"),
        ("rank = 0", "c.toml:1: --rank is 0"),
        ("rank = [1, 2]", "whole number"),
        ("tolerance = nan", "finite"),
        ("half_life = 1\nhalf-life = 2", "set twice"),
        ("method = svd", "c.toml:1: not TOML"),
        ("#" * 2_000_000, "1 MiB"),
        (None, "cannot read c.toml"),
    ],
    ids=range(9),
)
def test_a_bad_config_file_is_refused(rankfold, text, message):
    if text:
        rankfold.write("c.toml", text)
    assert message in rankfold.error("build", "films", "--config", "c.toml", status=2)


def test_the_example_config_holds_the_defaults_and_real_keys(rankfold):
    write_films(rankfold.directory, users=20)
    rankfold.run("ingest", "ratings", "r", "ratings.csv")
    example = (ROOT / "configs" / "build.toml").read_text()
    build = ["build", "r", "--method", "svd"]
    default = rankfold.json(*build)["model"]["singular_values"]
    configured = rankfold.json(*build, "--config", rankfold.write("c.toml", example))
    assert configured["model"]["singular_values"] == default
    everything = rankfold.write("c.toml", re.sub(r"^# (\w+ = )", r"\1", example, flags=re.M))
    assert rankfold.json("build", "r", "--config", everything)["model"]["method"] == "best"


def test_every_format_gives_the_same_list(shop):
    ask = ["recommend", "films", "--user", 1, "--offset", 2]
    results = shop.json(*ask)["results"]
    rows = csv_rows(shop, *ask)
    assert [(r["id"], float(r["score"]), r["title"]) for r in rows] == [
        (r["id"], r["score"], r["title"]) for r in results
    ]
    assert [row["rank"] for row in rows] == [str(rank) for rank in range(3, 13)]
    table = [line.split(maxsplit=3) for line in shop.run(*ask).stdout.splitlines()[1:]]
    assert [row[2:] for row in table] == [[r["id"], r["title"]] for r in results]


def test_a_single_result_as_csv_and_as_a_table(shop):
    info = shop.json("info", "films")
    cells = {row["name"]: row["value"] for row in csv_rows(shop, "info", "films")}
    assert float(cells["model.singular_values.12"]) == info["model"]["singular_values"][11]
    assert re.search(rf"^entries +{info['entries']}$", shop.run("info", "films").stdout, re.M)


def test_ingest_and_build_report_in_words(rankfold):
    rows = "user,item,rating,note\na,x,1,n\na,x,5,n\nb,y,3,n\nb,z,four,n\n"
    report = rankfold.run("ingest", "ratings", "r", "-", "--skip-bad-rows", stdin=rows).stdout
    assert "user=user, item=item, value=rating" in report
    assert re.search(r"unused +note\n +skipped +1 malformed row\n", report)
    assert "Read 3 ratings: 2 new users, 2 new items, 1 repeated" in report
    build = ["build", "r", "--method", "svd", "--weighting", "none"]
    assert "Singular values 5 down to 3" in rankfold.run(*build).stdout


def test_trec_runs(shop):
    shop.write("queries.tsv", "q1\tmice\nq2\tdogs\n")
    ask = ["search", "notes", "--queries", "queries.tsv", "--top", 1]
    scores = [answer["results"][0]["score"] for answer in shop.lines(*ask)]
    lines = [line.split() for line in shop.run(*ask, "--format", "trec").stdout.splitlines()]
    assert [line[:4] for line in lines] == [["q1", "Q0", "d1", "1"], ["q2", "Q0", "d2", "1"]]
    assert [float(line[4]) for line in lines] == scores
    assert "'d 3'" in shop.error("search", "notes", "markets", "--format", "trec")


@pytest.mark.parametrize("form", ["table", "csv", "json"])
def test_a_fallback_is_labelled(shop, form):
    ask = ["films", "--user", "stranger", "--format", form]
    assert "popularity" in shop.run("recommend", *ask).stdout
    assert "average" in shop.run("predict", *ask, "--item", 1).stdout


def test_json_keeps_text_exactly(shop):
    assert {r["id"]: r["title"] for r in shop.json("recommend", "odd")["results"]} == TITLES


def test_csv_guards_formulas_and_nothing_else(shop):
    assert {row["id"]: row["title"] for row in csv_rows(shop, "recommend", "odd")} == {
        ("'" + key if key in ("=1+1", "@x") else key): ("'" + title if title[0] in "=+" else title)
        for key, title in TITLES.items()
    }


def test_tables_and_errors_hold_no_control_characters(shop):
    table = shop.run("recommend", "odd", "--user", "u2", "--include-seen", "--explain").stdout
    error = shop.error("similar", "odd", "--item", "\x1b[2J")
    assert "right to left" in table and "[2J" in error
    assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]", table + error)


def test_tables_align_by_display_width(shop):
    def title_column(word):
        (line,) = (line for line in table.splitlines() if line.endswith("  " + word))
        shown = [c for c in line.removesuffix(word) if not unicodedata.combining(c)]
        return sum(2 if unicodedata.east_asian_width(c) == "W" else 1 for c in shown)

    table = shop.run("recommend", "odd").stdout
    assert title_column("title") == title_column("wide") == title_column("combining")


def test_a_closed_pipe_ends_quietly(shop):
    with shop.start("recommend", "films", "--all", "--top", 200, "--format", "csv") as process:
        assert process.stdout.readline().startswith(b"query,rank,id")
        process.stdout.close()
        assert (process.wait(60), process.stderr.read()) == (0, b"")


def test_a_full_output_is_an_error(shop):
    with open("/dev/full", "wb") as full:
        assert "No space left" in shop.error("info", "films", stdout=full)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_an_ingest_that_waits_for_input(rankfold, number):
    rankfold.run("ingest", "ratings", "r", "-", stdin="a,x,5\n")
    before = rankfold.json("info", "r")
    with rankfold.start("ingest", "ratings", "r", "-") as process:
        # More than a pipe holds, so the write returns only once the ingest is reading.
        process.stdin.write(b"".join(b"u%d,x,3\n" % user for user in range(50_000)))
        process.stdin.flush()
        process.send_signal(number)
        assert process.wait(30) == 1
        assert b"interrupted" in process.stderr.read()
    assert rankfold.json("info", "r") == before


def test_a_signal_stops_output_that_nobody_reads(shop):
    with shop.start("recommend", "films", "--all", "--top", 200) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 1


def slow_ingest(rankfold, stderr):
    with rankfold.start("ingest", "ratings", "r", "-", stderr=stderr) as process:
        rows = b"".join(b"u%d,x,3\n" % user for user in range(50_000))
        process.stdin.write(rows)
        time.sleep(0.4)
        return process.communicate(rows, timeout=60)[1]


def test_progress_is_drawn_on_a_terminal_only(rankfold, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    assert b"\r" not in slow_ingest(rankfold, subprocess.PIPE)
    screen, terminal = pty.openpty()
    slow_ingest(rankfold, terminal)
    os.close(terminal)
    drawn = b""
    with contextlib.suppress(OSError):  # how Linux says that the other side is closed
        while chunk := os.read(screen, 4096):
            drawn += chunk
    os.close(screen)
    assert re.match(rb"\r\w+.*\r\x1b\[K", drawn, re.DOTALL)


def test_the_demo_finds_what_was_planted(rankfold):
    if not any(
        (top / "usr/share/dictd/foldoc.index").exists()
        for top in (Path("/"), ROOT / "build/dictionaries")
    ):
        pytest.skip("dict-foldoc is missing; ./run test fetches it")
    shown = subprocess.run(
        [sys.executable, "-m", "tools.demo", "--folder", rankfold.directory],
        cwd=ROOT,
        env={**os.environ, "RANKFOLD_BINARY": str(rankfold.binary)},
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    ).stdout
    assert "garbage collection" in shown and "synthetic" in shown
    genres = {film.id: film.genre for film in write_films(rankfold.directory / "again")}
    recommended = rankfold.ids("recommend", "films", "--user", 1, "--top", 5)
    assert {genres[film] for film in recommended} == {favourite_genre(1)}
