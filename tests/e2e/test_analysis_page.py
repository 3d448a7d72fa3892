"""The commands on docs/analysis.md print what the page shows."""

import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
EXAMPLE = re.compile(r"^\$ (.*)\n((?:(?!\$ |```).*\n)*)", re.MULTILINE)


def words_and_numbers(text):
    parts = re.split(r"(\d+(?:\.\d+)?(?:e[-+]\d+)?)", " ".join(text.split()))
    return parts[::2], [float(number) for number in parts[1::2]]


def run_in_shell(rankfold, command):
    path = f"{rankfold.binary.parent}{os.pathsep}{os.environ['PATH']}"
    return subprocess.run(
        ["bash", "-c", f"exec 2>&1; {command}"],
        cwd=rankfold.directory,
        env={**os.environ, "PATH": path, "REPOSITORY": str(ROOT)},
        stdout=subprocess.PIPE,
        text=True,
    ).stdout


def test_examples_print_what_the_page_shows(rankfold):
    examples = EXAMPLE.findall((ROOT / "docs/analysis.md").read_text())
    assert len(examples) > 10
    for command, shown in examples:
        words, numbers = words_and_numbers(run_in_shell(rankfold, command))
        shown_words, shown_numbers = words_and_numbers(shown)
        assert words == shown_words, command
        assert numbers == pytest.approx(shown_numbers, rel=1e-3), command
