import os
from pathlib import Path

import pytest
from hypothesis import settings

from tests.parity import FIXTURES, read_csv

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.register_profile("deep", deadline=None, database=None, max_examples=3000)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "seeded"))


@pytest.fixture
def outside_data():
    """The folder that holds islr/ and nist/, which the repository does not carry."""
    if "LINREG_DATA" not in os.environ:
        pytest.skip("set LINREG_DATA to a folder with islr/ and nist/")
    return Path(os.environ["LINREG_DATA"])


@pytest.fixture
def stores():
    rows = read_csv(FIXTURES / "stores.csv")
    return {name: [float(row[name]) for row in rows] for name in rows[0]}


@pytest.fixture
def mtcars():
    return read_csv(FIXTURES / "data" / "mtcars.csv")


@pytest.fixture
def small():
    return {
        "y": [2.5, 1.0, 4.75, 7.25, 5.5, 9.5, 8.0, 12.5],
        "x": [1.0, 2.0, 3.0, 5.0, 6.0, 8.0, 9.0, 13.0],
        "z": [7.0, 1.0, 4.0, 9.0, 2.0, 8.0, 3.0, 5.0],
        "w": [1.0, 2.0, 0.25, 1.5, 3.0, 0.5, 1.0, 2.0],
        "f": ["a", "b", "c", "a", "b", "c", "b", "a"],
    }
