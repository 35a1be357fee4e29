import math
import random

from hypothesis import given, settings
from hypothesis import strategies as st

from linreg import LinregError, anova, cor_test, lm
from tests.helpers import close

seeds = st.integers(0, 2**32)


def sample(seed, n=15):
    """Values with few bits, so that shifting and scaling them is exact."""
    rng = random.Random(seed)
    return {name: [rng.randint(-9999, 9999) / 64 for _ in range(n)] for name in "yxz"}


@given(seeds)
def test_row_order_does_not_matter(seed):
    data, order = sample(seed), random.Random(seed).sample(range(15), 15)
    shuffled = {name: [column[row] for row in order] for name, column in data.items()}
    assert str(lm("y ~ .", shuffled).summary()) == str(lm("y ~ .", data).summary())
    assert lm("y ~ .", shuffled).coefficients == lm("y ~ .", data).coefficients


@given(seeds, st.integers(-(10**12), 10**12), st.integers(1, 1000))
def test_shifting_and_scaling(seed, shift, factor):
    data = sample(seed)
    moved = {"x": [x + shift for x in data["x"]], "y": [y * factor for y in data["y"]]}
    before, after = lm("y ~ x + z", data), lm("y ~ x + z", data | moved)
    b0, b1, b2 = before.coefficients.values()
    expected = [factor * (b0 - b1 * shift), factor * b1, factor * b2]
    assert list(after.coefficients.values()) == close(expected, 1e-10)
    assert after.sigma == close(factor * before.sigma)
    assert after.summary().r_squared == close(before.summary().r_squared)


@given(seeds)
def test_residuals_are_orthogonal_to_the_predictors(seed):
    data = sample(seed)
    fit = lm("y ~ x + z", data)
    for column in [1.0] * 15, data["x"], data["z"]:
        bound = 1e-15 * math.hypot(*column) * math.hypot(*fit.residuals)
        assert abs(math.sumprod(column, fit.residuals)) <= bound
    assert sum(fit.hatvalues()) == close(3)


@given(seeds)
def test_f_is_t_squared_and_r_squared_is_r_squared(seed):
    data = sample(seed)
    summary, test = lm("y ~ x", data).summary(), cor_test(data["x"], data["y"])
    assert summary.f_statistic == close(summary.coefficients["x"].t_value ** 2)
    assert summary.f_p_value == close(test.p_value)
    assert summary.r_squared == close(test.estimate**2)


def use_everything(formula, data, weights=None):
    """Each call must give a result or a LinregError."""
    try:
        fit = lm(formula, data, weights=weights)
    except LinregError as error:
        assert str(error)
        return
    assert "Call:" in str(fit)
    methods = "summary confint vcov aic rstudent cooks_distance vif plot plot_diagnostics".split()
    calls = [getattr(fit, name) for name in methods]
    calls += [lambda: anova(fit), lambda: anova(fit, fit), lambda: fit.plot(interval="confidence")]
    for call in [*calls, lambda: fit.predict(data, "prediction")]:
        try:
            call()
        except LinregError as error:
            assert str(error)


PIECES = (
    "x y z f . + - * / : ^ ** ( ) ) , = == < ~ 0 1 2 1e308 2L ` 'a' \" \\ TRUE pi I( log( exp("
    " poly( scale( factor( relevel( raw ref %% %in% é"
).split()
DATA = sample(0, 8) | {"f": list("abcabcab")}


def expressions(inner):
    calls = [
        "({})",
        "-{}",
        "I({})",
        "exp({})",
        "scale({})",
        "poly({}, 2)",
        "factor({})",
        "sqrt({})",
    ]
    pairs = [f"{{}} {sign} {{}}" for sign in "+ - * / : ^ == > %%".split()]
    pairs += ["log({}, {})", "relevel({}, {})", "poly({}, {})"]
    return st.builds(str.format, st.sampled_from(calls + pairs), inner, inner)


formulas = st.recursive(st.sampled_from("x y z f . 0 1 2 'a' TRUE pi".split()), expressions)


@given(st.text() | st.lists(st.sampled_from(PIECES)).map(" ".join) | formulas, st.booleans())
@settings(max_examples=settings().max_examples * 4)
def test_any_text_as_a_formula_gives_a_fit_or_a_linreg_error(text, as_weights):
    use_everything(text, DATA)
    use_everything("y ~ x", DATA, text) if as_weights else use_everything("y ~ " + text, DATA)
    use_everything(text + " ~ x", DATA)


ODD = [None, "", "NA", "1", " 2.5 ", "TRUE", "a", "b", "inf", "1,5", "²", 10**400, 5e-324, 1.7e308]
cells = st.one_of(
    *(st.sampled_from(ODD), st.floats(), st.integers(), st.booleans(), st.text(), st.decimals()),
    *(st.fractions(), st.dates(), st.complex_numbers(), st.binary(), st.lists(st.integers())),
)
finite = st.floats(allow_nan=False, allow_infinity=False)
columns = st.one_of(
    st.lists(kind, min_size=5, max_size=5)
    for kind in (finite, finite, st.integers(0, 3), st.sampled_from(ODD), cells)
)
models = st.sampled_from(
    ["y ~ x", "y ~ 0 + x", "y ~ .", "y ~ x:z", "y ~ factor(x)", "y ~ poly(x, 2)", "y ~ scale(x)"]
)


@given(models, columns, columns, columns, st.sampled_from([None, None, "abs(z)"]))
@settings(max_examples=settings().max_examples * 4)
def test_any_cells_as_data_give_a_fit_or_a_linreg_error(formula, y, x, z, weights):
    use_everything(formula, {"y": y, "x": x, "z": z}, weights)
