import math
import random
import statistics
from xml.etree import ElementTree

import pytest

from linreg import lm, qt
from tests.helpers import refused
from tests.parity import FIXTURES


def find(figure, tag):
    return list(ElementTree.fromstring(figure.svg).iter("{http://www.w3.org/2000/svg}" + tag))


def texts(figure):
    return [element.text for element in find(figure, "text")]


def circles(parent):
    return [(float(c.get("cx")), float(c.get("cy"))) for c in parent]


def vertices(element):
    return [tuple(map(float, pair.split(","))) for pair in element.get("points").split()]


def decoder(points, xs, ys):
    """Turns pixels back into data, given where the data's points were drawn."""

    def axis(pixels, values):
        low, high = values.index(min(values)), values.index(max(values))
        slope = (values[high] - values[low]) / (pixels[high] - pixels[low])
        assert [values[low] + slope * (p - pixels[low]) for p in pixels] == near(values)
        return lambda pixel: values[low] + slope * (pixel - pixels[low])

    to_x, to_y = map(axis, zip(*points), (xs, ys))
    return lambda pixels: ([to_x(x) for x, _ in pixels], [to_y(y) for _, y in pixels])


def near(values):
    return pytest.approx(list(values), abs=(max(values) - min(values)) / 300)


def test_the_readme_figure_is_current(stores, tmp_path):
    figure = lm("customers ~ distance", stores).plot()
    figure.save(tmp_path / "stores.svg")
    stored = (FIXTURES / "stores.svg").read_text(encoding="utf-8")
    assert (tmp_path / "stores.svg").read_text(encoding="utf-8") == figure._repr_svg_() == stored
    assert "save(" in repr(figure)


@pytest.mark.parametrize("right", ["x", "poly(x, 2)", "log(x)"])
@pytest.mark.parametrize("interval", [None, "confidence", "prediction"])
def test_the_line_and_band_are_the_predictions(small, right, interval):
    fit = lm(f"y ~ {right}", small)
    figure = fit.plot(interval=interval, level=0.8)
    decode = decoder(circles(find(figure, "circle")), small["x"], small["y"])
    [line] = find(figure, "polyline")
    assert (line.get("stroke"), line.get("stroke-width")) == ("red", "3")
    xs, ys = decode(vertices(line))
    ends = [0.52, 13.48] if right == "x" and not interval else [1, 13]  # as abline, edge to edge
    assert ([xs[0], xs[-1]], ys) == (near(ends), near(fit.predict({"x": xs})))
    assert len(find(figure, "polygon")) == bool(interval)
    for band in find(figure, "polygon"):
        rows = fit.predict({"x": xs}, interval, 0.8)
        assert decode(vertices(band))[1] == near(
            [r.lower for r in rows] + [r.upper for r in rows[::-1]]
        )


def test_a_curve_that_fails_between_the_rows_is_drawn_through_them():
    data = {"x": [-3, -2, 2, 3, 4], "y": [3, 1, 2, 4, 5]}
    [line] = find(lm("y ~ sqrt(x^2 - 1)", data).plot(), "polyline")
    assert len(set(vertices(line))) == 5


@pytest.mark.parametrize("right", ["x + z", "f", "factor(x > 4)"])
def test_other_models_draw_observed_against_fitted(small, right):
    fit = lm(f"y ~ {right}", small)
    assert "Fitted values" in texts(fit.plot())
    decode = decoder(circles(find(fit.plot(), "circle")), fit.fitted, small["y"])
    xs, ys = decode(vertices(find(fit.plot(), "polyline")[0]))
    assert xs == near(ys)
    with refused("one numeric column"):
        fit.plot(interval="confidence")


def test_the_four_panels_show_the_diagnostics(mtcars):
    fit = lm("mpg ~ wt + hp", mtcars)
    figure, r = fit.plot_diagnostics(), fit.rstandard()
    scores = [qt((sorted(r).index(value) + 0.5) / 32, math.inf) for value in r]
    plots = [(fit.fitted, fit.residuals), (scores, r), (fit.fitted, [abs(v) ** 0.5 for v in r])]
    plots.append((fit.hatvalues(), r))
    decoders = [
        decoder(circles(g), *plot) for g, plot in zip(find(figure, "g"), plots, strict=True)
    ]
    labels = [t.text for t in find(figure, "text") if t.get("paint-order")]
    assert [set(labels[k : k + 3]) for k in (0, 3, 6, 9)] == [{"17", "18", "20"}] * 3 + [
        {"17", "20", "31"}
    ]
    [contour, _] = [
        line for line in find(figure, "polyline") if line.get("stroke-dasharray") == "10 4"
    ]
    [h], [height] = decoders[3](vertices(contour)[-1:])
    assert height**2 * h / (3 * (1 - h)) == pytest.approx(1, rel=0.01)


