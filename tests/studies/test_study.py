import asyncio
import pickle
import stat

import docx
import pytest

from conversation_memory import InputError, Memory, ProviderError
from tests.support.readers import Reader, long_interview

SAID = {
    "ann": "I doubt we will renew the contract.",
    "bo": "None of us trust the alerts. The contract is $49 a month. <b>*Really*</b>",
    "cy": "The kettle is fine.",
}
QUESTION = "What goes wrong?"


@pytest.fixture
def memory():
    memory = Memory(budget=700, background=False)
    for name, said in SAID.items():
        memory.conversation(name, metadata={"study": "s"}).extend(long_interview(said))
    memory.conversation("other", metadata={"study": "t"}).extend(long_interview("A secret contract."))
    return memory


def test_every_interview_is_read_and_code_counts_and_quotes(memory):
    reader = Reader("contract")
    summary = memory.study("s", model=reader).summary(QUESTION)
    (finding,) = summary.findings
    assert [(one.participant, one.turn, one.quote) for one in finding.quotations] == [
        ("ann", 4, SAID["ann"]),
        ("bo", 4, SAID["bo"]),
    ]
    assert (finding.interviews, summary.nothing_in, summary.complete) == (["ann", "bo"], ["cy"], True)
    assert summary.read.words == summary.read.of_words and summary.calls == len(reader.prompts)
    assert sum("week 59 we" in part for part in reader.asked("direct")) == 3
    assert "secret" not in str(reader.prompts) and not memory.conversation("ann").follow_ups
    assert pickle.loads(pickle.dumps(summary)) == summary and "doubt" not in repr(summary)


@pytest.mark.parametrize(
    "finding",
    [
        {"finding": "All is well.", "passages": []},
        {"finding": "All is well.", "passages": [1, 77]},
        {"finding": "The contract costs $90.", "passages": [2]},
        {"finding": "Seven participants doubt it.", "passages": [1]},
        {"finding": "", "passages": [1]},
    ],
)
def test_a_finding_that_its_passages_cannot_carry_is_thrown_out(memory, finding):
    summary = memory.study("s", model=Reader("contract", findings=[finding])).summary(QUESTION)
    assert (summary.findings, summary.thrown_out, summary.complete) == ([], 1, False)
    assert summary.uncited == ["ann", "bo"]


def test_the_models_words_never_stand_in_quotation_marks(memory):
    finding = {"finding": "One said \"we will renew\" and 'trust it', but it isn't $49.", "passages": [1, 2]}
    summary = memory.study("s", model=Reader("contract", findings=[finding])).summary(QUESTION)
    assert summary.findings[0].text == "One said we will renew and trust it, but it isn't $49."


def test_the_interviewers_words_are_never_a_quotation(memory):
    summary = memory.study("s", model=Reader(r"And week 7\?")).summary(QUESTION)
    assert (summary.findings, summary.nothing_in, summary.complete) == ([], list(SAID), True)


def test_findings_of_many_parts_are_merged_with_all_their_quotations():
    memory, reader = Memory(budget=600), Reader("van")
    for n in range(40):
        memory.conversation(f"p{n}", metadata={"study": "s"}).extend(
            long_interview("The van is late.", turns=5)
        )

    def model(messages):
        return reader(messages).replace("Something", "Thing " + "x" * len(reader.prompts))

    (finding,) = memory.study("s", model=model).summary(QUESTION).findings
    assert len(finding.interviews) == 40 and len(reader.asked("findings")) > 1


def test_a_model_that_fails_midway_leaves_an_account(memory):
    def model(messages):
        if "kettle" in messages[-1]["content"]:
            raise ProviderError("Down.")
        return Reader("contract")(messages)

    summary = memory.study("s", model=model).summary(QUESTION)
    assert 4 in summary.unread["cy"].unread and summary.findings and not summary.complete
    assert summary.nothing_in == [] and summary.read.words < summary.read.of_words
    assert "cy: The model did not read turns 1-" in summary.markdown()
    findings = memory.study("s", model=model).check("They may not renew.")
    assert (findings["ann"].status, findings["cy"].status) == ("supported", "unsure")
    answers = memory.study("s", model=model).ask("Is the kettle fine?")
    assert all(isinstance(one.error, ProviderError) for one in answers)


