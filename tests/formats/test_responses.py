import pytest

from conversation_memory import BudgetError, InputError
from conversation_memory.formats.responses import RESPONSES
from conversation_memory.runtime.request import request_for
from tests.support.bodies import engine, outgoing
from tests.support.conversations import planted_interview, user
from tests.support.provider_rules import breakpoints_in, check_responses, size_of, text_in

HISTORY = planted_interview(30)[1:]
LONG = "A line of the log. " * 600


def sent(items, budget=1500, body=(), **options):
    result = outgoing(engine(budget), RESPONSES, {"input": items, **dict(body)}, **options)
    check_responses(result)
    return result


def tool_round(n, output="Found it.", **fields):
    return [
        {
            "type": "reasoning",
            "id": f"rs_{n}",
            "summary": [{"type": "summary_text", "text": "It costs $77."}],
        },
        {
            "type": "message",
            "id": f"msg_{n}",
            "role": "assistant",
            "content": "Looking.",
            "phase": "commentary",
        },
        {
            "type": "function_call",
            "id": f"fc_{n}",
            "call_id": f"c{n}",
            "name": "look",
            "arguments": "{}",
            **fields,
        },
        {"type": "function_call_output", "call_id": f"c{n}", "output": output},
    ]


def test_memory_goes_in_the_input_and_instructions_are_counted():
    instructions = "Answer briefly. " * 200
    body = sent(HISTORY, body={"instructions": instructions})
    assert body["instructions"] == instructions
    assert "$49" in body["input"][0]["content"]
    assert size_of(body) <= 1500


def test_a_string_stays_a_string():
    assert sent("Hello.")["input"] == "Hello."
    assert sent("Hello.", context="A page.")["input"] == "A page.\n\nHello."


@pytest.mark.parametrize("budget", range(400, 1200, 90))
def test_reasoning_stays_with_what_follows_it_wherever_the_cut_falls(budget):
    rounds = [item for n in range(12) for item in tool_round(n, "A line of the log. " * 12)]
    items = sent([*HISTORY, *rounds], budget)["input"]
    kept = [item for item in items if item in rounds]
    assert 0 < len(kept) < len(rounds)
    assert kept == rounds[-len(kept) :]
    assert kept[0]["type"] == "reasoning"


def test_reasoning_is_never_remembered_and_tool_output_is_the_tools():
    history = [
        HISTORY[0],
        *tool_round(1, "The help desk costs $88."),
        *HISTORY[1:-1],
        user("What does it cost?"),
    ]
    text = text_in(sent(history))
    assert ("$49" in text, "$77" in text) == (True, False)
    assert {line.partition(" ")[0] for line in text.splitlines() if "$88" in line} == {"Tool"}


def test_unknown_items_and_fields_survive_in_the_window_and_leave_with_their_turn():
    old, new = ({"type": "telepathy", "id": name, "waves": [1, 2]} for name in ("old", "new"))
    answer = {
        "role": "assistant",
        "content": [{"type": "output_text", "text": "No.", "own": 1}],
        "phase": "final_answer",
    }
    items = sent(
        [
            HISTORY[0],
            old,
            *HISTORY[1:],
            new,
            {"id": "msg_9"} | {"type": "item_reference"},
            answer,
            user("Sure?"),
        ]
    )
    assert items["input"][-4:-1] == [new, {"type": "item_reference", "id": "msg_9"}, answer]
    assert old not in items["input"]


@pytest.mark.parametrize(
    "item",
    [
        {"type": "additional_tools", "role": "developer", "tools": []},
        {"type": "configuration_update", "reasoning": {"effort": "low"}},
        {"type": "compaction", "encrypted_content": "e" * 300},
        {"role": "developer", "content": "Speak French."},
    ],
)
def test_what_stays_in_effect_is_not_evicted(item):
    assert item in sent([*HISTORY[:2], item, *HISTORY[2:]])["input"]
    assert sent([item, *HISTORY])["input"][0] == item


@pytest.mark.parametrize(
    "body",
    [
        {"input": HISTORY, "previous_response_id": "resp_1"},
        {"input": HISTORY, "conversation": {"id": "conv_1"}},
        {"input": [*HISTORY, {"type": "compaction_trigger"}]},
        {"prompt": {"id": "pmpt_1"}},
    ],
)
def test_a_history_that_the_server_holds_passes_through_and_takes_no_context(body):
    assert request_for(RESPONSES, body) is None
    with pytest.raises(InputError, match="server holds"):
        request_for(RESPONSES, body, context="A page.")


@pytest.mark.parametrize(
    "output",
    [
        LONG,
        [{"type": "input_text", "text": LONG}],
        [{"stdout": LONG, "stderr": "", "outcome": {"type": "exit"}}],
    ],
    ids=["string", "parts", "shell"],
)
def test_an_oversized_output_is_cut_in_its_own_shape(output):
    cut = sent([*HISTORY, *tool_round(1, output)])["input"][-1]["output"]
    assert "characters cut]" in str(cut)
    assert len(str(cut)) < 6000
    assert isinstance(output, str) or cut[0].keys() == output[0].keys()


def test_what_a_program_asked_for_is_never_cut():
    program = {"type": "program", "id": "p", "call_id": "p", "code": "look()", "fingerprint": "f"}
    called = tool_round(1, LONG, caller={"type": "program", "caller_id": "p"})[2:]
    with pytest.raises(BudgetError):
        sent([*HISTORY, program, *called])


@pytest.mark.parametrize(
    "item",
    [
        {"type": "image_generation_call", "id": "i", "result": "QUJD" * 50_000},
        {
            "type": "computer_call_output",
            "call_id": "c",
            "output": {"type": "computer_screenshot", "image_url": "u"},
        },
        user([{"type": "input_image", "image_url": "data:image/png;base64," + "QUJD" * 50_000}]),
    ],
    ids=["generated", "screenshot", "given"],
)
def test_images_are_priced_as_images(item):
    reading = RESPONSES.read(item)
    assert 1600 <= reading.extra_tokens < 1700
    assert sum(map(len, reading.texts + reading.results)) < 100


def test_an_evicted_breakpoint_moves_to_the_notes():
    marker = {"prompt_cache_breakpoint": {"mode": "explicit"}}
    history = [user([{"type": "input_text", "text": HISTORY[0]["content"], **marker}]), *HISTORY[1:]]
    items = sent(history)["input"]
    assert breakpoints_in(items) == [{"mode": "explicit"}] == breakpoints_in(items[0])
