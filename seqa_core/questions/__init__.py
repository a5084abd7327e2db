"""The question, options and answers of a table's rows, in whichever way a benchmark or a tool writes them.

Dataset tables and predictions files both pass through `standard_table`.
"""

from seqa_core.questions.answers import RivalAnswers
from seqa_core.questions.selection import LAYOUT_NAMES
from seqa_core.questions.standard import Standard, standard_table

__all__ = ["LAYOUT_NAMES", "RivalAnswers", "Standard", "standard_table"]
