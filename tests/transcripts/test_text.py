import textwrap

import pytest

from conversation_memory import InputError, read_transcript

SAID = [
    ("Ann Lee", "When do you open the bakery?"),
    ("Bo Marsh", "At 5:30, mostly. My rule is this: ovens first."),
    ("Ann Lee", "And who helps?"),
    ("Bo Marsh", "My niece."),
]
SHAPES = [
    "{name}: {text}\n",
    "{name} : {text}\n\n",
    "{name}\xa0:\xa0{text}\n\n",
    "{name}:{text}\n",
    "{name}：{text}\n",
    "  {name}:\t{text}\n",
    "{name}\t{text}\n",
    "{name}:\n{text}\n\n",
    "{name}\n{text}\n\n",
    "{name} - {text}\n",
    "{n}. {name}: {text}\n",
    "{n}\t{name}:\t{text}\n",
    "- {name}: {text}\n",
    "> {name}: {text}\n\n",
    "[{name}] {text}\n",
    "[{name}]: {text}\n",
    "<{name}> {text}\n",
    "**{name}:** {text}\n\n",
    "**{name}**: {text}\n\n",
    "**{name}** {text}\n\n",
    "__{name}:__ {text}\n\n",
    "*{name}*: {text}\n\n",
    "<b>{name}:</b> {text}\n\n",
    "- **{name}:** {text}\n",
    "**{name}**\n\n{text}\n\n",
    "## {name}\n\n{text}\n\n---\n\n",
    "### {name}:\n{text}\n",
    "**{name}** (00:0{n}):\n{text}\n\n",
    "**{name}** [00:00:0{n}]: {text}\n\n",
    "**{name} (0:0{n}):** {text}\n\n",
    "**{name}:** \\[00:0{n}\\] {text}\n\n",
    "**[00:0{n}] {name}:** {text}\n\n",
    "**{name}** *00:0{n}*\n{text}\n\n",
    "[00:0{n}] **{name}:** {text}\n\n",
    "{name} (00:0{n}):\n{text}\n\n",
    "{name} (00:0{n}): {text}\n\n",
    "{name}: (00:0{n})\n{text}\n\n",
    "{name}: 00:0{n} {text}\n\n",
    "{name}: [00:00:0{n}] {text}\n",
    "{name} [00:00:0{n}] {text}\n",
    "{name}  0:0{n}  \n{text}\n\n",
    "{name} 0:0{n}\n{text}\n",
    "{name} | 00:0{n}\n{text}\n",
    "{name} • 10:0{n} AM\n{text}\n",
    "{name}\t0:0{n}\t{text}\n",
    "{name}\n0:0{n}\n{text}\n",
    "[{name}] 14:00:0{n}\n{text}\n\n",
    "00:00:0{n} {name}\n{text}\n",
    "0:0{n} - {name}\n  {text}\n\n",
    "00:00:0{n}\n{name}\n{text}\n\n",
    "00:00:0{n}\n{name}: {text}\n\n",
    "[00:00:0{n}.25] - {name}\n{text}\n\n",
    "00:00:0{n}\t{name}:\t{text}\n",
    "[00:00:0{n}] {name}: {text}\n",
    "[00:0{n}.000 --> 00:0{n}.900] {name}: {text}\n",
    "[{n}.00s - {n}.90s] {name}: {text}\n",
    "00:00:0{n} - 00:00:1{n}\n{name}: {text}\n\n",
    "10:00:0{n} From {name} to Everyone:\n\t{text}\n",
    "[3/5/24, 10:00:0{n}] {name}: {text}\n",
    "03/05/2024, 10:0{n} - {name}: {text}\n",
    "[2024-03-05 10:0{n}] {name}: {text}\n",
]


def written(shape, said=SAID):
    return "".join(shape.format(n=n, name=name, text=text) for n, (name, text) in enumerate(said, 1))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("title", ["", "Bakery Study\n\n", "# Interview: Bo Marsh\nDate: 3 May 2024\n\n"])
def test_every_shape_of_label_gives_the_same_turns(turns, shape, title):
    assert turns(title + written(shape)) == SAID


@pytest.mark.parametrize(
    "shape", ["{name}: {text}\n", "{name}  0:0{n}\n{text}\n\n", "**{name}:** {text}\n\n"]
)
@pytest.mark.parametrize(
    "pair",
    [
        ("Interviewer 1", "P1"),
        ("Q", "A"),
        ("I", "R"),
        ("SPEAKER_00", "SPEAKER_01"),
        ("ann", "bo_92"),
        ("Dr. O'Neil", "Mrs. van der Berg"),
        ("Lee, Ann (she/her)", "Bo's iPad"),
        ("Zoë", "李明"),
        ("Ann L.", "So Young Park"),
    ],
)
def test_names_take_many_forms(turns, shape, pair):
    said = [(pair[n % 2], text) for n, (_, text) in enumerate(SAID)]
    assert turns(written(shape, said)) == said


