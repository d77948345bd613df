"""What refusals and reported usage teach, whom it applies to, and for how long."""

import json
import time

import pytest

from conversation_memory import ChatClient, Memory, ProviderError
from conversation_memory.runtime import limits
from tests.support.conversations import assistant, filler, planted_interview, text_of, user
from tests.support.promises import request_tokens

HISTORY = [*filler(100), user("Anything to add?")]
PDF = {"type": "file", "file": {"file_id": "file-1"}}


def photo(number, size=40):
    image = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{str(number) * size}"}}
    return user([{"type": "text", "text": f"Photo {number}."}, image])


def album(photos, **options):
    return [m for n in range(photos) for m in (photo(n, **options), assistant("Nice."))][:-1]


class Provider:
    """A wrapped function. `answer` takes the messages, and may raise."""

    def __init__(self, answer, budget=8000):
        self.reports, self.sent = [], []

        def reply(messages, **params):
            self.sent.append(messages)
            return answer(messages, **params)

        self.call = Memory(budget=budget, condenser="rules", on_report=self.reports.append).wrap(reply)

    def budget_for(self, messages, **params):
        self.call(messages=messages, **params)
        return self.reports[-1].budget, self.reports[-1].budget_source


def window_of(limit):
    def answer(messages, max_tokens=0):
        size = request_tokens([{**m, "content": text_of([m])} for m in messages])
        size += 9000 * json.dumps(messages).count("file-1")
        if size + max_tokens > limit:
            raise ProviderError("Refused.", 400, f"prompt token count of {size} exceeds the limit of {limit}")

    return answer


def test_the_report_says_where_its_budget_came_from():
    memory = Memory(budget=1150)
    assert memory.prepare([user("Hi")]).report.budget_source == "given"
    assert memory.prepare([user("Hi")], model="llama3.2").report.budget_source == "margin"
    counting_more = Provider(lambda messages: {"usage": {"prompt_tokens": request_tokens(messages) * 3 // 2}})
    counting_more.call(HISTORY)
    assert counting_more.budget_for(HISTORY)[1] == "usage"


def test_a_lesson_from_media_stays_in_its_conversation():
    provider = Provider(window_of(10_000))
    heavy = [*HISTORY[:40], user([PDF]), assistant("Read."), *filler(30, seed=1), user("And?")]
    budget, _ = provider.budget_for(heavy, budget=9000)
    assert budget < 9000
    requests = len(provider.sent)
    assert provider.budget_for([*heavy, assistant("No."), user("Sure?")], budget=9000) == (budget, "media")
    assert len(provider.sent) == requests + 1
    assert provider.budget_for(HISTORY) == (8000, "given")  # though it opens with the same words


def test_a_lesson_from_text_holds_for_all_and_expires_under_traffic(monkeypatch):
    monkeypatch.setattr(limits, "REFUSAL_LIFETIME", 0.5)
    provider = Provider(window_of(2000))
    provider.call(HISTORY)
    assert provider.budget_for([user("Hi")]) == (1700, "overflow")
    deadline = time.monotonic() + 10
    while provider.budget_for([user("Hi")]) != (8000, "given"):
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_one_calls_long_reply_does_not_shrink_the_others():
    provider = Provider(window_of(10_000))
    assert provider.budget_for(HISTORY, max_tokens=8000)[0] < 2500
    assert provider.budget_for(HISTORY) == (8000, "given")


def two_images_at_most(messages):
    if json.dumps(messages).count("data:image") > 2:
        raise ProviderError("Refused.", 400, "At most 2 image(s) may be provided in one prompt.")


def test_old_images_go_when_the_server_takes_only_so_many():
    provider, history = Provider(two_images_at_most, 20_000), album(5)
    for length in range(1, len(history) + 1, 2):
        provider.call(history[:length])
    assert len(provider.sent) == 6
    assert provider.sent[-1][-3:] == history[-3:]
    assert text_of(provider.sent[-1]).count("[image left out]") == provider.reports[-1].media_left_out == 3
    assert "Photo 0." in text_of(provider.sent[-1])
    assert history == album(5)


def test_images_that_the_newest_message_needs_are_the_callers_to_hear_about():
    provider = Provider(two_images_at_most)
    three = user([photo(n)["content"][1] for n in range(3)])
    with pytest.raises(ProviderError):
        provider.call([three])
    assert len(provider.sent) == 1
    provider.call([three, user("Never mind.")])


@pytest.mark.parametrize("history", [album(9, size=4000), HISTORY], ids=["media", "text"])
def test_a_413_sends_less(history):
    def answer(messages):
        if len(json.dumps(messages)) > 9000:
            raise ProviderError("Refused.", 413, "<html>nginx</html>")

    provider = Provider(answer, 20_000 if history is not HISTORY else 4000)
    provider.call(history)
    assert provider.sent[-1][-1] == history[-1]


def as_ollama_cuts(messages, window=4096):
    kept = list(messages)
    while request_tokens(kept) * 1.05 > window:
        del kept[1]
    return kept, {"prompt_tokens": int(request_tokens(kept) * 1.05)}


@pytest.mark.parametrize("start", [2, 160], ids=["from the start", "resumed"])
def test_silent_truncation_is_noticed_once_and_the_window_fitted(server, caplog, start):
    cut = []

    def reply(body):
        kept, usage = as_ollama_cuts(body["messages"])
        cut.append(kept != body["messages"])
        return 200, {}, json.dumps({"choices": [{"message": {"content": "Noted."}}], "usage": usage})

    server.reply, reports, history = reply, [], planted_interview(200)
    memory = Memory(budget=8000, condenser="rules", on_report=reports.append)
    with ChatClient(server.url, "llama3.2") as model:
        chat = memory.wrap(model)
        for length in range(start, start + (160 if start == 2 else 40), 2):
            chat(history[:length])
    assert 0 < sum(cut) <= 12
    assert not any(cut[-8:])
    assert reports[-1].budget_source == "truncation"
    assert 2000 < reports[-1].budget < 4096 / 1.05
    assert caplog.text.count("cutting prompts") == 1


def without_thoughts(messages):
    return request_tokens([{"role": m["role"], "content": m["content"]} for m in messages])


@pytest.mark.parametrize(
    "usage",
    [
        lambda sent: {"prompt_tokens": int(without_thoughts(sent) * 0.55)},
        lambda sent: {"prompt_tokens": without_thoughts(sent)},
        lambda sent: {"prompt_tokens": without_thoughts(sent[-2:])},
        lambda sent: {
            "prompt_tokens": min(1500, without_thoughts(sent)),
            "prompt_tokens_details": {"cached_tokens": max(0, without_thoughts(sent) - 1500)},
        },
    ],
    ids=["a thriftier tokeniser", "reasoning dropped", "only what is new", "cached tokens apart"],
)
def test_a_low_count_alone_is_no_truncation(usage):
    provider = Provider(lambda messages: {"usage": usage(messages)})
    thought = {"reasoning_content": "Let me think about this. " * 9}
    history = [m | thought if m["role"] == "assistant" else m for m in filler(110)]
    for length in range(1, len(history), 4):
        provider.call(history[:length])
    assert {report.budget_source for report in provider.reports} == {"given"}
