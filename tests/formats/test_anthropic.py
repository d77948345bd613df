import pytest

from conversation_memory import BudgetError, InputError
from conversation_memory.formats.anthropic import ANTHROPIC
from conversation_memory.runtime.request import request_for
from tests.support.bodies import engine, outgoing
from tests.support.conversations import assistant, planted_interview, system, user
from tests.support.provider_rules import check_anthropic, size_of, text_in

HISTORY = planted_interview(30)[1:]
LONG = "A line of the log. " * 600


def sent(messages, budget=1500, body=(), **options):
    body = {"max_tokens": 9, "messages": messages, **dict(body)}
    result = outgoing(engine(budget), ANTHROPIC, body, **options)
    check_anthropic(result)
    return result


def text(words):
    return {"type": "text", "text": words}


def tool_round(n, result="Found it.", *after, **fields):
    return [
        assistant([{"type": "tool_use", "id": f"t{n}", "name": "look", "input": {}, **fields}]),
        user([{"type": "tool_result", "tool_use_id": f"t{n}", "content": result}, *after]),
    ]


@pytest.mark.parametrize(
    "instructions", ["Answer briefly. " * 200, [text("Answer briefly. " * 100)] * 2], ids=["string", "blocks"]
)
def test_the_system_prompt_is_counted_and_left_alone(instructions):
    body = sent(HISTORY, body={"system": instructions})
    assert body["system"] == instructions
    assert "$49" in body["messages"][0]["content"][0]["text"]
    assert size_of(body) <= 1500


@pytest.mark.parametrize("budget", range(400, 1200, 90))
def test_results_stay_first_and_with_their_calls_wherever_the_cut_falls(budget):
    history = []
    for n, (asked, answer) in enumerate(zip(HISTORY[::2], HISTORY[1::2], strict=False)):
        history += [asked, *tool_round(n, "Found it.", text("Go on.")), answer]
    rounds = [message for n in range(100, 108) for message in tool_round(n, "A line of the log. " * 12)]
    body = sent([*history, user("And the tracker?"), *rounds], budget, context="A page.")
    assert body["messages"][-2:] == rounds[-2:]
    assert size_of(body) <= budget


def test_words_beside_a_result_are_the_users_and_the_result_is_the_tools():
    aside = tool_round(1, "The locker code is 8841.", text("My own locker code is 5527."))
    said = text_in(
        sent([user("Look it up."), *aside, assistant("Done."), *HISTORY[:-1], user("My locker code?")])
    )
    assert "User: “My own locker code is 5527.”" in said
    assert {line.partition(" ")[0] for line in said.splitlines() if "8841" in line} == {"Tool"}


@pytest.mark.parametrize(
    "result",
    [
        LONG,
        [text(LONG)],
        [{"type": "search_result", "source": "s", "title": "t", "content": [text(LONG)]}],
        [{"type": "document", "source": {"type": "text", "media_type": "text/plain", "data": LONG}}],
    ],
    ids=["string", "text", "search", "document"],
)
def test_an_oversized_result_is_cut_in_its_own_shape(result):
    cut = sent([*HISTORY, *tool_round(1, result)])["messages"][-1]["content"][0]["content"]
    assert "characters cut]" in str(cut)
    assert len(str(cut)) < 6000
    assert isinstance(result, str) or cut[0].keys() == result[0].keys()


def test_a_running_program_keeps_its_rounds_whole():
    by_program = {"caller": {"type": "code_execution_20260120", "tool_id": "s"}}
    rounds = [
        message for n in range(3) for message in tool_round(n, "A line of the log. " * 40, **by_program)
    ]
    assert sent([*HISTORY, *rounds], 1000)["messages"][-6:] == rounds
    with pytest.raises(BudgetError):
        sent([*HISTORY, *tool_round(1, LONG, **by_program)])


@pytest.mark.parametrize(
    ("block", "extra", "counted"),
    [
        ({"type": "image", "source": {"type": "base64", "data": "QUJD" * 50_000}}, 4784, ""),
        ({"type": "document", "source": {"type": "base64", "data": "JVBERi0x" * 25_000}}, 3000, ""),
        ({"type": "document", "source": {"type": "text", "data": "The lease."}}, 0, "The lease."),
        (
            {"type": "document", "source": {"type": "content", "content": [text("The lease.")]}},
            0,
            "The lease.",
        ),
        (
            {
                "type": "web_search_tool_result",
                "content": [{"title": "News", "encrypted_content": "e" * 5000}],
            },
            1000,
            "News",
        ),
        ({"type": "redacted_thinking", "data": "e" * 5000}, 1000, ""),
        ({"type": "telepathy", "waves": "long"}, 0, "long"),
    ],
)
def test_blocks_are_counted_by_kind_and_are_not_speech(block, extra, counted):
    reading = ANTHROPIC.read(user([block]))
    assert (reading.extra_tokens - 4, reading.speech) == (extra, "")
    assert counted in "".join(reading.texts)
    assert sum(map(len, reading.texts)) < 200


def test_unknown_blocks_and_fields_survive():
    newest = user(
        [{"type": "telepathy", "waves": [1]}, text("What about the tracker?") | {"citations": None}]
    )
    assert (
        sent([*HISTORY[:-1], newest], context="A page.")["messages"][-1]["content"][-2:] == newest["content"]
    )


def test_a_system_turn_outlives_its_turn_unless_it_was_for_that_turn():
    lasting, passing = system("Speak French."), system("Hurry.") | {"clear_at": "next_user_message"}
    messages = sent([HISTORY[0], lasting, *HISTORY[1:3], passing, *HISTORY[3:]])["messages"]
    assert messages[1] == lasting
    assert passing not in messages


def test_the_providers_summary_stays_first():
    summary = user([{"type": "compaction", "content": "They spoke of boats."}])
    messages = sent([summary, assistant("Yes."), *HISTORY])["messages"]
    assert messages[0] == summary
    assert "$49" in text_in({"messages": messages})


def compaction(content):
    return assistant([{"type": "compaction", "content": content}, text("Yes.")])


def test_a_compaction_that_failed_does_not_displace_the_summary():
    real = [user("Boats?"), compaction("They spoke of boats.")]
    messages = sent([*real, *HISTORY[:10], user("Cars?"), compaction(None), *HISTORY[10:]])["messages"]
    assert messages[:2] == real
    assert compaction(None) not in messages


@pytest.mark.parametrize("after", [[user("Zzz?")], tool_round(1)], ids=["a turn", "a tool round"])
def test_memory_stands_after_a_compaction_where_the_server_reads_it(after):
    summary = compaction("They spoke of boats.")
    if len(after) > 1:
        summary["content"] += after[0]["content"]
    messages = sent([*HISTORY, summary, after[-1]], context="A page.")["messages"]
    assert messages[-2] == summary
    assert all(ours in text_in({"messages": messages[-1:]}) for ours in ("<earlier_in", "$49", "A page."))
    assert "<earlier_in" not in str(messages[:-1])


@pytest.mark.parametrize("held", [{"thread": {"type": "create"}}, {"compaction": {"type": "summarize"}}])
def test_what_the_server_will_keep_passes_through(held):
    assert request_for(ANTHROPIC, {"messages": HISTORY, **held}) is None


def test_a_system_prompt_must_be_text():
    with pytest.raises(InputError, match="system must be text"):
        sent(HISTORY, body={"system": {"text": "Hello."}})