@pytest.mark.parametrize("gap", ["\n", "\n\n"])
@pytest.mark.parametrize("width", range(24, 80, 5))
def test_wrapping_at_any_width_changes_nothing(turns, width, gap):
    long = (
        "We start at 5:30 and the thing is: nobody likes it. I said to Carla: leave. Note: she stayed. "
        "There were two shops in Leeds: one closed at 10:30 and the other at 11:45 on most days. "
        "Honestly: it was fine. The plan was simple: bake more, sell it by 12:00"
    )
    said = [*SAID, ("Ann Lee", "Go on."), ("Bo Marsh", long), ("Ann Lee", "I see.")]
    assert turns(gap.join(textwrap.fill(f"{name}: {text}", width) for name, text in said)) == said


@pytest.mark.parametrize(
    "line",
    [
        "Note: we close on Sundays.",
        "Step 1: weigh the flour.",
        "The problem was this: rent.",
        "My mother said: never.",
        "Ovens: two of them.",
        "https://example.com/menu",
        "10:30 is our busiest time.",
        "**Rye:** our best loaf.",
        "- Spelt: on Fridays",
        "Monday: closed.",
    ],
)
def test_a_colon_in_an_answer_makes_no_speaker(turns, line):
    text = written("{name}: {text}\n\n") + f"{line}\n\nAnn Lee: Thanks."
    assert turns(text) == [*SAID[:3], ("Bo Marsh", f"My niece.\n\n{line}"), ("Ann Lee", "Thanks.")]


@pytest.mark.parametrize(
    "shape", ["{name}: {text}\n", "**{name}:** {text}\n\n", "{name}  0:0{n}\n{text}\n\n"]
)
@pytest.mark.parametrize("name", ["Carla", "Carla Diaz", "WAITER", "Interviewer 2"])
def test_someone_who_speaks_once_keeps_their_words(turns, shape, name):
    said = [*SAID, (name, "Coffee?"), ("Bo Marsh", "Please.")]
    assert turns(written(shape, said)) == said


def test_unpunctuated_turns_are_still_turns(turns):
    said = [(name, "well it was a long day and then we all went home") for name in ["Ann", "Bo"] * 3 + ["Cy"]]
    assert turns(written("{name}: {text}\n", said)) == said


def test_a_header_that_names_the_parts_is_not_speech(saved):
    header = (
        "Interviewer: Bo Marsh\nInterviewee: Ann Lee\nDate: 3 May\nLocation: Leeds, UK\nWeather: fair\n\n"
    )
    transcript = read_transcript(saved(header + "AL: Ready?\nBM: Tell me.\nAL: Well.\nBM: Go on.\n"))
    assert [each["content"] for each in transcript.messages] == ["Ready?", "Tell me.", "Well.", "Go on."]
    assert transcript.interviewers == ("BM",)
    assert "lines 1, 2, 3, 4, 5" in transcript.remarks[0]


def test_short_opening_turns_are_not_a_header(turns):
    said = [
        ("Interviewer", "Name"),
        ("Participant", "Bo Marsh"),
        ("Interviewer", "Age?"),
        ("Participant", "40"),
    ]
    assert turns(written("{name}: {text}\n", said)) == said


def test_otter_front_matter_and_footer_are_set_aside(turns):
    front = "Bakery\nFri, May 03, 2024 10:02AM • 45:10\n"
    front += "SUMMARY KEYWORDS\novens, niece\nSPEAKERS\nAnn Lee, Bo Marsh\n\n"
    assert turns(front + written("{name}  0:0{n}\n{text}\n\n") + "Transcribed by https://otter.ai\n") == SAID


def test_a_time_without_a_name_continues_the_speaker(turns):
    text = written("{name} (00:0{n}):\n{text}\n\n") + "(00:09):\nAnd her friend.\n"
    assert turns(text)[-1] == ("Bo Marsh", "My niece.\n\nAnd her friend.")


@pytest.mark.parametrize("shape", ["{name}: {text}\n", "{name}:\n{text}\n\n", "{name}  0:0{n}\n{text}\n\n"])
@pytest.mark.parametrize("answer", ["5:30", "At 5:30", "Leeds", "Ann Lee", "Around 5:30."])
def test_a_short_answer_is_not_taken_for_a_label(turns, shape, answer):
    said = [*SAID, ("Ann Lee", "Say again?"), ("Bo Marsh", answer), ("Ann Lee", "Thanks.")]
    assert turns(written(shape, said)) == said


