"""Word and Excel files, which are zip archives of XML."""

import csv
import io
import re
from collections.abc import Iterator
from datetime import datetime, time
from typing import Any
from xml.etree import ElementTree
from zipfile import ZipFile

from zoe.messages.media import MEGABYTE, MOST_TEXT_BYTES
from zoe_workers.media.content import Content, UnreadableError
from zoe_workers.media.readers.documents import UNSUPPORTED

_LARGEST_UNPACKED = 100 * MEGABYTE
_WORD_BODY = re.compile(r"word/document\d*\.xml")
_WORD_MARGINS = re.compile(r"word/(header|footer|footnotes|endnotes|comments)\d*\.xml")
_GRAPHICS = re.compile(r"\w+/(media|charts|diagrams)/.")
_MARKS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-", "numPr": "- "}
#: Tracked removals, a text box's second copy, and tab stops.
_NOT_TEXT = ("del", "moveFrom", "Fallback", "tabs")


def read_office(data: bytes) -> Content:
    archive = ZipFile(io.BytesIO(data))
    names = archive.namelist()
    # ZipFile never unpacks more than an entry declares.
    if sum(entry.file_size for entry in archive.infolist()) > _LARGEST_UNPACKED:
        raise UnreadableError(f"it unpacks to over {_LARGEST_UNPACKED // MEGABYTE} MB")
    if any(map(_WORD_BODY.fullmatch, names)):
        text = "\n".join(_word_sections(archive))
    elif "xl/workbook.xml" in names:
        text = _sheets(data)
    else:
        raise UnreadableError(UNSUPPORTED)
    has_graphics = any(map(_GRAPHICS.match, names))
    return Content(
        [text], "its pictures and charts, which a PDF would show" if has_graphics else ""
    )


def _word_sections(archive: ZipFile) -> Iterator[str]:
    for pattern in (_WORD_BODY, _WORD_MARGINS):
        for match in filter(None, map(pattern.fullmatch, archive.namelist())):
            if text := _word_text(ElementTree.fromstring(archive.read(match[0]))).strip():
                yield text if pattern is _WORD_BODY else f"[{match[1].title()}]\n{text}"


def _word_text(element: ElementTree.Element) -> str:
    tag = element.tag.rpartition("}")[2]
    if tag in _NOT_TEXT:
        return ""
    if tag == "t":
        return element.text or ""
    inner = _MARKS.get(tag) or "".join(map(_word_text, element))
    if tag == "tc":
        return f"| {' '.join(inner.split())} "
    return inner + {"p": "\n", "tr": "|\n"}.get(tag, "")


def _sheets(data: bytes) -> str:
    from openpyxl import load_workbook

    # A formula has a value only if a spreadsheet program saved the file.
    values, formulas = (
        load_workbook(io.BytesIO(data), read_only=True, data_only=only) for only in (True, False)
    )
    text = io.StringIO()
    rows = csv.writer(text, lineterminator="\n")
    for pair in zip(values.worksheets, formulas.worksheets, strict=True):
        sheets: tuple[Any, Any] = pair
        for sheet in sheets:
            sheet.reset_dimensions()  # Some programs declare too few rows.
        hidden = "" if sheets[0].sheet_state == "visible" else ", hidden"
        heading = f"[Sheet: {sheets[0].title}{hidden}]\n"
        for row, written in zip(*(sheet.rows for sheet in sheets), strict=True):
            cells = [_cell(*both) for both in zip(row, written, strict=True)]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                text.write(heading)
                rows.writerow(cells)
                heading = ""
            if text.tell() > MOST_TEXT_BYTES:  # It will be refused, so the rest is not needed.
                return text.getvalue()
    return text.getvalue()


def _cell(cell: Any, written: Any) -> str:
    value = cell.value
    if value is None and cell.data_type != "str":  # "str" is a formula that gave "".
        value = getattr(written.value, "text", written.value)
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if type(value) in (int, float):
        if "%" in cell.number_format:
            return f"{value * 100:.15g}%"
        if re.fullmatch("00+", cell.number_format):  # Postcodes and the like.
            return f"{value:0{len(cell.number_format)}.0f}"
        return str(value) if isinstance(value, int) else f"{value:.15g}"
    return "" if value is None else str(value)
