"""Draws the results of `kiln_bench sweep --json FILE`. It needs matplotlib.

python tools/bench/chart.py sweep.json docs/sweep.png
"""

import argparse
import json
import statistics
from pathlib import Path

from matplotlib import pyplot

LARGE_CASE_BYTES = 256_000_000
SCHEDULES = ["flat", "tiled", "rows", "columns"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("image", type=Path)
    arguments = parser.parse_args()
    report = json.loads(arguments.results.read_bytes())
    cases = [case for case in report["cases"] if case["bytes"] > LARGE_CASE_BYTES]

    figure, axes = pyplot.subplots(figsize=(8, 4), layout="constrained")
    for schedule in SCHEDULES:
        shares = sorted(100 * case["share"] for case in cases if case["schedule"] == schedule)
        if not shares:
            continue
        places = [100 * (rank + 0.5) / len(shares) for rank in range(len(shares))]
        label = f"{schedule}: {len(shares)} cases, median {statistics.median(shares):.0f}%"
        axes.plot(places, shares, ".-", markersize=4, linewidth=1, label=label)
    axes.set(
        title=f"Random layouts above 256 MB on {report['device']}, seed {report['seed']}",
        xlabel="Each schedule's cases, slowest first (%)",
        ylabel="Share of copy bandwidth (%)",
        xlim=(0, 100),
        ylim=(0, None),
    )
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    figure.savefig(arguments.image, dpi=110)


if __name__ == "__main__":
    main()
