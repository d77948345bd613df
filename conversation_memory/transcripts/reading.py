"""Chooses the reader. Content decides, since files get renamed; the suffix only breaks ties."""

import io
import os
import re
import zipfile
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ..errors import InputError
from . import exports, noscribe, tables, talkbank
from .captions import TIMING, read_captions, read_timed_lines, read_untimed
from .chat_json import read_json
from .decoding import MAX_BYTES, decode, encoding_of, naming, read_bytes
from .roles import finish
from .text import read_labelled
from .transcript import Draft, Transcript
from .word import Document

MAX_LINES = 500_000

_JSON = re.compile(r'\s*(?:\[\s*)*(?:\{\s*["}]|\]\s*$)')
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_COMMENTS = re.compile(r"(?:\s{0,99}(?://|#)[^\n]{0,999}\n){1,20}")
_COLOUR = re.compile(r"\x1b\[[\d;]{0,20}m")  # in a log of a terminal
# A large ChatGPT export comes in numbered parts.
_MEMBER = re.compile(r"word/document\d?\.xml|(?:[^/]+/)?conversations(?:-\d{1,6})?\.json")
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError, OverflowError)


def read_transcript(
    path: str | os.PathLike[str],
    *,
    interviewer: str | Iterable[str] | None = None,
    conversation: int | str | None = None,
    encoding: str | None = None,
) -> Transcript:
    """Read one conversation from a transcript file, or raise InputError with the cause.

    Args:
        path: Chat JSON or JSON Lines, ShareGPT, a ChatGPT or Claude export, Amazon Transcribe's JSON,
            CSV, TSV, WebVTT, SRT, docx, noScribe's HTML, TalkBank CHAT, or text with speaker labels.
        interviewer: The speaker or speakers who get the role `user`, in place of our guess.
        conversation: In a file that holds several, the title or number (from 1) of the one to read.
        encoding: A text file's encoding, such as "windows-1250", in place of the one that is detected.
    """
    found = read_transcripts(path, interviewer=interviewer, conversation=conversation, encoding=encoding)
    if len(found) > 1:
        raise InputError(
            f"{os.fspath(path)}: it holds {len(found):,} conversations. Choose one by number or title."
        )
    return found[0]


def read_transcripts(
    path: str | os.PathLike[str],
    *,
    interviewer: str | Iterable[str] | None = None,
    conversation: int | str | None = None,
    encoding: str | None = None,
) -> list[Transcript]:
    """`read_transcript`, for every conversation in the file. There is at least one."""
    interviewers = [interviewer] if isinstance(interviewer, str) else list(interviewer or ())
    with naming(path):
        drafts = _drafts(read_bytes(path), Path(path).suffix.lower(), encoding)
        drafts = [d for d in drafts if any(each.text.strip() or each.tool_fields for each in d.utterances)]
        if not drafts:
            raise InputError("it holds no messages.")
        if conversation is not None:
            drafts = [_choose(drafts, conversation)]
        return [finish(draft, interviewers) for draft in drafts]


def _choose(drafts: list[Draft], wanted: int | str) -> Draft:
    titled = [draft for draft in drafts if draft.title == wanted]
    if len(titled) == 1:
        return titled[0]
    if re.fullmatch(r"[0-9]{1,9}", str(wanted)) and 1 <= int(wanted) <= len(drafts):
        return drafts[int(wanted) - 1]
    problem = "several conversations have that title" if titled else "it has no such conversation"
    raise InputError(f"{problem}. Give a number from 1 to {len(drafts)}.")


def _drafts(data: bytes, suffix: str, encoding: str | None) -> list[Draft]:
    if data.startswith(b"PK\x03\x04"):
        return _from_archive(data)
    guess = encoding or encoding_of(data)
    drafts = _from_content(decode(data, guess), suffix)
    if not (encoding or data.isascii() or guess.lower().startswith("utf")):
        for draft in drafts:
            draft.remarks.append(f"Read as {guess}. If letters look wrong, import it with --encoding.")
    return drafts


