import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqa_core.rows import question_key
from seqa_datasets import check_paraphrase
from seqa_datasets.paraphrase.forms import sentence_forms
from seqa_datasets.paraphrase.rules import rewrites

FORMS = {
    "Are there no rib fractures?": "State whether there are no rib fractures.",
    "Is this a T2 weighted image?": "State whether this is a T2 weighted image.",
    "Is the liver not healthy?": "State whether the liver is not healthy.",
    "Does the left lung look normal?": "State whether the left lung looks normal.",
    "Can a mass be seen on the left?": "State whether a mass can be seen on the left.",
    "Is the aorta well visualized?": "Check whether the aorta is well visualized.",
    "Is the heart larger than normal?": "Do you think the heart is larger than normal?",
    "Is the small bowel filled with contrast?": "Do you think the small bowel is filled with contrast?",
    "Is the lesion ring enhancing?": "Do you think the lesion is ring enhancing?",
    "Is the polyp sessile?": "Does the polyp look sessile?",
    "Is the polyp sessile or pedunculated?": "Tell me whether the polyp is sessile or pedunculated.",
    "Is pseudoxanthoma elasticum present?": "Can pseudoxanthoma elasticum be seen?",
    "Does this image show H. pylori gastritis?": "Can you see H. pylori gastritis?",
    "Does the cyst wall show loculi?": "In the cyst wall, can you see loculi?",
    "How many kidneys are there in this image?": "Count the kidneys.",
    "What is replaced by fat?": "Name the thing that is replaced by fat.",
    "What are the septa lined by?": "The septa are lined by what?",
    "What does the stroma consist of?": "Tell me what the stroma consists of.",
    "Which lobe contains the mass?": "Name the lobe that contains the mass.",
    "Which of the following is shown?": "Of the following, which is shown?",
    "Why is the cornea hazy?": "Explain why the cornea is hazy.",
    "The abscess is located in what structure?": "Tell me in what structure the abscess is located.",
    "Where is the drusen deposit?": "Locate the drusen deposit.",
}


@pytest.mark.parametrize(("question", "form"), FORMS.items())
def test_a_known_shape_is_recast_and_passes_the_guard(question, form):
    texts = rewrites(question)
    assert form in texts and len(set(texts)) >= 10
    assert [text for text in texts if not check_paraphrase(question, text)] == []
    assert sum(question_key(question) in question_key(text) for text in texts) == 1


@pytest.mark.parametrize(
    "question",
    [
        "is there a mass and is it calcified",
        "is the mass seen in the liver cystic",
        "does the mass compress the vein and invade the artery",
        "can you name the organ",
        "is dilantin induced gingival hyperplasia",
    ],
)
def test_doubtful_shapes_are_not_parsed(question):
    assert sentence_forms(question) == []


def test_a_choice_is_never_true_or_false():
    assert not any("true" in text or "yes or no" in text for text in rewrites("Is the mass solid or cystic?"))


def test_every_rewrite_keeps_the_words_that_carry_meaning():
    texts = rewrites("Is there no fluid > 2.5 cm in the left T1 {region}?")
    assert len(texts) >= 20
    assert all("no fluid > 2.5 cm in the left T1 {region}" in text for text in texts)


def test_another_language_gets_no_english_lead_in():
    assert rewrites("Was ist in der linken Lunge zu sehen?") == []


WORDS = "is are does do has can what which where how many why of the this a there in by or not seen shows , zyx here"


@given(st.lists(st.sampled_from(WORDS.split()), max_size=7))
def test_any_run_of_words_keeps_its_unknown_word_and_is_repeated_at_most_once(words):
    question = " ".join(words) + "?"
    texts = rewrites(question)
    assert all(text.lower().count("zyx") == words.count("zyx") for text in texts)
    assert sum(f" {question_key(question)} " in f" {question_key(text)} " for text in texts) <= 1
