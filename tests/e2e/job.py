"""Runs `rankfold-mpi build` under Open MPI's mpirun, on this machine."""

import contextlib
import json
import os
import shutil
import subprocess
from pathlib import Path

from conftest import BINARY

MPI_BINARY = BINARY.with_name("rankfold-mpi")
HAS_MPI = MPI_BINARY.exists() and shutil.which("mpirun") is not None
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "pml", "ob1"]
SHARED_MEMORY = ["--mca", "btl", "self,vader"]
# Far above any of these jobs: reaching it is a hang.
PATIENCE = 120


class Job:
    """`processes` is their number, or has for each the arguments of an `env` to run it under."""

    def __init__(self, rankfold, processes, *words, launch=(*MPIRUN, *SHARED_MEMORY)):
        program = [MPI_BINARY, "build", *words]
        if isinstance(processes, int):
            parts = ["-n", processes, *program]
        else:
            parts = []
            for own in processes:
                parts += [":", "-n", 1, "env", *own, *program]
            del parts[0]
        self.mpirun = subprocess.Popen(
            [*map(str, [*launch, *parts])],
            cwd=rankfold.directory,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def finish(self):
        try:
            self.stdout, self.stderr = self.mpirun.communicate(timeout=PATIENCE)
        finally:
            self.mpirun.terminate()
        self.status = self.mpirun.returncode
        self.errors = [line for line in self.stderr.splitlines() if line.startswith("error: ")]
        return self

    def process_ids(self):
        """By the number of the process, for those that have started."""
        found = {}
        for folder in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                parent = (folder / "stat").read_text().rpartition(")")[2].split()[1]
                if int(parent) != self.mpirun.pid:
                    continue
                for line in (folder / "environ").read_text().split("\0"):
                    if line.startswith("OMPI_COMM_WORLD_RANK="):
                        found[int(line.partition("=")[2])] = int(folder.name)
        return found


def build(rankfold, processes, *words, **options):
    """The result of a job that must succeed."""
    job = Job(rankfold, processes, *words, "--format=json", **options).finish()
    assert job.status == 0, job.stderr
    return json.loads(job.stdout)


def is_running(process_id):
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        return Path(f"/proc/{process_id}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    return False


def processor_seconds(process_id):
    fields = Path(f"/proc/{process_id}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
