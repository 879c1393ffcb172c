"""Measures sspmap beside its peers, prints the tables, and keeps each section's figures as JSON."""

import argparse
import dataclasses
import json
import os
import platform
import re
import sys
import tempfile
from pathlib import Path

from .bench import Bench
from .findings import Row, fill_page, markdown
from .measure import ROOT
from .sections import accuracy, answers, energy, interfaces, scaling, threads, throughput

SECTIONS = {
    "answers": answers,
    "throughput": throughput,
    "threads": threads,
    "interfaces": interfaces,
    "scaling": scaling,
    "energy": energy,
    "accuracy": accuracy,
}
PAGE = ROOT / "docs" / "performance.md"


def parse_arguments() -> argparse.Namespace:
    listing = "sections:\n" + "\n".join(f"  {name:<12}{part.__doc__}" for name, part in SECTIONS.items())
    parser = argparse.ArgumentParser(
        "tools/benchmark/run",
        description=__doc__,
        epilog=listing,
        formatter_class=argparse.RawTextHelpFormatter,
    )
    add = parser.add_argument
    add("sections", nargs="*", metavar="SECTION", help="what to measure; all by default")
    add("--data", type=Path, metavar="DIR", help="use faithful.csv and rat_trajectory.csv from here")
    add("--repeats", type=int, default=5, metavar="N", help="of each quick timing, whose median counts")
    add("--keep-peers", action="store_true", help="use the slow peers' last results")
    add("--show", action="store_true", help="measure nothing, and print the last results")
    add("--update-docs", action="store_true", help="also put the tables in docs/performance.md")
    add("--build", type=Path, default=ROOT / "build-benchmark", metavar="DIR", help="the build to measure")
    options = parser.parse_args()
    for name in set(options.sections) - set(SECTIONS):
        parser.error(f"there is no section {name!r}; choose from {', '.join(SECTIONS)}")
    if options.repeats < 1:
        parser.error("--repeats must be at least 1")
    for name in ("faithful.csv", "rat_trajectory.csv"):
        if options.data and not (options.data / name).is_file():
            parser.error(f"{options.data} has no {name}")
    return options


def describe_machine(bench: Bench) -> str:
    names = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()) or [platform.machine()]
    return f"{names[0]}, {os.cpu_count()} cores, {bench.described['instruction_sets'][0]}"


def measure_section(name: str, bench: Bench) -> None:
    print(f"Measuring {name}", file=sys.stderr)
    before = os.getloadavg()[0]
    findings = SECTIONS[name].measure(bench)
    conditions = {"machine": describe_machine(bench), "load": f"{before:.1f} to {os.getloadavg()[0]:.1f}"}
    text = json.dumps(dataclasses.asdict(findings) | conditions, indent=1)
    bench.results.mkdir(parents=True, exist_ok=True)
    (bench.results / f"{name}.json").write_text(text, encoding="utf-8")


def kept_tables(results: Path, names: list[str]) -> dict[str, list[Row]]:
    tables: dict[str, list[Row]] = {}
    conditions = [["Section", "Machine", "Load average, start to end"]]
    for name in names:
        if (file := results / f"{name}.json").exists():
            kept = json.loads(file.read_text(encoding="utf-8"))
            tables |= kept["tables"]
            if kept["goals"]:
                tables[f"{name}-goals"] = [["Ratio or figure", "Goal", "Measured", ""], *kept["goals"]]
            conditions.append([f"`{name}`", kept["machine"], kept["load"]])
    return tables | {"conditions": conditions}


def main() -> None:
    options = parse_arguments()
    names = options.sections or list(SECTIONS)
    build = options.build.resolve()
    results = build / "results"
    for name in [] if options.show else names:
        with tempfile.TemporaryDirectory() as scratch:
            bench = Bench(build, results, Path(scratch), options.data, options.repeats, options.keep_peers)
            measure_section(name, bench)
    for name, rows in kept_tables(results, names).items():
        print(f"\n{name}\n\n{markdown(rows)}")
    if options.update_docs:
        page = fill_page(PAGE.read_text(encoding="utf-8"), kept_tables(results, list(SECTIONS)))
        PAGE.write_text(page, encoding="utf-8")


if __name__ == "__main__":
    main()
