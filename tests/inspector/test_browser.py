"""The page in headless Chromium, checked against what the engine itself gives."""

import itertools
import json
import re

import pytest

from conversation_memory import Memory
from tests.support.conversations import (
    assistant,
    dropping_fillers,
    planted_interview,
    pointing,
    system,
    tool_round,
    user,
    wordy_interview,
)

BUDGET = 900
HOSTILE = '</script><script>document.title="taken"</script><img src="x.png"><!-- {{ 7 * 7 }} &amp;'
CLASS_OF = {"window": "window", "noted": "notes", "condensed": "record", "dropped": "dropped"}

EVERY_STEP = """async () => {
  const slider = document.getElementById("slider"), steps = [];
  document.getElementById("as-json").click();
  for (let turn = 1; turn <= slider.max; turn++) {
    slider.value = turn;
    slider.dispatchEvent(new Event("input"));
    steps.push({
      request: document.getElementById("request").textContent,
      equation: document.getElementById("equation").textContent.trim().replace(/\\s+/g, " "),
      spent: document.getElementById("spent").textContent,
      cells: [...document.querySelectorAll("#cells .cell")].map((cell) => cell.className),
    });
  }
  return steps;
}"""
PAIRS = """(pairs) => pairs.map((pair) => {
  const original = pair.querySelector(".original").cloneNode(true);
  const struck = [...original.querySelectorAll("del")].map((del) => (del.remove(), del.textContent));
  return [pair.querySelector(".line").textContent, struck.join(" "), original.textContent];
})"""


def awkward_conversation():
    """Content parts, astral characters, line breaks, a late instruction, tool rounds and a result to cut."""
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA", "detail": "low"}}
    messages = [
        system("Be brief."),
        assistant("Welcome."),
        user("What did it cost? 🥐", name="Zoë"),
        assistant(
            "🥐🥐 Good question. Honestly, we paid “Crumb & Co”, um,\n$490 for the whole spring order."
        ),
        user([{"type": "text", "text": "What is on this invoice?"}, image]),
        assistant("It says that we owe Tobias 12 crates."),
        system("Be briefer."),
    ]
    for at, message in enumerate(wordy_interview(24)[:-1]):
        as_parts = message["role"] == "user" and at % 4 == 0
        messages.append(user([{"type": "text", "text": message["content"]}]) if as_parts else message)
    rounds = [*tool_round("a", "small"), *tool_round("b", "row " * 3000, "fine")]
    return [*messages, user("Look up Crumb & Co."), *rounds, assistant("Done."), user("Who is owed crates?")]


@pytest.fixture(scope="module")
def interview(tmp_path_factory):
    path, messages = tmp_path_factory.mktemp("pages") / "interview.html", planted_interview(40)
    Memory(budget=BUDGET).inspect(messages, path)
    return path, messages


def prepared_by_turn(messages, tools=None, **options):
    """The last request of each turn, from a Memory that is called as an application would call it."""
    memory, found = Memory(budget=BUDGET, background=False, **options), {}
    for end in range(2, len(messages) + 1):
        if end == len(messages) or messages[end]["role"] == "assistant":
            prepared = memory.prepare(messages[:end], tools)
            found[prepared.report.seen] = prepared
    return found


def test_every_request_count_and_cell_is_the_engines(visit, tmp_path):
    messages, tools = awkward_conversation(), [{"type": "function", "function": {"name": "look"}}]
    Memory(budget=BUDGET, condenser=dropping_fillers).inspect(messages, tmp_path / "p.html", tools=tools)
    expected = prepared_by_turn(messages, tools, condenser=dropping_fillers)
    steps = visit(tmp_path / "p.html").evaluate(EVERY_STEP)
    assert any(p.report.results_cut for p in expected.values())
    assert any(p.report.recall for p in expected.values())
    assert len(steps) == max(expected)
    for turn, prepared in expected.items():
        step, report = steps[turn - 1], prepared.report
        assert json.loads(step["request"]) == {"messages": prepared.messages, "tools": tools}
        assert step["equation"].startswith(
            f"{report.seen} seen = {report.in_window} window + {report.noted} notes + "
            f"{report.condensed} record + {report.dropped} dropped"
        )
        assert step["spent"] == f"{report.total_tokens} of {BUDGET} tokens"
        fates = [f"cell {CLASS_OF[t.fate]}{' recalled' * t.recalled}" for t in report.turns]
        assert step["cells"] == fates + ["cell future"] * (len(steps) - turn)


