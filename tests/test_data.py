import array
import csv
import io
import math
import sqlite3
from decimal import Decimal
from fractions import Fraction

import pytest

from linreg import lm
from tests.helpers import close, numbers, refused
from tests.parity import as_rows

TEXT = "y,x,f\n2.5,1,a\n1,2,b\n4.75,3,a\n7.25,5,b\n5.5,6,a\n"


def reader(text, **options):
    return csv.DictReader(io.StringIO(text), **options)


def levels(labels, formula="y ~ 0 + f"):
    fit = lm(formula, {"f": labels * 2, "y": range(2 * len(labels))})
    return [name.removeprefix(formula[8:]) for name in fit.coefficients]


class Length(float):
    pass


@pytest.mark.parametrize(
    "convert",
    [int, str, Decimal, Fraction, Length, " {:.1f} ".format, "{:+e}".format, "{}\xa0".format],
)
def test_every_kind_of_number(small, convert):
    data = small | {"x": list(map(convert, small["x"]))}
    assert numbers(lm("y ~ x", data)) == numbers(lm("y ~ x", small))


@pytest.mark.parametrize("holder", [tuple, iter, lambda x: array.array("f", x)])
def test_every_kind_of_column(small, holder):
    data = small | {"x": holder(small["x"])}
    assert numbers(lm("y ~ x + I(x^2)", data)) == numbers(lm("y ~ x + I(x^2)", small))


def test_rows_of_every_kind(small):
    expected = numbers(lm("y ~ .", small))
    assert numbers(lm("y ~ .", iter(as_rows(small)))) == expected
    database = sqlite3.connect(":memory:")
    database.row_factory = sqlite3.Row
    database.execute("create table t (y, x, z, w, f)")
    database.executemany("insert into t values (?, ?, ?, ?, ?)", zip(*small.values()))
    assert numbers(lm("y ~ .", database.execute("select * from t"))) == expected
    database.close()


def test_only_the_columns_in_use_are_examined(small):
    assert lm("y ~ x", small | {"junk": [object(), "?"], "note": 3}).nobs == 8


@pytest.mark.parametrize(
    "gap", [None, math.nan, "", " ", "NA", " NA ", "NaN", "nan", Decimal("nan")]
)
@pytest.mark.parametrize("name", ["y", "x", "f", "w"])
def test_a_missing_value_drops_its_row(small, gap, name):
    fit = lm("y ~ x + f", small | {name: [gap, *small[name][1:]]}, weights="w")
    assert numbers(fit) == numbers(lm("y ~ x + f", as_rows(small)[1:], weights="w"))
    assert fit.rows == [1, 2, 3, 4, 5, 6, 7]
    assert "  (1 observation deleted due to missingness)" in str(fit.summary())


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + TEXT,
        '\ufeff"y"' + TEXT[1:],
        TEXT.replace(",", " , "),
        TEXT + ",,\n\n9\n9,9\n",
        "".join(f"{k or ''},{line}\n" for k, line in enumerate(TEXT.split())),
        TEXT.replace("\n", ",,\n"),
    ],
)
def test_files_as_people_save_them(text):
    assert numbers(lm("y ~ .", reader(text))) == numbers(lm("y ~ .", reader(TEXT)))


def test_an_absent_key_is_missing(small):
    assert lm("y ~ x", [{}, {"y": 1}, *as_rows(small)]).rows == list(range(2, 10))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (TEXT.replace(",", ";"), ["'y;x;f'", "delimiter=';'"]),
        (TEXT.replace(",", ";").replace(".", ","), ["delimiter=';'"]),
        ("Sales report\n" + TEXT, ["'Sales report'", "header"]),
        ("Sales report,,\n" + TEXT, ["'Sales report'", "header"]),
        (TEXT.replace("y,", "Y,"), ["'Y', 'x', 'f'", "Did you mean 'Y'?"]),
        (TEXT + "1,5,2,a\n", ["row 6", "more cells"]),
        (TEXT.replace("f\n", "x\n"), ["more than one column", "'x'"]),
        (TEXT + TEXT, ["column 'y', row 6: 'y'"]),
        ("y,x\n", ["no rows"]),
        ("y,x\n1,\n,2\n", ["no rows are left", "'y' or 'x'"]),
        ("y,x\n1,\n2,\n", ["missing value in 'x'"]),
    ],
)
def test_files_that_cannot_be_read_explain_themselves(text, words):
    with refused(*words):
        lm("y ~ x", reader(text))


@pytest.mark.parametrize(
    ("data", "words"),
    [
        ([], ["no rows"]),
        ({}, ["no rows"]),
        ({"y": [], "x": []}, ["no rows"]),
        ({"y": [1, 2, 3], "x": [1, 2]}, ["'y' has 3", "'x' has 2"]),
        ({"y": [1, 2, 3], "x": [1, math.inf, 2]}, ["'x'", "row 2", "inf"]),
        ({"y": [1, 2, 3], "x": ["1", "2", "-Inf"]}, ["'x'", "row 3", "inf"]),
        ({"y": [1, 2, 3], "x": [1, 10**5000, 2]}, ["'x'", "row 2", "fits a float"]),
        ({"y": [1, 2, 3], "x": [1, [2], 3]}, ["'x'", "row 2", "[2]"]),
        ({"y": [1, 2, 3], "x": [1, 2j, 3]}, ["'x'", "row 2", "2j"]),
        ({"y": [1, 2, 3], "x": ["1", "1_2", "3"]}, ["row 2", "'1_2'"]),
        ({"y": [1, 2, 3], "x": "123"}, ["'x'", "one value for each row"]),
        ({"y": [1, 2, 3], "x": {4, 5, 6}}, ["'x'", "one value for each row"]),
        ({"y": {0: 5, 1: 7}, "x": {0: 1, 1: 2}}, ["'y'", "one value for each row"]),
        ([[1, 2], [3, 4]], ["row 1", "csv.DictReader"]),
        ("stores.csv", ["csv.DictReader", "'stores.csv'"]),
        ({"y": [1], "a": [1], "b": [1]}, ["no column 'x'", "'y', 'a', 'b'."]),
    ],
)
def test_bad_data_is_refused(data, words):
    with refused(*words):
        lm("y ~ x", data)


