"""Kills, failing system calls, a full disk and damaged files: the index is old or new, and sound.

RANKFOLD_KILLS is the number of kills at random moments. RANKFOLD_FAULT_STEP=1 fails every call in
turn, in each way, where the default takes a sample.
"""

import itertools
import os
import random
import shutil
import subprocess
import time

import pytest
from stored import T, exported, ingest, random_events

KILLS = int(os.environ.get("RANKFOLD_KILLS", "8"))
FAULT_STEP = int(os.environ.get("RANKFOLD_FAULT_STEP", "19"))

# Each changes the folder `work`, which starts as a copy of `start`, and can be run twice.
COMMANDS = {
    "first ingest": ("work/new", "ingest events work/new small.csv"),
    "small ingest": ("work/index", "ingest events work/index small.csv"),
    "large ingest": ("work/index", "ingest events work/index large.csv --replace"),
    "delete": ("work/index", "delete work/index --item i1"),
    "build": ("work/index", "build work/index --method svd --rank 3"),
    "purge": ("work/index", "purge work/index"),
    "first backup": ("work/new", "backup work/index work/new"),
    "later backup": ("work/copy", "backup work/index work/copy"),
}


@pytest.fixture(scope="module")
def rig(module_rankfold):
    rankfold = module_rankfold
    rankfold.write("small.csv", random_events(1, 20, 30, 10))
    rankfold.write("large.csv", random_events(2, 3000, 10_000, 10, padding="-" * 200))
    ingest(rankfold, "events", "start/index", random_events(3, 100, 20, 10))
    rankfold.run("build", "start/index", "--method", "svd", "--rank", "1")
    rankfold.run("backup", "start/index", "start/copy")
    ingest(rankfold, "events", "start/index", random_events(4, 10, 25, 10))
    rankfold.run("build", "start/index", "--method", "svd", "--rank", "2")
    return rankfold


def reset(rankfold):
    shutil.rmtree(rankfold.directory / "work", ignore_errors=True)
    shutil.copytree(rankfold.directory / "start", rankfold.directory / "work")


def state(rankfold, index):
    if not (rankfold.directory / index).exists():
        return None
    rankfold.run("check", index)
    rank = rankfold.json("info", index).get("model", {}).get("rank")
    lists = rank and rankfold.run("similar", index, "--user", "u1", status=None).stdout
    return exported(rankfold, index), rank, lists


class Trial:
    """One command, with the states before and after it."""

    def __init__(self, rankfold, name):
        self.rankfold, self.index, self.words = (
            rankfold,
            COMMANDS[name][0],
            COMMANDS[name][1].split(),
        )
        reset(rankfold)
        self.old = state(rankfold, self.index)
        started = time.monotonic()
        rankfold.run(*self.words)
        self.seconds = time.monotonic() - started
        self.new = state(rankfold, self.index)

    def judge(self, status):
        found = state(self.rankfold, self.index)
        assert found in ([self.new] if status == 0 else [self.old, self.new])
        if found != self.new:
            self.rankfold.run(*self.words)
            assert exported(self.rankfold, self.index) == self.new[0]


def run_with_fault(rankfold, words, fault, call):
    shim = rankfold.binary.with_name("libinject_fault.so")
    assert shim.exists(), "build the target inject_fault"
    environment = {"LD_PRELOAD": str(shim), "ASAN_OPTIONS": "verify_asan_link_order=0"}
    environment |= {"FAULT": fault, "FAULT_AT": str(call)}
    return rankfold.run(*words, status=None, env=os.environ | environment)


@pytest.mark.parametrize("name", COMMANDS)
def test_the_nth_write_sync_or_rename_goes_wrong(rig, name):
    trial = Trial(rig, name)
    for offset, fault in enumerate(["once", "full", "kill"]):
        first = 1 + (len(name) + 6 * offset) % FAULT_STEP
        for call in itertools.count(first, FAULT_STEP):
            reset(rig)
            done = run_with_fault(rig, trial.words, fault, call)
            if "fault injected" not in done.stderr:
                assert call > first and done.returncode == 0
                break
            print(fault, call, done.returncode, done.stderr)
            assert done.returncode in ([-9] if fault == "kill" else [0, 1])
            if done.returncode == 1:
                cause = "Input/output error" if fault == "once" else "No space left on device"
                assert cause in done.stderr
                if "ingest" in name and trial.old and state(rig, trial.index) == trial.new:
                    assert "stored" in done.stderr
            trial.judge(done.returncode)


