"""Turns a column of numbers or dates into numbers that sort in time order."""

import math
import re
from datetime import UTC, datetime

from textkin.data.display import excerpt
from textkin.errors import InputError

_CLOCK = r"(?:[ ,T]+(\d{1,2}):(\d\d)(?::(\d\d)(?:\.\d+)?)?\s*([AaPp][Mm])?)?"
_LOCAL_DATE = re.compile(r"(\d{1,4})[/.-](\d{1,2})[/.-](\d{1,4})" + _CLOCK)
_MONTH_NAME_FORMS = [
    day + clock
    for day in (
        "%d %b %Y",
        "%d %B %Y",
        "%b %d, %Y",
        "%B %d, %Y",
        "%d-%b-%Y",
        "%d-%b-%y",
        "%d/%b/%y",
    )
    for clock in ("", " %H:%M", " %H:%M:%S", " %I:%M %p")
] + ["%a, %d %b %Y %H:%M:%S %z"]


def parse_times(cells: list[str], where: str) -> list[float]:
    """Numbers as they are; dates as seconds since 1970, in UTC unless they say otherwise.

    >>> parse_times(["1970-01-02", "1970-01-01T01:00+01:00"], "time")
    [86400.0, 0.0]
    """
    values = list(dict.fromkeys(cells))
    if "" in values:
        raise InputError(f"{where} is empty in row {cells.index('') + 1:,}. Give every row a time.")
    numbers = {value: _number(value) for value in values}
    dates = [value for value in values if numbers[value] is None]
    if dates and len(dates) < len(values):
        stray = dates[0] if len(dates) * 2 < len(values) else min(set(values) - set(dates))
        raise _unreadable(stray, where)
    day_first = _is_day_first(dates, where)
    times = {
        value: _seconds(value, day_first, where) if number is None else number
        for value, number in numbers.items()
    }
    return [times[cell] for cell in cells]


def _number(value: str) -> float | None:
    try:
        return float(value) if math.isfinite(float(value)) else None
    except ValueError:
        return None


def _is_day_first(dates: list[str], where: str) -> bool:
    found = [m for m in map(_LOCAL_DATE.fullmatch, dates) if m and len(m[1]) <= 2]
    day_first = any(int(match[1]) > 12 for match in found)
    month_first = any(int(match[2]) > 12 for match in found)
    if found and (day_first == month_first or any(len(match[3]) != 4 for match in found)):
        raise InputError(
            f"{where} has dates such as '{found[0][0]}' whose order of day, month and year is "
            "ambiguous. Write them as 2024-01-31."
        )
    return day_first


def _seconds(value: str, day_first: bool, where: str) -> float:
    try:
        moment = _moment(value, day_first)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        raise _unreadable(value, where) from None


def _moment(value: str, day_first: bool) -> datetime:
    if (match := _LOCAL_DATE.fullmatch(value)) and not re.match(
        r"\d{4}-\d\d-\d\d.\d\d:.*\d$", value
    ):
        first, second, third, hour, minute, seconds = (int(n or 0) for n in match.groups()[:6])
        if match[7]:
            hour = hour % 12 + 12 * (match[7].lower() == "pm")
        if len(match[1]) > 2:
            return datetime(first, second, third, hour, minute, seconds)
        day, month = (first, second) if day_first else (second, first)
        return datetime(third, month, day, hour, minute, seconds)
    if re.fullmatch(r"\d{4}-\d\d", value):
        value += "-01"
    if re.match(r"\d{4}", value):
        return datetime.fromisoformat(re.sub(r" ?(UTC|GMT)$", "Z", value))
    for form in _MONTH_NAME_FORMS:
        try:
            return datetime.strptime(value, form)
        except ValueError:
            continue
    raise ValueError(value)


def _unreadable(value: str, where: str) -> InputError:
    return InputError(
        f"{where} holds '{excerpt(value)}', which is not a time like the others. "
        "Use numbers throughout, or dates such as 2024-01-31 09:30."
    )
