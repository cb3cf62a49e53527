import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from quarterdeck.model.errors import Invalid
from quarterdeck.model.limits import RULES, parse, spell


@pytest.mark.parametrize(
    ("name", "written", "value"),
    [
        *(("run.tokens", written, 1_500_000) for written in ("1.5M", "1.5 m", "1,500,000", "1500k", 1.5e6)),
        *(("run.cost", written, 0.5) for written in ("0.50", " $0.5 ")),
        *(("run.time", written, 5400) for written in ("90m", "1.5H", "90 min", "5400")),
        ("issue.runs", "0", 0),
        ("hops", "None", None),
    ],
)
def test_values_are_read_as_people_write_them(name, written, value):
    assert parse(name, written) == value


@pytest.mark.parametrize(
    ("name", "written", "complaint"),
    [
        ("run.cost", "1,50", "like 20 or 0.50"),
        ("run.time", "2 weeks", "like 90s"),
        ("run.time", 0, "more than 0"),
        ("run.tokens", -1, "between 0 and"),
        ("run.tokens", float("nan"), "between 0 and"),
        ("hops", "1.5", "whole number"),
        ("retries", "none", "cannot be lifted"),
        ("run.money", "1", "no limit 'run.money'"),
    ],
)
def test_other_values_are_refused(name, written, complaint):
    with pytest.raises(Invalid, match=complaint):
        parse(name, written)


@settings(derandomize=True, database=None, deadline=None)
@given(st.sampled_from(list(RULES)), st.integers(1, 10**7))
def test_a_spelt_value_reads_back(name, value):
    assert parse(name, spell(name, value)) == pytest.approx(value, rel=0.005)
