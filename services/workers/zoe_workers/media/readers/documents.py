"""Picks a file's reader by its first bytes, and by its name only where those say nothing."""

import re
from pathlib import PurePosixPath

from zoe_workers.media.content import Content, Document, UnreadableError
from zoe_workers.tools.decoding import as_text

UNSUPPORTED = "I take PDF, docx, xlsx, pictures, audio and text files, and it is none of those"
ENCRYPTED = "it is protected by a password. Send a copy without one"

_SIGNATURES = {
    "pdf": rb"\s*%PDF-",
    "office": rb"PK\x03\x04",
    "old office": rb"\xd0\xcf\x11\xe0",
    "picture": rb"\xff\xd8\xff|\x89PNG|GIF8[79]a|RIFF....WEBP|II\*\0|MM\0\*|BM....\0\0\0\0"
    rb"|....ftyp(hei|mif1|avif)",
}
_SUFFIXES = {".pdf": "pdf", ".docx": "office", ".xlsx": "office"}
_SUFFIXES |= dict.fromkeys((".jpg", ".jpeg", ".png", ".gif", ".webp", ".heic"), "picture")


def read_document(document: Document) -> Content:
    data = document.data
    content = _read(data, _kind(document)) if data else Content([])
    if not any(not isinstance(part, str) or part.strip() for part in content.parts):
        raise UnreadableError("there is no text in it" if content.left_out else "it is empty")
    return content


def _kind(document: Document) -> str | None:
    signed = (kind for kind, start in _SIGNATURES.items() if re.match(start, document.data, re.S))
    return next(signed, _SUFFIXES.get(PurePosixPath(document.name).suffix.lower()))


def _read(data: bytes, kind: str | None) -> Content:
    match kind:
        case "pdf":
            from zoe_workers.media.readers.pdf import read_pdf

            return read_pdf(data)
        case "picture":
            from zoe_workers.media.readers.pictures import read_picture

            return read_picture(data)
        case "office":
            from zoe_workers.media.readers.office import read_office

            return read_office(data)
        case "old office":  # Office wraps an encrypted docx or xlsx in its old format.
            if "EncryptedPackage".encode("utf-16-le") in data:
                raise UnreadableError(ENCRYPTED)
            raise UnreadableError("it is in an old Office format. Save it as docx, xlsx or PDF")
    if (text := as_text(data)) is None:
        raise UnreadableError(UNSUPPORTED)
    return Content([text])
