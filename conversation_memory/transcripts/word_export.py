"""Interviews as a Word document. Its styles tell speakers from speech, for readers and for `import`."""

import io
from datetime import UTC, datetime

from .exports import CUT_OFF, FOLLOW_UPS, SIMULATED, Interviews, is_simulated, speaker_line, xml_text


def write_docx(interviews: Interviews) -> bytes:
    import docx  # slow to load, and only this format needs it
    from docx.enum.style import WD_STYLE_TYPE
    from docx.shared import Pt
    from docx.text.paragraph import Paragraph

    document = docx.Document()
    about = document.core_properties
    about.author, about.comments, about.title = "", "", "Interviews"
    about.created = about.modified = datetime.now(UTC)
    for name in ("Speaker", "Speech", "Notice"):
        style = document.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        style.base_style, style.font.italic = document.styles["Normal"], name == "Notice"
    speaker = document.styles["Speaker"].paragraph_format
    speaker.keep_with_next, speaker.space_after = True, Pt(2)
    document.styles["Speech"].paragraph_format.left_indent = Pt(18)
    # Adding at the end searches the whole document each time, and a style's name all the styles.
    end = document.add_paragraph()

    def add(text: str, style_id: str) -> Paragraph:
        paragraph = end.insert_paragraph_before(xml_text(text))
        paragraph._p.style = style_id
        return paragraph

    for number, (id, said) in enumerate(interviews):
        add(id, "Heading1").paragraph_format.page_break_before = number > 0
        if is_simulated(said):
            add(SIMULATED, "Notice")
        following_up = False
        for each in said:
            if each.follow_up and not following_up:
                following_up = True
                add(FOLLOW_UPS, "Heading2")
            name, details = speaker_line(each)
            line = add(name, "Speaker")
            for run in line.runs:
                run.bold = True
            line.add_run(xml_text(f" ({details})"))
            add(each.content, "Speech")
            if each.cut_off:
                add(CUT_OFF, "Notice")
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()
