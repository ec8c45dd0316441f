"""From a time as people type it to a moment or a repeat. It asks where it would have to guess."""

import re
from calendar import monthrange
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

from zoe.daily import phrases
from zoe.daily.phrases import MONTHS, WEEKDAYS, Parts, group
from zoe.schedule import next_slot

EXAMPLES = "in 20m, 5pm, tomorrow 9, Friday 17:00, 3 March or every weekday at 8"
_PART_HOURS = {"": 9, "morning": 9, "afternoon": 15, "evening": 19, "night": 20}
_NEAR_DAYS = {"yesterday": -1, "today": 0, "tonight": 0, "tomorrow": 1, "tmrw": 1}
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}
_FURTHEST_DAYS = 100 * 366
#: A date with no year that passed this lately is more likely a slip than next year's.
_LATELY = timedelta(days=30)


class When(NamedTuple):
    due: float
    #: The cron line, if it repeats.
    cron: str = ""
    #: What is left of the text.
    text: str = ""


class Unclear(ValueError):
    """The message is a question for the user, to which `choices` are the likely answers."""

    def __init__(self, question: str, *choices: When) -> None:
        super().__init__(question)
        self.choices = choices

    @property
    def wants_a_time(self) -> bool:
        """Otherwise the whole request has to be put another way."""
        return bool(self.choices) or str(self).endswith("?")


class PartlyRead(Unclear):
    pass


def find_when(text: str, now: datetime) -> When | None:
    """The time before or after the rest of `text`, seen from `now` in the user's zone."""
    when = _find_when(text, now)
    if when and phrases.STRAY_TIME.search(when.text):
        raise PartlyRead("I may have read only part of the time. Is it", when)
    return when


def _find_when(text: str, now: datetime) -> When | None:
    head = phrases.at_start(text.strip())
    if head.parts and phrases.ZONE.match(head.rest):
        raise Unclear(f"I read times in {now.tzinfo}. Leave the zone out, or change /timezone.")
    if head.parts and phrases.MORE_TIME.match(head.rest):
        raise Unclear(f"I can read only part of that time. Write one such as {EXAMPLES}.")
    tail = phrases.at_end(head.rest)
    first, last = head.parts.keys() - {"part"}, tail.parts.keys() - {"part"}
    has_day = first in ({"day"}, {"repeat"}) and not last - {"clock"}
    if not head.parts or (has_day and tail.parts) or (first, last) == ({"clock"}, {"repeat"}):
        parts = tail.parts | head.parts
        return _one(_readings(parts, now, tail.rest), now) if parts else None
    readings = _readings(head.parts, now, head.rest)
    if (first, last) == ({"clock"}, {"day"}):  # "at 5pm cancel dinner on Friday"
        on_that_day = _readings(tail.parts | head.parts, now, tail.rest)
        dues = {reading.due for reading in readings}
        readings += [reading for reading in on_that_day if reading.due not in dues]
    return _one(readings, now)


def read_when(text: str, now: datetime) -> When:
    """For a text that is a time and nothing else."""
    phrase = phrases.at_start(text.strip())
    if phrase.rest or not phrase.parts:
        raise Unclear(f"I can't read that time. Write one such as {EXAMPLES}.")
    return _one(_readings(phrase.parts, now, ""), now)


def read_due(text: str, now: datetime) -> str:
    """A task's due date, in ISO form, with the time of day only if one was given."""
    parts = phrases.at_start(text.strip()).parts
    is_day = parts.keys() == {"day"} or (len(parts) == 1 and _in_days(parts))
    when = read_when(f"{text} at 23:59" if is_day else text, now)
    if when.cron:
        raise Unclear("A task is due once. For something that repeats, use /remind.")
    due = datetime.fromtimestamp(when.due, now.tzinfo)
    return f"{due:%Y-%m-%d}" if is_day else f"{due:%Y-%m-%d %H:%M}"


def show_time(moment: float, now: datetime) -> str:
    at = datetime.fromtimestamp(moment, now.tzinfo)
    is_twice = at.replace(fold=0).utcoffset() != at.replace(fold=1).utcoffset()
    return f"{show_day(at.date(), now)} {at:%H:%M}" + f" {at:%Z}" * is_twice


def show_day(day: date, now: datetime) -> str:
    return f"{day:%a} {day.day} {day:%b}" + f" {day.year}" * (day.year != now.year)


