import json
import time

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqa_core.limits import REPLY_CHARACTERS
from seqa_metrics import consistency_level, is_correct
from seqa_metrics.reading import read
from seqa_metrics.reading.lexicon import _lines
from seqa_metrics.reading.markup import MAY_HAVE_MARKUP, unwrap
from seqa_metrics.reading.options import split_options
from seqa_metrics.reading.words import words

WRAPPED = [
    "<think>Yes or no?</think>\n\n{}",
    "The template opened the block.</think>{}",
    "<think>Never closed <answer>{}</answer>",
    "<THINKING>a</THINKING><ANSWER>{}",
    "<think>a</think><think>b</think>{}<think>and on",
    "<unused94>thought\nyes<unused95>{}<end_of_turn>",
    "◁think▷yes◁/think▷{}",
    "[THINK]yes[/THINK]{}",
    "<|channel|>analysis<|message|>yes<|end|><|start|>assistant<|channel|>final<|message|>{}<|return|>",
    "<|begin_of_box|>{}<|end_of_box|>",
    "So it is $\\boxed{{\\text{{{}}}}}$.",
    "<answer>\\boxed{{{}}}</answer>",
    "<|im_start|>system\nBe brief.<|im_end|>\n<|im_start|>user\nYes?<|im_end|>\n<|im_start|>assistant\n{}<|im_end|>",
    "system\nYou are a helpful assistant.\nuser\nYes?\nassistant\n{}",
    "<s>[INST] <image>\nYes? [/INST] {}</s>",
    "User: Yes?\nAssistant: {}",
    "Assistant: {}\nHuman: Are you sure? Assistant: Yes",
    "{}\nUSER: Are you sure? ASSISTANT: Yes",
    "Question: Is it? Answer: {}",
    "## Thinking\nIt might be.\n\n## Final Response\n{}",
    "**Reasoning:** it might be.\n**Answer:** **{}**",
    '```json\n{{"reason": "yes", "Answer": "{}"}}\n```',
    "*{}*",
]


@pytest.mark.parametrize("answer", ["No", "left lung"])
def test_markup_comes_off(answer):
    replies = pl.Series([form.format(answer) for form in WRAPPED])
    assert {reply: unwrap(reply) for reply in replies} == dict.fromkeys(replies, answer)
    assert replies.str.contains(MAY_HAVE_MARKUP).all()


@pytest.mark.parametrize("reply", ["<think>It is A, B, C or D, so", "<think>A</think>", "USER: Is it A? ASSISTANT:"])
def test_a_reply_that_never_answers_says_nothing(reply):
    assert unwrap(reply) == ""


def cases(text):
    return [tuple(part.strip() for part in line.split("|")) for line in text.strip().splitlines()]


