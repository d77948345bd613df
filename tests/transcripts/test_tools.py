"""What particular tools write, and the times that they give."""

import io
import json
import zipfile

import pytest
from typer.testing import CliRunner

from conversation_memory import InputError, read_transcript
from conversation_memory.cli import build_app
from conversation_memory.transcripts import read_transcripts
from tests.transcripts.test_json import chatgpt

SAID = [("Ann", "How do you order?"), ("Ines", "By phone."), ("Ann", "Why?"), ("Ines", "It is quick.")]
TIMES = ("00:00:04", "00:00:11", "00:01:20", "01:02:03")
SECONDS = (4, 11, 80, 3723)


def laid_out(shape):
    rows = zip(SAID, TIMES, SECONDS, strict=True)
    return "".join(shape.format(name=name, text=text, t=t, s=s) for (name, text), t, s in rows)


def said(transcript):
    return [(each.get("name", each["role"]), each["content"]) for each in transcript.messages]


@pytest.mark.parametrize(
    "text",
    [
        *map(
            laid_out,
            [
                "{name}: {text} #{t}-2#\n\n",
                "{name}: {text} #{t}#\n",
                "#{t}-2# {name}: {text}\n",
                "{name}: {text} [{t}.2]\n",
                "{name}: {text} ({t})\n",
                "{name} ({t}) - {text}\n",
                "{name} [{t}] – {text}\n",
                "{name} {t} - {text}\n",
                "[{t}] {name}: {text}\n",
                "{name}: [{t}] {text}\n",
                "{name} ({t}):\n{text}\n\n",
                "{name}  {t}\n{text}\n\n",
                "{name}:\n{t}\n{text}\n\n",
                "{t}\n{name}: {text}\n\n",
                "### {t} {{#{t}}}\n\n**{name}:** {text}  \n\n",
                "### **{t}**\n\n**{name}:** {text}\n\n",
                "{t}.500 --> 02:00:00.000\n{name}: {text}\n\n",
                "{t},500 --> 02:00:00,000\n{name}\n{text}\n\n",
                "{t}.500 --> 02:00:00.000\n<v.a {name}><lang.x fr><c.b.c>{text}</c></lang></v>\n\n",
                '{{"speaker": "{name}", "text": "{text}", "start": {s}.5}}\n',
                '{{"speaker": "{name}", "text": "{text}", "start": {s}500}}\n',
                '{{"speaker": "{name}", "text": "{text}", "time": "{t}"}}\n',
            ],
        ),
        "speaker,text\n" + laid_out("{name},{text} #{t}-1#\n"),
        "timestamp,speaker,text\n" + laid_out("{t},{name},{text}\n"),
        "start;speaker;text\n" + laid_out("{s},5;{name};{text}\n"),
    ],
)
def test_speech_is_clean_and_keeps_its_time(saved, text):
    transcript = read_transcript(saved(text))
    assert (said(transcript), transcript.recording_times) == (SAID, TIMES)
    assert not any("time" in each for each in transcript.messages)


def test_a_time_that_was_said_stays_and_a_mark_within_speech_goes(turns):
    assert turns(
        "Q: When?\nA: At 10:30 (10:45) or (10:50:00) so.\nQ: Why?\nA: Rent #00:01:02-3# and tax."
    ) == [
        ("Q", "When?"),
        ("A", "At 10:30 (10:45) or (10:50:00) so."),
        ("Q", "Why?"),
        ("A", "Rent and tax."),
    ]


def test_minutes_or_hours_are_not_guessed(saved):
    text = "Ann  0:03\nWhy?\n\nInes  10:32\nRent.\n\nAnn  11:00\nOh.\n"
    assert read_transcript(saved(text)).recording_times == ("0:03", "10:32", "11:00")


def claude(**more):
    def message(uuid, parent, sender, text, minute):
        return {
            "uuid": uuid,
            "parent_message_uuid": parent,
            "sender": sender,
            "text": text,
            "created_at": f"2025-03-01T10:0{minute}:00Z",
        }

    root = "00000000-0000-4000-8000-000000000000"
    messages = [
        message("a", root, "human", "Our rent is 900.", 1),
        message("c", root, "human", "Our rent is 950.", 3),
        message("d", "c", "assistant", "950, noted.", 4),
        message("b", "a", "assistant", "900, noted.", 2),
    ]
    return json.dumps([{"uuid": "x", "name": "Rent", "chat_messages": messages, **more}])


