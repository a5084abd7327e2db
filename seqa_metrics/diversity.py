"""How many ways a dataset asks about each image: ANQI, ANQA and ANQS."""

import polars as pl

from seqa_metrics.inputs import Values, columns


def anqi(image_ids: Values) -> float:
    """ANQI: the mean number of questions about an image.

    Args:
        image_ids: Each row's image.

    Returns:
        The number of rows, divided by the number of images.

    >>> anqi(["a", "a", "a", "b"])
    2.0
    """
    rows = columns(image_ids=image_ids)
    return rows.height / rows["image_ids"].n_unique()


def anqa(image_ids: Values, answers: Values) -> float:
    """ANQA: the mean number of questions about an image that share their answer with another question about it.

    Args:
        image_ids: Each row's image.
        answers: Each row's right answer. Case and outer spaces are ignored.

    Returns:
        The number of rows that share image and answer with another row, divided by the number of images.

    >>> anqa(["a", "a", "a", "b"], ["yes", "Yes", "liver", "yes"])
    1.0
    """
    rows = columns(image_ids=image_ids, answers=answers)
    return _sharing(rows) / rows["image_ids"].n_unique()


def anqs(image_ids: Values, answers: Values, answer_types: Values) -> float:
    """ANQS: as `anqa`, but only open questions count.

    Args:
        image_ids: Each row's image.
        answers: Each row's right answer. Case and outer spaces are ignored.
        answer_types: "open" or "closed" for each row.

    Returns:
        The number of open rows that share image and answer with another open row, divided by the number of all images.

    >>> anqs(["a", "a", "b", "b"], ["liver", "liver", "no", "no"], ["open", "open", "closed", "closed"])
    1.0
    """
    rows = columns(image_ids=image_ids, answers=answers, answer_types=answer_types)
    return _sharing(rows.filter(answer_types="open")) / rows["image_ids"].n_unique()


def _sharing(rows: pl.DataFrame) -> int:
    answers = pl.col("answers").str.strip_chars().str.to_lowercase()
    sizes = rows.lazy().group_by("image_ids", answers).len().collect(engine="streaming")["len"]
    return int(sizes.filter(sizes > 1).sum())
