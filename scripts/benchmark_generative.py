"""Time a generative model with each image encoded once, against the library's batched `generate` over rows.

python scripts/benchmark_generative.py MODEL DATA [--from FOLDER] [--groups 10] [--no-tiles]
"""

import argparse
import time
from collections import defaultdict

import torch

import seqa_datasets
from seqa_bench.generation import Options
from seqa_bench.predictions import sample
from seqa_bench.predictors.loading import generative
from seqa_core.images import open_image

BATCH_SIZE = 8


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("data")
    parser.add_argument("--from", dest="source", action="append", default=[])
    parser.add_argument("--groups", type=int, default=10)
    parser.add_argument("--no-tiles", action="store_true")
    args = parser.parse_args()
    rows = sample(seqa_datasets.read(args.data, args.source), "test", args.groups).split("test")
    model = generative(args.model, Options(tiles=not args.no_tiles))
    model.answer(rows.head(2), {})  # Warms both paths up.

    start = time.perf_counter()
    ours = model.answer(rows, {})
    middle = time.perf_counter()
    # Batches of one length give the plain path no padding to pay for, or to be misled by.
    by_length, plain = defaultdict(list), dict[int, str]()
    for row, question in enumerate(rows["question"]):
        by_length[len(model.tokenizer(question)["input_ids"])].append(row)
    for batch in (same[i : i + BATCH_SIZE] for same in by_length.values() for i in range(0, len(same), BATCH_SIZE)):
        with torch.no_grad():
            answers = model.answer_plainly(
                list(map(open_image, rows["image"][batch])), rows["question"][batch].to_list()
            )
        plain |= dict(zip(batch, answers, strict=True))
    end = time.perf_counter()
    same = sum(answer == plain[row] for row, answer in enumerate(ours))
    print(
        f"{rows.height} rows on {rows['image'].n_unique()} images: {middle - start:.1f} s against {end - middle:.1f} s"
    )
    print(f"{(end - middle) / (middle - start):.1f} times faster, with the same answer on {same} rows")


if __name__ == "__main__":
    main()
