"""Compares linreg with answers recorded from R. It needs only the standard library.

Run it on fresh cases from fixtures/random.R with: python -m tests.parity FOLDER/*.json
"""

import csv
import difflib
import json
import math
import sys
from pathlib import Path

from linreg import LinregError, anova, cor_test, lm

FIXTURES = Path(__file__).parent.parent / "fixtures"
TOLERANCE = 1e-9


def load_cases(path):
    return json.loads(Path(path).read_text(encoding="utf-8"))["cases"]


def read_csv(path):
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def as_rows(columns):
    return [dict(zip(columns, cells)) for cells in zip(*columns.values())]


def from_r(values):
    return [math.nan if value in ("NA", None) else float(value) for value in values]


def flat(rows):
    return [value for row in rows for value in row]


def assert_numbers(what, ours, theirs, scales=None):
    """Each number agrees to 1e-9 of its size, or of its scale: R's zeros are rounding noise."""
    theirs = from_r(theirs)
    assert len(ours) == len(theirs), f"{what}: {len(ours)} values, R has {len(theirs)}"
    for a, b, scale in zip(ours, theirs, scales or [0.0] * len(ours), strict=True):
        slack = TOLERANCE * scale if math.isfinite(scale) else 0.0
        same = math.isclose(a, b, rel_tol=TOLERANCE, abs_tol=slack)
        assert same or (math.isnan(a) and math.isnan(b)), f"{what}: {a!r}, R has {b!r}"


def assert_text(result, lines, tied=()):
    """The text is R's. Where a value lies on a rounding tie, either of R's two lines will do."""
    ours = str(result).split("\n")
    same = len(ours) == len(lines) and all(a == b or a in tied for a, b in zip(ours, lines))
    assert same, "\n".join(difflib.unified_diff(lines, ours, "R", "linreg", lineterm=""))


def check_summary(fit, case):
    summary = fit.summary()
    assert list(fit.coefficients) == case["names"], f"{list(fit.coefficients)} {case['names']}"
    rows = summary.coefficients.values()
    scales = flat((row.std_error, 0, 1, 0) for row in rows)
    assert_numbers("table", flat(rows), case["table"], scales)
    statistics = [summary.sigma, summary.r_squared, summary.adj_r_squared]
    if summary.f_df[0]:
        statistics += [summary.f_statistic, *summary.f_df]
    assert_numbers(
        "statistics", statistics, case["statistics"], [0, 0, 1, 0, 0, 0][: len(statistics)]
    )
    assert_text(fit, case["fit_text"], case.get("tied_text", ()))
    assert_text(summary, case["summary_text"], case.get("tied_text", ()))


def check_inference(fit, case, data):
    errors = [row.std_error for row in fit.summary().coefficients.values()]
    intervals = fit.confint(0.9)
    assert_numbers("confint", flat(intervals.values()), case["confint"], flat(zip(errors, errors)))
    covariances = flat(row.values() for row in fit.vcov().values())
    assert_numbers("vcov", covariances, case["vcov"], [a * b for a in errors for b in errors])
    assert_numbers("likelihood", [fit.log_likelihood(), fit.aic(), fit.bic()], case["likelihood"])
    assert_numbers("anova", flat(anova(fit).values()), case["anova"])
    for name in "fitted", "residuals":
        assert_numbers(name, getattr(fit, name), case[name], [fit.sigma] * len(fit.rows))
    for name in "hatvalues", "rstandard", "rstudent", "cooks_distance":
        assert_numbers(name, getattr(fit, name)(), case[name], [1e-3] * len(fit.rows))
    if "vif" in case:
        assert_numbers("vif", list(fit.vif().values()), case["vif"])
    rows = [data[row] for row in case["new_rows"]]
    for interval in "confidence", "prediction":
        ours = flat(fit.predict(rows, interval))
        assert_numbers(interval, ours, case[interval], [fit.sigma] * len(ours))
    assert_text(intervals, case["confint_text"])
    assert_text(anova(fit), case["anova_text"])


def check_correlation(case):
    test = cor_test(case["x"], case["y"], case["level"])
    ours = [test.estimate, test.t_value, test.df, test.p_value, test.lower, test.upper]
    assert_numbers("cor_test", ours, case["values"])
    assert_text(test, case["test_text"])


def check_comparison(case, data):
    table = anova(*[lm(text, data, weights=case.get("weights")) for text in case["formulas"]])
    scales = flat((0, 0, 0, row.rss, 0, 0) for row in table.values())
    assert_numbers("anova", flat(table.values()), case["anova"], scales)
    assert_text(table, case["anova_text"])


def check(case, folder=FIXTURES):
    """Raise AssertionError at the first difference from R."""
    data = case.get("data", {})
    if isinstance(data, str):
        data = rows = read_csv(Path(folder) / data)
    else:
        rows = as_rows(data)
    if "level" in case:
        check_correlation(case)
    elif "formulas" in case:
        check_comparison(case, data)
    else:
        fit = lm(case["formula"], data, weights=case.get("weights"))
        check_summary(fit, case)
        if "confint" in case:
            check_inference(fit, case, rows)


def main(paths):
    passed = failed = 0
    for path in paths:
        for number, case in enumerate(load_cases(path)):
            try:
                check(case)
                passed += 1
            except (AssertionError, LinregError) as error:
                failed += 1
                print(f"== {path} #{number} {case.get('formula', case.get('formulas'))}\n{error}")
    print(f"{passed} passed, {failed} failed")
    return int(failed > 0 or passed == 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
