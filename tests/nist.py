"""The NIST StRD linear regression problems. This needs only the standard library."""

import math
from decimal import Decimal
from pathlib import Path

from linreg import lm

QUINTIC = "y ~ poly(x1, 5, raw = TRUE)"

# The correct digits of the worst coefficient: what the exact solution of the float inputs scores.
PROBLEMS = {
    "Norris": ("y ~ x1", 14.0),
    "Pontius": ("y ~ x1 + I(x1^2)", 13.5),
    "NoInt1": ("y ~ 0 + x1", 14.7),
    "NoInt2": ("y ~ 0 + x1", 15),
    "Longley": ("y ~ .", 14.6),
    "Wampler1": (QUINTIC, 15),
    "Wampler2": (QUINTIC, 13.2),
    "Wampler3": (QUINTIC, 15),
    "Wampler4": (QUINTIC, 15),
    "Wampler5": (QUINTIC, 15),
    "Filip": ("y ~ poly(x1, 10, raw = TRUE)", 7.6),
}


def correct_digits(folder, name):
    lines = [line.split() for line in (Path(folder) / f"{name}.dat").read_text().splitlines()]
    certified = [
        Decimal(w[1]) for w in lines[:60] if len(w) == 3 and w[0][0] == "B" and w[0][1:].isdigit()
    ]
    columns = zip(*filter(None, lines[60:]))
    data = {f"x{j}" if j else "y": column for j, column in enumerate(columns)}
    fit = lm(PROBLEMS[name][0], data, tol=1e-10 if name == "Filip" else 1e-7)
    pairs = zip(fit.coefficients.values(), certified, strict=True)
    worst = max(abs(Decimal(ours) / true - 1) for ours, true in pairs)
    return -math.log10(max(worst, 1e-15))
