from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tonewire.transcripts import InvalidTurn
from tonewire.transcripts.times import read_time, stated_time

SEOUL, NEW_YORK = ZoneInfo("Asia/Seoul"), ZoneInfo("America/New_York")
NOW = datetime(2026, 12, 1, tzinfo=UTC)
MOMENT = datetime(2026, 3, 24, 9, 30, tzinfo=UTC)


def read(value, zone=SEOUL, order=None, received=NOW):
    return read_time(stated_time(None, value), zone, order, received)


@pytest.mark.parametrize(
    "value",
    [
        *("2026-03-24T09:30:00Z", "2026-03-24t09:30:00.000000000z", "2026-03-24 18:30", "2026-03-24 09:30:00 UTC"),
        *("2026-03-24 15:00:00+0530", "2026-03-24 04:30:00 -05", "2026-03-24T18:30:00 +09:00", "20260324T093000Z"),
        *("2026/03/24 18:30:00", "2026.3.24 18:30 KST", "24/03/2026 18:30", "3/24/2026 6:30 PM", "24.03.2026 18:30"),
        *("24/03/2026T09:30:00Z", "3/24/26, 6:30:00\u202fp.m.", "24-Mar-26 18:30", "March 24th, 2026 at 6:30pm"),
        *("Tue, 24 Mar 2026 09:30:00 GMT", "Tue Mar 24 09:30:00 +0000 2026", "Tue Mar 24 09:30:00 UTC 2026"),
        *("Tue Mar 24 2026 18:30:00 GMT+0900 (한국 표준시)", "２０２６-０３-２４ １８:３０"),
        *("2026년 3월 24일 (화) 오후 6시 30분", "26년 3월 24일 화요일 18시 30분 00초", "2026. 3. 24. 오후 6:30:00"),
        *("2026-03-24 PM 6:30", "20260324183000", 202603241830, "20260324 18:30:00", datetime(2026, 3, 24, 18, 30)),
        *(1774344600, "1774344600000", 1774344600 * 10**9, 1774344600.0),
    ],
)
def test_the_usual_spellings_give_one_moment(value):
    assert read(value) == MOMENT


@pytest.mark.parametrize(
    ("value", "options", "hint"),
    [
        ("03/04/2026 10:00", {}, "--date-order"),
        ("26.03.04 10:00", {}, "--date-order"),
        ("24/03/2026 10:00", {"order": "mdy"}, "does not fit --date-order mdy"),
        ("2026-03-24 10:00", {"zone": None}, "--timezone"),
        ("2026-03-24 10:00 CST", {}, "--timezone"),
        ("2026-11-01 01:30", {"zone": NEW_YORK}, "clocks changed"),
        ("00:01:15", {}, "sequence=COLUMN"),
        (46105.5, {}, "format a spreadsheet's column"),
        ("1.77434E+12", {}, "no epoch"),
        ("March 2026", {}, "ISO 8601"),
        ("2026-03-24 18:30 AM", {}, "ISO 8601"),
        ("2150-01-01T00:00:00Z", {}, "over a day after"),
    ],
)
def test_a_doubtful_time_is_refused_with_what_settles_it(value, options, hint):
    with pytest.raises(InvalidTurn, match=hint):
        read(value, **options)


def test_the_settings_settle_it():
    assert [read("03/04/2026 12:00 AM", UTC, order).timetuple()[1:4] for order in ("dmy", "mdy")] == [
        (4, 3, 0),
        (3, 4, 0),
    ]
    assert read("26.03.24 18:30", order="ymd") == read("2026-03-24 05:30 EDT", NEW_YORK) == MOMENT


@pytest.mark.parametrize("hour", [5, 6])
def test_a_live_turn_in_the_repeated_hour_is_placed_by_when_it_arrived(hour):
    received = datetime(2026, 11, 1, hour, 30, tzinfo=UTC)
    assert read("2026-11-01 01:30", NEW_YORK, received=received) == received


@given(
    st.datetimes(datetime(2001, 1, 1), datetime(2026, 1, 1)),
    st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%y.%m.%d", "%d-%m-%y", "%b %d, %Y", "%d %B %y", "%Y%m%d"]),
    st.sampled_from([" %H:%M:%S", " %I:%M:%S %p", "T%H:%M:%S+00:00"]),
)
def test_a_time_is_read_rightly_or_refused(moment, day, clock):
    try:
        assert read(moment.strftime(day + clock), UTC) == moment.replace(microsecond=0, tzinfo=UTC)
    except InvalidTurn as error:
        assert "--date-order" in str(error)