def _from_content(text: str, suffix: str) -> list[Draft]:
    text = _unfenced(_COLOUR.sub("", text))
    if not text.strip():
        raise InputError("it is empty.")
    body = text[comments.end() :] if (comments := _COMMENTS.match(text)) else text
    if _JSON.match(body[:4096]) or (suffix in _JSON_SUFFIXES and body.lstrip().startswith(("[", "{"))):
        return read_json("\n" * text.count("\n", 0, len(text) - len(body)) + body)
    return _from_text(text, suffix)


def _unfenced(text: str) -> str:
    """A file that was copied from a chat, with the code fence around it."""
    first, _, rest = text.strip().partition("\n")
    return (
        "\n" + rest[:-3]
        if first.startswith("```") and rest.endswith("```") and rest.count("```") == 1
        else text
    )


def _from_text(text: str, suffix: str) -> list[Draft]:
    if text.count("\n") > MAX_LINES:
        raise InputError(f"it is too large: the limit is {MAX_LINES:,} lines. Split it into smaller files.")
    head = text.lstrip()[:4096]
    if head[:6].upper() == "WEBVTT":
        return [read_captions(text)]
    if re.match(r"<(?:!doctype|html|\?xml)", head, re.IGNORECASE):
        return [read_labelled(noscribe.labelled_text(text))]
    if talkbank.is_chat(head):
        return [talkbank.read_chat(text)]
    if ours := exports.read_markdown(text):
        return ours
    is_table = suffix in (".csv", ".tsv", ".tab")
    delimiter = tables.header_delimiter(text, anywhere=is_table)
    if not delimiter and TIMING.search(head):
        return [read_captions(text)]
    if delimiter or is_table:
        return tables.read_delimited(text, delimiter)
    captions = read_untimed(text) or read_timed_lines(text)
    return [captions or read_labelled(text, markdown=suffix in (".md", ".markdown"))]


def _from_archive(data: bytes) -> list[Draft]:
    members = _unpack(data)
    if not (word := next((name for name in members if name.endswith(".xml")), None)):
        return [draft for content in members.values() for draft in read_json(decode(content))]
    document = Document(members[word])
    if ours := exports.read_styled(list(zip(document.styles, document.blocks, strict=True))):
        return ours
    in_tables = sum(len(cell) for _, cells in document.rows for cell in cells)
    if in_tables * 2 > sum(map(len, document.blocks)):
        with suppress(InputError):  # a table may be mere layout, with labelled text inside
            drafts = tables.read_rows(document.rows)
            if (outside := sum(map(bool, document.blocks)) - len(document.rows)) > 0:
                for draft in drafts:
                    draft.remarks.append(
                        f"Read the table, and set aside the paragraphs around it ({outside:,})."
                    )
            return drafts
    return _from_text("\n\n".join(filter(None, document.blocks)), ".docx")


def _unpack(data: bytes) -> dict[str, bytes]:
    """The members that matter. Their stated sizes are not trusted, so each read is bounded too."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = [each for each in archive.infolist() if _MEMBER.fullmatch(each.filename)]
            is_workbook = "xl/workbook.xml" in archive.namelist()
            too_large = sum(each.file_size for each in members) > MAX_BYTES
            contents = {}
            for member in (
                () if too_large else sorted(members, key=lambda each: (len(each.filename), each.filename))
            ):
                # Only these two methods can be stopped partway through a block.
                if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise zipfile.BadZipFile
                with archive.open(member) as file:
                    contents[member.filename] = file.read(member.file_size + 1)
    except _ZIP_ERRORS:
        raise InputError("it is a damaged or encrypted Word document or zip archive.") from None
    if is_workbook:
        raise InputError("it is an Excel workbook. Save the sheet as CSV.")
    if not members:
        raise InputError("it is a zip archive, but neither a Word document nor a ChatGPT or Claude export.")
    if too_large:
        raise InputError(f"it is too large once unpacked: the limit is {MAX_BYTES / 1e6:g} MB.")
    return contents