def test_the_normal_plot_of_a_small_sample_and_its_quartile_line(small):
    fit = lm("y ~ x", small)
    figure, r = fit.plot_diagnostics(), fit.rstandard()
    scores = [qt((sorted(r).index(value) + 5 / 8) / 8.25, math.inf) for value in r]
    decode = decoder(circles(find(figure, "g")[1]), scores, r)
    xs, ys = decode(vertices(find(figure, "polyline")[2]))
    low, _, high = statistics.quantiles(r, method="inclusive")
    assert ys == near([(low + high) / 2 + (high - low) * x / 1.349 for x in xs])


def test_the_trend_follows_a_pattern_in_the_residuals():
    x = list(range(40))
    fit = lm("y ~ x", {"x": x, "y": [v * v for v in x]})
    figure = fit.plot_diagnostics()
    decode = decoder(circles(find(figure, "g")[0]), fit.fitted, fit.residuals)
    _, heights = decode(vertices(find(figure, "polyline")[0]))
    assert heights[0] > 150 > 0 > -50 > heights[len(heights) // 2]
    assert heights[-1] > 150


def test_rows_with_no_diagnostics_are_left_out(small):
    fit = lm("y ~ x + I(x == 13)", small, weights=[0] + [1] * 7)
    assert [len(group) for group in find(fit.plot_diagnostics(), "g")] == [7, 6, 6, 6]


@pytest.mark.parametrize("scale", [1e-300, 1e-9, 0.1, 1, 1e9, 1e300])
@pytest.mark.parametrize("offset", [0, -1.7e9, 1e15])
def test_ticks_are_distinct_and_in_place_at_any_scale(small, scale, offset):
    x = [(v + offset) * min(scale, 1e290) for v in small["x"]]
    figure = lm("y ~ x", {"x": x, "y": x[::-1]}).plot()
    across = [t for t in find(figure, "text")[:-2] if not t.get("text-anchor")]
    up = [t for t in find(figure, "text") if t.get("text-anchor")]
    for ticks in across, up:
        assert len({float(t.text) for t in ticks}) == len(ticks) >= 2
    if not offset:
        decode = decoder(circles(find(figure, "circle")), x, x[::-1])
        assert decode([(float(t.get("x")), 0) for t in across])[0] == near(
            [float(t.text) for t in across]
        )


def test_a_constant_response_draws(small):
    fit = lm("y ~ x", small | {"y": [5] * 8})
    assert "nan" not in (fit.plot(interval="prediction").svg + fit.plot_diagnostics().svg)
    assert len({y for _, y in circles(find(fit.plot(), "circle"))}) == 1
    assert texts(fit.plot_diagnostics()).count("Not defined for an exact fit") == 3


def test_names_stay_text(small):
    name = "<script>&\"'\x00"
    fit = lm("y ~ .", {"y": small["y"], name: small["x"]})
    assert name[:-1] + " " in texts(fit.plot())
    assert "y against <script>" in find(fit.plot(), "title")[0].text
    assert not find(fit.plot(), "script")
    assert find(fit.plot(), "rect")[0].get("fill") == "white"
    long = lm("y ~ .", {"y": small["y"], "長" * 200: small["x"]}).plot()
    assert texts(long)[-2].endswith("長…")


def test_many_rows_are_thinned_but_keep_their_extremes():
    rng = random.Random(3)
    data = {name: [rng.random() for _ in range(60_000)] for name in "xy"}
    data["y"][777] = 1.02
    fit = lm("y ~ x", data)
    for figure in fit.plot(), fit.plot_diagnostics():
        assert len(figure.svg.encode()) < 2_000_000
        assert "60,000 rows, thinned" in texts(figure)[-1]
    top, second = sorted(y for _, y in circles(find(fit.plot(), "circle")))[:2]
    assert second - top > 5


def test_thinning_spares_an_extreme_point_that_others_overlap():
    def span(x):
        drawn = circles(find(lm("y ~ x", {"x": x, "y": [1] * len(x)}).plot(), "circle"))
        return min(drawn), max(drawn)

    assert span([0, 1] + [0.001, 0.999] * 3000) == span([0, 1])
