import json
import threading
from contextlib import closing

import pytest

from conversation_memory import InputError, Interviewer, Memory, read_guide

GUIDE = """
language = "de"
consent = "Möchten Sie mitmachen?"
information = "Nur Anna liest mit. Wir löschen alles nach einem Jahr."
skip_answered = false
questions = ["Haben Sie Angestellte?", "Falls ja, wie viele?", "Was backen Sie?", "Und sonst?"]
"""
STAFF, BAKE = "Haben Sie Angestellte?", "Was backen Sie?"


class Model:
    """Says what it is told to, once it is let."""

    def __init__(self):
        self.says, self.requests, self.free = {"intent": "answer"}, [], threading.Event()
        self.free.set()

    def __call__(self, messages):
        self.requests.append(messages)
        self.thread, says = threading.current_thread(), self.says
        assert self.free.wait(60)
        return says if isinstance(says, str) else f"```json\n{json.dumps(says)}\n```"

    def finish(self):
        self.free.set()
        self.thread.join()


@pytest.fixture
def model():
    return Model()


@pytest.fixture
def memory(tmp_path):
    with closing(Memory(budget=2000, store=tmp_path / "s.db")) as opened:
        yield opened


@pytest.fixture
def make(memory, model, tmp_path):
    (tmp_path / "g.toml").write_text(GUIDE, "utf-8")

    def make(id="s-p1", **options):
        guide, conversation = read_guide(tmp_path / "g.toml"), memory.conversation(id)
        return Interviewer(guide, conversation, model=model, metadata={"study": "s"}, **options)

    assert make().respond("Ja, gerne").text == STAFF
    return make


def states(memory):
    return {each.code: each.state for each in memory.study("s").status()}


def test_one_call_hears_a_reply_and_words_its_probe(make, model):
    assert model.requests == []
    model.says = {"intent": "answer", "yes": False, "probe": "Warum allein?"}
    assert make().respond("Ich mache alles allein.").text == "Warum allein?"
    assert make().respond("Aus Gewohnheit.").text == BAKE
    assert len(model.requests) == 2
    assert make().coverage()[1].outcome == "not applicable"


@pytest.mark.parametrize(("intent", "state"), [("stop", "under way"), ("delete", "asked for deletion")])
def test_what_the_model_hears_is_still_confirmed(make, model, memory, intent, state):
    model.says = {"intent": intent}
    assert make().respond("Mir reicht das jetzt alles.").status == f"confirm_{intent}"
    assert states(memory) == {"p1": state}
    assert make().respond("Hm, was?").status == f"confirm_{intent}"
    assert (make().respond("weiter").text, len(model.requests)) == (STAFF, 1)
    assert make().coverage()[0].outcome == "unanswered"


def test_a_phrase_that_the_model_takes_for_an_answer_is_one(make):
    assert make().respond("Aufhören.").text == "Falls ja, wie viele?"


def test_a_model_cannot_overrule_a_set_phrase_for_deletion(make, model):
    assert make().respond("Bitte löschen Sie meine Daten").status == "confirm_delete"
    assert (make().respond("ja").status, model.requests) == ("withdrawn", [])


@pytest.mark.parametrize(
    ("says", "text"),
    [
        ({"intent": "skip"}, BAKE),
        ({"intent": "explain", "explanation": "Ob jemand für Sie arbeitet."}, f"arbeitet.\n\n{STAFF}"),
        (
            {"intent": "enquire", "information": [2]},
            f"steht: „Wir löschen alles nach einem Jahr.“\n\n{STAFF}",
        ),
        (
            {"intent": "enquire", "information": [9], "explanation": "Ja, 50 €."},
            f"eingeladen hat.\n\n{STAFF}",
        ),
        ({"intent": "answer", "information": [1]}, "„Nur Anna liest mit.“\n\nFalls ja, wie viele?"),
        ({"intent": ["stop"], "yes": "no", "probe": 3, "information": 1}, "Falls ja, wie viele?"),
        ('"probe": "Warum?"', "Falls ja, wie viele?"),
        ('{"intent": "delete", "probe": "Warum?', "Falls ja, wie viele?"),
    ],
)
def test_code_acts_on_what_was_heard_and_only_the_guide_speaks_for_the_study(make, model, says, text):
    model.says = says
    assert make().respond("Tja.").text.endswith(text)


def test_a_model_that_hangs_is_waited_for_once_and_again_when_it_has_recovered(make, model):
    failures = []
    model.free.clear()
    assert make(patience=0.1, on_failure=failures.append).respond("Zwei.").text == "Falls ja, wie viele?"
    # With this much patience, a second wait would outlast the model's own.
    assert make(patience=600, on_failure=failures.append).respond("Zwei eben.").text == BAKE
    assert [type(each) for each in failures] == [TimeoutError]
    while len(model.requests) < 2:
        threading.Event().wait(0.01)
    model.finish()
    model.says = {"intent": "answer", "probe": "Warum Roggen?"}
    assert make().respond("Roggen.").text == "Warum Roggen?"


def heard_late(make, model, intent):
    model.free.clear()
    model.says = {"intent": intent}
    assert make(patience=0.1).respond("Das soll alles weg.").status == "question"
    while not model.requests:
        threading.Event().wait(0.01)


def test_a_request_that_is_heard_late_holds_the_answers_back_and_no_yes_confirms_it_unseen(
    make, model, memory
):
    heard_late(make, model, "delete")
    model.finish()
    assert states(memory) == {"p1": "asked for deletion"}
    assert make().respond("Ja").status == "confirm_delete"
    assert (make().respond("Ja").status, states(memory)) == ("withdrawn", {"p1": "withdrawn"})


def test_a_late_verdict_does_not_bring_back_an_erased_interview(make, model, memory):
    heard_late(make, model, "delete")
    make().withdraw()
    model.finish()
    assert memory.conversations() == []


def test_deletion_can_be_asked_for_in_any_words_after_the_end(make, model, memory):
    make().stop()
    model.says = {"intent": "delete"}
    assert make().respond("Das soll doch lieber weg.").status == "confirm_delete"
    assert (make().respond("nein").status, states(memory)) == ("stopped", {"p1": "stopped"})


def test_a_decline_and_a_withdrawal_are_counted_without_name_or_words(make, memory, tmp_path):
    assert make("s-Zenobia").respond("Nein, Quokka.").status == "declined"
    for text in ("Ja", "Nur Wombat.", "Meine Daten löschen", "ja"):
        make("s-Xaver").respond(text)
    assert sorted(states(memory).values()) == ["declined", "under way", "withdrawn"]
    stored = (tmp_path / "s.db").read_bytes()
    assert not any(word in stored for word in (b"Zenobia", b"Quokka", b"Xaver", b"Wombat"))


def test_a_new_interview_under_a_withdrawn_code_leaves_the_withdrawal_counted(make, memory):
    make().withdraw()
    make().respond("Ja")
    assert sorted(states(memory).values()) == ["under way", "withdrawn"]


def test_patience_must_be_a_time(make):
    with pytest.raises(InputError, match="patience"):
        make(patience=float("nan"))
