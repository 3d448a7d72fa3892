"""search, and similar documents and terms."""

import json
import math
import random
from collections import Counter

import numpy as np
import pytest
from test_queries import METHODS, scores

TOPICS = {
    "sea": "ship sail harbor wave anchor deck mast storm coast tide",
    "food": "bread soup oven salt onion roast spoon flour broth pan",
    "music": "violin chord drum piano choir tempo song flute band harp",
}


def ingest(rankfold, documents):
    lines = [json.dumps({"id": name, "text": text}) for name, text in documents.items()]
    rankfold.run("ingest", "text", "i", rankfold.write("docs.jsonl", "\n".join(lines)))


def corpus():
    chance = random.Random(1)
    return {
        f"{topic}{number}": " ".join(chance.choices(words.split(), k=chance.randint(4, 12)))
        for topic, words in TOPICS.items()
        for number in range(30)
    }


def test_svd_search_is_latent_semantic_indexing(rankfold):
    documents = corpus()
    ingest(rankfold, documents)
    rankfold.run("build", "i", "--method", "svd", "--rank", 5)
    spread = Counter(word for text in documents.values() for word in set(text.split()))
    idf = np.log((len(documents) + 1) / (np.array(list(spread.values())) + 0.5))

    def unit(vector):
        return vector / np.linalg.norm(vector, axis=-1, keepdims=True)

    def row(text):
        counts = Counter(text.split())
        return unit(idf * [1 + math.log(counts[word]) if word in counts else 0 for word in spread])

    a = np.array([row(text) for text in documents.values()])
    v = np.linalg.svd(a)[2][:5].T
    expected = dict(zip(documents, unit(a @ v) @ unit(row("ship ship soup") @ v), strict=True))
    found = rankfold.json("search", "i", "Ships, the ship and soups", "--top", 99, "--min-score=-1")
    assert scores(found) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("method", METHODS)
def test_search_finds_a_topic_beyond_the_words(rankfold, method):
    documents = corpus()
    ingest(rankfold, {**documents, "empty": ""})
    rankfold.run("build", "i", "--method", method, "--rank", 3)
    found = rankfold.json("search", "i", "violin", "--top", 99, "--explain", "--snippets")
    assert sorted(scores(found)) == sorted(name for name in documents if name.startswith("music"))
    for hit in found["results"]:
        assert hit["snippet"] == documents[hit["id"]]
        assert hit["explanation"][0]["id"] == "violin"
        assert sum(s["share"] for s in hit["explanation"]) == pytest.approx(hit["score"])
        assert hit["explanation"][0]["share"] > 0.45 * hit["score"]
    assert all(name.startswith("sea") for name in rankfold.ids("similar", "i", "--doc", "sea0"))
    terms = rankfold.ids("similar", "i", "--term", "Ovens", "--top", 9)
    assert {*terms, "oven"} == set(TOPICS["food"].split())
    for text in ("", "the of and", "zeppelin"):
        nothing = rankfold.json("search", "i", text)
        assert nothing["results"] == []
        assert nothing["reason"]
    assert rankfold.json("similar", "i", "--doc", "empty")["results"] == []


def test_exact_words_codes_and_scripts_come_first(rankfold):
    special = {
        "rare": ("ship sail ship harbor zeppelin", "zeppelin"),
        "cpp": ("piano song in C++", "C++"),
        "csharp": ("piano song in C#", "C#"),
        "error": ("oven ERR-1042 soup", "err-1042"),
        "other error": ("oven ERR-2001 soup 1042", "ERR-2001"),
        "book": ("किताब", "किताब"),
        "writer": ("कातिब", "कातिब"),
        "cat": ("我的猫很小", "猫"),
        "composed": ("caf\u00e9 bread", "cafe\u0301"),
        "plain": ("na\u00efve drum", "naive"),
    }
    documents = corpus()
    ingest(rankfold, documents)
    rankfold.run("build", "i", "--rank", 6)
    ingest(rankfold, {name: text for name, (text, _) in special.items()})
    for _ in ("folded in", "built in"):
        for name, (_, query) in special.items():
            assert rankfold.ids("search", "i", query)[0] == name
        assert "writer" not in rankfold.ids("search", "i", "किताब")
        rankfold.run("build", "i", "--rank", 6)


def test_replaced_and_deleted_documents_count_at_once(rankfold):
    ingest(rankfold, corpus())
    rankfold.run("build", "i", "--rank", 3)
    ingest(rankfold, {"sea0": "violin harp"})
    rankfold.run("delete", "i", "--doc", "music1")
    found = rankfold.ids("search", "i", "violin harp", "--top", 99)
    assert "sea0" in found[:5]
    assert "music1" not in found
    assert "sea0" not in rankfold.ids("search", "i", TOPICS["sea"], "--top", 99)


def test_a_snippet_is_the_matching_passage(rankfold):
    ingest(
        rankfold, {"long": "é" * 300 + " filler" * 90 + " the\n\nred kite " + "ü" * 300, "b": "x"}
    )
    rankfold.run("build", "i")
    snippet = rankfold.json("search", "i", "kites", "--snippets")["results"][0]["snippet"]
    assert "the red kite" in snippet
    assert snippet[0] == snippet[-1] == "…"
    assert "\ufffd" not in snippet
    assert len(snippet.encode()) < 220


@pytest.mark.parametrize("name", ["med", "cran"])
def test_a_document_is_found_by_its_own_text(rankfold, data, name):
    path = data / name / "docs.jsonl"
    texts = {d["id"]: d["text"] for d in map(json.loads, path.read_text().splitlines())}
    rankfold.run("ingest", "text", "i", path)
    rankfold.run("build", "i")
    queries = "".join(f"{id_}\t{' '.join(text.split())}\n" for id_, text in texts.items() if text)
    for answer in rankfold.lines("search", "i", "--queries", rankfold.write("q.tsv", queries)):
        assert scores(answer)[answer["query"]] == answer["results"][0]["score"]


@pytest.mark.parametrize("method", METHODS)
def test_the_words_of_a_deleted_document_go_with_it(rankfold, method):
    ingest(rankfold, {**corpus(), "secret": "ship zqxword", "moved": "ship kayak"})
    rankfold.run("build", "i", "--method", method, "--rank", 3)
    assert "zqxword" in rankfold.ids("similar", "i", "--term", "ship", "--top", 99)
    rankfold.run("delete", "i", "--doc", "secret", "--doc", "moved")
    ingest(rankfold, {"other": "sail kayak"})
    rankfold.run("export", "i", "factors", "--output", "out")
    shown = rankfold.run("similar", "i", "--all", "--of", "terms", "--top", 99).stdout
    for text in (shown, (rankfold.directory / "out/column_ids.json").read_text()):
        assert "kayak" in text
        assert "zqxword" not in text
    assert rankfold.json("search", "i", "zqxword")["ignored"] == ["zqxword"]
    rankfold.error("similar", "i", "--term", "zqxword")
