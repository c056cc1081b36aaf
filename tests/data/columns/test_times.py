from datetime import UTC, date, datetime

import pytest

from textkin.data.columns.times import parse_times
from textkin.errors import InputError


@pytest.mark.parametrize(
    "cells",
    [
        ["9", "10"],
        ["2024-01-31T23:00:00+02:00", "2024-01-31 22:00:00 UTC"],
        ["31/01/2024", "01/02/2024 09:30"],
        ["1/31/2024 11:00 AM", "1/31/2024 1:00 PM"],
        ["2024/9/1", "2024/10/1"],
        ["Dec 1, 2023", "2 January 2024"],
    ],
)
def test_times_sort_in_time_order(cells):
    earlier, later = parse_times(cells, "time")
    assert earlier < later


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%dT%H:%M:%S%z",
        "%Y-%m-%d %H:%M:%S UTC",
        "%Y/%m/%d %H:%M",
        "%d.%m.%Y %H:%M",
        "%m/%d/%Y %I:%M:%S %p",
        "%d/%b/%y %I:%M %p",
        "%B %d, %Y %H:%M",
        "%a, %d %b %Y %H:%M:%S %z",
    ],
)
def test_each_form_gives_the_same_moments(form):
    moments = [datetime(2024, 1, 31, 0, 5, tzinfo=UTC), datetime(2024, 2, 1, 13, 30, tzinfo=UTC)]
    written = [moment.strftime(form) for moment in moments]
    assert parse_times(written, "time") == [moment.timestamp() for moment in moments]


def test_a_year_first_date_is_not_turned_round_by_its_neighbours():
    assert parse_times(["31/01/2024", "2024/9/1", "2024-09"], "time")[1:] == [1725148800] * 2


def test_python_values_and_gaps():
    assert parse_times([2, 0.5, None, "3"], "times") == [2, 0.5, None, 3]
    values = [date(1970, 1, 2), datetime(1970, 1, 1, 1), "1 Jan 1970 2:00 am +0100", None]
    assert parse_times(values, "times") == [86400, 3600, 3600, None]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["01/02/2024"], "ambiguous"),
        (["Thu 01 02 2024 10:00"], "ambiguous"),
        (["31/01/2024", "01/31/2024"], "ambiguous"),
        (["31/01/24"], "ambiguous"),
        (["2024-01-01", "soon"], "soon"),
        (["2024-01-01", "2024-01-02", "7"], "'7'"),
        (["May 5"], "May 5"),
        (["09:30"], "09:30"),
        (["2024/1/1 09:30 EST"], "EST"),
    ],
)
def test_unclear_times_are_refused(cells, message):
    with pytest.raises(InputError, match=message):
        parse_times(cells, "time")
