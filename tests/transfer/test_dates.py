import pytest

from quarterdeck.hub.transfer import dates
from quarterdeck.model.errors import Invalid


@pytest.mark.parametrize(
    "spelling",
    [
        "2026-03-14T15:05:00Z",
        "2026-03-15T00:05:00+09:00",
        "2026-03-14 15:05:00 UTC",
        "2026/03/14 15:05",
        "14/Mar/26 3:05 PM",
        "14.03.2026 15:05",
        "14/03/26 15:05",
        "3/14/2026 3:05\u202fPM",
        "March 14, 2026 3:05 PM",
        "Sun Mar 15 2026 00:05:00 GMT+0900 (Korean Standard Time)",
        "2026. 3. 14. 오후 3:05",
        "2026年3月14日 15:05",
        "46095.6284722",
    ],
)
def test_spellings_of_one_moment(spelling):
    assert dates.moment(spelling, dates.order_shown_by([spelling])) == "2026-03-14T15:05:00.000000Z"


def test_one_date_settles_the_order_of_the_others():
    assert str(dates.day("03/04/2026", dates.order_shown_by(["03/04/2026", "13/04/2026"]))) == "2026-04-03"
    assert str(dates.day("03/04/2026", dates.order_shown_by(["2026-04-13", "04/13/2026"]))) == "2026-03-04"
    assert str(dates.day("2026/03/04", "day_first")) == "2026-03-04"


@pytest.mark.parametrize(
    ("value", "order", "cause"),
    [
        ("03/04/2026", None, "day or the month first"),
        ("04/13/2026", "day_first", "which are day first"),
        ("March 2026", None, "not a whole date"),
        ("14 Mar", None, "not a whole date"),
        ("2026-02-30", None, "not a whole date"),
        ("0001-01-01T00:00+09:00", None, "not a whole date"),
        ("2026-03-14 15:05 CST", None, "CST can mean several"),
    ],
)
def test_what_is_not_certain_is_refused(value, order, cause):
    with pytest.raises(Invalid, match=cause):
        dates.moment(value, order)
