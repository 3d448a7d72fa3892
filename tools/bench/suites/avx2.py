"""The SVD and the scan again, with both sides held to AVX2 on a processor that has AVX-512."""

import os
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from unittest.mock import patch

from tools.bench import inputs
from tools.bench.harness import Bench, Race
from tools.bench.suites import queries, svd

# Every measured process is fresh, and its libraries read these as they load.
HELD_TO_AVX2 = {
    "RANKFOLD_NO_AVX512": "1",
    "OPENBLAS_CORETYPE": "Haswell",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    "FAISS_OPT_LEVEL": "avx2",
    "FAISS_SIMD_LEVEL": "AVX2",
}


def run(bench: Bench) -> Iterator[Race]:
    events = inputs.events_matrix(bench, users=60_000)
    with patch.dict(os.environ, HELD_TO_AVX2):
        for race in chain(
            svd.race_solvers(bench, "events", events, 64),
            [queries.race_scans(bench, "events", queries.million_rows(bench), 64)],
            islice(queries.race_lists(bench, "events", events), 2),
        ):
            yield replace(race, work="held to AVX2", data=f"{race.work}; {race.data}", target=1)
