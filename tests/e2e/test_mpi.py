"""Builds on several processes give the model of one, share the matrix, and fail cleanly."""

import contextlib
import fcntl
import json
import os
import signal
import subprocess
import threading

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from conftest import BINARY
from daemon import Daemon, eventually
from job import HAS_MPI, MPIRUN, SHARED_MEMORY, Job, build, is_running, processor_seconds
from stored import T, ingest, json_lines

pytestmark = pytest.mark.skipif(not HAS_MPI, reason="Open MPI is not installed")

# Rounds differently from the others, as a host with another processor would.
OLDER_HOST = ["RANKFOLD_NO_AVX512=1", "OPENBLAS_CORETYPE=Nehalem", "OMP_NUM_THREADS=2"]


def tastes(users, items, each, seed):
    """Yields (user, item, liking). Activity is skewed towards the first users."""
    random = np.random.default_rng(seed)
    liking = random.normal(size=(users, 4)) @ random.normal(size=(4, items)) / 2
    chances = 2 * liking + random.gumbel(size=liking.shape) - np.log(np.arange(items) + 9)
    for user in range(users):
        for item in np.argsort(-chances[user])[: each * (3 if user < users / 4 else 1)]:
            yield user, item, liking[user, item] + random.normal() / 2


def write_split(rankfold, name, header, lines):
    lines = list(np.random.default_rng(0).permutation(lines))
    rankfold.write(f"{name}-test.csv", header + "".join(lines[: len(lines) // 5]))
    ingest(rankfold, name, name, header + "".join(lines[len(lines) // 5 :]))


def ingest_matrix(rankfold, name, matrix):
    scipy.io.mmwrite(rankfold.directory / f"{name}.mtx", scipy.sparse.coo_array(matrix))
    rankfold.run("ingest", "matrix", name, f"{name}.mtx")


def sparse_matrix(rows, columns, density):
    random = np.random.default_rng(1)
    matrix = random.random((rows, columns)) * (random.random((rows, columns)) < density)
    matrix[:, 3] = 50 + random.random(rows)  # a full column is centred in a way of its own
    return matrix * np.geomspace(1, 0.05, columns)


@pytest.fixture(scope="module")
def indexes(module_rankfold):
    """One of each kind, beside held-out data for it."""
    rankfold = module_rankfold
    lines = [
        f"u{user:04},i{item},{1 + item % 3},{(18500 + (user * 37 + item * 91) % 400) * 86400}\n"
        for user, item, _ in tastes(3100, 400, 8, 1)
    ]
    write_split(rankfold, "events", "user,item,count,timestamp\n", lines)
    lines = [
        f"u{user:04},i{item},{np.clip(round(2 + liking), 1, 5)}\n"
        for user, item, liking in tastes(300, 900, 20, 2)
    ]
    write_split(rankfold, "ratings", "user,item,rating\n", lines)
    ingest(rankfold, "ratings", "ratings", "user,item,rating\nu0299,i0,50\n")
    tags = "".join(f"i{item},Film {item},t{item % 7}|s{item % 5}\n" for item in range(910))
    ingest(rankfold, "items", "ratings", "item,title,tags\n" + tags)
    documents = {}
    for document, word, _ in tastes(500, 1500, 15, 3):
        documents[document] = f"{documents.get(document, '')} w{word}x"
    ingest(
        rankfold,
        "text",
        "text",
        json_lines({"id": f"d{number}", "text": text} for number, text in documents.items()),
    )
    return rankfold


def answers(rankfold, kind):
    """Numbers that between them read every array of the model."""
    if kind == "text":
        queries = [["search", kind, "w3x w40x w700x"], ["similar", kind, "--doc=d499"]]
        found = {}
    else:
        queries = [["similar", kind, "--user=u0299"], ["similar", kind, "--item=i5"]]
        found = rankfold.json("evaluate", kind, f"--test={kind}-test.csv")["model"]
    for query in queries:
        results = rankfold.json(*query, "--top=5")["results"]
        found |= {f"{query} {place}": result["score"] for place, result in enumerate(results)}
    return found


@pytest.mark.parametrize(
    "kind, options",
    [
        ("events", "--method=svd --rank=20 --half-life=200"),
        ("events", "--method=best --rank=48"),
        ("ratings", "--method=svd --rank=20"),
        ("ratings", "--method=best --rank=32"),
        ("text", "--method=svd --rank=20 --center"),
        ("text", "--method=best --rank=20"),
    ],
)
def test_any_number_of_processes_gives_the_model_of_one(indexes, kind, options):
    alone = indexes.json("build", kind, *options.split(), "--retune")
    expected = answers(indexes, kind)
    # Two processes tune afresh, and four take over the settings that they chose.
    for processes, more in (([[], OLDER_HOST], ["--retune"]), (4, [])):
        built = build(indexes, processes, kind, *options.split(), *more)
        model = indexes.json("info", kind)["model"]
        assert model["processes"] == len(built["shares"]) == (4 if processes == 4 else 2)
        assert built["entries"] == alone["entries"]
        assert model["singular_values"] == pytest.approx(alone["model"]["singular_values"], 1e-3)
        assert answers(indexes, kind) == pytest.approx(expected, abs=0.002)
    indexes.run("check", kind)


def test_one_process_writes_the_bytes_of_the_plain_binary(indexes):
    def newest_model():
        files = (indexes.directory / "ratings/models").iterdir()
        return max(files, key=lambda file: file.stat().st_mtime_ns).read_bytes()

    words = ["ratings", "--rank=16", "--retune", "--threads=1"]
    indexes.run("build", *words)
    plain = newest_model()
    assert build(indexes, 1, *words)["model"]["processes"] == 1
    assert newest_model() == plain


@pytest.mark.parametrize(
    "shape, options",
    [
        ((700, 300), "--solver=block --center"),
        ((300, 700), "--solver=block --center"),
        ((300, 700), "--solver=spectra"),
        ((700, 300), "--solver=power"),
        ((40, 700), "--solver=auto --center"),
        ((3, 50), "--solver=block"),
    ],
)
def test_every_solver_matches_a_dense_svd(rankfold, shape, options):
    matrix = sparse_matrix(*shape, density=0.2)
    ingest_matrix(rankfold, "m", matrix)
    if "--center" in options:
        matrix = matrix - matrix.mean(axis=0)
    model = build(rankfold, [[], OLDER_HOST, [], []], "m", "--rank=10", *options.split())["model"]
    values = np.linalg.svd(matrix, compute_uv=False)[:10]
    assert model["singular_values"] == pytest.approx(values, rel=1e-4)
    rankfold.run("export", "m", "factors", "--output=f")
    left, right = (np.load(rankfold.directory / f"f/{name}.npy") for name in "UV")
    error = np.linalg.norm(left.T @ matrix @ right - np.diag(values))
    assert error < 1e-3 * values[0]


def test_a_message_of_several_pieces_arrives_whole(rankfold):
    # Process 1 sends 19 MB of row factors, and a piece has 16 MiB.
    rows = np.arange(150_000)
    matrix = scipy.sparse.csr_array((1 + rows / len(rows), (rows, rows % 64)))
    ingest_matrix(rankfold, "m", matrix)
    build(rankfold, 2, "m", "--rank=64")
    rankfold.run("export", "m", "factors", "--output=f")
    left, values, right = (np.load(rankfold.directory / f"f/{name}.npy") for name in "USV")
    assert np.abs(left * values @ right.T - matrix).max() < 1e-3


def test_repeated_values_are_all_found(rankfold):
    values = np.concatenate([[5] * 40, np.linspace(2, 1, 460)])
    ingest_matrix(rankfold, "m", np.diag(np.random.default_rng(0).permutation(values)))
    model = build(rankfold, [[], OLDER_HOST, []], "m", "--rank=45", "--solver=block")["model"]
    assert model["singular_values"] == pytest.approx(values[:45], rel=1e-3)


@pytest.mark.parametrize("kind", ["ratings", "events", "text"])
def test_more_processes_than_rows(rankfold, kind):
    if kind == "text":
        texts = ["red fish", "blue fish", "red hen"]
        data = json_lines(
            {"id": name, "text": text} for name, text in zip("abc", texts, strict=True)
        )
    else:
        data = "user,item,value,timestamp\n" + T.replace("\n", ",1600000000\n")
    ingest(rankfold, kind, "few", data)
    query = ["search", "few", "red"] if kind == "text" else ["recommend", "few", "--user=a"]

    def scores():
        return {found["id"]: found["score"] for found in rankfold.json(*query)["results"]}

    values = rankfold.json("build", "few")["model"]["singular_values"]
    expected = scores()
    built = build(rankfold, 5, "few", "--retune")
    assert sorted(share["rows"] for share in built["shares"])[:2] == [0, 0]
    assert built["model"]["singular_values"] == pytest.approx(values, rel=1e-3)
    assert expected and scores() == pytest.approx(expected, abs=0.002)


def test_each_process_holds_an_equal_share_of_the_entries(indexes):
    (whole,) = indexes.json("build", "events", "--method=svd", "--rank=2")["shares"]
    for processes in (2, 4):
        shares = build(indexes, processes, "events", "--method=svd", "--rank=2")["shares"]
        assert sum(share["entries"] for share in shares) == whole["entries"]
        assert shares[0]["rows"] < 0.8 * shares[-1]["rows"]  # the first users are the busy ones
        for share in shares:
            assert share["matrix_bytes"] == pytest.approx(whole["matrix_bytes"] / processes, 0.2)


@pytest.mark.parametrize("shape", [(2000, 320), (320, 2000)])
def test_a_gram_product_sends_one_vector_of_the_shorter_side(rankfold, shape):
    for name, density in (("thin", 0.02), ("thick", 0.3)):
        ingest_matrix(rankfold, name, sparse_matrix(*shape, density))
        built = build(rankfold, 2, name, "--rank=8", "--solver=block", "--tolerance=1e-6")
        for share in built["shares"]:
            assert share["product_bytes"] == built["svd_products"] * 320 * 8


def test_notes_and_the_report_appear_once(indexes):
    job = Job(indexes, 3, "ratings", "--method=svd", "--rank=5", "--verbose").finish()
    assert job.stdout.count("Built a model") == job.stdout.count("on 3 processes") == 1
    assert job.stderr.count("decomposing") == 1
    assert job.stderr.count("such as 50 from user u0299 for item i0") == 1


@pytest.mark.parametrize(
    "words, status, message",
    [
        (["events", "--rnk=3"], 2, "did you mean --rank"),
        (["nowhere"], 1, "nowhere"),
        (["text", "--solver=power", "--iterations=1"], 1, "did not converge"),
    ],
)
def test_a_failure_of_all_processes_is_told_once(indexes, words, status, message):
    job = Job(indexes, 3, *words).finish()
    assert job.status == status
    (error,) = job.errors
    assert message in error


def test_a_process_that_sees_another_index_ends_the_job(rankfold):
    for index in ("near/index", "far/index"):
        (rankfold.directory / index).parent.mkdir()
        ingest(rankfold, "ratings", index, T)
    job = Job(rankfold, [["--chdir=near"], ["--chdir=far"]], "index").finish()
    assert job.status == 1
    (error,) = job.errors
    assert "process 1 on" in error and "share one file system" in error
    assert "model" not in rankfold.json("info", "near/index")


def test_a_failure_to_publish_ends_the_job(rankfold):
    ingest(rankfold, "ratings", "index", T)
    (rankfold.directory / "index/models").rmdir()
    rankfold.write("index/models", "not a folder")
    job = Job(rankfold, 2, "index").finish()
    assert job.status == 1
    (error,) = job.errors
    assert "index/models" in error


@pytest.mark.parametrize(
    "victim, how", [(0, signal.SIGKILL), (2, signal.SIGKILL), (1, signal.SIGTERM)]
)
def test_killing_any_process_ends_the_job_and_leaves_the_old_model(rankfold, victim, how):
    # The power method cannot part values this close, so the job would go on for hours.
    ingest_matrix(rankfold, "m", scipy.sparse.diags_array(np.linspace(1, 1 + 1e-5, 2000)))
    rankfold.run("build", "m", "--rank=2")
    before = rankfold.json("info", "m"), rankfold.json("similar", "m", "--row=1")
    endless = ["--solver=power", "--tolerance=1e-12", "--iterations=1000000000"]
    job = Job(rankfold, 3, "m", "--rank=4", *endless)
    try:
        eventually(lambda: len(job.process_ids()) == 3)
        ids = job.process_ids()
        eventually(lambda: processor_seconds(ids[victim]) > 0.3)
        os.kill(ids[victim], how)
    finally:
        job.finish()
    assert job.status != 0 and len(job.errors) <= 1
    assert ("signal 9" if how == signal.SIGKILL else "interrupted") in job.stderr
    eventually(lambda: not any(map(is_running, ids.values())), seconds=10)
    assert (rankfold.json("info", "m"), rankfold.json("similar", "m", "--row=1")) == before
    rankfold.run("build", "m", "--rank=3")


def test_all_processes_read_one_revision_beside_a_writer(rankfold):
    # Each commit adds a user who sorts first and has a new item, which shifts every position. Their
    # values are the singular values.
    def rating(number):
        return {"user": f"u{99999 - number}", "item": f"i{99999 - number}", "value": number}

    ingest(rankfold, "ratings", "index", json_lines(map(rating, range(1, 9))))
    stop = threading.Event()

    def write(client):
        number = 8
        while not stop.is_set():
            client.post("/v1/ratings", [rating(number := number + 1)])

    with Daemon(rankfold, "index") as daemon:
        writer = threading.Thread(target=write, args=[daemon.client()])
        writer.start()
        try:
            words = ["index", "--weighting=none", "--rank=4", "--tolerance=1e-6"]
            results = [build(rankfold, 4, *words) for _ in range(3)]
            assert writer.is_alive()
        finally:
            stop.set()
            writer.join()
    assert results[0]["entries"] < results[-1]["entries"]
    for built in results:
        last = built["entries"]
        assert built["model"]["singular_values"] == pytest.approx(range(last, last - 4, -1))


@pytest.mark.parametrize("binding", [[], ["--bind-to", "hwthread"]])
def test_a_process_takes_the_whole_machine_unless_it_is_bound(indexes, binding):
    with open(indexes.directory / "text/build.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        job = Job(indexes, 1, "text", "--rank=2", launch=[*MPIRUN, *SHARED_MEMORY, *binding])
        assert any("another process is building" in line for line in job.mpirun.stderr)
        taken = os.sched_getaffinity(job.process_ids()[0])
    assert job.finish().status == 0
    assert len(taken) == (1 if binding else len(os.sched_getaffinity(0)))


def ip(*words):
    return subprocess.run(["ip", *words], capture_output=True, text=True, check=True).stdout


@pytest.fixture
def two_networks():
    """The names of two network namespaces, at 10.99.0.1 and 10.99.0.2 on a link called `wire`."""
    names = [f"rankfold-test-{os.getpid()}-{side}" for side in "ab"]
    with contextlib.ExitStack() as made:
        try:
            for name in names:
                ip("netns", "add", name)
                made.callback(ip, "netns", "delete", name)
        except (FileNotFoundError, subprocess.CalledProcessError):
            pytest.skip("there is no right to make network namespaces, or no `ip`")
        near, far = names
        ip("-n", near, "link", "add", "wire", "type", "veth", "peer", "wire", "netns", far)
        for number, name in enumerate(names, 1):
            ip("-n", name, "address", "add", f"10.99.0.{number}/24", "dev", "wire")
            ip("-n", name, "link", "set", "wire", "up")
            ip("-n", name, "link", "set", "lo", "up")
        yield names


def test_a_build_crosses_two_network_namespaces_over_tcp(indexes, two_networks):
    near, far = two_networks
    # Stands in for ssh: drops the host's address, and runs the rest there under another name.
    agent = indexes.write(
        "enter",
        f'#!/bin/sh\nshift\nexec ip netns exec {far} unshare --uts sh -c "hostname far; $*"\n',
    )
    agent.chmod(0o755)
    launch = ["ip", "netns", "exec", near, *MPIRUN, "--host", "10.99.0.1,10.99.0.2"]
    launch += ["--mca", "plm_rsh_agent", agent, "--mca", "btl", "self,tcp"]
    words = ["ratings", "--rank=32", "--threads=1"]
    indexes.run("build", *words)
    expected = answers(indexes, "ratings")
    built = build(indexes, 2, *words, launch=launch)
    assert answers(indexes, "ratings") == pytest.approx(expected, abs=0.002)
    for name, share in zip(two_networks, built["shares"], strict=True):
        (link,) = json.loads(ip("-n", name, "-json", "-stats", "link", "show", "wire"))
        assert (
            1e6 < share["sent_bytes"] < link["stats64"]["tx"]["bytes"] < 1.2 * share["sent_bytes"]
        )


def test_the_plain_binary_does_not_need_mpi():
    assert "libmpi" not in subprocess.check_output(["ldd", BINARY], text=True)
