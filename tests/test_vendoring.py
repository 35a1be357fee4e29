"""The file stands alone wherever it is dropped, and keeps to its design."""

import ast
import importlib.util
import inspect
import pydoc
import re
import shutil
import subprocess
import sys
import typing
from pathlib import Path

import pytest

import linreg

SOURCE = Path(linreg.__file__).read_text(encoding="utf-8")
PROGRAM = Path(__file__).with_name("user_program.py")


def run(folder, *arguments):
    done = subprocess.run([sys.executable, *arguments], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("name", ["regression", "package.vendor.linreg"])
def test_a_copy_works_under_any_name_without_site_or_docstrings(tmp_path, name):
    path = tmp_path / (name.replace(".", "/") + ".py")
    path.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(linreg.__file__, path)
    code = (
        f"import pickle, {name} as m; fit = m.lm('y ~ x', dict(x=[1, 2, 3, 4], y=[2, 3, 5, 6]));"
        "fit.summary(), fit.plot_diagnostics();"
        "print(m.__version__, pickle.loads(pickle.dumps(fit)).coefficients['x'])"
    )
    assert run(tmp_path, "-S", "-OO", "-c", code).split() == [linreg.__version__, "1.4"]


def test_the_source_imports_only_math_and_statistics():
    tree = ast.parse(SOURCE)
    for node in tree.body:
        if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
            node.body = []
    imports = [n for n in ast.walk(tree) if isinstance(n, ast.Import | ast.ImportFrom)]
    assert list(map(ast.unparse, imports)) == ["import math", "import statistics"]
    names = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    assert not names & {"__import__", "eval", "exec", "compile", "__builtins__"}
    assert set(re.findall(r"statistics\.(\w+)", SOURCE)) == {"NormalDist"}


@pytest.mark.skipif(sys.version_info < (3, 15), reason="imports are lazy from Python 3.15")
def test_a_summary_loads_no_module_but_math(tmp_path):
    shutil.copy(linreg.__file__, tmp_path)
    code = (
        "import sys, math; before = set(sys.modules); import linreg;"
        "linreg.lm('y ~ f', dict(f='a b a b'.split(), y=[2, 3, 5, 7])).summary();"
        "print(*set(sys.modules) - before)"
    )
    assert run(tmp_path, "-S", "-B", "-c", code).split() == ["linreg"]


def test_each_section_uses_only_those_above_it():
    starts = [n for n, line in enumerate(SOURCE.split("\n")) if re.match(r"# \d+\. [A-Z]", line)]
    assert len(starts) == 9

    def section(node):
        return sum(start < node.lineno for start in starts)

    tree, home = ast.parse(SOURCE), {}
    for node in tree.body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            home[node.name] = section(node)
        elif isinstance(node, ast.Assign | ast.AnnAssign | ast.TypeAlias):
            names = [n for n in ast.walk(node) if isinstance(n, ast.Name) and n.id[0] == "_"]
            home |= {name.id: section(node) for name in names if isinstance(name.ctx, ast.Store)}
    uses = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
    assert [node.id for node in uses if home.get(node.id, 0) > section(node)] == []


@pytest.mark.parametrize("name", linreg.__all__)
def test_introspection_works_on_every_public_name(name):
    item = getattr(linreg, name)
    assert item.__doc__.split("\n")[0] in pydoc.render_doc(item)
    typing.get_type_hints(item)
    members = [member for _, member in inspect.getmembers(item)] if inspect.isclass(item) else []
    for function in filter(inspect.isfunction, [item, *members]):
        parameters = set(inspect.signature(function).parameters) - {"self"}
        assert parameters <= set(typing.get_type_hints(function)) or "annotate" in function.__name__


@pytest.mark.skipif(not importlib.util.find_spec("mypy"), reason="needs the lint group")
def test_a_user_program_gets_real_types(tmp_path):
    shutil.copy(linreg.__file__, tmp_path)
    shutil.copy(PROGRAM, tmp_path)
    assert "Success" in run(tmp_path, "-m", "mypy", "--strict", PROGRAM.name)
    assert "Residual standard error" in run(tmp_path, "-X", "utf8", PROGRAM.name)
