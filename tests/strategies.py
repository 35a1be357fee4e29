import random

from hypothesis import assume
from hypothesis import strategies as st

from tests.exact import Exact


@st.composite
def problems(draw):
    """(formula, data, weights): plain, collinear, offset and badly scaled regressions."""
    rng = random.Random(draw(st.integers(0, 2**32)))
    p = draw(st.integers(1, 4))
    n = p + draw(st.integers(2, 30))
    common = [rng.gauss(0, 1) for _ in range(n)]
    own = draw(st.sampled_from([1, 1e-2, 1e-5]))
    columns = [[value + own * rng.gauss(0, 1) for value in common] for _ in range(p)]
    noise = draw(st.sampled_from([10, 1e-2, 1e-5]))
    y = [sum(row) + noise * rng.gauss(0, 1) for row in zip(*columns)]
    intercept = draw(st.sampled_from([True, True, True, False]))
    offsets = st.sampled_from([0, 0, 3, 100, 1e6, 1.7e9] if intercept else [0, 3])
    scales = st.sampled_from([1, 1, 1e-8, 1e9, 1e-30, 1e30, 1e-140, 1e140])
    data = {}
    for name, column in [("y", y), *((f"x{j}", column) for j, column in enumerate(columns))]:
        offset, scale = draw(offsets), draw(scales)
        data[name] = [(value + offset) * scale for value in column]
    formula = f"y ~ {int(intercept)} + " + " + ".join(list(data)[1:])
    data["w"] = [10 ** rng.uniform(-2, 2) for _ in range(n)]
    return formula, data, draw(st.sampled_from([None, None, "w"]))


def solve_if_promised(formula, data, weights):
    """The exact solution of a problem. One outside the accuracy promise is discarded."""
    intercept = "~ 1" in formula
    columns = [[1] * len(data["y"])] * intercept + [data[n] for n in data if n.startswith("x")]
    exact = Exact(columns, data["y"], data.get(weights))
    assume(exact.meets_the_promise(intercept))
    return exact
