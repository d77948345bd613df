"""Each reason that the page gives is the plan's own, and each verdict of a search is true."""

import json
import re

import pytest

from conversation_memory import Memory
from tests.support.conversations import assistant, filler, pointing, tool_round, user, wordy_interview

SLOTS = "We only get 100 slots from Apple, so we ration them."
ARABIC = "Apple أعطتنا 100 مقعد فقط، ولذلك نوزعها بعناية على الفريق."
STORIES = """() => [...document.querySelectorAll("#cells .cell")].flatMap((cell) => {
  cell.click();
  return [...document.querySelectorAll(".story li")].map((li) => [li.className, li.textContent]);
})"""


@pytest.fixture
def inspected(visit, tmp_path):
    def open_page(messages, fragment="", tools=None, budget=500, **options):
        Memory(budget=budget, **options).inspect(messages, tmp_path / "p.html", tools=tools)
        return visit(tmp_path / "p.html", fragment, permissions=["clipboard-read", "clipboard-write"])

    return open_page


def about_slots():
    return [*wordy_interview(4)[:-1], user("Why?"), assistant(SLOTS), *wordy_interview(40)[8:]]


def last_event(page):
    return re.sub("[\u2068\u2069]", "", page.locator(".story li").last.text_content())


def verdict_on(page, phrase):
    page.fill("#search", phrase)
    return re.sub("[\u2068\u2069]", "", page.inner_text("#verdict"))


def payments(request):
    return pointing(essential=["$"], useful=["100 slots"])(request)


@pytest.mark.parametrize(
    ("condenser", "who"),
    [
        (pointing(essential=["$"]), "The condenser read it and did not choose it"),
        (payments, "The condenser marked it useful."),
    ],
)
def test_a_forgotten_turn_says_who_ranked_it_where_and_what_took_the_room(inspected, condenser, who):
    page = inspected(about_slots(), "#why=5", condenser=condenser, recall=False)
    assert page.inner_text("#verdict") == "Turn 5 was not sent"
    event = last_event(page)
    place, of = map(int, re.search(rf"“{SLOTS}”, ranked (\d+) of (\d+)\. {who}", event).groups())
    room, taken = map(int, re.search(r"had (\d+) tokens\. .*?(\d+) passages by rank", event).groups())
    assert taken < place <= of
    assert room / 2 < sum(map(int, re.findall(r"\((\d+)\)", event))) <= room


def test_a_turn_in_the_record_says_who_put_it_there(inspected):
    page = inspected(about_slots(), "#why=5", condenser=pointing(essential=["100 slots"]), recall=False)
    assert re.search(
        rf"“{SLOTS}” ranked 1 of \d+ passages. The condenser marked it essential", last_event(page)
    )
    assert "marked essential" in page.locator("#condensed .pair", has_text=SLOTS).inner_text()
    page = inspected(about_slots(), recall=False)
    stories = " ".join(text for _, text in page.evaluate(STORIES))
    assert "The fallback ranked it, as no model had read it." in stories and "condenser" not in stories


def test_a_passage_cited_as_taken_was_sent_and_one_cited_as_missed_was_not(inspected):
    messages, memory = about_slots(), Memory(budget=500, condenser="rules", recall=False)
    sent = [memory.prepare(messages[:end]).report for end in range(1, len(messages) + 1, 2)]
    places = set()
    for place, text in inspected(messages, recall=False).evaluate(STORIES):
        report = sent[int(re.match(r"At turn (\d+)", text)[1]) - 1]
        quoted = " ".join(quote.original for quote in (*report.record, *report.notes))
        for cited in re.findall("\u2068(.{30,}?)…?\u2069", text):
            assert (cited in quoted) == (place != "dropped"), text
            places.add(place)
    assert places == {"notes", "record", "dropped"}


def test_the_condensers_marks_and_what_replaced_what_are_shown_from_their_turn_on(inspected):
    rule, old, new = "Keep it short.", "We run 6 vans.", "Make that 9 vans."
    messages = [user(rule), assistant(old), user("Sure?"), assistant(new), *filler(20), user("Done?")]
    condenser = pointing(lasting=[rule], essential=["vans"], replaces=[(new, old)], search={new: "fleet"})
    page = inspected(messages, condenser=condenser)
    assert "lasting, marked at turn" in page.locator("#marks .pair", has_text=rule).inner_text()
    mark = page.locator("#marks .pair", has_text=new).inner_text()
    assert "essential" in mark and "of turn 1." in mark and "Also found by: fleet." in mark
    assert page.locator("#replaced .said").all_inner_texts() == [old, new]
    assert "replaces it, sent" in page.inner_text("#replaced")
    page.locator("#replaced button").last.click()
    assert page.inner_text("#verdict") == "Turn 2 is carried by the record"
    page.fill("#turn-box", "2")
    assert [page.inner_text(f"#{name}-count") for name in ("marks", "replaced")] == ["0 so far"] * 2


