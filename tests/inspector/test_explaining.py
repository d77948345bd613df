"""The page as someone uses it to ask why a thing was forgotten."""

import json
import re
from itertools import pairwise

import pytest

from conversation_memory import Memory
from tests.support.conversations import assistant, filler, planted_interview, system, user

BUDGET = 1200
TOOLS = [{"type": "function", "function": {"name": "book"}}]
CODE = "```python\ndef ferry_toll(axles):\n    if axles > 2:\n        return 19\n    return 7\n```"
PLACES = {"window": "window", "noted": "notes", "condensed": "record", "dropped": "dropped"}
PHONE = {"viewport": {"width": 360, "height": 700}, "has_touch": True, "is_mobile": True}


def booking(id, result, **arguments):
    call = {"id": id, "type": "function", "function": {"name": "book", "arguments": json.dumps(arguments)}}
    return [assistant(None, tool_calls=[call]), {"role": "tool", "tool_call_id": id, "content": result}]


def agents_day():
    rows = [f"row {number} of the manifest" for number in range(900)]
    return [
        system("Be brief."),
        user("Always answer in French.", time="1 March 2026"),
        *booking("a", "status: confirmed", hotel="Marlowe"),
        assistant("We don’t pay more than $1,000 a night. We run 6 vans.", time="1 March 2026"),
        user("Hello!"),
        assistant("Hi, thanks!"),
        user("Write the toll function."),
        assistant(CODE),
        *filler(30, competing=0),
        user("How many vans?"),
        assistant("We run 9 vans."),
        user("Show me the ferry_toll function you wrote earlier."),
        assistant("Here."),
        user("Book the rest.", time="2026-04-02T09:30:00"),
        *booking("b", "status: waitlisted", hotel="Pelican"),
        *booking("c", "\n".join(rows), note='Zoë said "late"\narrival'),
    ]


@pytest.fixture(scope="module")
def agent(tmp_path_factory):
    """Made from a file that holds a whole request."""
    folder = tmp_path_factory.mktemp("agent")
    (folder / "request.json").write_text(json.dumps({"messages": agents_day(), "tools": TOOLS}))
    Memory(budget=BUDGET).inspect(folder / "request.json", folder / "page.html")
    return folder / "page.html"


def focused(page):
    return page.evaluate("document.activeElement.id || document.activeElement.textContent")


def test_a_turn_tells_when_it_left_each_part_as_the_engine_did(visit, tmp_path):
    messages, memory = planted_interview(40), Memory(budget=900)
    memory.inspect(messages, tmp_path / "p.html")
    reports = [memory.prepare(messages[:end]).report for end in range(2, len(messages) + 1, 2)]
    page = visit(tmp_path / "p.html")
    stories = page.evaluate("""() => [...document.querySelectorAll("#cells .cell")].map((cell) => {
      cell.click();
      return [...document.querySelectorAll(".story li")].map((li) => [li.className, li.textContent]);
    })""")
    for turn, story in enumerate(stories, 1):
        fates = [(report.seen, PLACES[report.turns[turn - 1].fate]) for report in reports[turn - 1 :]]
        moves = [now for before, now in pairwise(fates) if now[1] != before[1]]
        told = [(int(re.match(r"At turn (\d+)", text)[1]), place) for place, text in story]
        assert told == (moves or [(turn, "window")])
    everything = " ".join(text for story in stories for _, text in story)
    for reason in (
        "turns left together",
        "Notes are now for turn",
        "The fallback ranked it",
        "Recall borrowed the room",
    ):
        assert reason in everything
    assert "undefined" not in everything and "condensed" not in page.inner_text("body").lower()
    assert page.locator("#glossary dt").all_inner_texts() == [
        "Window",
        "Notes",
        "Record",
        "Dropped",
        "Recall",
    ]
    page.click("#turn-1")
    page.locator(".story button").first.click()
    assert stories[0][0][1].startswith(f"At turn {page.input_value('#turn-box')} ")


def test_a_search_finds_what_was_sent_however_it_is_written(visit, agent):
    page = visit(agent, "#turn=34")
    for phrase in ("don't pay", "$1000", "Marlowe"):
        page.fill("#search", phrase)
        assert page.inner_text("#verdict").startswith("Carried by the record"), phrase
        assert page.locator("#request mark").count(), phrase
    page.fill("#search", "1 March 2026")
    assert page.inner_text("#verdict").startswith("Sent as a heading or label in the record")
    assert page.locator("#request .frame mark").count() and page.locator("#turn-1.found").count()
    page.fill("#turn-box", "36")
    page.fill("#search", "2026-04-02")
    assert page.inner_text("#verdict") == "Sent as a heading or label in the window"
    page.fill("#search", 'Zoë said "late" arrival')
    assert page.inner_text("#verdict") == "Carried by the window"
    page.click("#as-json")
    assert page.locator("#request pre mark").count() == 1
    page.fill("#search", "$100")
    assert page.inner_text("#verdict") == "Never said, and not sent"


