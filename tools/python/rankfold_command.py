"""The `rankfold` command of the Python package. It stands apart so that it need not load NumPy."""

import os
import signal
import sys


def main() -> None:
    binary = os.path.join(os.path.dirname(__file__), "rankfold", "bin", "rankfold")
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(binary, ["rankfold", *sys.argv[1:]])