def test_a_near_match_is_pointed_out(stores):
    for typo in "distnace", "distanc", "`Dist ance`":
        with refused("Did you mean 'distance'?"):
            lm(f"customers ~ {typo}", stores)


@pytest.mark.parametrize("pair", [(True, False), ("TRUE", "FALSE"), ("true", " False")])
def test_logical_columns(small, pair):
    data = small | {"l": [*pair, *pair, *pair, pair[0], None]}
    assert list(lm("y ~ l", data).coefficients) == ["(Intercept)", "lTRUE"]
    assert list(lm("y ~ factor(l)", data).coefficients) == ["(Intercept)", "factor(l)TRUE"]
    assert lm("l ~ 1", data).coefficients["(Intercept)"] == close(4 / 7)
    assert lm("y ~ factor(l)", data).predict({"l": ["tRUE"]}) == close([5.1875])


def test_a_logical_that_is_always_true_is_aliased_as_in_r(small):
    assert math.isnan(lm("y ~ l", small | {"l": [True] * 8}).coefficients["lTRUE"])


@pytest.mark.parametrize(
    "ordered",
    [
        ["a", "A", "b", "B"],
        ["1_2", "18-25", "1st", "inf"],
        ["a b", "A b", "a_c", "a-b", "a10", "a2", "aa", "ab"],
        ["<5", ">5", "$x", "5 to 9"],
        ["eb", "Éb", "ec", "Öl", "Ost", "Strasse", "Straße", "z"],
        ["z", "あ", "ア", "イ", "う", "東京"],
    ],
)
def test_levels_sort_as_in_r(ordered):
    assert levels(ordered[::-1]) == ordered


def test_levels_inside_factor():
    formula = "y ~ 0 + factor(f)"
    assert levels(["10", "9", "-1", "09"], formula) == ["-1", "9", "10"]
    assert levels([2.5, "2.50", 1e5, 0.1 + 0.2, 0.3], formula) == ["0.3", "2.5", "1e+05"]
    assert levels([".5", "0" * 5000 + "1"], formula) == ["0.5", "1"]
    assert levels(["10", "9", "09", "9+"], formula) == ["09", "10", "9", "9+"]
    assert levels([10**17 + 1, str(10**17)], formula) == [str(10**17), str(10**17 + 1)]


@pytest.mark.parametrize(
    "twins", [("Élan", "E\u0301lan"), ("VC", "ＶＣ"), ("a b", "a\xa0b"), ("ab", "ab\u200b")]
)
def test_labels_that_only_look_alike_are_ambiguous(twins):
    with refused("column 'f', row 2", "looks like another level", "factor(f)"):
        levels(list(twins))
    assert len(levels([twins[1], "Elan", "other"])) == 3


def test_a_key_may_first_appear_late_in_a_long_run_of_records(small):
    assert lm("y ~ x", [{"y": 1}] * 5000 + as_rows(small)).rows == list(range(5000, 5008))


def test_levels_of_dropped_rows_disappear(small):
    y = [None if f == "a" else value for f, value in zip(small["f"], small["y"])]
    assert list(lm("y ~ f", small | {"y": y}).coefficients) == ["(Intercept)", "fc"]
    with refused("f has only one level", "'b'"):
        lm("y ~ f", as_rows(small | {"y": y})[:2])


def test_weights_as_a_sequence_are_like_weights_as_text(small):
    fit = lm("y ~ x", small, weights=(1 / x**2 for x in small["x"]))
    assert numbers(fit) == numbers(lm("y ~ x", small, weights="1/x^2"))
    assert "lm(formula = y ~ x)" in str(fit)
    assert "Weighted" not in str(lm("y ~ x", small, weights=[2] * 8).summary())


def test_a_zero_weight_masks_any_value_and_any_level(small):
    data = small | {"y": [1e300, *small["y"][1:]], "f": ["z", *small["f"][1:]]}
    fit = lm("y ~ x + f", data, weights=[0] + [1] * 7)
    assert math.isnan(fit.coefficients.pop("fz"))
    assert fit.coefficients == lm("y ~ x + f", as_rows(small)[1:]).coefficients


def test_a_zero_weight_keeps_a_residual_but_does_not_count(small):
    fit, without = lm("y ~ x", small, weights=[0] + [1] * 7), lm("y ~ x", as_rows(small)[1:])
    assert numbers(fit) == numbers(without)
    assert (fit.nobs, fit.bic()) == (7, without.bic())
    assert fit.residuals[0] == close(2.5 - without.predict({"x": [1]})[0])


@pytest.mark.parametrize(
    ("weights", "words"),
    [
        ([1, -2] * 4, ["weights, row 2", "-2 is negative"]),
        ("3 - x", ["weights, row", "negative"]),
        ([0] * 8, ["every weight is zero"]),
        ([1, 2], ["weights", "has 2"]),
        (3, ["'weights'", "one value for each row"]),
        ("ww", ["no column 'ww'"]),
        ("f", ["f must be numeric"]),
    ],
)
def test_bad_weights_are_refused(small, weights, words):
    with refused(*words):
        lm("y ~ x", small, weights=weights)