def test_a_search_agrees_with_probe(visit, interview):
    path, messages = interview
    page, report = visit(path), prepared_by_turn(messages)[44].report
    phrases = [
        "$49",
        "linear  IN 2021",
        "Anything to add",
        "being interviewed",
        "$4",
        "(a+",
        "Let me see",
    ]
    phrases += [message["content"][-60:].partition(" ")[2] for message in messages[8:-1:14]]
    parts = set()
    for phrase in phrases:
        page.fill("#search", phrase)
        first = page.locator("#verdict .tag").first.get_attribute("class")
        assert first == f"tag {report.probe(phrase) or 'missing'}", phrase
        parts.add(first)
    assert {"tag record", "tag window", "tag system", "tag missing"} <= parts


def test_a_search_says_why_a_phrase_was_not_sent(visit, tmp_path):
    Memory(budget=200, tool_results=False).inspect(
        [
            user("Look."),
            *tool_round("a", "a heron"),
            assistant("Ok."),
            *[user("And?"), assistant("Birds came and went. " * 9)] * 8,
            user("A stork!", time="2026-03-01"),
        ],
        tmp_path / "p.html",
    )
    page = visit(tmp_path / "p.html", "#turn=9")
    for phrase, verdict in (
        ("heron", "Said, but"),
        ("stork", "Not said yet, so"),
        ("time", "Never said, and"),
    ):
        page.fill("#search", phrase)
        assert page.inner_text("#verdict") == f"{verdict} not sent"


def test_a_click_on_a_turn_names_its_part_and_shows_the_words_sent(visit, interview):
    page = visit(interview[0])
    page.click("#turn-1")
    assert page.inner_text("#verdict") == "Turn 1 is carried by the record"
    assert "$49" in "".join(page.locator("#detail .kept.record").all_inner_texts())
    assert "$49" in "".join(page.locator("#request .chosen").all_inner_texts())
    page.locator("#cells .dropped:not(.recalled)").first.click()
    assert page.inner_text("#verdict").endswith("was not sent")
    assert page.locator("#detail .kept, #request .chosen").count() == 0
    page.click("#turn-44")
    assert page.inner_text("#verdict") == "Turn 44 is carried by the window"
    page.fill("#slider", "3")
    assert page.inner_text("#verdict") == "Turn 44 has not happened yet"


def test_deleted_words_are_struck_out_and_rejected_lines_give_reasons(visit, tmp_path):
    replies = itertools.count()

    def condenser(messages):
        line = dropping_fillers(messages)
        return line.replace("spring", "winter") if next(replies) % 3 == 0 else line

    Memory(budget=BUDGET, condenser=condenser).inspect(wordy_interview(40), tmp_path / "p.html")
    page = visit(tmp_path / "p.html")
    pairs = page.locator("#condensed .pair").evaluate_all(PAIRS)
    assert any("frankly" in struck and "$" in line for line, struck, _ in pairs)
    for line, _, left in pairs:
        assert re.findall(r"\w+", left) == re.findall(r"\w+", line)
    rejected = page.locator("#rejected .pair").first
    assert rejected.locator("ins").all_inner_texts() == ["winter"]
    assert "spring" in rejected.locator(".original").inner_text()
    assert rejected.locator(".reasons").inner_text().strip()
    page.fill("#slider", "2")
    assert page.locator(".pair").count() == 0


