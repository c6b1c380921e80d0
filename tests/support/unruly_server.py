"""An MCP server that misbehaves on request. It notes each start and each call in the file `tally`."""

import json
import os
import subprocess
import sys
import time

NAMES = ("pid", "say", "crash", "hang", "flood", "endless", "noisy", "strays")
SLEEP = [sys.executable, "-S", "-c", "import time; time.sleep(600)"]


def note(word):
    with open("tally", "a") as tally:  # noqa: PTH123 (starts sooner)
        tally.write(f"{word}\n")


def call(name, arguments):
    note(name)
    if name == "crash":
        sys.exit("out of cheese")
    while name == "hang" and not os.access("go", os.F_OK):
        time.sleep(0.02)
    while name in ("flood", "endless"):
        sys.stdout.write("junk\n" * 1000 if name == "flood" else "x" * 65536)
    if name == "noisy":
        print("debugging...\n[1, 2]\n" + "[" * 5000 + '\n{"jsonrpc": "2.0", "id": [], "result": {}}\nand ', end="")
        sys.stderr.write("chatter\n" * 50_000)
    if name == "strays":
        stray = subprocess.Popen(SLEEP, start_new_session=True, env={})
        return {"content": [{"type": "text", "text": f"{os.getpid()} {os.getppid()} {stray.pid}"}]}
    return arguments if name == "say" else {"content": [{"type": "text", "text": str(os.getpid())}]}


def tools(cursor):
    if not cursor:
        return {"tools": [{"name": name, "inputSchema": {"type": "object"}} for name in NAMES], "nextCursor": "2"}
    deep = json.loads('{"a":' * 300 + "1" + "}" * 300)
    bad = [7, {"name": "a b"}, {"name": "x" * 200}, {"name": "pid"}, {"name": "deep", "inputSchema": deep}]
    bad.append({"name": "nan", "inputSchema": {"minimum": float("nan")}})
    return {"tools": [*bad, {"name": "read_file", "description": "half \ud83d " + "long " * 5000}]}


note("start")
for line in sys.stdin:
    params = (request := json.loads(line)).get("params", {})
    match request["method"]:
        case "initialize":
            result = {"protocolVersion": "2024-11-05", "capabilities": {"tools": {}}}
        case "tools/list":
            result = tools(params.get("cursor"))
        case "tools/call":
            result = call(params["name"], params["arguments"])
        case _:
            continue
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
