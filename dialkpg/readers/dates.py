"""Dates as exports spell them, and turns in the order of their dates."""

import logging
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from itertools import pairwise
from typing import NamedTuple

lazy from dateutil import parser

from dialkpg.errors import InputError
from dialkpg.readers.rows import Message, collapse

logger = logging.getLogger(__name__)

_SPACE = "[ \u00a0\u202f]"
_HALF_OF_DAY = rf"(?:{_SPACE}?[AaPp]\.?{_SPACE}?[Mm]\b\.?)?"
_DAY = r"\d{1,4}[./-] ?\d{1,2}[./-] ?\d{1,4}\.?"
# Patterns for the times that stand beside names in text
CLOCK = rf"\d{{1,2}}:\d\d(?::\d\d(?:[.,]\d{{1,6}})?)?{_HALF_OF_DAY}"
STAMP = rf"{_DAY}(?:T|,? ){CLOCK}(?:Z| ?[+-]\d\d:?\d\d| UTC)?"

_DAY_AND_MONTH = re.compile(r"(?<![\d:./-])(\d{1,2})([./-]) ?(\d{1,2})\2 ?\d{2,4}")
_CLOCK_ALONE = re.compile(r"(\d{1,2}):(\d\d)(?::(\d\d))?([.,]\d+)? ?(?:([ap])\.? ?m\.?)?", re.I)
_HOUR, _NO_YEAR = 3600, 4
_SMALLEST_DATE = 20_000  # a spreadsheet's count of days; a smaller number is no date
_LONGEST_DATE = 80  # characters
_ZONE_HOURS = frozendict(
    EST=-5, EDT=-4, CST=-6, CDT=-5, MST=-7, MDT=-6, PST=-8, PDT=-7, BST=1, CET=1, CEST=2
)
_FIX = "write the dates as 2026-03-31 09:10, or name another column with --column date=NAME"


class _Time(NamedTuple):
    seconds: float
    scale: str  # "UTC", "clock", "number", an unknown zone's name, or "" for a local time


