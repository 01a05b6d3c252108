#!/usr/bin/env python3
"""On a real GPU, joins endless.cu over DAP and asks what VS Code asks at each stop.

    record_joining.py WARPSTEP attach|remote LOG

`recorded_cuda_gdb.py --record` makes a transcript of LOG, for the extension's tests.
"""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

SOURCE: Path = Path(__file__).resolve().parent / "programs/endless.cu"


class Client:
    def __init__(self, warpstep: str) -> None:
        self.adapter = subprocess.Popen(
            [warpstep, "dap"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self.events: list[str] = []

    def receive(self) -> Any:
        assert self.adapter.stdout
        length = int(self.adapter.stdout.readline().split(b":")[1])
        self.adapter.stdout.readline()
        message = json.loads(self.adapter.stdout.read(length))
        print(json.dumps(message))
        self.events.append(message.get("event", ""))
        return message

    def request(self, command: str, **arguments: Any) -> Any:
        assert self.adapter.stdin
        text = json.dumps({"seq": 1, "type": "request", "command": command, "arguments": arguments})
        self.adapter.stdin.write(f"Content-Length: {len(text)}\r\n\r\n{text}".encode())
        self.adapter.stdin.flush()
        while (message := self.receive())["type"] != "response":
            pass
        return message.get("body")

    def wait_for(self, event: str) -> None:
        while event not in self.events:
            self.receive()
        self.events.clear()

    def look_round(self) -> int:
        """Waits for a stop, and returns the kernel's frame."""
        self.wait_for("stopped")
        thread = self.request("threads")["threads"][0]["id"]
        self.request("warpstep/kernel")
        self.request("warpstep/grid")
        frames = self.request("stackTrace", threadId=thread)["stackFrames"]
        frame = frames[-1]["id"]
        self.request("warpstep/lanes", expression="0")
        self.request("warpstep/lanes", expression="threadIdx.x", frameId=frame)
        self.request("warpstep/lanes", expression="threadIdx.x")
        for shown in frames:
            self.request("warpstep/inlineValues", frameId=shown["id"])
            for scope in self.request("scopes", frameId=shown["id"])["scopes"]:
                if not scope.get("expensive"):
                    self.request("variables", variablesReference=scope["variablesReference"])
        return int(frame)


def start(command: list[str], sign: str) -> tuple[subprocess.Popen[str], str]:
    """The process, and its first line that has `sign`."""
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert process.stdout
    return process, next(line for line in process.stdout if sign in line)


def record(warpstep: str, how: str, log: str) -> None:
    program = subprocess.check_output([warpstep, "build", SOURCE], text=True).splitlines()[-1]
    client = Client(warpstep)
    client.request("initialize", adapterID="warpstep")
    if how == "attach":
        process, _ = start([program], "waiting")
        client.request("attach", processId=process.pid, logFile=log)
    else:
        process, line = start(["cuda-gdbserver", "localhost:0", program, "go"], "on port")
        client.request("attach", target=f"localhost:{line.split()[-1]}", logFile=log)
    lines = SOURCE.read_text().splitlines()
    mark = next(at for at, line in enumerate(lines, 1) if line.endswith("// MARK"))
    client.request("setBreakpoints", source={"path": str(SOURCE)}, breakpoints=[{"line": mark}])
    client.request("configurationDone")
    frame = client.look_round()
    if how == "attach":
        client.request("evaluate", expression="*go = 1", frameId=frame, context="repl")
    client.request("continue", threadId=0)
    client.look_round()
    if how == "remote":
        client.request("continue", threadId=0)
        client.wait_for("terminated")
    client.request("disconnect")
    client.adapter.communicate()
    print("status", process.wait())


if __name__ == "__main__":
    record(*sys.argv[1:])