YES_OR_NO = """
Is there a cyst? | No mass, cyst or scar. | no
Is there a cyst? | No mass, small cyst. | yes
Is there a cyst? | There is no mass, and there is a cyst. | yes
Is there a cyst? | Mass: present. Cyst: none. | no
Is there a cyst? | Mass: no, cyst: yes | yes
Is there a cyst? | Cyst: no | no
Is there a cyst? | A mass and a cyst are not seen. | no
Is there a cyst? | I see no mass in the liver or cyst in the kidney. | no
Is there a cyst? | I cannot see any cyst. | no
Is there a cyst? | A cyst is unlikely. | no
Is there a cyst? | A cyst is not unlikely. | yes
Is there a cyst? | There is not only a cyst but also a scar. | yes
Is there a cyst? | No change in the cyst. | yes
Is there a cyst? | Not present. | no
Is there a cyst? | There isn't. | no
Is there a cyst? | None | no
Is there a cyst? | No evidence. | no
Is there a cyst? | Present | yes
Is there a cyst? | no there is not | no
Is there a cyst? | No the image does not show one | no
Is there a cyst? | Yes no doubt about it. | yes
Is there a cyst? | Certainly! There is no cyst in this image. | no
Is there a cyst? | Certainly, there is no cyst. | no
Is there a cyst? | The walls are smooth. Therefore, no. | no
Is there a cyst? | I looked at the kidneys.\\n\\nNo. | no
Is there a cyst? | Yes. No. |
Is there a cyst? | Yes/No |
Is there a cyst? | No idea. |
Is there a cyst? | No, I cannot determine that from one slice. |
Is there a cyst? | There might be a cyst. |
Is there a cyst? | To determine if there is a cyst, more views are needed. |
Is there a cyst? | A cyst is a sac filled with fluid. |
Is there a cyst? | I cannot confirm a cyst. |
Is there a cyst? | I do not know. |
Is there a cyst? | N/A |
Is there a cyst? | I'm not a radiologist, but there is a cyst. | yes
Is there a cyst in the liver? | There is a cyst in the kidney. |
Is there a left effusion? | There is a left effusion, but no right effusion. | yes
Is there a left effusion? | There is a right effusion. | no
Is there a left effusion? | There are bilateral effusions. | yes
Is there a pleural effusion? | There is no pleural thickening. |
Is there a pleural effusion? | There is a small effusion. | yes
Is there a mass or a cyst? | The liver has a cyst. | yes
Is there no fibrosis? | There is no fibrosis. | yes
Is the liver normal? | The liver is not abnormal. | yes
Is the liver normal? | The liver is enlarged. | no
Is the liver normal? | The liver is normal, but the spleen is enlarged. | yes
Is the liver normal? | The spleen is enlarged, but the liver is normal. | yes
Is the liver enlarged? | The liver is normal and the spleen is enlarged. | no
Is the liver enlarged? | The spleen is enlarged. |
Is the liver healthy? | No abnormality is seen in the liver. | yes
Is the heart enlarged? | Heart size is within normal limits. | no
Is the lesion hyperechoic? | The lesion is hypoechoic. | no
Is the liver larger than the spleen? | The liver is smaller than the spleen. | no
Is the liver larger than the spleen? | The spleen is larger than the liver. | no
Is the liver larger than the spleen? | The liver is larger than the spleen. | yes
Does the picture contain liver? | The liver is not visible in this chest CT. | no
Does the picture contain liver? | The picture shows the liver and the spleen. | yes
Tell me whether the lung is collapsed. | The lung is collapsed. | yes
Any pneumothorax? | Pneumothorax is ruled out. | no
"""


@pytest.mark.parametrize(("question", "reply", "answer"), cases(YES_OR_NO))
def test_yes_or_no(question, reply, answer):
    assert read(reply.replace("\\n", "\n"), question).answer == answer


