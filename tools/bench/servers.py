"""Runs a server on a free loopback port for as long as it is measured."""

import os
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tools.bench.harness import Bench, read_field


def peak_bytes(process: int | str) -> int:
    """Of the process and its descendants."""
    own = int(read_field(f"/proc/{process}/status", "VmHWM").split()[0]) * 1024
    children = Path(f"/proc/{process}/task/{process}/children").read_text().split()
    return own + sum(map(peak_bytes, children))


def listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def serving(bench: Bench, command: list[str], **environment: str) -> Iterator[tuple[int, int]]:
    """Adds --port to the command, and yields the port and the process once it listens."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = subprocess.Popen(
        [*command, f"--port={port}"],
        cwd=bench.folder,
        env={**os.environ, "RANKFOLD_API_KEY": "", "RANKFOLD_QUERY_KEY": "", **environment},
        stdout=subprocess.DEVNULL,
    )
    try:
        while not listens(port):
            if server.poll() is not None:
                raise RuntimeError(f"{command[0]} ended before it listened")
            time.sleep(0.05)
        yield port, server.pid
    finally:
        server.terminate()
        server.wait()
