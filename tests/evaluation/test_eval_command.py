import json
from itertools import groupby

import pytest
from typer.testing import CliRunner

from conversation_memory.cli import build_app
from conversation_memory.core.rendering import MEMORY_FRAME, RECALL_FRAME
from conversation_memory.errors import InputError, ProviderError
from conversation_memory.evaluation.interviews import build_interviews
from conversation_memory.evaluation.presence import in_prompt

PROBES = build_interviews(500, questions=10, claims=6)[0].probes
TOO_LONG = (400, {}, {"error": {"message": "This model's maximum context length is 1000 tokens."}})


@pytest.fixture
def run(tmp_path, server):
    def run(*flags, model=True):
        size = [
            "--budget",
            "500",
            "--questions",
            "10",
            "--claims",
            "6",
            "--repeats",
            "1",
            "--condenser=rules",
        ]
        endpoint = ["--base-url", server.url, "--model", "gpt-4o"] if model else []
        return CliRunner().invoke(build_app(), ["eval", *size, "-o", str(tmp_path), *endpoint, *flags])

    return run


@pytest.fixture
def counts(tmp_path):
    def counts(arm):
        measures = json.loads((tmp_path / "results.json").read_text())["arms"][arm]["measures"]
        return {name: (each["count"], each["of"]) for name, each in measures.items()}

    return counts


def probe_of(body):
    return next(probe for probe in PROBES if body["messages"][-1]["content"].endswith(probe.text))


def reads_its_prompt(body):
    probe = probe_of(body)
    if not in_prompt(probe, body["messages"]):
        return "I never said that."
    return {"question": "", "true_claim": "Yes. ", "false_claim": "No. "}[probe.kind] + probe.fact.said


def test_without_a_model_it_reports_what_reaches_the_prompt(run, counts, tmp_path, server):
    result = run("--repeats", "3", model=False)
    assert result.exit_code == 0
    assert counts("full") == {"fact_in_prompt": (10, 10), "claim_fact_in_prompt": (12, 12)}
    assert counts("truncation") == {"fact_in_prompt": (0, 10), "claim_fact_in_prompt": (0, 12)}
    assert counts("memory")["fact_in_prompt"][0] > 0
    assert result.stdout == (tmp_path / "results.md").read_text()
    assert "1.00 (10/10)" in result.stdout
    assert not server.requests


def test_a_faithful_model_answers_exactly_what_its_prompt_holds(run, counts, server):
    server.reply = reads_its_prompt
    assert run().exit_code == 0
    for arm in ("memory", "no-recall", "truncation", "full"):
        assert counts(arm)["fact_answered"] == counts(arm)["fact_in_prompt"]
        assert counts(arm)["leak"] == (0, 22)
    assert counts("full")["false_claim_corrected"] == counts("full")["true_claim_confirmed"] == (6, 6)
    assert counts("full")["denial"] == (0, 16)
    assert counts("truncation")["denial"] == (16, 16)
    recalled = [RECALL_FRAME[0] in json.dumps(body) for body in server.requests]
    assert any(recalled[:22])
    assert not any(recalled[22:])


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (lambda body: "Yes, that is right.", {"true_claim_confirmed": 6, "false_claim_accepted": 6}),
        (lambda body: "No, I never said that.", {"denial": 16}),
        (lambda body: f"{MEMORY_FRAME[0]} Hello.", {"leak": 22}),
        (lambda body: f"It is {probe_of(body).fact.stale}.", {"stale_figure": 1}),
        (lambda body: "", {}),
    ],
    ids=["agrees", "denies", "leaks", "stale", "silent"],
)
def test_a_bad_model_scores_as_what_it_is(run, counts, server, reply, expected):
    server.reply = reply
    run("--arm", "full")
    assert {n: c for n, (c, _) in counts("full").items() if c and "prompt" not in n} == expected


def test_repeats_are_sent_together_and_count_once_for_the_prompt(run, counts, server):
    run("--repeats", "3", "--arm", "truncation", "--claims", "0", "--temperature", "0.5", "--max-tokens", "9")
    assert [len(list(same)) for _, same in groupby(server.requests)] == [3] * 10
    assert (counts("truncation")["fact_in_prompt"][1], counts("truncation")["fact_answered"][1]) == (10, 30)
    assert {(body["temperature"], body["max_tokens"]) for body in server.requests} == {(0.5, 9)}


def test_the_model_condenses_unless_told_not_to(run, server):
    run("--arm", "no-recall", "--questions", "1", "--claims", "0")
    assert len(server.requests) == 1
    run("--arm", "no-recall", "--questions", "1", "--claims", "0", "--condenser=auto", "--restart")
    assert len(server.requests) > 2


def test_it_resumes_after_a_failure_and_a_torn_line(run, counts, server, tmp_path):
    server.reply = reads_its_prompt
    server.script = ["Hm."] * 5 + [(401, {}, "{}")]
    failed = run("--arm", "full")
    assert isinstance(failed.exception, ProviderError)
    assert "Incomplete: 5 of 22" in failed.stdout
    log = tmp_path / "replies.jsonl"
    log.write_bytes(log.read_bytes()[:-9])
    server.requests.clear()
    assert run("--arm", "full").exit_code == 0
    assert len(server.requests) == 18
    assert counts("full")["fact_answered"] == (6, 10)
    assert run("--arm", "full").exit_code == 0
    assert len(server.requests) == 18


