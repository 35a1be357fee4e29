import functools
import math
import operator
import pickle
import random
import tracemalloc
from concurrent.futures import ProcessPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from linreg import Accumulator, anova, lm
from tests.helpers import close, numbers, refused
from tests.parity import as_rows
from tests.strategies import problems, solve_if_promised


def accumulate(formula, *chunks, weights=None):
    accumulator = Accumulator(formula, weights=weights)
    for chunk in chunks:
        accumulator.add(chunk)
    return accumulator


def merge_at_random(formula, rows, rng, weights=None):
    rows = rng.sample(rows, len(rows))
    cuts = sorted(rng.choices(range(len(rows) + 1), k=rng.randint(0, 12)))
    chunks = [rows[start:end] for start, end in zip([0, *cuts], [*cuts, len(rows)])]
    parts = [accumulate(formula, *chunks[k::4], weights=weights) for k in range(4)]
    while len(parts) > 1:
        rng.shuffle(parts)
        parts.append(parts.pop() + parts.pop())
    return parts[0].fit()


@given(problems(), st.integers())
def test_any_chunking_order_and_merge_tree_is_within_one_ulp_of_lm(problem, seed):
    formula, data, weights = problem
    solve_if_promised(*problem)
    whole = lm(formula, data, weights=weights).summary().coefficients
    merged = merge_at_random(formula, as_rows(data), random.Random(seed), weights)
    for name, (estimate, error, *_) in merged.summary().coefficients.items():
        assert abs(error - whole[name].std_error) <= math.ulp(error)
        assert abs(estimate - whole[name].estimate) <= math.ulp(max(abs(estimate), error / 1000))


@pytest.mark.parametrize(
    "formula",
    [
        "mpg ~ wt * factor(cyl)",
        "mpg ~ 0 + factor(am):factor(gear) + I(hp > 100)",
        "log(mpg) ~ relevel(factor(carb), ref = '4') + poly(wt, 2, raw = TRUE)",
        "mpg ~ . - hp",
    ],
)
@pytest.mark.parametrize("seed", range(3))
def test_levels_may_first_appear_in_any_chunk(mtcars, formula, seed):
    assert numbers(merge_at_random(formula, mtcars, random.Random(seed))) == numbers(
        lm(formula, mtcars)
    )


def test_labels_in_factor_may_look_numeric_in_one_chunk_only(small):
    rows = as_rows(small | {"k": ["10", "9", "10", "9", "9+", "9+", "9", "10"]})
    fit = accumulate("y ~ factor(k)", rows[:4], rows[4:]).fit()
    assert numbers(fit) == numbers(lm("y ~ factor(k)", rows))


def test_a_chunk_may_be_empty_or_all_missing(small):
    gaps = [[{}], [], {"y": [], "x": [], "f": []}, [{"y": 1}], {"y": [1], "x": [None], "f": [None]}]
    fit = accumulate("y ~ x + f", *gaps, small, *gaps).fit()
    assert numbers(fit) == numbers(lm("y ~ x + f", small))
    assert "(6 observations deleted" in str(fit.summary())
    assert accumulate("y ~ x", *as_rows(small), {"y": 1, "z": 2}).fit().nobs == 8
    with refused("no rows"):
        Accumulator("y ~ x").fit()


def test_a_streamed_fit_has_all_that_needs_no_rows(small):
    fit = accumulate("y ~ x + f", *as_rows(small), weights="w").fit()
    whole = lm("y ~ x + f", small, weights="w")
    call, _, *rest = str(whole.summary()).split("\n\n")
    assert str(fit.summary()) == "\n\n".join([call, *rest])
    assert (str(fit), fit.confint(), fit.vcov()) == (str(whole), whole.confint(), whole.vcov())
    assert (fit.aic(), fit.vif()) == (close(whole.aic()), whole.vif())
    assert fit.predict(small, "prediction") == whole.predict(small, "prediction")
    smaller = lm("y ~ x", small, weights="w")
    assert str(anova(fit)) + str(anova(smaller, fit)) == str(anova(whole)) + str(
        anova(smaller, whole)
    )
    for name in "fitted residuals rows predict hatvalues rstudent plot plot_diagnostics".split():
        with refused("rows were not kept"):
            getattr(fit, name)()


