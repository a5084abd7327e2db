import json
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqa_core import SeqaError
from seqa_core.columns import NAMES
from seqa_core.questions import standard_table
from seqa_core.questions.options import options_in_text
from seqa_core.questions.prompts import plain_question
from seqa_core.tables import text_table


def standard(*records, **mapping):
    names = dict.fromkeys(name for record in records for name in record)
    table = text_table("t", ((name, [record.get(name) for record in records]) for name in names))
    return standard_table(table, NAMES, mapping, "t")


def rows(*records, **mapping):
    return standard(*records, **mapping).table.select("^(question|options|answer|other_answers)$").to_dicts()


STEM, OPTIONS = "Which bone is broken?", ["ulna", "radius", "humerus"]
LETTERED = dict(zip("ABC", OPTIONS, strict=True))
LAYOUTS = {
    "letter columns": {**LETTERED, "D": "", "correct": "B"},
    "PMC-VQA": {f"Choice {k}": f" {k}:{v} " for k, v in LETTERED.items()} | {"Answer": "Radius.", "Answer_label": "B"},
    "OmniMedVQA": {f"option_{k}": v for k, v in LETTERED.items()} | {"gt_answer": "radius"},
    "numbered columns": {f"option{n}": v for n, v in enumerate(OPTIONS, 1)} | {"answer": "(b)"},
    "MMMU": {"question": f"<image 1> {STEM}", "options": str(OPTIONS), "answer": "B"},
    "MedXpertQA": {
        "question": f"{STEM}\nAnswer Choices: (A) ulna (B) radius (C) humerus",
        "options": LETTERED | {"D": None},
        "label": "B",
    },
    "MedXpertQA's repository": {
        "question": f"{STEM}\nAnswer\xa0Choices: (A) ulna (B) radius (C) humerus",
        "options": [{"letter": k, "content": v} for k, v in LETTERED.items()],
        "label": ["B"],
    },
    "MedEvalKit": {"choices": [f"{k}. {v}" for k, v in LETTERED.items()], "answer": "B. radius"},
    "NumPy": {"choices": "['ulna' 'radius'\n 'humerus']", "answer": ["B"]},
    "objects": {"options": [{"key": k, "value": v} for k, v in LETTERED.items()], "answer": "The answer is B."},
    "bars": {"options": "ulna | radius | humerus", "answer": "radius"},
    "letters in a cell": {"options": "A. ulna B. radius C. humerus", "answer": "b"},
    "lines": {"question": f"{STEM}\nA. ulna\nB. radius\nC. humerus\nAnswer with the option's letter.", "answer": "B"},
    "prompt": {"question": f"\nQuestion: {STEM}\nOptions: \n A:ulna \n B:radius \n C:humerus ", "answer": "B"},
    "long instruction": {"question": f"{STEM} A) ulna B) radius C) humerus\nYour task:\n1. Think.", "answer": "B"},
    "one line": {"question": f"{STEM} A)ulna, B)radius, C)humerus", "solution": "<answer> B </answer>"},
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_stem_the_options_and_the_right_text(layout):
    table = standard({"question": STEM} | LAYOUTS[layout]).table
    assert table.to_dicts() == [{"question": STEM, "answer": "radius", "options": OPTIONS, "answer_type": "closed"}]


@given(
    st.lists(st.from_regex(r"[a-z]{2,6}( [a-z0-9]{2,4})?", fullmatch=True), min_size=2, max_size=10, unique=True),
    st.sampled_from(["{}. {}", "({}) {}", "{}){}", "{}: {}"]),
    st.sampled_from(["\n", " ", ", ", "\r\n"]),
)
def test_options_written_in_any_style_come_back(options, style, between):
    stem = "Panels (A) and (B) show vitamin A. What is it?"
    listed = between.join(style.format(letter, text) for letter, text in zip("ABCDEFGHIJ", options, strict=False))
    assert options_in_text(f"{stem}\n{listed}") == (stem, tuple(options))


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("Which is larger, (A) or (B)?", "A"),
        ("Describe panels (A) and (B) together.", "a cyst"),
        ("Is it A. fumigatus or B. cereus?", "B. cereus"),
    ],
)
def test_letters_within_a_sentence_are_no_options(question, answer):
    assert rows({"question": question, "answer": answer}) == [{"question": question, "answer": answer}]


@pytest.mark.parametrize(("numbers", "expected"), [((0, 1), ["ulna", "radius"]), ((1, 3), ["ulna", "humerus"])])
def test_numbers_count_from_where_the_column_shows(numbers, expected):
    assert [row["answer"] for row in rows(*({"options": OPTIONS, "answer": n} for n in numbers))] == expected


