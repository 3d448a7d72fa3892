"""What `cmake --install` gives: the program, its manual and completion, and the C++ package."""

import re
import shutil
import subprocess

import pytest
from conftest import BINARY, ROOT

from tools.demo.films import write_films


def run(*words, status=0, **options):
    done = subprocess.run(words, capture_output=True, text=True, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done


def need(program):
    return shutil.which(program) or pytest.skip(f"{program} is missing")


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Moved after the installation, since nothing may depend on where that was."""
    if BINARY.parent != ROOT / "build":
        pytest.skip("RANKFOLD_BINARY is not the release build")
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", BINARY.parent, "--prefix", folder / "first")
    yield (folder / "first").rename(folder / "a prefix")
    shutil.rmtree(folder)


def test_a_program_outside_the_tree_answers_as_the_command_does(rankfold, prefix, tmp_path):
    source = shutil.copytree(ROOT / "examples/recommend", tmp_path / "source")
    run("cmake", "-G", "Ninja", "-S", source, "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    assert str(ROOT / "api") not in (tmp_path / "build.ninja").read_text()
    run("cmake", "--build", tmp_path)
    write_films(tmp_path, users=100)
    lines = run("./recommend", "films", "ratings.csv", "42", cwd=tmp_path).stdout.splitlines()
    rankfold.binary = prefix / "bin/rankfold"
    expected = rankfold.ids("recommend", "films", "--user", 42, "--top", 5)
    assert [line.split()[0] for line in lines] == expected and len(expected) == 5


def test_missing_libraries_are_named_with_their_packages(tmp_path):
    hide = ["-DCMAKE_DISABLE_FIND_PACKAGE_simdjson=ON", "-DCMAKE_IGNORE_PATH=/usr/include/coin"]
    message = run("cmake", "-G", "Ninja", "-S", ROOT, "-B", tmp_path, *hide, status=1).stderr
    assert "sudo apt install libsimdjson-dev coinor-libclp-dev\n" in message


def test_the_manual_has_every_command_and_flag(rankfold, prefix):
    page = prefix / "share/man/man1/rankfold.1"
    done = run(need("groff"), "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=999n", page)
    assert done.stderr == ""
    manual = " ".join(done.stdout.split())
    names = re.findall(r"^  (\w+(?: \w+)?)  +\w", rankfold.run("--help").stdout, re.M)
    assert len(names) > 20
    for name in names:
        text = rankfold.run(*name.split(), "--help").stdout
        for part in re.split(r"\n(?=  --|  rankfold)|\n\n.*:\n|\n\n", text)[1:]:
            assert " ".join(part.split()) in manual, name


# Each takes the installed share/ and a line, and prints the words offered at the line's end.
SHELLS = {
    "bash": """source "$0/bash-completion/completions/rankfold"
        read -ra COMP_WORDS <<<"${1//=/ = }."; COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
        _rankfold rankfold "${COMP_WORDS[-1]%.}"; echo "${COMPREPLY[@]}" """,
    "zsh": """words=("${(@s: :)1}"); CURRENT=$#words; PREFIX=$words[-1]
        compset() { [[ $PREFIX == $~3* ]] && IPREFIX=${PREFIX%%=*}= PREFIX=${PREFIX#*=} }
        compadd() { shift; print -- ${(M)@:#$PREFIX*} }
        source "$0/zsh/site-functions/_rankfold" """,
    "fish": """source $argv[1]/fish/vendor_completions.d/rankfold.fish; complete -C $argv[2]""",
}


@pytest.mark.parametrize("shell", SHELLS)
def test_completion(prefix, shell, tmp_path_factory):
    program, empty = need(shell), tmp_path_factory.mktemp("empty")
    cases = {
        "re": "recommend regress",
        "ingest ": "ratings events items text matrix",
        "ingest text notes --lang": "--language",
        "ingest ratings films --lang": "",
        "build films --method ": "best svd",
        "recommend films --user 42 --format j": "json",
        "export films ": "data factors",
        "export films data --output ": "",
    }
    for line, words in cases.items():
        done = run(program, "-c", SHELLS[shell], prefix / "share", f"rankfold {line}", cwd=empty)
        assert sorted(done.stdout.split()) == sorted(words.split()), line
