"""Finds the words that name a time, at the start or the end of a text. `when.py` reads them."""

import re
from typing import NamedTuple

#: By what it tells: "span", "repeat", "day", "clock" or "part" (of the day).
Parts = dict[str, re.Match[str]]

WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")

WEEKDAY = r"(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|mon|tues?|wed|thu(?:rs?)?|fri|sat|sun)"
AMOUNT = (
    rf"(\d{{1,4}}(?:\.\d\d?)?\s*|(?:half\s+an?|an?|{'|'.join(NUMBERS)})\s+)"
    r"(months?|sec(?:ond)?s?|min(?:ute)?s?|hours?|hrs?|days?|weeks?|[smhdw])(?![a-z])"
)
_MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|(?:nov|dec)(?:ember)?)"
)
_NTH = r"(?:the )?(?P<nth>\d\d?)(?:st|nd|rd|th)"
_NAMED = rf"(?:on )?(?:(?P<named>{WEEKDAY}),? )?"
_YEAR = r"(?:,? (?P<year>20\d\d))?"
_DAYS = rf"(?P<days>(?:weekday|weekend|{WEEKDAY})s?(?:(?:, ?| ?& ?|,? and ){WEEKDAY}s?)*)"
_AMOUNTS = rf"{AMOUNT}(?:,? ?(?:and )?{AMOUNT})*"
_PART = r"(?P<part>morning|afternoon|evening|night)"
_AT = r"(?P<at>at |@ ?)"

# In order of preference. A space stands for any white space.
_GRAMMAR = (
    ("repeat", r"(?:every|each) (?P<count>\d{1,3} ?|other |half (?:an )?)?(?P<unit>min(?:ute)?s?"
               r"|hours?|[mh])"),
    ("repeat", rf"(?:every month|monthly) on (?:{_NTH}|the last day)"),
    ("repeat", rf"(?:every|each|every week on|weekly on) {_DAYS}"),
    ("repeat", rf"(?:on )?(?=\w+(?:day|end)s\b){_DAYS}"),
    ("repeat", rf"(?:every|each) (?:day|{_PART})"),
    ("repeat", r"daily(?= at | \d|$)"),
    ("repeat", r"(?P<unknown>(?:every|each) (?:\w+ )?(?:\w*day|week|month|year|second)s?)"),
    ("span", r"in (?P<hours>\d\d?)h(?P<minutes>[0-5]\d)"),
    ("span", rf"in {_AMOUNTS}"),
    ("span", rf"{_AMOUNTS} from now"),
    ("day", r"(?:on )?(?P<year>\d{4})-(?P<month>\d\d?)-(?P<nth>\d\d?)(?:t(?=\d))?"),
    ("day", rf"{_NAMED}{_NTH}? (?:of )?{_MONTH}{_YEAR}"),
    ("day", rf"{_NAMED}{_MONTH} {_NTH}?(?! ?[ap]m\b){_YEAR}"),
    ("day", r"(?:on )?(?P<first>\d\d?)/(?P<second>\d\d?)(?:/(?P<year>20\d\d))?"),
    ("day", rf"on {_NTH}"),
    ("day", r"(?P<near>yesterday|today|tonight|tomorrow|tmrw|(?:the )?day after tomorrow)"),
    ("day", rf"(?:on )?(?:this |(?P<next>next ))?(?P<weekday>{WEEKDAY})"),
    ("clock", rf"{_AT}?(?P<word>noon|midday|midnight)"),
    ("clock", rf"{_AT}?(?P<hour>\d\d?)(?:[:.](?P<minute>\d\d))? ?(?P<half>[ap])\.?m\.?"),
    ("clock", rf"{_AT}?(?P<hour>\d\d?)(?P<h>h)(?P<minute>\d\d)?"),
    ("clock", rf"{_AT}?(?P<hour>\d\d?):(?P<minute>\d\d)(?::00)?"),
    ("span", rf"(?P<bare>)(?=\d){_AMOUNTS}"),
    ("clock", rf"{_AT}(?P<hour>\d\d?)(?:\.(?P<minute>\d\d))?(?: o'?clock)?"),
    ("clock", r"(?P<bare>)(?P<hour>\d\d?)(?:\.(?P<minute>\d\d))?"),
    ("part", rf"(?P<lead>in the |at |(?P<this>this ))?{_PART}"),
)  # fmt: skip
_END = r"(?:(?<=\dt)|(?![\w'’/-]|[:.]\d))[\s,]*"
#: After one of these, a time belongs to the text: "book a table for Friday".
_BINDING = re.compile(
    r"\b(for|of|from|to|about|until|till|before|after|since|last|past|the|an?|my|and|or)\s+$", re.I
)
_LONGEST_PHRASE = 80
#: What each part of an answer overrules, in the order in which the parts are written.
_REPLACES = {
    "span": ("repeat", "day", "clock", "part"),
    "repeat": ("day",),
    "day": ("repeat",),
    "clock": ("part",),
    "part": (),
}

