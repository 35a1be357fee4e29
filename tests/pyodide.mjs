// Runs the stored R cases and the NIST problems under Pyodide:
//
//     node tests/pyodide.mjs FOLDER_WHERE_PYODIDE_IS_INSTALLED

import { resolve } from "node:path";
import { pathToFileURL } from "node:url";

const module = resolve(process.argv[2], "node_modules/pyodide/pyodide.mjs");
const pyodide = await (await import(pathToFileURL(module))).loadPyodide();
pyodide.mountNodeFS("/project", resolve(import.meta.dirname, ".."));
if (process.env.LINREG_DATA) pyodide.mountNodeFS("/data", resolve(process.env.LINREG_DATA));

pyodide.runPython(`
import sys
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, "/project")
from tests import nist, parity

has_data, count = Path("/data").exists(), 0
for path in sorted((parity.FIXTURES / "r").glob("*.json")):
    for case in parity.load_cases(path) if has_data or path.stem != "islr" else ():
        parity.check(case, "/data/islr" if path.stem == "islr" else parity.FIXTURES)
        count += 1
assert count > 250
for name, (_, digits) in nist.PROBLEMS.items() if has_data else ():
    assert nist.correct_digits("/data/nist", name) >= digits, name
nist_note = "and the NIST digits hold" if has_data else "hold; NIST is skipped without LINREG_DATA"
print(f"Pyodide, Python {sys.version.split()[0]}: {count} R cases {nist_note}")
`);
