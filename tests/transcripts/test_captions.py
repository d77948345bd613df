import io
import zipfile

import docx
import pytest

from conversation_memory import InputError

SAID = [("Ann Lee", "Where do you bake?"), ("Bo Marsh", "In Leeds, by the river."), ("Ann Lee", "Why?")]
CUES = [SAID[0], ("Bo Marsh", "In Leeds,"), ("Bo Marsh", "by the river."), SAID[2]]
TIMING = "00:00:0{n}.000 --> 00:00:0{n}.900"


def cues(shape, said=CUES):
    shape = shape.replace("{timing}", TIMING)
    return "".join(shape.format(n=n, name=name, text=text) for n, (name, text) in enumerate(said, 1))


@pytest.mark.parametrize(
    ("head", "shape"),
    [
        ("WEBVTT\n\n", "{n}\n{timing}\n{name}: {text}\n\n"),
        ("WEBVTT\n\n", "0a1b/{n}-0\n{timing}\n<v {name}>{text}</v>\n\n"),
        (
            "WEBVTT - Bakery\nKind: captions\n\n",
            "{timing} align:start line:90%\n<v.loud {name}><i>{text}</i>\n\n",
        ),
        (
            "WEBVTT\n\nSTYLE\n::cue { color: red }\n\n",
            "NOTE Confidence: 0.9\nmore\n\n{timing}\n{name}: {text}\n\n",
        ),
        ("WEBVTT\n\n", '{n} "{name}" (123456)\n{timing}\n{text}\n\n'),
        ("WEBVTT\n\n", "{n}\n\n{timing}\n\n{name}: {text}\n\n"),
        ("Bakery study\nWEBVTT\n\n", "cue-{n}\n{timing}\n<v {name}>{text}</v>\n\n"),
        ("", "{n}\n00:00:0{n},000 --> 00:00:0{n},900\n{name}: {text}\n\n"),
        ("", "{n}\n{timing}\n{name}: {text}\n"),
        ("", "{n}\n{timing}\n[{name}] {text}\n\n"),
        ("", "{n}\n{timing}\n{name}:\n{text}\n\n"),
        ("", '{n}\n{timing}\n{{\\an8}}<font color="red">- {name}: {text}</font>\n\n'),
        ("", "{n}\n{timing}\n({name})\n{text}\n\n"),
        ("", "0:0:{n}.0 --> 0:0:{n}.90\n{name}\n{text}\n"),
        ("", "{timing} {name}: {text}\n"),
    ],
)
def test_cues_of_one_speaker_become_one_turn(turns, head, shape):
    assert turns(head + cues(shape)) == SAID


def test_an_unnamed_cue_among_named_ones_is_nobodys(turns):
    text = (
        "WEBVTT\n\n"
        + cues("{n}\n{timing}\n{name}: {text}\n\n")
        + cues("9\n{timing}\n{text}\n\n", [("", "Mm.")])
    )
    assert turns(text) == [*SAID, ("Unknown speaker", "Mm.")]


def test_where_names_mark_changes_an_unnamed_cue_continues(turns):
    lines = [
        "ANN: How many?",
        "BO: I counted",
        "42",
        "and the rule is: no more.",
        ">> Bravo!",
        "ANN: So.\nBO: So.",
    ]
    assert turns(cues("{n}\n{timing}\n{text}\n\n", [("", line) for line in lines]), "t.srt") == [
        ("ANN", "How many?"),
        ("BO", "I counted 42 and the rule is: no more."),
        ("Unknown speaker", "Bravo!"),
        ("ANN", "So."),
        ("BO", "So."),
    ]


def test_any_display_name_speaks_in_zoom(turns):
    said = [
        *SAID,
        ("jo's iphone (2)", "Hello?"),
        ("+44 7700 900123", "Hi."),
        ("Cy | Acme, Inc.", "Note: late."),
    ]
    assert turns("WEBVTT\n\n" + cues("{n}\n{timing}\n{name}: {text}\n\n", said)) == said


