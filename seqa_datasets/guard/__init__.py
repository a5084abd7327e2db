"""The meaning guard: a rewrite that changes the question would corrupt both training and TAR-SC."""

from seqa_datasets.guard.checks import Verdict, check_paraphrase

__all__ = ["Verdict", "check_paraphrase"]
