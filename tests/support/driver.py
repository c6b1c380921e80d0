"""A driver as a keeper runs it, without the Hand around it."""

import json
import subprocess
import sys
import tempfile

from gateway_core.wire import AgentAnswer, AgentNote
from tests.support.forking import popen


class Driver:
    def __init__(self, folder, env, **job):
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        argv = [sys.executable, "-P", "-m", "halfpi_hand.agents.driver"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": self._log}
        self.process = popen(argv, cwd=folder, env=env, **pipes)
        self.notes, self.log = [], ""
        self.send(json.dumps(job))

    def send(self, line):
        self.process.stdin.write(line.encode() + b"\n")
        self.process.stdin.flush()

    def question(self):
        """The next step that asks, or None at the end."""
        for line in self.process.stdout:
            self.notes.append(note := AgentNote.model_validate_json(line))
            if note.asks:
                return note
        return None

    def answer(self, note, allow=True, **fields):
        self.send(AgentAnswer(run="run_1", step=note.step, allow=allow, **fields).model_dump_json())

    def finish(self):
        """The last note. Nothing more may be asked."""
        with self.process, self._log:
            if note := self.question():
                self.process.terminate()
            self.process.wait()
            self._log.seek(0)
            self.log = self._log.read().decode(errors="replace")
        print(self.log)
        assert note is None and "Traceback" not in self.log
        end = self.notes[-1]
        assert end.kind == "end" and (self.process.returncode == 0) == (end.status == "succeeded")
        return end

    def of(self, kind):
        return [note for note in self.notes if note.kind == kind]

    @property
    def steps(self):
        """The tool, status and exit code of each that ended."""
        tools = {note.step: note.tool for note in self.of("call")}
        return [(tools[note.step], note.status, note.exit_code) for note in self.of("result")]
