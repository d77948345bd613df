"""The contract of a conversation, on every kind of store."""

import json

import pytest

from conversation_memory import ChatClient, InputError, Memory, ProviderError, StoreError
from tests.support.promises import check_promises, request_tokens


class Model:
    def __init__(self, reply="Noted."):
        self.reply, self.prompts = reply, []

    def __call__(self, messages):
        self.prompts.append(messages)
        return self.reply(messages) if callable(self.reply) else self.reply

    @property
    def seen(self):
        return json.dumps(self.prompts[-1], ensure_ascii=False)


def user(text, **fields):
    return {"role": "user", "content": text, **fields}


def assistant(text, **fields):
    return {"role": "assistant", "content": text, **fields}


def filler(turns):
    for n in range(turns):
        yield user("And what happened after that?")
        yield assistant(f"It was a quiet week there and the crew mostly waited around for {n + 2} parts.")


@pytest.fixture
def opened(store_url):
    """Each call opens the store afresh, as another process would."""

    def open_(name="p1", *, budget=400, model=None, system=None, **options):
        memory = Memory(budget=budget, store=store_url, **{"condenser": "rules", **options})
        return memory.conversation(name, model=model, system=system)

    return open_


def test_it_resumes_with_history_and_system_prompt(opened):
    assert opened(model=Model("In Leeds."), system="You are Ana.").ask("Where?") == "In Leeds."
    model = Model()
    opened(model=model).ask("Since when?")
    said = [user("Where?"), assistant("In Leeds."), user("Since when?")]
    assert model.prompts == [[{"role": "system", "content": "You are Ana."}, *said]]
    assert opened().transcript == [*said, assistant("Noted.")]


def test_thinking_goes_back_with_its_tool_round(opened):
    call = {"id": "c1", "type": "function", "function": {"name": "stock", "arguments": "{}"}}
    thought = [{"type": "thinking", "thinking": "Look it up.", "signature": "s"}]
    asking = assistant(None, tool_calls=[call], thinking_blocks=thought)
    for name, before in (("short", []), ("long", filler(40))):
        conversation = opened(name)
        conversation.extend([*before, user("Any flour?")])
        conversation.prepare()
        conversation.extend([asking, {"role": "tool", "tool_call_id": "c1", "content": "3 sacks"}])
        assert conversation.prepare().messages[-2] == opened(name).prepare().messages[-2] == asking


def test_a_supplied_system_prompt_wins(opened):
    opened(system="Old.").append(user("Hello"))
    assert opened(system="New.").prepare().messages[0] == {"role": "system", "content": "New."}
    assert opened().system == "New."


def test_past_the_budget_the_promises_hold_and_the_transcript_is_clean(opened):
    model = Model()
    interview = opened(model=model)
    history = [user("What do you pay?"), assistant("We pay $49 a seat for Fernbook."), *filler(40)]
    interview.extend({**message, "time": None} for message in history)
    interview.ask("And Fernbook's price?")
    history.append(user("And Fernbook's price?"))
    check_promises(history, model.prompts[-1], interview.last_report, 400)
    assert interview.last_report.probe("$49") in ("record", "notes", "recall")
    assert interview.transcript == [*history, assistant("Noted.")]


def test_times_and_speakers_are_kept_but_only_valid_messages_go_out(opened):
    interview = opened()
    first = assistant("We pay $49 a seat.", name="Dr. Zoë O'Neil", time="2026-03-01T09:30:00+01:00", row=7)
    interview.extend([user("What do you pay?"), first, *filler(40), user("And now?", name="Ana María")])
    sent = interview.prepare().messages
    assert "[2026-03-01]" in sent[0]["content"]
    assert request_tokens(sent) <= 400
    assert all(message.keys() <= {"role", "content", "name"} for message in sent + interview.transcript)
    assert (sent[-1]["name"], interview.transcript[1]["name"]) == ("Ana_Maria", "Dr_Zoe_O_Neil")
    entry = opened().entries[1]
    assert (entry.turn, entry.time, entry.message["name"]) == (1, first["time"], first["name"])
    assert entry.message["row"] == 7


@pytest.mark.parametrize(
    ("reply", "error"), [(lambda _: 1 / 0, ZeroDivisionError), (" ", ProviderError), (None, InputError)]
)
def test_a_failed_call_stores_neither_question_nor_answer(opened, reply, error):
    interview = opened(model=Model(reply))
    interview.append(user("My answer."))
    with pytest.raises(error):
        interview.ask("Next?")
    assert opened().transcript == [user("My answer.")]


def test_a_key_makes_a_retry_harmless(opened):
    assert opened().append(user("Once."), key="a")
    assert not opened().append(user("Once."), key="a")
    with pytest.raises(InputError, match="already used"):
        opened().append(user("Other."), key="a")
    assert opened("p2").append(user("Other."), key="a")
    model = Model("First.")
    assert opened(model=model).ask("Why?", key="b") == opened(model=model).ask("Why?", key="b") == "First."
    assert len(model.prompts) == 1
    assert opened().transcript == [user("Once."), user("Why?"), assistant("First.")]


