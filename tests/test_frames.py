"""Real NumPy, pandas, polars and Dask objects. These skip without the `frames` group."""

import io
import math
import operator

import pytest

from linreg import Accumulator, cor_test, lm
from tests.helpers import close, numbers, refused
from tests.parity import as_rows

np = pytest.importorskip("numpy")
pd = pytest.importorskip("pandas")
pl = pytest.importorskip("polars")
bag = pytest.importorskip("dask.bag")


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_frame_is_like_its_columns(small, frame):
    small["x"][2] = small["f"][4] = None
    fit, plain = lm("y ~ .", frame(small)), lm("y ~ .", small)
    assert str(fit.summary()) == str(plain.summary())
    assert fit.predict(frame(small)) == close(plain.predict())


@pytest.mark.parametrize("dtype", ["float64", "float32", "int64", "uint8", "object", "str"])
@pytest.mark.parametrize("holder", [lambda values: values, list])
def test_numpy_numbers_keep_full_accuracy(small, dtype, holder):
    y = np.array(small["x"]) * 3 + np.array(small["z"]) * 1e-9
    data = {"y": holder(y), "x": holder(np.array(small["x"]).astype(dtype))}
    assert numbers(lm("y ~ x", data)) == numbers(lm("y ~ x", small | {"y": y.tolist()}))


@pytest.mark.parametrize("dtype", ["Int64", "Float32", "string", "boolean"])
def test_pandas_nullable_types(small, dtype):
    values = {"string": small["f"], "boolean": [True, False] * 4}.get(dtype, small["x"])
    small["x"] = [None, *values[1:]]
    frame = pd.DataFrame(small, index=range(80, 0, -10)).astype({"x": dtype})
    assert str(lm("y ~ x", frame).summary()) == str(lm("y ~ x", small).summary())


def test_numpy_booleans_and_weights(small):
    data = small | {"l": list(np.array(small["z"]) > 4)}
    fit = lm("y ~ l", data, weights=np.array(small["w"]))
    assert (
        fit.coefficients["lTRUE"]
        == lm("y ~ I(z > 4)", small, weights="w").coefficients["I(z > 4)TRUE"]
    )
    assert cor_test(np.array(small["x"]), pl.Series(small["y"])).df == 6


def test_a_categorical_keeps_its_own_order(small):
    order = ["c", "unused", "a", "b"]
    for column in pd.Categorical(small["f"], order), pl.Series(small["f"], dtype=pl.Enum(order)):
        assert list(lm("y ~ f", small | {"f": column}).coefficients) == ["(Intercept)", "fa", "fb"]
    column = pl.Series(small["f"][::-1], dtype=pl.Categorical)
    assert list(lm("y ~ 0 + f", small | {"f": column}).coefficients) == ["fa", "fb", "fc"]


def test_a_categorical_of_numbers_or_intervals_is_a_factor(small):
    fit = lm("y ~ k", small | {"k": pd.Categorical([10, 2] * 4)})
    assert list(fit.coefficients) == ["(Intercept)", "k10"]
    assert fit.predict({"k": [10.0]}) == close([5.1875])
    bins = pd.cut(pd.Series(small["x"]), [0, 5, 20])
    assert list(lm("y ~ b", small | {"b": bins}).coefficients) == ["(Intercept)", "b(5, 20]"]


def test_dates_are_refused_in_every_holder(small):
    days = np.arange(8).astype("datetime64[D]").astype("datetime64[ns]")
    for column in days, pd.Series(days), pl.Series(days), days - days[0]:
        with refused("column 'd', row 1", "convert"):
            lm("y ~ d", small | {"d": column})


def test_dot_leaves_out_row_numbers_that_pandas_named(small):
    frame = pd.read_csv(io.StringIO(pd.DataFrame(small).to_csv()))
    assert numbers(lm("y ~ .", frame)) == numbers(lm("y ~ .", small))


def test_results_go_into_a_frame(small):
    fit = lm("y ~ x", small)
    assert list(pd.DataFrame(fit.confint().to_rows())) == ["term", "lower", "upper"]
    assert list(pd.DataFrame(fit.predict(None, "confidence"))) == [
        "fit",
        "se_fit",
        "lower",
        "upper",
    ]
    assert math.isnan(fit.predict({"x": np.ma.masked_array([1.0], [True])})[0])


def summarize(rows):
    accumulator = Accumulator("y ~ x + f")
    accumulator.add(rows)
    return [accumulator]


def test_dask_spreads_the_work(small):
    parts = bag.from_sequence(as_rows(small), npartitions=4).map_partitions(summarize)
    merged = parts.fold(operator.add).compute(scheduler="processes", num_workers=2)
    assert numbers(merged.fit()) == numbers(lm("y ~ x + f", small))
