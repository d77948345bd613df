"""Lines that look like labels and are none, and programs' marks that look like speech."""

import json

import pytest

from conversation_memory import InputError, read_transcript
from tests.transcripts.test_text import SAID, written
from tests.transcripts.test_tools import said

LINK = "https://example.com/share/a-1?timestamp=14.9"
HEARD = ["We bake at night.", "Yeah.", "Cool.", "Yeah.", "The rule is: rye first.", "Cool.", "Wow", "Wow"]


@pytest.mark.parametrize(
    "shape",
    ["{name}: {text}\n", "**{name}:** {text}\n\n", "{name}  0:0{n}\n{text}\n\n", "## {name}\n{text}\n\n"],
)
@pytest.mark.parametrize("aside", ["(laughing)", "[to the waiter]", "(Laughs)", "(she/her)"])
def test_an_aside_in_a_label_makes_no_second_speaker(saved, shape, aside):
    transcript = read_transcript(saved(written(shape, [*SAID, (f"Ann Lee {aside}", "never on Sundays.")])))
    assert said(transcript) == [*SAID, ("Ann Lee", "never on Sundays.")]
    assert f'Took "Ann Lee {aside}" for Ann Lee.' in transcript.remarks


@pytest.mark.parametrize(
    "pair", [("Ann", "Ann (Sales)"), ("iPad", "iPad (2)"), ("Speaker (male)", "Speaker (female)")]
)
def test_brackets_that_tell_two_people_apart_still_do(turns, pair):
    two = [(pair[n % 2], text) for n, (_, text) in enumerate(SAID)]
    assert turns(written("{name}: {text}\n", two)) == two


@pytest.mark.parametrize(
    "shape",
    [
        "[00:4{n}.810 --> 00:47.850]  {text}\n",
        "[00:00:4{n}.810 --> 00:00:47.850]   {text}\n\n",
        "[4{n}.81s -> 47.85s] {text}\n",
        "[00:00:4{n}] {text}\n",
        "00:00:4{n}\n{text}\n",
    ],
)
def test_a_recognisers_lines_are_captions_without_speakers(saved, shape):
    lines = written(shape, [("", text) for text in HEARD])
    transcript = read_transcript(
        saved(f"Detected language: English\n{lines}\ntimings: 2 ms\ntimings: 9 ms\n")
    )
    assert said(transcript) == [("Unknown speaker", " ".join(HEARD))]
    assert transcript.recording_times == ("00:00:41",)
    assert "not speech: lines 1, " in transcript.remarks[0] and "cannot be told" in transcript.remarks[1]


def test_timed_words_that_head_no_speech_are_never_speakers(turns):
    lines = written("[00:4{n}.810 --> 00:47.850]  {text}\n", [("", text) for text in HEARD[:4]] * 2)
    with pytest.raises(InputError, match="no speaker labels"):
        turns(f"{lines}The second tape\n{lines}Done\n{lines}")
    assert turns(f"Ann:\n{lines}Bo:\n[00:50] Rye.\nAnn:\n[00:51] Oh.\nBo:\n[00:52] Yes.")[1:] == [
        ("Bo", "Rye."),
        ("Ann", "Oh."),
        ("Bo", "Yes."),
    ]


@pytest.mark.parametrize("mark", ["[00:01:00]", "\\[00:01:00\\]", "{0:01:00}", "[00:01:00.25]"])
def test_a_time_mark_within_a_sentence_is_taken_out(turns, mark):
    text = f"**Ada:** How much?\n\n**Ben:** It is about forty {mark} sacks a week."
    assert turns(text, "t.md")[1] == ("Ben", "It is about forty sacks a week.")


REPLIES = [
    "**Changes Made**\n\nOne.\n\n**Changes Made**\n\nTwo.",
    "**Before**\n\nSlow.\n\n**After**\n\nFast.\n\n**Before**\n\nBig.\n\n**After**\n\nSmall.",
    "## Root Cause\n\nA loop.\n\n### Root Cause\n\nAgain.",
    "\n\n".join(["**File:** a.py", "**Purpose:** Parsing."] * 6),
]


