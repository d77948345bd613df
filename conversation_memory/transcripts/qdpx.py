"""Interviews as a REFI-QDA project: a zip of `project.qde` and one text for each interview."""

import io
import re
import uuid
import zipfile
from collections import Counter
from datetime import UTC, datetime
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from .exports import CUT_OFF, FOLLOW_UPS, SIMULATED, Interviews, Spoken, is_simulated, xml_text

_PROGRAM = "conversation-memory"
_CODES = {
    "Interviewer": "What the interviewer said.",
    "Respondent": "What a respondent said.",
    "Simulated respondent": "What a model said, playing a respondent.",
    "Follow-up": "Asked after the interview and answered by a model. Not the respondent's words.",
}
_NOT_IN_FILE_NAMES = re.compile(r'[\\/:*?"<>|]')  # QualCoder saves each source under its name


def write_qdpx(interviews: Interviews) -> bytes:
    project, file = _Project(), io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for id, said in interviews:
            text, spans = _text(said)
            archive.writestr(f"sources/{project.add(id, spans, is_simulated(said))}.txt", text)
        archive.writestr("project.qde", project.xml())
    return file.getvalue()


def _text(said: list[Spoken]) -> tuple[str, list[tuple[str, int, int]]]:
    """The text, and each message's code with its start and end, in code points."""
    pieces = [f"{SIMULATED}\n\n"] if is_simulated(said) else []
    spans, length, following_up = [], sum(map(len, pieces)), False
    for each in said:
        heading = f"{FOLLOW_UPS}\n\n" if each.follow_up and not following_up else ""
        following_up = each.follow_up
        label = " ".join(f"{each.name or each.role.title()}: {f'[{each.time}]' if each.time else ''}".split())
        # Programs that code by speaker look for a name at the start of a line, so speech is indented.
        lead, words = xml_text(f"{heading}{label} "), re.sub(r"\n(?=.)", "\n    ", xml_text(each.content))
        spans.append((_code(each), length + len(lead), length + len(lead) + len(words)))
        pieces.append(f"{lead}{words}\n\n" + f"    [{CUT_OFF}]\n\n" * each.cut_off)
        length += len(pieces[-1])
    return "".join(pieces), spans


def _code(said: Spoken) -> str:
    if said.follow_up:
        return "Follow-up"
    return (
        "Interviewer" if said.role == "user" else "Simulated respondent" if said.simulated else "Respondent"
    )


def _add(parent: Element, tag: str, **attributes: str) -> tuple[Element, str]:
    guid = str(uuid.uuid4())
    return SubElement(parent, tag, attributes, guid=guid), guid


class _Project:
    """`project.qde`. The schema fixes the order of each element's children."""

    def __init__(self) -> None:
        self._root = root = Element("Project", xmlns="urn:QDA-XML:project:1.0", name="Interviews")
        _, user = _add(SubElement(root, "Users"), "User", name=_PROGRAM)
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        root.attrib.update(origin=_PROGRAM, creatingUserGUID=user, creationDateTime=now)
        self._made = {"creatingUser": user, "creationDateTime": now}
        self._codebook = SubElement(SubElement(root, "CodeBook"), "Codes")
        variables = SubElement(root, "Variables")
        _, self._simulated = _add(variables, "Variable", name="Simulated", typeOfVariable="Boolean")
        self._cases, self._sources = SubElement(root, "Cases"), SubElement(root, "Sources")
        self._codes: dict[str, str] = {}
        self._names: Counter[str] = Counter()
        self._code("Interviewer")  # a codebook may not be empty

    def add(self, id: str, spans: list[tuple[str, int, int]], simulated: bool) -> str:
        """Returns the source's guid, which names its text."""
        name = _NOT_IN_FILE_NAMES.sub("_", xml_text(id)) + " (simulated)" * simulated
        self._names[name.casefold()] += 1
        name += f" ({uses})" if (uses := self._names[name.casefold()]) > 1 else ""
        source, guid = _add(self._sources, "TextSource", name=name, **self._made)
        source.set("plainTextPath", f"internal://{guid}.txt")
        for code, start, end in spans:
            place = {"startPosition": str(start), "endPosition": str(end)}
            selection, _ = _add(source, "PlainTextSelection", name=code, **place, **self._made)
            SubElement(_add(selection, "Coding", **self._made)[0], "CodeRef", targetGUID=self._code(code))
        case, _ = _add(self._cases, "Case", name=name)
        value = SubElement(case, "VariableValue")
        SubElement(value, "VariableRef", targetGUID=self._simulated)
        SubElement(value, "BooleanValue").text = str(simulated).lower()
        SubElement(case, "SourceRef", targetGUID=guid)
        return guid

    def xml(self) -> bytes:
        indent(self._root)
        return bytes(tostring(self._root, encoding="utf-8", xml_declaration=True))

    def _code(self, name: str) -> str:
        if name not in self._codes:
            code, self._codes[name] = _add(self._codebook, "Code", name=name, isCodable="true")
            SubElement(code, "Description").text = _CODES[name]
        return self._codes[name]
