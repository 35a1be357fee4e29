"""Least squares in exact rational arithmetic, by a different method from linreg's."""

import math
from fractions import Fraction


def invert(matrix):
    """Gauss-Jordan elimination. None if the matrix is singular."""
    size = len(matrix)
    rows = [[*row, *(Fraction(i == j) for j in range(size))] for i, row in enumerate(matrix)]
    for k in range(size):
        if rows[k][k] == 0:
            return None
        rows[k] = [value / rows[k][k] for value in rows[k]]
        for i in set(range(size)) - {k}:
            rows[i] = [a - rows[i][k] * b for a, b in zip(rows[i], rows[k])]
    return [row[size:] for row in rows]


def root(value):
    scale = 1 << 1400
    return float(Fraction(math.isqrt(int(value * scale * scale)), scale))


class Exact:
    """The fit of y on the columns as given: pass a column of ones for an intercept."""

    def __init__(self, columns, y, weights=None):
        self.columns = [list(map(Fraction, column)) for column in columns]
        self.y = list(map(Fraction, y))
        self.weights = list(map(Fraction, weights or [1] * len(y)))
        self.inverse = invert([[self.dot(a, b) for a in self.columns] for b in self.columns])
        if self.inverse is None:
            return
        moments = [self.dot(column, self.y) for column in self.columns]
        self.b = [math.sumprod(row, moments) for row in self.inverse]
        self.residuals = [y - self.predict(x) for y, x in zip(self.y, zip(*self.columns))]
        self.rss = self.dot(self.residuals, self.residuals)
        self.variance = self.rss / (len(y) - len(columns))
        self.errors = [root(self.variance * row[j]) for j, row in enumerate(self.inverse)]

    def dot(self, a, b):
        return sum(w * u * v for w, u, v in zip(self.weights, a, b))

    def predict(self, x):
        return math.sumprod(self.b, map(Fraction, x))

    def quadratic(self, x):
        """x'(X'X)⁻¹x"""
        x = list(map(Fraction, x))
        return math.sumprod(x, [math.sumprod(row, x) for row in self.inverse])

    def meets_the_promise(self, intercept):
        """The conditions in lm()'s docstring, on squared lengths, and with 1e-6 for its 1e-5."""
        if self.inverse is None:
            return False

        def length(column):
            total = self.dot(column, [1] * len(column))
            return self.dot(column, column) - intercept * total**2 / sum(self.weights)

        limit = Fraction(1, 10**12)
        predictors = list(enumerate(self.columns))[intercept:]
        largest = max(length(self.y), *(self.b[j] ** 2 * length(x) for j, x in predictors))
        return (
            all(1 / self.inverse[j][j] > limit * length(x) for j, x in predictors)
            and all(1 / self.inverse[j][j] > self.dot(x, x) / 10**26 for j, x in predictors)
            and self.rss > max(limit * largest, self.dot(self.y, self.y) / 10**26)
        )


def ulps(ours, exact):
    return abs(ours - float(exact)) / math.ulp(float(exact))
