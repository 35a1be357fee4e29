"""linreg: R's lm() and summary(lm) for Python, in one file with no dependencies.

    >>> distance = [10, 1200, 500, 50, 740, 30, 10, 360, 150, 930, 620, 65]
    >>> customers = [795, 213, 465, 694, 403, 782, 769, 561, 692, 361, 385, 723]
    >>> fit = lm("customers ~ distance", {"distance": distance, "customers": customers})
    >>> print(fit.summary().coefficients)  # doctest: +NORMALIZE_WHITESPACE, +ELLIPSIS
                 Estimate Std. Error t value Pr(>|t|)
    (Intercept) 755.34960   17.06123   44.27 8.31e-13 ***
    distance     -0.47614    0.03095  -15.38 2.74e-08 ***
    ...

An ice-cream store loses about 48 customers for each 100 metres from the station.

From the textbook to the code
-----------------------------
The line b0 + b1 x misses row i by the residual e_i = y_i - b0 - b1 x_i. Least squares picks the
line with the smallest residual sum of squares,

    RSS = Σ (y_i - b0 - b1 x_i)²

At the minimum both partial derivatives are zero:

    ∂RSS/∂b0 = -2 Σ (y_i - b0 - b1 x_i)     = 0
    ∂RSS/∂b1 = -2 Σ (y_i - b0 - b1 x_i) x_i = 0

Solve the first for b0 and put it into the second to get the textbook's two formulas:

    b1 = Σ (x_i - mean x)(y_i - mean y) / Σ (x_i - mean x)²        b0 = mean y - b1 mean x

Or leave the two conditions unsolved, and only gather the sums:

    n  b0 + Σx  b1 = Σy
    Σx b0 + Σx² b1 = Σxy

Each sum is the cross product of two of the columns 1, x and y. With the columns 1 and x side by
side in a matrix X, these are the normal equations

    X'X b = X'y

which hold for any number of columns, and which section 3 solves.

Notation
--------
    n     the number of rows             X    the design: one column for each coefficient
    p     the number of coefficients     y    the response
    df    n - p                          b    the coefficients
    e     the residuals, y - Xb          w    the weights, 1 unless given; with weights
    A'    the transpose of A                  every sum over rows has a factor w_i

Contents
--------
Each section uses only those above it. For the statistics alone, read 3, 4 and 8.

     1. Overview                          6. Data: columns, factors, the design
     2. Errors and result records         7. Printing as R does
     3. Least squares                     8. Inference
     4. Incomplete beta, t and F          9. Figures
     5. Formulas: tokens, tree, terms    10. Fit, lm, Accumulator
"""

__lazy_modules__ = ["statistics"]  # slow to import, and a summary does not need it

import math
import statistics

__version__ = "1.0.0"
__all__ = [
    "Accumulator",
    "AnovaRow",
    "Coefficient",
    "ComparisonRow",
    "CorTest",
    "Figure",
    "Fit",
    "Interval",
    "LinregError",
    "Prediction",
    "Summary",
    "Table",
    "anova",
    "cor_test",
    "lm",
    "pbeta",
    "pf",
    "pt",
    "qf",
    "qt",
]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Sequence
    from typing import Any, Never, TypeVar, overload

    _RowT = TypeVar("_RowT", bound="_Row")
else:
    _RowT = tuple

# An alias is evaluated only on demand, so public signatures can name what is never imported.
type Data = Any  # a mapping of columns, a data frame, or an iterable of row mappings
type Values = Iterable[Any]
type Weights = str | Values | None
type FilePath = Any  # whatever open() takes
type _Vector = list[float]
type _Never = Never


# ==================================================================================================
# 2. Errors and result records
# ==================================================================================================


class LinregError(ValueError):
    """A formula, a value or an option was refused. The message gives the cause and the way out."""


def _brief(value: object) -> str:
    """Quote a user's value in a message, cut to a readable length."""
    if isinstance(value, int) and value.bit_length() > 1000:  # repr() refuses huge integers
        return f"an integer of {value.bit_length()} bits"
    text = repr(value)
    return text if len(text) <= 80 else text[:77] + "..."


def _real(value: Any, name: str) -> float:
    """Return the argument called `name` as a float, or refuse it."""
    try:
        if hasattr(value, "__float__") and not isinstance(value, str):
            return float(value)
    except TypeError, ValueError, OverflowError:
        pass
    raise LinregError(f"{name} must be one number in the range of a float, not {_brief(value)}")


def _lazy[T](method: Callable[[Any], T]) -> T:
    """Make a method into a read-only attribute that is computed when first read."""

    def read(self: object) -> object:
        if method.__name__ not in vars(self):
            vars(self)[method.__name__] = method(self)
        return vars(self)[method.__name__]

    return property(read, doc=method.__doc__)  # type: ignore[return-value]


class _Row(tuple[float, ...]):
    """A tuple whose items also go by the names that a subclass annotates."""

    __slots__ = ()
    _fields: tuple[str, ...]

    def __init_subclass__(cls) -> None:
        def item(position: int) -> property:
            return property(lambda row: row[position])

        cls._fields = tuple(cls.__annotations__)
        for position, name in enumerate(cls._fields):
            setattr(cls, name, item(position))

    def __repr__(self) -> str:
        items = ", ".join(f"{name}={value!r}" for name, value in zip(self._fields, self))
        return f"{type(self).__name__}({items})"


class Coefficient(_Row):
    """One coefficient, with the t test that it is zero."""

    __slots__ = ()
    estimate: float
    std_error: float
    t_value: float
    p_value: float


class Interval(_Row):
    """A confidence interval."""

    __slots__ = ()
    lower: float
    upper: float


class Prediction(_Row):
    """A predicted value, its standard error, and a confidence or prediction interval."""

    __slots__ = ()
    fit: float
    se_fit: float
    lower: float
    upper: float


class AnovaRow(_Row):
    """What one term explains beyond the terms before it."""

    __slots__ = ()
    df: int
    sum_sq: float
    mean_sq: float
    f_value: float
    p_value: float


class ComparisonRow(_Row):
    """What one model explains beyond the model before it."""

    __slots__ = ()
    res_df: int
    rss: float
    df: float  # a whole number, but nan for the first model
    sum_sq: float
    f_value: float
    p_value: float


class _Printed:
    """A result that shows as R prints it, under str() and at the prompt alike."""

    _text: str

    def __repr__(self) -> str:
        return self._text


class Table(_Printed, dict[str, _RowT]):
    """A read-only mapping from label to row, which prints as R's table."""

    def __init__(self, rows: dict[str, _RowT], text: str, label: str = "term") -> None:
        super().__init__(rows)
        self._text, self._label = text, label

    def to_rows(self) -> list[dict[str, str | float]]:
        """Return one plain dict for each row, for csv.DictWriter, json or a data frame."""
        return [{self._label: key, **dict(zip(row._fields, row))} for key, row in self.items()]

    def __reduce__(self) -> tuple[object, ...]:
        return Table, (dict(self), self._text, self._label)

    def _refuse_change(self, *args: object, **kwargs: object) -> _Never:
        raise TypeError("a Table is read-only; dict(table) gives a copy to change")

    __setitem__ = __delitem__ = __ior__ = _refuse_change
    clear = pop = popitem = setdefault = update = _refuse_change


# ==================================================================================================
# 3. Least squares
#
# Most software avoids the normal equations X'X b = X'y, because rounding X'X to a float's 53 bits
# squares the sensitivity of the answer. Here it is never rounded that far:
#
#   1. The cross products of the columns of [X | y] are computed to 106 bits and added as integers.
#   2. They are factored by Cholesky's method, in integers.
#   3. A result is rounded once, when it becomes a float.
#
# Between steps a number is "wide": an integer that counts units of 2^-2560. That is fine enough
# for the product of any two floats, and wide numbers add without error.
# ==================================================================================================

type _Wide = int
type _Triangle = list[list[int]]  # the lower half of a matrix, row by row

_WIDE_BITS = 2560
_ONE: _Wide = 1 << _WIDE_BITS
_FIXED_BITS = 256  # binary places in the factorization, whose entries are all scaled to about 1
_FIXED_ONE = 2.0**_FIXED_BITS
_BLOCK = 4096  # rows handled at a time


def _shift(number: int, places: int) -> int:
    """number * 2^places"""
    return number << places if places >= 0 else number >> -places


def _times(number: _Wide, factor: float) -> _Wide:
    """number * factor, exactly."""
    numerator, denominator = factor.as_integer_ratio()
    return numerator * number >> (denominator.bit_length() - 1)


def _wide(value: float) -> _Wide:
    """A float as a wide number, exactly."""
    numerator, denominator = value.as_integer_ratio()
    return numerator << (_WIDE_BITS + 1 - denominator.bit_length())


def _multiply(a: _Wide, b: _Wide) -> _Wide:
    """a * b, to 200 bits."""
    surplus = max(a.bit_length() - 200, 0)
    return _shift((a >> surplus) * b, surplus - _WIDE_BITS)


def _ratio(top: float, bottom: float = _ONE) -> float:
    """top / bottom, rounded once. As in R, 1/0 is infinite and 0/0 is nan."""
    try:
        return top / bottom
    except ZeroDivisionError, OverflowError:
        return math.inf if top > 0 else -math.inf if top < 0 else math.nan


