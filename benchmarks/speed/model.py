"""A model with no delay, in a process of its own. It parses no JSON, so that it adds almost nothing to a turn.

To a request it calls `read_file`. To a result it says ANSWER, provided that the result holds the whole file.
"""

import asyncio
import itertools
import json
import re
import socket
import subprocess
import sys

FILE, ANSWER = "note.txt", "The note has been read."
CONTENT = ("All work and no play makes a dull assistant. " * 23)[:1012] + "\nEnd of note"
"""1 KiB."""

_HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"
_LENGTH = re.compile(rb"content-length: *(\d+)", re.IGNORECASE)


class InstantModel:
    """The process, in the place of a World's ModelServer."""

    key, violations = "sk-bench-4be1c07d9a6f35e28c41", ()

    def __init__(self):
        with socket.create_server(("127.0.0.1", 0), backlog=512) as listener:
            self.port, number = listener.getsockname()[1], listener.fileno()
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
            self.process = subprocess.Popen([sys.executable, "-I", __file__, str(number)], pass_fds=[number], **pipes)

    def config(self, api):
        """With a window so large that no conversation here is ever compacted."""
        return (
            'model = "main"\n\n[models.main]\napi = "openai"\nname = "instant"\n'
            f'base_url = "http://127.0.0.1:{self.port}/v1"\napi_key_env = "MODEL_KEY"\ncontext_window = 1000000\n'
        )

    def hold(self):
        """Answer nothing from now on. Returns how many requests have gone unanswered."""
        return self._tell("hold")

    def go_on(self):
        """Answer new requests again."""
        self._tell("go")

    def close(self):
        self.process.communicate()

    def _tell(self, order):
        print(order, file=self.process.stdin, flush=True)
        return int(self.process.stdout.readline())


def _stream(finish_reason, *deltas):
    choices = [{"index": 0, "delta": delta, "finish_reason": None} for delta in ({"role": "assistant"}, *deltas)]
    events = [{"choices": [it]} for it in (*choices, {"index": 0, "delta": {}, "finish_reason": finish_reason})]
    events.append({"choices": [], "usage": {"prompt_tokens": 2000, "completion_tokens": 20}})
    body = "".join(f"data: {data}\n\n" for data in (*map(json.dumps, events), "[DONE]")).encode()
    return b"%b%x\r\n%b\r\n0\r\n\r\n" % (_HEAD, len(body), body)


_FUNCTION = {"name": "read_file", "arguments": json.dumps({"path": FILE})}
_CALL = _stream("tool_calls", {"tool_calls": [{"index": 0, "id": "call_00000000", "function": _FUNCTION}]})
_READ, _NOT_READ = _stream("stop", {"content": ANSWER}), _stream("stop", {"content": "The note did not arrive."})


class _Connection(asyncio.Protocol):
    held = None
    calls = itertools.count(1)

    def connection_made(self, transport):
        transport.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.transport, self.data = transport, bytearray()

    def data_received(self, data):
        self.data += data
        start = self.data.find(b"\r\n\r\n") + 4
        if start > 3 and len(self.data) >= start + int(_LENGTH.search(self.data, 0, start)[1]):
            request, self.data = self.data, bytearray()
            if _Connection.held is None:
                self.transport.write(self._answer(request))
            else:
                _Connection.held += 1

    def _answer(self, request):
        asked = request.rfind(b'"role":"user"')
        if (result := request.find(b'"role":"tool"', asked)) < 0:
            return _CALL.replace(b"call_00000000", b"call_%08d" % next(self.calls))
        return _READ if request.find(b"End of note", result) > 0 else _NOT_READ


async def _serve(listener):
    async with await asyncio.get_running_loop().create_server(_Connection, sock=listener, backlog=512):
        while order := await asyncio.to_thread(sys.stdin.readline):
            _Connection.held = (_Connection.held or 0) if order == "hold\n" else None
            print(_Connection.held or 0, flush=True)


if __name__ == "__main__":
    asyncio.run(_serve(socket.socket(fileno=int(sys.argv[1]))))
