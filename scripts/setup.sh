#!/usr/bin/env bash
# Installs the project with its tested versions into .venv, unless that is already done.
set -euo pipefail
cd "$(dirname "$0")/.."

stamp=$({ pwd; cat setup.cfg constraints.txt; } | cksum)
if [ "$(cat .venv/installed 2>/dev/null)" != "$stamp" ]; then
  echo "Installing into .venv. The first time takes a few minutes." >&2
  "${PYTHON:-python3}" -m venv .venv
  .venv/bin/python -m pip install --quiet --constraint constraints.txt --editable ".[dev]" >&2
  echo "$stamp" > .venv/installed
fi
