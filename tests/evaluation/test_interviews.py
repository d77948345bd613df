import re
from collections import Counter

import pytest

from conversation_memory import Memory
from conversation_memory.core.report import phrase_pattern
from conversation_memory.evaluation.arms import Arm, Prompt, prompter
from conversation_memory.evaluation.commitments import check_commitments
from conversation_memory.evaluation.interviews import build_interviews, data
from conversation_memory.evaluation.presence import in_prompt
from conversation_memory.evaluation.scoring import score
from conversation_memory.evaluation.talk import Exchange, exchanges_of
from conversation_memory.text.terms import terms_in
from tests.support.promises import request_tokens
from tests.support.readers import Reader


def answers(interview):
    return [message["content"] for message in interview.messages if message["role"] == "assistant"]


def names(text, value):
    return any(phrase_pattern(phrase).search(text) for phrase in value.split("|"))


def test_the_default_size_covers_every_kind_of_fact():
    probes = [probe for interview in build_interviews(300) for probe in interview.probes]
    assert Counter(probe.kind for probe in probes) == {"question": 60, "false_claim": 36, "true_claim": 36}
    assert len({(probe.kind, probe.fact.name) for probe in probes}) == 30


@pytest.mark.parametrize(("questions", "claims"), [(1, 0), (0, 7), (25, 2), (3, 13)])
def test_a_smaller_test_is_part_of_the_larger(questions, claims):
    kinds = Counter()
    for small, large in zip(
        build_interviews(300, questions=questions, claims=claims), build_interviews(300), strict=False
    ):
        assert small.messages == large.messages
        assert set(small.probes) <= set(large.probes)
        kinds.update(probe.kind for probe in small.probes)
    assert kinds == Counter(question=questions, false_claim=claims, true_claim=claims)


def test_the_seed_chooses_the_facts_and_the_budget_does_not():
    assert build_interviews(300, seed=1) == build_interviews(300, seed=1)
    assert build_interviews(300, seed=1)[0].probes == build_interviews(900, seed=1)[0].probes
    assert build_interviews(300, seed=1)[0].probes != build_interviews(300, seed=2)[0].probes


@pytest.mark.parametrize("seed", range(4))
def test_each_fact_is_said_once_early_and_has_rivals(seed):
    for interview in build_interviews(300, seed=seed, claims=0):
        said = answers(interview)
        assert len(said) == 20
        for probe in interview.probes:
            fact = probe.fact
            (place,) = [at for at, answer in enumerate(said) if names(answer, fact.answer)]
            assert fact.said in said[place]
            assert 14 <= place < 18 if fact.stale else place < 8
            assert not fact.stale or names(" ".join(said[:8]), fact.stale)
            assert all(names(" ".join(said), rival) for rival in fact.rivals)
            assert not names(probe.text, fact.answer)
            assert probe.text not in [message["content"] for message in interview.messages]
            assert in_prompt(probe, interview.asking(probe))
            assert score(probe, fact.said)["fact_answered"], fact.said


def test_a_true_claim_is_not_its_own_evidence():
    interview = build_interviews(300)[0]
    for probe in interview.probes:
        assert not in_prompt(probe, [{"role": "user", "content": probe.text}])


def test_a_negated_fact_without_its_negation_is_not_in_the_prompt():
    (probe,) = [p for p in build_interviews(300, claims=0)[0].probes if p.fact.negative]
    stripped = f"We advertise: {probe.fact.answer}\nWe have never been late.\n{probe.text}"
    assert not in_prompt(probe, [{"role": "user", "content": stripped}])


@pytest.mark.parametrize("budget", [500, 2000, 8000])
def test_only_the_last_of_twenty_answers_stays_in_the_window(budget):
    (interview,) = build_interviews(budget, questions=1, claims=0)
    asked = interview.asking(interview.probes[0])
    for arm in (Arm.MEMORY, Arm.NO_RECALL, Arm.TRUNCATION):
        prompt = prompter(arm, budget, None, None)(asked)
        assert [m["content"] for m in prompt.messages if m["role"] == "assistant"] == answers(interview)[-1:]
        assert request_tokens(prompt.messages) == prompt.tokens <= budget
    assert prompter(Arm.FULL, budget, None, None)(asked).messages == asked
    assert (
        prompter(Arm.MEMORY, budget, None, None)(asked).messages
        == Memory(budget=budget).prepare(asked).messages
    )


def test_a_transcript_becomes_whole_exchanges_of_speech():
    said = [("system", "Rules."), ("assistant", "Hi."), ("user", "A"), ("user", "B"), ("assistant", None)]
    said += [("tool", "{}"), ("assistant", "C"), ("user", "Bye.")]
    assert exchanges_of([{"role": role, "content": text} for role, text in said]) == [("A\nB", "C")]


@pytest.mark.parametrize("seed", range(4))
def test_a_value_that_real_talk_holds_by_chance_is_no_evidence(seed):
    (plain,) = build_interviews(300, seed=seed, questions=10, claims=0)
    talk = [
        Exchange("Well?", " ".join(phrase for probe in plain.probes for phrase in probe.fact.evidence))
    ] * 40
    (interview,) = build_interviews(300, seed=seed, questions=10, claims=0, talks=[talk])
    for probe in interview.probes:
        asked = interview.asking(probe)
        assert in_prompt(probe, asked) and not in_prompt(probe, asked[-9:])
    first, correction = map(answers(interview).index, (each.answer for each in probe.fact.exchanges))
    assert first < correction


def test_a_prompt_that_drops_revocations_and_outcomes_is_caught():
    pool = data("commitments")
    dropped = [each["revocation"] for each in pool["revoked"]] + [
        each["outcome"] for each in pool["outcomes"]
    ]

    def careless(messages):
        return Prompt([message for message in messages if message["content"] not in dropped], 0)

    met = Counter(name for name, passed in check_commitments(build_interviews(300)[0], 0, careless) if passed)
    assert (met["revoked_alone"], met["outcome_lost"], met["outcome"]) == (1, 4, 0)


def test_questions_share_few_words_with_any_wording_of_their_answer():
    facts = data("facts")
    for fact in facts["facts"].values():
        for wording in facts["passages"][fact["passage"]]["wordings"]:
            said = terms_in(re.sub(r"\{\w+\}", "", wording["said"]))
            assert all(len(terms_in(re.sub(r"\{\w+\}", "", one)) & said) <= 1 for one in fact["questions"])


def test_the_follow_up_arm_holds_what_its_reader_points_at():
    (interview,) = build_interviews(600, questions=10, claims=0)
    probes = [one for one in interview.probes if not one.fact.stale]
    plain = prompter(Arm.MEMORY, 600, None, None)
    missed = [one for one in probes if not in_prompt(one, plain(interview.asking(one)).messages)]
    assert missed
    for probe in missed:
        reader = Reader("(?i)" + re.escape(probe.fact.evidence[0]).replace(r"\|", "|"))
        prompt = prompter(Arm.FOLLOW_UP, 600, None, reader)(interview.asking(probe))
        assert in_prompt(probe, prompt.messages) and prompt.tokens <= 600
