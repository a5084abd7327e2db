#!/usr/bin/env bash
# Runs the tests with every library at the lowest version that setup.cfg allows. Arguments go to pytest.
# The environment is kept in FLOORS_VENV, by default .venv-floors. On Linux it takes about 6 GB, with CUDA.
set -euo pipefail
cd "$(dirname "$0")/.."
venv=${FLOORS_VENV:-.venv-floors}

"${PYTHON:-python3}" -m venv "$venv"
venv=$(cd "$venv" && pwd) # The tests change folders, so PATH needs the whole path.
# Each "name>=1.2" becomes "name==1.2".
sed -n 's/^ *\([a-z0-9-]*\)>=\([0-9.]*\).*/\1==\2/p' setup.cfg > "$venv/floors.txt"
"$venv/bin/python" -m pip install --quiet --constraint "$venv/floors.txt" --editable ".[dev,vision]"

export PATH="$venv/bin:$PATH"
OMP_NUM_THREADS=1 pytest --numprocesses 2 --dist worksteal "$@"