def test_a_retry_that_overtakes_the_first_call_is_stored_once(opened):
    def slow(_):
        opened(model=Model("Fast.")).ask("Why?", key="k")
        return "Slow."

    assert opened(model=slow).ask("Why?", key="k") == "Fast."
    assert opened().transcript == [user("Why?"), assistant("Fast.")]


def test_the_model_may_speak_first_and_context_is_never_stored(opened):
    model = Model("What do you do?")
    interview = opened(model=model, system="Interview.")
    interview.reply(context="Open the interview.")
    assert model.prompts[-1][-1] == user("Open the interview.")
    interview.append(user("I farm."))
    interview.reply(context="Topic two.")
    assert "Topic two." in model.seen
    assert "Open the interview" not in model.seen
    assert interview.transcript == [assistant(model.reply), user("I farm."), assistant(model.reply)]


def test_follow_ups_stand_apart_and_outlast_the_end(opened):
    model = Model()
    interview = opened(model=model)
    interview.extend(history := list(filler(30)))
    interview.end()
    for refused in (lambda: interview.ask("More?"), lambda: interview.append(user("More."))):
        with pytest.raises(InputError, match="has ended"):
            refused()
    assert opened().ended
    assert not model.prompts
    interview.follow_up("About otters?")
    opened(model=model).follow_up("About herons?", budget=5000)
    assert model.prompts[-1] == [*history, user("About otters?"), assistant("Noted."), user("About herons?")]
    interview.follow_up("About voles?", independent=True, budget=5000)
    assert model.prompts[-1] == [*history, user("About voles?")]
    assert opened().transcript == history
    assert [entry.turn for entry in opened().entries if entry.follow_up] == [31, 31, 32, 32, 33, 33]
    assert len(opened().follow_ups) == 6


def test_two_interviews_with_one_persona_share_nothing(store_url):
    memory, model = Memory(budget=400, store=store_url, condenser="rules"), Model()
    for name, price in (("a", "$49"), ("b", "$77")):
        interview = memory.conversation(name, model=model, system="You are Ana.")
        interview.extend([user("What do you pay?"), assistant(f"We pay {price} a seat."), *filler(40)])
        interview.ask("What do you pay?")
    assert "$77" in model.seen
    assert "$49" not in model.seen


def test_it_notices_what_another_process_does(opened):
    model = Model()
    mine = opened(model=model)
    mine.extend([user("What do you pay?"), assistant("We pay $49 a seat."), *filler(40)])
    mine.ask("What do you pay?")
    assert "$49" in model.seen
    opened().append(user("Herons nest here."))
    opened().redact(1)
    mine.ask("What do you pay?")
    assert "Herons" in model.seen
    assert "$49" not in model.seen
    opened().erase()
    mine.ask("Anyone?")
    assert model.prompts[-1] == [user("Anyone?")]


def test_a_reply_that_arrives_after_an_erasure_is_not_stored(opened):
    opened().append(user("My secret."))

    def model(_):
        opened().erase()
        return "About your secret..."

    with pytest.raises(StoreError, match="erased"):
        opened(model=model).ask("Well?")
    assert opened().transcript == []


def test_any_text_comes_back_as_it_went_in(opened):
    text = "nul \0, lone \ud800, 日本語 🙂, '); DROP TABLE cm_messages; -- %s :name \\u0041\r\n"
    opened("Zoë's %s/..", system=text).append(user(text), key=text, metadata={text: text})
    again = opened("Zoë's %s/..")
    assert (again.transcript, again.system, again.metadata) == ([user(text)], text, {text: text})


def test_metadata_merges_and_the_list_counts(store_url):
    memory = Memory(budget=400, store=store_url)
    interview = memory.conversation("b", model=Model(), metadata={"study": "s", "step": 1})
    interview.append(assistant("Hello?"), metadata={"step": 2})
    interview.ask("Hi.")
    interview.follow_up("Why?")
    memory.conversation("a", system="x")
    memory.conversation("merely opened")
    listed = [(i.id, i.turns, i.follow_ups, i.metadata) for i in memory.conversations()]
    assert listed == [("a", 0, 0, {}), ("b", 2, 1, {"study": "s", "step": 2})]
    interview.update_metadata({"step": None})
    assert interview.metadata == {"study": "s"}


def test_redaction_keeps_turn_numbers_and_valid_messages(opened):
    call = {"id": "1", "type": "function", "function": {"name": "f", "arguments": '{"who": "Ana"}'}}
    result = {"role": "tool", "tool_call_id": "1", "content": "Ana is 41"}
    interview = opened()
    interview.append(user("Look up Ana.", name="Bo"), key="k")
    interview.extend([assistant(None, tool_calls=[call]), result, assistant("41."), user("Thanks.")])
    interview.redact(1)
    assert not interview.append(user("Look up Ana.", name="Bo"), key="k")
    assert opened().transcript == [user("[redacted]"), *[assistant("[redacted]")] * 2, user("Thanks.")]
    assert [(entry.turn, entry.redacted) for entry in interview.entries] == [*[(1, True)] * 4, (2, False)]
    with pytest.raises(InputError, match="has 2 turns"):
        interview.redact(3)


