# Sourced by the scripts: go to the checkout, and bring a virtual environment in line with
# requirements/$1.txt. It is .venv, unless $2 names another.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

find_python() {
  local name
  for name in python3 python3.14 python3.13 python3.12 python3.11; do
    if "$name" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
      echo "$name"
      return
    fi
  done
  echo "Python 3.11 or newer is needed, and none is on PATH." >&2
  return 1
}

pins=requirements/$1.txt
venv=${2:-.venv}
stamp=$venv/installed
wanted=$(cat "$pins" pyproject.toml | cksum)$PWD
if [[ ! -e $stamp || $(<"$stamp") != "$wanted" ]]; then
  echo "Installing $pins into $venv; the first time takes a minute or two" >&2
  if [[ ! -x $venv/bin/pip ]]; then
    python=$(find_python)
    "$python" -m venv "$venv"
  fi
  "$venv/bin/python" -m pip install -qq --require-hashes --requirement "$pins"
  "$venv/bin/python" -m pip install -qq --no-deps --no-build-isolation --editable .
  echo "$wanted" >"$stamp"
fi
export PATH=$PWD/$venv/bin:$PATH
