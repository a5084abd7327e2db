"""Time a generative model with each image encoded once, against the library's batched `generate` over rows.

python scripts/benchmark_generative.py MODEL DATA [--from FOLDER] [--images 2] [--dtype float32] [--no-tiles]

It takes all the test rows of a few images, since their number for each image decides the gain.
"""

import argparse
import time
from collections import defaultdict

import polars as pl

import seqa_datasets
from seqa_bench.examples import examples_of
from seqa_bench.models import Options
from seqa_bench.models.huggingface.loading import generative_model
from seqa_bench.models.saved import SavedModel
from seqa_core.example import Example
from seqa_core.llm import Reply

PLAIN_BATCH_SIZE = 8


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("data")
    parser.add_argument("--from", dest="source", action="append", default=[])
    parser.add_argument("--images", type=int, default=2)
    parser.add_argument("--dtype", default="auto")
    parser.add_argument("--no-tiles", action="store_true")
    args = parser.parse_args()
    rows = seqa_datasets.read(args.data, args.source).split("test")
    images = rows["image_id"].unique().sort().sample(args.images, seed=0)
    examples = sorted(set(examples_of(rows.filter(pl.col("image_id").is_in(images.implode())))))
    model = generative_model(SavedModel(args.model), Options(tiles=not args.no_tiles, dtype=args.dtype))
    model.answer(examples[:2])  # Loads the weights, and warms both paths up.

    start = time.perf_counter()
    ours: dict[Example, Reply] = {}
    model.answer_all(examples, ours.update)
    middle = time.perf_counter()
    # Batches of one length give the plain path no padding to pay for, or to be misled by.
    by_length, plain = defaultdict(list), dict[Example, Reply]()
    for example in examples:
        by_length[len(model.tokenizer(example.text)["input_ids"])].append(example)
    for same_length in by_length.values():
        for batch in model.in_batches(same_length, PLAIN_BATCH_SIZE):
            plain.update(zip(batch, model.answer_plainly(batch), strict=True))
    end = time.perf_counter()
    same = sum(ours[example] == plain[example] for example in examples)
    print(f"{len(examples)} rows on {args.images} images: {middle - start:.1f} s against {end - middle:.1f} s")
    print(f"{(end - middle) / (middle - start):.1f} times faster, with the same reply on {same} rows")


if __name__ == "__main__":
    main()