def test_an_answer_that_is_an_options_text_is_no_letter_and_no_number():
    assert (
        rows({"options": ["B", "A", "AB"], "answer": "A"}, {"options": ["B", "A", "AB"], "answer": "AB"})[0]["answer"]
        == "A"
    )
    assert rows({"options": ["3", "2", "1"], "answer": 1})[0]["answer"] == "1"
    assert rows({"options": ["B", "A"], "answer": "A"}, {"options": OPTIONS, "answer": "A"})[0]["answer"] == "B"


def test_a_gap_among_the_options_shifts_no_letter():
    assert rows({"A": "one", "B": "", "C": "two", "answer": "C"}) == [{"answer": "two", "options": ["one", "", "two"]}]


@pytest.mark.parametrize(
    ("records", "cause"),
    [
        ([{"options": OPTIONS, "answer": n} for n in (1, 2)], "whether the first option is 0 or 1"),
        ([{"options": OPTIONS, "answer": n} for n in (0, 3)], "names none of its 3 options"),
        ([{"options": OPTIONS, "answer": a} for a in "BE"], "data row 2 has an answer.*names none"),
        ([{"options": "ulna, radius", "answer": "B"}], "cannot be told apart"),
        ([{"options": list(map(str, range(27))), "answer": "B"}], "limit is 26"),
        ([{"options": OPTIONS, "answer": "ulna", "answer_label": "B"}], "both answer and answer_label"),
        ([{"answer": "no", "gt": "No."}, {"answer": "yes", "gt": "no"}], "both answer and gt.*data row 2"),
    ],
)
def test_a_doubtful_answer_is_refused(records, cause):
    with pytest.raises(SeqaError, match=cause):
        standard(*records)


def test_a_column_named_a_is_never_the_answer():
    assert "answer" not in standard({"question": STEM, "A": "ulna"}).columns
    assert "answer" not in standard({"question": STEM, **LETTERED, "correct": True}).columns


def test_options_can_be_turned_off():
    assert rows({"A": "yes", "B": "no", "answer": "maybe"}, options="") == [{"answer": "maybe"}]


@pytest.mark.parametrize("answer", [["C", "A"], "A, C", "AC"])
def test_a_question_with_several_right_options_keeps_them_in_its_text(answer):
    result = standard({"question": STEM, "options": OPTIONS, "answer": answer})
    assert result.table.rows() == [(f"{STEM}\nA. ulna\nB. radius\nC. humerus", "A, C", "closed")]
    assert "list of letters" in result.notes[0]


def test_a_list_of_letters_stays_where_only_the_question_has_the_options():
    question = f"{STEM} (A) ulna (B) radius"
    assert standard({"question": question, "label": ["B"]}).table.rows() == [(question, "B", "closed")]


def test_lists_of_answers_and_truth_values():
    answers = [["MRI", "MR"], "['CT', 'CAT']", True, "FALSE", [{"answer": a} for a in "xyy"], [1, 2], "None"]
    assert [tuple(row.values()) for row in rows(*({"answer": answer} for answer in answers))] == [
        ("MRI", ["MR"]),
        ("CT", ["CAT"]),
        ("yes", None),
        ("no", None),
        ("y", ["x"]),
        ("[1,2]", None),
        ("None", None),
    ]
    assert rows({"answer": "MRI", "other_answers": json.dumps(["MR"])}) == [{"answer": "MRI", "other_answers": ["MR"]}]


@pytest.mark.parametrize(
    "prompt",
    [
        "{}\n<image>",
        "<image>\n<image>\n{}",
        "<image 1><image 2> {}",
        "<img>a/b.png</img>{}",
        "A chat. USER: <image>\n{} ASSISTANT:",
        "<s>[INST] <image>\n{} [/INST]",
        "system\nYou are helpful.\nuser\n{}\nassistant\n",
        "<bos><start_of_turn>user\n<start_of_image><image_soft_token><end_of_image>\n\n{}<end_of_turn>\n",
        "<|im_start|>system\nHi<|im_end|>\n<|im_start|>user\n<|vision_start|><|image_pad|><|vision_end|>{}<|im_end|>",
    ],
)
def test_a_prompt_gives_its_question(prompt):
    assert rows({"prompt": prompt.format("Is it <5 mm?")}) == [{"question": "Is it <5 mm?"}]


@pytest.mark.parametrize("piece", ["A. B. ", "<image 1>", "<img>", " ", "user\n", "(A) \n", "<|a"])
def test_a_long_question_takes_no_quadratic_time(piece):
    start = time.process_time()
    options_in_text(plain_question(f"Which? {piece * 30_000}"))
    assert time.process_time() - start < 2
