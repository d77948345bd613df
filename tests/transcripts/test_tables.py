import csv
import io

import pytest

from conversation_memory import InputError, read_transcript
from conversation_memory.transcripts import read_transcripts

SAID = [
    ("Ann", "What did it cost; roughly?"),
    ("Bo", 'About £1,200, for the "big" oven.\nIt was used.'),
    ("Ann", "And now?"),
    ("Bo", "-5"),
]


def table(rows, delimiter=",", **options):
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter, **options).writerows(rows)
    return file.getvalue()


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize(
    "top",
    [
        [("speaker", "text")],
        [(" Speaker Name ", "UTTERANCE")],
        [("Role", "Message")],
        [("Wer", "Was")],
        [("Bakery study, wave 2",), (), ("", ""), ("Participant", "Transcript")],
        [("Exported", "3 May"), ("Wer", "Was")],
        [],
    ],
)
def test_headers_and_delimiters_change_nothing(turns, top, delimiter):
    assert turns(table([*top, *SAID[:2], ("", ""), (), *SAID[2:]], delimiter), "t.csv") == SAID


@pytest.mark.parametrize("name", ["t.txt", "t.tsv", "t"])
def test_a_known_header_outweighs_the_suffix(turns, name):
    rows = [("Text", "Start", "Speaker", ""), *((text, "0:01", who, "") for who, text in SAID)]
    assert turns("sep=;\n" + table(rows, ";", quoting=csv.QUOTE_ALL), name) == SAID


def test_tables_typed_by_hand(turns):
    text = 'speaker, text\nAnn, "Why, though?"\nBo, Rent, mostly\n'
    assert turns(text, "t.csv") == [("Ann", "Why, though?"), ("Bo", "Rent, mostly")]


def test_quotation_marks_in_tsv_swallow_nothing(turns):
    said = [("Ann", '"Why, he asked'), ("Bo", '"Rent" I said.'), ("Ann", "Oh.")]
    assert turns("speaker\ttext\n" + "".join(f"{n}\t{t}\n" for n, t in said), "t.tsv") == said


def test_a_markdown_table(turns):
    text = "# Notes\n\n| Speaker | Text |\n|:--|---|\n| Ann | A \\| B? |\n| Bo | B. |\n"
    assert turns(text, "t.md") == [("Ann", "A | B?"), ("Bo", "B.")]


def test_a_table_inside_an_answer_is_speech(turns):
    assert [name for name, _ in turns("Ann: Which columns?\nBo: These:\nname,text\nx,y\n")] == ["Ann", "Bo"]


def test_merged_cells_continue_the_speaker(turns):
    assert turns("speaker,text\nAnn,Why?\nBo,Rent.\n,And tax.\n", "t.csv")[-1] == ("Bo", "Rent.\n\nAnd tax.")


def test_a_row_of_dashes_is_an_answer(turns):
    assert turns("speaker,text\nAnn,Why?\nBo,--\n", "t.csv")[-1] == ("Bo", "--")


def test_question_and_answer_columns(saved):
    text = "Participant ID,Question,Response\nP1,Why?,Rent.\nP1,When?,May.\nP2,Why?,Love.\n"
    found = read_transcripts(saved(text, "t.csv"))
    assert [(each.title, [m["content"] for m in each.messages]) for each in found] == [
        ("P1", ["Why?", "Rent.", "When?", "May."]),
        ("P2", ["Why?", "Love."]),
    ]


def test_a_role_column_names_the_interviewer(saved):
    text = "name,role,text\nBo,Participant,Ready?\nAnn,Moderator,Tell me.\n"
    assert read_transcript(saved(text, "t.csv")).interviewers == ("Ann",)


def test_a_participant_column_does_not_hide_who_speaks(turns):
    text = "participant,role,text\nP1,Interviewer,Why?\nP1,Participant,Rent.\n"
    assert turns(text, "t.csv") == [("Interviewer", "Why?"), ("Participant", "Rent.")]


def test_the_speaker_column_may_have_an_unknown_name(turns):
    text = "Line,Talking,Text\n1,Ann,Why?\n2,Bo,No.\n3,Ann,Oh?\n4,Bo,Yes.\n"
    assert turns(text, "t.csv") == [("Ann", "Why?"), ("Bo", "No."), ("Ann", "Oh?"), ("Bo", "Yes.")]


def test_the_text_column_may_have_an_unknown_name(turns):
    text = "Line,Speaker,Verbatim quotes\n1,Ann,Why is that?\n2,Bo,No idea at all.\n"
    assert turns(text, "t.csv") == [("Ann", "Why is that?"), ("Bo", "No idea at all.")]


def test_a_very_long_cell(turns):
    assert len(turns("speaker,text\nAnn," + "a" * 200_000, "t.csv")[0][1]) == 200_000


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b\n1,2\n3,4\n", "which columns"),
        ("speaker,text,text\nAnn,a,b\n", "same name"),
        ('speaker,text\nAnn,Why?\nBo,"Rent\nAnn,Oh\n', "line 3"),
        ("text,speaker\nWhy, though?,Ann\n", "line 2 has 3 cells"),
        ("speaker,text\n", "no messages"),
    ],
)
def test_ambiguous_tables_name_the_cause(turns, text, cause):
    with pytest.raises(InputError, match=cause):
        turns(text, "t.csv")
