"""Bytes to text, however they were saved."""

# Fewer candidates than the library knows: among all of them it misreads short Western text.
ENCODINGS = ["utf_16", "utf_32", "cp1252", "cp1251", "cp932", "gb18030"]


def as_text(data: bytes) -> str | None:
    """None for binary data."""
    try:
        # Not left to the library, which takes some valid UTF-8 for a code page.
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        from charset_normalizer import from_bytes

        match = from_bytes(data, cp_isolation=ENCODINGS).best()
        if match is None:
            return None
        text = str(match)
    return None if "\0" in text else text.replace("\r\n", "\n").replace("\r", "\n")
