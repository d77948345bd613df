"""noScribe's HTML, as labelled text. Its anchors hold the times, and its text the names as last edited."""

import re
from html.parser import HTMLParser

from ..errors import InputError
from . import labels
from .times import clock_of

_SIGN = re.compile(r"""name=["']?(?:ts_\d{1,12}_\d|audio_source)|noScribe""")
_ANCHOR = re.compile(r"ts_(\d{1,12})_\d{1,12}(?:_/{0,2}(.*))?")
_UNSEEN = ("title", "style", "script")
_BLOCKS = ("p", "div", "h1", "h2", "h3", "li")


def labelled_text(html: str) -> str:
    if not _SIGN.search(html, 0, 65_536):
        raise InputError("it is HTML or XML, and not noScribe's. Save it as plain text.")
    page = _Page()
    try:
        page.feed(html)
    except AssertionError:  # how the parser refuses a declaration
        raise InputError("it is damaged HTML. Save it as plain text.") from None
    page.end_paragraph()
    return "\n\n".join(page.paragraphs)


class _Page(HTMLParser):
    """Collects paragraphs, each led by the time of its first anchor."""

    def __init__(self) -> None:
        super().__init__()
        self.paragraphs: list[str] = []
        self._pieces: list[str] = []
        self._anchor: re.Match[str] | None = None
        self._unseen = False
        self._names: dict[str, str] = {}  # what the text calls each of the anchors' speakers

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._unseen = tag in _UNSEEN
        if tag in _BLOCKS:
            self.end_paragraph()
        elif tag == "br":
            self._pieces.append("\n")
        elif tag == "a" and not self._anchor:
            self._anchor = _ANCHOR.fullmatch(dict(attrs).get("name") or "")

    def handle_endtag(self, tag: str) -> None:
        self._unseen = False
        if tag in _BLOCKS:
            self.end_paragraph()

    def handle_data(self, data: str) -> None:
        if not self._unseen:
            self._pieces.append(re.sub(r"\s+", " ", data))

    def end_paragraph(self) -> None:
        text, anchor = re.sub(" +", " ", "".join(self._pieces)).strip(), self._anchor
        self._pieces, self._anchor = [], None
        if anchor and any(map(str.isalnum, text)):  # and not a pause alone
            label, speaker = labels.parse(text), anchor[2]
            if speaker and label and label.style in labels.FIRM:
                self._names.setdefault(speaker, label.name)
            elif speaker:
                text = f"{self._names.get(speaker, speaker)}: {text}"
            text = f"[{clock_of(int(anchor[1]) / 1000)}] {text}"
        if text:
            self.paragraphs.append(text)