def test_a_model_that_is_down_is_an_error_after_a_few_calls(memory):
    calls = []

    def model(messages):
        calls.append(1)
        raise ProviderError("Down.")

    for ask in ("summary", "check"):
        with pytest.raises(ProviderError, match="Down"):
            getattr(memory.study("s", model=model), ask)(QUESTION)
    assert len(calls) <= 16


def test_a_summary_is_saved_for_a_colleague(memory, tmp_path):
    summary = memory.study("s", model=Reader("contract")).summary(QUESTION)
    for name in ("a.md", "a.docx"):
        summary.save(tmp_path / name)
        assert stat.S_IMODE((tmp_path / name).stat().st_mode) == 0o600
    assert r"\<b\>\*Really\*" in (tmp_path / "a.md").read_text()
    paragraphs = [one.text for one in docx.Document(tmp_path / "a.docx").paragraphs]
    assert {QUESTION, "2 of 3 interviews.", SAID["bo"], "Nothing on the question: cy."} <= set(paragraphs)


def test_each_follow_up_sees_only_its_own_interview(memory):
    reader = Reader("contract")

    async def model(messages):
        return reader(messages)

    study = memory.study("s", model=model)
    answers = asyncio.run(study.aask(QUESTION))
    assert [(one.id, one.answer) for one in answers] == [(name, "Noted.") for name in SAID]
    assert [one.text for one in answers[0].sources.relevant] == [SAID["ann"]]
    assert not any("doubt" in str(one) and "alerts" in str(one) for one in reader.prompts)
    assert asyncio.run(study.asummary(QUESTION)).findings
    assert asyncio.run(study.acheck("They may not renew."))["cy"].status == "not_found"


def test_search_check_status_and_export_need_no_model(memory, tmp_path):
    study = memory.study("s")
    assert [one.participant for one in study.search("contracts")] == ["ann", "bo"]
    assert study.search("They are unlikely to renew it.")[0].quote == SAID["ann"]
    assert study.check("The kettle is fine.")["cy"].status == "supported"
    assert [(one.interview, one.state) for one in study.status()] == [(name, "finished") for name in SAID]
    study.export(tmp_path / "s.csv")
    assert "kettle" in (text := (tmp_path / "s.csv").read_text()) and "secret" not in text
    assert [one.id for one in memory.conversations(metadata={"study": "t"})] == ["other"]
    with pytest.raises(InputError, match="needs a model"):
        study.summary(QUESTION)
    with pytest.raises(InputError, match="no interview or study 'typo'"):
        memory.study("typo").search("kettle")


def test_someone_who_asked_for_deletion_is_left_out(memory, tmp_path):
    memory.conversation("ann").update_metadata({"progress": {"confirming": "delete"}})
    study = memory.study("s", model=(reader := Reader("contract")))
    assert study.summary(QUESTION).held_back == ["ann"]
    study.ask(QUESTION), study.check("They renew."), study.export(tmp_path / "s.md")
    assert "I doubt" not in f"{reader.prompts}{(tmp_path / 's.md').read_text()}" and not study.search("doubt")


def test_a_model_that_cannot_point_leaves_the_passages_that_match(memory):
    summary = memory.study("s", model=lambda messages: "Everyone is happy.").summary("Is the contract good?")
    assert not summary.complete and not summary.nothing_in and list(summary.unread) == list(SAID)
    assert SAID["ann"] in summary.markdown() and "happy" not in summary.markdown()


@pytest.mark.parametrize("same", [[[]], [[1, 2], [2, 1]]])
def test_a_group_that_names_nothing_new_is_passed_over(same):
    memory, reader = Memory(budget=600), Reader("van", same=same)
    for n in range(40):
        interview = memory.conversation(f"p{n}", metadata={"study": "s"})
        interview.extend(long_interview("The van is late.", turns=5))

    def model(messages):
        return reader(messages).replace("Something", "Thing " + "x" * len(reader.prompts))

    summary = memory.study("s", model=model).summary(QUESTION)
    assert reader.asked("same") and summary.complete
    assert sum(len(one.interviews) for one in summary.findings) == 40