def test_a_claude_export_gives_the_last_branch(saved, turns):
    transcript = read_transcript(saved(claude()))
    assert said(transcript) == [("user", "Our rent is 950."), ("assistant", "950, noted.")]
    assert "not on the last branch (2)" in " ".join(transcript.remarks)
    assert turns(claude(current_leaf_message_uuid="b"))[0] == ("user", "Our rent is 900.")


def test_replies_between_people_are_no_branches(turns):
    posts = [
        {"id": n + 1, "parent_id": 1 if n else None, "author": a, "text": t} for n, (a, t) in enumerate(SAID)
    ]
    assert turns(json.dumps(posts)) == SAID


def test_a_chatgpt_zip_in_parts_is_read_whole(saved):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for number in (1, 0):
            archive.writestr(
                f"conversations-00{number}.json", json.dumps([chatgpt() | {"title": f"t{number}"}])
            )
        archive.writestr("shared_conversations.json", "[1]")
    assert [each.title for each in read_transcripts(saved(file.getvalue()))] == ["t0", "t1"]


@pytest.mark.parametrize(
    ("marked", "clean"),
    [
        ("Rye is dear. <cite|turn0search1|turn0search2>", "Rye is dear."),
        ('Ask <entity|["company","Leeds Mill",0]> first.', "Ask Leeds Mill first."),
        ("See <url|the list|https://example.com>.", "See the list."),
        ('Here <image_group|{"query":["' + "rye " * 200 + '"]}> it is【4:0†notes.pdf】.', "Here it is."),
        ("\ue203Rye is dear.\ue204 <unheard_of|x>\ue206", "Rye is dear."),
    ],
)
def test_chatgpts_marks_go_and_the_words_that_they_stand_for_stay(turns, marked, clean):
    marked = marked.translate(str.maketrans("<|>", "\ue200\ue202\ue201"))
    assert turns(json.dumps([{"role": "assistant", "content": marked}])) == [("assistant", clean)]


QUESTION, DENIAL = "You closed the shop, didn't you?", "Never. We only moved."
CUE = "00:00:0{}.000 --> 00:00:09.000\n"


@pytest.mark.parametrize(
    "text",
    [
        f"{CUE.format(1)}>> {QUESTION}\n\n{CUE.format(2)}>> {DENIAL}\n",
        f"{CUE.format(1)}{QUESTION}\n\n{CUE.format(2)}&gt;&gt; Never.\n\n{CUE.format(3)}We only moved.\n",
        f"{CUE.format(1)}>> {QUESTION} >> {DENIAL}\n",
        f"{CUE.format(1)}- {QUESTION}\n- {DENIAL}\n",
        f"{CUE.format(1)}-{QUESTION}\n-{DENIAL}\n",
        f">> {QUESTION}\n>> {DENIAL}\n",
        f"0:00:01.000,0:00:02.000\n>> {QUESTION}\n\n0:00:03.000,0:00:04.000\n>> {DENIAL}\n",
    ],
)
def test_an_unnamed_change_of_speaker_parts_question_from_answer(saved, text):
    transcript = read_transcript(saved(text))
    assert said(transcript) == [("Speaker 1", QUESTION), ("Speaker 2", DENIAL)]
    assert [each["role"] for each in transcript.messages] == ["user", "assistant"]
    assert "names nobody" in transcript.remarks[0]


def test_unnamed_voices_among_named_ones_are_not_joined(turns):
    lines = [">> ANN: Hello.", f">> {QUESTION}", f">> {DENIAL}", ">> ANN: Thanks."]
    text = "".join(f"{CUE.format(n)}{line}\n\n" for n, line in enumerate(lines))
    assert turns(text)[1:3] == [("Unknown speaker", QUESTION), ("Unknown speaker", DENIAL)]


PLAIN, BOLD = laid_out("{name}: {text}\n"), laid_out("**{name}:** {text}  \n")
DISCLAIMER = "This editable transcript was computer generated and might contain errors."


