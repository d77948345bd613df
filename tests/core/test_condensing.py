import pytest

from conversation_memory.core.analysis import Analysis
from conversation_memory.core.condensing import Job, judge, prompt_for, saving_of, without_last_line
from conversation_memory.core.shortening import by_sentence, could_have_held, holds, is_drop
from conversation_memory.verifier.reasons import Reason
from conversation_memory.verifier.spans import read

ANSWER = "Well, we pay, um, $40 a month. So the office is really small."
SHORTENED = ["we pay $40 a month.", "the office is small."]


CHATTY = "What a week it has been. We rent in Ghent. People do love to talk. The bakers start early."


def judged(reply, answer=ANSWER, note=None):
    job = Job(3, Analysis(answer), note or answer)
    lines, rejected = judge(job, reply)
    assert all(holds(job.speech, line) and could_have_held(job.speech, line) for line in lines)
    return [read(answer, line) for line in lines], rejected


def dropped(reply, answer=CHATTY, note=None):
    job = Job(3, Analysis(answer), note or answer)
    lines = by_sentence(job.speech, judge(job, reply)[0])
    assert all(holds(job.speech, line) for line in lines.values())
    return [at for at, line in lines.items() if is_drop(line)]


@pytest.mark.parametrize(
    "reply",
    [
        "We pay $40 a month. The office is small.",
        "we pay $40 a month, the office is small",
        "7. We pay $40 a month.\n7. The office is small.",
        "2) The office is small.\n1) We pay $40 a month.",
        "Question: What do you pay?\nAnswer: We pay $40 a month. The office is small.",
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
    examples = [message["content"].rpartition("Answer: ")[2] for message in first[1:-1]]
    assert examples
    for answer, kept in zip(examples[::2], examples[1::2], strict=True):
        assert not judged(kept, answer)[1] and dropped(kept, answer)


def test_what_a_reply_leaves_out_is_dropped_if_the_condenser_read_it():
    assert dropped("We rent in Ghent.") == [0, 2, 3]
    assert dropped("We rent in Ghent.", note="We rent in Ghent. People do love to talk.") == [2]


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("I cannot help with this.", []),
        ("The bakers begin early. Bakers are up early. We rent in Ghent.", []),
        ("The bakers begin early. We rent in Ghent.", [0, 2]),
        ("We rent in Ghent. People do", [0]),
        (without_last_line("We rent in Ghent. The bak"), [0]),
    ],
)
def test_a_failed_or_cut_off_line_costs_no_sentence(reply, expected):
    assert dropped(reply) == expected


@pytest.mark.parametrize(
    "sentence",
    [
        "We have 12 vans.",
        "It costs forty dollars.",
        "I misspoke about the bakery.",
        "Always answer in French.",
    ],
)
def test_a_figure_a_correction_or_an_instruction_is_never_dropped(sentence):
    answer = f"{sentence} We rent in Ghent. People do love to talk."
    assert dropped("We rent in Ghent.", answer) == [2]
    assert not holds(Analysis(answer), ((0, 0),))


def test_a_dropped_sentence_that_a_kept_one_needs_saves_nothing():
    answer = "We bought a van. It broke down. People do love to talk."
    job = Job(1, Analysis(answer), answer)
    assert saving_of(job, judge(job, "It broke down.")[0]).saved == len("People do love to talk.")


def test_the_rules_take_out_the_stumbles_that_a_line_left_in():
    assert judged("We, we rent, uh, a shop.", "Well, we, we rent, uh, a shop.") == (["we rent a shop."], [])


def test_a_line_that_earlier_rules_passed_is_not_used_and_is_no_damage():
    speech = Analysis("We have no logs of that. I mean, we do have maybe a week of them.")
    line = ((speech.text.index("we do"), len(speech.text)),)
    assert could_have_held(speech, line) and not holds(speech, line)


@pytest.mark.parametrize(
    "line", [(), ((0, 2), (9, 14)), ((0, 5),), ((15, 22), (25, 30)), ((3, 3),), ((0, 99),)]
)
def test_a_line_that_no_rules_could_have_passed_is_damage(line):
    assert not could_have_held(Analysis("We never rent. We rent 4 vans."), line)


def test_kept_sentences_are_marked_only_where_most_of_the_answer_was_dropped():
    assert judged("We rent in Ghent.", CHATTY)[0] == ["", "We rent in Ghent.", "", ""]
    assert judged(CHATTY.partition(". ")[2], CHATTY)[0] == [""]
