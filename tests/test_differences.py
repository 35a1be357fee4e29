"""One test for each row of the README's table of differences from R."""

import datetime
import math

import pytest

from linreg import anova, lm
from tests.helpers import close, numbers, refused


def test_a_unix_time_gets_its_slope(small):
    fit = lm("y ~ t", small | {"t": [1.7e9 + 60 * x for x in small["x"]]})
    assert fit.coefficients["t"] == close(lm("y ~ x", small).coefficients["x"] / 60)


@pytest.mark.parametrize("weights", [None, "w"])
def test_a_constant_response_gives_exact_zeros(small, weights):
    fit = lm("y ~ x", small | {"y": [0.1] * 8}, weights=weights)
    summary = fit.summary()
    assert summary.coefficients["(Intercept)"] == (0.1, 0, math.inf, 0)
    assert summary.coefficients["x"] == close((0, 0, math.nan, math.nan))
    assert (summary.r_squared, summary.f_statistic) == close((math.nan, math.nan))
    assert fit.residuals == [0] * 8
    assert "constant" in summary.notes[0]
    assert str(summary).endswith(f"\n\nNote: {summary.notes[0]}\n")


@pytest.mark.parametrize("slope", [2, 0.1, 1 / 3])
def test_a_perfect_fit_gives_exact_zeros(small, slope):
    fit = lm("y ~ x + z", small | {"y": [slope * x for x in small["x"]]})
    summary = fit.summary()
    assert list(fit.coefficients.values()) == close([0, slope, 0], 1e-15)
    assert (fit.rss, summary.r_squared, summary.f_statistic) == (0, 1, math.inf)
    assert (fit.residuals, fit.log_likelihood()) == ([0] * 8, math.inf)
    assert all(map(math.isnan, fit.rstudent() + fit.cooks_distance()))
    assert "exactly" in summary.notes[0]


def test_a_power_outside_i_is_an_error(small):
    for formula in "y ~ x^2", "y ~ x + x**2":
        with refused("I(x^2)"):
            lm(formula, small)


def test_a_number_or_nothing_in_an_interaction_is_an_error(small):
    for formula in "y ~ x * 1", "y ~ x:(z - z)":
        with refused("does not join two terms"):
            lm(formula, small)


def test_the_response_on_the_right_is_an_error(small):
    for formula in "y ~ x + y", "y ~ x:y":
        with refused("response y is also on the right"):
            lm(formula, small)


@pytest.mark.parametrize("function", ["log", "sqrt"])
def test_a_negative_log_or_root_is_an_error(small, function):
    with refused(f"{function}(z - 1.5), row 2", "-0.5"):
        lm(f"y ~ {function}(z - 1.5)", small)


@pytest.mark.parametrize(
    "value", ["?", "N/A", "1,5", "1,200", "12%", "$5", "1 200", "1.200.000", "−3"]
)
def test_numbers_mixed_with_text_are_an_error(small, value):
    data = small | {"x": ["1", "2", value, "1", "2", value, "1", "2"]}
    with refused("column 'x', row 3", repr(value), "factor(x)"):
        lm("y ~ x", data)
    assert len(lm("y ~ factor(x)", data).coefficients) == 3


@pytest.mark.parametrize("style", ["{},5", "{},200", "{}%", "${}", "{} €", "{}.000.000"])
def test_a_whole_column_of_dressed_up_numbers_is_an_error(small, style):
    with refused("column 'x', row 1", repr(style.format(1))):
        lm("y ~ x", small | {"x": [style.format(k) for k in [1, 2] * 4]})


def test_names_and_dates_are_an_error(small):
    days = [datetime.date(2024, 1, day) for day in range(1, 9)]
    with refused("different value in every row", "toordinal", "factor(d)"):
        lm("y ~ d", small | {"d": list(map(str, days))})
    with refused("column 'd', row 1", "toordinal"):
        lm("y ~ d", small | {"d": days})
    assert len(lm("y ~ factor(d)", small | {"d": days}).coefficients) == 8


def test_spaces_around_a_label_do_not_make_a_level(small):
    fit = lm("y ~ g", small | {"g": [" Male", "Male", "Female ", "Female"] * 2})
    assert list(fit.coefficients) == ["(Intercept)", "gMale"]


def test_a_column_that_is_taken_out_is_ignored(small):
    fit = lm("y ~ . - z - f - w", small | {"z": [None, "?"] * 4})
    assert numbers(fit) == numbers(lm("y ~ x", small))
    assert fit.predict({"x": small["x"]}) == fit.fitted


def test_dot_leaves_out_a_column_with_no_name(small):
    assert numbers(lm("y ~ .", {"": range(8)} | small)) == numbers(lm("y ~ .", small))


def test_poly_drops_missing_rows_and_nested_scale_remembers(small):
    fit = lm("y ~ poly(x, 2) + I(scale(z)^2)", small | {"x": [None, *small["x"][1:]]})
    assert fit.nobs == 7
    assert fit.predict({"x": [2], "z": [1]}) == close(fit.fitted[:1])


@pytest.mark.parametrize("offset", [0, 1.7e9])
def test_a_prediction_that_the_fit_cannot_determine_is_nan(small, offset):
    x = [value + offset for value in small["x"]]
    fit = lm("y ~ x + later", small | {"x": x, "later": [value + 5 for value in x]})
    new = {"x": [offset + 4, offset + 4, 1e12], "later": [offset + 9, offset + 10, 1e12 + 5]}
    expected = lm("y ~ x", small | {"x": x}).predict(new)
    assert fit.predict(new) == close([expected[0], math.nan, expected[2]])
    assert all(map(math.isnan, fit.predict(new, "confidence")[1]))


def test_a_prediction_for_an_empty_cell_is_nan(small):
    fit = lm("y ~ f * g", small | {"g": list("uuuvvuvv")})
    assert fit.predict({"f": ["c", "c"], "g": ["u", "v"]}) == close([7.125, math.nan])


def test_a_weighted_prediction_interval_needs_weights(small):
    by_text, by_list = lm("y ~ x", small, weights="w"), lm("y ~ x", small, weights=small["w"])
    with refused("weights"):
        by_list.predict({"x": [4]}, "prediction")
    with refused("no column 'w'"):
        by_text.predict({"x": [4]}, "prediction")
    expected = by_text.predict({"x": [4], "w": [3]}, "prediction")
    assert by_list.predict({"x": [4]}, "prediction", weights=[3]) == expected


def test_fits_with_different_weights_are_not_compared(small):
    with refused("different rows or weights"):
        anova(lm("y ~ x", small), lm("y ~ x + z", small, weights="w"))