@pytest.mark.parametrize(
    "shape", ["---\n\n**{name}**\n\n{text}\n\n", "## {name}\n\n{text}\n\n", "**{name}:** {text}\n\n"]
)
@pytest.mark.parametrize("reply", REPLIES)
@pytest.mark.parametrize("exchanges", [1, 3])
def test_the_sections_of_a_chats_replies_are_no_speakers(turns, shape, reply, exchanges):
    chat = [("User", "Why does it log [12:00:01] twice?"), ("Cursor", f"See:\n\n{reply}")] * exchanges
    assert (
        turns("# Logs\n_Exported on 7/3/2025 from Cursor (1.1.7)_\n\n" + written(shape, chat), "t.md") == chat
    )


@pytest.mark.parametrize("shape", ["**{name}**\n\n{text}\n\n", "{name}: {text}\n\n"])
def test_two_who_write_in_turn_are_the_only_speakers_whatever_their_names(turns, shape):
    reply = "Try:\n\n- **Fit:** snug\n\n**Trail Runner**\n\nComfort: High.\n\nComfort: Low."
    chat = [("Ann", "Which shoe?"), ("Claude", reply)] * 3
    assert turns(written(shape, chat), "t.md") == chat


def test_a_chat_may_change_its_model_and_hold_headings_in_a_question(turns):
    question = "Look:\n\n**My Setup**\n\nOld."
    chat = [("User", question), ("Claude", "A."), ("User", "And?"), ("Claude", "B.")]
    chat += [("User", "And you?"), ("Gemini", "C.")]
    assert turns(written("**{name}**\n\n{text}\n\n", chat), "t.md") == chat


@pytest.mark.parametrize("shape", ["**{name}**\n\n{text}\n\n", "## {name}\n\n{text}\n\n"])
def test_between_people_a_section_is_no_speaker_and_a_third_person_is_one(saved, shape):
    talk = [
        *SAID[:3],
        ("Bo Marsh", f"See:\n\n{REPLIES[0]}"),
        ("Cy", "Hi."),
        ("Ann Lee", "Tea?"),
        ("Cy", "No."),
    ]
    transcript = read_transcript(saved(written(shape, talk), "t.md"))
    assert said(transcript) == talk
    assert "begins like a label" in transcript.remarks[0]


def test_a_user_among_people_makes_no_chat(turns):
    talk = [
        ("User", "Hello?"),
        ("Moderator", "Hi."),
        ("Carla", "Hi."),
        ("User", "Well."),
        ("Carla", "Go on."),
    ]
    assert turns(written("**{name}:** {text}\n\n", talk), "t.md") == talk


@pytest.mark.parametrize(
    "note",
    [
        f"ACTION ITEM: Call the mill; ask: when? - WATCH: {LINK}",
        f"SCREEN SHARING: Bo started screen sharing - WATCH: <{LINK}>",
        f"ACTION ITEM: Call - WATCH: {LINK}".replace(" ", "\xa0"),
        f"**ACTION ITEM: Call the mill - [WATCH]({LINK})**",
    ],
)
@pytest.mark.parametrize("shape", ["0:0{n} - {name}\n  {text}\n\n", "{name}: {text}\n"])
def test_a_recorders_note_is_no_speech_and_the_words_after_it_are(saved, note, shape):
    noted = [(name, f"{text}\n  {note}") for name, text in SAID[:3]]
    transcript = read_transcript(saved(written(shape, [*noted, ("Bo Marsh", f"My\n  {note}  niece.")])))
    assert said(transcript) == SAID
    assert "Set aside" in transcript.remarks[0]


def test_a_speaker_in_capitals_may_give_a_link(turns):
    talk = [("ANN", "Where?"), ("BOB", f"See the FAQ: {LINK}"), ("ANN", "Thanks."), ("BOB", "Sure.")]
    assert turns(written("{name}: {text}\n", talk)) == talk


@pytest.mark.parametrize(
    ("pieces", "text"),
    [
        (["It is ", {"type": "bold", "text": "forty"}, " sacks."], "It is forty sacks."),
        ([{"type": "mention", "text": "@bo"}, ", ", {"type": "italic", "text": "un"}, "fair"], "@bo, unfair"),
        ([{"type": "plain", "text": "It is "}, {"type": "bold", "text": "forty"}], "It is forty"),
        ([{"type": "text", "text": "One."}, {"type": "text", "text": "Two."}], "One.\n\nTwo."),
        (["One.", {"type": "text", "text": "Two."}, {"type": "image"}, "Three."], "One.\n\nTwo.\n\nThree."),
    ],
)
def test_styled_pieces_are_one_text_and_paragraphs_stay_apart(turns, pieces, text):
    assert turns(json.dumps({"messages": [{"from": "Bo", "text": pieces}]})) == [("Bo", text)]
