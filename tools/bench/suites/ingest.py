"""Each way into a durable index, beside peers that mostly reach memory alone.

The peers' times leave out starting Python, and their matrices leave out the times of events.
"""

import gzip
import io
import json
import os
import shutil
import time
import urllib.request
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy.io
import scipy.sparse

from tools.bench import inputs
from tools.bench.harness import BINARY, Bench, Race, Run
from tools.bench.servers import peak_bytes, serving

CSV = "CSV to a durable index"
PANDAS = "pandas + scipy"
BULK_EVENTS = 100_000


def ratings_table(pairs: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
    """As MovieLens has it: by user, with half stars, and each user's times within some weeks."""
    joined = random.integers(9 * 10**8, 15 * 10**8, pairs.user.max() + 1)
    return pairs.set_axis(["userId", "movieId"], axis=1).assign(
        rating=random.integers(1, 11, len(pairs)) / 2,
        timestamp=joined[pairs.user] + random.integers(3 * 10**6, size=len(pairs)),
    )


def log_table(pairs: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
    """In the order of time, so that users are mixed."""
    times = 15 * 10**8 + np.cumsum(random.integers(5, size=len(pairs)))
    return pairs.sample(frac=1, random_state=random).assign(timestamp=times)


def named_table(pairs: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
    """Mixed, with ids of 14 and 10 characters."""

    def named(numbers: pd.Series, size: int) -> Any:
        names = [f"A{random.bytes(size).hex()}"[:size] for _ in range(numbers.max() + 1)]
        return np.array(names, object)[numbers]

    mixed = pairs.sample(frac=1, random_state=random)
    return pd.DataFrame({"user": named(mixed.user, 14), "item": named(mixed.item, 10)})


def pairs_of(matrix: Path) -> pd.DataFrame:
    entries = scipy.sparse.load_npz(matrix).tocoo()
    return pd.DataFrame({"user": entries.row, "item": entries.col})


def csv_of(matrix: Path, shape: Callable[..., pd.DataFrame], seed: int) -> Path:
    def write(path: Path) -> None:
        shape(pairs_of(matrix), np.random.default_rng(seed)).to_csv(path, index=False)

    return inputs.cached(f"{matrix.stem}-{shape.__name__}.csv", write)


def gzipped(plain: Path) -> Path:
    return inputs.cached(
        f"{plain.name}.gz", lambda path: path.write_bytes(gzip.compress(plain.read_bytes(), 6))
    )


def matrix_of(table: pd.DataFrame) -> scipy.sparse.csr_array:
    places = [pd.factorize(table.iloc[:, column])[0] for column in (0, 1)]
    values = table.rating.to_numpy() if "rating" in table else np.ones(len(table), np.float32)
    return scipy.sparse.csr_array((values, places))


def prepare_pandas(path: Path, engine: str) -> Callable[[], int]:
    return lambda: int(matrix_of(pd.read_csv(path, engine=engine)).nnz)


def prepare_mmread(path: Path) -> Callable[[], int]:
    return lambda: int(scipy.io.mmread(path).tocsr().nnz)


def prepare_vectorizer(path: Path) -> Callable[[], int]:
    from sklearn.feature_extraction.text import TfidfVectorizer

    def load() -> int:
        with open(path, encoding="utf-8") as file:
            texts = [f"{entry['title']} {entry['text']}" for entry in map(json.loads, file)]
        return int(TfidfVectorizer(stop_words="english").fit_transform(texts).nnz)

    return load


def save_durably(matrix: scipy.sparse.csr_array, path: Path) -> None:
    with open(path, "wb") as file:
        scipy.sparse.save_npz(file, matrix, compressed=False)
        file.flush()
        os.fsync(file.fileno())


def prepare_rewrite(matrix: Path, copy: Path) -> Callable[[], None]:
    def rewrite() -> None:
        stored = scipy.sparse.load_npz(matrix)
        stored.data[0] += 1
        save_durably(stored, copy)

    return rewrite


def prepare_python(matrix: Path, as_frame: bool, folder: Path, threads: int) -> Callable[[], Any]:
    import rankfold

    shutil.rmtree(folder, ignore_errors=True)
    data = pairs_of(matrix) if as_frame else scipy.sparse.load_npz(matrix)
    return lambda: rankfold.Index(folder, "events", threads=threads).ingest(data)


def prepare_saving(matrix: Path, as_frame: bool, copy: Path) -> Callable[[], None]:
    data = pairs_of(matrix) if as_frame else scipy.sparse.load_npz(matrix)
    return lambda: save_durably(matrix_of(data) if as_frame else data, copy)


def prepare_json(body: bytes) -> Callable[[], int]:
    return lambda: int(matrix_of(pd.read_json(io.BytesIO(body), dtype=False)).nnz)


def time_ingest(bench: Bench, kind: str, path: Path) -> Run:
    def ingest() -> Run:
        shutil.rmtree(bench.folder / "index", ignore_errors=True)
        return bench.rankfold("ingest", kind, "index", path)

    return bench.median(f"ingest {path.name}", ingest)


def race_csv(bench: Bench, kind: str, path: Path, data: str, arrow: bool = False) -> Iterator[Race]:
    """With `arrow`, pandas' other engine gets a row as well, if it is the quicker."""
    ours = time_ingest(bench, kind, path)
    race = partial(Race, CSV, f"{ours.result[0]['read']:,} {data}", "CLI", ours)
    theirs = bench.time_python(prepare_pandas, path, "c")
    yield race(PANDAS, theirs)
    if not arrow or find_spec("pyarrow") is None:
        return
    other = bench.time_python(prepare_pandas, path, "pyarrow")
    if other.seconds < theirs.seconds:
        yield race("pandas with pyarrow + scipy", other)


def race_few_rows(bench: Bench, matrix: Path) -> Race:
    """Into the index that is there, which holds `matrix`."""

    def add() -> Run:
        (bench.folder / "few.csv").write_text(f"user,item\n1,1\n2,2\nnew{time.time_ns()},3\n")
        return bench.rankfold("ingest", "events", "index", "few.csv")

    ours = bench.median("a few rows", add)
    theirs = bench.time_python(prepare_rewrite, matrix, bench.folder / "copy.npz")
    return Race(CSV, "3 events more", "CLI", ours, "scipy: load, save and sync", theirs)


def race_other_files(bench: Bench) -> Iterator[Race]:
    path = inputs.dictionary_documents(bench)
    ours = time_ingest(bench, "text", path)
    theirs = bench.time_python(prepare_vectorizer, path)
    data = f"{ours.result[0]['read']:,} documents, stemmed"
    yield Race("text to a durable index", data, "CLI", ours, "`TfidfVectorizer`", theirs, 3)

    path = inputs.matrix_market(inputs.dictionary_matrix(bench))
    ours = time_ingest(bench, "matrix", path)
    theirs = bench.time_python(prepare_mmread, path)
    data = f"{ours.result[0]['read']:,} entries"
    yield Race("Matrix Market to a durable index", data, "CLI", ours, "scipy's `mmread`", theirs)


def race_python(bench: Bench, matrix: Path) -> Iterator[Race]:
    for as_frame, name, peer in ((True, "DataFrame", PANDAS), (False, "CSR matrix", "scipy")):
        index, copy = bench.folder / "index", bench.folder / "copy.npz"
        ours = bench.time_python(prepare_python, matrix, as_frame, index, bench.threads)
        theirs = bench.time_python(prepare_saving, matrix, as_frame, copy)
        data = f"a {name} of {ours.result['read']:,} events"
        yield Race("memory to a durable index", data, "Python", ours, f"{peer}, saved", theirs)


def race_http(bench: Bench, matrix: Path) -> Race:
    events = pairs_of(matrix)
    events = events.sample(min(BULK_EVENTS, len(events)), random_state=bench.seed)
    body = events.astype(str).to_json(orient="records").encode()

    def post() -> Run:
        shutil.rmtree(bench.folder / "index", ignore_errors=True)
        bench.rankfold("ingest", "events", "index", "few.csv")
        with serving(bench, [str(BINARY), "serve", "index", "--quiet"]) as (port, process):
            url = f"http://127.0.0.1:{port}/v1/events"
            request = urllib.request.Request(url, body, {"Content-Type": "application/json"})
            start = time.perf_counter()
            urllib.request.urlopen(request).close()
            return Run(time.perf_counter() - start, peak_bytes(process))

    ours = bench.median("a bulk write", post)
    theirs = bench.time_python(prepare_json, body)
    return Race("JSON to a durable index", f"{len(events):,} events", "HTTP", ours, PANDAS, theirs)


def run(bench: Bench) -> Iterator[Race]:
    large = inputs.events_matrix(bench)
    medium = inputs.events_matrix(bench, draws_per_user=50)
    small = inputs.events_matrix(bench, users=750, items=9000)
    shaped = partial(csv_of, seed=bench.seed)
    yield from race_csv(bench, "events", inputs.events_csv(large), "events, by user", arrow=True)
    yield race_few_rows(bench, large)
    yield from race_csv(bench, "ratings", shaped(large, ratings_table), "timed ratings, by user")
    yield from race_csv(bench, "events", shaped(large, log_table), "timed events, by time")
    yield from race_csv(bench, "events", shaped(medium, named_table), "events, text ids", True)
    yield from race_csv(bench, "events", gzipped(inputs.events_csv(medium)), "events, gzip")
    yield from race_csv(bench, "ratings", shaped(small, ratings_table), "timed ratings")
    yield from race_other_files(bench)
    yield from race_python(bench, large)
    yield race_http(bench, medium)