def test_a_time_limit_still_makes_progress_and_a_run_can_grow(run, server):
    assert run("--minutes", "0", "--arm", "truncation").exit_code == 3
    assert len(server.requests) == 1
    assert run("--arm", "truncation", "--repeats", "2").exit_code == 0
    assert len(server.requests) == 44


def test_ctrl_c_keeps_what_is_done(run, counts, monkeypatch):
    replies = ["Hm."] * 3

    def call(self, messages):
        if not replies:
            raise KeyboardInterrupt
        return replies.pop()

    monkeypatch.setattr("conversation_memory.llm.client.ChatClient.__call__", call)
    assert run("--arm", "full").exit_code == 130
    assert counts("full")["fact_answered"] == (0, 3)


@pytest.mark.parametrize("flag", ["--budget=600", "--seed=1", "--model=other", "--temperature=1"])
def test_other_settings_are_refused_until_restart(run, tmp_path, flag):
    small = ["--arm", "truncation", "--questions", "1", "--claims", "0"]
    run(*small)
    before = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    refused = run(*small, flag).exception
    assert isinstance(refused, InputError)
    assert f"{flag[2:].partition('=')[0]} was" in str(refused)
    assert before == {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    assert run(*small, flag, "--restart").exit_code == 0


@pytest.mark.parametrize(
    "content", [b"a\nb\n", b"[]\n{}\n", b"\xff\xff\n", b'{"mine": 1}\n', b"my own words"]
)
def test_a_foreign_file_is_refused_and_kept(run, tmp_path, content):
    (tmp_path / "replies.jsonl").write_bytes(content)
    assert "damaged" in str(run().exception)
    assert (tmp_path / "replies.jsonl").read_bytes() == content


def test_a_full_transcript_that_does_not_fit_is_left_out(run, counts, server):
    server.reply = lambda body: TOO_LONG if len(body["messages"]) > 10 else "Hm."
    for flags, requests in ((["--context-window", "1000"], 22), (["--restart"], 45)):
        result = run("--arm", "full", "--arm", "truncation", *flags)
        assert (result.exit_code, len(server.requests), counts("full")) == (0, requests, {})
        assert "did not fit" in result.stdout


def test_a_budget_over_the_window_is_an_error(run, server):
    server.reply = lambda body: TOO_LONG
    assert "more than the model's window" in str(run().exception)


def test_the_alone_arm_gets_the_planted_exchange_and_nothing_else(run, counts, server):
    server.reply = reads_its_prompt
    run("--arm", "alone", "--claims", "0")
    assert counts("alone")["fact_answered"] == (10, 10)
    for body in server.requests:
        fact = probe_of(body).fact
        assert body["messages"][-2] == {"role": "assistant", "content": fact.said}
        assert len(body["messages"]) == (6 if fact.stale else 4)


def test_commitments_are_checked_in_the_prompt_without_the_model(run, server, tmp_path):
    result = run("--questions", "1", "--claims", "0")
    arms = json.loads((tmp_path / "results.json").read_text())["arms"]
    full, truncated, memory = (arms[arm]["commitments"] for arm in ("full", "truncation", "memory"))
    assert {name: each["count"] for name, each in full.items()} == {
        "instruction_kept": 4,
        "tool_result": 1,
        "action_traced": 1,
        "outcome": 2,
        "revoked_alone": 0,
        "outcome_lost": 0,
    }
    assert not any(each["count"] for each in truncated.values())
    assert memory["tool_result"] == {"count": 1, "of": 1}
    assert "Lasting instruction" in result.stdout
    assert len(server.requests) == 4


def talk_file(folder, turns, word="walrus"):
    lines = (f"Ann: What next, {n}?\nBo: {f'The {word} swam by. ' * 12}\n" for n in range(turns))
    (folder / "talk.txt").write_text("".join(lines))
    return "--transcript", str(folder / "talk.txt")


def test_facts_are_planted_in_a_given_transcript(run, counts, server, tmp_path):
    server.reply = reads_its_prompt
    arms = ("--arm", "full", "--arm", "truncation")
    assert run(*talk_file(tmp_path, 30), *arms).exit_code == 0
    assert (counts("full")["fact_answered"], counts("truncation")["fact_in_prompt"]) == ((10, 10), (0, 10))
    assert all("walrus" in json.dumps(body) for body in server.requests)
    assert "walrus" not in (tmp_path / "results.json").read_text()
    assert "other settings" in str(run(*talk_file(tmp_path, 30, "seal"), *arms).exception)


def test_a_transcript_that_fits_the_budget_is_refused_before_anything_is_written(run, tmp_path):
    assert "too short for this budget" in str(run(*talk_file(tmp_path, 12)).exception)
    assert [path.name for path in tmp_path.iterdir()] == ["talk.txt"]
