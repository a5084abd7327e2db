#!/usr/bin/env bash
# Installs the last commit from a wheel into a fresh environment, then from a git URL in its place, and tries each.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export SEQA_CACHE="$scratch/cache"
# The install compiles no bytecode, so Python must keep what it compiles, or every command would compile torch again.
unset PYTHONDONTWRITEBYTECODE

# Runs a command, and shows its output only if it fails.
quietly() {
  if ! "$@" >log 2>&1; then
    cat log
    exit 1
  fi
}

install() {
  env/bin/python -m pip install --quiet --no-compile --constraint clone/constraints.txt "$1"
}

# Between them, these use every package's data files: the bank, the guard's terms, the templates and the metrics.
check_the_demo_and_the_library() {
  rm -rf run
  quietly env/bin/seqa run demo --epochs 1 --out run
  env/bin/python - <<'PYTHON'
import evaluate, seqa_metrics
from seqa_datasets.paraphrase import Request, named_paraphraser

assert evaluate.load("tar_sc").compute(predictions=["a", "b"], references=["a", "a"], group_ids=[0, 0]) == {"tar_sc": 0.5}
assert len(named_paraphraser("bank").rewrite([Request("Where is the liver?", 10)])[0]) >= 10
PYTHON
}

check_that_a_missing_extra_is_named() {
  if env/bin/seqa train demo --model any --out tuned 2>log || ! grep -q 'pip install ".\[lora\]"' log; then
    cat log
    exit 1
  fi
}

git clone --quiet "$root" clone
"${PYTHON:-python3}" -m venv env

env/bin/python -m pip wheel --quiet --no-deps --wheel-dir wheels ./clone
install wheels/*.whl
check_the_demo_and_the_library
check_that_a_missing_extra_is_named
quietly env/bin/accelerate launch -m medbiasx_trainer --data demo --output_dir launched --max_steps 2
echo "The wheel installs and runs."

# The libraries stay, since both ways ask for the same ones, and installing them is most of the time.
env/bin/python -m pip uninstall --quiet --yes seqa
install "git+file://$root"
check_the_demo_and_the_library
echo "The git URL installs and runs."