@pytest.mark.parametrize(
    "text",
    [
        f"{BOLD}\n### Transcription ended after 00:12:09\n\n*{DISCLAIMER}*",
        f"{BOLD}\n### **Transcription ended after 00:12:09** {{#end}}\n\n_{DISCLAIMER}_\n",
        f"{PLAIN}Transkription nach 00:12:09 beendet\n\nDieses Transkript wurde automatisch erstellt.\n",
        f"Bakery <> Mill: Weekly call - Transcript\n{PLAIN}",
        f"Mar 3, 2026\n\n## Bakery \\<\\> Mill: Weekly call \\- Transcript\n\n### 00:00:00\n\n{BOLD}",
        f"# Notes\n\n{'A model wrote this summary. ' * 6}\n\nMar 3\n\n## Mill: b - Transcript\n\n"
        f"### 00:00:00\n\n{BOLD}",
        f"# Flour: the second round\n\n{PLAIN}",
        f"Bakery: weekly call\n\n{PLAIN}",
        f"Call - Transcript\nAttendees\nAnn, Ines\nTranscript\n{DISCLAIMER * 3}\n{PLAIN}",
        f"a\nTranscribed with noScribe vers. 0.6\nAudio file: a.mp3\n(Language: en)\n\n{PLAIN}",
        f"{PLAIN}Bo Marsh left the meeting\n",
        f'{PLAIN}Ann:\n\tReacted to "It is quick." with 👍\n',
        PLAIN.replace("Ann: Why", "Ines joined the meeting\nAnn: Why"),
        PLAIN.replace("Ann: Why", "[10:02] Bo Marsh has left the channel\nAnn: Why"),
    ],
    ids=range(14),
)
def test_titles_and_notices_are_set_aside_and_remarked_on(saved, text):
    transcript = read_transcript(saved(text))
    assert said(transcript) == SAID
    assert "Set aside" in transcript.remarks[0]


@pytest.mark.parametrize(
    "first",
    ["Bo: Thanks for joining the call", "Bo: The meeting ended after 00:12:09.", "Bo: Ines left the meeting"],
)
def test_speech_that_resembles_a_title_or_notice_stays(turns, first):
    assert turns(f"{first}\n{PLAIN}")[0] == tuple(first.split(": "))


@pytest.mark.parametrize(
    ("stamp", "notices"),
    [
        (
            "31/12/2025, 10:05 - ",
            [
                "Messages and calls are end-to-end encrypted. Tap to learn more.",
                "Ann hat Bo hinzugefügt",
                'Ann changed the subject to "Rent: May"',
                "Ines: <Media omitted>",
                "Ines: This message was deleted",
            ],
        ),
        (
            "[31.12.25, 10:05:09] ",
            ["Bakers: \u200eNachrichten sind verschlüsselt.", "Ines: \u200eimage omitted"],
        ),
    ],
)
def test_a_messaging_apps_notices_are_nobodys_speech(turns, stamp, notices):
    lines = PLAIN.replace("Why?", "Why? <This message was edited>").splitlines()
    for notice in notices:
        for at in (0, 2, 4):
            assert turns("".join(f"{stamp}{line}\n" for line in [*lines[:at], notice, *lines[at:]])) == SAID


@pytest.mark.parametrize(
    "stamp", ["3/3/25,\xa010:05\u202fAM - ", "3/3/25, 10:05 a. m. - ", "[3/3/25, 10:05:09] ~\u202f"]
)
def test_whatsapp_as_other_phones_write_it(turns, stamp):
    assert turns(laid_out(stamp + "{name}: {text}\n")) == SAID


def test_slacks_notices_are_set_aside(turns):
    posts = [{"type": "message", "user": name, "text": text} for name, text in SAID]
    assert (
        turns(json.dumps([{"subtype": "channel_join", "user": "Bo", "text": "Bo has joined"}, *posts]))
        == SAID
    )


CHAT = """@UTF8
@Begin
@Languages:\teng
@Participants:\tPAR Participant, EXA Ann Investigator
@ID:\teng|bakers|PAR|||||Participant|||
*PAR:\thello . \x151200_2000\x15
*EXA:\twhat is the rent ? \x1564000_65000\x15
%mor:\tpro:int|what cop|be&3S
\tdet:art|the n|rent ?
*PAR:\t&-um <nine hundred> [//] nine fifty (.) &=laughs
\t(be)cause it 0has rised [: risen] [* m] +...
@Comment:\tthe bell rings
*EXA:\t0 [=! nods] .
@End
"""