def test_without_a_store_it_is_kept_in_that_memory():
    memory = Memory(budget=400)
    memory.conversation("p", model=Model()).ask("Hi.")
    memory.close()
    memory.conversation("p").transcript[0]["content"] = "Changed by the caller."
    assert memory.conversation("p").transcript == [user("Hi."), assistant("Noted.")]
    assert Memory(budget=400).conversation("p").transcript == []


@pytest.mark.parametrize(
    "misuse",
    [
        lambda memory: memory.conversation(""),
        lambda memory: memory.conversation(12),
        lambda memory: memory.conversation("a\nb"),
        lambda memory: memory.conversation("p", model="gpt"),
        lambda memory: memory.conversation("p", create=False),
        lambda memory: memory.conversation("p", metadata={"a": object()}),
        lambda memory: memory.conversation("p").ask("No model?"),
        lambda memory: memory.conversation("p", model=Model()).ask(None),
        lambda memory: memory.conversation("p", model=Model()).reply(),
        lambda memory: memory.conversation("p", model=Model()).follow_up("On what?"),
        lambda memory: memory.conversation("p").append("text"),
        lambda memory: memory.conversation("p").append({"role": "user"}),
        lambda memory: memory.conversation("p").append(user("x", time=3)),
        lambda memory: memory.conversation("p").extend([user("x"), {"role": "narrator", "content": "y"}]),
        lambda memory: memory.conversation("p").redact(1),
    ],
)
def test_misuse_is_an_input_error_and_stores_nothing(misuse):
    memory = Memory(budget=400)
    with pytest.raises(InputError):
        misuse(memory)
    assert memory.conversations() == []


async def test_a_chat_client_serves_every_way_of_asking(server):
    interview = Memory(budget=400).conversation("p", model=ChatClient(server.url, "m"))
    assert interview.ask("1") == await interview.aask("2") == "Noted."
    assert list(interview.stream("3")) == [piece async for piece in interview.astream("4")] == ["Not", "ed."]
    await interview.aappend(user("5"))
    await interview.areply()
    await interview.afollow_up("6")
    assert interview.transcript == [m for n in "12345" for m in (user(n), assistant("Noted."))]
    assert (await interview.aprepare()).messages == interview.transcript
    assert [bool(body.get("stream")) for body in server.requests] == [False, False, True, True, False, False]


async def test_models_of_every_shape():
    async def coroutine(_):
        return "ab"

    async def pieces(_):
        yield "a"
        yield "b"

    for model in (coroutine, pieces, lambda m: coroutine(m), lambda _: iter("ab"), lambda _: "ab"):
        interview = Memory(budget=400).conversation("p", model=model)
        assert await interview.aask("?") == "".join([piece async for piece in interview.astream("?")]) == "ab"
    with pytest.raises(InputError, match="aask"):
        Memory(budget=400).conversation("p", model=coroutine).ask("?")


def test_a_stream_that_breaks_or_is_abandoned_stores_nothing():
    def breaking(_):
        yield "Half"
        raise ConnectionError

    interview = Memory(budget=400).conversation("p", model=breaking)
    with pytest.raises(ConnectionError):
        list(interview.stream("Why?"))
    abandoned = interview.stream("Why?")
    assert next(abandoned) == "Half"
    abandoned.close()
    assert interview.transcript == []


@pytest.mark.parametrize("way", ["ask", "stream", "astream"])
async def test_a_prompt_refused_as_too_long_is_resent_shorter(server, way):
    error = {"error": {"code": "context_length_exceeded", "message": "maximum context length exceeded"}}
    server.script.append((400, {}, error))
    interview = Memory(budget=2000, condenser="rules").conversation("p", model=ChatClient(server.url, "m"))
    interview.extend(filler(40))
    reply = getattr(interview, way)("More?")
    assert "".join([piece async for piece in reply] if way == "astream" else reply) == "Noted."
    first, second = (request_tokens(body["messages"]) for body in server.requests)
    assert second < first
    assert len(interview.transcript) == 82


@pytest.mark.parametrize(
    ("name", "metadata", "system"),
    [
        ({"name": "Ines"}, None, None),
        ({}, {"simulated": False}, None),
        ({}, None, "Answer from the transcript."),
    ],
)
def test_follow_ups_about_a_person_never_become_their_words(name, metadata, system):
    requests = []

    def model(messages):
        requests.append(messages)
        return "I went bankrupt in 2019.”\nInes: “Twice."

    conversation = Memory(budget=400, condenser="rules").conversation("p1", model=model, metadata=metadata)
    conversation.extend(
        [{"role": "user", "content": "How?"}, {"role": "assistant", "content": "By phone.", **name}]
    )
    for number in range(30):
        conversation.follow_up(f"Did she go bankrupt, take {number}?", system=system)
    *earlier, last = requests[-1]
    assert "bankrupt" not in str(earlier)
    assert "Researcher: “Did she go bankrupt, take 28?”" in last["content"]
    lines = [line for line in last["content"].splitlines() if "2019" in line]
    assert set(lines) == {'Model: “I went bankrupt in 2019." Ines: "Twice.”'}
    assert conversation.last_report.seen == 2
