import pytest

from conversation_memory import Memory
from conversation_memory.text.reasoning import without_reasoning
from tests.support.conversations import assistant, filler, text_of, user

THOUGHT, ANSWER = "It may be $80.", "I don't know."
TEMPLATES = [
    "<think>{}</think>{}",
    "\n<THINKING>\n{}\n</THINKING>\n\n{}",
    "{}\n</think>\n\n{}",
    "[THINK]{}[/THINK]{}",
    "{}[/THINK]{}",
    "<seed:think>{}</seed:think>{}",
    "◁think▷{}◁/think▷{}",
    "<reasoning>{}</reasoning>{}",
    "<|START_THINKING|>{}<|END_THINKING|>{}",
    "<|channel>thought\n{}<channel|>{}",
    "<|channel|>analysis<|message|>{}<|end|><|start|>assistant<|channel|>final<|message|>{}<|return|>",
    "analysis{}assistantfinal{}",
    "<think>{0}</think><think>``` {0}</think>{1}",
    "<think>{0}</think>{0}</think>{1}",
    "{1}\n<think>{0}",
    "{1}<think>{0}</think>",
]


@pytest.mark.parametrize("template", TEMPLATES)
def test_reasoning_is_not_part_of_the_answer(template):
    assert without_reasoning(template.format(THOUGHT, ANSWER)) == ANSWER


@pytest.mark.parametrize(
    "reply",
    [
        "Qwen writes between <think> and </think> tags.",
        "Split on `</think>` first.",
        'Use text.split("</think>") here.',
        "Try this prompt:\n```\n<thinking>\nPlan.\n</thinking>\n```\nIt works.",
        "analysis shows that 2 < 3 [1].",
    ],
)
def test_tags_that_are_spoken_about_stay(reply):
    assert without_reasoning(reply) == reply


@pytest.mark.parametrize("template", TEMPLATES[2:4])
def test_reasoning_is_never_remembered(template):
    said = [user("What does the Acme seat cost?"), assistant(template.format(THOUGHT, ANSWER))]
    sent = Memory(budget=1000).prepare([*said, *filler(80), user("Did the Acme seat cost $8 or so?")])
    assert "$80" not in text_of(sent.messages)
