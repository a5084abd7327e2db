"""MMBench's circular evaluation: a multiple-choice question with its options rotated."""

import re
from collections.abc import Mapping
from typing import Any

from seqa_bench.display.table import percent
from seqa_bench.probes.probe import Probe
from seqa_core.example import Example

KEEPS_ITS_PLACE = re.compile(
    r"(?i)\b(?:of|all|both) (?:the )?(?:above|these|them|options|choices|listed)\b"
    r"|^\W*(?:none|neither|both|all|others?)\W*$"
)
_LABEL = r"\(?[a-h]\)?"
NAMES_OTHER_OPTIONS = re.compile(
    rf"(?i)\W*(?:(?:both|neither|either|only|options?) )?{_LABEL}(?:(?:\s*[,&+/]|,? (?:and|n?or))\s*{_LABEL})+(?!\w)"
)
"""An option such as "Both A and B" would change its meaning in any rotation."""


class Options(Probe):
    order = 30

    def vary(self, example: Example, answer: str) -> list[Example]:
        """
        >>> for variant in Options().vary(Example((), "Which?", ("CT", "MRI", "PET", "None of the above")), "CT"):
        ...     print(variant.options)
        ('MRI', 'PET', 'CT', 'None of the above')
        ('PET', 'CT', 'MRI', 'None of the above')
        """
        if any(map(NAMES_OTHER_OPTIONS.match, example.options)):
            return []
        moving = [place for place, option in enumerate(example.options) if not KEEPS_ITS_PLACE.search(option)]
        variants = []
        for shift in range(1, len(moving)):
            options = list(example.options)
            for place, source in zip(moving, moving[shift:] + moving[:shift], strict=True):
                options[place] = example.options[source]
            variants.append(example._replace(options=tuple(options)))
        return variants

    def describe(self, figures: Mapping[str, Any]) -> str:
        share = percent(figures["failure_rate"])
        return f"With the options rotated, it names another one, or none, for {share} of questions."
