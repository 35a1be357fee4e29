"""What the stored R answers do not reach: options, gaps, and results as Python objects."""

import copy
import csv
import io
import json
import math
import pickle
from collections.abc import Mapping

import pytest

from linreg import anova, cor_test, lm
from tests.helpers import close, refused
from tests.parity import as_rows


def test_predict_takes_every_form_of_data(small):
    fit = lm("y ~ poly(x, 2) + scale(z) + relevel(f, ref = 'c')", small)
    rows = as_rows(small)
    assert fit.predict() == fit.predict(small) == fit.predict(iter(rows)) == fit.fitted
    assert fit.predict(rows[3]) == fit.predict([rows[3]]) == [fit.fitted[3]]
    assert fit.predict(csv.DictReader(["f, x ,z", " a,5,9"])) == [fit.fitted[3]]
    assert fit.predict([]) == fit.predict({"x": [], "z": [], "f": []}) == []


def test_a_missing_value_gives_nan_in_its_place(small):
    small["y"][1] = None
    fit = lm("y ~ x + f", small)
    assert fit.predict() == close([fit.fitted[0], math.nan, *fit.fitted[1:]])
    new = {"x": [None, 1, 1], "f": ["a", "a", "NA"]}
    assert fit.predict(new) == close([math.nan, fit.fitted[0], math.nan])
    rows = fit.predict(new, "prediction") + fit.predict({"x": None, "f": "a"}, "confidence")
    assert [sum(map(math.isnan, row)) for row in rows] == [4, 0, 4, 4]


def test_a_model_with_no_predictors_predicts_for_each_row(small):
    assert lm("y ~ 1", small).predict({"other": [1, 2]}) == [6.375] * 2
    assert lm("y ~ 0", small).predict([{}], "confidence") == [(0, 0, 0, 0)]


def test_new_data_must_suit_the_model(small):
    fit = lm("y ~ x + f", small)
    with refused("f, row 2", "'d' is new", "['a', 'b', 'c']"):
        fit.predict({"x": [1, 1], "f": ["a", "d"]})
    with refused("column 'x' holds text", "numbers"):
        fit.predict({"x": ["far"], "f": ["a"]})
    with refused("no column 'f'"):
        fit.predict({"x": [1]})
    with refused("row 1", "overflows"):
        lm("I(10 * y) ~ x", small).predict({"x": [1e308]})


def test_a_level_seen_only_in_dropped_rows_is_new(small):
    fit = lm("y ~ f", small | {"y": [1, 2, None, 3, 4, None, 5, 6]})
    with refused("'c' is new"):
        fit.predict({"f": ["c"]})


def test_weights_for_prediction_intervals(small):
    fit = lm("y ~ x", small, weights="w")
    assert fit.predict(None, "prediction") == fit.predict(small, "prediction")
    expected = fit.predict(small | {"w": [4] * 8}, "prediction")
    for weights in 4, [4] * 8, "4 * w/w":
        assert fit.predict(small, "prediction", weights=weights) == expected
        assert fit.predict(None, "prediction", weights=weights) == expected
    assert fit.predict({"x": 1, "w": 0}, "prediction")[0][2:] == (-math.inf, math.inf)
    assert fit.predict({"x": [1]}, "confidence")[0].fit == fit.fitted[0]
    with refused("negative"):
        fit.predict(small, "prediction", weights=-1)


def test_the_level_sets_the_width(stores):
    fit = lm("customers ~ distance", stores)
    [row] = fit.predict({"distance": 0}, "confidence", 0.5)
    assert row[2:] == close(fit.confint(0.5)["(Intercept)"])
    assert str(fit.confint()).split("\n")[0].split() == ["2.5", "%", "97.5", "%"]


@pytest.mark.parametrize("level", [95, 0, 1, math.nan, "0.95", None])
def test_a_bad_level_is_refused(small, level):
    fit = lm("y ~ x + z", small)
    for call in fit.confint, fit.predict, fit.plot, lambda level: cor_test("x", "y", level):
        with refused("level"):
            call(level=level)


def test_an_unknown_interval_is_refused(small):
    for call in lm("y ~ x", small).predict, lm("y ~ x", small).plot:
        with refused("'conf'", '"confidence" or "prediction"'):
            call(interval="conf")


def test_round_degrees_of_freedom_print_as_in_r():
    text = str(lm("y ~ x", {"x": range(100_002), "y": [0, 1, 5] * 33_334}).summary())
    assert "on 100000 degrees of freedom" in text
    assert "on 1 and 1e+05 DF" in text


def test_a_saturated_fit_has_no_intervals():
    fit = lm("y ~ x", {"x": [1, 2], "y": [3, 5]})
    assert fit.predict({"x": 3}, "prediction")[0] == close((7, math.nan, math.nan, math.nan))
    assert all(map(math.isnan, [*fit.confint()["x"], *fit.rstudent(), anova(fit)["x"].p_value]))
    assert fit.summary().notes == ()


