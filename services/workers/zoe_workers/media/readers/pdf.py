"""A PDF becomes text and pictures here, since the cost of one sent whole has no known bound."""

import pypdfium2
from pypdfium2 import raw

from zoe.messages.media import MOST_PICTURES
from zoe_workers.media.content import Content, Picture, UnreadableError
from zoe_workers.media.readers.documents import ENCRYPTED
from zoe_workers.media.readers.pictures import as_picture

_PAGE_PIXELS = 1568
#: A scan may have a page number or a stamp as text.
_FEWEST_CHARACTERS = 50


def read_pdf(data: bytes) -> Content:
    try:
        document = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise UnreadableError(ENCRYPTED) from None
        raise
    document.init_forms()
    texts, drawn = [], []
    for number, page in enumerate(document):
        texts.append(page.get_textpage().get_text_bounded().replace("\r\n", "\n").strip())
        if _has_more_than(texts[-1], page):
            drawn.append(number)
        page.close()
    shown = drawn
    if len(drawn) > MOST_PICTURES:
        shown = [number for number in drawn if len(texts[number]) < _FEWEST_CHARACTERS]
    if len(shown) > MOST_PICTURES:
        raise UnreadableError(
            f"it has {len(shown)} pages of scans or pictures,"
            f" and I take up to {MOST_PICTURES}. Send fewer"
        )
    parts: list[str | Picture] = []
    for number, text in enumerate(texts):
        if text or number in shown:
            parts.append(f"[Page {number + 1}]\n{text}")
        if number in shown:
            parts.append(_render(document[number]))
    hidden = len(drawn) - len(shown)
    left_out = f"the graphics on {hidden} pages, as I look at up to {MOST_PICTURES}"
    return Content(parts, left_out if hidden else "")


def _has_more_than(text: str, page: pypdfium2.PdfPage) -> bool:
    """Pictures, charts and rules; or annotations, which hold what was filled into a form."""
    is_drawn = any(not text or each.type != raw.FPDF_PAGEOBJ_TEXT for each in page.get_objects())
    return is_drawn or raw.FPDFPage_GetAnnotCount(page) > 0


def _render(page: pypdfium2.PdfPage) -> Picture:
    return as_picture(page.render(scale=_PAGE_PIXELS / max(page.get_size())).to_pil())
