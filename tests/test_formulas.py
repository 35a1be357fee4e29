import copy
import math
import pickle
import subprocess
import sys

import pytest

from linreg import lm
from tests.helpers import close, numbers, refused
from tests.parity import FIXTURES


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("y ~ offset(x)", ["offset()", "position 5"]),
        ("y ~ x %in% f", ["%in%", "position 7"]),
        ("y ~ __import__('os')", ["__import__()"]),
        ("y ~ x | f", ["'|'"]),
        ("y ~ d$x", ["'$'"]),
        ("y ~ x +", ["found the end"]),
        ("y ~ (x", ["expected", ")"]),
        ("y ~ x z", ["'z'", "backticks"]),
        ("y ~ `x", ["never closed"]),
        ("y ~ 1st", ["'1st'", "backticks"]),
        ("y ~ 2 * x", ["I(2 * x)"]),
        ("y ~ 1 * x", ["I()"]),
        ("y ~ x > z", ["I(x > 2)"]),
        ("y ~ (x + z)^0.5", ["whole number"]),
        ("y ~ x ~ z", ["second ~"]),
        ("y ~ I(1 < x < 3)", ["second <"]),
        ("y ~ I(x:z)", ["no meaning"]),
        ("y ~ I(2)", ["uses no column"]),
        ("y ~ log(f)", ["f must be numeric", "'a'"]),
        ("y ~ I(f == 1)", ["f must be numeric"]),
        ("f ~ x", ["f must be numeric"]),
        ("y ~ factor(f, levels = 1)", ["'levels'", "factor(x)"]),
        ("y ~ sqrt(x, z)", ["sqrt(x)"]),
        ("y ~ relevel(f)", ["lacks an argument"]),
        ("y ~ relevel(f, ref = 'q')", ["['a', 'b', 'c']"]),
        ("y ~ relevel(f, ref = 4)", ["in quotes"]),
        ("y ~ relevel(x, ref = 1)", ["factor()"]),
        ("y ~ poly(x, z)", ["degree"]),
        ("y ~ poly(x, 8)", ["8 distinct"]),
        ("y ~ poly(x, 2, raw = 1)", ["TRUE or FALSE"]),
        ("y ~ log(poly(x, 2))", ["poly() can only"]),
        ("y ~ I(x/scale(pi))", ["standard deviation is 0"]),
        ("y ~ scale(x - x)", ["standard deviation is 0"]),
        ("y ~ . - zz", ["no column 'zz'"]),
        ("y ~ I(1/(x - 3))", ["I(1/(x - 3))", "row 3", "division by zero"]),
        ("y ~ exp(100 * x)", ["exp(100 * x)", "row 6", "overflow"]),
        ("y ~ I(x * 1e308)", ["x * 1e+308", "row 2", "overflow"]),
        ("y ~ I(x * 1e200):I(z * 1e200)", ["I(x * 1e+200):I(z * 1e+200)", "row 1"]),
        ("y ~ log(x - 1)", ["log(x - 1)", "row 1"]),
        ("y ~ I((-x)^0.5)", ["(-x)^0.5", "row 1"]),
        ("y = x", ['"y ~ x"']),
        ("~ x", ['"y ~ x"']),
        ("`y ~ x`", ['"y ~ x"']),
        (None, ['"y ~ x"']),
    ],
)
def test_mistakes_get_a_message(small, formula, words):
    with refused(*words):
        lm(formula, small)


def test_a_message_points_at_the_place(small):
    with refused("\n    y ~ x + tan(z)\n            ^"):
        lm("y ~ x + tan(z)", small)


def test_names(small):
    names = ["a.b", "距離", "a b", "1st", "if", "a`b", "_a"]
    labels = ["a.b", "距離", "`a b`", "`1st`", "`if`", "`a\\`b`", "`_a`"]
    for name, label in zip(names, labels):
        data = {"y": small["y"], name: small["x"]}
        assert list(lm(f"y ~ 0 + {label}", data).coefficients) == [label]
        assert list(lm("y ~ 0 + .^2", data).coefficients) == [label]
    assert list(lm("y ~ 0 + `x`", small).coefficients) == ["x"]


