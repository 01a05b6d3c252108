#!/usr/bin/env python3
"""From a command to a running program and to a stop, beside nvcc, gdb and cuda-gdb."""

import shutil
import tempfile
from pathlib import Path

from measure import (
    CASES,
    WARPSTEP,
    batch,
    between_outputs,
    built,
    compare,
    has_gpu,
    line_of,
    whole_run,
)

LEGACY: Path = CASES / "legacy-cmake"
BREAK: str = "break " + line_of(LEGACY / "grid_sum.cu", "BREAK")


def second_run(device: str) -> None:
    source = CASES / "five-elements" / "add.cu"
    with tempfile.TemporaryDirectory() as folder:
        compare(
            f"A second `run` of five-elements ({device}), against compiling it",
            whole_run([WARPSTEP, "run", "--device", device, source], "11 22 33 44 55"),
            whole_run(["nvcc", "-g", "-G", source, "-o", Path(folder) / "add"]),
            target=0.3,
        )


def cost_of_run_on_the_card() -> None:
    source = CASES / "five-elements" / "add.cu"
    compare(
        "The same `run`, against its executable alone, which must start CUDA too",
        whole_run([WARPSTEP, "run", "--device", "gpu", source], "11 22 33 44 55"),
        whole_run([built(source)], "11 22 33 44 55"),
        target=None,
    )


def first_stop_on_the_virtual_gpu() -> None:
    ours = [WARPSTEP, "debug", "--device", "virtual", *batch([BREAK, "run"]), LEGACY]
    gdb = "gdb" if shutil.which("gdb") else "cuda-gdb"
    peer = [gdb, "-nx", "-q", *batch(["break cudaMalloc", "run"]), built(LEGACY)]
    compare(
        f"To legacy-cmake's first kernel stop (virtual), against {gdb} to the first cudaMalloc",
        between_outputs(ours, None, "Breakpoint 1, block"),
        between_outputs(peer, None, ", cudaMalloc"),
        target=2,
    )


def on_the_card() -> None:
    ours = [WARPSTEP, "debug", "--device", "gpu", *batch([BREAK, "run", "continue"]), LEGACY]
    peer = ["cuda-gdb", "-nx", "-q", *batch([BREAK, "run", "delete", "continue"]), built(LEGACY)]
    compare(
        "Continue out of legacy-cmake's kernel (gpu), against cuda-gdb's `delete` and `continue`",
        between_outputs(ours, "// BREAK", "exited with status 0"),
        between_outputs(peer, "// BREAK", "exited normally"),
        target=2,
        rounds=3,
    )


if __name__ == "__main__":
    second_run("virtual")
    first_stop_on_the_virtual_gpu()
    if has_gpu():
        second_run("gpu")
        cost_of_run_on_the_card()
        on_the_card()
    else:
        print("Not measured, for lack of a GPU: `run` and Continue on the card.")
