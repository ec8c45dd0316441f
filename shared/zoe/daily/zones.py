"""Finds a time zone from its name or a city's."""

import unicodedata
from difflib import get_close_matches
from functools import cache
from importlib.resources import files

#: What people type that the zone database lacks, or has only without summer time.
_ALSO = {
    "America/Los_Angeles": "pacific,pt,pst,pdt,la,sf,san francisco,seattle,san diego,california",
    "America/Denver": "mountain,mst,mdt",
    "America/Chicago": "central,cdt,austin,dallas,houston",
    "America/New_York": "eastern,et,est,edt,nyc,new york city,boston,washington,miami,atlanta",
    "Europe/London": "uk,manchester,edinburgh",
    "Europe/Berlin": "munich,hamburg,frankfurt,germany",
    "Europe/Madrid": "barcelona",
    "Europe/Rome": "milan",
    "Europe/Zurich": "geneva",
    "Asia/Kolkata": "india,delhi,new delhi,mumbai,bangalore,bengaluru",
    "Asia/Shanghai": "china,beijing,shenzhen",
    "America/Sao_Paulo": "rio de janeiro",
    "Africa/Johannesburg": "cape town",
    "UTC": "utc,gmt",
}


class UnknownPlaceError(ValueError):
    """Its message says what to try."""

    def __init__(self, guess: str) -> None:
        hint = f"Did you mean {guess}?" if guess else "Which large city is near you?"
        super().__init__(f"I don't know that place. {hint}")
        self.guess = guess


def find_zone(text: str) -> str:
    """The zone's name. A country after a comma is left out."""
    names, wanted = _names(), _plain(text.partition(",")[0])
    if wanted in names:
        return names[wanted]
    is_offset = any(map(str.isdigit, wanted))  # GMT+1 is spelled much like GMT+0.
    close = [] if is_offset else get_close_matches(wanted[:40], names, n=1, cutoff=0.8)
    raise UnknownPlaceError(names[close[0]] if close else "")


def _plain(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text.casefold().replace("_", " "))
    words = "".join(letter for letter in letters if not unicodedata.combining(letter)).split()
    return " ".join(words).removesuffix(" time")


@cache
def _names() -> dict[str, str]:
    zones = sorted((files("tzdata") / "zones").read_text().split(), reverse=True)
    # Etc/GMT+2 is two hours behind GMT, which nobody who types "GMT+2" means.
    cities = {_plain(z.rpartition("/")[2]): z for z in zones if not z.startswith("Etc/")}
    also = {name: zone for zone, names in _ALSO.items() for name in names.split(",")}
    return {_plain(zone): zone for zone in zones} | cities | also
