"""From a file to a durable index, beside peers that only reach memory."""

import json
import shutil
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.sparse
from sklearn.feature_extraction.text import TfidfVectorizer

from tools.bench import inputs
from tools.bench.harness import Bench, Run, Table, times_faster


def prepare_pandas(path: Path) -> Callable[[], int]:
    def load() -> int:
        table = pd.read_csv(path)
        places = [pd.factorize(table[name])[0] for name in ("user", "item")]
        return int(scipy.sparse.csr_array((np.ones(len(table), np.float32), places)).nnz)

    return load


def prepare_vectorizer(path: Path) -> Callable[[], int]:
    def load() -> int:
        with open(path, encoding="utf-8") as file:
            texts = [f"{entry['title']} {entry['text']}" for entry in map(json.loads, file)]
        return int(TfidfVectorizer(stop_words="english").fit_transform(texts).nnz)

    return load


def ingest(bench: Bench, kind: str, path: Path) -> Run:
    shutil.rmtree(bench.folder / "index", ignore_errors=True)
    return bench.rankfold("ingest", kind, "index", path)


def run(bench: Bench) -> Iterator[Table]:
    table = Table(
        "Ingest", ["input", "seconds", "memory", "peer", "its seconds", "its memory", "speed-up"]
    )
    for kind, path, peer, prepare in (
        (
            "events",
            inputs.events_csv(inputs.events_matrix(bench)),
            "pandas + scipy",
            prepare_pandas,
        ),
        (
            "text",
            inputs.dictionary_documents(bench),
            "`TfidfVectorizer`, unstemmed",
            prepare_vectorizer,
        ),
    ):
        ours = bench.median(f"ingest {kind}", partial(ingest, bench, kind, path))
        theirs = bench.median(peer, partial(bench.peer, prepare, path))
        size = f"{ours.result[0]['read']:,} {'events' if kind == 'events' else 'documents'}"
        table.add(
            size,
            ours.seconds,
            ours.memory,
            peer,
            theirs.seconds,
            theirs.memory,
            times_faster(ours, theirs),
        )
    yield table