def _one(readings: list[When], now: datetime) -> When:
    ahead = sorted({reading for reading in readings if reading.due > now.timestamp()})
    if not ahead:
        raise Unclear(f"{show_time(readings[-1].due, now)} has passed. When do you mean?")
    if len(ahead) > 1:
        raise Unclear("Which do you mean?", *ahead)
    return ahead[0]


def _readings(parts: Parts, now: datetime, text: str) -> list[When]:
    zone = now.tzinfo
    assert isinstance(zone, ZoneInfo)
    if "repeat" in parts:
        return [When(next_slot(cron, now.timestamp(), zone), cron, text) for cron in _crons(parts)]
    if "span" in parts and not _in_days(parts):
        return [When(now.timestamp() + _length(parts["span"])[1], text=text)]
    clock = parts.get("clock")
    if days := _days(parts, now):
        usual = now.time().replace(fold=0) if "span" in parts and not clock else None
        clocks = [usual] if usual else _clocks(parts, any_half=days == [now.date()])
        moments = [datetime.combine(day, at, zone) for day in days for at in clocks]
        if group(clock, "word") == "midnight" or (_part(parts) == "night" and clocks[0].hour < 6):
            moments = [moment + timedelta(days=1) for moment in moments]  # That day's night.
        if days == [now.date()] and len(moments) == 2 and moments[0].hour > 6 and moments[0] > now:
            del moments[1]
    else:
        usual_hour = _clocks(parts)[0]
        clocks = _clocks(parts, any_half=usual_hour <= now.time())
        today = [datetime.combine(now.date(), at, zone) for at in clocks]
        if len(today) == 2 and today[1] <= now and usual_hour.hour > 6:
            del today[1]
        moments = [at if _passes(at)[-1] > now.timestamp() else at + timedelta(1) for at in today]
    dues = [due for moment in moments for due in _passes(moment)]
    if len(parts) == 1 and group(clock, "h") and not group(clock, "at") and clock:
        hours, minutes = group(clock, "hour"), int(group(clock, "minute") or 0)
        if int(hours) <= 12 and not hours.startswith("0"):  # "2h" is a length too.
            dues.append(now.timestamp() + int(hours) * 3600 + minutes * 60)
    return [When(due, text=text) for due in dues]


def _passes(moment: datetime) -> list[float]:
    """Two for a time that a clock change repeats, and for one that it skips: either side."""
    return sorted({moment.replace(fold=fold).timestamp() for fold in (0, 1)})


def _in_days(parts: Parts) -> bool:
    span = parts.get("span")
    return bool(span and phrases.counts_days(span) and not _length(span)[1] % 86400)


def _length(span: re.Match[str]) -> tuple[int, float]:
    """In months and seconds."""
    if hours := group(span, "hours"):
        return 0, int(hours) * 3600 + int(span["minutes"]) * 60
    months, seconds = 0, 0.0
    for written, unit in re.findall(phrases.AMOUNT, span[0].lower()):
        word = written.split()[0]
        named = {"half": 0.5, "a": 1, "an": 1} | {w: n for n, w in enumerate(phrases.NUMBERS, 1)}
        count = named.get(word) or float(word)
        if not unit.startswith("mo"):
            seconds += count * _SECONDS[unit[0]]
        elif count % 1:
            raise Unclear("I count only whole months. When do you mean?")
        else:
            months += int(count)
    if months * 31 + seconds / 86400 > _FURTHEST_DAYS:
        raise Unclear("That is too far ahead. When do you mean?")
    return months, seconds


def _days(parts: Parts, now: datetime) -> list[date]:
    """Empty if no day is named."""
    today, day = now.date(), parts.get("day")
    if span := parts.get("span"):
        months, seconds = _length(span)
        return [_months_on(today, months, today.day) + timedelta(seconds=seconds)]
    if day is None:
        return [today] if group(parts.get("part"), "this") else []
    if near := group(day, "near"):
        if now.hour < 5 and near in ("tonight", "tomorrow", "tmrw"):  # The day has not yet turned.
            return [today + timedelta(_NEAR_DAYS[near] - back) for back in (1, 0)]
        return [today + timedelta(_NEAR_DAYS.get(near, 2))]
    if weekday := group(day, "weekday"):
        ahead = (WEEKDAYS.index(weekday[:3]) - today.weekday()) % 7
        if group(day, "next"):  # While this week still has one, people differ on which it is.
            is_this_week = 0 < ahead <= 6 - today.weekday()
            return [
                today + timedelta(n) for n in ([ahead, ahead + 7] * is_this_week or [ahead or 7])
            ]
        return [today + timedelta(n) for n in ([ahead] if ahead else [0, 7])]
    return _dates(day, today)