def _root(top: int, bottom: int = _ONE) -> float:
    """√(top / bottom), rounded once."""
    if top == 0 or bottom == 0:
        return _ratio(top, bottom)
    places = 80 - (top.bit_length() - bottom.bit_length()) // 2  # gives an 80-bit root
    surplus = bottom.bit_length() - 200
    root = math.isqrt(_shift(top, 2 * places - surplus) // _shift(bottom, -surplus))
    return _ratio(root, 1 << places) if places >= 0 else _ratio(root << -places, 1)


# ---- Step 1: cross products ----


def _dot(x: _Vector, y: _Vector, leading: float) -> _Wide:
    """Σ x y to about 106 bits, given `leading`, its first 53.

    math.sumprod works in extended precision and rounds only at the end. So with the leading part
    subtracted inside the sum, it gives the next 53 bits.
    """
    y = y.copy() if y is x else y
    x.append(leading)
    y.append(-1.0)
    remainder = math.sumprod(x, y)
    del x[-1], y[-1]
    return _wide(leading) + _wide(remainder)


def _total(x: _Vector) -> _Wide:
    """Σ x at double length, in the same two steps: sum() also carries its rounding errors."""
    leading = sum(x)
    return _wide(leading) + _wide(sum(x, -leading))


def _blocks(values: _Vector) -> tuple[list[_Vector], int, _Vector]:
    """Cut values into blocks. If their squares could leave the float range, divide them by 2^k.

    Returns the blocks, k, and the length √Σ x² of each block.
    """
    blocks = [values[start : start + _BLOCK] for start in range(0, len(values), _BLOCK)]
    lengths = [math.hypot(*block) for block in blocks]
    if not any(lengths) or 1e-60 < max(lengths) < 1e60:
        return blocks, 0, lengths
    k = math.frexp(max(map(abs, values)))[1]
    blocks, _, lengths = _blocks([math.ldexp(value, -k) for value in values])
    return blocks, k, lengths


def _split_origin(values: _Vector) -> tuple[float, _Vector]:
    """Write values as origin + offsets, if all lie near the first, as Unix times do.

    Subtracting floats that close is exact, and spends none of the 106 bits on shared digits.
    A constant column has no offsets at all.
    """
    origin = values[0]
    reach = abs(origin) / 16
    if abs(values[-1] - origin) <= reach:  # a cheap first look
        furthest = max(max(values) - origin, origin - min(values))
        if furthest <= reach:
            return origin, [value - origin for value in values] if furthest else []
    return 0.0, values


class _Column:
    """A column x = origin + u, made ready for cross products.

    `blocks` holds u, and `weighted` holds w u. A product of two floats is exactly the sum of two
    floats, so with the second of them in `dropped`, weights cost no accuracy.
    """

    def __init__(self, values: _Vector, weights: tuple[list[_Vector], int] | None) -> None:
        self.origin, offsets = _split_origin(values)
        self.blocks, self.scale, self.lengths = _blocks(offsets)
        self.weighted, self.weighted_scale = self.blocks, self.scale
        self.dropped: list[_Vector] = []
        if weights:
            self.weighted, self.weighted_scale = [], self.scale + weights[1]
            for ws, us in zip(weights[0], self.blocks):
                self.weighted.append(products := [w * u for w, u in zip(ws, us)])
                self.dropped.append([math.fma(w, u, -wu) for w, u, wu in zip(ws, us, products)])
        total = sum(map(_total, self.weighted + self.dropped))
        self.total = _shift(total, self.weighted_scale)  # Σ w u


_ONES = _Column([1.0], None)  # all origin and no offsets, so it serves for any rows


def _cross_product(x: _Column, y: _Column, total_weight: _Wide) -> _Wide:
    """Σ w x y. With x = a + u and y = c + v, it is  Σ w u v + a Σ w y + c Σ w u."""
    product = 0
    for wu, v, length in zip(x.weighted, y.blocks, y.lengths):
        product += _dot(wu, v, length * length if wu is v else math.sumprod(wu, v))
    for dropped, v in zip(x.dropped, y.blocks):
        product += _wide(math.sumprod(dropped, v))
    product = _shift(product, x.weighted_scale + y.scale)
    if x.origin:
        product += _times(y.total + _times(total_weight, y.origin), x.origin)
    if y.origin:
        product += _times(x.total, y.origin)
    return product


# ---- Step 2: the Cholesky factor ----


def _int_dot(x: list[int], y: list[int]) -> int:
    """Σ x y for integers, which is exact."""
    return int(math.sumprod(x, y)) if any(x) else 0


def _normalize(products: _Triangle) -> tuple[_Triangle, list[int]]:
    """Divide column j by the power of two, 2^scales[j], that brings its length near 1.

    Returns the cross products that result, with 2 * _FIXED_BITS binary places, and the scales.
    """
    scales = [(row[-1].bit_length() - _WIDE_BITS) // 2 for row in products]
    places = 2 * _FIXED_BITS - _WIDE_BITS
    return [
        [_shift(product, places - scale - other) for product, other in zip(row, scales)]
        for row, scale in zip(products, scales)
    ], scales


def _cholesky(
    products: _Triangle, floors: _Vector, max_rank: int, order: Iterable[int]
) -> tuple[dict[int, list[int]], list[int]]:
    """Find the lower triangular L with L L' = A, for a matrix A of cross products.

        L[j][k] = (A[j][k] - Σ L[j][i] L[k][i]) / L[k][k]      summing over i < k
        L[j][j] = √(A[j][j] - Σ L[j][i]²)                      summing over i < j

    L[j][k] is how far column j reaches in the direction that column k was the first to add, and
    L[j][j] is the length of what is left of it. If that is within floors[j], the column adds no
    direction: it is aliased, and later rows have no entry for it.

    Takes the columns in `order`. Returns the row of L for each, and those that are not aliased.
    """
    rows: dict[int, list[int]] = {}
    kept: list[int] = []
    for j in order:
        row = rows[j] = []
        for k in kept:
            product = products[j][k] if k < j else products[k][j]
            row.append(0)  # as long as rows[k], so that sumprod needs no slice
            row[-1] = (product - _int_dot(row, rows[k])) // rows[k][-1]
        row.append(math.isqrt(max(products[j][j] - _int_dot(row, row), 0)))
        if row[-1] > floors[j] and len(kept) < max_rank:
            kept.append(j)
    return rows, kept


def _invert(rows: _Triangle) -> _Triangle:
    """Solve L W = I by forward substitution. Returns W's columns, each from its diagonal down."""
    columns = []
    for k, row_k in enumerate(rows):
        column = [(1 << 2 * _FIXED_BITS) // row_k[-1]]
        for row in rows[k + 1 :]:
            column.append(-_int_dot(row[k:-1], column) // row[-1])
        columns.append(column)
    return columns


def _determinant(products: _Triangle) -> tuple[int, int]:
    """det A = Π L[j][j]², as an integer and the power of two to multiply it by."""
    normal, scales = _normalize(products)
    rows, _ = _cholesky(normal, [0] * len(normal), len(normal), range(len(normal)))
    diagonal = [row[-1] for row in rows.values()]
    return math.prod(diagonal) ** 2, 2 * (sum(scales) - _FIXED_BITS * len(rows))


def _square_root(products: _Triangle) -> list[dict[int, _Wide]]:
    """The columns g of L, as {position: entry}. They turn x'A x into the stable Σ (g'x)²."""
    normal, scales = _normalize(products)
    size = len(normal)
    rows, kept = _cholesky(normal, [1e-38 * _FIXED_ONE] * size, size, range(size))
    places = [scale + _WIDE_BITS - _FIXED_BITS for scale in scales]
    return [
        {j: _shift(rows[j][position], places[j]) for j in range(k, len(rows))}
        for position, k in enumerate(kept)
    ]


# ---- Step 3: the solution ----


class _Solution:
    """Everything that follows from the cross products of [X | y], as wide numbers.

    Factor them, taking X's columns in `order`, and call y's row of the factor [z, r]. With L for
    X's rows, and W = L⁻¹:

        b = W'z          RSS = r²          (X'X)⁻¹ = W'W

    and z[k]² is the drop in RSS that column k brings after the columns before it.

    A column is aliased when what is left of it is below `tol` of its length, measured about its
    mean if there is an intercept, or below 1e-14 of its size, which is only float rounding.
    """

    def __init__(
        self, products: _Triangle, n: int, intercept: bool, tol: float, order: Sequence[int]
    ) -> None:
        normal, self.scales = _normalize(products)
        y = len(order)
        squares = [row[-1] for row in normal]
        self.sizes = list(map(math.sqrt, squares))
        if intercept:  # Σ (x - mean x)² = Σ x² - (Σ x)² / n
            squares = [max(row[-1] - row[0] * row[0] // normal[0][0], 0) for row in normal]
        self.spreads = list(map(math.sqrt, squares))
        self.floors = [max(tol * s, 1e-14 * size) for s, size in zip(self.spreads, self.sizes)]
        self.rows, kept = _cholesky(normal, self.floors, n, [*order, y])
        self.kept = [j for j in kept if j != y]
        self.inverse = dict(zip(self.kept, _invert([self.rows[j] for j in self.kept])))
        *z, r = self.rows[y]
        b = self._solve(z)

        # What is zero within the working precision becomes exactly zero.
        noise, reach = self._noise(b, r if len(b) < n else math.inf)
        r = r if r > noise and len(b) < n else 0
        z = [value if abs(value) > noise else 0 for value in z]
        b = {j: value if abs(value) > noise * reach[j] else 0 for j, value in b.items()}
        has_slope = any(value for j, value in b.items() if j or not intercept)

        places = _WIDE_BITS - _FIXED_BITS + self.scales[y]
        self.coefficients = self._unscale(b, y)
        self.rss = _shift(r * r, 2 * places - _WIDE_BITS)
        self.tss = _shift(squares[y], 2 * places - _WIDE_BITS) if has_slope else self.rss
        self.drops = {j: _shift(v * v, 2 * places - _WIDE_BITS) for j, v in zip(b, z)}
        # The lengths of y and of each b[j] x[j], added up: what must cancel to leave the residuals.
        bulk = self.sizes[y] + sum([abs(b[j]) * self.sizes[j] for j in b]) / _FIXED_ONE
        self.cancellation = _ratio(bulk, r)
        self.noise = _shift(int(noise + bulk * 2**-100), places)

    def _noise(self, b: dict[int, int], r: float) -> tuple[float, dict[int, float]]:
        """The length that rounding alone could give r or z, and the factor on that for each b[j].

        Rounding to floats blurs a column by 2^-51 of its size, less its origin. If that explains
        r, then y lies on the fit. If not, the data count as exact, and what remains is the
        rounding of the cross products, which is of second order.
        """
        lengths = [min(size, 1000 * spread) for size, spread in zip(self.sizes, self.spreads)]
        blur = [2**-51 * length / _FIXED_ONE for length in lengths]
        reach = {j: math.hypot(*column) / _FIXED_ONE for j, column in self.inverse.items()}
        if (second_order := sum([reach[j] * blur[j] for j in b])) > 1:
            raise OverflowError("the noise is as large as the solution")
        noise = 2**-51 * self.sizes[-1] + sum([abs(b[j]) * blur[j] for j in b])
        if r <= noise:  # the cap spares a b[j] that the fitted values need
            return noise, {j: min(reach[j], 64) for j in b}
        return noise * (2**-51 + second_order), reach

    def _solve(self, z: list[int]) -> dict[int, int]:
        """W'z, by column of X."""
        z = z + [0] * (len(self.kept) - len(z))
        columns = self.inverse.items()
        return {j: _int_dot(column, z[-len(column) :]) >> _FIXED_BITS for j, column in columns}

    def _unscale(self, b: dict[int, int], target: int) -> dict[int, _Wide]:
        """Put coefficients that predict the column `target` back in the data's own units."""
        places = _WIDE_BITS - _FIXED_BITS + self.scales[target]
        return {j: _shift(value, places - self.scales[j]) for j, value in b.items()}

    def inverse_entry(self, j: int, k: int) -> _Wide:
        """(X'X)⁻¹[j][k]"""
        shorter, longer = sorted((self.inverse[j], self.inverse[k]), key=len)
        entry = _int_dot(longer[-len(shorter) :], shorter)
        if entry.bit_length() < _FIXED_BITS + 100:  # only the factorization's own rounding
            return 0
        return _shift(entry, _WIDE_BITS - 2 * _FIXED_BITS - self.scales[j] - self.scales[k])

    def dependency(self, j: int) -> tuple[dict[int, _Wide], float]:
        """For an aliased column j: a c for which X c is nearly 0, and how near it must be."""
        c = self._unscale(self._solve(self.rows[j][:-1]), j) | {j: -_ONE}
        return c, _ratio(_shift(int(self.floors[j]), _WIDE_BITS - _FIXED_BITS + self.scales[j]))


def _left_to_right(products: _Triangle, n: int, intercept: bool, tol: float) -> _Solution:
    """Solve the normal equations with the columns in their own order, as R takes them."""
    try:
        return _Solution(products, n, intercept, tol, range(len(products) - 1))
    except OverflowError, ValueError:
        raise LinregError(
            "no digit would be right: the columns together are too nearly dependent, or they and"
            " the weights span too wide a range; leave out some columns, or change their units"
        ) from None


def _least_squares(products: _Triangle, n: int, intercept: bool, tol: float) -> _Solution:
    """The same answer as from left to right, by a quicker order where there is one.

    The columns of a factor share no rows, so taking them first leaves L mostly zeros, which is far
    less work. The order decides only which columns are aliased. So that answer stands if even all
    the other columns together leave enough of each one: 1 / √(X'X)⁻¹[j][j].
    """
    columns = range(p := len(products) - 1)
    if p > 30:
        overlaps = [sum([bool(products[max(j, k)][min(j, k)]) for k in columns]) for j in columns]
        try:
            if 2 * min(overlaps) < p:
                sparse_first = sorted(columns, key=overlaps.__getitem__)
                quick = _Solution(products, n, intercept, tol, sparse_first)
                left = {j: _FIXED_ONE**2 / math.hypot(*w) for j, w in quick.inverse.items()}
                if all(left.get(j, 0) > quick.floors[j] for j in columns if overlaps[j]):
                    return quick
        except OverflowError, ValueError:
            pass  # aliasing may yet resolve it
    return _left_to_right(products, n, intercept, tol)


# ==================================================================================================
# 4. Incomplete beta, t and F
#
# The incomplete beta function is the share of the area under u^(a-1) (1-u)^(b-1), for u from 0 to
# 1, that lies left of x. With B(a, b) for the whole area and y = 1 - x,
#
#     I(x; a, b) = x^a y^b / B(a, b) / (a continued fraction)
#
# F reduces to it. An F statistic is (U / df1) / (V / df2) for independent chi-squared U and V, and
# the share U / (U + V) has the beta distribution. So
#
#     P(F ≤ f) = I(df1 f / (df1 f + df2); df1 / 2, df2 / 2)
#
# And t reduces to F, since t is symmetric about 0 and t² is F on 1 and df degrees of freedom.
#
# At large df, x lies so near its mean that the difference would lose its digits. So x, y and the
# gap λ = a - (a + b) x are each computed from the statistic itself. The fraction is written in λ
# as by DiDonato and Morris (ACM Transactions on Mathematical Software 18, 1992).
#
# Against 50-digit values, for df from 1 to 1e9 (df1 to 1,000) and tails down to 1e-300, the largest
# relative error found is 3e-13 for a probability and 2e-13 for a quantile.
# ==================================================================================================

_HUGE_DF = 1e25  # no float can tell a larger df from an infinite one
_MAX_STEPS = 1_000_000


def _log(x: float) -> float:
    """log x, with log 0 = -∞."""
    return -math.inf if x <= 0 else math.log(x)


def _stirling_remainder(z: float) -> float:
    """log Γ(z) less Stirling's approximation to it, (z - ½) log z - z + ½ log 2π."""
    if z < 15:
        return math.lgamma(z) - (z - 0.5) * math.log(z) + z - 0.5 * math.log(math.tau)
    s = 1 / (z * z)
    return (1 / 12 - s * (1 / 360 - s * (1 / 1260 - s * (1 / 1680 - s / 1188)))) / z


def _deviance(d: float, ratio: float) -> float:
    """d - log(1 + d), where ratio = 1 + d. Near 0 the two cancel, and a series takes over."""
    if abs(d) > 0.4:
        return d - (math.log1p(d) if d > -0.5 else _log(ratio))
    r = d / (2 + d)  # log(1 + d) = 2 (r + r³/3 + r⁵/5 + ...), and |r| ≤ ¼
    square, series = r * r, 0.0
    for k in range(27, 1, -2):
        series = (series + 1 / k) * square
    return r * (d - 2 * series)


def _log_prefactor(x: float, y: float, gap: float, a: float, b: float) -> float:
    """log(x^a y^b / B(a, b)), with the large terms of Stirling's formula cancelled beforehand."""
    total = a + b
    remainders = _stirling_remainder(total) - _stirling_remainder(a) - _stirling_remainder(b)
    deviance = a * _deviance(-gap / a, x * total / a) + b * _deviance(gap / b, y * total / b)
    return 0.5 * _log(a / total * b / math.tau) + remainders - deviance


def _continued_fraction(x: float, y: float, gap: float, a: float, b: float) -> float:
    """B0 + A1 / (B1 + A2 / (B2 + ...)), for gap ≥ 0, from the top down by Lentz's method."""
    value = upper = a / (a + 1) * (gap + 1)
    lower = math.inf
    for m in range(1, _MAX_STEPS):
        span = a + (2 * m - 1)
        shared = m * ((b - m) * x / span)
        top = (a + (m - 1)) / span * ((a + b + (m - 1)) * x) * shared
        bottom = m + shared + (a + m) / (span + 2) * (gap + 1 + m * (1 + y))
        upper, lower = bottom + top / upper, bottom + top / lower
        value *= upper / lower
        if abs(upper - lower) <= 2e-16 * lower:
            return value
    raise LinregError(
        f"the incomplete beta function does not converge for shapes {a:g} and {b:g};"
        " use less extreme parameters"
    )


def _log_beta(
    x: float, y: float, gap: float, a: float, b: float, lower_tail: bool
) -> tuple[float, float]:
    """The log of I(x; a, b), or of 1 - I for the upper tail, and the log of the prefactor."""
    if gap < 0:  # the fraction converges left of the mean; I(x; a, b) = 1 - I(y; b, a)
        return _log_beta(y, x, -gap, b, a, not lower_tail)
    prefactor = _log_prefactor(x, y, gap, a, b)
    lower = min(prefactor - math.log(_continued_fraction(x, y, gap, a, b)), 0.0)
    return lower if lower_tail else _log(-math.expm1(lower)), prefactor


def _log_f(q: float, power: int, df1: float, df2: float, lower_tail: bool) -> tuple[float, float]:
    """The log of one tail of F at f = q^power, and the log of the density of log F there."""
    a, b = min(df1, _HUGE_DF) / 2, min(df2, _HUGE_DF) / 2
    near = min(max(q, 1e-100), 1e100)
    f = near**power
    x, y = a * f / (a * f + b), b / (a * f + b)
    if q == near:
        return _log_beta(x, y, a * y * (1 - f), a, b, lower_tail)
    # Further out, where f could leave the float range, the far tail is a plain power of f.
    far, density = _log_beta(x, y, a * y * (1 - f), a, b, lower_tail=q < near)
    fall = power * (a * _log(q / near) if q < near else -b * _log(q / near))
    wanted = far + fall if lower_tail == (q < near) else _log(-math.expm1(far + fall))
    return wanted, density + fall


def _f_quantile(lower: float, upper: float, power: int, df1: float, df2: float) -> float:
    """The q for which F has the tails `lower` and `upper` at q^power.

    Newton's method on the log of the smaller tail against log q. That curve is concave, so after
    one step the method closes in from one side.
    """
    if lower == 0 or upper == 0:
        return 0.0 if lower == 0 else math.inf
    lower_tail = lower < upper
    target, q = math.log(min(lower, upper)), 1.0
    for _ in range(500):
        tail, density = _log_f(q, power, df1, df2, lower_tail)
        # Far out both logs are huge and their difference is noise, but the slope is near -tail.
        slope = math.exp(min(density - tail, 700)) if tail > -1e9 else -tail
        step = _ratio(tail - target, power * slope) * (-1 if lower_tail else 1)
        q *= math.exp(min(max(step, -20), 20))
        if q < 1e-310:  # too small for a float to hold to any accuracy
            return 0.0
        if abs(step) < 1e-13 or abs(tail - target) < 1e-9 or q == math.inf:
            return q
    raise LinregError("the quantile does not converge; use less extreme degrees of freedom")


def _parameter(value: float, name: str, *, zero: bool = False) -> float:
    """Check a number of degrees of freedom, or a shape."""
    if (value := _real(value, name)) < 1e-100 and not (zero and value == 0):
        raise LinregError(f"{name} must be positive (at least 1e-100), not {value:g}")
    return value


def _probability(p: float) -> float:
    if (p := _real(p, "p")) < 0 or p > 1:
        raise LinregError(f"p must be a probability, from 0 to 1, not {p:g}")
    return p


def pbeta(x: float, a: float, b: float, *, lower_tail: bool = True) -> float:
    """The beta distribution function I(x; a, b), or 1 - I with lower_tail=False.

    >>> round(pbeta(0.5, 2, 3), 12)
    0.6875
    """
    x, a, b = _real(x, "x"), _parameter(a, "a", zero=True), _parameter(b, "b", zero=True)
    if any(map(math.isnan, (x, a, b))):
        return math.nan
    if a == b == 0 and 0 <= x < 1:  # half of the probability sits at each end
        return 0.5
    if min(a, b) == 0 or a + b == math.inf:  # all of it sits at the mean
        return float((x >= (0.5 if a == b else 1 / (1 + _ratio(b, a)))) == lower_tail)
    if not 0 < x < 1:
        return float((x >= 1) == lower_tail)
    gap = math.sumprod((a, a, b), (1.0, -x, -x))
    return math.exp(_log_beta(x, 1 - x, gap, a, b, lower_tail)[0])


def pf(q: float, df1: float, df2: float, *, lower_tail: bool = True) -> float:
    """P(F ≤ q), or P(F > q) with lower_tail=False.

    >>> round(pf(4.965, 1, 10), 4)
    0.95
    """
    q, df1, df2 = _real(q, "q"), _parameter(df1, "df1"), _parameter(df2, "df2")
    if any(map(math.isnan, (q, df1, df2))):
        return math.nan
    if q == 1 and df1 == df2:
        return 0.5
    return math.exp(_log_f(q, 1, df1, df2, lower_tail)[0])


def pt(q: float, df: float, *, lower_tail: bool = True) -> float:
    """P(T ≤ q), or P(T > q) with lower_tail=False. The tail beyond |q| is P(F > q²) / 2.

    >>> round(pt(2.228, 10), 4)
    0.975
    """
    q, df = _real(q, "q"), _parameter(df, "df")
    if math.isnan(q) or math.isnan(df):
        return math.nan
    beyond = math.exp(_log_f(abs(q), 2, 1.0, df, lower_tail=False)[0]) / 2
    return beyond if (q < 0) == lower_tail else 1 - beyond


def qf(p: float, df1: float, df2: float, *, lower_tail: bool = True) -> float:
    """The q for which pf(q, df1, df2) is p.

    >>> round(qf(0.95, 1, 10), 3)
    4.965
    """
    p, df1, df2 = _probability(p), _parameter(df1, "df1"), _parameter(df2, "df2")
    if any(map(math.isnan, (p, df1, df2))):
        return math.nan
    if min(df1, df2) >= _HUGE_DF and 0 < p < 1:
        return 1.0
    lower, upper = (p, 1 - p) if lower_tail else (1 - p, p)
    return _f_quantile(lower, upper, 1, df1, df2)


def qt(p: float, df: float, *, lower_tail: bool = True) -> float:
    """The q for which pt(q, df) is p.

    >>> round(qt(0.975, 10), 3)
    2.228
    """
    p, df = _probability(p), _parameter(df, "df")
    if math.isnan(p) or math.isnan(df):
        return math.nan
    size = _f_quantile(abs(1 - 2 * p), 2 * min(p, 1 - p), 2, 1.0, df)
    return -size if size and (p < 0.5) == lower_tail else size


# ==================================================================================================
# 5. Formulas: tokens, tree, terms
#
# "y ~ a * log(b)" is cut into tokens, parsed into a tree, and multiplied out into the terms a,
# log(b) and a:log(b). A term is a set of variables, and a variable is a column or a function call.
# Nothing here is executed as Python.
# ==================================================================================================

_MAX_FORMULA, _MAX_DEPTH, _MAX_COLUMNS = 100_000, 50, 2_000

# Operators from the loosest to the tightest. A sign binds between ":" and "^".
_LEVELS = ("~", "< > <= >= == !=", "+ -", "* /", "%% %/%", ":", "^")
_PRECEDENCE = {symbol: level for level, line in enumerate(_LEVELS) for symbol in line.split()}
_ELEMENTWISE: dict[str, Callable[[float], float]] = {
    "abs": abs,
    "cos": math.cos,
    "exp": math.exp,
    "log": math.log,
    "log10": math.log10,
    "log1p": math.log1p,
    "log2": math.log2,
    "sin": math.sin,
    "sqrt": math.sqrt,
}
_PARAMETERS: dict[str, tuple[str, ...]] = dict.fromkeys(_ELEMENTWISE, ("x",)) | {
    "log": ("x", "base"),
    "I": ("x",),
    "scale": ("x", "center", "scale"),
    "poly": ("x", "degree", "raw"),
    "factor": ("x",),
    "as.factor": ("x",),
    "relevel": ("x", "ref"),
}
_RESERVED = "if else repeat while function for in next break NULL NA NaN Inf TRUE FALSE".split()


class _Node:
    """A token, or a branch of the tree. It remembers where it was typed, for error messages.

    kind                                 text        children
    name, number, string, logical, dot   the value
    call                                 function    the arguments
    keyword                              its name    the value of an argument such as raw = TRUE
    group, sign                          ( + or -    the operand
    chain                                            the operands, with `operators` between them

    A chain holds a whole run such as a + b - c, so that a long formula is not a deep tree.
    """

    def __init__(self, kind: str, text: str, source: str = "", at: int = 0) -> None:
        self.kind, self.text, self.source, self.at = kind, text, source, at
        self.children: list[_Node] = []
        self.operators: list[_Node] = []

    def over(self, kind: str, children: list[_Node], operators: Sequence[_Node] = ()) -> _Node:
        """A branch with this token's text and place."""
        branch = _Node(kind, self.text, self.source, self.at)
        branch.children, branch.operators = children, list(operators)
        return branch

    def walk(self) -> list[_Node]:
        """This node and all below it, leaving out the options of functions."""
        nodes = [self]
        for node in nodes:
            takes_options = node.kind == "call" and node.text in ("poly", "scale", "relevel")
            nodes += [_arguments(node)["x"]] if takes_options else node.children
        return nodes

    def error(self, message: str) -> LinregError:
        """An error that points at this place in the formula."""
        start = max(self.at - 50, 0)
        excerpt = self.source[start : self.at + 25].replace("\n", " ")
        pointer = " " * (self.at - start) + "^"
        return LinregError(f"{message} (position {self.at + 1})\n    {excerpt}\n    {pointer}")


# ---- Tokens ----


def _end_of_word(source: str, at: int, is_number: bool) -> int:
    """Where the name, or the number such as 2, .5, 1e-3 or 2L, that starts at `at` ends."""
    for end in range(at + 1, len(source)):
        letter = source[end]
        is_exponent_sign = is_number and letter in "+-" and source[end - 1] in "eE"
        if not (("a" + letter).isidentifier() or letter == "." or is_exponent_sign):
            return end
    return len(source)


def _read_number(text: str) -> float | None:
    """The number that text spells, if any. Python reads "1_2" as 12, but it is a label."""
    try:
        return None if "_" in text else float(text)
    except ValueError:
        return None


def _read_quoted(token: _Node) -> int:
    """Fill in a token that starts with a quote or a backtick, and return where it ends."""
    source, quote, characters = token.source, token.text, []
    end = token.at + 1
    while end < len(source) and source[end] != quote:
        end += source[end : end + 2] in ("\\\\", "\\'", '\\"', "\\`")
        characters.append(source[end])
        end += 1
    if end == len(source):
        raise token.error(f"this {quote} is never closed")
    token.kind, token.text = "name" if quote == "`" else "string", "".join(characters).strip()
    return end + 1


def _read_token(source: str, at: int) -> tuple[_Node, int]:
    """The token that starts at `at`, and where it ends."""
    first, pair, end = source[at], source[at : at + 2], at + 1
    token = _Node("symbol", first, source, at)
    if first in "`'\"":
        end = _read_quoted(token)
    elif pair.removeprefix(".")[:1].isdecimal():
        end = _end_of_word(source, at, is_number=True)
        token.kind, token.text = "number", source[at:end]
        value = _read_number(token.text.removesuffix("L"))
        if value is None or value == math.inf:
            raise token.error(f"{_brief(token.text)} is not a number; put a name in `backticks`")
    elif first == "." or first.isidentifier():
        end = _end_of_word(source, at, is_number=False)
        token.text = source[at:end]
        token.kind = {".": "dot", "TRUE": "logical", "FALSE": "logical"}.get(token.text, "name")
    else:
        if first == "%":
            end = source.find("%", end) + 1 or end
        elif pair in ("**", "<=", ">=", "==", "!="):
            end += 1
        token.text = "^" if pair == "**" else source[at:end]
        if token.text not in _PRECEDENCE and token.text not in "(),=":
            raise token.error(
                f"{_brief(token.text)} is not supported in a formula; compute the column"
                " beforehand, or put the name in `backticks` if this is part of one"
            )
    return token, end


def _tokenize(source: str) -> list[_Node]:
    if len(source) > _MAX_FORMULA:
        raise LinregError(
            f"the formula has {len(source):,} characters, and the limit is {_MAX_FORMULA:,};"
            " write . for all other columns"
        )
    tokens, at = [], 0
    while at < len(source):
        if source[at].isspace():
            at += 1
        else:
            token, at = _read_token(source, at)
            tokens.append(token)
    return [*tokens, _Node("end", "", source, at)]


# ---- Tree ----


class _Parser:
    """Builds the tree by precedence climbing. `depth` counts the nesting around each step."""

    def __init__(self, source: str) -> None:
        self.tokens = _tokenize(source)[::-1]  # the next token is on top
        self.tree = self.expression(0, depth=0)
        self.expect("")

    def symbol(self) -> str | None:
        """The next token if it is punctuation, "" at the end, and otherwise None."""
        return self.tokens[-1].text if self.tokens[-1].kind in ("symbol", "end") else None

    def expect(self, symbol: str) -> None:
        if self.symbol() != symbol:
            raise self.unexpected(f"an operator or {symbol or 'the end'}")
        self.tokens.pop()

    def unexpected(self, wanted: str) -> LinregError:
        token = self.tokens[-1]
        found = "the end of the formula" if token.kind == "end" else _brief(token.text)
        hint = "; put a name with spaces in `backticks`" if self.symbol() is None else ""
        return token.error(f"expected {wanted}, but found {found}{hint}")

    def expression(self, loosest: int, depth: int) -> _Node:
        """Read operands and the operators between them, down to the precedence `loosest`."""
        tree = self.operand(depth)
        while (level := _PRECEDENCE.get(self.symbol() or "", -1)) >= loosest:
            operands, operators = [tree], []
            while _PRECEDENCE.get(self.symbol() or "") == level:
                operators.append(self.tokens.pop())
                if operators[-1].text == "^":  # a^b^c is a^(b^c)
                    operands.append(self.expression(level, depth + 1))
                else:
                    operands.append(self.expression(level + 1, depth))
            if len(operators) > 1 and level <= _PRECEDENCE["<"]:
                raise operators[1].error(f"a second {operators[1].text} cannot follow the first")
            tree = operators[0].over("chain", operands, operators)
        return tree

    def operand(self, depth: int) -> _Node:
        if depth > _MAX_DEPTH:
            raise self.tokens[-1].error(f"the formula is nested more than {_MAX_DEPTH} deep")
        symbol = self.symbol()
        if symbol not in (None, "+", "-", "("):
            raise self.unexpected("a column name")
        token = self.tokens.pop()
        if symbol in ("+", "-"):
            return token.over("sign", [self.expression(_PRECEDENCE["^"], depth + 1)])
        if symbol == "(":
            token = token.over("group", [self.expression(1, depth + 1)])
            self.expect(")")
        elif token.kind == "name" and self.symbol() == "(":
            return self.call(token, depth + 1)
        return token

    def call(self, function: _Node, depth: int) -> _Node:
        if function.text not in _PARAMETERS:
            raise function.error(
                f"the function {function.text}() is not supported; compute the column beforehand,"
                f" or use one of {', '.join(_PARAMETERS)}"
            )
        call = function.over("call", [])
        while not call.children or self.symbol() == ",":
            self.tokens.pop()
            argument = self.expression(1, depth)
            if argument.kind == "name" and self.symbol() == "=":
                self.tokens.pop()
                argument = argument.over("keyword", [self.expression(1, depth)])
            call.children.append(argument)
        self.expect(")")
        return call


def _arguments(call: _Node) -> dict[str, _Node]:
    """Match a call's arguments to its parameters: first by name, then by position."""
    free, arguments = list(_PARAMETERS[call.text]), {}
    usage = f"the supported form is {call.text}({', '.join(free)})"
    for child in sorted(call.children, key=lambda child: child.kind != "keyword"):
        if child.kind == "keyword" and child.text in free:
            free.remove(child.text)
            arguments[child.text] = child.children[0]
        elif child.kind != "keyword" and free:
            arguments[free.pop(0)] = child
        else:
            raise child.error(f"the argument {_brief(child.text)} is not supported; {usage}")
    if "x" in free or "ref" in free:
        raise call.error(f"{call.text}() lacks an argument; {usage}")
    return arguments


def _literal(node: _Node) -> float:
    """The value of a number token, and nan for any other node."""
    return float(node.text.removesuffix("L")) if node.kind == "number" else math.nan


def _whole_number(node: _Node, meaning: str) -> int:
    if not (_literal(node) >= 1 and _literal(node).is_integer()):
        raise node.error(f"{meaning} must be a whole number, 1 or more")
    return int(_literal(node))


def _flag(call: _Node, name: str, default: bool) -> bool:
    """A TRUE or FALSE option of a call."""
    node = _arguments(call).get(name)
    if node and (node.children or node.text not in ("TRUE", "T", "FALSE", "F")):
        raise node.error(f"{name} must be TRUE or FALSE")
    return node.text.startswith("T") if node else default


def _degree(variable: _Node) -> int:
    """The number of columns in a numeric variable: k for poly(x, k), and otherwise 1."""
    is_poly = variable.kind == "call" and variable.text == "poly"
    degree = _arguments(variable).get("degree") if is_poly else None
    return _whole_number(degree, "the degree of poly()") if degree else 1


# ---- The tree as text, spelled as R spells it ----


def _number_text(value: float) -> str:
    """A number to 15 digits, in fixed notation unless scientific is shorter."""
    if not math.isfinite(value):
        return "Inf" if value > 0 else "-Inf"
    mantissa, exponent = f"{value + 0.0:.14e}".split("e")
    mantissa = mantissa.rstrip("0")
    fixed = f"{value + 0.0:.{max(len(mantissa.partition('.')[2]) - int(exponent), 0)}f}"
    return min(fixed, f"{mantissa.rstrip('.')}e{exponent}", key=len)


def _token_text(token: _Node) -> str:
    """A number, a string or a name as R would write it: in quotes or backticks if need be."""
    text = token.text
    if token.kind == "number":
        return text if text.endswith("L") else _number_text(float(text))
    is_plain = text[:1].isalpha() or (text[:1] == "." and not text[1:2].isdecimal())
    is_plain = is_plain and text.replace(".", "_").isidentifier() and text not in _RESERVED
    quote = '"' if token.kind == "string" else "`" if token.kind == "name" and not is_plain else ""
    if not quote:
        return text
    return quote + text.replace("\\", "\\\\").replace(quote, "\\" + quote) + quote


def _deparse(tree: _Node, width: float = math.inf) -> str:
    """Write a tree out. A line that has passed `width` breaks after a comma or spaced operator."""
    if not tree.children:
        return _token_text(tree)
    pieces: list[str] = []
    column = 0

    def put(text: str) -> None:
        nonlocal column
        pieces.append(text)
        column += len(text.encode(errors="replace"))

    def break_if_long(indent: int) -> bool:
        nonlocal column
        if is_long := column > width:
            pieces.append("\n")
            column = 0
            put("    " * min(indent, 4) + "  " * (indent - 4))
        return is_long

    def write(node: _Node, indent: int) -> None:
        if node.kind == "chain":
            write(node.children[0], indent)
            for operator, child in zip(node.operators, node.children[1:]):
                is_spaced = operator.text not in ("/", ":", "^", "%%", "%/%")
                put(f" {operator.text} " if is_spaced else operator.text)
                write(child, indent + (is_spaced and break_if_long(indent + 1)))
        elif node.kind in ("call", "group"):
            put(node.text.rstrip("(") + "(")
            inner = indent
            for position, child in enumerate(node.children):
                if position:
                    put(", ")
                    inner = indent + 1 if break_if_long(indent + 1) else inner
                write(child, inner)
            put(")")
        elif node.children:
            put(node.text + " = " * (node.kind == "keyword"))
            write(node.children[0], indent)
        else:
            put(_token_text(node))

    write(tree, 0)
    return "".join(pieces)


# ---- Terms ----


def _replace_dot(node: _Node, names: list[str], needs_group: bool = False) -> _Node:
    """A copy of the tree with the sum of the named columns for each "." outside a call."""
    if node.kind == "dot":
        if not names:
            raise node.error("the data has no other columns for . to stand for")
        columns = [_Node("name", name, node.source, node.at) for name in names]
        total = node.over("chain", columns, [_Node("symbol", "+")] * (len(names) - 1))
        return _Node("symbol", "(").over("group", [total]) if needs_group and names[1:] else total
    if node.kind not in ("chain", "group", "sign"):
        return node
    children = [
        _replace_dot(child, names, node.text != "(" and (node.text != "+" or position > 0))
        for position, child in enumerate(node.children)
    ]
    return node.over(node.kind, children, node.operators)


def _too_many_columns(cause: str) -> LinregError:
    return LinregError(f"the model would pass the limit of {_MAX_COLUMNS:,} columns: {cause}")


class _Terms:
    """Multiplies out the right side of a formula.

        a + b    the terms of both            a * b          a + b + a:b
        a - b    those of a, less b's         a / b          a + a:b
        a : b    their product                (a + b)^2      (a + b) * (a + b)
        0, -1    no intercept

    Here a term is an integer with one bit for each of its variables, so a:b is a | b. A dict with
    terms for keys serves as a set that keeps their order.
    """

    def __init__(self, right: _Node) -> None:
        self.intercept = True
        self.variables: dict[str, _Node] = {}
        self.bits: dict[str, int] = {}
        self.products_left = 2_000_000  # bounds the work, even where most products are repeats
        self.masks = sorted(self.expand(right, adding=True), key=int.bit_count)

    def expand(self, node: _Node, adding: bool) -> dict[int, None]:
        """The terms of a node. `adding` is false behind a minus, where 1 and 0 swap meanings."""
        if node.kind in ("name", "call"):
            self.variables.setdefault(label := _deparse(node), node)
            if len(self.variables) > 5 * _MAX_COLUMNS:
                raise _too_many_columns("name fewer variables")
            return {1 << self.bits.setdefault(label, len(self.bits)): None}
        if _literal(node) in (0, 1):
            self.intercept = (_literal(node) == 1) == adding
            return {}
        if node.kind == "sign" and node.text == "-":
            self.expand(node.children[0], not adding)
            return {}
        if not node.children:
            raise node.error(
                f"{_deparse(node)} is not a term; put arithmetic in I(), as in I(2 * x),"
                " and a name in `backticks`"
            )
        terms = self.expand(node.children[0], adding)
        for operator, child in zip(node.operators, node.children[1:]):
            if operator.text == "+":
                terms |= self.expand(child, adding)
            elif operator.text == "-":
                for term in self.expand(child, not adding):
                    terms.pop(term, None)
            elif operator.text == "^":
                terms = self.power(terms, node)
            else:
                terms = self.combine(terms, operator, self.expand(child, adding))
            if len(terms) > _MAX_COLUMNS:
                raise _too_many_columns("use fewer terms")
        return terms

    def combine(self, left: dict[int, None], how: _Node, right: dict[int, None]) -> dict[int, None]:
        if how.text not in (":", "*", "/") or not left or not right:
            raise how.error(
                f"{how.text} does not join two terms here; put arithmetic and comparisons in I(),"
                f" as in I(x {how.text.replace(':', '*')} 2)"
            )
        if how.text == ":":
            return self.cross(left, right)
        if how.text == "*":
            return left | right | self.cross(left, right)
        everything = 0
        for term in left:
            everything |= term
        return left | self.cross([everything], right)

    def cross(self, left: Iterable[int], right: dict[int, None]) -> dict[int, None]:
        terms: dict[int, None] = {}
        for term in left:
            terms |= dict.fromkeys([term | other for other in right])
            self.products_left -= len(right)
            if len(terms) > _MAX_COLUMNS or self.products_left < 0:
                raise _too_many_columns("use fewer interactions")
        return terms

    def power(self, base: dict[int, None], node: _Node) -> dict[int, None]:
        if len(base) < 2 and node.children[0].text != ".":
            text = _deparse(node)
            raise node.error(f"in a formula ^ makes interactions; for a power write I({text})")
        terms = base
        for _ in range(_whole_number(node.children[1], "the power") - 1):
            terms, before = self.cross(base, terms), terms
            if list(terms) == list(before):
                break
        return terms

    def labels(self) -> list[tuple[str, ...]]:
        """Each term as its variables' labels, in the order in which they first appeared."""
        names, terms = list(self.bits), []
        for mask in self.masks:
            term = []
            while mask:
                term.append(names[mask.bit_length() - 1])
                mask ^= 1 << (mask.bit_length() - 1)
            terms.append(tuple(reversed(term)))
        return terms


class _Formula:
    """A parsed formula with its weights, before it meets any data."""

    def __init__(self, formula: str, weights: str | None) -> None:
        if not isinstance(formula, str) or "~" not in formula or formula.lstrip()[0] == "~":
            raise LinregError(f'a formula is text such as "y ~ x", not {_brief(formula)}')
        self.tree = _Parser(formula).tree
        if (self.tree.kind, self.tree.text) != ("chain", "~"):
            raise self.tree.error('a formula has the form "y ~ x"')
        self.response, self.right = self.tree.children
        self.weights = None if weights is None else _Parser(weights).tree
        options = [("formula", self.tree), ("weights", self.weights)]
        keywords = [_Node("name", name).over("keyword", [tree]) for name, tree in options if tree]
        self.call = _deparse(_Node("name", "lm").over("call", keywords), width=60)
        self.nodes = self.tree.walk() + (self.weights.walk() if self.weights else [])
        self.dots = [node.kind for node in self.nodes].count("dot")
        self.wanted = None if self.dots else {node.text for node in self.nodes}  # None: any column


# ==================================================================================================
# 6. Data: columns, factors, the design
#
#   _Source    finds the columns in whatever the caller passed
#   _Frame     holds them as numbers or factors, on the rows where none is missing
#   _Design    holds the formula's variables, computed on those rows
#   _Totals    holds their cross products, and adds those of further chunks
#   _Layout    decides which of those make the columns of X, and names them
# ==================================================================================================

_MISSING_TEXT = frozenset(("", "NA", "NaN", "nan"))
_MISSING_TYPES = frozenset(("NoneType", "NAType", "NaTType"))  # by name, as pandas is not imported
_LOGICAL_TYPES = frozenset(("bool", "bool_"))
_LOGICAL = {"FALSE": 0.0, "TRUE": 1.0}
_DRESSING = str.maketrans("", "", ",%$€£¥₹₩￥％，．'()\u2212\u2019 \xa0\u202f")


class _Factor:
    """A column of labels, with None where one is missing.

    `kind` is "text", "logical" or "factor". `known` has the labels of all rows, dropped ones too.
    `order` is a categorical's own order, and `references` are the baselines that relevel() set.
    """

    def __init__(self, cells: list[Any], kind: str, order: tuple[str, ...] = ()) -> None:
        self.cells, self.kind, self.order = cells, kind, order
        self.known: set[str] = set(cells) - {None}
        self.references: tuple[_Node, ...] = ()

    def but(self, **changes: object) -> _Factor:
        """A copy with some attributes changed."""
        copy = _Factor([], self.kind)
        vars(copy).update(vars(self), **changes)
        return copy


type _Values = _Vector | _Factor


# ---- The order of levels ----

# Letters with accents sort with their base letter, which comes first in each group.
_ACCENTED = (
    "aáàăâåäãąā cćĉčċç dďđð eéèĕêěëėęē gğĝġģ hĥħ iíìĭîïĩįīı jĵ kķ lĺľļł nńňñņ oóòŏôöőõøō rŕřŗ"
    " sśŝšşș tťţŧț uúùŭûůüűũųū wŵ yýŷÿ zźžż её"
)
_BASE_LETTERS = (
    {ord(letter): group[0] for group in _ACCENTED.split() for letter in group}
    | {ord("æ"): "ae", ord("œ"): "oe"}
    | {katakana: chr(katakana - 0x60) for katakana in range(0x30A1, 0x30F7)}
)
_PUNCTUATION = "\t _-–—,;:!?.'\"()[]{}@*/\\&#%`^°+±<=>|~≤≥$£¥€"


def _collation_key(text: str) -> tuple[list[tuple[int, int]], list[int], str, str]:
    """Sorts text as R does in an English locale: by letters, then accents, then a before A."""
    lower = text.casefold()
    letters = [  # punctuation comes first, then other symbols, then digits and letters
        (0, _PUNCTUATION.index(c)) if c in _PUNCTUATION else (1 + f"a{c}".isidentifier(), ord(c))
        for c in lower.translate(_BASE_LETTERS)
    ]
    return letters, [_ACCENTED.find(letter) for letter in lower], text.swapcase(), text


def _label_value(label: str) -> float | None:
    """The number that a label spells, if any. A long integer such as an ID stays exact."""
    value = _read_number(label)
    if value is None or not math.isfinite(value):
        return None
    try:
        return int(label)
    except ValueError:
        return float(f"{value:.15g}")


class _Levels:
    """The levels of one factor, as gathered from the chunks so far."""

    def __init__(self, factor: _Factor) -> None:
        self.kind, self.references = factor.kind, factor.references
        self.used: set[str] = set(_LOGICAL if factor.kind == "logical" else factor.cells)
        self.known, self.orders = factor.known | self.used, {factor.order}

    def __or__(self, other: _Levels) -> _Levels:
        if other.used <= self.used and other.known <= self.known and other.orders <= self.orders:
            return self
        both = _Levels(_Factor([], self.kind).but(references=self.references))
        both.used, both.known = self.used | other.used, self.known | other.known
        both.orders = self.orders | other.orders
        return both

    @_lazy
    def name_of(self) -> dict[str, str]:
        """The level for each label, in order. "1", "01" and "1.0" are one if all are numbers."""
        order = max(self.orders, key=lambda order: (len(order), order))
        if self.known <= set(order):
            return {label: label for label in order}
        values = {label: v for label in self.known if (v := _label_value(label)) is not None}
        if len(values) == len(self.known):
            is_whole = all(isinstance(value, int) for value in values.values())
            ordered = sorted(values, key=values.__getitem__)
            return {v: str(values[v]) if is_whole else _number_text(values[v]) for v in ordered}
        spell = str.upper if all(label.upper() in _LOGICAL for label in self.known) else str
        return {label: spell(label) for label in sorted(self.known, key=_collation_key)}

    @_lazy
    def names(self) -> list[str]:
        """The levels that occur, in order. The first is the baseline."""
        names = list(dict.fromkeys(self.name_of.values()))
        for node in self.references:
            if node.kind == "string":
                baseline = self.find(node.text)
            else:  # as in R, a number is a position
                position = _whole_number(node, "ref, unless it is a level in quotes,")
                baseline = names[position - 1] if position <= len(names) else None
            if baseline is None:
                raise node.error(f"ref must be one of the levels, in quotes: {_brief(names)}")
            names.insert(0, names.pop(names.index(baseline)))
        used = {self.name_of[label] for label in self.used}
        return [name for name in names if name in used]

    def find(self, label: str) -> str | None:
        """The level for a label from elsewhere, where 4 may be spelled 4.0, and TRUE true."""
        if label in self.name_of:
            return self.name_of[label]
        value = _label_value(label)
        for known, name in self.name_of.items():
            is_same_number = value is not None and value == _label_value(known)
            if is_same_number or (name in _LOGICAL and name == label.upper()):
                return name
        return None


# ---- Cells into columns ----

# Other ways to type the same label: full-width letters, invisible characters, and accents as
# separate marks. With every accent written as ^, such a label comes out equal to its twin.
_ODD_LETTERS = (
    {code: chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)}
    | dict.fromkeys([0, 0x200B, 0xFEFF], "")
    | dict.fromkeys([0xA0, 0x3000], " ")
    | dict.fromkeys(range(0x300, 0x370), "^")
)
_ACCENT_MARKS = {
    ord(letter): group[0] + "^"
    for group in f"{_ACCENTED} {_ACCENTED.replace('ı', '').upper()}".split()
    for letter in group[1:]
}


def _is_column(values: object) -> bool:
    if isinstance(values, (str, bytes, dict, set, frozenset)) or getattr(values, "ndim", 1) == 0:
        return False
    return hasattr(values, "__iter__")


def _cells_of(values: Any, name: str) -> list[Any]:
    """Copy one column out of whatever holds it."""
    if not _is_column(values):
        raise LinregError(f"{name!r} must hold one value for each row, not be {_brief(values)}")
    convert = getattr(values, "tolist", None) or getattr(values, "to_list", None)
    # tolist() would turn NumPy's dates into plain integers.
    if convert and getattr(getattr(values, "dtype", None), "kind", "") not in ("M", "m"):
        values = convert()
    return list(values)


def _is_number_type(kind: type) -> bool:
    others = ("bool", "complex", "datetime", "timedelta", "str_", "bytes_", "ndarray")
    return hasattr(kind, "__float__") and not kind.__name__.startswith(others)


def _as_numbers(cells: list[Any]) -> _Vector | None:
    """The cells as floats with nan where missing, or None unless all of them read as numbers.

    Each passes through float(), since math.sumprod keeps its extra precision for true floats only.
    """
    kinds = set(map(type, cells))
    if kinds == {float}:
        return cells
    texts = {kind for kind in kinds if issubclass(kind, str)}
    blanks = {kind for kind in kinds if kind.__name__ in _MISSING_TYPES}
    if not all(map(_is_number_type, kinds - texts - blanks)):
        return None
    if texts and "_" in "".join(
        cells if kinds == texts else [c for c in cells if type(c) in texts]
    ):
        return None
    if blanks:
        cells = [math.nan if type(cell) in blanks else cell for cell in cells]
    try:
        try:
            return list(map(float, cells))
        except ValueError:
            cells = [cell.strip() if type(cell) in texts else cell for cell in cells]
            return [math.nan if cell in _MISSING_TEXT else float(cell) for cell in cells]
    except TypeError, ValueError, OverflowError:
        return None


def _label(cell: Any) -> str | None:
    """A cell as a label, or None if it is missing."""
    if isinstance(cell, str):
        return None if (text := cell.strip()) in _MISSING_TEXT else text
    if type(cell).__name__ in _MISSING_TYPES:
        return None
    if type(cell).__name__ in _LOGICAL_TYPES:
        return "TRUE" if cell else "FALSE"
    if not _is_number_type(type(cell)):
        return str(cell)
    if math.isnan(value := float(cell)):
        return None
    return str(int(cell)) if hasattr(cell, "__index__") else _number_text(value)


def _looks_numeric(text: str) -> bool:
    """Whether text is a number, plain or dressed up as in 1,5 or 1,200 or 12% or $5."""
    bare = text.translate(_DRESSING)
    if bare.count(".") > 1 and all(len(group) == 3 for group in bare.split(".")[1:]):
        bare = bare.replace(".", "")
    return _label_value(bare) is not None


def _suspect_cells(label_of: dict[Any, str | None]) -> tuple[set[Any], str]:
    """The cells that keep a column from being plain text, and what is wrong with them."""
    present = {cell: label for cell, label in label_of.items() if label}
    others = {cell for cell, label in present.items() if _read_number(label) is None}
    if objects := {c for c in others if not isinstance(c, str) and present[c] not in _LOGICAL}:
        advice = "convert it (a date with toordinal() or timestamp())"
        return objects, f"is not a number or text; {advice}"
    if any(map(_looks_numeric, present.values())):
        advice = "write numbers as in 1200.5, and leave missing ones empty or NA"
        return others, f"is not a plain number, but the column looks numeric; {advice}"
    odd = {cell for cell, label in present.items() if label != label.translate(_ODD_LETTERS)}
    usual = {label.translate(_ACCENT_MARKS) for cell, label in present.items() if cell not in odd}
    twins = {c for c in odd if present[c].translate(_ODD_LETTERS).translate(_ACCENT_MARKS) in usual}
    return twins, "looks like another level, but is typed differently; spell them alike"


def _read_column(values: Any, name: str, first_row: int, as_factor: bool = False) -> _Values:
    """Decide whether a column is numeric, logical or a factor, and refuse it if that is unclear."""
    if isinstance(values, _Factor):
        return values
    cells, dtype = _cells_of(values, name), getattr(values, "dtype", None)
    categories = getattr(dtype, "categories", None)
    as_factor = as_factor or categories is not None
    if not as_factor and (numbers := _as_numbers(cells)) is not None:
        return numbers

    def refuse(row: int, problem: str) -> LinregError:
        place = f"column {name!r}, row {first_row + row}"
        return LinregError(f"{place}: {_brief(cells[row])} {problem}")

    label_of: dict[Any, str | None] = {}
    labels: list[str | None] = []
    try:
        for cell in cells:
            labels.append(label_of.get(cell) or label_of.setdefault(cell, _label(cell)))
    except TypeError, ValueError, OverflowError:
        raise refuse(len(labels), "is not a label or a number that fits a float") from None
    if type(dtype).__name__ == "Categorical":  # in polars, only an Enum has an order of its own
        categories = sorted(filter(None, label_of.values()), key=_collation_key)
    if as_factor:
        order = () if categories is None else tuple(filter(None, map(_label, categories)))
        return _Factor(labels, "factor", order)
    if all(label.upper() in _LOGICAL for label in label_of.values() if label):
        return _Factor([label and label.upper() for label in labels], "logical")
    suspects, problem = _suspect_cells(label_of)
    if suspects:
        way_out = f"or write factor({_deparse(_Node('name', name))}) to take them as they are"
        raise refuse([cell in suspects for cell in cells].index(True), f"{problem}, {way_out}")
    return _Factor(labels, "text")


# ---- Finding the columns ----


def _clean_name(key: object) -> str:
    """A column name without spaces around it or a byte-order mark before it."""
    name = str(key).strip()
    # Behind the mark, a csv reader does not take quotes for quotes.
    return name[1:].strip(' "') if name.startswith("\ufeff") else name


def _is_near(name: str, other: str) -> bool:
    """Whether two names differ only by letter case, punctuation or one slip of the finger."""
    a, b = ("".join(filter(str.isalnum, text.lower()))[:100] for text in (name, other))
    a_slips, b_slips = ({t, *(t[:i] + t[i + 1 :] for i in range(len(t)))} for t in (a, b))
    return a == b or (min(len(a), len(b)) > 2 and not a_slips.isdisjoint(b_slips))


class _Source:
    """Some rows of the caller's data. `first_row` numbers the first of them in messages."""

    def __init__(self, keys: Iterable[Any], fetch: Callable[[Any], Any]) -> None:
        self.fetch, self.first_row = fetch, 1
        self.record_count = 0  # how many rows came as mappings
        self.has_header = True  # if not, a key that no row has may just be missing
        self.long_row = 0  # the first row with more cells than the header
        self.keys: dict[str, list[Any]] = {}
        for key in keys:
            self.keys.setdefault(_clean_name(key), []).append(key)

    def count(self) -> int:
        lengths = (len(_cells_of(self.fetch(keys[0]), name)) for name, keys in self.keys.items())
        return self.record_count or next(lengths, 0)

    def require(self, names: Iterable[str]) -> None:
        """Refuse a name that the data lacks, with a guess at the reason."""
        for name in [name for name in names if name not in self.keys]:
            keys, hint = list(self.keys), ""
            if near := [key for key in keys if _is_near(name, key)]:
                hint = f" Did you mean {_brief(near[0])}?"
            elif marks := [mark for mark in ";\t|," if any(mark in key for key in keys)]:
                hint = f" If this is a CSV file, read it with delimiter={marks[0]!r}."
            elif self.long_row or len(set(keys) - {""}) < 2:
                hint = " If this is a CSV file, its first line must be the header."
            listed = ", ".join(map(_brief, keys[:40])) + ", ..." * (len(keys) > 40) or "no columns"
            raise LinregError(f"there is no column {_brief(name)}. The data has: {listed}.{hint}")

    def read(self, names: Iterable[str], factors: set[str]) -> dict[str, _Values]:
        """Read the named columns. Those in `factors` are labels whatever they hold."""
        self.require(names)
        if self.long_row:
            raise LinregError(
                f"row {self.long_row} has more cells than the header; check the delimiter,"
                " and put quotes around values that contain it"
            )
        columns = {}
        for name in names:
            key, *twins = self.keys[name]
            if twins:
                raise LinregError(f"more than one column is named {_brief(name)}; rename one")
            columns[name] = _read_column(self.fetch(key), name, self.first_row, name in factors)
        return columns


def _as_dicts(records: list[Any], first_row: int) -> list[dict[Any, Any]]:
    if set(map(type, records)) == {dict}:
        return records
    for row, record in enumerate(records, first_row):
        if not hasattr(record, "keys"):
            raise LinregError(
                f"row {row} is {_brief(record)}, but a row must map column names to values,"
                " as those of csv.DictReader do"
            )
    return list(map(dict, records))


def _records_source(rows: Any, wanted: set[str] | None, first_row: int, limit: float) -> _Source:
    """Turn row mappings into columns, a block at a time. Only `wanted` columns are kept."""
    header, rows = getattr(rows, "fieldnames", None), iter(rows)
    keys: dict[Any, Any] = {}
    columns: dict[Any, list[Any]] = {}
    count = long_row = 0
    while count < limit and (block := [record for _, record in zip(range(_BLOCK), rows)]):
        block = _as_dicts(block, first_row + count)
        if not keys.keys() >= set().union(*block):
            keys |= {key: None for record in block for key in record}
        if None in keys and not long_row:  # None is where csv.DictReader puts extra cells
            long_row = first_row + count + [None in record for record in block].index(True)
        for key in keys:
            if key not in columns and (wanted is None or _clean_name(key) in wanted):
                columns[key] = [None] * count
        for key, cells in columns.items():
            cells += [record.get(key) for record in block]
        count += len(block)
    keys.pop(None, None)
    source = _Source(header or keys, lambda key: columns.get(key) or [None] * count)
    source.first_row, source.record_count = first_row, count
    source.long_row, source.has_header = long_row, bool(header)
    return source


def _is_rows(data: Data) -> bool:
    return _is_column(data) and not hasattr(data, "columns") and not hasattr(data, "keys")


def _source(data: Data, wanted: set[str] | None) -> _Source:
    """All of the caller's data, in whichever form it came."""
    if _is_rows(data):
        return _records_source(data, wanted, 1, math.inf)
    if hasattr(data, "__getitem__") and hasattr(data, "columns"):
        return _Source(data.columns, data.__getitem__)
    if not (hasattr(data, "__getitem__") and hasattr(data, "keys")):
        raise LinregError(
            "data must be a mapping of columns, a data frame, or rows such as csv.DictReader(f),"
            f" not {_brief(data)}"
        )
    keys = list(data.keys())
    if keys and not any(_is_column(data[key]) or isinstance(data[key], dict) for key in keys):
        return _source([data], wanted)  # a single row
    return _Source(keys, data.__getitem__)


def _chunks(data: Data, wanted: set[str] | None) -> Iterator[_Source]:
    """The same, but rows come a block at a time, so that memory stays flat."""
    if not _is_rows(data):
        yield _source(data, wanted)
        return
    rows, first_row = iter(data), 1
    while (source := _records_source(rows, wanted, first_row, _BLOCK)).record_count:
        yield source
        first_row += source.record_count


# ---- Dropping incomplete rows ----


def _cells(column: _Values) -> list[Any]:
    return column.cells if isinstance(column, _Factor) else column


def _is_clean(column: _Values) -> bool:
    """A quick proof that a column has no missing or infinite value."""
    return all(column.cells) if isinstance(column, _Factor) else math.isfinite(sum(column))


class _Frame:
    """Columns on the rows where none of them is missing. `rows` has those rows' positions."""

    def __init__(self, columns: dict[str, _Values], first_row: int = 1) -> None:
        self.whole = self.columns = columns
        self.first_row = first_row
        (fewest, short), *_, (self.size, long) = sorted(
            [(len(_cells(column)), name) for name, column in columns.items()] * 2
        )
        if fewest < self.size:
            raise LinregError(
                f"each column needs the same number of values, but {long!r} has {self.size}"
                f" and {short!r} has {fewest}"
            )
        self.rows: Sequence[int] = range(self.size)
        unsure = [name for name, column in columns.items() if not _is_clean(column)]
        for cells in [_cells(columns[name]) for name in unsure]:
            self.rows = [row for row in self.rows if (v := cells[row]) is not None and v == v]
        if len(self.rows) < self.size:
            self.columns = {name: self.take(column) for name, column in columns.items()}
        for name in unsure:
            if isinstance(column := self.columns[name], list):
                self.require_finite(column, f"column {name!r}")

    def take(self, column: _Values) -> _Values:
        cells = _cells(column)
        cells = [cells[row] for row in self.rows]
        return column.but(cells=cells) if isinstance(column, _Factor) else cells

    def error(self, what: str, position: int, problem: str) -> LinregError:
        return LinregError(f"{what}, row {self.first_row + self.rows[position]}: {problem}")

    def require_finite(self, values: _Vector, what: str) -> _Vector:
        if not _is_clean(values) and not all(finite := list(map(math.isfinite, values))):
            problem = "the value is infinite (inf), or overflows; correct it or drop the row"
            raise self.error(what, finite.index(False), problem)
        return values

    def spread(self, values: _Vector) -> _Vector:
        """From one value for each complete row to one for each row, with nan in the gaps."""
        if len(values) == self.size:
            return values
        spread = [math.nan] * self.size
        for row, value in zip(self.rows, values):
            spread[row] = value
        return spread

    def kinds(self) -> dict[str, str]:
        """What each column holds, as a message would put it."""
        words = {"logical": "TRUE/FALSE", "text": "text", "factor": "text"}
        columns = self.columns.items() if self.rows else ()
        return {name: words[c.kind] if isinstance(c, _Factor) else "numbers" for name, c in columns}


def _check_kinds(before: dict[str, str], now: dict[str, str]) -> None:
    for name, kind in now.items():
        if before.get(name, kind) != kind:
            raise LinregError(
                f"column {name!r} holds {kind} here, but {before[name]} in the model's other rows;"
                " correct the values, or use factor() if they are all labels"
            )


# ---- Computing variables ----

type _Learned = dict[str, list[tuple[float, float]]]  # what scale() and poly() found in training

_OPERATIONS: dict[str, Callable[[float, float], Any]] = {
    "+": lambda a, b: a + b,
    "-": lambda a, b: a - b,
    "*": lambda a, b: a * b,
    "/": lambda a, b: a / b,
    "^": math.pow,
    "%%": lambda a, b: a % b,
    "%/%": lambda a, b: a // b,
}
_COMPARISONS = {"<": "lt", ">": "gt", "<=": "le", ">=": "ge", "==": "eq", "!=": "ne"}


def _columns_in(node: _Node, available: Iterable[str]) -> dict[str, None]:
    """The columns that an expression reads. Unless a column has the name, pi is the constant."""
    if node.kind == "name" and node.text != "pi":
        return {node.text: None}
    names = [part.text for part in node.walk() if part.kind == "name"]
    return {name: None for name in names if name != "pi" or "pi" in available}


def _mean(values: _Vector) -> float:
    blocks, scale = _blocks(values)[:2]
    return _ratio(_shift(sum(map(_total, blocks)), scale), len(values) * _ONE)


def _polynomials(x: _Vector, degree: int, steps: list[tuple[float, float]]) -> list[_Vector]:
    """Polynomials q1, q2, ... in x that are orthonormal on the training rows.

        q[k+1] = ((x - shift) q[k] - length[k] q[k-1]) / length[k+1]

    On the training rows `steps` starts empty, and each (shift, length) is found and added to it.
    """
    is_training = not steps
    if is_training:
        steps.append((_mean(x), math.sqrt(len(x))))
    center, length = steps[0]
    x = [value - center for value in x]
    columns = [[0.0] * len(x), [1 / length] * len(x)]
    for k in range(1, degree + 1):
        before, last = columns[-2:]
        raised = [value * q for value, q in zip(x, last)]
        shift = math.sumprod(raised, last) if is_training else steps[k][0]
        raised = [r - shift * q - length * b for r, q, b in zip(raised, last, before)]
        if is_training:
            steps.append((shift, math.hypot(*raised) or math.nan))
        length = steps[k][1]
        columns.append([value / length for value in raised])
    return columns[2:]


class _Evaluator:
    """Computes the parts of one variable, a whole column at a time, on the rows of a frame."""

    def __init__(self, variable: _Node, frame: _Frame, learned: _Learned) -> None:
        self.variable, self.frame, self.learned, self.n = variable, frame, learned, len(frame.rows)

    def evaluate(self, node: _Node) -> _Values:
        match node.kind:
            case "name":
                return self.frame.columns.get(node.text) or [math.pi] * self.n
            case "number":
                return [_literal(node)] * self.n
            case "string" | "logical":
                return _Factor([node.text] * self.n, "text" if node.kind == "string" else "logical")
            case "group":
                return self.evaluate(node.children[0])
            case "sign":
                values = self.numbers(node.children[0])
                return [-value for value in values] if node.text == "-" else values
            case "call":
                return self.call(node, _arguments(node))
            case "chain" if node.text in _COMPARISONS:
                return self.compare(node)
            case "chain" if node.text in _OPERATIONS:
                result = self.numbers(node.children[0])
                for operator, child in zip(node.operators, node.children[1:]):
                    operands = result, self.numbers(child)
                    result = self.apply(operator, _OPERATIONS[operator.text], *operands)
                return result
        raise node.error(f"{node.text} has no meaning in arithmetic")

    def numbers(self, node: _Node, values: _Values | None = None) -> _Vector:
        """The values of a node that must be numeric. TRUE counts as 1 and FALSE as 0."""
        values = values or self.evaluate(node)
        if not isinstance(values, _Factor):
            return values
        if values.kind != "logical":
            raise LinregError(
                f"{_deparse(node)} must be numeric here, but it holds labels such as"
                f" {_brief(values.cells[0])}; convert them to numbers, or use another column"
            )
        return list(map(_LOGICAL.__getitem__, values.cells))

    def apply(self, node: _Node, function: Callable[..., float], *operands: _Vector) -> _Vector:
        """Apply a function row by row, and name the row where it fails."""
        results: _Vector = []
        try:
            results.extend(map(function, *operands))
            if _is_clean(results) or all(finite := list(map(math.isfinite, results))):
                return results
            row, cause = finite.index(False), "overflows"
        except OverflowError:
            row, cause = len(results), "overflows"
        except ZeroDivisionError:
            row, cause = len(results), "is a division by zero"
        except ValueError:
            row, cause = len(results), "has no finite value"
        inputs = [_number_text(operand[row]) for operand in operands]
        step = f" {node.text} ".join(inputs)
        if node.kind == "call":
            step = f"{node.text}({', '.join(inputs)})"
        problem = f"{step} {cause}; correct or drop the row, or change the term"
        raise self.frame.error(_deparse(self.variable), row, problem)

    def compare(self, node: _Node) -> _Factor:
        method = f"__{_COMPARISONS[node.text]}__"
        left, right = sides = [self.evaluate(child) for child in node.children]
        if isinstance(left, _Factor) and isinstance(right, _Factor) and node.text in ("==", "!="):
            truths = map(getattr(str, method), left.cells, right.cells)
        else:
            truths = map(getattr(float, method), *map(self.numbers, node.children, sides))
        return _Factor(["TRUE" if truth else "FALSE" for truth in truths], "logical")

    def call(self, node: _Node, arguments: dict[str, _Node]) -> _Values:
        x = self.evaluate(arguments["x"])
        match node.text:
            case "I":
                return x
            case "factor" | "as.factor" if isinstance(x, list):
                label_of = {value: _number_text(value) for value in set(x)}
                return _Factor(list(map(label_of.__getitem__, x)), "factor")
            case "factor" | "as.factor" if isinstance(x, _Factor):
                return x.but(kind="factor")
            case "relevel" if isinstance(x, _Factor):
                return x.but(kind="factor", references=(*x.references, arguments["ref"]))
            case "relevel":
                raise node.error("relevel() needs labels; put factor() around a numeric column")
            case "poly":
                raise node.error("poly() can only be a predictor, or part of an interaction")
        values = self.numbers(arguments["x"], x)
        if node.text == "scale":
            return self.scale(node, values)
        if (base := arguments.get("base")) is None:
            return self.apply(node, _ELEMENTWISE[node.text], values)
        if exact := _ELEMENTWISE.get(f"log{base.text}" if base.kind == "number" else ""):
            return self.apply(node, exact, values)
        return self.apply(node, math.log, values, self.numbers(base))

    def training_values(self, node: _Node) -> _Vector:
        """The x of poly(x) or scale(x) wherever it is present. R too learns from dropped rows."""
        x, whole = _arguments(node)["x"], self.frame.whole
        frame = _Frame({name: whole[name] for name in _columns_in(x, whole)} or whole)
        return _Evaluator(self.variable, frame, self.learned).numbers(x)

    def scale(self, node: _Node, values: _Vector) -> _Vector:
        """(x - mean) / standard deviation"""
        if (label := _deparse(node)) not in self.learned:
            x = self.training_values(node)
            center = _mean(x) if _flag(node, "center", True) else 0.0
            spread = math.hypot(*[value - center for value in x]) / math.sqrt(max(len(x) - 1, 1))
            self.learned[label] = [(center, spread if _flag(node, "scale", True) else 1.0)]
        [(center, spread)] = self.learned[label]
        if not 0 < spread < math.inf:
            raise LinregError(f"{label}: the standard deviation is {spread:g}; leave out scale()")
        return self.apply(node, lambda value: (value - center) / spread, values)

    def poly(self, node: _Node) -> list[_Vector]:
        """The columns of poly(x, degree): powers of x if raw, and otherwise orthogonal ones."""
        x, degree, label = self.numbers(_arguments(node)["x"]), _degree(node), _deparse(node)
        if _flag(node, "raw", False):
            return [self.apply(node, math.pow, x, [k + 1.0] * self.n) for k in range(degree)]
        if not (steps := self.learned.setdefault(label, [])):
            training = self.training_values(node)
            if (distinct := len(set(training))) <= degree:
                raise LinregError(
                    f"{label}: the degree must be below the {distinct} distinct values"
                )
            if len(training) > self.n:
                _polynomials(training, degree, steps)
        return [self.frame.require_finite(q, label) for q in _polynomials(x, degree, steps)]


# ---- The design ----

# A column of the design is a product of numeric variables, times the indicator of one level of each
# of some factors. The indicator is never built: it is enough to sum over the rows at those levels.
type _Product = tuple[tuple[str, int], ...]  # (variable, which of its columns), ...
type _Cell = tuple[tuple[str, str], ...]  # (factor, level), ...
type _Key = tuple[_Product, _Cell]
type _Sums = dict[tuple[_Key, _Key], _Wide]
type _Term = tuple[str, ...]
type _Group = tuple[dict[str, str], Sequence[int]]  # a label for each factor, and the rows

_CONSTANT: _Product = ()
_RESPONSE: _Product = (("~", 0),)
_INTERCEPT: _Key = _CONSTANT, ()
_WEIGHTS = _Node("name", "(weights)")  # stands for weights that come as a sequence


def _combinations[T](choices: Iterable[Iterable[T]]) -> list[tuple[T, ...]]:
    """Every way to take one item from each choice. As in R, the first choice varies fastest."""
    combinations: list[tuple[T, ...]] = [()]
    for items in choices:
        combinations = [(*before, item) for item in items for before in combinations]
    return combinations


class _Model:
    """A formula, multiplied out against the column names of the data."""

    def __init__(self, formula: _Formula, names: Iterable[str]) -> None:
        self.formula, self.names, self.right = formula, dict.fromkeys(names), formula.right
        if formula.dots * len(self.names) > 50 * _MAX_COLUMNS:
            raise _too_many_columns("name the columns in place of .")
        if formula.dots:
            self.right = _replace_dot(formula.right, self.dot_columns(self.names))
        expanded = _Terms(self.right)
        self.intercept, self.terms = expanded.intercept, expanded.labels()
        self.variables = {label: expanded.variables[label] for term in self.terms for label in term}
        self.degrees = {label: _degree(node) for label, node in self.variables.items()}
        self.check_width({})
        self.response = _deparse(formula.response)
        if self.response in self.variables:
            raise self.variables[self.response].error(
                f"the response {self.response} is also on the right of ~; remove it there"
            )
        roots = [*filter(None, [formula.response, formula.weights]), *self.variables.values()]
        self.columns, self.predictors = map(self.columns_of, (roots, self.variables.values()))
        self.mentioned = self.columns | self.columns_of(expanded.variables.values())
        self.factor_columns = self.find_factor_columns(roots)
        self.learned: _Learned = {}

    def dot_columns(self, names: Iterable[str]) -> list[str]:
        """What "." stands for. Saved row numbers have no name; pandas calls them "Unnamed: 0"."""
        left = _columns_in(self.formula.response, self.names)
        return [n for n in names if n and n not in left and not n.startswith("Unnamed: ")]

    def columns_of(self, nodes: Iterable[_Node]) -> dict[str, None]:
        columns: dict[str, None] = {}
        for node in nodes:
            if not (names := _columns_in(node, self.names)):
                raise node.error(f"{_deparse(node)} uses no column; put a name in `backticks`")
            columns |= names
        return columns

    @staticmethod
    def find_factor_columns(roots: list[_Node]) -> set[str]:
        """The columns that appear only as factor(column), where any value is a label."""
        nodes = [node for root in roots for node in root.walk()]
        calls = [n for n in nodes if n.kind == "call" and n.text in ("factor", "as.factor")]
        inside = {x for call in calls if (x := _arguments(call)["x"]).kind == "name"}
        outside = {node.text for node in nodes if node.kind == "name" and node not in inside}
        return {node.text for node in inside} - outside

    def contrasts(self, factors: Iterable[str]) -> list[set[str]]:
        """For each term, the factors that leave out their baseline level.

        A factor leaves it out when an earlier term holds all of this term's other variables, for
        then the baseline's column would be redundant. With no intercept, the first factor keeps
        all of its levels and so stands in for one.
        """
        earlier: list[set[str]] = [set()]
        contrasts, lacks_intercept = [], not self.intercept
        for term in self.terms:
            inside = [label for label in term if label in factors]
            reduced = {f for f in inside if any(map(({*term} - {f}).issubset, earlier))}
            if inside and lacks_intercept:
                reduced.discard(inside[0])
                lacks_intercept = False
            contrasts.append(reduced)
            earlier.append(set(term))
        return contrasts

    def check_width(self, levels: dict[str, _Levels]) -> None:
        """Refuse a model with too many columns, before any of them is built."""
        counts = self.degrees | {label: len(found.used) for label, found in levels.items()}
        width = int(self.intercept)
        for term, reduced in zip(self.terms, self.contrasts(levels)):
            width += math.prod([counts[label] - (label in reduced) for label in term])
        if width > _MAX_COLUMNS:
            widest = max(counts, key=counts.__getitem__)
            advice = "; if it holds names or dates, leave it out or convert it to numbers"
            cause = f"{widest} has {counts[widest]:,} levels{advice}" if widest in levels else ""
            raise _too_many_columns(cause or "use fewer terms or a lower degree")


def _read_frame(
    source: _Source, names: dict[str, None], factors: set[str], weights: _Node | Values | None
) -> tuple[_Frame, _Node | None]:
    """Read some columns and the weights. Returns the frame, and the weights as an expression."""
    if isinstance(weights, _Node):
        names = names | _columns_in(weights, source.keys)
    columns = source.read(names, factors) or {"data": [0.0] * source.count()}
    if weights is not None and not isinstance(weights, _Node):
        columns[_WEIGHTS.text], weights = _read_column(weights, "weights", 1), _WEIGHTS
    return _Frame(columns, source.first_row), weights


class _Design:
    """A model's variables on the rows of a frame: its factors, numeric products and weights."""

    def __init__(self, model: _Model, frame: _Frame, weights: _Node | None) -> None:
        self.model, self.frame, self.n = model, frame, len(frame.rows)
        self.weights = self.numbers(weights) if weights else None
        if self.weights and (least := min(self.weights)) < 0:
            problem = f"{_number_text(least)} is negative; weights must be zero or more"
            raise frame.error("weights", self.weights.index(least), problem)
        self.factors: dict[str, _Factor] = {}
        self.vectors: dict[_Product, _Vector] = {}
        for label, node in model.variables.items():
            evaluator = _Evaluator(node, frame, model.learned)
            if node.kind == "call" and node.text == "poly":
                self.vectors |= {((label, k),): q for k, q in enumerate(evaluator.poly(node))}
            elif isinstance(values := evaluator.evaluate(node), _Factor):
                self.factors[label] = values
            else:
                self.vectors[((label, 0),)] = values
        # For each set of factors that a term has, the numeric products that go with it.
        self.products: dict[_Term, list[_Product]] = {(): [_CONSTANT, _RESPONSE]}
        for term in map(sorted, model.terms):
            numeric = [label for label in term if label not in self.factors]
            choices = [[(label, k) for k in range(model.degrees[label])] for label in numeric]
            factors = tuple([label for label in term if label in self.factors])
            self.products.setdefault(factors, []).extend(_combinations(choices))

    def numbers(self, node: _Node) -> _Vector:
        return _Evaluator(node, self.frame, self.model.learned).numbers(node)

    def vector(self, product: _Product) -> _Vector:
        """The values of the constant, the response, or a product of numeric variables."""
        if product == _CONSTANT:
            return [1.0] * self.n
        if product == _RESPONSE and product not in self.vectors:
            self.vectors[product] = self.numbers(self.model.formula.response)
        if product not in self.vectors:
            values = self.vectors[product[:1]]
            for part in product[1:]:
                values = [a * b for a, b in zip(values, self.vectors[(part,)])]
            name = ":".join(label for label, _ in product)
            self.vectors[product] = self.frame.require_finite(values, name)
        return self.vectors[product]

    def groups(self, factors: _Term) -> list[_Group]:
        """Each combination of the factors' labels that occurs, with its rows."""
        if not factors:
            return [({}, range(self.n))]
        columns = [self.factors[label].cells for label in factors]
        groups: dict[Any, list[int]] = {}
        for row, cell in enumerate(zip(*columns) if columns[1:] else columns[0]):
            (groups.get(cell) or groups.setdefault(cell, [])).append(row)
        return [
            ({factor: column[rows[0]] for factor, column in zip(factors, columns)}, rows)
            for rows in groups.values()
        ]

    @_lazy
    def all_groups(self) -> list[_Group]:
        """The groups by all of the factors at once."""
        return self.groups(tuple(self.factors))

    def groupings(self) -> dict[_Term, list[tuple[_Term, _Term]]]:
        """Each pair of terms, filed under the factors by which its rows must be grouped.

        Two columns share rows only within one combination of the labels of all their factors. If
        the labels combine in few ways, one grouping by every factor serves all pairs.
        """
        is_coarse = len(self.factors) > 1 and len(self.all_groups) < self.n / 20
        terms = list(self.products)
        groupings: dict[_Term, list[tuple[_Term, _Term]]] = {}
        for count, left in enumerate(terms, 1):
            for right in terms[:count]:
                factors = tuple([f for f in self.factors if is_coarse or f in left or f in right])
                groupings.setdefault(factors, []).append((left, right))
        return groupings

    def cross_products(self) -> _Sums:
        """Σ w x y for each pair of columns that share any row, with a column for every label."""
        sums: _Sums = {}
        for factors, pairs in self.groupings().items():
            needed = {p for both in pairs for term in both for p in self.products[term] if p}
            groups = self.all_groups if len(factors) == len(self.factors) else self.groups(factors)
            for labels, rows in self.without_zero_weights(groups):
                columns, total_weight = self.columns(needed, rows)
                for pair in self.column_pairs(pairs, labels):
                    (a, _), (b, _) = pair
                    value = _cross_product(columns[a], columns[b], total_weight)
                    sums[pair] = sums[pair] + value if pair in sums else value
        return sums

    def without_zero_weights(self, groups: list[_Group]) -> list[_Group]:
        """Such rows add nothing, and a wild value in one must not set the scale for the rest."""
        if not (weights := self.weights) or all(weights):
            return groups
        groups = [(labels, [row for row in rows if weights[row]]) for labels, rows in groups]
        return [(labels, rows) for labels, rows in groups if rows]

    def column_pairs(
        self, pairs: list[tuple[_Term, _Term]], labels: dict[str, str]
    ) -> Iterator[tuple[_Key, _Key]]:
        """For pairs of terms, each pair of their columns that is not 0 at these labels, once."""
        for left, right in pairs:
            cell_a, cell_b = [tuple([(f, labels[f]) for f in term]) for term in (left, right)]
            for count, a in enumerate(self.products[left], 1):
                for b in self.products[right][: count if left == right else None]:
                    yield (a, cell_a), (b, cell_b)

    def columns(
        self, products: set[_Product], rows: Sequence[int]
    ) -> tuple[dict[_Product, _Column], _Wide]:
        """The numeric products on some of the rows, ready for cross products, and Σ w there."""

        def take(values: _Vector) -> _Vector:
            return values if len(rows) == self.n else [values[row] for row in rows]

        weights, total_weight = None, len(rows) * _ONE
        if self.weights:
            weights = _blocks(take(self.weights))[:2]
            total_weight = _shift(sum(map(_total, weights[0])), weights[1])
        columns = {product: _Column(take(self.vector(product)), weights) for product in products}
        columns[_CONSTANT] = _ONES
        return columns, total_weight


class _Totals:
    """All that a fit needs to know of its rows. The totals of two chunks add."""

    def __init__(self, model: _Model | None = None, size: int = 0) -> None:
        self.model = model
        self.sums: _Sums = {}
        self.levels: dict[str, _Levels] = {}
        self.kinds: dict[str, str] = {}
        self.size, self.complete, self.nobs = size, 0, 0  # rows: all, not missing, with w > 0
        self.log_weights: _Wide = 0  # Σ log2 w
        self.blank: list[str] = []  # if no row is complete, the columns that have no value at all

    @staticmethod
    def of(design: _Design) -> _Totals:
        totals = _Totals(design.model, design.frame.size)
        totals.kinds = design.frame.kinds()
        totals.levels = {label: _Levels(factor) for label, factor in design.factors.items()}
        if totals.levels:
            design.model.check_width(totals.levels)
        totals.sums = design.cross_products()
        totals.complete = totals.nobs = design.n
        if design.weights:
            totals.nobs -= design.weights.count(0.0)
            totals.log_weights = _wide(sum(map(math.log2, filter(None, design.weights))))
        return totals

    def add(self, other: _Totals) -> _Totals:
        """Take in other totals, or refuse them and change nothing."""
        model = self.model or other.model
        if model and other.model and (differ := model.columns.keys() ^ other.model.columns):
            raise LinregError(
                f"the models differ: . takes in {min(differ)!r} for only one of them;"
                " name the columns in the formula"
            )
        _check_kinds(self.kinds, other.kinds)
        levels = self.levels | {f: self.levels.get(f, new) | new for f, new in other.levels.items()}
        if model and levels != self.levels:
            model.check_width(levels)
        self.model, self.levels, self.kinds = model, levels, self.kinds | other.kinds
        for pair, value in other.sums.items():
            self.sums[pair] = self.sums.get(pair, 0) + value
        self.size += other.size
        self.complete += other.complete
        self.nobs += other.nobs
        self.log_weights += other.log_weights
        return self


class _Layout:
    """The columns of X: their names, their terms, and where each stored column belongs."""

    def __init__(self, model: _Model, totals: _Totals) -> None:
        self.levels = levels = totals.levels
        for label in levels:
            self.check_levels(label, levels[label], totals.complete)
        self.names = ["(Intercept)"] if model.intercept else []
        self.position: dict[_Key, int] = {_INTERCEPT: 0} if model.intercept else {}
        self.columns_of: dict[str, range] = {}  # by term
        for term, reduced in zip(model.terms, model.contrasts(levels)):
            start = len(self.names)
            for choice in _combinations([self.parts(model, v, v in reduced) for v in term]):
                names, parts = zip(*choice)
                product = tuple(sorted([part for part in parts if part[0] not in levels]))
                cell = tuple(sorted([part for part in parts if part[0] in levels]))
                self.position[product, cell] = len(self.names)
                self.names.append(":".join(names))
            self.columns_of[":".join(term)] = range(start, len(self.names))
        if len(set(self.names)) < len(self.names):
            name = max(self.names, key=self.names.count)
            raise LinregError(f"two coefficients would be named {name}; rename a column or a level")

    @staticmethod
    def check_levels(label: str, levels: _Levels, rows: int) -> None:
        if len(levels.names) < 2:
            raise LinregError(
                f"{label} has only one level, {_brief(levels.names[0])}, in the rows that are used;"
                " a factor needs two or more, so leave it out"
            )
        if levels.kind == "text" and len(levels.names) == rows:
            raise LinregError(
                f"{label} is text with a different value in every row, such as"
                f" {_brief(levels.names[0])}; leave it out, convert it to numbers (a date with"
                f" date.fromisoformat(text).toordinal()), or write factor({label})"
            )

    def parts(self, model: _Model, label: str, is_reduced: bool) -> list[tuple[str, Any]]:
        """The columns of one variable: for each, its name and its part of a key."""
        if label in self.levels:
            return [(label + name, (label, name)) for name in self.levels[label].names[is_reduced:]]
        degree = model.degrees[label]
        return [(f"{label}{k + 1}" if degree > 1 else label, (label, k)) for k in range(degree)]

    def matrix(self, sums: _Sums) -> _Triangle:
        """The cross products of [X | y]. Stored columns that X leaves out are passed over."""
        position = self.position | {(_RESPONSE, ()): len(self.names)}
        for product, cell in {a for a, b in sums if a[1] and a == b}:
            named = product, tuple((f, self.levels[f].name_of[label]) for f, label in cell)
            if named in self.position:
                position[product, cell] = self.position[named]
        matrix = [[0] * (j + 1) for j in range(len(self.names) + 1)]
        for (a, b), value in sums.items():
            j, k = position.get(a), position.get(b)
            if j is not None and k is not None:
                matrix[max(j, k)][min(j, k)] += value
        return matrix


# ==================================================================================================
# 7. Printing as R does
#
# R formats a column of numbers as a whole, with one notation and one count of decimals. In this
# section None stands for what R shows as NA, and nan for what it shows as NaN.
# ==================================================================================================

type _Numbers = Sequence[float | None]

_LINE_WIDTH = 80
_EPSILON = 2.0**-52
_LEGEND = "---\nSignif. codes:  0 ‘***’ 0.001 ‘**’ 0.01 ‘*’ 0.05 ‘.’ 0.1 ‘ ’ 1"
_DOUBLE_WIDTH = (
    "\u1100\u115f \u2e80\u303e \u3041\ua4cf \uac00\ud7a3 \uf900\ufaff \ufe30\ufe6f \uff01\uff60"
    " \uffe0\uffe6 \U0001f300\U0001f64f \U0001f680\U0001f6ff \U0001f900\U0001faff"
    " \U00020000\U0003fffd"
).split()
_ZERO_WIDTH = (
    "\u0300\u036f \u0e31\u0e31 \u0e34\u0e3a \u0e47\u0e4e \u200b\u200f \u3099\u309a \ufe00\ufe0f"
).split()


def _width(text: str) -> int:
    """The columns that text fills in a terminal: two for most East Asian characters."""
    if text.isascii():
        return len(text)

    def within(character: str, ranges: list[str]) -> bool:
        return any(pair[0] <= character <= pair[1] for pair in ranges)

    return sum(0 if within(c, _ZERO_WIDTH) else 1 + within(c, _DOUBLE_WIDTH) for c in text)


def _right(text: str, width: int) -> str:
    return " " * (width - _width(text)) + text


def _finite(values: _Numbers) -> _Vector:
    return [value for value in values if value is not None and math.isfinite(value)]


def _special(value: float | None) -> str:
    return "NA" if value is None else "NaN" if math.isnan(value) else _number_text(value)


def _decimals(values: Iterable[float], digits: int) -> tuple[int, int]:
    """The decimals that show each value to `digits` digits, in fixed and in scientific notation."""
    fixed, scientific, style = [0], [0], f".{digits - 1}e"
    for value in values:
        mantissa, exponent = format(abs(value), style).split("e")
        scientific.append(len(mantissa[2:].rstrip("0")))
        fixed.append(scientific[-1] - int(exponent))
    return max(fixed), max(scientific)


def _format(values: _Numbers, digits: int) -> list[str]:
    """Numbers in one notation, with just the decimals that show each to `digits` digits.

    The notation is fixed unless scientific is narrower.
    """
    finite = _finite(values)
    decimals, mantissa_decimals = _decimals(finite, digits)
    style = f"z.{decimals}f"
    texts = [format(value, style) for value in finite]
    if (width := max(map(len, texts), default=0)) > mantissa_decimals + 5:
        scientific = [f"{value:z.{mantissa_decimals}e}" for value in finite]
        # The width allows for a sign and for the longest exponent, even if no value has both.
        needed = (min(finite) < 0) + max([len(text.lstrip("-")) for text in scientific])
        if needed < width:
            texts, width = scientific, needed
    if len(texts) < len(values):
        text_of = dict(zip(finite, texts))
        texts = [text_of[value] if value in text_of else _special(value) for value in values]
        width = max(width, *map(len, texts))
    return [text.rjust(width) for text in texts]


def _round(values: _Numbers, decimals: int) -> _Numbers:
    rounded = [value and round(value, decimals) for value in values]
    if not 22 < decimals < 308:
        return rounded
    # Past 10^22 a power of ten is not exact. R's results carry the error of one built by squaring,
    # and that error decides a last digit of 5 when the number is printed.
    power, square = 1.0, 10.0
    for bit in reversed(f"{decimals:b}"):
        power, square = power * square if bit == "1" else power, square * square
    return [round(v * power) / power if v and abs(v * power) < 1e15 else v for v in rounded]


def _zap_small(values: _Numbers, digits: int) -> _Numbers:
    """Round to about `digits` digits of the largest value, so that tiny ones become 0."""
    largest = max(map(abs, _finite(values)), default=0.0)
    return _round(values, max(round(digits - math.log10(largest or 1)), 0))


def _format_p(values: _Numbers, digits: int) -> list[str]:
    """P-values. Those under 0.0001 are formatted apart, and those under 2.2e-16 as a bound."""
    text_of: dict[float | None, str] = {}
    for low, high in (_EPSILON, 1e-4), (1e-4, 2):
        if group := [p for p in _finite(values) if low <= p < high]:
            text_of |= zip(group, _format(group, digits))
    # The bound gives up digits, and then its space, to be no wider than the others.
    room = max(map(len, text_of.values()), default=0)
    digits = max(digits - 2, 1)
    if room and room < digits + 6:
        digits = max(room - 7, 1)
    bound = ("<" if digits == 1 and room <= 6 else "< ") + f"{_EPSILON:.{digits - 1}e}"
    return [text_of.get(p) or (bound if p is not None and p < 1 else _special(p)) for p in values]


def _stars(p: float | None) -> str:
    for limit, stars in (0.001, "***"), (0.01, "**"), (0.05, "*"), (0.1, "."):
        if p is not None and p <= limit:
            return stars
    return ""


def _escape(label: str) -> str:
    """A label as R shows it in a table, with backslashes and line breaks spelled out."""
    if label.isprintable() and "\\" not in label:
        return label
    return label.translate(str.maketrans({"\\": r"\\", "\n": r"\n", "\r": r"\r", "\t": r"\t"}))


def _print_vector(names: Iterable[str], texts: list[str], gap: int = 1) -> str:
    """Values under their names, in columns of one width, wrapped to the line."""
    names = list(map(_escape, names))
    width = max(map(_width, names + texts))
    count = max(_LINE_WIDTH // (width + gap), 1)
    return "\n".join(
        "".join([_right(text, width) + " " * gap for text in line[start : start + count]])
        for start in range(0, len(names), count)
        for line in (names, texts)
    )


def _print_matrix(labels: Iterable[str], columns: dict[str, list[str]]) -> str:
    """Labelled rows under column headings. Columns that do not fit continue below."""
    labels = ["", *map(_escape, labels)]
    margin = max(map(_width, labels))
    labels = [label + " " * (margin - _width(label)) for label in labels]
    blocks: list[list[list[str]]] = []
    used = 0
    for heading, texts in columns.items():
        width = 1 + max(map(len, [heading, *texts]))
        if not blocks or used + width >= _LINE_WIDTH:
            blocks.append([labels])
            used = margin
        blocks[-1].append([text.rjust(width) for text in (heading, *texts)])
        used += width
    return "\n".join(["".join(line) for block in blocks for line in zip(*block)])


def _print_tests(labels: Iterable[str], columns: dict[str, list[str]], p_values: _Numbers) -> str:
    """A table of tests. If any p is below 0.1, it gets stars and their legend."""
    if min(_finite(p_values), default=1) >= 0.1:
        return _print_matrix(labels, columns)
    stars = list(map(_stars, p_values))
    width = max(map(len, stars))
    columns = columns | {"": [text.ljust(width) for text in stars]}
    return _print_matrix(labels, columns) + "\n" + _LEGEND


def _print_coefficients(rows: dict[str, Coefficient]) -> str:
    """The table in a summary. Estimates and errors share their decimals, set by the smallest."""
    known = [[None] * 4 if math.isnan(row[0]) else row for row in rows.values()]
    estimates, errors, t_values, p_values = zip(*known)
    smallest = min(filter(None, map(abs, _finite(estimates + errors))), default=1.0)
    texts = _format(_round(estimates + errors, max(3 - math.floor(math.log10(smallest)), 1)), 4)
    columns = {
        "Estimate": texts[: len(rows)],
        "Std. Error": texts[len(rows) :],
        "t value": _format(_round(t_values, 3), 4),
        "Pr(>|t|)": _format_p(p_values, 3),
    }
    return _print_tests(rows, columns, p_values)


def _print_anova(heading: str, columns: list[str], rows: dict[str, _Numbers]) -> str:
    """An analysis of variance. The last two columns are F and p, and NA is left blank."""
    *amounts, f_values, p_values = values = list(zip(*rows.values()))
    texts = [_format(_zap_small(column, 5), 5) for column in amounts]
    texts += [_format(_round(f_values, 4), 5), _format_p(p_values, 4)]
    shown = {
        name: ["" if value is None else text for value, text in zip(column, column_texts)]
        for name, column, column_texts in zip(columns, values, texts)
    }
    return f"Analysis of Variance Table\n\n{heading}\n{_print_tests(rows, shown, p_values)}"


def _print_statistic(value: float) -> str:
    """R², or F, to four digits."""
    return (f"{value:z.4g}" if math.isfinite(value) else _special(value)).rjust(5)


def _na_for_nan(values: Iterable[float]) -> _Numbers:
    return [None if math.isnan(value) else value for value in values]


# ==================================================================================================
# 8. Inference
#
# The model says that y = Xβ + ε, where the errors ε are independent and normal with mean 0 and
# variance σ² / w. Each function here is one consequence of that. Sums of squares arrive as wide
# numbers, so their differences and ratios lose nothing.
# ==================================================================================================


class _Regression:
    """A solved model: the few quantities from which the statistics below all follow."""

    def __init__(self, totals: _Totals, tol: float, design: _Design | None) -> None:
        if totals.model is None or totals.nobs == 0:
            raise _no_rows(totals)
        self.model, self.totals, self.design = totals.model, totals, design
        self.layout = _Layout(self.model, totals)
        self.products = self.layout.matrix(totals.sums)
        self.n, self.intercept, self.tol = totals.nobs, self.model.intercept, tol
        self.solution = _least_squares(self.products, self.n, self.intercept, tol)
        self.rank = len(self.solution.kept)  # p: the coefficients that are not aliased
        self.df, self.rss, self.tss = self.n - self.rank, self.solution.rss, self.solution.tss
        self.estimates = [math.nan] * len(self.layout.names)
        for j, b in self.solution.coefficients.items():
            self.estimates[j] = _ratio(b)
            if b and not 0 < abs(self.estimates[j]) < math.inf:
                name = self.layout.names[j]
                raise LinregError(
                    f"the coefficient of {name} does not fit a float; change its units"
                )

    def kept_rows(self) -> _Design:
        if self.design is None:
            raise LinregError(
                "this needs the rows, but the rows were not kept: the fit came from an Accumulator;"
                " use lm(), or pass new data to predict()"
            )
        return self.design


def _no_rows(totals: _Totals) -> LinregError:
    if totals.complete:
        return LinregError("every weight is zero; at least one row needs a positive weight")
    if totals.size and totals.model:
        columns = " or ".join(map(_brief, totals.blank or totals.model.columns))
        return LinregError(f"no rows are left: each has a missing value in {columns}")
    return LinregError("the data has no rows; a reader or generator is empty after its first use")


# ---- The numbers in a summary ----


def _sigma(fit: _Regression) -> float:
    """The residual standard error: RSE = √(RSS / df). It estimates σ, the typical error."""
    return _root(fit.rss, fit.df * _ONE)


def _standard_error(fit: _Regression, j: int) -> float:
    """SE(b_j) = √(RSS / df * (X'X)⁻¹[j][j]): how much b_j would vary from sample to sample.

    With one predictor, the slope's is RSE / √Σ (x - mean x)².
    """
    return _root(_multiply(fit.rss, fit.solution.inverse_entry(j, j)), fit.df * _ONE)


def _covariance(fit: _Regression, j: int, k: int) -> float:
    """Cov(b_j, b_k) = RSS / df * (X'X)⁻¹[j][k]: how two estimates vary together."""
    if math.isnan(fit.estimates[j]) or math.isnan(fit.estimates[k]):
        return math.nan
    return _ratio(_multiply(fit.rss, fit.solution.inverse_entry(j, k)), fit.df * _ONE)


def _t_value(estimate: float, standard_error: float) -> float:
    """t = b / SE(b): how many standard errors the estimate lies from 0."""
    return _ratio(estimate, standard_error)


def _t_p_value(t: float, df: int) -> float:
    """p = P(|T| ≥ |t|): the chance of so large a t, of either sign, if the true value is 0."""
    return 2 * pt(-abs(t), df) if df else math.nan


def _coefficient(fit: _Regression, j: int) -> Coefficient:
    """Row j of the coefficient table."""
    estimate = fit.estimates[j]
    error = math.nan if math.isnan(estimate) else _standard_error(fit, j)
    t = _t_value(estimate, error)
    return Coefficient((estimate, error, t, _t_p_value(t, fit.df)))


def _explained(fit: _Regression) -> _Wide:
    """ESS = TSS - RSS: the part of the total sum of squares that the predictors account for.

    TSS is Σ (y - mean y)², or Σ y² in a model with no intercept.
    """
    return max(fit.tss - fit.rss, 0)


def _r_squared(fit: _Regression) -> float:
    """R² = ESS / TSS = 1 - RSS / TSS: the share of y's variation that the model explains."""
    return _ratio(_explained(fit), fit.tss)


def _adjusted_r_squared(fit: _Regression) -> float:
    """1 - (RSS / df) / (TSS / (n - 1)): R², less a charge for each coefficient.

    With no intercept, n takes the place of n - 1.
    """
    return _ratio(fit.tss * fit.df - fit.rss * (fit.n - fit.intercept), fit.tss * fit.df)


def _f_test(drop: _Wide, df: int, fit: _Regression) -> tuple[float, float]:
    """F = (drop in RSS / its df) / (RSS / residual df), and p = P(F this large).

    F is near 1 if the columns that brought the drop are useless. A summary tests all predictors
    at once, so there the drop is ESS.
    """
    f = _ratio(drop * fit.df, fit.rss * df)
    return f, pf(f, abs(df), fit.df, lower_tail=False) if df and fit.df else math.nan


def _margin(level: float, df: int) -> float:
    """The t for which estimate ± t SE covers the true value in a share `level` of samples."""
    return qt((1 - level) / 2, df, lower_tail=False) if df else math.nan


def _level(level: float) -> float:
    if not 0 < (level := _real(level, "level")) < 1:
        raise LinregError(f"level must lie between 0 and 1, such as 0.95 for 95%, not {level:g}")
    return level


def _log_likelihood(fit: _Regression) -> float:
    """-n/2 (log(2π RSS / n) + 1) + ½ Σ log w: the log density of the data under the fit."""
    log_variance = 2 * _log(_root(fit.rss, fit.n * _ONE))
    log_weights = _ratio(fit.totals.log_weights) * math.log(2)
    return (log_weights - fit.n * (math.log(math.tau) + log_variance + 1)) / 2


def _information(fit: _Regression, charge: float) -> float:
    """-2 log likelihood + charge * (p + 1), where σ is the one more parameter. Less is better."""
    return -2 * _log_likelihood(fit) + charge * (fit.rank + 1)


# ---- Row by row: fitted values, residuals and leverage ----

type _Form = dict[_Product, _Wide]  # a linear function: a multiplier for each numeric product


def _two_floats(number: _Wide) -> tuple[float, float]:
    """A number's leading float, and the remainder."""
    leading = _ratio(number)
    return leading, _ratio(number - _wide(leading)) if math.isfinite(leading) else 0.0


def _weights(design: _Design) -> _Vector:
    return design.weights or [1.0] * design.n


def _weighted(residuals: _Vector, design: _Design) -> _Vector:
    """√w e: residuals on a common scale, each with variance about σ²."""
    if design.weights is None:
        return residuals
    return [math.sqrt(w) * e for w, e in zip(design.weights, residuals)]


def _piles(values: _Vector) -> list[_Vector]:
    """Deal values into piles in rising order, so that each quartile most likely has a small one."""
    if len(values) < 3000:
        return [values]
    sample = sorted(values[:: int(len(values) ** 0.3)])
    size, slack = len(sample), int(1.3 * math.sqrt(len(sample)))
    a, b, c, d, e, f = [sample[q * size // 4 + s] for q in (1, 2, 3) for s in (-slack, slack)]
    piles: list[_Vector] = [[] for _ in range(7)]
    low, first, mid_low, second, mid_high, third, high = piles
    for v in values:
        if v < c:
            (low if v < a else mid_low if v > b else first).append(v)
        else:
            (high if v > f else third if v >= e else mid_high if v > d else second).append(v)
    return [pile for pile in piles if pile]


def _five_numbers(values: _Vector) -> _Vector:
    """The minimum, the quartiles and the maximum.

    Quantile q stands at position q (n - 1) among the sorted values, between two if need be. Only
    the piles that hold those positions are sorted, so an unlucky deal costs time but not accuracy.
    """
    positions = [divmod(quarter * (len(values) - 1), 4) for quarter in (1, 2, 3)]
    wanted = [rank + step for rank, _ in positions for step in (0, 1)]
    piles, start = _piles(values), 0
    at: dict[int, float] = {}
    for pile in piles:
        if ranks := [rank for rank in wanted if start <= rank < start + len(pile)]:
            ordered = sorted(pile)
            at |= {rank: ordered[rank - start] for rank in ranks}
        start += len(pile)
    quartiles = [at[rank] + (at[rank + 1] - at[rank]) * part / 4 for rank, part in positions]
    return [min(piles[0]), *quartiles, max(piles[-1])]


class _Rows:
    """Evaluates linear functions of a design's rows, such as x'b.

    Among rows with the same factor levels, such a function is a sum of the numeric products, each
    times a multiplier. The multipliers are worked out once for each combination of levels.
    """

    def __init__(self, fit: _Regression, design: _Design) -> None:
        self.fit, self.design, position = fit, design, fit.layout.position
        self.codes = [0] * design.n if design.factors else []  # each row's combination
        self.active: list[dict[int, _Product]] = []  # for each combination, the columns not 0
        level_of: dict[tuple[str, str], str] = {}
        for code, (labels, rows) in enumerate(design.all_groups):
            for row in rows if code else ():
                self.codes[row] = code
            for pair in labels.items():
                level_of[pair] = level_of.get(pair) or self.level(*pair, rows[0])
            parts = {f: (f, level_of[f, label]) for f, label in labels.items()}
            keys = [
                (product, tuple([parts[factor] for factor in factors]))
                for factors, products in design.products.items()
                for product in products
            ]
            self.active.append({position[key]: key[0] for key in keys if key in position})
        # Lengths of columns include √w. This takes it out again, for a row of average weight.
        self.per_row = _root(fit.n * _ONE, fit.totals.sums[_INTERCEPT, _INTERCEPT])
        self.noise = _ratio(_times(fit.solution.noise, self.per_row))

    def level(self, factor: str, label: str, row: int) -> str:
        levels = self.fit.totals.levels[factor]
        if (level := levels.find(label)) is None or level not in levels.names:
            problem = f"the level {_brief(label)} is new; use one of {_brief(levels.names)}"
            raise self.design.frame.error(factor, row, problem)
        return level

    def forms(self, coefficients: dict[int, _Wide]) -> list[_Form]:
        """x'c as a form, for each combination of levels."""
        forms: list[_Form] = [{} for _ in self.active]
        for form, active in zip(forms, self.active):
            for j, product in active.items():
                form[product] = form.get(product, 0) + coefficients.get(j, 0)
        return forms

    def by_row[T](self, values: list[T]) -> Iterable[T]:
        """Spread one value for each combination of levels over the rows."""
        return map(values.__getitem__, self.codes) if self.codes else values * self.design.n

    def evaluate(self, forms: list[_Form], noise: float = 0.0) -> _Vector:
        """Each row's value of its form, or 0 if that is within `noise`.

        A multiplier enters math.sumprod as two floats, so an offset in x cancels no digits.
        """
        products = list({p: None for form in forms for p in form if form[p]}) or [_CONSTANT]
        multipliers = [[x for p in products for x in _two_floats(f.get(p, 0))] for f in forms]
        columns = [column for p in products for column in [self.design.vector(p)] * 2]
        values = list(map(math.sumprod, zip(*columns), self.by_row(multipliers)))
        self.design.frame.require_finite(values, "the fit")
        return [value if abs(value) > noise else 0.0 for value in values] if noise else values

    def fitted(self) -> _Vector:
        """x'b: the model's estimate of the mean of y at a row's x."""
        return self.evaluate(self.forms(self.fit.solution.coefficients), self.noise)

    def residuals(self) -> _Vector:
        """e = y - x'b: what the model leaves unexplained."""
        forms = self.forms({j: -b for j, b in self.fit.solution.coefficients.items()})
        residuals = self.evaluate([{_RESPONSE: _ONE} | form for form in forms], self.noise)
        if self.fit.rss:
            return residuals
        return [0.0 if w else e for e, w in zip(residuals, _weights(self.design))]

    def residual_quartiles(self) -> _Vector:
        """The five numbers of √w e. Plain floats are faster, and serve if they keep 12 digits."""
        design, forms = self.design, self.forms(self.fit.solution.coefficients)
        # An intercept that moves all rows alike can wait until only five are left.
        shift = 0.0 if design.factors or design.weights else _ratio(forms[0].pop(_CONSTANT, 0))
        products = {product: None for form in forms for product in form}
        if self.fit.solution.cancellation < 1e4 and len(products) < 100:  # maps nest on the C stack
            values: Iterable[float] = design.vector(_RESPONSE)
            for product in products:
                slopes = self.by_row([-_ratio(form.get(product, 0)) for form in forms])
                values = map(math.fma, slopes, design.vector(product), values)
            try:
                return [value - shift for value in _five_numbers(_weighted(list(values), design))]
            except OverflowError, ValueError:
                pass
        return _five_numbers(_weighted(self.residuals(), design))

    @_lazy
    def reach(self) -> _Vector:
        """√(x'(X'X)⁻¹x): how far a row lies from the bulk of the data. Times RSE, it is SE(x'b).

        For one combination of levels, the entries of (X'X)⁻¹ for its active columns add up to a
        small matrix over the numeric products. That matrix's square root gives a few forms, and
        the reach is the length of their values.
        """
        inverse, known = self.fit.solution.inverse, {}
        roots = []
        for active in self.active:
            products = sorted({p for j, p in active.items() if j in inverse}, reverse=True)
            at = {j: products.index(p) for j, p in active.items() if j in inverse}
            matrix = [[0] * (j + 1) for j in range(len(products))]
            for j, k in [(j, k) for j in at for k in at if at[k] <= at[j]]:
                if (j, k) not in known:
                    known[j, k] = self.fit.solution.inverse_entry(j, k)
                matrix[at[j]][at[k]] += known[j, k]
            roots.append([{products[i]: g[i] for i in g} for g in _square_root(matrix)])
        parts = [
            self.evaluate([root[k] if k < len(root) else {} for root in roots])
            for k in range(max(1, *map(len, roots)))
        ]
        return list(map(math.hypot, *parts))

    def undetermined(self) -> set[int]:
        """The rows whose prediction would depend on an aliased coefficient.

        Those are the rows that break the dependency which made its column aliased.
        """
        aliased = [j for j, b in enumerate(self.fit.estimates) if math.isnan(b)]
        if not aliased:
            return set()
        slack = [max(reach, self.per_row) for reach in self.reach]
        rows = set()
        for j in aliased:
            dependency, tolerance = self.fit.solution.dependency(j)
            forms = self.forms(dependency)
            if any(any(form.values()) for form in forms):
                gaps = self.evaluate(forms)
                rows |= {row for row, gap in enumerate(gaps) if abs(gap) > tolerance * slack[row]}
        return rows


def _prediction(fit: float, se_fit: float, spread: float, t: float) -> Prediction:
    """fit ± t √(SE(fit)² + spread²).

    For the mean of y at x, spread is 0. For one new y it is RSE / √w, the size of its own error.
    """
    margin = t * math.hypot(se_fit, spread)
    return Prediction((fit, se_fit, fit - margin, fit + margin))


def _leverage(reach: float, w: float) -> float:
    """h = w x'(X'X)⁻¹x: the weight of a row's own y in its fitted value, from 0 to 1."""
    h = w * reach * reach
    return math.nan if w == 0 else 1.0 if h > 1 - 10 * _EPSILON else h


def _standardized(e: float, h: float, sigma: float) -> float:
    """r = √w e / (RSE √(1 - h)): a residual in units of its own standard deviation."""
    return e / sigma / math.sqrt(1 - h) if h < 1 and sigma else math.nan


def _studentized(r: float, df: int) -> float:
    """r √((df - 1) / (df - r²)): the same with the row left out of RSE, which makes it a t."""
    rest = df - r * r  # 0 if the other rows lie exactly on their fit
    if df < 2:
        return math.nan
    return r * math.inf if rest < 1e-14 * df else r * math.sqrt((df - 1) / rest)


def _cooks_distance(r: float, h: float, p: int) -> float:
    """D = r² h / (p (1 - h)): how far all fitted values would move without this row."""
    return _ratio(r * r * h, p * (1 - h))


# ---- The summary, and confidence intervals ----


def _print_residuals(fit: _Regression, design: _Design) -> str:
    weights = design.weights
    heading = "Weighted Residuals:\n" if weights and min(weights) < max(weights) else "Residuals:\n"
    if fit.df == 0:
        return f"{heading}ALL {fit.rank} residuals are 0: no residual degrees of freedom!"
    rows = _Rows(fit, design)
    if fit.df <= 5:
        names = [str(row + 1) for row in design.frame.rows]
        return heading + _print_vector(names, _format(_weighted(rows.residuals(), design), 4))
    five = _zap_small(rows.residual_quartiles(), 5)
    return heading + _print_vector(["Min", "1Q", "Median", "3Q", "Max"], _format(five, 4))


class Summary(_Printed):
    """R's summary(lm): the coefficient table, and measures of the fit as a whole.

    With no predictors, R² is 0 and the F test is nan. `notes` says when a fit is exact.
    """

    coefficients: Table[Coefficient]
    sigma: float
    r_squared: float
    adj_r_squared: float
    f_statistic: float
    f_df: tuple[int, int]
    f_p_value: float
    notes: tuple[str, ...]

    def __init__(self, fit: _Regression) -> None:
        rows = {name: _coefficient(fit, j) for j, name in enumerate(fit.layout.names)}
        self.coefficients = Table(rows, _print_coefficients(rows) if rows else "No Coefficients")
        self.sigma = _sigma(fit)
        self.f_df = fit.rank - fit.intercept, fit.df
        self.r_squared = _r_squared(fit) if self.f_df[0] else 0.0
        self.adj_r_squared = _adjusted_r_squared(fit) if self.f_df[0] else 0.0
        self.f_statistic, self.f_p_value = _f_test(_explained(fit), self.f_df[0], fit)
        self.notes = ()
        if fit.df and not fit.rss:
            cause = "lies exactly on the fit (a perfect fit)" if _explained(fit) else "is constant"
            self.notes = (f"The response {cause}, so the t and F tests have no meaning.",)
        self._text = "\n".join(_summary_lines(self, fit))


def _summary_lines(summary: Summary, fit: _Regression) -> Iterator[str]:
    yield f"\nCall:\n{fit.model.formula.call}\n"
    if fit.design:
        yield _print_residuals(fit, fit.design) + "\n"
    if aliased := len(summary.coefficients) - fit.rank:
        yield f"Coefficients: ({aliased} not defined because of singularities)"
    elif summary.coefficients:
        yield "Coefficients:"
    yield f"{summary.coefficients}\n"
    [sigma] = _format([float(f"{summary.sigma:.4g}")], 7)
    yield f"Residual standard error: {sigma} on {fit.df} degrees of freedom"
    if missing := fit.totals.size - fit.totals.complete:
        yield f"  ({missing} observation{'s' * (missing > 1)} deleted due to missingness)"
    if summary.f_df[0]:
        r2, adjusted = map(_print_statistic, (summary.r_squared, summary.adj_r_squared))
        yield f"Multiple R-squared:  {r2},\tAdjusted R-squared:  {adjusted} "
        f = _print_statistic(summary.f_statistic)
        [p] = _format_p(_na_for_nan([summary.f_p_value]), 4)
        yield f"F-statistic: {f} on {summary.f_df[0]} and {_number_text(fit.df)} DF,  p-value: {p}"
    for note in summary.notes:
        yield f"\nNote: {note}"
    yield ""


def _confidence_intervals(fit: _Regression, level: float) -> Table[Interval]:
    """b ± t SE(b): the values of each coefficient that the data do not rule out."""
    t, rows, shown = _margin(level, fit.df), {}, []
    for j, (name, b) in enumerate(zip(fit.layout.names, fit.estimates)):
        margin = math.nan if math.isnan(b) else t * _standard_error(fit, j)
        rows[name] = Interval((b - margin, b + margin))
        shown.append((None, None) if math.isnan(b) else rows[name])
    percents = 50 * (1 - level), 50 * (1 + level)
    decimals, _ = _decimals(percents, 3)
    low, high = (f"{percent:.{decimals}f} %" for percent in percents)
    columns = {
        heading: _format([row[side] for row in shown], 7)
        for side, heading in enumerate([low, high])
    }
    return Table(rows, _print_matrix(rows, columns))


# ---- Analysis of variance ----


def _anova_table[T: _Row](
    kind: type[T], heading: str, columns: list[str], rows: dict[str, _Numbers], label: str
) -> Table[T]:
    records = {key: kind([math.nan if v is None else v for v in row]) for key, row in rows.items()}
    return Table(records, _print_anova(heading, columns, rows), label)


def _sequential_anova(fit: _Regression) -> Table[AnovaRow]:
    """Each term's sum of squares is the drop in RSS when it joins the terms before it."""
    solution = fit.solution
    if solution.kept != sorted(solution.kept):  # here the order of the columns does matter
        solution = _left_to_right(fit.products, fit.n, fit.intercept, fit.tol)
    rows: dict[str, _Numbers] = {}
    for term, columns in fit.layout.columns_of.items():
        if drops := [solution.drops[j] for j in columns if j in solution.drops]:
            df, drop = len(drops), sum(drops)
            label = "`Residuals`" if term == "Residuals" else term
            rows[label] = df, _ratio(drop), _ratio(drop, df * _ONE), *_f_test(drop, df, fit)
    rows["Residuals"] = fit.df, _ratio(fit.rss), _ratio(fit.rss, fit.df * _ONE), None, None
    response = fit.model.formula.response
    heading = f"Response: {response.text if response.kind == 'name' else fit.model.response}"
    headings = ["Df", "Sum Sq", "Mean Sq", "F value", "Pr(>F)"]
    return _anova_table(AnovaRow, heading, headings, rows, "term")


def _check_comparable(first: _Regression, other: _Regression) -> None:
    if first.model.response != other.model.response:
        raise LinregError(
            f"the fits have different responses, {first.model.response} and {other.model.response};"
            " only fits of the same response can be compared"
        )
    a, b = first.design, other.design
    is_same = first.n == other.n
    is_same &= math.isclose(_root(first.products[-1][-1]), _root(other.products[-1][-1]))
    if a and b:
        is_same &= a.vector(_RESPONSE) == b.vector(_RESPONSE)
        is_same &= a.frame.size != b.frame.size or list(a.frame.rows) == list(b.frame.rows)
    if not is_same:
        raise LinregError(
            f"the fits use different rows or weights ({first.n} and {other.n} observations);"
            " drop the rows with missing values first, and fit each model to the same data"
        )


def _compare_models(fits: list[_Regression]) -> Table[ComparisonRow]:
    """Test each model's change in RSS from the one before, against the largest model's RSE²."""
    largest = min(fits, key=lambda fit: fit.df)
    rows: dict[str, _Numbers] = {"1": (fits[0].df, _ratio(fits[0].rss), None, None, None, None)}
    for number, (before, fit) in enumerate(zip(fits, fits[1:]), 2):
        _check_comparable(before, fit)
        df, drop = before.df - fit.df, before.rss - fit.rss
        if abs(drop) < fit.rss >> 70:  # the same fit, reached two ways
            drop = 0
        f, p = _f_test(drop, df, largest)
        test = (None, None) if df == 0 or f < 0 else (f, p)
        rows[str(number)] = fit.df, _ratio(fit.rss), df, _ratio(drop), *test
    lines = []
    for number, model in enumerate((fit.model for fit in fits), 1):
        tree = model.formula.tree
        tree = tree.over("chain", [model.formula.response, model.right], tree.operators)
        lines.append(f"Model {number:{len(str(len(fits)))}}: {_deparse(tree, width=60)}")
    headings = ["Res.Df", "RSS", "Df", "Sum of Sq", "F", "Pr(>F)"]
    return _anova_table(ComparisonRow, "\n".join(lines), headings, rows, "model")


def _variance_inflation(fit: _Regression, columns: range) -> float:
    """VIF = 1 / (1 - R²), for the R² of a predictor on the others: how collinearity swells SE².

    It equals (X'X)⁻¹[j][j] Σ (x - mean x)². For a term with several columns, each of those two
    factors becomes the determinant of the term's block.
    """
    inverse = [[fit.solution.inverse_entry(j, k) for k in columns if k <= j] for j in columns]
    # Including the intercept centres the block, and multiplies its determinant by n.
    block = [0] * fit.intercept + list(columns)
    products = [[fit.products[j][k] for k in block if k <= j] for j in block]
    (a, a_power), (b, b_power) = _determinant(inverse), _determinant(products)
    n = fit.products[0][0] if fit.intercept else _ONE
    power = a_power + b_power + _WIDE_BITS
    return _ratio(a * b << max(power, 0), n << max(-power, 0))


# ---- Correlation ----


def _correlation(fit: _Regression) -> float:
    """r = Σ (x - mean x)(y - mean y) / √(Σ (x - mean x)² Σ (y - mean y)²), from -1 to 1.

    That is the root of R² for y ~ x, with the sign of the slope.
    """
    if fit.rank < 2:
        return math.nan
    return math.copysign(_root(_explained(fit), fit.tss), fit.estimates[1])


def _fisher_interval(r: float, n: int, level: float) -> tuple[float, float]:
    """tanh(atanh r ± z / √(n - 3)), because atanh r is close to normal."""
    if n < 4:
        return math.nan, math.nan
    center = math.atanh(r) if abs(r) < 1 else r * math.inf
    margin = -statistics.NormalDist().inv_cdf((1 - level) / 2) / math.sqrt(n - 3)
    return math.tanh(center - margin), math.tanh(center + margin)


class CorTest(_Printed):
    """R's cor.test: Pearson's correlation, the t test that it is 0, and its interval."""

    estimate: float
    t_value: float
    df: int
    p_value: float
    lower: float
    upper: float

    def __init__(self, fit: _Regression, level: float) -> None:
        self.estimate, self.df = _correlation(fit), fit.n - 2
        _, _, self.t_value, self.p_value = _coefficient(fit, 1)
        self.lower, self.upper = _fisher_interval(self.estimate, fit.n, level)
        r, t, p, *ends = _na_for_nan(
            [self.estimate, self.t_value, self.p_value, self.lower, self.upper]
        )
        [t_text], [p_text] = _format([t], 5), _format_p([p], 4)
        interval = (
            f"{100 * level:.7g} percent confidence interval:\n {' '.join(_format(ends, 7))}\n"
        )
        self._text = (
            "\n\tPearson's product-moment correlation\n\ndata:  x and y\n"
            f"t = {t_text}, df = {self.df}, p-value {'' if '<' in p_text else '= '}{p_text}\n"
            "alternative hypothesis: true correlation is not equal to 0\n"
            f"{interval if fit.n > 3 else ''}"
            f"sample estimates:\n{_print_vector(['cor'], _format([r], 7))}\n"
        )


# ==================================================================================================
# 9. Figures
# ==================================================================================================

_MAX_POINTS = 5_000  # with more, a panel draws only one of the points that would overlap
_LETTER = 7.7  # the width of a character, in pixels
_MARGIN = 0.04  # left free at each end of an axis, as a share of the data's range
_RED = 'fill="none" stroke="red"'
_DOTTED = 'fill="none" stroke="#777" stroke-dasharray="2 3"'


class Figure:
    """A self-contained SVG image. A notebook shows it inline."""

    svg: str

    def __init__(self, title: str, width: int, height: int, panels: list[_Panel]) -> None:
        parts = [part for panel in panels for part in panel.parts]
        if any(panel.is_thinned for panel in panels):
            note = f"{panels[0].count:,} rows, thinned: points that overlap are drawn once"
            parts.append(_svg_text(width - 8, height + 8, note, 'text-anchor="end" fill="#555"'))
            height += 16
        self.svg = (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"'
            f' viewBox="0 0 {width} {height}" role="img" font-family="sans-serif" font-size="12"'
            f' text-anchor="middle">\n<title>{_xml(title)}</title>\n'
            f'<rect width="{width}" height="{height}" fill="white"/>\n'
            + "\n".join(parts)
            + "\n</svg>\n"
        )

    def save(self, path: FilePath) -> None:
        """Write the image to a file."""
        with open(path, "w", encoding="utf-8") as file:
            file.write(self.svg)

    def _repr_svg_(self) -> str:
        return self.svg

    def __repr__(self) -> str:
        return '<Figure: view it in a notebook, or call save("figure.svg")>'


def _xml(text: str) -> str:
    """Text that stays text inside XML."""
    text = "".join(c if c.isprintable() else " " for c in text)
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _svg_text(x: float, y: float, text: str, style: str = "", room: float = math.inf) -> str:
    """A text element, cut short if it is wider than `room`."""
    if _width(text) * _LETTER > room:
        text = text[: int(room / _LETTER)]
        while (_width(text) + 2) * _LETTER > room:
            text = text[:-1]
        text += "…"
    return f'<text x="{x:.1f}" y="{y:.1f}" {style}'.rstrip() + f">{_xml(text)}</text>"


class _Axis:
    """A range of values with some margin, and round ticks inside it."""

    def __init__(self, low: float, high: float) -> None:
        self.middle, half = low / 2 + high / 2, high / 2 - low / 2
        if not math.isfinite(1.3 * (abs(self.middle) + half)):
            raise LinregError("the values are too large to draw; change their units")
        if half <= 1e-15 * abs(self.middle):  # constant, up to rounding
            half = abs(self.middle) / 10 or 1.0
        narrowest = max(1e-13 * abs(self.middle), 1e-300)  # keeps the ticks distinct
        self.half = max((1 + 2 * _MARGIN) * half, narrowest)

    def pixels(self, values: Iterable[float], start: float, end: float) -> _Vector:
        center, middle, half, reach = (start + end) / 2, self.middle, self.half, (end - start) / 2
        return [center + (value - middle) / half * reach for value in values]

    def ticks(self, most: int) -> dict[float, str]:
        """Up to `most` multiples of 1, 2 or 5 times a power of ten, with their labels."""
        exponent = math.floor(math.log10(self.half / most))
        for multiple in 1, 2, 5, 10, 20, 50:
            step = multiple * 10.0**exponent
            first = math.ceil((self.middle - self.half) / step)
            last = math.floor((self.middle + self.half) / step)
            if last - first < most:
                break
        values = [float(f"{k * multiple}e{exponent}") for k in range(first, last + 1)]
        return dict(zip(values, map(str.strip, _format(values, 15))))


class _Panel:
    """One scatter plot, in the box (x, y, width, height). `also` widens the vertical range."""

    def __init__(
        self,
        box: tuple[int, int, int, int],
        xs: _Vector,
        ys: _Vector,
        titles: tuple[str, str, str],
        also: Iterable[float] = (),
    ) -> None:
        self.xs, self.ys, self.count, self.is_thinned = xs, ys, len(xs), False
        heights = [min(ys, default=0.0), max(ys, default=0.0), *also]
        self.x_axis = _Axis(min(xs, default=0.0), max(xs, default=0.0))
        self.y_axis = _Axis(min(heights), max(heights))
        y_ticks = self.y_axis.ticks(8)
        self.left = box[0] + 38 + round(_LETTER * max(map(len, y_ticks.values())))
        self.right, self.bottom = box[0] + box[2] - 20, box[1] + box[3] - 50
        self.top = box[1] + (34 if titles[0] else 20)
        self.parts: list[str] = []
        self.draw_axes(y_ticks, box[0] + box[2])
        self.draw_titles(box[0], *titles)

    def pixels(self, xs: Iterable[float], ys: Iterable[float]) -> Iterator[tuple[float, float]]:
        across = self.x_axis.pixels(xs, self.left, self.right)
        return zip(across, self.y_axis.pixels(ys, self.bottom, self.top))

    def draw_axes(self, y_ticks: dict[float, str], edge: int) -> None:
        left, right, top, bottom = self.left, self.right, self.top, self.bottom
        for most in range(9, 1, -1):  # fewer ticks, until their labels have room
            x_ticks = self.x_axis.ticks(most)
            label_width = _LETTER * max(map(len, x_ticks.values()), default=0)
            if (len(x_ticks) + 1) * (label_width + 8) <= right - left:
                break
        path = f"M{left} {top}H{right}V{bottom}H{left}Z"
        for x, label in zip(self.x_axis.pixels(x_ticks, left, right), x_ticks.values()):
            path += f"M{x:.1f} {bottom}v5"
            self.parts.append(_svg_text(min(x, edge - 2 - label_width / 2), bottom + 19, label))
        for y, label in zip(self.y_axis.pixels(y_ticks, bottom, top), y_ticks.values()):
            path += f"M{left} {y:.1f}h-5"
            self.parts.append(_svg_text(left - 8, y + 4, label, 'text-anchor="end"'))
        self.parts.append(f'<path d="{path}" fill="none" stroke="black"/>')

    def draw_titles(self, edge: int, heading: str, x_title: str, y_title: str) -> None:
        x, y = (self.left + self.right) / 2, (self.top + self.bottom) / 2
        turned = f'transform="rotate(-90 {edge + 18} {y})"'
        self.parts.append(_svg_text(x, self.bottom + 39, x_title, room=self.right - self.left))
        self.parts.append(_svg_text(edge + 18, y, y_title, turned, room=self.bottom - self.top))
        if heading:
            self.parts.append(_svg_text(x, self.top - 10, heading, 'font-weight="bold"'))

    def draw_points(self, labelled: Iterable[int] = ()) -> None:
        """Draw the points. Thinning spares the extremes, and those that will get a label."""
        xs, ys = self.xs, self.ys
        points = list(self.pixels(xs, ys))
        shown: Iterable[int] = range(len(points))
        if len(points) > _MAX_POINTS:
            one_per_square = {x // 3 * 1000 + y // 3: row for row, (x, y) in enumerate(points)}
            extremes = [values.index(end(values)) for values in (xs, ys) for end in (min, max)]
            shown = sorted({*one_per_square.values(), *extremes, *labelled})
            self.is_thinned = len(shown) < len(points)
        self.parts.append('<g fill="none" stroke="black" stroke-opacity="0.7">')
        for x, y in map(points.__getitem__, shown):
            self.parts.append(f'<circle cx="{x:.1f}" cy="{y:.1f}" r="3"/>')
        self.parts.append("</g>")
        if not points:
            x, y = (self.left + self.right) / 2, self.top + 30
            self.parts.append(_svg_text(x, y, "Not defined for an exact fit"))

    def draw_labels(self, labels: dict[int, str]) -> None:
        """Put each label beside its point, toward the middle, and clear of the other labels."""
        placed: list[tuple[float, float]] = []
        points = self.pixels([self.xs[row] for row in labels], [self.ys[row] for row in labels])
        for (x, y), label in zip(points, labels.values()):
            inward = 1 if x < (self.left + self.right) / 2 else -1
            width = _LETTER * len(label)
            x, step = x + inward * (6 + width / 2), 12 if y < (self.top + self.bottom) / 2 else -12
            while any(abs(x - u) < width + 4 and abs(y - v) < 11 for u, v in placed):
                y += step
            placed.append((x, y))
            halo = 'fill="#0645ad" stroke="white" stroke-width="3" paint-order="stroke"'
            self.parts.append(_svg_text(x, y + 4, label, halo))

    def draw_line(self, xs: _Vector, ys: _Vector, style: str, shape: str = "polyline") -> None:
        """Draw a line, or a polygon. An inner svg element clips it to the plot."""
        points = [(x, y) for x, y in self.pixels(xs, ys) if abs(x) + abs(y) < 1e6]
        text = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
        x, y, width, height = self.left, self.top, self.right - self.left, self.bottom - self.top
        self.parts.append(
            f'<svg x="{x}" y="{y}" width="{width}" height="{height}"'
            f' viewBox="{x} {y} {width} {height}"><{shape} points="{text}" {style}/></svg>'
        )

    def edges(self) -> _Vector:
        """The values of x at the left and right of the plot."""
        return [self.x_axis.middle - self.x_axis.half, self.x_axis.middle + self.x_axis.half]


def _grid(low: float, high: float, count: int) -> _Vector:
    return [low * (1 - k / (count - 1)) + high * (k / (count - 1)) for k in range(count)]


def _title(node: _Node) -> str:
    return node.text if node.kind == "name" else _deparse(node)


def _fit_figure(
    titles: tuple[str, str], xs: _Vector, ys: _Vector, grid: _Vector, curve: list[_Vector]
) -> Figure:
    """Points, with a red line through curve[0] and a band between any two curves that follow."""
    also = _finite([value for values in curve for value in values])
    panel = _Panel((0, 0, 640, 480), xs, ys, ("", *titles), also)
    if band := curve[1:]:
        style = 'fill="red" fill-opacity="0.15"'
        panel.draw_line(grid + grid[::-1], band[0] + band[1][::-1], style, "polygon")
    panel.draw_points()
    line = [grid, curve[0]]
    if len(grid) == 2:  # a straight line runs on through the margins, as R's abline does
        line = [[a - _MARGIN * (b - a), b + _MARGIN * (b - a)] for a, b in line]
    panel.draw_line(line[0], line[1], f'{_RED} stroke-width="3"')
    return Figure(f"{titles[1]} against {titles[0]}, with the fitted line", 640, 480, [panel])


def _trend(panel: _Panel) -> tuple[_Vector, _Vector]:
    """A smooth curve through a panel: at each x, a line fitted to the nearest 2/3 of the points.

    Nearer points weigh more, by (1 - distance³)³. A few hundred points are enough to judge by.
    """
    step = len(panel.xs) // 2000 + 1
    points = sorted(zip(panel.xs[::step], panel.ys[::step]))
    points = points[:: len(points) // 300 + 1]
    grid = sorted({x for x, _ in points[:: len(points) // 25 + 1] + points[-1:]})
    ys, heights = [y for _, y in points], []
    for center in grid:
        gaps = [(x - center) / panel.x_axis.half for x, _ in points]
        radius = sorted(map(abs, gaps))[2 * len(gaps) // 3] + 1e-9
        ws = [(1 - abs(gap / radius) ** 3) ** 3 if abs(gap) < radius else 0.0 for gap in gaps]
        mean_gap, mean_y = math.sumprod(ws, gaps) / sum(ws), math.sumprod(ws, ys) / sum(ws)
        leverages = [w * (gap - mean_gap) for w, gap in zip(ws, gaps)]
        slope = math.sumprod(leverages, ys) / (math.sumprod(leverages, gaps) + 1e-9)
        heights.append(mean_y - slope * mean_gap)
    return grid, heights


def _normal_scores(values: _Vector) -> _Vector:
    """For each value, where one of its rank would be expected in a standard normal sample."""
    n, quantile = len(values), statistics.NormalDist().inv_cdf
    offset = 3 / 8 if n <= 10 else 1 / 2
    scores = [0.0] * n
    for rank, row in enumerate(sorted(range(n), key=values.__getitem__), 1):
        scores[row] = quantile((rank - offset) / (n + 1 - 2 * offset))
    return scores


def _most_extreme(values: _Vector, rows: Sequence[int]) -> dict[int, str]:
    """The positions of the three values furthest from 0, with their row numbers."""
    sizes = list(map(abs, values))
    labels: dict[int, str] = {}
    while len(labels) < 3 and (largest := max(sizes, default=0)) > 0:
        position = sizes.index(largest)
        labels[position], sizes[position] = str(rows[position] + 1), 0.0
    return labels


def _draw_quartile_line(panel: _Panel) -> None:
    """The line that a Q-Q plot follows if the residuals are normal."""
    if len(panel.ys) > 1:
        _, low, _, high, _ = _five_numbers(panel.ys)
        slope = (high - low) / (2 * statistics.NormalDist().inv_cdf(0.75))
        panel.draw_line(
            panel.edges(), [(low + high) / 2 + slope * x for x in panel.edges()], _DOTTED
        )


def _draw_cooks_contours(panel: _Panel, p: int) -> None:
    """Where Cook's distance D is 0.5 and 1: r = ±√(D p (1 - h) / h)."""
    right = min(panel.edges()[1], 1.0)
    hs = _grid(right / 200, right, 100)
    for distance, dashes in (0.5, "4 4"), (1.0, "10 4"):
        style = f'fill="none" stroke="#777" stroke-dasharray="{dashes}"'
        for sign in 1, -1:
            panel.draw_line(hs, [sign * math.sqrt(distance * p * (1 - h) / h) for h in hs], style)


def _diagnostic_figure(
    name: str, p: int, rows: Sequence[int], fitted: _Vector, e: _Vector, h: _Vector, r: _Vector
) -> Figure:
    """R's four panels. All leave out rows of zero weight, and the last three rows with no r."""

    def keep(present: _Vector, *columns: Sequence[Any]) -> Sequence[Any]:
        if not math.isnan(sum(present)):
            return columns
        return [[v for v, mark in zip(c, present) if not math.isnan(mark)] for c in columns]

    all_rows, all_fitted, e = keep(h, rows, fitted, e)
    rows, fitted, h, r = keep(r, rows, fitted, h, r)
    roots = [math.sqrt(abs(value)) for value in r]
    by_r, y_title = _most_extreme(r, rows), "Standardized residuals"
    by_cook = _most_extreme([_cooks_distance(*pair, max(p, 1)) for pair in zip(r, h)], rows)
    contours = "Leverage (dashes: Cook's distance 0.5, 1)"
    plots = [
        (all_fitted, e, ("Residuals vs Fitted", "Fitted values", "Residuals")),
        (_normal_scores(r), r, ("Normal Q-Q", "Theoretical quantiles", y_title)),
        (fitted, roots, ("Scale-Location", "Fitted values", f"√|{y_title}|")),
        (h, r, ("Residuals vs Leverage", contours, y_title)),
    ]
    panels = [
        _Panel((k % 2 * 420, k // 2 * 340, 420, 340), xs, ys, titles, also=[0.0])
        for k, (xs, ys, titles) in enumerate(plots)
    ]
    labels = _most_extreme(e, all_rows), by_r, by_r, by_cook
    for panel, labelled in zip(panels, labels):
        panel.draw_points(labelled)
    residuals, normal, scale, leverage = panels
    for panel in residuals, scale, leverage:
        panel.draw_line(*_trend(panel), _RED)
    for panel in residuals, leverage:
        panel.draw_line(panel.edges(), [0.0, 0.0], _DOTTED)
    _draw_quartile_line(normal)
    _draw_cooks_contours(leverage, p)
    for panel, labelled in zip(panels, labels):
        panel.draw_labels(labelled)
    return Figure(f"Regression diagnostics for {name}", 840, 680, panels)


# ==================================================================================================
# 10. Fit, lm, Accumulator
# ==================================================================================================


class Fit:
    """A fitted linear model, as lm() and Accumulator.fit() return it.

    coefficients    by R's names and in R's order; nan where a column is aliased
    nobs            n: the rows that are complete and have a positive weight
    df_residual     n - p
    rss             the residual sum of squares, Σ w e²
    sigma           the residual standard error, √(rss / df_residual)
    """

    coefficients: dict[str, float]
    nobs: int
    df_residual: int
    rss: float
    sigma: float

    def __init__(self, regression: _Regression) -> None:
        self._fit = fit = regression
        self.coefficients = dict(zip(fit.layout.names, fit.estimates))
        self.nobs, self.df_residual = fit.n, fit.df
        self.rss, self.sigma = _ratio(fit.rss), _sigma(fit)

    def __repr__(self) -> str:
        fit, body = self._fit, "No coefficients"
        if fit.estimates:
            texts = _format(_na_for_nan(fit.estimates), 4)
            body = "Coefficients:\n" + _print_vector(fit.layout.names, texts, gap=2)
        return f"\nCall:\n{fit.model.formula.call}\n\n{body}\n"

    @_lazy
    def _rows(self) -> _Rows:
        return _Rows(self._fit, self._fit.kept_rows())

    @_lazy
    def rows(self) -> list[int]:
        """The 0-based positions in the input of the rows that were kept."""
        return list(self._fit.kept_rows().frame.rows)

    @_lazy
    def fitted(self) -> list[float]:
        """Xb, for each row that was kept."""
        return self._rows.fitted()

    @_lazy
    def residuals(self) -> list[float]:
        """y - Xb, for each row that was kept."""
        return self._rows.residuals()

    def summary(self) -> Summary:
        """The coefficient table, RSE, R² and the F test, which print as R's summary(lm)."""
        return Summary(self._fit)

    def confint(self, level: float = 0.95) -> Table[Interval]:
        """A confidence interval for each coefficient."""
        return _confidence_intervals(self._fit, _level(level))

    def vcov(self) -> dict[str, dict[str, float]]:
        """The covariance of each pair of coefficients, as vcov()[name][name]."""
        names = list(enumerate(self._fit.layout.names))
        return {a: {b: _covariance(self._fit, j, k) for k, b in names} for j, a in names}

    def log_likelihood(self) -> float:
        """The log of the normal likelihood, at its maximum."""
        return _log_likelihood(self._fit)

    def aic(self) -> float:
        """Akaike's information criterion: -2 log likelihood + 2 (p + 1)."""
        return _information(self._fit, 2)

    def bic(self) -> float:
        """The Bayesian information criterion: -2 log likelihood + (p + 1) log n."""
        return _information(self._fit, math.log(self._fit.n))

    if TYPE_CHECKING:

        @overload
        def predict(
            self,
            newdata: Data = None,
            interval: None = None,
            level: float = 0.95,
            weights: Weights | float = None,
        ) -> list[float]: ...
        @overload
        def predict(
            self,
            newdata: Data = None,
            interval: str = ...,
            level: float = 0.95,
            weights: Weights | float = None,
        ) -> list[Prediction]: ...

    def predict(
        self,
        newdata: Data = None,
        interval: str | None = None,
        level: float = 0.95,
        weights: Weights | float = None,
    ) -> list[float] | list[Prediction]:
        """Predict y for each row of `newdata`, or of the training data.

        A row with a missing value, or one that a rank-deficient fit cannot determine, gives nan.

        With interval="confidence" (for the mean of y) or "prediction" (for one new y), each result
        is a Prediction. A prediction interval from a weighted fit needs the new rows' `weights`: a
        sequence, one number or text. Weights that the fit got as text are computed anew.
        """
        if interval is not None and str(interval) not in ("confidence", "prediction"):
            raise LinregError(
                f'interval must be "confidence" or "prediction", not {_brief(interval)}'
            )
        fit, level = self._fit, _level(level)
        design = _design_to_predict(fit, newdata, weights, interval == "prediction")
        if isinstance(design, int):
            return [Prediction([math.nan] * 4)] * design if interval else [math.nan] * design
        rows, spread = _Rows(fit, design), design.frame.spread
        values = rows.fitted()
        sigma = _sigma(fit)
        errors = [sigma * reach for reach in rows.reach] if interval else values
        for row in rows.undetermined():
            values[row] = errors[row] = math.nan
        if interval is None:
            return spread(values)
        spreads = [0.0] * design.n
        if interval == "prediction":
            spreads = [_ratio(sigma, math.sqrt(w)) for w in _weights(design)]
        t = [_margin(level, fit.df)] * design.frame.size
        return list(map(_prediction, spread(values), spread(errors), spread(spreads), t))

    @_lazy
    def _leverages(self) -> _Vector:
        return list(map(_leverage, self._rows.reach, _weights(self._rows.design)))

    @_lazy
    def _weighted_residuals(self) -> _Vector:
        return _weighted(self._rows.residuals(), self._rows.design)

    def hatvalues(self) -> list[float]:
        """Each row's leverage. Like the other diagnostics, it is nan where the weight is 0."""
        return self._leverages.copy()

    def rstandard(self) -> list[float]:
        """Each row's standardized residual, or nan where its leverage is 1."""
        pairs, sigma = zip(self._weighted_residuals, self._leverages), _sigma(self._fit)
        return [_standardized(e, h, sigma) for e, h in pairs]

    def rstudent(self) -> list[float]:
        """Each row's studentized residual. One beyond ±3 suggests an outlier."""
        return [_studentized(r, self._fit.df) for r in self.rstandard()]

    def cooks_distance(self) -> list[float]:
        """Each row's Cook's distance. One near 1 marks a row that sways the whole fit."""
        pairs = zip(self.rstandard(), self._leverages)
        return [_cooks_distance(r, h, self._fit.rank) for r, h in pairs]

    def vif(self) -> dict[str, float]:
        """Each term's variance inflation factor; the generalised one for several columns."""
        fit = self._fit
        if aliased := [name for name, b in zip(fit.layout.names, fit.estimates) if math.isnan(b)]:
            raise LinregError(f"{aliased[0]} is aliased, so its VIF is infinite; leave it out")
        if len(fit.layout.columns_of) < 2:
            raise LinregError("a VIF compares one term with the others, so it needs two or more")
        return {term: _variance_inflation(fit, js) for term, js in fit.layout.columns_of.items()}

    def plot(self, *, interval: str | None = None, level: float = 0.95) -> Figure:
        """Draw the data and the fit.

        With one numeric predictor this is y against x, with the fitted line or curve and an
        optional "confidence" or "prediction" band. Otherwise it is observed against fitted.
        """
        design, model = self._fit.kept_rows(), self._fit.model
        ys, y_title = design.vector(_RESPONSE), _title(model.formula.response)
        name = next(iter(model.predictors), "")
        xs = design.frame.columns.get(name)
        if len(model.predictors) > 1 or design.factors or not isinstance(xs, list):
            _level(level)
            if interval is not None:
                raise LinregError("a band needs a model of one numeric column; leave out interval")
            xs = self._rows.fitted()
            ends = [min(xs), max(xs)]
            return _fit_figure(("Fitted values", y_title), xs, ys, ends, [ends])
        grid = _grid(min(xs), max(xs), 2 if model.terms == [(name,)] and not interval else 200)
        try:
            curve: list[Any] = self.predict({name: grid}, interval, level)
        except LinregError:  # a term such as 1/x may fail between the rows, but not at them
            grid = sorted(set(xs))
            grid = grid[:: len(grid) // 500 + 1] + grid[-1:]
            curve = self.predict({name: grid}, interval, level)
        lines = [[row[k] for row in curve] for k in (0, 2, 3)] if interval else [curve]
        return _fit_figure((name, y_title), xs, ys, grid, lines)

    def plot_diagnostics(self) -> Figure:
        """Draw R's four diagnostic panels, with the three most extreme rows numbered from 1."""
        fit, rows = self._fit, self._rows
        columns = rows.fitted(), self._weighted_residuals, self._leverages, self.rstandard()
        name = _deparse(fit.model.formula.tree)
        return _diagnostic_figure(name, fit.rank, rows.design.frame.rows, *columns)


def _design_to_predict(
    fit: _Regression, data: Data, weights: Any, is_needed: bool
) -> _Design | int:
    """The design of the rows to predict for, or only their count if none of them is complete."""
    model, names = fit.model, fit.model.predictors
    if data is None:
        if weights is None or not is_needed:
            return fit.kept_rows()
        data, names = fit.kept_rows().frame.whole, model.columns
    if not is_needed:
        weights = None
    elif weights is None:
        weights = model.formula.weights
        if _WEIGHTS.text in fit.totals.kinds:
            raise LinregError(
                "a prediction interval from a weighted fit needs the weights of the new rows;"
                " pass them to predict() as weights="
            )
    elif isinstance(weights, str):
        weights = _Parser(weights).tree
    elif not _is_column(weights):
        weights = _Node("number", str(_real(weights, "weights")))
    wanted = {*names, *_columns_in(weights, ["pi"])} if isinstance(weights, _Node) else {*names}
    source = _source(data, wanted)
    if not source.keys and not source.record_count:
        return 0
    labelled = {name for name, kind in fit.totals.kinds.items() if kind == "text"}
    frame, node = _read_frame(source, names, labelled, weights)
    _check_kinds(fit.totals.kinds, frame.kinds())
    return _Design(model, frame, node) if frame.rows else frame.size


def _read_totals(model: _Model, source: _Source, weights: Any) -> tuple[_Totals, _Design | None]:
    """The way from data to cross products, for lm() and for each chunk of an Accumulator."""
    source.require(model.mentioned)
    frame, node = _read_frame(source, model.columns, model.factor_columns, weights)
    if not frame.rows:
        totals = _Totals(model, frame.size)
        totals.blank = [name for name, c in frame.whole.items() if not _Frame({name: c}).rows]
        return totals, None
    design = _Design(model, frame, node)
    return _Totals.of(design), design


def _tolerance(tol: float) -> float:
    if not 0 <= (tol := _real(tol, "tol")) < 1:
        raise LinregError(f"tol must be at least 0 and below 1, such as 1e-7, not {tol:g}")
    return tol


def lm(formula: str, data: Data, *, weights: Weights = None, tol: float = 1e-7) -> Fit:
    """Fit a linear model by least squares.

    formula    R's notation, such as "y ~ x", "log(y) ~ a * f" or "y ~ . - z"
    data       a mapping of columns, a data frame, or rows such as csv.DictReader(f)
    weights    one for each row, or text such as "w" or "1/x^2"
    tol        a column is aliased if earlier ones leave less than this share of its length

    >>> lm("y ~ x", {"x": [1, 2, 3, 4], "y": [2, 3, 5, 6]}).coefficients
    {'(Intercept)': 0.5, 'x': 1.4}

    Accuracy: take y, the columns of X and the weights as exact. Coefficients and standard errors
    are then within 1 ulp of the exact solution, provided that

    - what the other columns leave of each column is at least 1e-5 of its length, and
    - the residuals are at least 1e-5 of the length of y, and of each column times its coefficient.

    With an intercept, lengths are taken about the mean, so an offset such as a Unix time is free,
    up to 1e13 times those remainders. A coefficient under a thousandth of its standard error is
    within 1 ulp of that thousandth. Past these limits digits go gradually, from 32 and not from 16.
    """
    parsed, tol = _Formula(formula, weights if isinstance(weights, str) else None), _tolerance(tol)
    source = _source(data, parsed.wanted)
    if not source.keys:
        raise _no_rows(_Totals())
    model = _Model(parsed, source.keys)
    totals, design = _read_totals(model, source, parsed.weights or weights)
    return Fit(_Regression(totals, tol, design))


def _admit_chunk(model: _Model, source: _Source) -> None:
    """Check a block against the model, and enter the keys that its records all happen to lack."""
    strange = [name for name in source.keys if name not in model.names]
    if model.formula.dots and (new := model.dot_columns(strange)):
        raise LinregError(
            f"column {new[0]!r} is new, but the first chunk settled what . stands for;"
            " name the columns in the formula"
        )
    # A few records may all lack a key, unless they also bring one that could be its misspelling.
    was_complete = model.names.keys() >= model.mentioned.keys()
    extra = set(strange if was_complete else source.keys) - set(model.mentioned)
    if not source.has_header and not extra:
        source.keys |= {name: [name] for name in model.mentioned if name not in source.keys}


class Accumulator:
    """Fits a model to rows that arrive in chunks, in memory that does not grow with their number.

    >>> first, second = Accumulator("y ~ x"), Accumulator("y ~ x")
    >>> first.add({"x": [1, 2], "y": [2, 3]})
    >>> second.add([{"x": 3, "y": 5}, {"x": 4, "y": 6}])
    >>> (first + second).fit().coefficients
    {'(Intercept)': 0.5, 'x': 1.4}

    It keeps the cross products that lm() solves, so it is as accurate. It pickles, to move between
    processes that run the same version of this file.
    """

    def __init__(self, formula: str, *, weights: str | None = None, tol: float = 1e-7) -> None:
        if weights is not None and not isinstance(weights, str):
            raise LinregError('an Accumulator takes weights as text, such as the column name "w"')
        self._formula, self._tol = _Formula(formula, weights), _tolerance(tol)
        self._totals = _Totals()
        for node in self._formula.nodes:
            if node.kind == "call" and node.text == "scale":
                raise node.error("scale() needs all rows at once; write it out, as in I((x - 5)/2)")
            if node.kind == "call" and node.text == "poly" and not _flag(node, "raw", False):
                raise node.error("orthogonal poly() needs all rows at once; add raw = TRUE")

    def add(self, data: Data) -> None:
        """Take in a chunk, in any form that lm() accepts. A refused chunk changes nothing."""
        chunk, model = _Totals(), self._totals.model
        for source in _chunks(data, self._formula.wanted):
            if source.keys:
                model = model or _Model(self._formula, source.keys)
                _admit_chunk(model, source)
                totals, _ = _read_totals(model, source, self._formula.weights)
                chunk.add(totals)
            else:
                chunk.size += source.record_count
        self._totals.add(chunk)

    def __add__(self, other: Accumulator) -> Accumulator:
        """A new accumulator that holds the rows of both."""
        if not isinstance(other, Accumulator):
            return NotImplemented
        if repr(self) != repr(other):
            raise LinregError(f"different models cannot be merged: {self} and {other}")
        merged = object.__new__(Accumulator)
        vars(merged).update(vars(self), _totals=_Totals().add(self._totals).add(other._totals))
        return merged

    def __repr__(self) -> str:
        weights = self._formula.weights and _deparse(self._formula.weights)
        return f"Accumulator({_deparse(self._formula.tree)!r}, {weights=}, tol={self._tol})"

    def fit(self) -> Fit:
        """Fit the rows so far. The fit has all that does not need the rows themselves."""
        return Fit(_Regression(_Totals().add(self._totals), self._tol, None))


if TYPE_CHECKING:

    @overload
    def anova(fit: Fit, /) -> Table[AnovaRow]: ...
    @overload
    def anova(fit: Fit, other: Fit, /, *others: Fit) -> Table[ComparisonRow]: ...


def anova(fit: Fit, /, *others: Fit) -> Table[AnovaRow] | Table[ComparisonRow]:
    """The analysis of variance: of one fit term by term, or of several nested fits in turn."""
    for item in fit, *others:
        if not isinstance(item, Fit):
            raise LinregError(f"anova() takes fits from lm(), not {_brief(item)}")
    if others:
        return _compare_models([item._fit for item in (fit, *others)])
    return _sequential_anova(fit._fit)


def cor_test(x: Values, y: Values, level: float = 0.95) -> CorTest:
    """Test Pearson's correlation of x and y, on the pairs where neither is missing.

    >>> round(cor_test([1, 2, 3, 4], [2, 3, 5, 6]).estimate, 4)
    0.9899
    """
    level = _level(level)
    fit = lm("y ~ I(+x)", {"x": _cells_of(x, "x"), "y": _cells_of(y, "y")})._fit
    if fit.n < 3:
        raise LinregError(f"a correlation test needs at least 3 complete pairs, not {fit.n}")
    return CorTest(fit, level)
