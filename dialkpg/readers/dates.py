"""Dates as exports spell them, and turns in the order of their dates."""

import logging
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from itertools import pairwise
from typing import Literal, NamedTuple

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

_NUMERIC = re.compile(r"(?<![\d:./-])(\d{1,2})([./-]) ?(\d{1,2})\2 ?(\d{1,4})")
_DOTTED_CLOCK = re.compile(rf"({_DAY},? )(\d{{1,2}}(?:\.\d\d){{1,2}})")
_CLOCK_ALONE = re.compile(r"(\d{1,2}):(\d\d)(?::(\d\d))?([.,]\d+)? ?(?:([ap])\.? ?m\.?)?", re.I)
_MILLISECONDS = re.compile(r"1\d{12}(?:\.\d+)?")  # since 1970
_HOUR, _NO_YEAR = 3600, 4
_SMALLEST_DATE = 20_000  # a spreadsheet's count of days; a smaller number is no date
_LONGEST_DATE = 80  # characters
_ZONE_HOURS = frozendict(
    EST=-5, EDT=-4, CST=-6, CDT=-5, MST=-7, MDT=-6, PST=-8, PDT=-7, BST=1, CET=1, CEST=2
)
_FIX = "write the dates as 2026-03-31 09:10, or name another column with --column date=NAME"


type _First = Literal["day", "month", "year"]  # what a date of three short numbers begins with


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


def _calendar(text: str, first: _First) -> _Time | None:
    zones = [""]

    def offset(name: str | None, seconds: int | None) -> int | None:
        zones.append(name or "")
        return _ZONE_HOURS[name] * _HOUR if seconds is None and name in _ZONE_HOURS else seconds

    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        # dateutil reads "GMT+1" as POSIX does, an hour behind, and JavaScript means an hour ahead.
        text = re.sub(r"(?:GMT|UTC)(?=[+-]\d)| \([^()]*\)$", "", text)
        if dotted := _DOTTED_CLOCK.fullmatch(text):
            text = dotted[1] + dotted[2].replace(".", ":")
        is_numeric = _NUMERIC.search(text) is not None
        moment = parser.parse(
            text,
            default=datetime(_NO_YEAR, 1, 1),
            dayfirst=is_numeric and first == "day",
            yearfirst=is_numeric and first == "year",
            tzinfos=offset,
        )
    if moment.year == _NO_YEAR:
        return None
    if moment.tzinfo:
        return _Time(moment.timestamp(), "UTC")
    return _Time(moment.replace(tzinfo=UTC).timestamp(), zones[-1])


def _time(text: str, first: _First, has_hours: bool) -> _Time | None:
    if len(text := collapse(text)) > _LONGEST_DATE:
        return None
    if re.fullmatch(r"\d+(\.\d+)?", text):
        number = float(text) / (1000 if _MILLISECONDS.fullmatch(text) else 1)
        return _Time(number, "number") if number >= _SMALLEST_DATE else None
    if match := _CLOCK_ALONE.fullmatch(text):
        return _clock(match, has_hours)
    if (days := text[:5]).isdecimal() and (match := _CLOCK_ALONE.fullmatch(text, 6)):
        return _Time(int(days) + _clock(match, has_hours=False).seconds / (24 * _HOUR), "number")
    with suppress(ValueError, ArithmeticError):
        return _calendar(text, first)
    return None


def _firsts(dates: Iterable[str]) -> list[_First]:
    """What a file's numeric dates may begin with.

    In `26-03-04` the year may be at either end. It is not at one that varies far more than the
    other, since a file's days differ more than its years.
    """
    if not (numeric := list(filter(None, map(_NUMERIC.search, dates)))):
        return ["day"]
    left, middle, right = ([int(match[n]) for match in numeric] for n in (1, 3, 4))
    firsts: list[_First] = ["day"] if max(left) > 12 else []
    firsts += ["month"] if max(middle) > 12 else []
    if not firsts:  # dates with full stops never have the month first
        firsts = ["day"] if all(match[2] == "." for match in numeric) else ["day", "month"]
    are_days = max(middle) <= 12 and min(right) >= 1 and max(right) <= 31
    if not are_days or any(len(match[1]) == 1 for match in numeric):
        return firsts
    if max(left) > 31 or any(len(match[4]) == 1 for match in numeric):
        return ["year"]
    left_range, right_range = max(left) - min(left), max(right) - min(right)
    is_recent = min(left) > 12  # a smaller number is far more often a month or a day than a year
    if right_range > 2 * left_range + 1:
        return ["year"] if is_recent else [*firsts, "year"]
    return [*firsts, "year"] if is_recent and left_range <= 2 * right_range + 1 else firsts


def _readings(dates: Iterable[str]) -> dict[_First, dict[str, _Time]]:
    """The dates that can be read, in each way that their numbers allow."""
    distinct = set(dates)
    has_hours = any(date.count(":") == 2 and _CLOCK_ALONE.fullmatch(date) for date in distinct)
    return {
        first: {date: time for date in distinct if (time := _time(date, first, has_hours))}
        for first in _firsts(distinct)
    }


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
    direction. That settles day against month and year, and the order of equal times.
    """
    readings = _readings(date for _, dates in conversations for date in dates if date)
    trends = {
        way: sum(_trend(_seconds([times[d] for d in ds if d in times])) for _, ds in conversations)
        for way, times in readings.items()
    }
    usual = next(iter(readings))
    found, is_warned = [], False
    for place, dates in conversations:
        orders = {way: _order(dates, times, trends[way], place) for way, times in readings.items()}
        if other := next((way for way in orders if orders[way] != orders[usual]), None):
            unclear = (d for d in dates if readings[usual].get(d) != readings[other].get(d))
            raise InputError(
                f"{place}: the order of the turns depends on whether '{next(unclear, dates[0])}' "
                f"has the {usual} or the {other} first; {_FIX}"
            )
        unread = next((date for date in dates if date and date not in readings[usual]), None)
        if unread and len(set(dates)) > 1 and not is_warned:
            logger.warning(
                "%s: '%s' is not a full date, so check that the file lists the oldest turn first",
                place,
                unread[:_LONGEST_DATE],
            )
            is_warned = True
        found.append(orders[usual])
    return found


def in_time_order(messages: Sequence[Message], place: str) -> list[Message]:
    [order] = time_orders([(place, [message.date or "" for message in messages])])
    return [messages[n] for n in order]


def is_newest_first(dates: Sequence[str]) -> bool:
    """Whether full dates run backwards throughout, however they are read."""
    for times in _readings([*dates[:50], *dates[-50:]]).values():
        known = [times[date] for date in dates if date in times and times[date].scale != "clock"]
        if len(set(known)) < 2 or known != sorted(known, reverse=True):
            return False
    return True
