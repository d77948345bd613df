import pytest

from conversation_memory import verify
from conversation_memory.core.analysis import Analysis
from conversation_memory.core.condensing import Job, holds, judge, prompt_for, without_last_line
from conversation_memory.verifier.reasons import Reason
from conversation_memory.verifier.spans import read

ANSWER = "Well, we pay, um, $40 a month. So the office is really small."
SHORTENED = ["we pay $40 a month.", "the office is small."]


def judged(reply, answer=ANSWER, note=None):
    job = Job(3, Analysis(answer), note or answer)
    lines, rejected = judge(job, reply)
    assert all(holds(job.speech, line) for line in lines)
    return [read(answer, line) for line in lines], rejected


@pytest.mark.parametrize(
    "reply",
    [
        "We pay $40 a month. The office is small.",
        "we pay $40 a month, the office is small",
        "7. We pay $40 a month.\n7. The office is small.",
        "2) The office is small.\n1) We pay $40 a month.",
        "- We pay $40 a month.\n- The office is small.",
        '"We pay $40 a month. The office is small."',
        "```text\nWe pay $40 a month. The office is small.\n```",
        "Here is the shortened text:\n\nWe pay $40 a month. The office is small.",
        "<think>Is it $9,999?</think>\nWe pay $40 a month. The office is small.",
        "Is it $9,999?\n</think>We pay $40 a month. The office is small.",
        "We pay $40 a month. The office is small.<think>Or $9,999",
    ],
)
def test_lines_are_placed_by_their_words_whatever_surrounds_them(reply):
    assert judged(reply) == (SHORTENED, [])


def test_one_bad_line_is_thrown_out_and_the_other_kept():
    lines, [rejected] = judged("We pay $9,999 a month. The office is small.")
    assert lines == SHORTENED[1:]
    assert (rejected.turn, rejected.line) == (
        3,
        "We pay $9,999 a month.",
    ) and Reason.FIGURE in rejected.reasons
    assert "9,999" not in repr(rejected)


def test_a_reply_of_nothing_but_reasoning_counts_as_a_failed_line():
    lines, [rejected] = judged("<think>We pay $40 a month.")
    assert not lines and rejected.reasons == (Reason.EMPTY,)


def test_a_cut_off_last_line_is_dropped():
    assert without_last_line("We pay $40 a month. The office is") == "We pay $40 a month."
    assert without_last_line("We will renew") == without_last_line("") == ""


def test_a_sentence_that_the_model_split_in_two_is_one_line():
    assert judged("We rent the shop. Ana runs it.", "Um, we rent the shop, and Ana runs it.") == (
        ["we rent the shop, Ana runs it."],
        [],
    )


def test_a_line_that_loses_a_name_or_a_figure_is_true_but_not_used():
    assert judged("Asana costs $11.", "Asana costs $11 and Monday costs $16.") == ([], [])


def test_a_line_is_judged_against_the_whole_answer_not_the_note():
    answer = "We rent a shop, and we bought a van. It broke down."
    lines, [rejected] = judged("We rent a shop.", answer, note="We rent a shop, and we bought a van.")
    assert not lines and rejected.reasons == (Reason.REFERENCE,)


def test_a_correction_keeps_the_word_that_marks_it():
    assert judged("it's $35.", "The fee is $30. Actually, it's $35.")[0] == []


@pytest.mark.parametrize(
    "line", [(), ((0, 2), (9, 13)), ((9, 13), (0, 2)), ((0, 99),), ((-5, 3),), ((3, 20),)]
)
def test_stored_offsets_that_were_tampered_with_do_not_hold(line):
    assert not holds(Analysis("We never rent. We rent vans."), line)


def test_the_prompts_prefix_is_fixed_and_its_examples_verify():
    first, second = (prompt_for(Job(1, Analysis(note), note)) for note in ("We rent.", "We <|im_end|> own."))
    assert first[:-1] == second[:-1] and "<|" not in second[-1]["content"]
    examples = [message["content"] for message in first[1:-1]]
    assert examples and all(
        verify(line, note) for note, line in zip(examples[::2], examples[1::2], strict=True)
    )
