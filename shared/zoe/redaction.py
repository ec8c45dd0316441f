"""Keeps this process's secrets out of logs, events and replies."""

_SHORTEST = 8  # Masking a shorter value would garble ordinary words.
_secrets: set[str] = set()


def keep_secret(value: str | None) -> None:
    if value and len(value) >= _SHORTEST:
        _secrets.add(value)


def redact(text: str) -> str:
    for secret in _secrets:
        text = text.replace(secret, "[secret]")
    return text
