"""Find `promtool`, or fetch it from the system's apt sources. conda-forge's Prometheus has none."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from harness.install import cache_folder


def promtool() -> Path | None:
    """None where it is not installed and there is no apt."""
    if found := shutil.which("promtool"):
        return Path(found)
    cached = cache_folder() / "promtool"
    if not cached.exists() and shutil.which("apt-get"):
        print(f"Fetching promtool with apt into {cached.parent}", file=sys.stderr)
        cached.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cached.parent) as folder:
            _unpack_into(Path(folder)).rename(cached)
    return cached if cached.exists() else None


def _unpack_into(folder: Path) -> Path:
    """Installing the package would need root, and would start a Prometheus."""

    def run(*command: str | Path) -> str:
        return subprocess.check_output(command, cwd=folder, text=True)

    (folder / "partial").mkdir()
    own_lists = ("-qq", "-o", f"Dir::State::Lists={folder}", "-o", f"Dir::Cache={folder}")
    run("apt-get", *own_lists, "update")
    # Newer distributions give it a package of its own.
    is_separate = run("apt-cache", *own_lists, "search", "--names-only", "^promtool$")
    run("apt-get", *own_lists, "download", "promtool" if is_separate else "prometheus")
    run("dpkg-deb", "--extract", *folder.glob("*.deb"), "unpacked")
    return folder / "unpacked/usr/bin/promtool"
