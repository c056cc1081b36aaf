"""Turns a column of numbers or dates into numbers that sort in time order."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, time
from functools import lru_cache
from numbers import Real
from typing import Any

from textkin.data.cells import text_of
from textkin.data.display import excerpt
from textkin.errors import InputError

_BEFORE_CLOCK = re.compile(r"[ ,T]+(?=\d\d?:\d\d)")
_YEAR_LAST = re.compile(r"(?<!\d)(\d\d?)\W+(\d\d?)\W+(\d+)")
_CLOCK = re.compile(
    r"(?P<hour>\d+)(?P<rest>[\d:.,]+) ?(?P<half>[AP]M)? ?(?:Z|UTC|GMT)?(?P<offset>[+-][\d:]+)?"
)
_NO_YEAR = datetime(1, 1, 1)


def parse_times(values: Sequence[Any], where: str) -> list[float | None]:
    """Numbers as they are; dates as seconds since 1970, in UTC unless they say otherwise.

    >>> parse_times(["1970-01-02", "1970-01-01T01:00+01:00", date(1970, 1, 3), ""], "times")
    [86400.0, 0.0, 172800.0, None]
    """
    cells = [float(value) if isinstance(value, Real) else text_of(value) for value in values]
    times = {cell: _number(cell) for cell in set(cells) - {""}}
    dates = sorted(str(cell) for cell, number in times.items() if number is None)
    if 0 < len(dates) < len(times):
        numbers = (str(cell) for cell, number in times.items() if number is not None)
        raise _unreadable(dates[0] if len(dates) * 2 < len(times) else min(numbers), where)
    local = []
    for text in dates:
        try:
            times[text] = _seconds(datetime.fromisoformat(text))
        except ValueError:
            local.append(text)
    day_first = _is_day_first(local, where)
    for text in local:
        try:
            times[text] = _seconds(_parse(text, day_first))
        except (ValueError, OverflowError):
            raise _unreadable(text, where) from None
    return list(map(times.get, cells))


def _number(cell: str | float) -> float | None:
    with suppress(ValueError):
        if math.isfinite(number := float(cell)):
            return number
    return None


def _seconds(moment: datetime) -> float:
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def _is_day_first(dates: list[str], where: str) -> bool:
    """Some date of the column must show the order, because dateutil would guess it."""
    days = dict.fromkeys(_BEFORE_CLOCK.split(text, maxsplit=1)[0] for text in dates)
    found = list(filter(None, map(_YEAR_LAST.search, days)))
    day_first = any(int(match[1]) > 12 for match in found)
    month_first = any(int(match[2]) > 12 for match in found)
    if found and (day_first == month_first or any(len(match[3]) != 4 for match in found)):
        raise InputError(
            f"{where} has dates such as '{excerpt(found[0][0])}' whose order of day, month and "
            "year is ambiguous. Write them as 2024-01-31."
        )
    return day_first


def _parse(text: str, day_first: bool) -> datetime:
    day, *clock = _BEFORE_CLOCK.split(text, maxsplit=1)
    return datetime.combine(_parse_day(day, day_first), _parse_clock(*clock) if clock else time())


@lru_cache(2**14)
def _parse_day(text: str, day_first: bool) -> date:
    """Cached, because dateutil is slow and a column has few distinct days."""
    from dateutil.parser import parse

    # Given dayfirst, dateutil would read 2024/9/1 as the ninth of January.
    day_first = day_first and bool(_YEAR_LAST.search(text))
    day: datetime = parse(text, default=_NO_YEAR, dayfirst=day_first)
    if day.year == _NO_YEAR.year or day.time() != time() or text.isdecimal():
        raise ValueError(text)
    return day.date()


def _parse_clock(text: str) -> time:
    """Not dateutil, which is slow on so many distinct values and ignores most names of zones."""
    if not (match := _CLOCK.fullmatch(text.upper())):
        raise ValueError(text)
    hour = int(match["hour"])
    if match["half"]:
        hour = hour % 12 + 12 * (match["half"] == "PM")
    return time.fromisoformat(f"{hour:02}{match['rest']}{match['offset'] or ''}")


def _unreadable(value: str, where: str) -> InputError:
    return InputError(
        f"{where} holds '{excerpt(value)}', which is not a time like the others. "
        "Use numbers throughout, or dates such as 2024-01-31 09:30."
    )
