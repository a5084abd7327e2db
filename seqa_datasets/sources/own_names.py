"""The column names of users' dataset tables."""

from seqa_core.columns import NAMES
from seqa_core.questions.conversations import CONVERSATION_NAMES

COLUMNS = NAMES | {
    "question": (*NAMES["question"], "text"),
    "image": (
        *("image", "images", "image_path", "image_paths", "img_path", "file_name", "filename", "image_file"),
        *("image_files", "image_filename", "image_name", "img_name", "figure_path", "dicom_path", "dicom", "img"),
        *("file_path", "filepath", "path", "file", "image_url", "image_id", "img_id", "dicom_id"),
    ),
    "more_images": ("more_images",),
    "frame": ("frame", "frame_index", "frame_idx"),
    "split": ("split", "set", "subset", "partition"),
}
TRAINING_ANSWERS = ("output", "response")
"""In training data these hold the answer. They count only if no other column does."""
ASKING_NAMES = {*COLUMNS["question"], *CONVERSATION_NAMES}
"""A sheet with none of these holds no questions."""