# What may follow a time that was read, and would change its meaning.
ZONE = re.compile(r"((?i:UTC|GMT|[ECMP][SD]T|CES?T|BST|JST|AE[SD]T)|[EP]T|IST)\b")
MORE_TIME = re.compile(
    r"(next|this)\s+(week|month|year)\b|(and|or|from)\s+(at\s+)?\d|(until|till|except)\s"
    r"|(the\s+)?\d\d?(st|nd|rd|th)\s+at\s",
    re.I,
)
#: Left over in the text, these may belong to the time. "A table for Friday" does not.
STRAY_TIME = re.compile(
    r"(?<!\bfor )(?<!\babout )\b((mon|tues|wednes|thurs|fri|satur|sun)day(?!['’])|tomorrow(?!['’])"
    r"|tonight|(next|this) (week|month|year)|the \d\d?(st|nd|rd|th))\b"
    r"|\bevery (\w+ )?(\w*day|week|month|year|hour)s?\b|\bat \d|^and a half"
    r"|(?<!\bthe )(?<!\bto )\b\d\d?(:\d\d)? ?[ap]m\b",
    re.I,
)


class Phrase(NamedTuple):
    parts: Parts
    #: The text without it.
    rest: str


def at_start(text: str) -> Phrase:
    parts, end = _read(text, 0, leading=True)
    return Phrase(parts, text[end:].strip())


def at_end(text: str) -> Phrase:
    trimmed = text.rstrip(" .!?")
    for word in re.compile(r"(?<!\S)\S").finditer(trimmed, len(trimmed) - _LONGEST_PHRASE):
        parts, end = _read(trimmed, word.start(), leading=False)
        if parts and end == len(trimmed):
            before = trimmed[: word.start()]
            if _BINDING.search(before[-10:]):
                break
            return Phrase(parts, before.rstrip(" ,"))
    return Phrase({}, text)


def amended(first: Parts, answer: str) -> str:
    """The time that `answer` names, with what still holds of the `first`. Empty if it is none."""
    readings = (at_start(answer), at_start(f"at {answer}"))
    if not (new := next((each.parts for each in readings if not each.rest), None)):
        return ""
    dropped = {"span", *(kind for given in new for kind in _REPLACES[given])}
    parts = {kind: match for kind, match in first.items() if kind not in dropped} | new
    return " ".join(parts[kind][0].strip(" ,") for kind in _REPLACES if kind in parts)


def unpunctuated(text: str) -> str:
    """Without the closing mark or the quotes that typing on a phone puts around a few words."""
    text = re.sub(r"(?<=[^.!\s])[.!]$", "", text.strip())
    quoted = re.fullmatch(r'["“‘]([^"“”]+?)\.?["”’]', text)
    return quoted[1].strip() if quoted else text


def group(match: re.Match[str] | None, name: str) -> str:
    """In lower case; empty where this form of the part has no such group."""
    return (match.groupdict().get(name) or "").strip().lower() if match else ""


def _read(text: str, at: int, *, leading: bool) -> tuple[Parts, int]:
    parts: Parts = {}
    limit = at + 2 * _LONGEST_PHRASE
    while True:
        for kind, pattern in _GRAMMAR:
            # Compiled on first use, and cached by `re`: start-up has no time for it.
            spaced = pattern.replace(" ?", r"\s*").replace(" ", r"\s+")
            match = re.compile(f"(?:{spaced}){_END}", re.I | re.A).match(text, at, limit)
            if match and kind not in parts and _fits(kind, match, parts, leading):
                parts[kind], at = match, match.end()
                break
        else:
            return parts, at


def _fits(kind: str, match: re.Match[str], parts: Parts, leading: bool) -> bool:
    """Words that are a time only in the right company, and otherwise the user's text."""
    has_day = "day" in parts or "repeat" in parts
    if span := parts.get("span"):
        return kind == "clock" and bool(group(match, "at")) and counts_days(span)
    if kind == "span":
        is_bare = "bare" in match.re.groupindex
        return (leading and not parts) if is_bare else not has_day
    if kind == "part":
        return bool(group(match, "lead")) or (has_day and "clock" not in parts)
    if kind == "clock":
        return has_day or "bare" not in match.re.groupindex
    # "sun" and "sat" are words too.
    is_word = match[0].strip().lower() in ("sun", "sat", "wed") and not (leading or parts)
    return not has_day and not is_word


def counts_days(span: re.Match[str]) -> bool:
    units = [unit for _, unit in re.findall(AMOUNT, span[0].lower())]
    return bool(units) and all(unit.startswith(("d", "w", "mo")) for unit in units)
