import math
from statistics import NormalDist

import pytest
from hypothesis import given
from hypothesis import strategies as st

import linreg
from linreg import pbeta, pf, pt, qf, qt
from tests.helpers import close, refused
from tests.parity import FIXTURES, read_csv

INF, NAN = math.inf, math.nan


@pytest.mark.parametrize("row", read_csv(FIXTURES / "distributions.csv"))
def test_against_50_digit_values(row):
    df1, df2, p, q, tail = (float(row[name]) for name in ("df1", "df2", "p", "quantile", "tail"))
    lower = row["lower_tail"] == "1"
    if row["kind"] == "t":
        assert pt(q, df2, lower_tail=False) == pt(-q, df2) == close(tail, 1e-12)
        assert pt(q, df2) == close(1 - tail, 1e-12)
        assert qt(p, df2, lower_tail=False) == -qt(p, df2) == close(q, 1e-11)
    elif row["kind"] == "F":
        assert pf(q, df1, df2, lower_tail=lower) == close(tail, 1e-12)
        assert pf(q, df1, df2, lower_tail=not lower) == close(1 - tail, 1e-12)
        assert qf(p, df1, df2, lower_tail=lower) == close(q, 1e-11)
    else:
        assert pbeta(q, df1, df2, lower_tail=lower) == close(tail, 1e-12)


@given(st.floats(1e-100, 1 - 1e-9), st.floats(1, 1000), st.floats(1, 1e9), st.booleans())
def test_quantile_and_distribution_function_invert_each_other(p, df1, df2, lower):
    assert pt(qt(p, df2, lower_tail=lower), df2, lower_tail=lower) == close(p, 1e-10)
    assert pf(qf(p, df1, df2, lower_tail=lower), df1, df2, lower_tail=lower) == close(p, 1e-10)


def test_f_with_two_huge_degrees_of_freedom_agrees_with_t():
    """For F on d and d degrees of freedom, √d (√F - 1/√F) / 2 is t on d."""
    df, root = 2**34, 1 - 2**-12
    assert pf(root**2, df, df) == close(pt(2**16 * (root**2 - 1) / root, df), 1e-12)


def test_the_ends_are_as_in_r():
    assert [pt(q, 3) for q in (-INF, 0, INF)] == [0, 0.5, 1]
    assert [pf(q, 3, 4) for q in (-INF, -1, 0, INF)] == [0, 0, 0, 1]
    assert [pf(q, 3, 4, lower_tail=False) for q in (0, INF)] == [1, 0]
    assert [pbeta(x, 2, 3) for x in (-INF, 0, 1, 2)] == [0, 0, 1, 1]
    assert [str(qt(p, 3)) for p in (0, 0.5, 1)] == ["-inf", "0.0", "inf"]
    assert [qf(p, 3, 4) for p in (0, 1)] == [0, INF]
    assert qf(0, 3, 4, lower_tail=False) == qt(1e-300, 0.5, lower_tail=False) == INF
    assert qf(1e-300, 1, 4) == 0


def test_infinite_degrees_of_freedom():
    assert pt(-1.3, INF) == close(NormalDist().cdf(-1.3))
    assert qt(1e-300, INF) == close(NormalDist().inv_cdf(1e-300))
    assert pf(3, 2, INF, lower_tail=False) == close(math.exp(-3))
    assert pf(1 / 3, INF, 2) == close(math.exp(-3))
    assert qf(math.exp(-3), INF, 2) == close(1 / 3)
    assert [pf(q, INF, INF) for q in (0.9, 1, 1.1)] == [0, 0.5, 1]
    assert qf(0.3, INF, INF) == 1
    assert [pbeta(0.5, *shapes) for shapes in ((INF, 1), (1, INF), (INF, INF))] == [0, 1, 1]


def test_a_shape_of_zero_is_a_point_mass_as_in_r():
    assert [pbeta(x, 0, 1) for x in (-1, 0, 0.3)] == [0, 1, 1]
    assert [pbeta(x, 1, 0) for x in (0.3, 1)] == [0, 1]
    assert [pbeta(x, 0, 0) for x in (0, 0.7, 1)] == [0.5, 0.5, 1]


@pytest.mark.parametrize("function", [pbeta, pf, qf, pt, qt])
def test_nan_gives_nan_and_bad_arguments_are_refused(function):
    good = [0.5, 2, 3][: 2 if function in (pt, qt) else 3]
    for position in range(len(good)):
        assert math.isnan(function(*good[:position], NAN, *good[position + 1 :]))
        for bad in "1", None, [1], 10**400:
            with refused("must be one number"):
                function(*good[:position], bad, *good[position + 1 :])
    with refused("positive", "-1"):
        function(*good[:-1], -1)


def test_out_of_range_is_refused():
    with refused("df", "positive"):
        pt(1, 0)
    for p in -0.1, 95:
        with refused("probability"):
            qt(p, 3)


def test_a_fraction_that_does_not_converge_raises(monkeypatch):
    monkeypatch.setattr(linreg, "_MAX_STEPS", 3)
    with refused("converge"):
        pt(1.5, 1000)
