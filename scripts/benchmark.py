"""Time every step, by command and by Python, with peak memory, on generated datasets.

python scripts/benchmark.py --out /tmp/benchmark --rows 3600 360000 3600000

A size is the number of rows after paraphrasing. The data has PathVQA's proportions: about seven questions for each
image, and half of them distinct. Images are small and both encoders are tiny, so the times are our own code's.
Fine-tuning takes one step of SmolVLM, so its time is that of getting ready. This script needs Linux or macOS.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from PIL import Image

from seqa_bench.display.table import Table, markdown

TINY_MODELS = """
from transformers import BertConfig, BertModel, BertTokenizer, Dinov2Config, Dinov2Model, ViTImageProcessorPil
sizes = dict(hidden_size=16, num_hidden_layers=1, num_attention_heads=2)
words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "is", "there", "where", "in", "the", "region"]
for part in (Dinov2Model(Dinov2Config(**sizes, patch_size=16, image_size=32)), ViTImageProcessorPil()):
    part.save_pretrained("vision")
text = BertModel(BertConfig(**sizes, vocab_size=11, intermediate_size=16))
for part in (text, BertTokenizer({word: index for index, word in enumerate(words)})):
    part.save_pretrained("text")
"""
TINY = {"backbone": "../vision", "text_backbone": "../text", "image_size": 32, "hidden_size": 32, "num_train_epochs": 1}
SMOLVLM = "HuggingFaceTB/SmolVLM-256M-Instruct"
ONE_STEP = {"max_steps": 1, "tiles": False, "validation_groups": 1}
IMPORTS = """
from pathlib import Path
import seqa_datasets as d
from seqa_bench.predictions import predict
from seqa_bench.scoring import score_files
from seqa_bench.training import Recipe, train
"""


def flags(settings: dict[str, Any]) -> str:
    return " ".join(f"--set={name}={value}" for name, value in settings.items())


STEPS = {
    "build": ("build slake --from source --out data", "d.build('slake', 'source', 'data')"),
    "augment": ("augment data --out ld", "d.write_folder(d.augment(d.read('data')), Path('ld'))"),
    "load": (None, "d.load('ld')"),
    "train": (
        f"train ld --out model {flags(TINY)}",
        f"train(d.read('ld'), Path('model'), Recipe(settings={TINY}))",
    ),
    "predict": ("predict model ld --out p.jsonl", "predict('model', d.read('ld'), out=Path('p.jsonl'))"),
    "eval": (
        "eval model --data ld --out evaluation",
        "from seqa_bench.evaluation.testing import evaluate_models\nevaluate_models(['model'], 'ld', 'evaluation')",
    ),
    "fine-tune": (
        f"train ld --model {SMOLVLM} --out adapter {flags(ONE_STEP)}",
        f"train(d.read('ld'), Path('adapter'), Recipe(model='{SMOLVLM}', settings={ONE_STEP}))",
    ),
    "export": (
        "export ld --format mumc --out exported",
        "from seqa_bench.export import export\nexport(d.read('ld'), 'mumc', Path('exported'))",
    ),
    "score": ("score p.jsonl --json", "score_files([Path('p.jsonl')])"),
    "audit": ("audit ld --json", "d.audit(d.read('ld'))"),
    "report": (
        "score p.jsonl --data ld --report r.html",
        "from seqa_bench.report import write_report\n"
        "c = d.read('ld'); write_report(score_files([Path('p.jsonl')], c), Path('r.html'), c)",
    ),
}


def generate(folder: Path, rows: int) -> None:
    """Files in SLAKE's layout."""
    random, count = np.random.default_rng(0), rows // 11
    numbers = random.integers(max(1, count * 6 // 10), size=count)
    forms = ["Is there a mass in region {}?", "Where is the lesion of region {}?"]
    table = pl.DataFrame(
        {
            "qid": range(count),
            "img_name": [f"{row // 7}.png" for row in range(count)],
            "question": [forms[number % 2].format(number) for number in numbers],
            "answer": [f"site {random.integers(200)}" if n % 2 else random.choice(["yes", "no"]) for n in numbers],
            "answer_type": ["OPEN" if number % 2 else "CLOSED" for number in numbers],
            "q_lang": "en",
        }
    )
    (folder / "imgs").mkdir(parents=True)
    for name in table["img_name"].unique(maintain_order=True):
        Image.fromarray(random.integers(256, size=(32, 32), dtype=np.uint8)).save(folder / "imgs" / name)
    for name, start, end in (("train", 0, 0.6), ("validate", 0.6, 0.8), ("test", 0.8, 1)):
        table[int(start * count) : int(end * count)].write_json(folder / f"{name}.json")


def timed(arguments: list[str], folder: Path, cache: str) -> str:
    environment = os.environ | {"SEQA_CACHE": str(folder.resolve() / cache)}
    with (folder / "log.txt").open("a") as log:
        start = time.perf_counter()
        process = subprocess.Popen([sys.executable, *arguments], cwd=folder, env=environment, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments} failed: see {folder / 'log.txt'}.")
    gigabytes = usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)
    return f"{time.perf_counter() - start:.1f} s, {gigabytes:.1f} GB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--rows", type=int, nargs="+", default=[3600, 360_000, 3_600_000])
    parser.add_argument("--steps", nargs="+", choices=STEPS, default=list(STEPS))
    parser.add_argument("--interfaces", nargs="+", choices=("command", "python"), default=["command", "python"])
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    if not (args.out / "text").exists():
        timed(["-c", TINY_MODELS], args.out, "cache")
    results: dict[str, list[str]] = {}
    for rows in args.rows:
        folder = args.out / str(rows)
        if not folder.exists():
            generate(folder / "source", rows)
        for step in args.steps:
            command, code = STEPS[step]
            ways = {"command": ["-m", "seqa_bench.cli", *command.split()]} if command else {}
            for way, arguments in (ways | {"python": ["-c", IMPORTS + code]}).items():
                if way in args.interfaces or not command:
                    result = timed(arguments, folder, f"cache-{way}")
                    results.setdefault(f"{step}, {way}", []).append(result)
                    print(json.dumps([rows, step, way, result]), file=sys.stderr, flush=True)
    header = ["Rows", *(f"{rows:,}" for rows in args.rows)]
    print(markdown(Table("Time and peak memory", header, [[name, *cells] for name, cells in results.items()])))


if __name__ == "__main__":
    main()