def test_markup_goes_and_words_stay(turns):
    text = f"WEBVTT\n\n{TIMING.format(n=1)}\n"
    text += "<v O&#39;Neil>R&amp;D <inaudible> 1 < 2</v> <v Bo>NOTE this\n\nand this"
    assert turns(text) == [("O'Neil", "R&D <inaudible> 1 < 2"), ("Bo", "NOTE this and this")]


def test_captions_without_names_keep_every_word(turns):
    said = [("", "We bake\nat night."), ("", "Then we\nsleep.")]
    assert turns(cues("{n}\n{timing}\n{text}\n\n", said)) == [
        ("Unknown speaker", "We bake at night. Then we sleep.")
    ]


def test_rolling_captions_are_not_repeated(turns):
    said = [("", "we<c> bake</c>"), ("", "we bake"), ("", "we bake\nat<c> night</c>")]
    assert turns("WEBVTT\n\n" + cues("{timing}\n{text}\n\n", said)) == [
        ("Unknown speaker", "we bake at night")
    ]


def word_file(paragraphs=(), rows=()):
    document, file = docx.Document(), io.BytesIO()
    for paragraph in paragraphs:
        document.add_paragraph(paragraph)
    if rows:
        table = document.add_table(0, len(rows[0]))
        for row in rows:
            for cell, text in zip(table.add_row().cells, row, strict=True):
                cell.text = text
    document.save(file)
    return file.getvalue()


def zipped(content, name="word/document.xml"):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(name, content)
    return file.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        {"paragraphs": [f"0:0:{n}.0 --> 0:0:{n}.90\n{name}\n{text}" for n, (name, text) in enumerate(CUES)]},
        {"paragraphs": cues("{timing}\n{name}\n{text}\n").split("\n")},
        {
            "paragraphs": [
                "Bakery-20240503_100000-Meeting Recording",
                "May 3, 2024, 10:00AM",
                "12m 5s",
                "\nAnn Lee started transcription",
                *(f"\n{name}   0:0{n}\n{text}" for n, (name, text) in enumerate(SAID)),
                "\nAnn Lee stopped transcription",
            ]
        },
        {
            "paragraphs": [
                "Audio file",
                "bo.m4a",
                "Transcript",
                *cues("00:00:0{n} {name}\n{text}\n", SAID).split("\n"),
            ]
        },
        {"paragraphs": [f"{name}:\t{text}" for name, text in SAID]},
        {"paragraphs": ["Bakery"], "rows": [("Speaker", "Text"), *SAID]},
        {"rows": [(f"{name}:", text) for name, text in SAID]},
        {"rows": [(f"0:0{n}", name, text) for n, (name, text) in enumerate(SAID)]},
        {"rows": SAID},
    ],
)
def test_word_documents(turns, content):
    assert turns(word_file(**content), "t.docx") == SAID


def test_tracked_changes_read_as_accepted(turns):
    xml = (
        '<w:document xmlns:w="w"><w:p><w:pPr><w:tabs><w:tab/></w:tabs></w:pPr>'
        "<w:r><w:t>Q: Was it </w:t></w:r>"
        "<w:del><w:r><w:delText>red</w:delText></w:r></w:del>"
        "<w:ins><w:r><w:t>blue?</w:t></w:r></w:ins></w:p>"
        "<w:sdt><w:p><w:r><w:t>A: Yes.</w:t></w:r></w:p></w:sdt></w:document>"
    )
    assert turns(zipped(xml), "t.docx") == [("Q", "Was it blue?"), ("A", "Yes.")]


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: zipped(b" " * 50_000_001), "too large once unpacked"),
        (lambda: zipped('<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>'), "damaged Word"),
        (lambda: zipped("<a>" * 100_000), "damaged Word"),
        (lambda: zipped("<a/>")[:-30], "damaged or encrypted"),
        (lambda: zipped("<a/>", "xl/workbook.xml"), "Save the sheet as CSV"),
        (lambda: zipped("hello", "notes.txt"), "neither a Word document"),
    ],
)
def test_bad_archives_name_the_cause(turns, make, cause):
    with pytest.raises(InputError, match=cause):
        turns(make(), "t.docx")
