"""Imports the formatter's libraries once, then forks a child for each program that it is sent.

It imports nothing of the formatter's, so a child loads and patches that as a new interpreter would.
`warm.py` starts it, with the descriptor of a socket as its argument.
"""

import gc
import importlib
import json
import os
import runpy
import signal
import socket
import sys
import types

_LIBRARIES = [
    *("aio_pika", "aiohttp.web", "click", "jiter", "orjson", "prometheus_client"),
    *("pydantic_settings", "rich.progress", "rich.table", "structlog", "uvloop"),
]


def fork_for_each(requests: socket.socket) -> list[int]:
    """Returns only in a child, with the descriptors that came with its request."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # so that the kernel reaps the children
    with requests:
        while descriptors := socket.recv_fds(requests, 1, 4)[1]:
            if not os.fork():
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                return descriptors
            for descriptor in descriptors:
                os.close(descriptor)
    sys.exit()


def fork_and_report(caller: socket.socket, streams: list[int]) -> None:
    """Returns only in the child. Only a parent can learn an exit code, so this one stays for it."""
    pid = os.fork()
    if not pid:
        os.setsid()
        for standard, stream in enumerate(streams):
            os.dup2(stream, standard)
    for stream in streams:
        os.close(stream)
    if pid:
        try:
            caller.sendall(b"%d\n" % pid)
            caller.sendall(b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
        finally:
            os._exit(0)


def run_as_python_does(flag: str, program: str, *arguments: str) -> None:
    sys.argv = [flag, *arguments]
    if flag == "-m":
        runpy.run_module(program, run_name="__main__", alter_sys=True)
    elif flag == "-c":
        sys.modules["__main__"] = main = types.ModuleType("__main__")
        exec(program, vars(main))
    else:
        sys.exit(f"a warm start takes -m or -c, not {flag}")


if __name__ == "__main__":
    for library in _LIBRARIES:
        importlib.import_module(library)
    gc.freeze()  # or each child's collections would copy all of the parent's memory
    to_caller, *streams = fork_for_each(socket.socket(fileno=int(sys.argv[1])))
    with socket.socket(fileno=to_caller) as caller, caller.makefile() as lines:
        arguments, environment = json.loads(lines.readline())
        fork_and_report(caller, streams)
    os.environ.clear()
    os.environ.update(environment)
    run_as_python_does(*arguments)
