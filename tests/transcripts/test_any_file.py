import codecs
import json
import random
from contextlib import suppress

import pytest
from typer.testing import CliRunner

from conversation_memory import InputError, read_transcript
from conversation_memory.cli import build_app
from conversation_memory.transcripts import read_text, read_transcripts
from tests.transcripts.test_captions import cues, zipped
from tests.transcripts.test_json import CHAT, SHAREGPT, chatgpt
from tests.transcripts.test_text import SAID, SHAPES, written
from tests.transcripts.test_tools import CHAT as TALKBANK
from tests.transcripts.test_tools import NOSCRIBE, amazon, claude

TEXT = "Zoë: It’s 5 € — “CAFÉ”?\nBo: Oui.\n"


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_encodings_and_line_ends(saved, encoding, newline):
    assert read_text(saved(TEXT.replace("\n", newline).encode(encoding))) == TEXT


def test_less_usual_encodings(saved):
    assert read_text(saved(codecs.BOM_UTF16_BE + TEXT.encode("utf-16-be"))) == TEXT
    assert read_text(saved("It’s a café".encode("mac_roman"))) == "It’s a café"
    for text in ("Q: Warum?\nA: Die Miete ist zu hoch für uns.\n", "Ann: How much?\nBo: £900 a month.\n"):
        assert read_text(saved(text.encode("cp1252"))) == text
    french = "Zoë: Pourquoi avez-vous fermé le café ?\nBo: Le loyer était très élevé, à 900 € par mois.\n"
    assert read_text(saved(french.encode("mac_roman"))) == french
    chinese = "甲: 你好，请介绍自己的工作。\n乙: 我是面包师。\n"
    assert read_text(saved(chinese.encode("utf-16-le"))) == chinese


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"%PDF-1.7", "a PDF"),
        (bytes(range(256)) * 4, "binary"),
        (TEXT.encode("utf-16")[:-1], "UTF-16"),
        (b"<!DOCTYPE html><p>Ann: hi", "HTML"),
        (b"a\n" * 500_001, "500,000 lines"),
    ],
    ids=range(6),
)
def test_unreadable_files_name_themselves_and_the_cause(saved, content, cause):
    with pytest.raises(InputError, match=rf"t\.txt: .*{cause}"):
        read_transcript(saved(content))


def test_missing_and_oversized_files(tmp_path):
    for path in (tmp_path / "missing", tmp_path):
        with pytest.raises(InputError, match="cannot be read"):
            read_text(path)
    with (tmp_path / "big").open("wb") as file:
        file.truncate(50_000_001)
    with pytest.raises(InputError, match="50 MB"):
        read_transcript(tmp_path / "big")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("P1: Ready?\nInterviewer 1: Go on.\nInterviewer 2: Do.", ("Interviewer 1", "Interviewer 2")),
        ("P1: Ready?\nAnn: Go on.", ("Ann",)),
        (
            "Bo: Hi.\nAnn: Why?\nBo: The rent went up a lot, you know?\nAnn: When?\nBo: Late last May.",
            ("Ann",),
        ),
        ("Ann: Tell me.\nBo: Rent.", ("Ann",)),
    ],
)
def test_who_is_taken_for_the_interviewer(saved, text, expected):
    transcript = read_transcript(saved(text))
    assert transcript.interviewers == expected
    assert all((each["role"] == "user") == (each["name"] in expected) for each in transcript.messages)


def test_convert_prints_messages_and_says_whom_it_chose(saved):
    path = str(saved(written(SHAPES[0])))
    guessed = CliRunner().invoke(build_app(), ["convert", path])
    assert json.loads(guessed.stdout)[0] == {"role": "user", "name": "Ann Lee", "content": SAID[0][1]}
    assert "Took Ann Lee for the interviewer" in guessed.stderr
    told = CliRunner().invoke(build_app(), ["convert", path, "--interviewer", "bo"])
    assert [each["role"] for each in json.loads(told.stdout)] == ["assistant", "user"] * 2
    with pytest.raises(InputError, match="Ann Lee, Bo Marsh"):
        read_transcript(path, interviewer="Cy")


