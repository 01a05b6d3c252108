#!/usr/bin/env python3
"""Six workloads on the virtual GPU, beside the same algorithms as scalar C++."""

import os
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from measure import ROOT, WARPSTEP, Command, Trial, built, compare, run, whole_run

SOURCE: Path = ROOT / "bench" / "programs" / "workloads.cu"
NAMES: list[str] = ["matmul", "elementwise", "stencil", "reduction", "histogram", "mandelbrot"]
CORES: list[int] = sorted(os.sched_getaffinity(0))


def on_cores(count: int, program: Path, name: str, first: int = 0) -> Command:
    cores = ",".join(map(str, CORES[first : first + count]))
    return ["taskset", "-c", cores, WARPSTEP, "run", "--device", "virtual", program, "--", name]


def expected(scalar: Path, name: str, build: list[str]) -> str:
    """Optimised GPU code fuses multiplications and additions, which moves the set's edge."""
    return "checksum" if build and name == "mandelbrot" else run([scalar, name])


def against_scalar(build: list[str], flags: list[str], targets: tuple[float | None, ...]) -> None:
    """`targets` are for the matmul and for the geometric mean."""
    program = built(SOURCE, *build)
    with tempfile.TemporaryDirectory() as folder:
        scalar = Path(folder) / "scalar"
        run(["g++", *flags, "-x", "c++", SOURCE, "-o", scalar])
        ratios = [
            compare(
                f"{name} ({' '.join(build) or '-G'}) on two cores, against g++ {' '.join(flags)}",
                whole_run(on_cores(2, program, name), expected(scalar, name, build)),
                whole_run([scalar, name]),
                target=targets[0] if name == "matmul" else None,
                rounds=3,
            )
            for name in NAMES
        ]
    target = "" if targets[1] is None else f", target {targets[1]}"
    print(f"Geometric mean of the six: {statistics.geometric_mean(ratios):.3f}{target}")


def side_by_side(commands: list[Command]) -> Trial:
    """Times them at once, and gives the time for each."""

    def trial() -> float:
        start = time.perf_counter()
        with ThreadPoolExecutor() as pool:
            list(pool.map(run, commands))
        return (time.perf_counter() - start) / len(commands)

    return trial


def scaling() -> None:
    program = built(SOURCE)
    for count in sorted({2, len(CORES)} - {1}):
        compare(
            f"matmul on {count} cores, against one",
            whole_run(on_cores(count, program, "matmul")),
            whole_run(on_cores(1, program, "matmul")),
            target=round(1 / 1.8, 3) if count == 2 else None,
            rounds=25,
        )
    if len(CORES) < 2:
        return
    compare(
        "Two one-core runs at once, against one alone: what the machine itself allows",
        side_by_side([on_cores(1, program, "matmul", first) for first in (0, 1)]),
        whole_run(on_cores(1, program, "matmul")),
        target=None,
        rounds=25,
    )


against_scalar([], ["-O0", "-g"], targets=(1.0, 1.5))
against_scalar(["--release"], ["-O2"], targets=(None, None))
scaling()
