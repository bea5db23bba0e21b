"""A real worker process, with its output as events to wait on."""

import json
import os
import signal
import subprocess
import sys
import threading
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, Self

from harness.warm import WarmProcess
from ibex_formatter.config import PREFIX

FORMATTER = (sys.executable, "-m", "ibex_formatter")


def environment(settings: Mapping[str, object]) -> dict[str, str]:
    """This process's environment with exactly these settings. Upper-case names pass as they are."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith((PREFIX, "OTEL_"))}
    return inherited | {
        name if name.isupper() else PREFIX + name.upper(): str(value)
        for name, value in settings.items()
    }


class WorkerProcess:
    def __init__(
        self,
        settings: Mapping[str, object],
        command: Sequence[str] = (*FORMATTER, "run"),
        *,
        warm: bool = False,
    ) -> None:
        self.lines: list[str] = []
        self._events: dict[str, list[dict[str, Any]]] = defaultdict(list)
        self._changed = threading.Condition()
        self._ended = False
        self.is_read = threading.Event()  # clear it, and the worker's log blocks
        self.is_read.set()
        if warm:
            self.process = WarmProcess(command, environment(settings), merge_stderr=True)
        else:
            self.process = subprocess.Popen(
                command,
                env=environment(settings),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self) -> None:
        with self.process.stdout as output:
            for raw in output:
                self.is_read.wait()
                line = raw.decode(errors="replace")
                with self._changed:
                    self.lines.append(line)
                    if line.startswith("{") and line.endswith("\n"):
                        event = json.loads(line)
                        self._events[event["event"]].append(event)
                    self._changed.notify_all()
        with self._changed:
            self._ended = True
            self._changed.notify_all()

    @property
    def output(self) -> str:
        return "".join(self.lines)

    def events(self, name: str) -> list[dict[str, Any]]:
        return self._events[name][:]

    def wait_for(self, name: str, count: int = 1, timeout: float = 60) -> dict[str, Any]:
        """Return the `count`th log line with this event."""
        with self._changed:
            seen = self._events[name]
            self._changed.wait_for(lambda: len(seen) >= count or self._ended, timeout)
            if len(seen) < count:
                raise TimeoutError(f"{len(seen)} of {count} {name} in:\n{self.output[-4000:]}")
            return seen[count - 1]

    def wait(self, timeout: float = 30) -> int:
        code = self.process.wait(timeout)
        self.is_read.set()
        self._reader.join()
        return code

    def stop(self, signum: int = signal.SIGTERM) -> int:
        self.process.send_signal(signum)
        return self.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self.process:
            self.stop(signal.SIGKILL)