def iso_date(epoch: str | None) -> str | None:
    """Seconds since 1970 as a reader of the evidence would want them. Other text is kept."""
    try:
        return datetime.fromtimestamp(int(float(epoch or "")), UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    except ValueError, OverflowError, OSError:
        return epoch


def _clock(match: re.Match[str], has_hours: bool) -> _Time:
    """Beside 1:00:05, the time 59:10 is minutes and seconds."""
    first, second, third, fraction, half = match.groups()
    hours = int(first) % 12 + 12 * (half.lower() == "p") if half else int(first)
    seconds = hours * _HOUR + int(second) * 60 + int(third or 0)
    is_minutes = has_hours and not (third or half)
    return _Time(seconds / (60 if is_minutes else 1) + float(f"0.{(fraction or '')[1:]}"), "clock")


def _calendar(text: str, day_first: bool) -> _Time | None:
    zones = [""]

    def offset(name: str | None, seconds: int | None) -> int | None:
        zones.append(name or "")
        return _ZONE_HOURS[name] * _HOUR if seconds is None and name in _ZONE_HOURS else seconds

    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        # dateutil reads "GMT+1" as POSIX does, an hour behind, and JavaScript means an hour ahead.
        text = re.sub(r"(?:GMT|UTC)(?=[+-]\d)| \([^()]*\)$", "", text)
        day_first = day_first and _DAY_AND_MONTH.search(text) is not None
        start = datetime(_NO_YEAR, 1, 1)
        moment = parser.parse(text, default=start, dayfirst=day_first, tzinfos=offset)
    if moment.year == _NO_YEAR:
        return None
    if moment.tzinfo:
        return _Time(moment.timestamp(), "UTC")
    return _Time(moment.replace(tzinfo=UTC).timestamp(), zones[-1])


def _time(text: str, day_first: bool, has_hours: bool) -> _Time | None:
    if len(text := collapse(text)) > _LONGEST_DATE:
        return None
    if re.fullmatch(r"\d+(\.\d+)?", text):
        return _Time(float(text), "number") if float(text) >= _SMALLEST_DATE else None
    if match := _CLOCK_ALONE.fullmatch(text):
        return _clock(match, has_hours)
    if (days := text[:5]).isdecimal() and (match := _CLOCK_ALONE.fullmatch(text, 6)):
        return _Time(int(days) + _clock(match, has_hours=False).seconds / (24 * _HOUR), "number")
    with suppress(ValueError, ArithmeticError):
        return _calendar(text, day_first)
    return None


def _readings(dates: Iterable[str]) -> list[dict[str, _Time]]:
    """The dates that can be read: once, or twice if day and month could stand either way round."""
    distinct = set(dates)
    numeric = list(filter(None, map(_DAY_AND_MONTH.search, distinct)))
    orders = [True] if any(int(match[1]) > 12 for match in numeric) else []
    orders += [False] if any(int(match[3]) > 12 for match in numeric) else []
    if not orders:  # dates with full stops have the day first, in every country
        orders = [True] if all(match[2] == "." for match in numeric) else [True, False]
    has_hours = any(date.count(":") == 2 and _CLOCK_ALONE.fullmatch(date) for date in distinct)
    return [
        {date: time for date in distinct if (time := _time(date, day_first, has_hours))}
        for day_first in orders
    ]


def _seconds(times: Sequence[_Time]) -> list[float]:
    """Times without a day that lie on both sides of midnight are one night's."""
    seconds = [time.seconds for time in times]
    if times and all(time.scale == "clock" for time in times):
        night = [s + 24 * _HOUR * (s < 12 * _HOUR) for s in seconds]
        if max(night) - min(night) <= 6 * _HOUR:
            return night
    return seconds


def _trend(seconds: Sequence[float]) -> int:
    """Steps forward in time, less steps back."""
    return sum((a < b) - (a > b) for a, b in pairwise(seconds))


def _doubt(dates: Sequence[str], times: Mapping[str, _Time]) -> str | None:
    """Why dates that are out of order cannot simply be sorted."""
    known = sorted((date for date in dates if date in times), key=lambda date: times[date])
    for a, b in pairwise(known):
        scales = {times[a].scale, times[b].scale}
        is_near = times[b].seconds - times[a].seconds < 24 * _HOUR
        if len(scales) > 1 and (is_near or scales & {"clock", "number"}):
            return f"'{a}' and '{b}' are not in one form or time zone"
    seconds = _seconds([times[date] for date in known])
    if times[known[0]].scale == "clock" and max(seconds) - min(seconds) > 6 * _HOUR:
        return f"'{known[0]}' and '{known[-1]}' name no day"
    return None


def _order(dates: Sequence[str], times: Mapping[str, _Time], trend: int, place: str) -> list[int]:
    """`trend` is the whole file's, for turns that all have one time."""
    seconds = _seconds([times[date] for date in dates if date in times])
    is_backwards = len(seconds) > 1 and (_trend(seconds) or trend * (len(set(seconds)) == 1)) < 0
    order = list(range(len(dates)))[:: -1 if is_backwards else 1]
    if seconds == sorted(seconds):
        return order
    doubt = _doubt(dates, times)
    if not doubt and len(seconds) == len(dates):
        return sorted(order, key=seconds.__getitem__)
    if not doubt and seconds == sorted(seconds, reverse=True):
        return order
    unread = next((date for date in dates if date not in times), "")
    cause = doubt or (f"'{unread}' is not a date" if unread else "one of them has no date")
    raise InputError(f"{place}: the turns are not in time order, and {cause}; {_FIX}")


def time_orders(conversations: Sequence[tuple[str, Sequence[str]]]) -> list[list[int]]:
    """For each place and its turns' dates, the turns' indices in time order.

    The conversations are one file's, which spells its dates in one way and lists its turns in one
    direction. That settles day against month, and the order of turns with equal times.
    """
    readings = _readings(date for _, dates in conversations for date in dates if date)
    trends = [
        sum(_trend(_seconds([times[d] for d in ds if d in times])) for _, ds in conversations)
        for times in readings
    ]
    found, is_warned = [], False
    for place, dates in conversations:
        first, *others = (_order(dates, *r, place) for r in zip(readings, trends, strict=True))
        if others and others != [first]:
            unclear = next((d for d in dates if readings[0].get(d) != readings[1].get(d)), dates[0])
            raise InputError(
                f"{place}: the order of the turns depends on whether '{unclear}' has the day or "
                f"the month first; {_FIX}"
            )
        unread = next((date for date in dates if date and date not in readings[0]), None)
        if unread and len(set(dates)) > 1 and not is_warned:
            logger.warning(
                "%s: '%s' is not a full date, so check that the file lists the oldest turn first",
                place,
                unread[:_LONGEST_DATE],
            )
            is_warned = True
        found.append(first)
    return found


def in_time_order(messages: Sequence[Message], place: str) -> list[Message]:
    [order] = time_orders([(place, [message.date or "" for message in messages])])
    return [messages[n] for n in order]


def is_newest_first(dates: Sequence[str]) -> bool:
    """Whether full dates run backwards throughout, however they are read."""
    for times in _readings([*dates[:50], *dates[-50:]]):
        known = [times[date] for date in dates if date in times and times[date].scale != "clock"]
        if len(set(known)) < 2 or known != sorted(known, reverse=True):
            return False
    return True
