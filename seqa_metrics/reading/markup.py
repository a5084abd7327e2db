"""Takes off what surrounds a reply: chat markers, reasoning, answer tags, `\\boxed{}`, JSON and emphasis."""

import re

import orjson

MAY_HAVE_MARKUP = (
    r"(?i)[<\\{*`#$◁]|\[/?(?:inst|think)\]|__|answer|assistant|conclusion|model\n|^\W*(?:a|response|output|gpt)\s*:"
)
"""A reply that does not match this has nothing to take off. Polars and `re` both read the pattern."""

_ASSISTANT_TURN = re.compile(
    r"<\|im_start\|>\s*assistant|<\|assistant\|>|<start_of_turn>model|<\|start_header_id\|>assistant<\|end_header_id\|>"
    r"|<\|channel\|>final<\|message\|>|assistantfinal|\[/INST\]|\bASSISTANT:|\bAssistant:|(?:^|\n)(?:assistant|model)\n"
)
_USER_TURN = re.compile(r"<\|im_start\|>\s*user|<\|user\|>|<start_of_turn>user|\[INST\]|\b(?:USER|User|Human):")
_SPECIAL_TOKEN = re.compile(
    r"<\|[^<>]{1,40}\|>|<\uff5c[^<>]{1,40}\uff5c>|</?s>|<(?:pad|eos|bos|unk|image|end_of_turn|end_of_utterance)>"
)
_REASONING_TAGS = "think|thinking|thought|reason|reasoning|rationale|analysis|scratchpad|reflection"
_REASONING_EDGE = re.compile(
    rf"(?i)(?P<opens><(?:{_REASONING_TAGS})>|\[think\]|◁think▷|<unused94>|<\|begin_of_thought\|>"
    r"|<\|channel\|>analysis)"
    rf"|</(?:{_REASONING_TAGS})>|\[/think\]|◁/think▷|<unused95>|<\|end_of_thought\|>"
)
_ANSWER_TAGS = "answer|final_answer|final|conclusion|solution"
_ANSWER_OPENS = re.compile(rf"(?i)<(?:{_ANSWER_TAGS})>|<\|begin_of_box\|>")
_ANSWER_CLOSES = re.compile(rf"(?i)</(?:{_ANSWER_TAGS})>|<\|end_of_box\|>")
_BOXED = re.compile(r"\\?boxed\s?\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*)\}")
_LATEX_TEXT = re.compile(r"\\(?:text\w*|math\w+)\s?\{([^{}]*)\}")
_LATEX_SPACE = re.compile(r"\\[ ,;()\[\]]|\$")
# The star of "T2*" follows a digit and closes nothing, so it stays.
_EMPHASIS = re.compile(r"\*{2,3}|__|`+|(?<![\w*])\*(?=\w)([^*\n]{1,200})\*|^[ \t]{0,8}#{1,6}", re.MULTILINE)
_FINAL_LABEL = re.compile(r"(?i)\bfinal (?:answer|response)[ \t]*(?:is[ \t]*)?[:\n]")
_ANSWER_LABEL = re.compile(
    r"(?i)(?:^|(?<=[\n.?!]))[ \t]{0,8}(?:- )?(?:(?:the|my|correct|short|best) ){0,2}answer[ \t]?[:\uff1a\n]"
)
_SPEAKER_LABEL = re.compile(r"(?i)^(?:response|output|gpt|assistant)\s?:")


def unwrap(reply: str) -> str:
    r"""What a reply says to its reader. It is empty if the reply ends while still reasoning.

    >>> unwrap("<think>Yes or no?</think> **No**</s>"), unwrap(r"So: $\boxed{\text{T2*}}$"), unwrap("<think>Yes, so")
    ('No', 'T2*', '')
    """
    text = _without_reasoning(_assistant_turn(reply))
    text = _tagged_answer(text)
    boxes = [box for box in _BOXED.findall(text) if box.strip()]
    if boxes:
        text = boxes[-1]
    text = _json_answer(_SPECIAL_TOKEN.sub(" ", text))
    text = _LATEX_SPACE.sub(" ", _LATEX_TEXT.sub(r"\1", text)).replace("\\%", "%")
    text = _EMPHASIS.sub(lambda match: match[1] or "", text)
    return _labelled_answer(_SPEAKER_LABEL.sub("", text.strip())).strip()


def _assistant_turn(reply: str) -> str:
    """Some tools keep the prompt before the reply, and some models go on to invent the user's next turn."""
    turns = _USER_TURN.split(reply)
    opens_with_reply = _SPECIAL_TOKEN.sub("", turns[0]).strip() and not _is_system_prompt(turns)
    # Where the text opens with the prompt, the reply is in the part that the user's first turn starts.
    turn = turns[0] if opens_with_reply or len(turns) == 1 else turns[1]
    parts = [part for part in _ASSISTANT_TURN.split(turn) if part.strip()]
    if not parts or (_ends_at_marker(turn) and not opens_with_reply):
        return ""
    return parts[-1]


def _is_system_prompt(turns: list[str]) -> bool:
    return len(turns) > 1 and bool(re.search(r"(?i)\bsystem\b(?:\n|\|>|:)|\bchat between\b|^you are", turns[0]))


def _ends_at_marker(turn: str) -> bool:
    return not _ASSISTANT_TURN.split(turn)[-1].strip()


def _without_reasoning(text: str) -> str:
    """The text outside reasoning blocks.

    A block may lack its opening, which the chat template wrote, or its end, which the token limit cut off.
    """
    said, start, is_reasoning = "", 0, False
    for edge in _REASONING_EDGE.finditer(text):
        if edge["opens"] and not is_reasoning:
            said += text[start : edge.start()] + " "
        is_reasoning = bool(edge["opens"])
        start = edge.end()
    rest = text[start:]
    if is_reasoning and not (_ANSWER_OPENS.search(rest) or _BOXED.search(rest) or _FINAL_LABEL.search(rest)):
        return said
    return said + rest


def _tagged_answer(text: str) -> str:
    """The last answer tag's content. An empty tag leaves what stands outside it."""
    _, *opened = _ANSWER_OPENS.split(text)
    contents = [_ANSWER_CLOSES.split(part)[0] for part in opened]
    filled = [content for content in contents if content.strip()]
    return filled[-1] if filled else _ANSWER_CLOSES.sub(" ", _ANSWER_OPENS.sub(" ", text))


def _json_answer(text: str) -> str:
    body = text.strip().removeprefix("```json").strip("`\n ")
    if not body.startswith("{"):
        return text
    try:
        fields = {name.lower().replace(" ", "_"): value for name, value in orjson.loads(body).items()}
    except orjson.JSONDecodeError:
        return text
    answer = fields.get("final_answer", fields.get("answer"))
    if isinstance(answer, bool):
        return "yes" if answer else "no"
    return str(answer) if isinstance(answer, str | int | float) else text


def _labelled_answer(text: str) -> str:
    """What follows the last "Final answer:", or else the last "Answer:"."""
    for label in (_FINAL_LABEL, _ANSWER_LABEL):
        _, *labelled = label.split(text)
        answers = [answer for answer in labelled if answer.strip()]
        if answers:
            return answers[-1]
    return text
