import pytest

from linreg import lm
from tests.parity import FIXTURES, check, load_cases, read_csv

STORED = sorted(path.stem for path in (FIXTURES / "r").glob("*.json") if path.stem != "islr")


def cases(*names):
    return [
        pytest.param(case, id=f"{name}-{number}")
        for name in names
        for number, case in enumerate(load_cases(FIXTURES / "r" / f"{name}.json"))
    ]


@pytest.mark.parametrize("case", cases(*STORED))
def test_numbers_and_text_are_rs(case):
    check(case)


@pytest.mark.parametrize("case", cases("islr"))
def test_islr_chapter_3(case, outside_data):
    check(case, outside_data / "islr")


def test_auto_fits_once_the_question_marks_are_cleaned(outside_data):
    rows = read_csv(outside_data / "islr" / "Auto.csv")
    with pytest.raises(ValueError, match=r"'horsepower', row 33: '\?'"):
        lm("mpg ~ horsepower", rows)
    fit = lm("mpg ~ horsepower + I(horsepower^2)", [r for r in rows if r["horsepower"] != "?"])
    assert [round(b, 4) for b in fit.coefficients.values()] == [56.9001, -0.4662, 0.0012]


@pytest.mark.parametrize("field", ["table", "summary_text", "hatvalues", "prediction"])
def test_the_comparison_can_fail(field):
    case = load_cases(FIXTURES / "r" / "inference.json")[0]
    case[field][1] = case[field][1] + " " if field.endswith("text") else case[field][1] * (1 + 1e-7)
    with pytest.raises(AssertionError):
        check(case)
