from contextlib import contextmanager

import pytest

from linreg import LinregError


@contextmanager
def refused(*words):
    """The block must raise a LinregError whose message has each of the words."""
    with pytest.raises(LinregError) as caught:
        yield
    for word in words:
        assert word in str(caught.value)


def close(expected, rel=1e-12):
    """pytest.approx without its absolute tolerance, which would pass any two tiny numbers."""
    return pytest.approx(expected, rel=rel, abs=0, nan_ok=True)


def numbers(fit):
    """The coefficient table and RSS, as text so that nan equals nan."""
    return repr((dict(fit.summary().coefficients), fit.rss))
