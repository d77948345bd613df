"""`export`: Word, REFI-QDA, suffixes, simulated interviews, recording times and pseudonyms."""

import csv
import json
import os
import zipfile
from pathlib import Path

import docx
import pytest
from lxml import etree
from typer.testing import CliRunner

from conversation_memory import InputError, Memory, read_transcript
from conversation_memory.cli import build_app
from conversation_memory.transcripts import exports
from conversation_memory.transcripts.exports import Spoken
from conversation_memory.transcripts.pseudonym_draft import draft_table
from conversation_memory.transcripts.pseudonyms import Pseudonyms
from conversation_memory.transcripts.qdpx import write_qdpx
from conversation_memory.transcripts.word_export import write_docx

APP = build_app()
ANSWER = "Ask Marta 🥖 <b>&\nAnn Lee: no.\n\nOr mail ines.duarte@example.com. Rui does the books."
VTT = """WEBVTT

00:00:04.000 --> 00:00:06.000
<v Ann Lee>Who orders, Inês?</v>

00:01:11.000 --> 00:01:12.000
<v Inês Duarte>I do, with Marta.</v>
"""
QDA = {"q": "urn:QDA-XML:project:1.0"}


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """On a store with a person's interview and a persona's."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        result = CliRunner().invoke(APP, words, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result

    Path("ines_duarte.vtt").write_text(VTT)
    run("import", "ines_duarte.vtt")
    memory = Memory(budget=600, store="conversation-memory.db")
    persona = memory.conversation("s/1", model=lambda _: ANSWER, metadata={"simulated": True})
    persona.ask("Who?")
    persona.follow_up("Sure?")
    memory.close()
    return run


def everything_in(path):
    if not zipfile.is_zipfile(path):
        return Path(path).read_text()
    with zipfile.ZipFile(path) as archive:
        return " ".join(f"{name} {archive.read(name).decode(errors='ignore')}" for name in archive.namelist())


@pytest.mark.parametrize("name", ["s.md", "s.json", "s.csv", "s.docx"])
def test_times_and_the_mark_of_simulation_survive_export_and_import(cli, name):
    cli("export", "--follow-ups", "-o", name)
    cli("import", name, "--store", "other.db")
    person, persona = json.loads(
        cli("export", "--follow-ups", "--format", "json", "--store", "other.db").stdout
    )
    assert [person, persona] == json.loads(cli("export", "--follow-ups", "--format", "json").stdout)
    assert [each["time"] for each in person["messages"]] == ["00:00:04", "00:01:11"]
    assert (person.get("simulated"), persona["simulated"], len(persona["follow_ups"])) == (None, True, 2)


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("s.md", exports.write_markdown),
        ("s.json", exports.write_json),
        ("s.csv", exports.write_csv),
        ("s.docx", write_docx),
    ],
)
def test_a_reply_that_was_cut_off_is_marked_and_the_mark_is_no_speech(saved, name, write):
    texts = ["Both?", "Take both, unless", f"*{exports.CUT_OFF}*", exports.CUT_OFF, "Sure?", "Only if"]
    said = [
        Spoken(at // 2 + 1, ("user", "assistant")[at % 2], None, text, None, at > 3, cut_off=at in (1, 5))
        for at, text in enumerate(texts)
    ]
    transcript = read_transcript(saved(write([("p1", said)]), name))
    assert [each["content"] for each in transcript.messages + transcript.follow_ups] == texts
    assert transcript.cut_off == (1, 5)


def test_a_refi_qda_project_marks_a_cut_off_reply_outside_its_coded_words(saved):
    path = saved(write_qdpx([("p1", [Spoken(1, "assistant", None, "Only if", None, False, cut_off=True)])]))
    assert f"Assistant: Only if\n\n    [{exports.CUT_OFF}]" in everything_in(path)
    assert 'startPosition="11" endPosition="18"' in everything_in(path)


def test_word_opens_the_export_and_speech_stays_speech(cli):
    cli("export", "-o", "s.DOCX")
    paragraphs = [(each.style.name, each.text) for each in docx.Document("s.DOCX").paragraphs]
    assert paragraphs[:3] == [
        ("Heading 1", "ines_duarte"),
        ("Speaker", "Ann Lee (user, turn 1, 00:00:04)"),
        ("Speech", "Who orders, Inês?"),
    ]
    assert paragraphs[6][1].startswith("Simulated interview")
    assert ("Speech", ANSWER) in paragraphs


def project(cli):
    cli("export", "--follow-ups", "-o", "s.qdpx")
    with zipfile.ZipFile("s.qdpx") as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    return etree.fromstring(files["project.qde"]), files


def test_a_refi_qda_project_codes_each_speakers_words(cli):
    root, files = project(cli)
    codes = {each.get("guid"): each.get("name") for each in root.iterfind(".//q:Code", QDA)}
    coded = {}
    for source in root.iterfind(".//q:TextSource", QDA):
        text = files[source.get("plainTextPath").replace("internal://", "sources/")].decode()
        assert "\nAnn Lee:" not in text
        coded[source.get("name")] = [
            (
                codes[each[0][0].get("targetGUID")],
                text[int(each.get("startPosition")) : int(each.get("endPosition"))],
            )
            for each in source
        ]
    assert coded["ines_duarte"] == [("Interviewer", "Who orders, Inês?"), ("Respondent", "I do, with Marta.")]
    persona = coded["s_1 (simulated)"]
    assert [code for code, _ in persona] == ["Interviewer", "Simulated respondent", "Follow-up", "Follow-up"]
    assert persona[1][1].split() == ANSWER.split()
    assert set(root.xpath("//@targetGUID")) <= set(root.xpath("//@guid"))
    assert "Inês Duarte: [00:01:11] I do" in everything_in("s.qdpx")


def test_a_refi_qda_project_fits_the_schema(cli):
    schema = os.environ.get("CONVERSATION_MEMORY_TEST_REFI_SCHEMA") or pytest.skip("no schema was given")
    etree.XMLSchema(etree.parse(schema)).assertValid(project(cli)[0])


@pytest.mark.parametrize("name", ["s.docx", "s.qdpx"])
def test_characters_that_xml_cannot_hold_are_dropped(cli, name):
    odd = {"role": "user", "name": "A\x01", "content": "Ry\x00e\ud800\uffff."}
    Memory(budget=600, store="conversation-memory.db").conversation("odd").append(odd)
    cli("export", "odd", "-o", name)
    assert "Rye." in everything_in(name)


@pytest.mark.parametrize(
    "words",
    [
        "s.xlsx",
        "s.PDF",
        "s.pptx",
        "s.doc",
        "s.html",
        "s.xlsx --format csv",
        "s.docx --format json",
        "s.csv --format docx",
    ],
)
def test_a_suffix_that_promises_another_format_is_refused(cli, words):
    with pytest.raises(InputError, match="Nothing was exported"):
        cli("export", "-o", *words.split())
    assert not list(Path().glob("s.*"))


def test_a_suffix_that_promises_nothing_still_holds_text(cli):
    cli("export", "-o", "s.txt")
    cli("export", "-o", "s.out", "--format", "json")
    assert (Path("s.txt").read_text()[0], Path("s.out").read_text()[0]) == ("#", "[")


@pytest.mark.parametrize("name", ["s.md", "s.json", "s.csv", "s.docx", "s.qdpx"])
def test_the_drafted_table_leaves_no_name_in_any_format(cli, name):
    cli("export", "--draft-pseudonyms", "names.csv")
    cli("export", "--follow-ups", "--pseudonyms", "names.csv", "-o", name)
    text = everything_in(name)
    assert "Who orders, Participant 1?" in text
    assert not any(
        each in text for each in ("Inês", "ines_", "uarte", "Marta", "Ann ", "Lee", "Rui", "@example")
    )
    assert "Inês Duarte" in cli("export").stdout


def test_a_draft_leaves_out_ordinary_words_that_have_a_capital():
    text = "It is, Is it like that, Like I told Will? It is like rye, it is like wheat. He will, will, will."
    table = draft_table([("p1", [Spoken(1, "assistant", "Interviewee", text, None, False)])])
    assert [line.split(",")[0] for line in table.splitlines()[1:]] == ["Will"]


def test_a_draft_lists_speakers_first_and_never_replaces_the_researchers_table(cli):
    cli("export", "--draft-pseudonyms", "names.csv")
    rows = list(csv.reader(Path("names.csv").read_text("utf-8-sig").splitlines()))
    assert [row[:2] for row in rows[:3]] == [
        ["name", "pseudonym"],
        ["Ann Lee", "Interviewer 1"],
        ["Ann", "Interviewer 1"],
    ]
    for words in ("--draft-pseudonyms names.csv", "--pseudonyms names.csv -o names.csv"):
        with pytest.raises(InputError, match=r"names\.csv"):
            cli("export", *words.split())


@pytest.mark.parametrize(
    "table",
    [
        "Inês Duarte,P1\nZed,P2\n",
        "My key\n\nPseudonym;Name\nP1;Inês Duarte\n;\nP2;Zed",
        "Inês Duarte\tP1\nZed\tP2",
    ],
)
def test_the_researcher_is_told_what_the_table_left(cli, table):
    Path("names.csv").write_text(table, "cp1252")
    result = cli("export", "ines_duarte", "--pseudonyms", "names.csv")
    assert result.stdout.startswith("# P1\n") and "**P1**" in result.stdout
    assert "Not found: Zed." in result.stderr and "Ann Lee (1), Inês (1)" in result.stderr


@pytest.mark.parametrize(
    ("table", "cause"),
    [("Ann,A\nMarta,\n", "line 2 needs"), ("Ann,A\nann,B\n", "second"), ("name,pseudonym", "no names")],
)
def test_a_table_that_would_leave_a_name_by_accident_is_refused(cli, table, cause):
    Path("names.csv").write_text(table)
    with pytest.raises(InputError, match=cause):
        cli("export", "--pseudonyms", "names.csv")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ann Lee, Ann's aunt and ANN met Anna in Annecy.", "Bo, Cy's aunt and Cy met Anna in Annecy."),
        ("Bo met ann\nlee. I met Ann. Lee left.", "Ann met Bo. I met Cy. Lee left."),
        ("Will will come. Don, don't. Don't.", "W will come. D, don't. Don't."),
        ("Ines, Ine\u0302s and ines@mill.example", "I, I and I@mill.example"),
        ("annlee@x.org, will@x.org, @lee.ann or www.annlee.org", "Bo@x.org, W@x.org, @lee.Cy or www.Bo.org"),
        ("P1 and P10", "X and P10"),
        ("我和李明去了", "我和L去了"),
    ],
)
def test_whole_names_are_replaced_once(text, expected):
    table = {
        "Ann": "Cy",
        "Ann Lee": "Bo",
        "Bo": "Ann",
        "Will": "W",
        "Don": "D",
        "Inês": "I",
        "P1": "X",
        "李明": "L",
    }
    renamed = Pseudonyms(table).apply([("Ann", [Spoken(1, "user", "will", text, None, False)]), ("ann", [])])
    assert [id for id, _ in renamed] == ["Cy", "Cy-2"]
    assert (renamed[0][1][0].name, renamed[0][1][0].content) == ("W", expected)


def test_an_address_that_still_holds_part_of_a_name_is_listed():
    pseudonyms = Pseudonyms({"Inês Duarte": "P1"})
    text = "Write to iduarte77@mill.example, ines@mill.example or post@mill.example."
    pseudonyms.apply([("a", [Spoken(1, "user", None, text, None, False)])])
    assert pseudonyms.remarks()[-1].endswith(": iduarte77@mill.example (1), ines@mill.example (1).")
