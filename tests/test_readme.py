"""The README's examples run, and print what it says they print."""

import csv
import doctest
import importlib.util
import re
import shlex
import subprocess
import sys

import pytest

import linreg
from tests.helpers import numbers
from tests.parity import FIXTURES

ROOT = FIXTURES.parent
README = (ROOT / "README.md").read_text(encoding="utf-8")


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", README, re.DOTALL)


def test_the_first_command_prints_the_summary():
    command = [sys.executable, "-S", "-X", "utf8", *shlex.split(blocks("sh")[0])[1:]]
    run = subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8", check=True)
    assert run.stdout.strip() == blocks("text")[0].strip()


def test_the_examples(monkeypatch):
    monkeypatch.chdir(ROOT)
    has_dask = importlib.util.find_spec("dask")
    source = "\n".join(block for block in blocks("python") if has_dask or "dask" not in block)
    examples = doctest.DocTestParser().get_doctest(source, {}, "README", "README.md", 0)
    result = doctest.DocTestRunner().run(examples)
    assert (result.failed, result.attempted > 8) == (0, True)


def test_the_docstring_examples():
    result = doctest.testmod(linreg)
    assert (result.failed, result.attempted > 8) == (0, True)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ('Excel\'s "CSV UTF-8"', "\ufeffy,x\r\n1,1\r\n2.5,2\r\n2,3\r\n"),
        ("semicolons or tabs", "y;x\n1;1\n2.5;2\n2;3\n"),
        ("semicolons and decimal commas", "y;x\n1;1\n2,5;2\n2;3\n"),
        ("`?` for a missing value", "y,x\n1,1\n2.5,2\n2,3\n4,?\n"),
    ],
)
@pytest.mark.filterwarnings("ignore::ResourceWarning")  # the one-liner leaves its file to Python
def test_the_ways_to_read_a_file(name, text, tmp_path):
    [code] = re.findall(rf"^\| {re.escape(name)} \| `(.*)` \|$", README, re.MULTILINE)
    (path := tmp_path / "data.csv").write_bytes(text.encode())
    with path.open(encoding="utf-8") as file:
        fit = linreg.lm("y ~ x", eval(code, {"csv": csv, "file": file, "path": path}))
    assert numbers(fit) == numbers(linreg.lm("y ~ x", {"y": [1, 2.5, 2], "x": [1, 2, 3]}))
