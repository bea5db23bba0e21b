import importlib
import logging
import sys

from harness.host import clean_up_on_signals

_BENCHMARKS = (
    "speed",
    "clients",
    "view",
    "state",
    "overload",
    "chaos",
    "cluster",
    "limits",
    "dead_letters",
    "tokens",
    "containment",
)

if len(sys.argv) < 2 or sys.argv[1] not in _BENCHMARKS:
    sys.exit(f"usage: scripts/benchmark {'|'.join(_BENCHMARKS)} [--help]")
clean_up_on_signals()
logging.disable(logging.ERROR)  # the driver's libraries would report each fault that we cause
importlib.import_module(f"benchmarks.{sys.argv.pop(1)}").main()
