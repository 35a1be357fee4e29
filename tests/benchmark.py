"""Times "fit from a formula and format the summary" for linreg, R and statsmodels in one run.

    python -m tests.benchmark

R is found as Rscript on the PATH. Each figure is the median of repeated runs.
"""

import csv
import importlib.util
import math
import os
import platform
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from linreg import lm

ROOT = Path(__file__).parent.parent
ROUNDS = 9  # the contenders take turns, so that a busy moment does not fall on just one
SECONDS = 0.3  # for each turn

# rows, numeric predictors, levels of a factor
WORKLOADS = [
    (12, 1, 0),
    (200, 3, 0),
    (1_000, 5, 0),
    (100_000, 1, 100),
    (1_000_000, 1, 0),
    (10_000, 5, 0),
    (100_000, 10, 0),
    (10_000, 50, 0),
]

R_WORKER = """
input <- file("stdin", "r")
while (length(line <- readLines(input, 1))) {
  if (endsWith(line, ".csv")) { d <- read.csv(line, stringsAsFactors = TRUE); next }
  job <- function() capture.output(print(summary(lm(as.formula(line), d))))
  times <- c()
  while (sum(times) < SECONDS) {
    start <- Sys.time(); job(); times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
  }
  cat(median(times), "\\n"); flush(stdout())
}
""".replace("SECONDS", str(SECONDS))

WHOLE_PROCESS = {
    "linreg": "from linreg import lm; print(lm('y ~ x', DATA).summary())",
    "statsmodels": "from statsmodels.formula.api import ols;"
    " print(ols('y ~ x', DATA).fit().summary())",
    "R": "summary(lm(y ~ x, data.frame(x = c(1, 2, 3, 5, 8), y = c(2, 1, 4, 7, 9))))",
}


def median_time(job, seconds=SECONDS):
    times = []
    while sum(times) < seconds:
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def make_data(rows, predictors, levels):
    rng = random.Random(rows + predictors)
    data = {f"x{k}": [rng.gauss(k, 1 + k) for _ in range(rows)] for k in range(predictors)}
    data["y"] = [sum(row) + rng.gauss(3, 2) for row in zip(*data.values())]
    if levels:
        data["f"] = rng.choices([f"level{k}" for k in range(levels)], k=rows)
    return data


def sumprod_floor(data):
    """The math.sumprod calls alone: two for each pair of numeric columns."""
    columns = [column for name, column in data.items() if name != "f"]
    for position, a in enumerate(columns):
        for b in columns[: position + 1]:
            math.sumprod(a, b)
            math.sumprod(a, b)


def report(name, timers):
    turns = [{who: timer() for who, timer in timers.items()} for _ in range(ROUNDS)]
    times = {who: statistics.median(turn[who] for turn in turns) for who in timers}
    cells = [f"{times[who] * 1000:.3f}" if who in times else "-" for who in COLUMNS]
    peers = [times[who] for who in ("R", "statsmodels") if who in times]
    ratio = f"{min(peers) / times['linreg']:.2f}" if peers else "-"
    print(f"{name:26}" + "".join(f"{cell:>13}" for cell in [*cells, ratio]), flush=True)


COLUMNS = ("linreg", "R", "statsmodels", "sumprod")


def time_whole_process(peers):
    data = "{'x': [1, 2, 3, 5, 8], 'y': [2, 1, 4, 7, 9]}"

    def timer(who):
        program = ["Rscript", "-e"] if who == "R" else [sys.executable, "-c"]
        command = [*program, WHOLE_PROCESS[who].replace("DATA", data)]
        return lambda: median_time(
            lambda: subprocess.run(command, cwd=ROOT, check=True, capture_output=True)
        )

    report("whole process, tiny data", {who: timer(who) for who in ("linreg", *peers)})


def time_workload(shape, peers, r, folder):
    data = make_data(*shape)
    formula = "y ~ " + " + ".join(name for name in data if name != "y")
    timers = {
        "linreg": lambda: median_time(lambda: str(lm(formula, data).summary())),
        "sumprod": lambda: median_time(lambda: sumprod_floor(data), SECONDS / 3),
    }
    if "statsmodels" in peers:
        from statsmodels.formula.api import ols

        timers["statsmodels"] = lambda: median_time(lambda: str(ols(formula, data).fit().summary()))
    if r:
        path = Path(folder) / "data.csv"
        with path.open("w", newline="") as file:
            csv.writer(file).writerows([data, *zip(*data.values())])
        print(path, file=r.stdin, flush=True)

        def ask_r():
            print(formula, file=r.stdin, flush=True)
            return float(r.stdout.readline())

        timers["R"] = ask_r
        ask_r()  # waits until the file is read
    rows, predictors, levels = shape
    report(f"{rows:,} x {predictors}" + (f" + {levels} levels" if levels else ""), timers)


def compare():
    for name in [name for name in os.environ if name.startswith("OPENBLAS_")]:
        del os.environ[name]  # before NumPy loads: these would slow the peers
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # the peers start from compiled code too
    found = {"R": shutil.which("Rscript"), "statsmodels": importlib.util.find_spec("statsmodels")}
    peers = [who for who in found if found[who]]
    for who in found.keys() - peers:
        print(f"{who} is not installed, and is left out.")
    print(f"Python {platform.python_version()}. Milliseconds; ratio = faster peer / linreg.")
    print(" " * 26 + "".join(f"{heading:>13}" for heading in (*COLUMNS, "ratio")))
    time_whole_process(peers)
    with tempfile.TemporaryDirectory() as folder:
        r = None
        if "R" in peers:
            (script := Path(folder) / "worker.R").write_text(R_WORKER)
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
            r = subprocess.Popen(["Rscript", script], **pipes)
        for shape in WORKLOADS:
            time_workload(shape, peers, r, folder)
        if r:
            r.communicate()


if __name__ == "__main__":
    compare()
