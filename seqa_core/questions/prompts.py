"""The question inside a prompt: without image tokens, a chat template, or the instruction on how to answer."""

import re

PROMPT_SIGNS = r"(?i)<\||<(?:im[ag]|start_of|s>|bos>)|\[/?INST\]|\[IMG\]|\b(?:user|human):|(?m:^(?:user|human)$)"
"""A prompt that `plain_question` would change has one of these. Polars finds them in a whole column at once."""

INSTRUCTION = (
    r"(?:Please )?(?:[Aa]nswer (?:with|the question|using|in|yes|directly|briefly|concisely)|[Oo]utput|[Rr]espond"
    r"|[Ss]elect the (?:correct|best)|[Cc]hoose the (?:correct|best)|[Tt]hink step|Your task)\b"
)
"""How a sentence begins that only says how to answer."""

_USER_TURN = re.compile(
    r"<\|im_start\|>user|<start_of_turn>user|<\|start_header_id\|>user<\|end_header_id\|>|<\|user\|>|\[INST\]"
    r"|\b(?:USER|User|Human):|^user$",
    re.MULTILINE,
)
_TURN_END = re.compile(
    r"<\|im_end\|>|<end_of_turn>|<\|eot_id\|>|<\|end\|>|<\|assistant\|>|<end_of_utterance>|\[/INST\]"
    r"|\b(?:ASSISTANT|Assistant):|^(?:assistant|model)$",
    re.MULTILINE,
)
_CONTEXT_CHARACTERS = 40
"""How much is looked at on each side of a token."""
_NUMBERED_IMAGE = re.compile(r"<image[ _]?(\d+)>", re.IGNORECASE)
_IMAGE_TOKEN = r"<img>[^<>]*</img>|</?(?:image|img|im_start|im_end|im_patch|ImageHere|IMG_CONTEXT)>|\[IMG\]"
_SPECIAL_TOKEN = r"<\|\w+\|>|<(?:start_of_image|end_of_image|image_soft_token)>"
_TOKENS = re.compile(rf"(?:{_IMAGE_TOKEN}|{_SPECIAL_TOKEN})\s*", re.IGNORECASE)


def plain_question(prompt: str) -> str:
    r"""What the user's last turn asks, without the tokens that stand for images.

    >>> plain_question("<image>\nWhich joint?"), plain_question("<image 1> Is <image 2> older?")
    ('Which joint?', 'Is image 2 older?')
    >>> plain_question("<|im_start|>user\n<|image_pad|>Which joint?<|im_end|>\n<|im_start|>assistant\n")
    'Which joint?'
    """
    *before, last_turn = _USER_TURN.split(prompt)
    if before and (end := _TURN_END.search(last_turn)):
        prompt = last_turn[: end.start()]
    return _NUMBERED_IMAGE.sub(_image_in_words, _TOKENS.sub("", prompt)).strip()


def named_images(text: str) -> str:
    """An option with words in place of its image tokens.

    >>> named_images("<image 2>")
    'image 2'
    """
    return _NUMBERED_IMAGE.sub(r"image \1", text)


def _image_in_words(token: re.Match[str]) -> str:
    """A token between sentences only places the image, and goes. One within a sentence refers to it, and stays."""
    before = token.string[max(0, token.start() - _CONTEXT_CHARACTERS) : token.start()].rstrip(" ")
    after = token.string[token.end() : token.end() + _CONTEXT_CHARACTERS].lstrip(" ")
    starts_a_sentence = not before or before[-1] in ".?!:>\n"
    ends_a_sentence = not after or after[0] in "<\n" or after[0].isupper()
    return "" if starts_a_sentence and ends_a_sentence else f"image {token[1]}"
