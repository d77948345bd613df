"""The text of a Word document.

python-docx unpacks every part with no limit, and skips tracked insertions and content controls.
"""

from xml.parsers import expat

from ..errors import InputError
from .columns import Rows

_CHARACTERS = {"br": "\n", "cr": "\n", "tab": "\t", "noBreakHyphen": "-"}
# Deleted and moved text, tab stops, and the second copy of a text box that is kept for old readers.
_SKIPPED = frozenset(("del", "moveFrom", "pPr", "Fallback"))
_MAX_DEPTH = 200


class Document:
    """`blocks` has the paragraphs and table rows in order, and `rows` the table rows cell by cell.

    `styles` has each block's style.
    """

    def __init__(self, xml: bytes) -> None:
        self.blocks: list[str] = []
        self.styles: list[str] = []
        self.rows: Rows = []
        self._style = ""
        self._path: list[str] = []
        self._skipping = self._tables = 0
        self._pieces: list[str] = []
        self._cells: list[str] = []
        parser = expat.ParserCreate(namespace_separator=" ")
        parser.buffer_text = True
        parser.StartDoctypeDeclHandler = self._refuse_entities
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = self._text
        try:
            parser.Parse(xml, True)
        except (expat.ExpatError, LookupError, ValueError):
            raise InputError("it is a damaged Word document. Open it in Word and save it again.") from None

    def _refuse_entities(self, *_: object) -> None:
        raise expat.ExpatError

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        tag = name.rpartition(" ")[2]
        self._path.append(tag)
        if len(self._path) > _MAX_DEPTH:
            raise expat.ExpatError
        if tag == "pStyle" and self._path[-3:-1] == ["p", "pPr"] and not self._tables:
            self._style = next(iter(attributes.values()), "")
        self._skipping += tag in _SKIPPED
        self._tables += tag == "tbl"
        if tag in _CHARACTERS and not self._skipping:
            self._pieces.append(_CHARACTERS[tag])

    def _text(self, text: str) -> None:
        if self._path[-1] == "t" and not self._skipping:
            self._pieces.append(text)

    def _end(self, _: str) -> None:
        tag = self._path.pop()
        self._skipping -= tag in _SKIPPED
        self._tables -= tag == "tbl"
        if self._skipping:
            return
        if tag == "p" and self._tables:
            self._pieces.append("\n")
        elif tag == "p":
            self.blocks.append(self._take())
            self.styles.append(self._style)
            self._style = ""
        elif tag == "tc" and self._tables == 1:
            self._cells.append(self._take())
        elif tag == "tr" and self._tables == 1:
            self.rows.append((len(self.rows) + 1, self._cells))
            self.blocks.append("\t".join(filter(None, self._cells)))
            self.styles.append("")
            self._cells = []

    def _take(self) -> str:
        text, self._pieces = "".join(self._pieces).strip(), []
        return text
