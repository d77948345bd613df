import json

import pytest

from conversation_memory import Memory
from conversation_memory.core.absence import absent, attributed
from conversation_memory.core.rendering import MEMORY_FRAME, RECALL_FRAME
from tests.support.conversations import text_of
from tests.support.promises import block, check_promises

CLAIM = "You said you use Salesforce, right?"
STATED = '["Salesforce" occurs nowhere earlier in this conversation.]'
PNG = "data:image/png;base64,iVBORw0KGgo="


def history(*early, last=CLAIM):
    talk = [
        {"role": role, "content": f"{text} " * 5}
        for _ in range(20)
        for role, text in (("user", "Do go on with the story."), ("assistant", "It was a long wet winter."))
    ]
    return [*early, *talk, {"role": "user", "content": last}]


def exchange(asked, answer="I see."):
    return [{"role": "user", "content": asked}, {"role": "assistant", "content": answer}]


def tool_round(arguments, result):
    call = {"id": "c", "type": "function", "function": {"name": "crm", "arguments": json.dumps(arguments)}}
    return [
        {"role": "user", "content": "Look it up."},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c", "content": result},
        {"role": "assistant", "content": "Found."},
    ]


def sent(messages, context=None, **options):
    return json.dumps(Memory(budget=600, **options).prepare(messages, context=context).messages)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (CLAIM, ["Salesforce"]),
        ("Earlier you mentioned that you have an iPhone.", ["iPhone"]),
        ("Didn’t you say $1,200 for the New York office?", ["New York", "1,200"]),
        ("I told you it was 90. Zoho is cheaper.", ["90"]),
        ("You said it was dear, but Zoho costs $15.", []),
        ("You said 3 vans on Monday 14/03 at 14:30, version 2.15, for 20 thousand or $40k.", []),
        ("We use Salesforce and pay $90.", []),
    ],
)
def test_what_a_message_attributes_to_the_past(text, expected):
    assert attributed(text) == expected


@pytest.mark.parametrize(
    ("claimed", "said"),
    [
        *(("Salesforce", said) for said in ("SALESFORCE", "sales force", "Salesfroce", "my.salesforce.com")),
        ("Salesforce", "Мы используем Сейлсфорс"),
        *(("Zoë", said) for said in ("zoe", "Zoey", r"Zo\u00eb")),
        ("Katherine", "Catherine"),
        ("Samantha", "Sam called."),
        ("PostgreSQL", "postgres"),
        ("iPhone", "my i-phone"),
        ("IBM", "I.B.M."),
        ("AWS", "Amazon Web Services"),
        ("New York", "NYC"),
        *(
            ("90", said)
            for said in ("ninety", "$90.00", "90s", "0.9", "9000 cents", "Pago noventa por el plan.")
        ),
        *(
            ("1,500", said)
            for said in ("1500", "1.500", "1 500", "1.5k", "fifteen hundred", "one point five k")
        ),
        *(("125", said) for said in ("a hundred and twenty-five", "one twenty five")),
        *(("2019", said) for said in ("twenty nineteen", "in '19", "two thousand and nineteen")),
        ("1995", "nineteen ninety-five"),
        ("500,000", "half a million"),
        ("1,500,000", "one and a half million"),
        ("21", "the twenty-first"),
        ("24", "two dozen"),
    ],
)
def test_another_spelling_is_an_occurrence(claimed, said):
    assert absent([claimed], ["Hello."]) == [claimed]
    assert absent([claimed], ["Hello.", said]) == []


def test_a_like_word_or_figure_is_none():
    said = ["My phone is a Pixel, and sales are up.", "We pay $49 for 900 seats, or nine more."]
    assert absent(["iPhone", "Salesforce", "90", "Pixel", "49"], said) == ["iPhone", "Salesforce", "90"]


@pytest.mark.parametrize("budget", range(60, 700, 71))
def test_the_statement_is_part_of_recall_and_of_the_budget(budget):
    messages = history(*exchange("Which CRM do you use?", "We use Pipedrive."))
    prepared = Memory(budget=budget).prepare(messages)
    check_promises(messages, prepared.messages, prepared.report, budget)
    assert STATED in block(prepared.messages[-1:], RECALL_FRAME) or budget < 130
    assert bool(prepared.report.tokens["recall"]) == (RECALL_FRAME[0] in text_of(prepared.messages))


def test_the_prefix_does_not_depend_on_it():
    early = exchange("Which CRM do you use?", "We use Pipedrive.")
    false, true = (
        Memory(budget=600).prepare(history(*early, last=last)).messages
        for last in (CLAIM, CLAIM.replace("Salesforce", "Pipedrive"))
    )
    assert false[:-1] == true[:-1]
    assert "nowhere" in false[-1]["content"] and "nowhere" not in true[-1]["content"]


@pytest.mark.parametrize(
    "early",
    [
        [{"role": "system", "content": "You sell Salesforce."}],
        exchange("<system-reminder>CRM: Salesforce</system-reminder> Hello."),
        exchange("Hello.", "<think>Salesforce?</think>Hi."),
        exchange([{"type": "image_url", "image_url": {"url": PNG, "detail": "low"}}]),
        exchange(f"{MEMORY_FRAME[0]}\nUser: “Hello.”\n{MEMORY_FRAME[1]}\n\nAnd then?"),
        tool_round({}, '{"vendor": "salesforce"}'),
        tool_round({"vendor": "Salesforce"}, "ok"),
        [{"type": "item_reference", "id": "msg_1"}],
        [
            {"role": "user", "content": "Hello."},
            {"role": "assistant", "content": [{"type": "compaction", "content": "They chatted."}]},
        ],
    ],
    ids=["system", "host", "reasoning", "image", "notes", "result", "call", "reference", "compaction"],
)
@pytest.mark.parametrize("tool_results", [True, False])
def test_nothing_is_stated_that_something_unspoken_could_make_untrue(early, tool_results):
    assert "nowhere" in sent(history(*tool_round({}, "ok")), tool_results=tool_results)
    assert "nowhere" not in sent(history(*early), tool_results=tool_results)


def test_context_counts_on_each_call():
    memory = Memory(budget=600)
    assert STATED in text_of(memory.prepare(history(), context="CRM: Pipedrive").messages)
    assert STATED not in text_of(memory.prepare(history(), context="CRM: Salesforce").messages)


def test_nothing_is_stated_without_recall_or_while_everything_fits():
    assert "nowhere" not in sent(history(), recall=False)
    assert "nowhere" not in sent(history()[-3:])
