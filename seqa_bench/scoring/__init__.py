"""Scores predictions files, ours or another tool's."""

from seqa_bench.scoring.results import Result, score_files

__all__ = ["Result", "score_files"]
