"""Send the requests in examples/ through a real broker and worker, and show what comes back."""

import argparse
import subprocess
import sys
from pathlib import Path

from harness.broker import running_broker
from harness.host import clean_up_on_signals, free_port
from harness.install import NoBrokerError
from harness.process import FORMATTER, WorkerProcess, environment
from ibex_formatter.config import PREFIX


def demo(stay: bool) -> None:
    with running_broker() as broker:
        print(f"Broker: {broker}")
        settings = {"amqp_url": broker.url, "http_port": free_port()}
        with WorkerProcess(settings) as worker:
            worker.wait_for("worker.ready")
            for example in sorted(Path("examples").glob("*.json")):
                print(f"\n$ ibex-formatter send {example}")
                sent = subprocess.run([*FORMATTER, "send", example], env=environment(settings))
                if sent.returncode != example.stem.startswith("refused"):
                    sys.exit(f"{example} gave exit code {sent.returncode}")
            print(f"\nThe worker's log, which holds no nonce:\n{worker.output}")
            if stay:
                print(
                    "Broker and worker stay up until Ctrl-C. In another terminal:\n"
                    f"  export {PREFIX}AMQP_URL={broker.url}\n"
                    "  source .venv/bin/activate\n"
                    "  ibex-formatter send examples/on-call.json\n"
                    f"  {PREFIX}HTTP_PORT={settings['http_port']} ibex-formatter health\n"
                    f"  curl http://127.0.0.1:{settings['http_port']}/metrics"
                )
                worker.process.wait()


if __name__ == "__main__":
    parser = argparse.ArgumentParser("scripts/demo", description=__doc__)
    parser.add_argument("--stay", action="store_true", help="keep broker and worker up")
    sys.stdout.reconfigure(line_buffering=True)
    clean_up_on_signals()
    try:
        demo(parser.parse_args().stay)
    except NoBrokerError as error:
        sys.exit(str(error))
