#!/usr/bin/env bash
# Runs the seqa command, installing it first if need be.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
"$root/scripts/setup.sh"
exec "$root/.venv/bin/seqa" "$@"