def test_a_zero_weight_is_not_counted_as_missing(small):
    fit = accumulate("y ~ x", *as_rows(small), weights="x > 1").fit()
    assert (fit.nobs, "deleted" in str(fit.summary())) == (7, False)


def test_a_fit_and_a_merge_are_snapshots(small):
    accumulator = accumulate("y ~ x + f", small)
    fit, merged = accumulator.fit(), accumulator + Accumulator("y~x+f")
    accumulator.add({"y": 1, "x": 50, "f": "A"})
    expected = lm("y ~ x + f", small)
    assert numbers(fit) == numbers(merged.fit()) == numbers(expected)
    assert fit.predict(small) == expected.fitted


@pytest.mark.parametrize(
    ("chunk", "words"),
    [
        ({"y": [1], "x": ["far"], "f": ["new"]}, ["'x' holds text", "numbers"]),
        ({"y": [1], "x": [1], "f": [7]}, ["'f' holds numbers", "factor()"]),
        ({"y": [1], "x": [1]}, ["no column 'f'"]),
        ([{"y": 1, "X": 1, "f": "a"}], ["Did you mean 'X'"]),
        ([{"y": 1, "x": 1, "f": "new"}] * 5000 + [{"y": 1, "x": "?", "f": "a"}], ["row 5001"]),
        ([{"y": 1, "x": 1, "f": f"n{k}"} for k in range(1998)], ["2,000 columns"]),
    ],
)
def test_a_refused_chunk_changes_nothing(small, chunk, words):
    accumulator = accumulate("y ~ x + f", small)
    before = pickle.dumps(accumulator)
    with refused(*words):
        accumulator.add(chunk)
    assert pickle.dumps(accumulator) == before


def test_what_cannot_stream_is_refused():
    for formula, word in ("y ~ poly(x, 2)", "raw = TRUE"), ("y ~ log(scale(x))", "scale()"):
        with refused("all rows", word):
            Accumulator(formula)
    with refused("as text"):
        Accumulator("y ~ x", weights=[1, 2])


def test_different_models_do_not_merge(small):
    base = Accumulator("y ~ x")
    for other in (
        Accumulator("y ~ z"),
        Accumulator("y ~ x", weights="w"),
        Accumulator("y ~ x", tol=0),
    ):
        with refused("different models"):
            base + other
    with refused("'z'"):
        accumulate("y ~ .", {"y": [1], "x": [1]}) + accumulate("y ~ .", {"y": 1, "x": 1, "z": 1})
    with refused("'z' is new"):
        accumulate("y ~ .", {"y": [1], "x": [1]}, small)
    with pytest.raises(TypeError):
        base + 1


def test_columns_may_come_in_any_order(small):
    backward = dict(reversed(small.items()))
    fit = (accumulate("y ~ (. - w)^2", small) + accumulate("y ~ (. - w)^2", backward)).fit()
    assert numbers(fit) == numbers(lm("y ~ (. - w)^2", as_rows(small) * 2))


def test_memory_does_not_grow_with_the_rows():
    def peak(count):
        tracemalloc.start()
        accumulate("y ~ x + f", ({"y": k % 7, "x": k, "f": "ab"[k % 2]} for k in range(count)))
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    assert peak(60_000) < 1.2 * peak(15_000)


def test_a_process_pool_spreads_the_work(mtcars):
    formula = "mpg ~ wt + factor(cyl)"
    with ProcessPoolExecutor(2) as pool:
        parts = pool.map(functools.partial(accumulate, formula), [mtcars[k::3] for k in range(3)])
    assert numbers(functools.reduce(operator.add, parts).fit()) == numbers(lm(formula, mtcars))
