"""Turns come in time order however dates are spelled, or the reader says why it cannot tell."""

from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dialkpg import InputError
from dialkpg.readers import parse_sessions
from dialkpg.readers.formats import parse_rows


def orders(*conversations):
    """For each list of dates, its rows' numbers in the order in which they are read."""
    rows = (
        f"{id_};{date};Al;{n}\n"
        for id_, dates in enumerate(conversations)
        for n, date in enumerate(dates)
    )
    found = parse_sessions(parse_rows("ticket;date;speaker;text\n" + "".join(rows), "a.csv"))
    return ["".join(turn.text for turn in session.turns) for session in found]


@given(
    st.lists(st.integers(0, 10**6), min_size=2, max_size=6, unique=True),
    st.sampled_from(
        [
            "%Y-%m-%dT%H:%M%z",
            "%a, %d %b %Y %H:%M:%S %z",
            "%a %b %d %H:%M:%S %z %Y",
            "%a %b %d %Y %H:%M:%S GMT%z (Local Time)",
            "%B %d, %Y at %I:%M %p",
            "%Y/%m/%d %H:%M",
            "%d.%m.%Y %H:%M",
            "%d-%b-%y %H:%M",
        ]
    ),
)
def test_shuffled_turns_are_sorted(minutes, spelling):
    start = datetime(2025, 12, 30, tzinfo=UTC)
    zones = [timezone(timedelta(hours=n % 9 - 4)) if "%z" in spelling else UTC for n in minutes]
    moments = [
        (start + timedelta(minutes=n)).astimezone(z) for n, z in zip(minutes, zones, strict=True)
    ]
    expected = "".join(str(minutes.index(n)) for n in sorted(minutes))
    assert orders([moment.strftime(spelling) for moment in moments]) == [expected]


@pytest.mark.parametrize(
    ("conversations", "expected"),
    [
        ([["01/02/2026", "02/01/2026"], ["13/01/2026"]], ["10", "0"]),
        ([["01/02/2026", "02/01/2026"], ["01/13/2026"]], ["01", "0"]),
        ([["2026-03-02 9:11", "2026-03-02 9:10"], ["2026-03-01 8:00"] * 2], ["10", "10"]),
        ([["2026-03-02"] * 2, ["2026-03-01"] * 2], ["01", "01"]),
        ([["23:58", "23:59", "00:01"]], ["012"]),
        ([["12:01 AM", "11:59 PM"]], ["10"]),
        ([["59:10", "1:00:05"]], ["01"]),
        ([["8 Mar 2026 1:59 EST", "8 Mar 2026 0:30 PST", "8 Mar 2026 3:00 EDT"]], ["021"]),
        ([["1772442902000", "1772442901000"]], ["10"]),
        ([["2026-03-02", "", "2026-03-03"]], ["012"]),
        ([["2026-03-03", "", "2026-03-02"]], ["210"]),
    ],
)
def test_the_whole_file_settles_the_order(conversations, expected):
    assert orders(*conversations) == expected


@pytest.mark.parametrize(
    ("dates", "cause"),
    [
        (["01/02/2026", "02/01/2026"], "whether '01/02/2026' has the day or the month first"),
        (["2026-03-02 10:00Z", "2026-03-02 09:00"], "not in one form or time zone"),
        (["2026-03-02", "2026-03-04", "", "2026-03-03"], "one of them has no date"),
        (["2026-03-02", "2026-03-04", "soon", "2026-03-03"], "'soon' is not a date"),
        (["17:00", "09:00"], "name no day"),
    ],
)
def test_an_order_that_cannot_be_told_is_refused(dates, cause):
    with pytest.raises(InputError, match=f"a.csv, line 2: .*{cause}; write the dates as"):
        orders(dates)


def test_dates_that_cannot_be_read_keep_the_order_with_a_warning(caplog):
    assert orders(["gestern", "heute"]) == ["01"]
    assert "line 2: 'gestern' is not a full date" in caplog.text