OPEN = """
What is it? | The diagnosis is not pneumonia but tuberculosis. | tuberculosis | pneumonia
What is it? | It could be pneumonia. | pneumonia |
What is it? | Pneumonia vs. atelectasis. | | pneumonia, atelectasis
What is it? | Possibly pneumonia, possibly edema. | | pneumonia, edema
What is it? | It may be edema. It may be pneumonia. | | pneumonia, edema
What is it? | It might be:\\n1. Pneumonia\\n2. Edema\\n3. Cancer | | pneumonia, cancer
What is it? | pneumonia edema cancer fracture effusion | | pneumonia, effusion
What is it? | Pneumonia. Edema. Cancer. Fracture. | | pneumonia, edema
What is it? | Edema is a thought. Cancer is rare. In conclusion, this is pneumonia. | pneumonia | edema, cancer
What is it? | A hepatocellular carcinoma. | liver cancer, HCC, tumour | lung cancer, hepatitis
What is it? | Hepatitis with ascites. | hepatitis, ascites | hepatic
What is it? | The bronchi are dilated. | bronchus, dilated bronchi | bronchitis
What is it? | A non-small cell carcinoma. | non-small cell carcinoma | small cell carcinoma
What is it? | A lesion that resembles an abscess but is a tumor. | tumor | abscess
What is it? | Vitamin A deficiency. | vitamin A deficiency | vitamin D deficiency
What is it? | Type B dissection. | type B dissection | type A dissection
What is it? | Type 2 diabetes. | type II diabetes | type 1 diabetes
What is the diagnosis? | This is a chest X-ray. There is a left pneumothorax. | pneumothorax | right pneumothorax
What is the diagnosis? | No abnormality is seen. | none, normal | abnormality, pneumonia
What is the diagnosis? | Consult a doctor about pneumonia. | | pneumonia, none
What is the diagnosis? | I do not know. | | none
What modality is it? | It is a CT. CT scanners use X-rays. | CT | X-ray
What modality is it? | CT/MRI | | CT, MRI
What modality is it? | A PET/CT. | PET-CT | MRI
What modality is it? | An unenhanced CT. | CT without contrast, CT | CT with contrast
What modality is it? | A T2-weighted image. | MRI, T2 | T1, CT
What is the status? | ER-positive and HER2-negative. | ER+, HER2- | HER2+, ER-
What is the status? | CD20+ | CD20 positive | CD20-
What is the status? | The tumor is negative for HER2. | HER2- | HER2+
What is the status? | The tumor is positive for HER2. | HER2+ | HER2-
What is the density? | -20 HU | -20 | 20 HU
How large is it? | It is 25 mm wide. | 2.5 cm | 25 cm, 5 mm
How large is it? | 2 x 3 cm | 30 x 20 mm | 2 x 4 cm
How large is it? | It is less than 5 cm. | <5 cm | 5 cm, >5 cm
How large is it? | It is 3 cm or 4 cm. | | 3 cm, 4 cm
How many cysts are there? | No cysts are seen. | 0, none | 1
How many cysts are there? | I count twenty-one. | 21 | 20, 1
How many cysts are there? | Not 2 but 3. | three | 2
How many kidneys are there? | Both kidneys are seen. | 2 | 1
Where is the cyst? | It lies just above the left kidney. | above the left kidney | left kidney, below the left kidney
Where is the cyst? | The cyst next to the aorta is in the pancreas. | pancreas | aorta
Where is the cyst? | In the left kidney; the right kidney is normal. | left kidney | right kidney
Where is the cyst? | The right kidney is normal. The cyst is in the left kidney. | left kidney | right kidney
Where is the cyst? | In the left lobe of the liver. | liver, left hepatic lobe | right hepatic lobe
What is the cyst next to? | It is next to the aorta. | aorta | liver
Which organ is abnormal? | The liver is normal, and the spleen is enlarged. | spleen | liver
Which organ is largest? | The liver, followed by the spleen. | liver | spleen
Which organs are seen? | The liver, the spleen, and both kidneys. | liver and kidney and spleen | liver and heart
Which is bigger, the liver, the spleen or a kidney? | The spleen is the biggest. | spleen | liver, kidney
Is it solid or cystic? | It is not solid. | | solid
Is it solid or cystic? | It is cystic rather than solid. | cystic | solid
Is it solid or cystic? | It has solid and cystic parts. | | solid, cystic
Is it a CT or an MRI? | Yes, it is a CT. | CT | MRI
Is it with or without contrast? | It is a non-contrast CT. | without contrast, noncontrast | with contrast
Is it a contrast or noncontrast CT? | It is a contrast-enhanced CT. | contrast | noncontrast
Which side is raised? | The left is raised, while the right is normal. | left | right
What modality is it? | I cannot see it. Hospitals have scanners. X-rays come first. | | X-ray
Which rib is broken? | The second rib. | 2nd | 2, 3rd
What has changed? | It is the size. | size | shape
Which vessels? | They are the aorta (AO) and the portal vein (PV). | aorta and portal vein | aorta and splenic vein
What modality is it? | It is computed tomography (CT), an X-ray method. | CT | X-ray
Where is it? | In the centre, under the skull. | center | bottom left
Where is it? | In the left lung. This conclusion rests on the lung markings. | left lung | right lung
Where is the pleural effusion? | On the right. | right lung | left lung
Which? | The right atrium and left ventricle. | left ventricle and right atrium | left atrium and right ventricle
Which process is it? | It is inflammatory. | viral/inflammatory | viral/parasitic
How large is it? | Nine millimetres. | 0.9 cm | 9 cm
What colour is it? | It is dark grey. | gray, dark gray | black
"""


@pytest.mark.parametrize(("question", "reply", "right", "wrong"), cases(OPEN))
def test_open_answers(question, reply, right, wrong):
    right, wrong = ([answer for answer in answers.split(", ") if answer] for answers in (right, wrong))
    reply = reply.replace("\\n", "\n")
    assert [answer for answer in right + wrong if is_correct(reply, answer, "lenient", question)] == right


