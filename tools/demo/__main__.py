"""Searches a real dictionary and recommends films, printing each command before it runs."""

import argparse
import os
import shlex
import shutil
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

from tools.demo.dictionary import write_foldoc
from tools.demo.films import favourite_genre, write_films

BINARY = os.environ.get("RANKFOLD_BINARY", "build/rankfold")

# The ratings, the titles and the titles' flags in each layout that MovieLens has been published in.
MOVIELENS_LAYOUTS = [
    ("ratings.csv", "movies.csv", []),
    ("ratings.dat", "movies.dat", []),
    ("u.data", "u.item", ["--encoding", "latin1"]),
]


@dataclass(frozen=True)
class FilmFiles:
    about: str
    ratings: Path
    titles: list[str]  # the file and its flags
    first_user: str  # how to introduce user 1
    known_titles: tuple[str, str]


def bold(text: str) -> str:
    return f"\033[1m{text}\033[0m" if sys.stdout.isatty() else text


def explain(text: str) -> None:
    print("\n" + textwrap.fill(text, 96, initial_indent="# ", subsequent_indent="# "), flush=True)


def rankfold(*words: str | Path) -> None:
    command = [BINARY, *map(str, words)]
    print(bold(f"$ {shlex.join(command)}"), flush=True)
    if status := subprocess.run(command).returncode:
        sys.exit(status)


def fresh_index(path: Path) -> Path:
    shutil.rmtree(path, ignore_errors=True)
    return path


def synthetic_films(folder: Path) -> FilmFiles:
    write_films(folder)
    return FilmFiles(
        about="These ratings are synthetic: invented films, and viewers with planted tastes. "
        "For real ones, give a MovieLens folder: ./run demo ml-latest-small",
        ratings=folder / "ratings.csv",
        titles=[str(folder / "movies.csv")],
        first_user=f"user 1, who was made to love {favourite_genre(1)}",
        known_titles=("showdown at coyote gulch", "the haunting of marrow house"),
    )


def movielens_films(folder: Path) -> FilmFiles:
    for ratings, titles, flags in MOVIELENS_LAYOUTS:
        if (folder / ratings).is_file() and (folder / titles).is_file():
            # Of the two sets in .dat files, the one with users.dat is not in UTF-8.
            encoding = ["--encoding", "latin1"] if (folder / "users.dat").exists() else flags
            return FilmFiles(
                about="These are MovieLens ratings, collected by GroupLens.",
                ratings=folder / ratings,
                titles=[str(folder / titles), *encoding],
                first_user="user 1",
                known_titles=("toy story", "pulp fiction"),
            )
    pairs = ", or ".join(f"{ratings} and {titles}" for ratings, titles, _ in MOVIELENS_LAYOUTS)
    sys.exit(f"{folder} is not a MovieLens folder, which holds {pairs}")


def show_search(folder: Path) -> None:
    documents, index = folder / "foldoc.jsonl", fresh_index(folder / "foldoc")
    write_foldoc(documents)
    explain("SEARCH. Index the Free On-line Dictionary of Computing, edited by Denis Howe.")
    rankfold("ingest", "text", index, documents)
    explain("Build its model.")
    rankfold("build", index)
    explain("Search by meaning as well as by words.")
    rankfold("search", index, "reclaim unused memory automatically", "--top", "5", "--snippets")
    explain("Find the entries that are most like one entry, and the terms most like one term.")
    rankfold("similar", index, "--title", "Haskell", "--top", "5")
    rankfold("similar", index, "--term", "encryption", "--top", "5")


def show_films(folder: Path, films: FilmFiles) -> None:
    index = fresh_index(folder / "films")
    first, second = films.known_titles
    explain(f"RECOMMENDATIONS. {films.about}")
    rankfold("ingest", "ratings", index, films.ratings)
    rankfold("ingest", "items", index, *films.titles)
    explain("Build the model.")
    rankfold("build", index)
    explain("Find the films that are most like one film, from ratings alone.")
    rankfold("similar", index, "--title", first, "--top", "5")
    explain(f"Recommend unseen films to {films.first_user}, and say why.")
    rankfold("recommend", index, "--user", "1", "--top", "5", "--explain")
    explain("Recommend to a visitor who is not in the index and names one film.")
    rankfold("recommend", index, "--like-title", second, "--top", "5")
    explain(f"The indexes stay in {folder}. Try your own questions, or {BINARY} --help")


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run demo", description=__doc__)
    parser.add_argument("movielens", nargs="?", type=Path, help="an unpacked MovieLens data set")
    parser.add_argument("--folder", type=Path, default="build/demo", help="where the indexes go")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    if options.movielens:
        films = movielens_films(options.movielens)
    else:
        films = synthetic_films(options.folder / "synthetic")
    show_search(options.folder)
    show_films(options.folder, films)


if __name__ == "__main__":
    main()
