"""How much a tool may hand to the model."""

MAX_CHARACTERS = 20_000


def bounded(text: str, advice: str) -> str:
    if len(text) <= MAX_CHARACTERS:
        return text
    return f"{text[:MAX_CHARACTERS]}\n[Cut at {MAX_CHARACTERS:,} characters. {advice}]"
