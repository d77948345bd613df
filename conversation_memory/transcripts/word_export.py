"""Interviews as a Word document. Its styles tell speakers from speech, for readers and for `import`."""

import io
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime

from .exports import CUT_OFF, FOLLOW_UPS, SIMULATED, Interviews, is_simulated, speaker_line, xml_text


def write_docx(interviews: Interviews) -> bytes:
    return write_styled("Interviews", _paragraphs(interviews))


def _paragraphs(interviews: Interviews) -> Iterator[tuple[str, ...]]:
    for id, said in interviews:
        yield "Heading1", id
        if is_simulated(said):
            yield "Notice", SIMULATED
        following_up = False
        for each in said:
            if each.follow_up and not following_up:
                following_up = True
                yield "Heading2", FOLLOW_UPS
            name, details = speaker_line(each)
            yield "Speaker", name, f" ({details})"
            yield "Speech", each.content
            if each.cut_off:
                yield "Notice", CUT_OFF


def write_styled(title: str, paragraphs: Iterable[tuple[str, ...]]) -> bytes:
    """Each paragraph is a style's id and its runs of text. A speaker's first run is bold."""
    import docx  # slow to load, and only this format needs it
    from docx.enum.style import WD_STYLE_TYPE
    from docx.shared import Pt

    document = docx.Document()
    about = document.core_properties
    about.author, about.comments, about.title = "", "", title
    about.created = about.modified = datetime.now(UTC)
    for name in ("Speaker", "Speech", "Notice"):
        style = document.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        style.base_style, style.font.italic = document.styles["Normal"], name == "Notice"
    speaker = document.styles["Speaker"].paragraph_format
    speaker.keep_with_next, speaker.space_after = True, Pt(2)
    document.styles["Speech"].paragraph_format.left_indent = Pt(18)
    # Adding at the end searches the whole document each time, and a style's name all the styles.
    end = document.add_paragraph()
    for at, (style_id, *texts) in enumerate(paragraphs):
        paragraph = end.insert_paragraph_before()
        paragraph._p.style = style_id
        runs = [paragraph.add_run(xml_text(text)) for text in texts]
        if style_id == "Speaker":
            runs[0].bold = True
        elif style_id == "Heading1":
            paragraph.paragraph_format.page_break_before = at > 0
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()