def test_a_files_request_is_the_librarys_and_the_keyboard_copies_it(visit, agent):
    page = visit(agent, permissions=["clipboard-read", "clipboard-write"])
    page.focus("#as-json")
    for key in ("Enter", "Tab", "Enter"):
        page.keyboard.press(key)
    page.locator("#copy", has_text="Copied").wait_for()
    expected = {"messages": Memory(budget=BUDGET).prepare(agents_day(), TOOLS).messages, "tools": TOOLS}
    assert json.loads(page.evaluate("navigator.clipboard.readText()")) == expected


def test_cut_results_calls_and_code_can_be_read(visit, agent):
    page = visit(agent)
    assert 'note: Zoë said "late"\narrival' in page.inner_text("#request")
    assert "row 450 of" not in page.inner_text("#request")
    page.click("#request summary")
    assert "row 450 of" in page.inner_text("#request .cut")
    cut, sent = page.text_content("#request .cut p"), page.text_content("#request .message:last-child .row")
    assert "characters cut]" in sent
    assert all((f"row {n} of" in cut) != (f"row {n} of" in sent) for n in range(900))
    page.fill("#search", "row 450 of")
    assert page.inner_text("#verdict") == "Said, but not sent"
    assert page.locator("#detail mark").count() == 1 and not page.locator("#detail .kept mark").count()

    page.fill("#turn-box", "35")
    page.click("#turn-3")
    assert re.fullmatch("Turn 3 is carried by (the record and )?recall", page.inner_text("#verdict"))
    assert "    if axles > 2:\n        return 19" in page.locator("#request .chosen").last.inner_text()
    assert "return 19" in "".join(page.locator("#detail .code .kept").all_inner_texts())


def test_instructions_traces_and_conflicts_lead_to_their_turns(visit, agent):
    page = visit(agent)
    assert "<tool_calls_already_made" in page.inner_text("#request")
    for panel, words, turn in (
        ("#instructions", "Always answer in French.", 1),
        ("#traces", "waitlisted", 36),
        ("#conflicts", "6 vans", 1),
        ("#conflicts", "9 vans", 34),
    ):
        page.locator(f"{panel} .pair > div", has_text=words).locator("button").click()
        assert page.inner_text("#verdict").startswith(f"Turn {turn} ")
        assert words in page.inner_text("#detail")
    page.fill("#turn-box", "33")
    assert page.inner_text("#conflicts-count") == "0 so far"
    page.locator("#traces .pair", has_text="Marlowe").locator("button").click()
    assert "status: confirmed" in page.locator("#detail .kept").all_inner_texts()


def test_the_panel_the_address_and_the_theme_keep_their_places(visit, agent):
    page = visit(agent, color_scheme="light")
    page.click("#turn-36")
    page.evaluate("document.getElementById('detail').scrollTop = 500")
    page.focus("#instructions button")
    page.keyboard.press("Enter")
    assert (focused(page), page.evaluate("document.getElementById('detail').scrollTop")) == ("detail", 0)
    page.keyboard.press("Escape")
    assert (focused(page), page.inner_text("#verdict")) == ("Turn 1", "")
    page.focus("#play")
    for key in ("/", "x", "Escape"):
        page.keyboard.press(key)
    assert focused(page) == "play"

    page.fill("#slider", "20")
    page.click("#turn-2")
    page.click("#theme")
    page.wait_for_url("**#turn=20&why=2")
    page.reload()
    assert (page.input_value("#turn-box"), page.inner_text("#verdict")[:7]) == ("20", "Turn 2 ")
    assert page.get_attribute("html", "data-theme") == "dark"


def test_a_phone_scrolls_over_the_chart_and_reaches_any_turn(visit, tmp_path):
    Memory(budget=100_000).inspect([user("And?"), assistant("Yes.")] * 450, tmp_path / "p.html")
    page = visit(tmp_path / "p.html", **PHONE)
    cells, newest = page.locator("#cells").bounding_box(), page.locator("#turn-450").bounding_box()
    assert newest["y"] + newest["height"] <= min(700, cells["y"] + cells["height"])
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.fill("#turn-box", "437")
    page.fill("#pick", "436")
    assert page.inner_text("#request-title").endswith("turn 437")
    assert page.inner_text("#verdict") == "Turn 436 is carried by the window"

    page.locator("#budget-plot").scroll_into_view_if_needed()
    plot, before = page.locator("#budget-plot").bounding_box(), page.evaluate("scrollY")
    finger = page.context.new_cdp_session(page)
    for step, kind in enumerate(["touchStart", *["touchMove"] * 5, "touchEnd"]):
        point = {"x": plot["x"] + 40 + step, "y": plot["y"] + 60 - 12 * step}
        finger.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point] * (kind != "touchEnd")})
    page.wait_for_function("(before) => scrollY > before", arg=before)
    assert page.input_value("#turn-box") == "437"
