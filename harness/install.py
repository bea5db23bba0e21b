"""Find `rabbitmq-server`, or install it."""

import fcntl
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

IMAGE = os.environ.get("RABBITMQ_IMAGE") or "rabbitmq:4.2-management"

_DEBIAN_SCRIPTS = Path("/usr/lib/rabbitmq/bin")


class NoBrokerError(Exception):
    pass


def cache_folder() -> Path:
    """Where the harness keeps the programs that it fetches."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return cache / "ibex-context-formatter"


def rabbitmq_scripts() -> Path:
    """The folder that holds rabbitmq-server and rabbitmqctl."""
    if found := shutil.which("rabbitmq-server"):
        # Debian's command is a wrapper that switches to the system's own user and data.
        wrapped = Path(found).parent.resolve() == Path("/usr/sbin") and _DEBIAN_SCRIPTS.is_dir()
        return _DEBIAN_SCRIPTS if wrapped else Path(found).parent

    folder = cache_folder()
    folder.mkdir(parents=True, exist_ok=True)
    # The processes that run tests all start at once. One installs, and the others wait for it.
    with (folder / "rabbitmq.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        return _install_if_missing(folder)


def _install_if_missing(folder: Path) -> Path:
    version = re.match(r"[\d.]*", IMAGE.rpartition(":")[2])[0] or "*"
    prefix = folder / f"rabbitmq-{version}"
    finished = prefix / "installed"  # an install that was cut off may have left some of its files
    if finished.exists():
        return prefix / "bin"
    if conda := next(filter(shutil.which, ("micromamba", "mamba", "conda")), None):
        print(f"Installing RabbitMQ {version} from conda-forge into {prefix}", file=sys.stderr)
        shutil.rmtree(prefix, ignore_errors=True)  # the installer refuses a half-made folder
        channel = ["--override-channels", "--channel", "conda-forge"]
        _run(conda, "create", "-y", "--prefix", str(prefix), *channel, f"rabbitmq-server={version}")
        finished.touch()
        return prefix / "bin"

    if _DEBIAN_SCRIPTS.is_dir():
        return _DEBIAN_SCRIPTS
    if shutil.which("apt-get") and os.geteuid() == 0:
        print("Installing Debian's rabbitmq-server", file=sys.stderr)
        _run("apt-get", "update", "-qq")
        _run("apt-get", "install", "-qqy", "--no-install-recommends", "rabbitmq-server")
        return _DEBIAN_SCRIPTS
    raise NoBrokerError(
        "A real RabbitMQ is needed. Put rabbitmq-server on PATH, or install micromamba so that it"
        " can be fetched for you. For all but a cluster, a Docker engine will do."
    )


def _run(*command: str) -> None:
    environment = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise NoBrokerError(f"`{' '.join(command)}` failed:\n{done.stderr[-2000:]}")
