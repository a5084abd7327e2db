#!/usr/bin/env bash
# Installs the project with its tested versions into .venv, unless that is already done. No other environment changes.
# PYTHON names the interpreter, if python3 is too old.
set -euo pipefail
cd "$(dirname "$0")/.."
python=${PYTHON:-python3}

# The stamp changes with the requirements, and with the folder, since an environment cannot be moved.
stamp=$({ pwd; cat setup.cfg constraints.txt; } | cksum)
if [ "$(cat .venv/installed 2>/dev/null)" = "$stamp" ]; then
  exit 0
fi

# This is checked before .venv is made, which would keep the old interpreter. macOS comes with Python 3.9.
if ! "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
  echo "SEQA needs Python 3.11 or later, which $python is not. Name another, as in: export PYTHON=python3.12" >&2
  exit 1
fi
echo "Installing into .venv. The first time takes a few minutes." >&2
"$python" -m venv .venv
.venv/bin/python -m pip install --quiet --constraint constraints.txt --editable ".[dev]" >&2
echo "$stamp" > .venv/installed
