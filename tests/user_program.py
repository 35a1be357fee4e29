"""A small program for mypy --strict to check, beside a copy of linreg.py or an install of it."""

from typing import assert_type

from linreg import Accumulator, Fit, anova, cor_test, lm, qt

data = {"x": [1, 2, 3, 4, 5], "y": [2, 3, 5, 6, 6]}
fit = lm("y ~ x", data, weights="x")
summary = fit.summary()
print(summary)

assert_type(fit.coefficients, dict[str, float])
assert_type(fit.residuals, list[float])
assert_type(fit.rows, list[int])
assert_type(summary.coefficients["x"].p_value, float)
assert_type(summary.f_df, tuple[int, int])
assert_type(fit.confint()["x"].lower, float)
assert_type(fit.confint().to_rows(), list[dict[str, str | float]])
assert_type(fit.vcov()["x"]["x"], float)
assert_type(fit.predict(data), list[float])
assert_type(fit.predict(data, interval="prediction")[0].upper, float)
assert_type(fit.cooks_distance(), list[float])
assert_type(fit.plot().svg, str)
assert_type(anova(fit)["x"].mean_sq, float)
assert_type(anova(fit, fit)["2"].res_df, int)
assert_type(cor_test(data["x"], data["y"]).estimate, float)
assert_type(qt(0.975, 3), float)

accumulator = Accumulator("y ~ x")
accumulator.add(data)
assert_type((accumulator + accumulator).fit(), Fit)
