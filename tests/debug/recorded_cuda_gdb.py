#!/usr/bin/env python3
"""Stands in for cuda-gdb by answering from a conversation that was recorded on a real GPU.

    recorded_cuda_gdb.py GDB_OPTIONS… TRANSCRIPT FOLDER    play; FOLDER holds the sources
    recorded_cuda_gdb.py --record LOG FOLDER               print a `--log` file as a transcript

A transcript has a `>` line for each command, then gdb's lines; that of attaching starts with its stop.
The program must be resumed by the recorded commands, in order. While it stands, questions may come in
any order.
"""

import re
import sys
from pathlib import Path

FOLDER: str = "@FOLDER@"
# Settings and file names, which depend on the machine and which gdb answers with a bare ^done.
SET_UP = re.compile(r'-gdb-|-enable-pretty|-file-|-var-delete|-interpreter-exec console "(set|handle) ')
UNUSED_FIELDS = re.compile(r',(hdr=\[[^]]*\]|(arch|original-location|core)="[^"]*")')
GENERATED_FILE = re.compile(r'"/[^"]*/tmpxft_')

Exchange = tuple[str, list[str]]


def record(log: Path, folder: str) -> None:
    is_kept = False
    for line in log.read_text().replace(folder, FOLDER).splitlines():
        direction, text = line.lstrip("0123456789. ").split(" ", 1)  # Only --log has times.
        text = text.lstrip("0123456789")
        if direction == "->":
            is_kept = not SET_UP.match(text)
            if is_kept:
                print(">" + text)
        elif text.startswith("*stopped") or (is_kept and text.startswith("^")):
            print(GENERATED_FILE.sub(r'"/tmp/tmpxft_', UNUSED_FIELDS.sub("", text)))


def read_exchanges(transcript: Path, folder: str) -> list[Exchange]:
    exchanges: list[Exchange] = [("", [])]
    for line in transcript.read_text().replace(FOLDER, folder).splitlines():
        if line.startswith(">"):
            exchanges.append((line[1:], []))
        else:
            exchanges[-1][1].append(line)
    return exchanges


def find(exchanges: list[Exchange], cursor: int, command: str) -> int | None:
    """The nearest such exchange within this stop, or the resumption that ends the stop."""
    resumptions = [at for at, (text, _) in enumerate(exchanges) if text.startswith("-exec-")]
    first = max((at + 1 for at in resumptions if at < cursor), default=0)
    last = min((at for at in resumptions if at >= cursor), default=len(exchanges) - 1)
    order = [*range(cursor, last + 1), *reversed(range(first, cursor))]
    return next((at for at in order if exchanges[at][0] == command), None)


def play(exchanges: list[Exchange]) -> None:
    cursor = 0
    for text in exchanges[0][1]:
        print(text, flush=True)
    for line in sys.stdin:
        command = line.rstrip("\n").lstrip("0123456789")
        token = line[: line.index(command)]
        if command == "-gdb-exit":
            return
        answer = ["^done"]
        if not SET_UP.match(command):
            found = find(exchanges, cursor, command)
            if found is None:
                sys.exit(f"the transcript has no answer here to: {command}")
            cursor, answer = found + 1, exchanges[found][1]
        for text in answer:
            print(token + text if text.startswith("^") else text, flush=True)


if __name__ == "__main__":
    if sys.argv[1] == "--record":
        record(Path(sys.argv[2]), sys.argv[3])
    else:
        if "-p" in sys.argv:
            print(f'=thread-group-started,id="i1",pid="{sys.argv[-1]}"')
        start = next(at for at, word in enumerate(sys.argv) if word.endswith(".mi"))
        play(read_exchanges(Path(sys.argv[start]), sys.argv[start + 1]))
