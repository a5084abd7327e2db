#!/usr/bin/env bash
# Runs the linters, the import-direction check and the tests, installing first if need be. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/setup.sh
export PATH="$PWD/.venv/bin:$PATH"

ruff check .
ruff format --check .
mypy
lint-imports
OMP_NUM_THREADS=1 pytest --numprocesses 2 --dist worksteal "$@"