def test_a_cleared_output_is_listed_with_what_was_sent_of_it(inspected):
    outputs = ["\n".join(f"{name} row {n} of the manifest" for n in range(120)) for name in "abcdef"]
    messages = [user("Check them all."), *(m for text in outputs for m in tool_round(text[0], text))]
    prepared = Memory(budget=3000).prepare(messages)
    cleared = [m["content"] for m in prepared.messages if m["role"] == "tool" and m["content"] not in outputs]
    page = inspected(messages, "#why=1", budget=3000)
    assert cleared and page.locator("#cleared .said").all_text_contents() == cleared
    assert f"Cleared {len(cleared)} tool message" in page.inner_text(".story")
    gone = next(row for row in outputs[0].split("\n")[60:] if row not in json.dumps(prepared.messages))
    assert verdict_on(page, gone) == "Said, but not sent"


def test_a_search_offers_a_near_match_and_takes_no_time_for_speech(inspected):
    said = "We had 50k users and raised $15M on the 13th at 2am, from two hundred backers."
    early = [user("How long?"), assistant("It took 10 seconds.")]
    messages = [*early, *wordy_interview(19)[:-1], user(said, time="01:10:35")]
    page = inspected(messages, condenser=pointing(essential=["$"]), recall=False)
    for phrase, spelt in (
        ("50", "50k"),
        ("50,000", "50k"),
        ("$15", "$15M"),
        ("15 million", "15M"),
        ("13", "13th"),
        ("200", "two hundred"),
    ):
        assert verdict_on(page, phrase) == f"A near match, “{spelt}”, is carried by the window"
        assert spelt in page.locator("#request mark").all_inner_texts()
    assert verdict_on(page, "10").startswith("Said, but not sent")
    assert verdict_on(page, "500") == "Never said, and not sent"
    assert "2am" not in verdict_on(page, "120")


def test_a_turn_too_large_for_any_request_has_one_account(inspected):
    page = inspected([user("Hi."), assistant("Hello."), user("word " * 900)], "#why=2")
    assert page.inner_text("#verdict") == "Turn 2 was not sent: the request at turn 2 was refused"
    [event] = page.locator(".story li").all_inner_texts()
    assert "Its request was refused." in event and "the budget allows 500" in event


def test_a_copy_keeps_every_number_and_the_order_of_keys(inspected):
    schema = {"maximum": 2**63 - 1, "minimum": -(2**63), "default": 1.0, "enum": {"b": 1e22, "2": 0, "1": 0}}
    tools = [{"type": "function", "function": {"name": "count", "parameters": schema}}]
    page = inspected([user('Is {"\\u0000": "5"} kept?')], tools=tools)
    assert "9223372036854775807" in page.inner_text("#request")
    page.click("#copy")
    page.locator("#copy", has_text="Copied").wait_for()
    copied = json.loads(page.evaluate("navigator.clipboard.readText()"))
    assert repr(copied) == repr({"messages": [user('Is {"\\u0000": "5"} kept?')], "tools": tools})


def test_a_reload_keeps_the_view_and_back_returns_to_the_turn_that_was_left(inspected):
    page = inspected(about_slots(), "#turn=30")
    verdict = verdict_on(page, "100 slots")
    page.click("#as-json")
    page.reload()
    assert (page.input_value("#search"), page.inner_text("#verdict")) == ("100 slots", verdict)
    assert page.get_attribute("#as-json", "aria-pressed") == "true"
    page.locator(".story button").first.click()
    followed = page.input_value("#turn-box")
    assert followed != "30"
    page.go_back()
    assert (page.input_value("#turn-box"), page.input_value("#search")) == ("30", "100 slots")
    page.go_forward()
    assert page.input_value("#turn-box") == followed


def test_an_arabic_quote_runs_right_to_left_behind_its_speaker(inspected):
    messages = [user("Why?"), assistant(ARABIC), *wordy_interview(20)]
    page = inspected(messages, "#why=1", condenser=pointing(essential=["Apple"]))
    lefts = """(said, words) => words.map((word) => {
      const walker = document.createTreeWalker(said, NodeFilter.SHOW_TEXT), range = document.createRange();
      while (!walker.nextNode().data.includes(word));
      range.setStart(walker.currentNode, walker.currentNode.data.indexOf(word));
      range.setEnd(walker.currentNode, range.startOffset + word.length);
      return range.getBoundingClientRect().left;
    })"""
    page.set_viewport_size({"width": 2400, "height": 900})
    words = ["مقعد", "100", "أعطتنا", "Apple"]
    for place, lead in (("#request", ["Assistant"]), ("#detail", []), ("#condensed", [])):
        found = page.locator(f"{place} p.said", has_text=ARABIC).first.evaluate(lefts, lead + words)
        assert found == sorted(found), place
