"""Times linreg's other features at three sizes, in nanoseconds for each row.

    python -m tests.benchmark_features [WORD]

A flat line means that the cost is linear. WORD picks the features whose names contain it.
"""

import csv
import importlib.util
import random
import sys
import tracemalloc

from linreg import Accumulator, anova, lm, pt, qf, qt
from tests.benchmark import make_data, median_time
from tests.parity import as_rows

SIZES = 1_000, 100_000, 1_000_000
FORMULA = "y ~ x0 + x1"


def stream(chunks):
    accumulator = Accumulator(FORMULA)
    for chunk in chunks:
        accumulator.add(chunk)


def jobs(n):
    """Each job starts from the data, or from a fit that has nothing computed yet."""
    rng, data = random.Random(n), make_data(n, 2, 0)
    lines = [",".join(data), *(f"{a:.5f},{b:.5f},{c:.5f}" for a, b, c in zip(*data.values()))]
    rows = as_rows(data)
    whole = {name: [round(1000 * value) for value in data[name]] for name in data}
    gaps = data | {"x0": [None if rng.random() < 0.05 else value for value in data["x0"]]}
    wide = data | {"w": [rng.random() for _ in range(n)], "t": range(1_700_000_000, 2**31)[:n]}
    wide |= {name: rng.choices("abcde", k=n) for name in "fg"}
    fit, simple = lm(FORMULA, data), lm("y ~ x0", data)

    def summarize(formula, data, **options):
        return lambda: str(lm(formula, data, **options).summary())

    def fresh(fit):
        return type(fit)(fit._fit)

    yield "floats", summarize(FORMULA, data)
    yield "csv.DictReader alone", lambda: list(csv.DictReader(lines))
    yield "csv.DictReader", lambda: summarize(FORMULA, csv.DictReader(lines))()
    yield "ints", summarize(FORMULA, whole)
    if importlib.util.find_spec("pandas"):
        yield "pandas", summarize(FORMULA, importlib.import_module("pandas").DataFrame(data))
    yield "missing values", summarize(FORMULA, gaps)
    yield "weights", summarize(FORMULA, wide, weights="w")
    yield "Unix times", summarize("y ~ x0 + t", wide)
    yield "transforms", summarize("y ~ log(w) + I(x0^2)", wide)
    yield "poly", summarize("y ~ poly(x0, 2)", wide)
    yield "factor interactions", summarize("y ~ x0 + f * g", wide)
    yield "predict", lambda: fit.predict(data)
    yield "predict with intervals", lambda: fit.predict(data, "prediction")
    yield "residuals", lambda: fresh(fit).residuals
    for name in "hatvalues", "rstandard", "rstudent", "cooks_distance", "vif", "plot_diagnostics":
        yield name, lambda name=name: getattr(fresh(fit), name)()
    yield "anova", lambda: anova(fit)
    yield "plot", simple.plot
    yield "add, one chunk", lambda: stream([data])
    yield "add, csv.DictReader", lambda: stream([csv.DictReader(lines)])
    yield "add, row by row", lambda: stream([row] for row in rows)


def peak_bytes(job):
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def main(word=""):
    times, memory = {}, {}
    for n in SIZES:
        for name, job in jobs(n):
            if word in name:
                times.setdefault(name, []).append(median_time(job) / n * 1e9)
                if n < 1_000_000:  # tracing is slow
                    memory.setdefault(name, []).append(peak_bytes(job) / n)
    print(f"{'rows':24}" + "".join(f"{n:>11,}" for n in SIZES) + "   peak bytes a row (first two)")
    for name, row in times.items():
        print(f"{name:24}" + "".join(f"{value:11,.0f}" for value in row + memory[name]))
    for function, arguments in (pt, (2.2, 30)), (qt, (0.975, 30)), (qf, (0.95, 3, 100)):
        seconds = median_time(lambda f=function, a=arguments: f(*a))
        print(f"{function.__name__}{arguments}: {seconds * 1e6:.0f} µs")


if __name__ == "__main__":
    main(*sys.argv[1:])