CHOICES = """
b | radius
[B] | radius
B) | radius
B radius | radius
B: the radius, since the ulna (A) is whole | radius
B because the ulna is whole | radius
Option 2 | radius
2 | radius
The correct option is (b). | radius
I think B is correct. | radius
A is wrong and C is wrong, so the answer is B. | radius
The answer is A. Wait, the answer is B. | radius
The answer is not A. |
The answer is a radius fracture. | radius
A) ulna: whole\\nB) radius: broken\\nC) distal radius: whole\\n\\nB) radius | radius
The ulna is not broken. The radius is. | radius
The distal radius is broken. | distal radius
The radius, near its distal end. | radius
The ulna or the radius. |
A, B |
A\\nB\\nC |
The answer is A or B. |
E |
"""


@pytest.mark.parametrize(("reply", "option"), cases(CHOICES))
def test_each_way_to_name_an_option(reply, option):
    reply = reply.replace("\\n", "\n")
    assert read(reply, "Which bone is broken?", ["ulna", "radius", "distal radius"]).answer == option
    assert read(reply, "Which bone is broken?\nA. ulna\nB. radius\nC. distal radius\nGive the letter.").answer == option


@pytest.mark.parametrize("question", ["Is it hepatitis A or B?", "Is this E. coli?", "Compare (a) and (b)."])
def test_letters_in_a_question_are_not_always_options(question):
    assert split_options(question) == (question, ())


@pytest.mark.parametrize(
    ("question", "replies"),
    [
        ("Is there a mass?", ["Yes, in the liver.", "**Yes**", "A mass is present."]),
        (
            "Where is the mass?",
            ["In this chest X-ray it is in the right lower lobe of the lung.", "RLL", "lower right lung"],
        ),
        ("What scan is it?", ["It is a CT, which uses X-rays.", "Computed tomography of the head."]),
        ("How many cysts are there?", ["There are two cysts in the liver.", "2"]),
        ("Size of the mass?", ["The mass is 2 cm.", "About 20 mm."]),
        ("Which bone?", ["B. radius", "The answer is B."]),
    ],
)
def test_one_answer_in_several_wordings_is_one_answer(question, replies):
    found = consistency_level([*replies, "No"], [0] * (len(replies) + 1), questions=[question] * (len(replies) + 1))
    assert found["consistency_level"] == len(replies)


def test_the_shared_hard_replies(real_data):
    for line in (real_data.parent / "cases" / "hard-replies.jsonl").read_text().splitlines():
        case = json.loads(line)
        assert is_correct(case["prediction"], case["reference"], "lenient", case["question"]) == case["correct"], case


def test_no_phrase_has_two_meanings():
    meanings = {}
    for _, meaning, phrases in _lines():
        for phrase in phrases:
            assert words(phrase), phrase
            assert meanings.setdefault(tuple(words(phrase)), meaning) == meaning, phrase


PIECES = "yes no not or and , . ( ) - A B) <think> </think> <answer> \\boxed{ } 5 cm x liver is which than ' non é ٣ ²"
texts = st.one_of(st.text(max_size=20), st.lists(st.sampled_from([*PIECES.split(), "\n"]), max_size=12).map(" ".join))


@given(texts, texts, texts)
def test_any_text_can_be_scored_and_an_exact_match_is_also_a_lenient_one(reply, reference, question):
    assert is_correct(reply, reference, "exact", question) <= is_correct(reply, reference, "lenient", question)


@pytest.mark.parametrize(
    "piece", [" ", "\n", "a", "1", "a, ", "(", "A) ", "no ", "yes, ", "<think>", "\\boxed{", "*", "answer is ", "x or "]
)
def test_the_longest_reply_is_read_quickly(piece):
    reply = "It is " + piece * (REPLY_CHARACTERS // len(piece)) + " so."
    start = time.process_time()
    for question in ("Is there a mass?", "Where is it?", "Which? A. ulna B. radius"):
        assert not is_correct(reply, "radius", "lenient", question)
    assert time.process_time() - start < 2


def test_a_reference_may_give_a_side_for_the_patient_and_again_for_the_image():
    replies = ["It is in the left lower lobe.", "It is in the right lower lobe.", "It is in the left upper lobe."]
    assert [is_correct(reply, "Left Lung, Lower Right", question="Where?") for reply in replies] == [True, False, False]
