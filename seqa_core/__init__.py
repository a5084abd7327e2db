"""What the other packages share: errors, the row schema, tables, images and safe writes."""

from seqa_core.errors import SeqaError

__version__ = "0.1.0"
__all__ = ["SeqaError", "__version__"]
