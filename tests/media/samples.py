"""Makes the files that the tests send."""

import io
import subprocess
import zipfile

from openpyxl import Workbook
from PIL import Image


def saved(thing, *args, **options):
    thing.save(file := io.BytesIO(), *args, **options)
    return file.getvalue()


def picture(colour="red", size=(64, 48), kind="JPEG", mode="RGB", **options):
    return saved(Image.new(mode, size, colour), kind, **options)


def scan(pages):
    page = Image.new("RGB", (60, 80), "blue")
    return saved(page, "PDF", save_all=True, append_images=[page] * (pages - 1))


def pdf(*pages, drawing="", trailer=""):
    kids = " ".join(f"{4 + 2 * number} 0 R" for number in range(len(pages)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}/MediaBox[0 0 595 842]>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    ]
    for text in pages:
        stream = f"BT /F 10 Tf 50 700 Td ({text}) Tj ET {drawing}"
        objects += [
            "<</Type/Page/Parent 2 0 R/Resources<</Font<</F 3 0 R>>>>"
            f"/Contents {len(objects) + 2} 0 R>>",
            f"<</Length {len(stream)}>>stream\n{stream}\nendstream",
        ]
    body, table = "%PDF-1.4\n", "0000000000 65535 f \n"
    for number, each in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{each}\nendobj\n"
    size = len(objects) + 1
    end = f"trailer<</Size {size}/Root 1 0 R{trailer}>>\nstartxref\n{len(body)}\n%%EOF"
    return f"{body}xref\n0 {size}\n{table}{end}".encode()


def locked_pdf():
    keys = f"/O<{'ab' * 32}>/U<{'cd' * 32}>"
    return pdf("Secret", trailer=f"/ID[<01><01>]/Encrypt<</Filter/Standard/V 1/R 2/P -4{keys}>>")


def archive(entries):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as zipped:
        for name, content in entries.items():
            zipped.writestr(name, content)
    return file.getvalue()


def docx(body, **parts):
    opening = '<root xmlns="http://schemas.openxmlformats.org/wordprocessingml/2006/main">'
    parts = {"document": body} | parts
    return archive({f"word/{name}.xml": f"{opening}{xml}</root>" for name, xml in parts.items()})


def paragraph(text):
    return f"<p><r><t>{text}</t></r></p>"


def xlsx(**sheets):
    """A cell is a value, or a value and its number format."""
    book = Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row, cells in enumerate(rows, 1):
            for column, cell in enumerate(cells, 1):
                written = sheet.cell(row, column, cell[0] if isinstance(cell, tuple) else cell)
                if isinstance(cell, tuple):
                    written.number_format = cell[1]
    return saved(book)


def spoken(text, voice="en-us"):
    """Real Opus in Ogg, as in a voice note."""
    wave = _run("espeak-ng", "-v", voice, "-s", "140", "--stdout", text)
    return _run("opusenc", "--quiet", "--ignorelength", "--bitrate", "32", "-", "-", input=wave)


def silence(seconds):
    raw = ("--raw", "--raw-rate", "8000", "--raw-chan", "1", "--comp", "0")
    return _run("opusenc", "--quiet", *raw, "-", "-", input=bytes(16000 * seconds))


def _run(*command, input=None):
    return subprocess.run(command, input=input, capture_output=True, check=True).stdout