def test_studentized_residuals_are_the_leave_one_out_t(small):
    with_dummy = lm("y ~ x + I(x == 5)", small, weights="w").summary()
    expected = with_dummy.coefficients["I(x == 5)TRUE"].t_value
    assert lm("y ~ x", small, weights="w").rstudent()[3] == close(expected)
    assert lm("y ~ x", {"x": range(5), "y": [0, 1, 9, 3, 4]}).rstudent()[2] == math.inf


def test_comparisons_need_the_same_rows_and_response(small):
    fit = lm("y ~ x", small)
    with refused("different responses", "log(y)"):
        anova(fit, lm("log(y) ~ x", small))
    with refused("different rows", "8 and 7"):
        anova(fit, lm("y ~ x + z", small | {"z": [None, *small["z"][1:]]}))
    with refused("different rows"):
        anova(fit, lm("y ~ x", small | {"y": small["y"][::-1]}))
    tied = {"y": [1, 1, 2, 3, 5], "a": [None, 1, 2, 4, 3], "b": [1, None, 5, 2, 2]}
    with refused("different rows"):
        anova(lm("y ~ a", tied), lm("y ~ b", tied))
    with refused("takes fits"):
        anova([fit, fit])


def test_two_ways_to_write_one_model_differ_by_exactly_nothing(small):
    data = small | {"y": [y / 3 for y in small["y"]]}
    assert anova(lm("y ~ x + f", data), lm("y ~ 0 + f + x", data))["2"].sum_sq == 0


def test_training_rows_are_determined_even_if_a_column_was_only_nearly_aliased():
    x = list(range(100))
    fit = lm("y ~ x + near", {"y": x[::-1], "x": x, "near": [v + 2e-5 * (v == 50) for v in x]})
    assert math.isnan(fit.coefficients["near"])
    assert fit.predict() == fit.fitted


def test_a_term_named_residuals_keeps_its_own_row(small):
    assert len(anova(lm("y ~ Residuals", small | {"Residuals": small["x"]}))) == 2


def test_vif_refuses_what_car_refuses(small):
    with refused("I(2 * x) is aliased"):
        lm("y ~ x + I(2 * x)", small).vif()
    with refused("two or more"):
        lm("y ~ x", small).vif()


def test_cor_test_edges():
    line = cor_test([1, 2, 3, 4], [8, 6, 4, 2])
    assert (line.estimate, line.t_value, line.p_value, line.upper) == (-1, -math.inf, 0, -1)
    assert math.isnan(cor_test([1, 1, 1], [1, 2, 3]).estimate)
    with refused("at least 3", "2"):
        cor_test([1, 2, None], [1, 2, 3])
    with refused("x must be numeric"):
        cor_test(list("abab"), [1, 2, 3, 4])
    with refused("same number"):
        cor_test([1, 2, 3], [1, 2, 3, 4])


def test_tables_are_read_only_mappings_that_export(small):
    fit = lm("y ~ x + f", small)
    table = anova(fit)
    assert isinstance(table, Mapping)
    assert list(table) == ["x", "f", "Residuals"]
    assert repr(table["f"]).startswith("AnovaRow(df=2, sum_sq=")
    for change in lambda: table.__setitem__("x", 1), table.clear, lambda: table.pop("x"):
        with pytest.raises(TypeError):
            change()
    with pytest.raises(AttributeError):
        table["x"].df = 3
    rows, file = fit.confint().to_rows(), io.StringIO()
    csv.DictWriter(file, ["term", "lower", "upper"]).writerows(rows)
    assert file.getvalue().startswith(f"(Intercept),{fit.confint()['(Intercept)'].lower},")
    assert json.loads(json.dumps(rows)) == rows
    assert anova(lm("y ~ x", small), fit).to_rows()[1]["model"] == "2"


def test_results_pickle_and_show_alike_at_the_prompt(small):
    fit = lm("y ~ poly(x, 2) + f", small, weights="w")
    for result in fit, fit.summary(), fit.confint(), anova(fit), cor_test(small["x"], small["y"]):
        assert repr(pickle.loads(pickle.dumps(result))) == str(copy.deepcopy(result)) == str(result)
    rows = fit.predict(small, "prediction")
    assert pickle.loads(pickle.dumps((fit, rows)))[0].predict(small, "prediction") == rows


def test_results_do_not_change_with_the_input_or_with_each_other(small):
    fit, twin = lm("y ~ x + f", small, weights=small["w"]), lm("y ~ x + f", small, weights="w")
    expected = twin.residuals, twin.rstandard(), twin.predict()
    for column in small.values():
        column.reverse()
    assert fit.residuals == expected[0]
    for result in fit.residuals, fit.fitted, fit.hatvalues(), fit.coefficients, fit.rows:
        result.clear()
    assert (fit.rstandard(), fit.predict()) == expected[1:]