def test_speech_above_the_first_label_is_kept_under_no_name(turns):
    opening = "and that is why we moved the shop across the river, " * 3 + "you see."
    assert turns(f"Title\n\n{opening}\n\n" + written("{name}: {text}\n")) == [
        ("Unknown speaker", opening),
        *SAID,
    ]


def test_section_titles_belong_to_nobody(turns):
    shape = "**{name}:** {text}\n\n"
    assert turns(written(shape, SAID[:2]) + "## Staff\n\n" + written(shape, SAID[2:])) == SAID


def test_code_and_lists_stay_as_they_are(turns):
    answer = "Like so:\n\n```\nUser: root\n  port: 22\n```\n\n- one\n- two"
    text = f"User: How?\n\nAssistant: {answer}\n\nUser: Thanks."
    assert turns(text, "t.md") == [("User", "How?"), ("Assistant", answer), ("User", "Thanks.")]


def test_only_one_side_may_be_bold(turns):
    text = "".join(f"**{n}:** {t}\n\n" if n == "Ann Lee" else f"{n}: {t}\n\n" for n, t in SAID)
    assert turns(text) == SAID


def test_a_whole_question_may_be_bold(turns):
    text = "".join(f"**{n}: {t}**\n\n" if n == "Ann Lee" else f"{n}: {t}\n\n" for n, t in SAID)
    assert turns(text) == SAID


def test_numbered_questions_and_answers(saved):
    messages = read_transcript(saved("Q1. Why?\nA1. Money.\nQ2. When?\nA2. May.\n")).messages
    assert [(each["role"], each["content"]) for each in messages] == [
        ("user", "Why?"),
        ("assistant", "Money."),
        ("user", "When?"),
        ("assistant", "May."),
    ]


def test_spellings_of_one_name_are_one_speaker(turns):
    assert {name for name, _ in turns("Ann: A?\nBo: B.\nANN: C?\nbo : D.\nAnn: E?\nBo: F.")} == {"Ann", "Bo"}


def test_a_line_left_in_doubt_is_reported(saved):
    transcript = read_transcript(saved(written("{name}: {text}\n") + "Ovens: two."))
    assert "begins like a label: line 5" in transcript.remarks[0]


@pytest.mark.parametrize(
    "text",
    ["Just an essay.\n\nIt has two paragraphs.", "Minutes\n\nNote: nothing happened.\nThe plan was: wait."],
)
def test_text_without_speakers_is_refused(turns, text):
    with pytest.raises(InputError, match="no speaker labels"):
        turns(text)


def test_typists_slips_around_anonymous_labels(turns):
    text = "Interviewer 1: Why? Participant 1: Rent.\nInterviewer1 : And?\n"
    text += "Participant 1; Tax.\nInterviewer 1: Oh."
    assert [each for turn in turns(text) for each in turn] == [
        *("Interviewer 1", "Why?", "Participant 1", "Rent.", "Interviewer 1", "And?"),
        *("Participant 1", "Tax.", "Interviewer 1", "Oh."),
    ]


def test_a_paragraph_that_otter_left_untagged_is_nobodys(turns):
    text = written("{name}  0:0{n}  \n{text}\n\n") + "0:09  \nCoffee?\n"
    assert turns(text) == [*SAID, ("Unknown speaker", "Coffee?")]


def test_front_matter_and_avatars_in_markdown(turns):
    front = "---\nlayout: post\nguest: Bo Marsh\nblurb: All about the bakery.\n---\n\n"
    assert turns(front + written("![](media/1.png) **{name}** 0:0{n}\n{text}\n\n"), "t.md") == SAID


def test_a_colon_after_a_word_of_another_language_makes_no_speaker(turns):
    text = "Interviewer1 : Et donc ?\nP1 : Oui.\n" * 20 + "Donc : Rien.\nPar exemple : Le pain.\n"
    assert turns(text)[-1] == ("P1", "Oui. Donc : Rien. Par exemple : Le pain.")


@pytest.mark.parametrize("shape", ["{name}: {text}\n\n", "**{name}:** {text}\n\n"])
def test_recurring_items_of_a_list_are_no_speakers(turns, shape):
    said = [*SAID[:3], ("Bo Marsh", "See:\n" + "\n".join(["- **Task:** Knead.", "- **Owner:** Me."] * 9))]
    assert turns(written(shape, said)) == said