def test_arithmetic_has_rs_precedence(small):
    expected = [-(x**2) + 2 ** (2**0.5) * (-x % 3) / 4 - 1 for x in small["x"]]
    fit = lm("I(-x^2 + 2^2^0.5 * -x %% 3 / 4 - 1L) ~ 0", small)
    assert fit.residuals == close(expected)


@pytest.mark.parametrize(
    ("sign", "count"), [("<", 2), ("<=", 3), (">", 5), (">=", 6), ("==", 1), ("!=", 7)]
)
def test_comparisons(small, sign, count):
    assert sum(lm(f"I((x {sign} 3) == TRUE) ~ 0", small).residuals) == count


def test_a_column_named_pi_comes_before_the_constant(small):
    assert lm("I(pi * x) ~ 0", small).residuals[0] == math.pi
    assert lm("I(pi * x) ~ 0", small | {"pi": small["z"]}).residuals[0] == 7


def test_a_failure_in_a_dropped_row_does_not_count(small):
    data = small | {"y": [None, *small["y"][1:]]}
    assert lm("y ~ log(x - 1)", data).rows == list(range(1, 8))
    with refused("row 2"):
        lm("y ~ log(x - 2)", data)


def test_a_power_beyond_the_number_of_variables_adds_nothing(small):
    assert numbers(lm("y ~ (x + z + w)^999999999", small)) == numbers(lm("y ~ x * z * w", small))


def test_dot_needs_another_column():
    with refused("no other columns"):
        lm("y ~ .", {"y": [1, 2]})


def test_coefficient_names_may_not_collide(small):
    with refused("two coefficients", "fb"):
        lm("y ~ f + fb", small | {"fb": small["x"]})


def test_nesting_up_to_the_limit_works(small):
    assert numbers(lm("y ~ " + "(" * 50 + "x" + ")" * 50, small)) == numbers(lm("y ~ x", small))
    deep = "x"
    for _ in range(48):
        deep = f"abs(x = 3 < x + x * {deep}^1 %% 7)"
    fit = lm("y ~ " + deep, small)
    assert pickle.loads(pickle.dumps(fit)).fitted == copy.copy(fit).fitted


def test_a_flat_formula_of_thousands_of_terms(small):
    assert numbers(lm("y ~ x" + " + x" * 20_000, small)) == numbers(lm("y ~ x", small))
    assert lm("I(x" + " + x" * 4_999 + ") ~ 0", small).residuals[0] == 5_000


LIMITS = """
import resource
resource.setrlimit(resource.RLIMIT_AS, (2**29, 2**29))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
from linreg import LinregError, lm
names = [f"v{k}" for k in range(12_000)]
data = dict.fromkeys(["y", "x", *names[:3000]], range(3000))
data |= {"f": [k % 60 for k in range(3000)], "name": [f"n{k}" for k in range(3000)]}
ten = "(" + "*".join(names[:10]) + ")"
for formula in [
    "y ~ x" + " + x" * 25_000,
    *("y ~ " + start * 51 + "x" + end * 51 for start, end in ("()", ("log(", ")"), ("-", ""))),
    "y ~ " + "(" * 40_000 + "x" + ")" * 40_000,
    "y ~ I(x" + "^x" * 9_000 + ")",
    "y ~ .",
    "y ~ ." + " + ." * 20_000,
    "y ~ " + "*".join(names[:60]),
    "y ~ " + ":".join(names),
    "y ~ (" + "+".join(names[:1500]) + ")^999999999",
    "y ~ " + ":".join([ten] * 3000),
    "y ~ poly(x, 999999999)",
    "y ~ poly(x, 50):poly(v1, 50)",
    "y ~ factor(f):factor(-f)",
    "y ~ name",
]:
    try:
        lm(formula, data)
    except LinregError as error:
        print(str(error).splitlines()[0])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the caps use Linux's resource limits")
def test_the_limits_hold_under_a_cap_on_time_and_memory():
    command = [sys.executable, "-c", LIMITS]
    run = subprocess.run(command, cwd=FIXTURES.parent, capture_output=True, text=True, check=True)
    expected = ["100,000"] + ["50 deep"] * 5 + ["2,000 columns"] * 9 + ["name has 3,000 levels"]
    for line, words in zip(run.stdout.splitlines(), expected, strict=True):
        assert words in line