def _dates(day: re.Match[str], today: date) -> list[date]:
    month, nth = group(day, "month"), int(group(day, "nth") or 0)
    if group(day, "first"):
        pairs = {(int(day["first"]), int(day["second"])), (int(day["second"]), int(day["first"]))}
    elif month:
        pairs = {(int(month) if month.isdigit() else MONTHS.index(month[:3]) + 1, nth)}
    else:
        soon = (_months_on(today, months, nth or 1) for months in range(3))
        pairs = {next(((d.month, nth) for d in soon if d >= today and d.day == nth), (0, 0))}
    year, found = int(group(day, "year") or 0), []
    for pair in pairs:
        for candidate in [year] if year else range(today.year - 1, today.year + 5):
            with suppress(ValueError):
                if year or date(candidate, *pair) >= today - _LATELY * bool(month):
                    found.append(date(candidate, *pair))
                    break
    if not found or not 1970 < found[0].year < 3000:
        raise Unclear(f"I can't find {day[0].strip(' ,')} in the calendar. Which day do you mean?")
    if (named := group(day, "named")) and WEEKDAYS[found[0].weekday()] != named[:3]:
        raise Unclear(f"{found[0].day} {found[0]:%B} is a {found[0]:%A}. Which day do you mean?")
    return found


def _months_on(start: date, months: int, nth: int) -> date:
    year, month = divmod(start.year * 12 + start.month - 1 + months, 12)
    return date(year, month + 1, min(nth, monthrange(year, month + 1)[1]))


def _part(parts: Parts) -> str:
    tonight = "night" * (group(parts.get("day"), "near") == "tonight")
    return group(parts.get("part"), "part") or group(parts.get("repeat"), "part") or tonight


def _clocks(parts: Parts, *, any_half: bool = False) -> list[time]:
    """An hour from 7 to 11 is the morning's, unless `any_half`; one from 1 to 6 may be either."""
    clock, part = parts.get("clock"), _part(parts)
    if clock is None:
        return [time(_PART_HOURS[part])]
    if word := group(clock, "word"):
        return [time(0 if word == "midnight" else 12)]
    hour, minute, half = int(clock["hour"]), int(group(clock, "minute") or 0), group(clock, "half")
    if hour > 23 or minute > 59 or (half and not 1 <= hour <= 12):
        raise Unclear(f"{clock[0].strip(' ,')} is no time of day. When do you mean?")
    if half:
        hours = [hour % 12 + 12 * (half == "p")]
    elif hour > 12 or clock["hour"].startswith("0") or group(clock, "h"):
        hours = [hour]
    elif part:
        is_early = part == "morning" or (part == "night" and hour % 12 < 6)
        hours = [hour % 12 + 12 * (not is_early)]
    else:
        hours = [hour, hour + 12] if hour < 7 or (any_half and hour < 12) else [hour]
    return [time(hour, minute) for hour in hours]


def _crons(parts: Parts) -> list[str]:
    repeat = parts["repeat"]
    if unit := group(repeat, "unit"):
        count = group(repeat, "count") or "1"
        number = 0.5 if count.startswith("half") else 2 if count == "other" else int(count)
        minutes = int(number * _SECONDS[unit[0]] / 60)
        if len(parts) == 1 and 5 <= minutes < 60 and 60 % minutes == 0:
            return [f"*/{minutes} * * * *"]
        if len(parts) == 1 and minutes in (60, 120, 180, 240, 360, 480, 720):
            return [f"0 */{minutes // 60} * * *".replace("*/1 ", "* ")]
    nth = group(repeat, "nth")
    if unit or group(repeat, "unknown") or (nth and not 1 <= int(nth) <= 31):
        raise Unclear(
            "I can't repeat like that. Try every 30 minutes, every 2 hours, every day at 8,"
            " every Monday and Thursday at 6pm, or every month on the 1st."
        )
    monthly = "L" if nth == "31" or "last" in repeat[0].lower() else str(int(nth or 0) or "*")
    names = re.findall(rf"weekday|weekend|{phrases.WEEKDAY}", group(repeat, "days"))
    weekly = ",".join({"weekday": "mon-fri", "weekend": "sat,sun"}.get(n, n[:3]) for n in names)
    return [f"{at.minute} {at.hour} {monthly} * {weekly or '*'}" for at in _clocks(parts)]