def test_conversation_text_stays_text(visit, tmp_path):
    said = f"We paid $49 for {HOSTILE} in 2021. Half a pair \ud83d and \x00 \u2028 too."
    messages = [system(HOSTILE), user(HOSTILE, name=HOSTILE), assistant(said), *wordy_interview(30)]
    memory = Memory(budget=BUDGET, condenser=pointing(essential=["$49"], shorter={"$49": HOSTILE}))
    memory.inspect(messages, tmp_path / "p.html", title=HOSTILE)
    page = visit(tmp_path / "p.html")
    page.fill("#search", HOSTILE)
    for place in ("#title", "#request", "#detail", "#rejected"):
        assert HOSTILE in page.text_content(place)
    assert page.title().startswith(HOSTILE)
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)


def test_the_policy_would_stop_markup_if_any_got_through(browser, interview):
    page = browser.new_page(offline=True)
    page.goto(interview[0].as_uri())
    with pytest.raises(Exception, match="TrustedHTML"):
        page.evaluate("document.body.innerHTML = '<b>markup</b>'")
    assert "default-src 'none'" in page.get_attribute("meta[http-equiv]", "content")
    page.close()


def test_the_keyboard_reaches_everything(visit, interview):
    page = visit(interview[0])
    for key, turn in (("ArrowLeft", 43), ("Home", 1), ("Shift+ArrowRight", 11), ("End", 44)):
        page.keyboard.press(key)
        assert page.input_value("#turn-box") == str(turn)
    for key in ("Tab", "Tab", "ArrowRight", "ArrowRight"):
        page.keyboard.press(key)
    assert page.get_attribute("#cells", "aria-activedescendant") == "turn-2"
    assert page.inner_text("#verdict").startswith("Turn 2 ")
    page.keyboard.press("/")
    page.keyboard.type("let me see")
    assert page.locator("#cells .found").count() == 3
    page.keyboard.press("Enter")
    assert page.get_attribute("#cells", "aria-activedescendant") == "turn-2"
    page.keyboard.press("Escape")
    assert (page.input_value("#search"), page.inner_text("#verdict")) == ("", "")


def test_play_runs_to_the_end_and_the_charts_seek(visit, interview):
    page = visit(interview[0], "#turn=41")
    page.keyboard.press("Space")
    page.locator("#request-title", has_text="turn 44").wait_for()
    assert page.get_attribute("#play", "aria-label") == "Play"
    page.click("#budget-plot", position={"x": 1, "y": 40})
    assert page.input_value("#turn-box") == "1"
    assert page.locator("figcaption").last.inner_text().split()[:2] == ["0", "names"]


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_it_follows_the_colour_scheme_and_fits_a_phone(visit, interview, scheme):
    page = visit(interview[0], color_scheme=scheme, viewport={"width": 360, "height": 700})
    is_dark = "getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0] < 128"
    assert page.evaluate(is_dark) == (scheme == "dark")
    page.click("#theme")
    assert page.evaluate(is_dark) != (scheme == "dark")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_refused_request_is_shown_and_the_replay_goes_on(visit, tmp_path):
    Memory(budget=200).inspect([user("word " * 400), assistant("Long."), user("Short?")], tmp_path / "p.html")
    page = visit(tmp_path / "p.html", "#turn=1")
    assert "the budget allows 200" in page.inner_text("#request")
    page.keyboard.press("End")
    assert "Short?" in page.inner_text("#request")


def test_a_single_turn(visit, tmp_path):
    Memory(budget=200).inspect([user("Hello.")], tmp_path / "p.html")
    page = visit(tmp_path / "p.html")
    assert (page.input_value("#turn-box"), page.inner_text("#last-turn")) == ("1", "1")


def test_a_stored_conversation_shows_what_its_model_was_sent(visit, tmp_path):
    sent = []
    memory = Memory(budget=BUDGET, condenser="rules")
    conversation = memory.conversation("p1", model=lambda m: sent.append(m) or "Fine.", system="Be brief.")
    conversation.extend(planted_interview(20)[1:-1])
    conversation.follow_up("What do you pay for the help desk?")
    memory.inspect("p1", tmp_path / "p.html")
    page = visit(tmp_path / "p.html")
    page.click("#as-json")
    assert json.loads(page.inner_text("#request")) == {"messages": sent[0]}