def test_talkbank_chat(saved):
    transcript = read_transcript(saved(CHAT, "t.cha"))
    assert said(transcript) == [
        ("PAR", "hello."),
        ("EXA", "what is the rent?"),
        ("PAR", "um nine hundred -- nine fifty because it rised..."),
    ]
    assert (transcript.interviewers, transcript.recording_times) == (("EXA",), ("00:00:01", "00:01:04", None))


NOSCRIBE = """<!DOCTYPE HTML PUBLIC "-//W3C//DTD HTML 4.0//EN"><html><head><meta charset="UTF-8" />
<style>p { font-size: 0.9em; }</style><meta name="audio_source" content="C:/a.mp3" /></head>
<body><div class="WordSection1"><p style="font-weight: 600">a</p>
<p><span>Transcribed with noScribe vers. 0.6<br />Audio file: C:/a.mp3<br />(Language: en)</span></p>
<p></p><p><a name="ts_4000_5000_S00">S00: <span>[00:00:04]</span> How do you order?</a></p>
<p><a name="ts_11000_12000_S01">Inês: By phone &amp;
fax,</a><a name="ts_12000_13000_//S00"> //S00: Really?</a><a name="ts_13000_14000_S01">// and
<span>[00:01:00]</span> by post.</a></p><p><a name="ts_70000_71000_S00">S00: Why?</a></p>
<p><a name="ts_80000_81000_S01">It is quick.</a></p></div></body></html>"""


def test_noscribe_html(saved):
    transcript = read_transcript(saved(NOSCRIBE, "t.html"))
    assert said(transcript) == [
        ("S00", "How do you order?"),
        ("Inês", "By phone & fax,"),
        ("S00", "Really?"),
        ("Inês", "and by post."),
        ("S00", "Why?"),
        ("Inês", "It is quick."),
    ]
    assert transcript.recording_times == ("00:00:04", "00:00:11", None, None, "00:01:10", "00:01:20")


def amazon(layout):
    items, segments = [], []
    for (name, text), start in zip(SAID, SECONDS, strict=True):
        words = [
            {"type": "pronunciation", "start_time": f"{start}.{n}", "alternatives": [{"content": word}]}
            | ({"speaker_label": name} if layout == "items" else {})
            for n, word in enumerate(text[:-1].split())
        ]
        items += [*words, {"type": "punctuation", "alternatives": [{"content": text[-1]}]}]
        label = "channel_label" if layout == "channel_labels" else "speaker_label"
        segments.append({label: name, "start_time": f"{start}.0", "transcript": text, "items": words})
    lists = {"speaker_labels": {"segments": segments}, "channel_labels": {"channels": segments}}
    more = {layout: lists.get(layout, segments)} if layout not in ("items", None) else {}
    return json.dumps(
        {"jobName": "a", "results": {"transcripts": [{"transcript": "x"}], "items": items, **more}}
    )


@pytest.mark.parametrize("layout", ["items", "speaker_labels", "channel_labels", "audio_segments"])
def test_amazon_transcribe(saved, layout):
    transcript = read_transcript(saved(amazon(layout)))
    assert (said(transcript), transcript.recording_times) == (SAID, TIMES)


def test_amazon_transcribe_without_speakers_is_refused(saved):
    with pytest.raises(InputError, match="without speakers"):
        read_transcript(saved(amazon(None)))


def test_a_guessed_encoding_is_remarked_on_and_can_be_given(saved):
    russian = read_transcript(saved("Анна: Почему вы открыли пекарню?".encode("cp1251")))
    assert said(russian) == [("Анна", "Почему вы открыли пекарню?")]
    assert "Read as Windows-1251" in russian.remarks[0]
    path = saved("Q: Dlaczego?\nA: Ulica była ładna.".encode("cp1250"))
    result = CliRunner().invoke(build_app(), ["convert", str(path), "--encoding", "windows-1250"])
    assert json.loads(result.stdout)[1]["content"] == "Ulica była ładna."
    assert "Read as" not in result.stderr
    for encoding, cause in (("utf-8", "breaks at byte"), ("klingon", "no text encoding"), ("hex", "no text")):
        with pytest.raises(InputError, match=cause):
            read_transcript(path, encoding=encoding)


def test_plain_ascii_is_no_guess(saved):
    assert "Read as" not in " ".join(read_transcript(saved(PLAIN)).remarks)
