"""Tells a model's answer from the reasoning that local models write into the same text."""

import re

_NAME = r"(?:\w+:)?(?:think|thinking|thought|reasoning)"
_OPENS = (
    rf"<{_NAME}>|\[THINK\]|◁think▷|<\|(?:begin_of_thought|START_THINKING|think)\|>|<\|channel>thought"
    r"|(?:<\|start\|>assistant)?<\|channel\|>(?:analysis|commentary)"
)
_CLOSES = (
    rf"</{_NAME}>|\[/THINK\]|◁/think▷|<\|(?:end_of_thought|END_THINKING)\|>|<channel\|>"
    r"|<\|channel\|>final\s*(?:<\|constrain\|>\w+)?<\|message\|>|\[BEGIN FINAL RESPONSE\]"
)
_MARK = re.compile(rf"(?P<opens>{_OPENS})|{_CLOSES}", re.IGNORECASE)
_CLOSE = re.compile(_CLOSES, re.IGNORECASE)
_HARMONY_WITHOUT_TOKENS = re.compile(r"\Aanalysis(?:.*assistantfinal|[A-Z].*)", re.DOTALL)
_STOP_TOKEN = re.compile(r"(?:<\|(?:return|end)\|>|\[END FINAL RESPONSE\])\s*\Z")
_SENTENCE_ENDS = ".!?。！？\n"


def without_reasoning(reply: str) -> str:
    """What the reply says aloud. Tags that it only speaks about, in a sentence or in code, stay."""
    if reply.startswith("analysis"):
        reply = _HARMONY_WITHOUT_TOKENS.sub("", reply)
    if "<" not in reply and "[" not in reply and "◁" not in reply:
        return reply
    said: list[str] = []
    start = at = fences = 0
    mentioned = False  # an opening tag was spoken about, and so its closing tag will be
    while mark := _MARK.search(reply, at):
        before, at = reply[at : mark.start()], mark.end()
        fences += before.count("```")
        quoted = before[-1:] == reply[at : at + 1] and before.endswith(("`", '"', "'"))
        if fences % 2 or quoted:
            continue
        if not mark["opens"]:
            if not mentioned:  # the chat template put the opening tag into the prompt
                said, start = [], at
            mentioned = False
        elif before.rstrip(" \t")[-1:] in _SENTENCE_ENDS or "|" in mark[0] or before[-1:].strip():
            said.append(reply[start : mark.start()])
            close = _CLOSE.search(reply, at)
            start = at = close.end() if close else len(reply)
        else:
            mentioned = True
    if not start:
        return reply
    pieces = [*said, _STOP_TOKEN.sub("", reply[start:])]
    return "\n\n".join(filter(None, map(str.strip, pieces)))
