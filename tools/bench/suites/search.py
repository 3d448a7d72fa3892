"""Search quality on the judged collections of RANKFOLD_DATA, beside BM25 and scikit-learn."""

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer

from tools.bench import inputs
from tools.bench.harness import Bench, Table

COLLECTIONS = ["med", "cran", "cisi", "scifact"]
DEPTH = 1000


def latent_semantic_map(folder: Path) -> float:
    documents = list(map(json.loads, (folder / "docs.jsonl").read_text().splitlines()))
    queries = dict(line.split("\t") for line in (folder / "queries.tsv").read_text().splitlines())
    relevant = defaultdict(list)
    for query, _, document, grade in map(
        str.split, (folder / "qrels.txt").read_text().splitlines()
    ):
        if int(grade) > 0:
            relevant[query].append(document)
    weigher = TfidfVectorizer(sublinear_tf=True, stop_words="english")
    model = make_pipeline(weigher, TruncatedSVD(200, random_state=0), Normalizer())
    rows = model.fit_transform([document["text"] for document in documents])
    ids = np.array([document["id"] for document in documents])
    precisions = []
    for query, wanted in relevant.items():
        best = np.argsort(-rows @ model.transform([queries[query]])[0])[:DEPTH]
        ranks = np.flatnonzero(np.isin(ids[best], wanted)) + 1
        precisions.append((np.arange(1, len(ranks) + 1) / ranks).sum() / len(set(wanted)))
    return float(np.mean(precisions))


def run(bench: Bench) -> Iterator[Table]:
    table = Table("Search: MAP", ["", "rankfold", "`--method svd`", "BM25", "scikit-learn LSA"])
    for folder in inputs.public_sets(*COLLECTIONS):
        name = folder.name
        bench.rankfold("ingest", "text", name, folder / "docs.jsonl")
        judged = ("--queries", folder / "queries.tsv", "--qrels", folder / "qrels.txt")
        scores = []
        for method in ("best", "svd"):
            bench.rankfold("build", name, "--method", method)
            report = bench.rankfold("evaluate", name, *judged).result[0]
            scores.append(report["model"]["map"])
        table.add(name, *scores, report["baseline"]["map"], latent_semantic_map(folder))
    yield table
