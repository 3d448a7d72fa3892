"""Documents from tables, lines and folders, and the lists that go with queries."""

import json

import pytest
from stored import T, records


def documents(rankfold, *words, **options):
    rankfold.run("ingest", "text", "index", "--replace", *words, **options)
    return {line["id"]: line for line in records(rankfold, "index")}


def test_csv_spectrum(rankfold, data):
    paths = list((data / "formats" / "csv-spectrum" / "csvs").iterdir())
    assert paths
    for path in paths:
        rows = json.loads((path.parents[1] / "json" / f"{path.stem}.json").read_text())
        for name in rows[0]:
            found = documents(rankfold, path, "--id-column", "none", "--text-column", name)
            texts = [found[str(n + 1)]["text"] for n in range(len(found))]
            assert texts == [row[name] for row in rows], path


@pytest.mark.parametrize(
    "text",
    [
        '{"_id": "d1", "title": "Cats", "text": "They purr, often.", "metadata": {}}\n',
        'Body,Doc ID,Title\n"They purr, often.",d1,Cats\n',
        "d1\tCats\tThey purr, often.\n",
    ],
)
def test_tables_of_documents(rankfold, text):
    found = documents(rankfold, "-", stdin=text)["d1"]
    assert (found["title"], found["text"]) == ("Cats", "They purr, often.")


def test_lines_keep_their_numbers(rankfold):
    text = 'one, two"\r\n\r\nthree more words, four'
    assert "--lines" in rankfold.error("ingest", "text", "index", "-", stdin=text)
    found = documents(rankfold, "-", "--lines", "--id-prefix", "n", stdin=text)
    assert {key: found[key]["text"] for key in found} == {
        "n1": 'one, two"',
        "n3": "three more words, four",
    }


def test_one_id_from_two_files_is_refused(rankfold):
    paths = [rankfold.write(name, "id,text\n1,words\n") for name in ("a.csv", "b.csv")]
    message = rankfold.error("ingest", "text", "index", *paths)
    assert "b.csv:2" in message and "a.csv" in message and "--id-prefix" in message


PAGE = """<!DOCTYPE html><html><head><meta charset="iso-8859-1"><title> Café
 &amp; bar </title><meta name="Keywords" content="food, drink"><style>p {color: red}</style></head>
<body><nav><a href="/">Home</a></nav><ul class="top menu"><li>About</ul>
<main><h1>Open</h1><p>Crème br<b>û</b>l&eacute;e<br>daily<script>if (a<b) track()</script></main>
<footer>Legal</footer></body></html>"""
NOTE = """---
title: "Week 1: plans"
tags:
  - work
  - to do
---
# Heading

Some *bold* [link](http://example.com/path) and `vector<int>`.
"""


@pytest.fixture
def site(rankfold):
    for name, content in {
        "site/index.HTML": PAGE,
        "site/notes/week.md": NOTE.replace("\n", "\r\n"),
        "site/notes/toml.md": '+++\ntags = ["a, b", "c"]\n+++\nIntro\n\n## First é\n',
        "site/drafts/plain.txt": "\ufeffa <b> c",
        "site/README": "no extension",
        "site/logo.png": b"\x89PNG\0",
        "site/.git/hidden.txt": "hidden",
        "secret.txt": "outside",
    }.items():
        rankfold.write(name, content)
    (rankfold.directory / "site" / "link.txt").symlink_to("../secret.txt")
    return rankfold


def test_a_folder_is_reduced_to_what_a_reader_reads(site):
    found = documents(site, "./site/")
    assert {key: (e["title"], e["text"], sorted(e["tags"])) for key, e in found.items()} == {
        "site/index.HTML": ("Café & bar", "Open\nCrème brûlée\ndaily", ["drink", "food"]),
        "site/notes/week.md": (
            "Week 1: plans",
            "Heading\nSome bold link and vector<int>.",
            ["to do", "work"],
        ),
        "site/notes/toml.md": ("First é", "Intro\nFirst é", ["a, b", "c"]),
        "site/drafts/plain.txt": ("", "a <b> c\n", []),
    }
    assert site.json("ingest", "text", "index", "site")["files"][0]["skipped_files"] == 4


@pytest.mark.parametrize(
    ("flags", "names"),
    [
        (["--include", "**/*.md", "--ignore", "toml.*"], ["notes/week.md"]),
        (["--include", "*", "--ignore", "notes/", "--ignore", "drafts"], ["README", "index.HTML"]),
    ],
)
def test_patterns_pick_files(site, flags, names):
    assert sorted(documents(site, "site", *flags)) == [f"site/{name}" for name in names]


def test_sync_keeps_what_is_only_left_out(site):
    before = documents(site, "site")
    (site.directory / "site" / "index.HTML").unlink()
    site.run("ingest", "text", "index", "site", "--sync", "--ignore", "notes")
    assert {line["id"] for line in records(site, "index")} == before.keys() - {"site/index.HTML"}


@pytest.mark.parametrize(
    ("content", "words"),
    [(b"fine\ncaf\xe9", "bad.html:2: a byte is not UTF-8"), (b"<div>" * 100_000, "limit")],
    ids=["encoding", "nesting"],
)
def test_a_bad_page_is_named(site, content, words):
    site.write("site/bad.html", content)
    assert words in site.error("ingest", "text", "index", "site")
    assert len(documents(site, "site", "--skip-bad-rows")) == 4


def test_queries_and_judgements_in_trec_and_beir_forms(rankfold):
    documents(rankfold, "-", stdin="id,text\nd1,cats purr\nd2,dogs bark\nd3,birds sing\n")
    rankfold.run("build", "index")

    def evaluate(queries, qrels):
        files = rankfold.write("queries", queries), rankfold.write("qrels", qrels)
        return rankfold.json("evaluate", "index", "--queries", files[0], "--qrels", files[1])

    trec = evaluate('q1\t"cats, purr\nq2\tdogs\n', "q1 0 d1 1\nq2 0 d2 1\nq2 0 d3 0\n")
    assert trec["model"]["ndcg"] == 1
    assert trec == evaluate('q1,"cats, purr"\nq2,dogs\n', "q1,d1,1\nq2,d2,1\nq2,d3,0\n")
    assert trec == evaluate(
        '{"_id":"q1","text":"cats, purr","metadata":{}}\n{"_id":"q2","text":"dogs"}\n',
        "query-id\tcorpus-id\tscore\nq1\td1\t1\nq2\td2\t1\nq2\td3\t0\n",
    )


def test_lists_of_ids(rankfold):
    rankfold.run("ingest", "ratings", "index", "-", stdin=T)
    rankfold.run("build", "index")
    for text in [
        "b\r\n\r\n a \r\n",
        "userId\nb\na\nb\n",
        "item,user\nx,b\ny,a\n",
        "b\tx\t1\na\tx\t1\n",
        "b,x,1\na,x,1\n",
    ]:
        answers = rankfold.lines("recommend", "index", "--users", "-", stdin=text)
        assert [answer["query"] for answer in answers] == ["b", "a"], text
