"""The stores example by the one-predictor formulas of ISLR chapter 3, beside linreg's numbers."""

from math import sqrt

from linreg import cor_test, lm, pt, qt
from tests.helpers import close


def test_the_textbook_formulas_give_the_modules_numbers(stores):
    x, y = stores["distance"], stores["customers"]
    n = len(x)
    mean_x, mean_y = sum(x) / n, sum(y) / n
    sxx = sum((xi - mean_x) ** 2 for xi in x)
    sxy = sum((xi - mean_x) * (yi - mean_y) for xi, yi in zip(x, y))
    tss = sum((yi - mean_y) ** 2 for yi in y)

    slope = sxy / sxx
    intercept = mean_y - slope * mean_x
    rss = sum((yi - intercept - slope * xi) ** 2 for xi, yi in zip(x, y))
    rse = sqrt(rss / (n - 2))
    se_slope = rse / sqrt(sxx)
    se_intercept = rse * sqrt(1 / n + mean_x**2 / sxx)
    t = slope / se_slope
    margin = qt(0.975, n - 2) * se_slope

    fit = lm("customers ~ distance", stores)
    summary = fit.summary()
    assert summary.coefficients["(Intercept)"][:2] == close((intercept, se_intercept))
    assert summary.coefficients["distance"] == close((slope, se_slope, t, 2 * pt(-abs(t), n - 2)))
    assert fit.confint()["distance"] == close((slope - margin, slope + margin))
    assert (fit.nobs, fit.df_residual, fit.rss, fit.sigma) == close((n, n - 2, rss, rse))
    assert summary.r_squared == close(1 - rss / tss)
    assert summary.f_statistic == close((tss - rss) / (rss / (n - 2)))
    assert cor_test(x, y).estimate == close(sxy / sqrt(sxx * tss))
