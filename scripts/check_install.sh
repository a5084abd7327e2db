#!/usr/bin/env bash
# Installs the last commit from a wheel and from a git URL, each into a fresh environment, and tries it there.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export SEQA_CACHE="$scratch/cache"

git clone --quiet "$root" clone
"$root/.venv/bin/python" -m pip wheel --quiet --no-deps --wheel-dir wheels ./clone
for package in wheels/*.whl "git+file://$root"; do
  rm -rf env run
  "${PYTHON:-python3}" -m venv env
  env/bin/python -m pip install --quiet --no-compile --constraint clone/constraints.txt "$package"
  env/bin/seqa run demo --epochs 1 --out run >/dev/null 2>log || { cat log; exit 1; }
  env/bin/python - <<'PYTHON'
import evaluate, seqa_metrics
from seqa_datasets.paraphrase import Request, named_paraphraser

assert evaluate.load("tar_sc").compute(predictions=["a", "b"], references=["a", "a"], group_ids=[0, 0]) == {"tar_sc": 0.5}
assert len(named_paraphraser("bank").rewrite([Request("Where is the liver?", 10)])[0]) >= 10
PYTHON
  if env/bin/seqa train demo --model any --out tuned 2>log || ! grep --quiet 'pip install ".\[lora\]"' log; then
    cat log
    exit 1
  fi
  echo "Installs and runs: $package"
done
