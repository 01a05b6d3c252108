#!/usr/bin/env python3
"""Conditions and steps on a real GPU, beside plain cuda-gdb."""

import subprocess
import tempfile
from pathlib import Path

from measure import (
    CASES,
    WARPSTEP,
    Command,
    Trial,
    batch,
    between_outputs,
    built,
    compare,
    has_gpu,
    line_of,
)

LEGACY: Path = CASES / "legacy-cmake"
MATMUL: Path = CASES / "tiled-matmul"
BREAK: str = "break " + line_of(LEGACY / "grid_sum.cu", "BREAK")
PEER_LIMIT: int = 30


def ours(target: Path, commands: list[str], device: str = "gpu") -> Command:
    return [WARPSTEP, "debug", "--device", device, *batch(commands), target]


def peer(target: Path, commands: list[str]) -> Command:
    return ["cuda-gdb", "-nx", "-q", *batch(commands), built(target)]


def limited(command: Command, end: str) -> Trial:
    """A trial that is run once, and that counts as the time limit if it reaches it."""
    with tempfile.TemporaryDirectory() as folder:
        stopped = ["env", f"TMPDIR={folder}", "timeout", "-s", "KILL", str(PEER_LIMIT), *command]
        try:
            seconds = between_outputs(stopped, None, end)()
        except (SystemExit, subprocess.SubprocessError):
            print(f"cuda-gdb was stopped after {PEER_LIMIT} s, so the next ratio is an upper bound.")
            seconds = PEER_LIMIT
    return lambda: seconds


def condition(text: str) -> None:
    commands = [f"{BREAK} if {text}", "run"]
    forced = [BREAK, f"condition -force 1 {text}", "run"]
    compare(
        f"To legacy-cmake's `{text}`, against cuda-gdb",
        between_outputs(ours(LEGACY, commands), None, "// BREAK"),
        limited(peer(LEGACY, forced), "// BREAK"),
        target=round(1 / 15, 3),
        rounds=3,
    )


def first_stop() -> None:
    compare(
        "To legacy-cmake's first kernel stop, against cuda-gdb",
        between_outputs(ours(LEGACY, [BREAK, "run"]), None, "// BREAK"),
        between_outputs(peer(LEGACY, [BREAK, "run"]), None, "// BREAK"),
        target=1.3,
        rounds=3,
    )


def steps() -> None:
    barrier = line_of(MATMUL / "matmul.cu", "BARRIER")
    commands = [f"tbreak {barrier}", "run", "next", "print 1001", "next", "print 2002"]
    compare(
        "Step Over tiled-matmul's inner loop, against cuda-gdb's `next`",
        between_outputs(ours(MATMUL, commands), "= 1001", "= 2002"),
        between_outputs(peer(MATMUL, commands), "= 1001", "= 2002"),
        target=0.1,
        rounds=1,
    )


def virtual_steps() -> None:
    start = ["tbreak multiply<float>", "run", "print 1001"]
    refreshed = [*start, *["next", "info locals"] * 3, "print 2002"]
    compare(
        "Three plain steps on the virtual GPU with their variables, against cuda-gdb's on the card",
        between_outputs(ours(MATMUL, refreshed, "virtual"), "= 1001", "= 2002"),
        between_outputs(peer(MATMUL, [*start, *["next"] * 3, "print 2002"]), "= 1001", "= 2002"),
        target=1,
        rounds=3,
    )


if __name__ == "__main__":
    if has_gpu():
        first_stop()
        condition("blockIdx.x == 63 && blockIdx.y == 63 && threadIdx.x == 15 && threadIdx.y == 15")
        condition("at == 1000000")
        steps()
        virtual_steps()
    else:
        print("Not measured, for lack of a GPU: conditions and steps on the card.")
