"""The inputs. Each generated one is made once, and kept under build/bench."""

import json
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.io
import scipy.sparse
from sklearn.feature_extraction.text import TfidfVectorizer

from tools.bench.harness import CACHE, Bench
from tools.demo.dictionary import read_entries


def public_sets(*names: str) -> Iterator[Path]:
    """The folders of those that are under RANKFOLD_DATA."""
    for name in names:
        folder = Path(os.environ.get("RANKFOLD_DATA", "/nonexistent"), name).resolve()
        if folder.is_dir():
            yield folder
        else:
            print(f"Skipping {name}, which is not under RANKFOLD_DATA", file=sys.stderr)


def cached(name: str, write: Callable[[Path], object]) -> Path:
    path = CACHE / name
    if not path.exists():
        print(f"Making {name}", file=sys.stderr, flush=True)
        partial = CACHE / f"partial-{name}"
        write(partial)
        partial.rename(path)
    return path


def cached_matrix(name: str, make: Callable[[], scipy.sparse.csr_array]) -> Path:
    """A file for `scipy.sparse.load_npz`."""
    return cached(f"{name}.npz", lambda path: scipy.sparse.save_npz(path, make(), compressed=False))


def matrix_market(matrix: Path) -> Path:
    """The same numbers, in a form that rankfold reads."""

    def write(path: Path) -> None:
        scipy.io.mmwrite(path, scipy.sparse.load_npz(matrix), symmetry="general")

    return cached(f"{matrix.stem}.mtx", write)


def dictionary_documents(bench: Bench) -> Path:
    """Real text as JSON Lines: the 126,000 entries of Debian's dict-gcide. It scales only down."""

    def write(path: Path) -> None:
        entries = read_entries("gcide")
        with open(path, "w", encoding="utf-8") as file:
            for number, (title, text) in enumerate(entries[: round(len(entries) * bench.scale)]):
                print(json.dumps({"id": str(number), "title": title, "text": text}), file=file)

    return cached(f"dictionary-x{bench.scale:g}.jsonl", write)


def dictionary_matrix(bench: Bench) -> Path:
    """Tf-idf of the words that are in two entries or more."""
    documents = dictionary_documents(bench)

    def make() -> scipy.sparse.csr_array:
        weigher = TfidfVectorizer(
            sublinear_tf=True, stop_words="english", min_df=2, dtype=np.float32
        )
        with open(documents, encoding="utf-8") as file:
            return weigher.fit_transform(json.loads(line)["text"] for line in file)

    return cached_matrix(documents.stem, make)


def draw_events(users: int, items: int, draws_per_user: float, seed: int) -> scipy.sparse.csr_array:
    """Ones where a user met an item. Activity and popularity have heavy tails.

    Each of 150 topics has its own chart, a shaken copy of the overall one. A user follows three
    topics, and picks places in their charts by a power law.
    """
    random = np.random.default_rng(seed)
    topics = 150
    fame = np.log(random.permutation(items) + 20.0)
    charts = np.argsort(fame + random.logistic(0, 0.6, (topics, items))).astype(np.int32)
    blocks = []
    for first in range(0, users, 10_000):
        count = min(10_000, users - first)
        follows = (topics * random.random((count, 3)) ** 2).astype(np.int32)
        draws = 15 + (draws_per_user - 15) * 1.5 * random.pareto(2.5, count)
        user = np.repeat(np.arange(count, dtype=np.int32), np.minimum(draws, items).astype(int))
        topic = follows[user, random.integers(3, size=len(user))]
        place = (4 * (items / 4 + 1) ** random.random(len(user)) - 4).astype(np.int32)
        ones = np.ones(len(user), np.float32)
        block = scipy.sparse.csr_array((ones, (user, charts[topic, place])), shape=(count, items))
        blocks.append(block.sign())
    return scipy.sparse.vstack(blocks, format="csr")


def events_matrix(
    bench: Bench, users: int = 138_000, items: int = 27_000, draws_per_user: int = 212
) -> Path:
    """Synthetic. By default it has about the shape of MovieLens 20M, and 23 million entries."""
    users = round(users * bench.scale)
    name = f"events-{users}x{items}-{draws_per_user}-seed{bench.seed}"
    return cached_matrix(name, lambda: draw_events(users, items, draws_per_user, bench.seed))


def events_csv(matrix: Path) -> Path:
    """The entries of an `events_matrix`, under the header user,item."""

    def write(path: Path) -> None:
        entries = scipy.sparse.load_npz(matrix).tocoo()
        pd.DataFrame({"user": entries.row, "item": entries.col}).to_csv(path, index=False)

    return cached(f"{matrix.stem}.csv", write)


def public_matrix(folder: Path) -> Path:
    """Ones where a public set's training file has an entry."""

    def make() -> scipy.sparse.csr_array:
        table = pd.read_csv(folder / "train.csv")
        places = [pd.factorize(table[name])[0] for name in ("user", "item")]
        return scipy.sparse.csr_array((np.ones(len(table), np.float32), places)).sign()

    return cached_matrix(folder.name, make)


def dense_matrix(bench: Bench) -> Path:
    """Synthetic, with singular values that fall as a power of their place."""
    rows, columns = round(10_000 * bench.scale), 2000

    def make() -> scipy.sparse.csr_array:
        random = np.random.default_rng(bench.seed)
        left = random.standard_normal((rows, columns), np.float32)
        right = np.linalg.qr(random.standard_normal((columns, columns), np.float32))[0]
        return scipy.sparse.csr_array(left / np.arange(1, columns + 1, dtype="f") ** 0.7 @ right)

    return cached_matrix(f"dense-{rows}x{columns}-seed{bench.seed}", make)


def rated_matrix(bench: Bench) -> Path:
    """The pairs of `ratings_set`."""
    return events_matrix(bench, users=70_000, items=10_000, draws_per_user=90)


def ratings_set(bench: Bench) -> Path:
    """A synthetic folder like a public set's: stars from biases, 12 factors and noise."""
    matrix = rated_matrix(bench)

    def write(folder: Path) -> None:
        entries = scipy.sparse.load_npz(matrix).tocoo()
        random = np.random.default_rng(bench.seed)
        stars = random.normal(3.5, 0.7, entries.nnz)
        users, items = (random.normal(0, 0.38, (13, count)) for count in entries.shape)
        stars += users[0, entries.row] + items[0, entries.col]
        for user, item in zip(users[1:], items[1:], strict=True):
            stars += user[entries.row] * item[entries.col]
        table = pd.DataFrame({"user": entries.row, "item": entries.col})
        table["rating"] = (2 * stars).round().clip(1, 10) / 2
        held = random.random(len(table)) < 0.02
        folder.mkdir(exist_ok=True)
        table[~held].to_csv(folder / "train.csv", index=False)
        table[held].to_csv(folder / "test.csv", index=False)

    return cached(matrix.stem.replace("events", "ratings"), write)


def describe(matrix: Path) -> str:
    with np.load(matrix) as arrays:
        rows, columns = arrays["shape"]
        return f"{rows:,} x {columns:,}, {arrays['indptr'][-1] / 1e6:.3g}M entries"