def test_a_fault_in_one_of_the_threads_that_write_tables(rig):
    rows = (f"n{n % 5000},{n % 977},{n * 7919 % 1000003}.1,{10**9 + n}\n" for n in range(900_000))
    rig.write("shared.csv", "".join(rows))
    words = ["ingest", "events", "work/index", "shared.csv", "--threads", "2"]
    reset(rig)
    old = rig.json("info", "work/index")["rows"]
    for call in itertools.count(1, 1 + FAULT_STEP // 2):
        reset(rig)
        done = run_with_fault(rig, words, "once", call)
        assert done.returncode == 0 or "Input/output error" in done.stderr
        rig.run("check", "work/index")
        added = rig.json("info", "work/index")["rows"] - old
        assert added in ([5000] if done.returncode == 0 else [0, 5000])
        if "fault injected" not in done.stderr:
            break


@pytest.mark.parametrize("name", ["large ingest", "delete", "build", "later backup"])
def test_kills_at_random_moments(rig, name):
    trial = Trial(rig, name)
    rng = random.Random(name)
    kills = 0
    while kills < KILLS / 4:
        reset(rig)
        with rig.start(*trial.words) as process:
            time.sleep(rng.uniform(0, trial.seconds))
            process.kill()
        kills += process.returncode == -9
        trial.judge(process.returncode)


@pytest.fixture
def small_disk(rig):
    folder = rig.directory / "disk"
    folder.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", folder]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode != 0:
        pytest.skip("cannot mount a tmpfs")
    yield folder
    subprocess.run(["umount", folder], check=True)


def test_a_full_disk_loses_nothing_and_work_goes_on(rig, small_disk):
    shutil.copytree(rig.directory / "start/index", small_disk / "index")
    for words in ("ingest events disk/index large.csv", "build disk/index --method svd --rank 3"):
        before = state(rig, "disk/index")
        for room in (0, 16384):
            (small_disk / "filler").write_bytes(bytes(shutil.disk_usage(small_disk).free - room))
            assert "No space left on device" in rig.error(*words.split())
            assert state(rig, "disk/index") == before
            (small_disk / "filler").unlink()
        rig.run(*words.split())
        assert state(rig, "disk/index") != before
    subprocess.run(["mount", "-o", "remount,ro", small_disk], check=True)
    assert rig.ids("similar", "disk/index", "--item", "i1")


def test_a_flipped_or_missing_byte_is_reported_and_changes_no_answer(rankfold):
    ingest(rankfold, "ratings", "r", T)
    rankfold.run("build", "r", "--method", "svd")
    ingest(rankfold, "ratings", "r", "a,z,4\n")
    queries = ["recommend r --user a", "export r data --output -"]
    answers = [rankfold.run(*query.split()).stdout for query in queries]
    rng = random.Random(1)
    unread = ("OPTIONS", "IDENTITY")
    files = [p for p in sorted((rankfold.directory / "r").rglob("*")) if p.is_file()]
    for path in (p for p in files if p.stat().st_size > 0 and not p.name.startswith(unread)):
        good = path.read_bytes()
        versions = [good[:-1], None]
        for at in rng.sample(range(len(good)), min(len(good), max(1, 40 // FAULT_STEP))):
            versions.append(good[:at] + bytes([good[at] ^ 1 << rng.randrange(8)]) + good[at + 1 :])
        for damaged in versions:
            path.unlink() if damaged is None else path.write_bytes(damaged)
            is_cache = path.parent.name == "overlay"
            assert rankfold.run("check", "r", status=None).returncode == (not is_cache), (
                path,
                damaged,
            )
            for query, answer in zip(queries, answers, strict=True):
                done = rankfold.run(*query.split(), status=None)
                assert done.returncode == 1 or (done.returncode, done.stdout) == (0, answer)
        path.write_bytes(good)
    rankfold.run("check", "r")
