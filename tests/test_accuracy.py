import math
import random

import pytest
from hypothesis import given

from linreg import anova, lm
from tests import nist
from tests.exact import Exact, root, ulps
from tests.helpers import close, refused
from tests.strategies import problems, solve_if_promised


def assert_last_bit(fit, exact):
    for row, b, error in zip(
        fit.summary().coefficients.values(), exact.b, exact.errors, strict=True
    ):
        assert ulps(row.std_error, error) <= 1
        assert abs(row.estimate - float(b)) <= math.ulp(max(abs(float(b)), error / 1000))


@given(problems())
def test_coefficients_and_errors_are_within_one_ulp(problem):
    formula, data, weights = problem
    exact = solve_if_promised(*problem)
    assert_last_bit(lm(formula, data, weights=weights), exact)


@pytest.mark.parametrize("weighted", [False, True])
def test_many_blocks_and_a_factor_are_as_exact(weighted):
    rng = random.Random(1)
    x = [rng.gauss(5, 1) for _ in range(9000)]
    f = rng.choices("ab", k=len(x))
    y = [3 * v + (level == "b") + rng.gauss(0, 1e-3) for v, level in zip(x, f)]
    w = [rng.random() for _ in x] if weighted else None
    exact = Exact([[1] * len(x), x, [level == "b" for level in f]], y, w)
    assert_last_bit(lm("y ~ x + f", {"y": y, "x": x, "f": f}, weights=w), exact)


@pytest.mark.parametrize("n", [40, 300])  # few and many rows for each combination of levels
def test_factors_equal_their_indicator_columns(n):
    rng = random.Random(n)
    data = {name: [rng.random() for _ in range(n)] for name in "yxw"}
    data |= {name: rng.choices("ab", k=n) for name in "fgh"}
    indicators = data | {name: [float(v == "b") for v in data[name]] for name in "fgh"}
    fits = [lm("y ~ f * g + h * x", columns, weights="w") for columns in (data, indicators)]
    assert list(fits[0].summary().coefficients.values()) == list(
        fits[1].summary().coefficients.values()
    )
    assert fits[0].hatvalues() == close(fits[1].hatvalues())


@pytest.mark.parametrize("name", nist.PROBLEMS)
def test_nist_digits(name, outside_data):
    assert nist.correct_digits(outside_data / "nist", name) >= nist.PROBLEMS[name][1]


@pytest.mark.parametrize("step", [60, 0.001])
@pytest.mark.parametrize("weights", [None, "w"])
def test_unix_times_keep_their_digits_row_by_row(small, step, weights):
    t = [1.7e9 + step * value for value in small["x"]]
    fit = lm("y ~ t", small | {"t": t}, weights=weights)
    exact = Exact([[1] * 8, t], small["y"], small.get(weights))
    assert_last_bit(fit, exact)
    assert fit.residuals == close(list(map(float, exact.residuals)), 1e-14)
    leverages = [float(w * exact.quadratic([1, v])) for w, v in zip(exact.weights, t)]
    assert fit.hatvalues() == close(leverages, 1e-14)
    new = [t[0] + 7 * step, 0.0]
    for v, row in zip(new, fit.predict({"t": new}, "confidence")):
        assert row.fit == close(float(exact.predict([1, v])), 1e-14)
        assert row.se_fit == close(root(exact.variance * exact.quadratic([1, v])), 1e-14)
    shifted = lm("y ~ t", small | {"t": [v - t[0] for v in t]}, weights=weights)
    assert str(fit.summary()).split("Coef")[0] == str(shifted.summary()).split("Coef")[0]


def test_collinear_columns_keep_their_digits_row_by_row(small):
    years = [2000 + value for value in small["x"]]
    fit = lm("y ~ poly(year, 3, raw = TRUE)", small | {"year": years}, tol=1e-12)
    powers = [[year**k for year in years] for k in range(4)]
    exact = Exact(powers, small["y"])
    assert fit.residuals == close(list(map(float, exact.residuals)))
    assert fit.hatvalues() == close([float(exact.quadratic(row)) for row in zip(*powers)])


@pytest.mark.parametrize("power", [-1000, -660, 660, 1000])
@pytest.mark.parametrize("weight_power", [0, -250, 250])
def test_values_whose_squares_leave_the_float_range(small, power, weight_power):
    scaled = {name: [math.ldexp(v, power) for v in small[name]] for name in "xy"}
    fit = lm("y ~ x", scaled, weights=[math.ldexp(w, weight_power) for w in small["w"]])
    plain = lm("y ~ x", small, weights="w")
    assert fit.coefficients["x"] == plain.coefficients["x"]
    assert fit.residuals == close([math.ldexp(e, power) for e in plain.residuals])
    if weight_power == 0:
        assert fit.summary().coefficients["x"] == plain.summary().coefficients["x"]
        assert fit.summary().r_squared == plain.summary().r_squared
        assert fit.hatvalues() == close(plain.hatvalues())