def test_convert_keeps_several_conversations_apart(saved):
    printed = CliRunner().invoke(build_app(), ["convert", str(saved(json.dumps([CHAT, CHAT[:1]])))]).stdout
    assert [each.messages for each in read_transcripts(saved(printed))] == [CHAT, CHAT[:1]]


SEEDS = [
    *(written(shape) for shape in SHAPES[::4]),
    "WEBVTT\n\n" + cues("{n}\n{timing}\n<v {name}>{text}</v>\n\n"),
    cues("{n}\n{timing}\n{name}: {text}\n\n"),
    cues("{timing}\n{name}\n{text}\n"),
    'time,speaker,text\n2024-05-03,Ann,"Why, then?"\n2024-05-04,Bo,Rent.\n',
    "Ann;Why is that?\nBo;Rent went up.\nAnn;Oh.\nBo;Yes.\n",
    json.dumps(CHAT),
    TALKBANK,
    NOSCRIBE,
]
PIECES = [*'\n\n\t:,;|"*[]<>{}#\\ \x00é李', "-->", "```", "00:01", "**", "<v ", "\ufeff", "9" * 30]
VALUES = [None, True, -1, 1e300, float("nan"), 10**30, "", "user", "root", [], {}, [[]], [None], {"text": 1}]


def damaged(value, rng):
    if rng.random() < 0.06:
        return rng.choice(VALUES)
    if isinstance(value, dict):
        return {name: damaged(each, rng) for name, each in value.items() if rng.random() > 0.03}
    return [damaged(each, rng) for each in value] if isinstance(value, list) else value


def mutated(data, rng):
    for _ in range(rng.randint(1, 6)):
        at = rng.randrange(len(data) + 1)
        piece = rng.choice([rng.choice(PIECES).encode(), rng.randbytes(1), data[at // 2 : at], b""])
        data = data[:at] + piece + data[at + rng.choice([0, 1, 9]) :]
    return data


def test_damaged_files_are_read_or_refused_and_nothing_else(saved):
    rng = random.Random(5)
    tool_use = [
        {"role": "assistant", "tool_calls": [{"id": "a"}], "time": 2e9},
        {"role": "tool", "content": "b"},
    ]
    trees = [[chatgpt()], {"messages": CHAT + tool_use, "follow_ups": CHAT}, {"conversations": SHAREGPT}]
    trees += [json.loads(each) for each in (claude(), amazon("speaker_labels"), amazon("audio_segments"))]
    word = zipped("<d><p><t>Q: Why?</t></p><tbl><tr><tc><p><t>A: Rent.</t></p></tc></tr></tbl></d>")
    read = 0
    for _ in range(500):
        for content in (
            mutated(rng.choice(SEEDS).encode(), rng),
            json.dumps(damaged(rng.choice(trees), rng)),
            mutated(word, rng),
        ):
            with suppress(InputError):
                for transcript in read_transcripts(saved(content, rng.choice(["t.txt", "t.txt", "t.csv"]))):
                    assert {each["role"] for each in transcript.messages} <= {
                        "user",
                        "assistant",
                        "system",
                        "tool",
                    }
                    assert json.dumps(transcript.messages, ensure_ascii=False).encode()
                    read += 1
    assert read > 300


def test_no_word_is_lost_or_moved_in_generated_transcripts(turns):
    rng = random.Random(7)
    vocabulary = [
        "we",
        "bake",
        "at",
        "5:30",
        "so:",
        "Leeds",
        "rye,",
        "it's",
        "(laughs)",
        "-",
        "42",
        "No.",
        "why?",
    ]
    for shape in SHAPES * 3:
        said = [
            (SAID[n % 2][0], " ".join(["Well,", *rng.choices(vocabulary, k=rng.randint(0, 40)), "yes."]))
            for n in range(rng.randint(4, 8))
        ]
        assert turns(written(shape, said)) == said, shape


def test_a_terminals_colours_hide_no_label(turns):
    assert turns(written("\x1b[32m{name}:\x1b[0m {text}\n")) == SAID