def test_a_coefficient_beyond_the_float_range_is_refused(small):
    data = {"y": [v * 1e200 for v in small["y"]], "x": [v * 1e-200 for v in small["x"]]}
    for formula in "y ~ x", "x ~ y":
        with refused("does not fit a float", "units"):
            lm(formula, data)


def test_true_zeros_are_zero():
    x = [-0.3, -0.1, 0.0, 0.1, 0.3]
    fit = lm("y ~ x", {"x": x, "y": [0.7, 0.2, 0.9, 0.2, 0.7]})
    assert fit.coefficients["x"] == fit.vcov()["x"]["(Intercept)"] == 0
    assert anova(fit)["x"].sum_sq == fit.summary().r_squared == 0
    lone = lm("y ~ x + f", {"x": x, "y": [0.1, 0.2, 0.9, 0.3, 0.7], "f": list("aaaab")})
    assert (lone.residuals[4], lone.hatvalues()[4]) == (0, 1)


def test_an_exact_fit_between_unix_times_keeps_its_small_intercept(small):
    start = [1.7e9 + 60 * x for x in small["x"]]
    fit = lm("end ~ start", {"start": start, "end": [t + 0.5 for t in start]})
    assert (list(fit.coefficients.values()), fit.rss) == ([0.5, 1], 0)


def test_small_but_real_residuals_are_not_taken_for_zero(small):
    y = [x + 1e-12 * z for x, z in zip(small["x"], small["z"])]
    fit = lm("y ~ x", small | {"y": y})
    assert fit.rss == close(float(Exact([[1] * 8, small["x"]], y).rss), 1e-6)
    assert not fit.summary().notes


def test_aliasing_follows_tol_and_goes_left_to_right(small):
    data = small | {"near": [x + 1e-9 * z for x, z in zip(small["x"], small["z"])]}
    assert math.isnan(lm("y ~ x + near", data).coefficients["near"])
    assert math.isnan(lm("y ~ near + x", data).coefficients["x"])
    assert math.isfinite(lm("y ~ x + near", data, tol=1e-12).coefficients["near"])
    with refused("tol"):
        lm("y ~ x", small, tol=-1)


@pytest.mark.parametrize("p", [5, 60])
def test_a_chain_of_near_dependencies_that_would_lose_every_digit_is_refused(p):
    data = {f"x{j}": [(row == j - 1) * 2**20 + (row == j) for row in range(62)] for j in range(p)}
    with refused("nearly dependent"):
        lm("y ~ 0 + .", data | {"y": range(62)})


@pytest.mark.parametrize("seed", range(8))
def test_the_rank_is_never_above_the_number_of_rows(seed):
    rng = random.Random(seed)
    data = {name: [rng.random() for _ in range(3)] for name in "yabcd"}
    data["b"] = [a + 1e-9 * b for a, b in zip(data["a"], data["b"])]
    assert lm("y ~ .", data, tol=0).df_residual == 0


def test_a_factor_of_many_levels_does_not_change_which_column_is_aliased():
    rng = random.Random(4)
    data = {"y": [rng.random() for _ in range(120)], "f": [k % 40 for k in range(120)]}
    data["x"] = [(f == 39) + 1e-9 * rng.random() for f in data["f"]]
    data["z"] = [f + 1e-4 * rng.random() for f in data["f"]]
    for formula, aliased in ("y ~ x + factor(f)", ["factor(f)39"]), ("y ~ z + factor(f)", []):
        coefficients = lm(formula, data).coefficients
        assert [name for name, b in coefficients.items() if math.isnan(b)] == aliased


def test_a_column_that_is_constant_up_to_rounding_is_aliased(small):
    assert math.isnan(lm("y ~ c", small | {"c": [0.3, 0.1 + 0.2] * 4}).coefficients["c"])


@pytest.mark.parametrize("order", ["random", "sorted", "periodic", "tied"])
def test_residual_quartiles_are_exact_for_any_row_order(order):
    rng = random.Random(2)
    y = [rng.randint(0, 3 if order == "tied" else 9999) for _ in range(5001)]
    if order == "sorted":
        y.sort()
    if order == "periodic":  # every sampled row is among the smallest
        y = [v + 10_000 * (row % 12 > 0) for row, v in enumerate(y)]
    printed = str(lm("y ~ 0", {"y": y}).summary()).split("\n")[6].split()
    assert list(map(float, printed)) == sorted(y)[::1250]
