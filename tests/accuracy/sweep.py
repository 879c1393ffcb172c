"""Runs seeded random models of all the operators, and sorts what happens.

python -m tests.accuracy.sweep FIRST_SEED COUNT prints a tally, and each model that did not simply agree.
"""

import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from tests.support.examples import SSPMAP, run
from tests.support.models import TARGETS


def write_models(folder, first, count):
    run(SSPMAP.parent / "tests" / "random_models", folder, first, count)
    return [folder / str(seed) for seed in range(first, first + count)]


def chance(node):
    """The KS distance that two sets of draws from one distribution can have."""
    return 1.4 / node["count"] ** 0.5 if node["op"] == "sample" else 0


def judge(folder, *flags):
    """One of agrees, flagged, overflowed, refused and failed, and the details.

    A reading that is off and not flagged is a failure, whether or not anything overflowed.
    """
    text = (folder / "model.json").read_text(encoding="utf-8")
    words = (
        ["--data", "signal.csv", "--time", "t"]
        if (folder / "signal.csv").exists()
        else ["--data", "data.csv"]
    )
    words += ["--query", "queries.csv"]
    command = [SSPMAP, "run", "model.json", *words, *flags, "--threads", "1", "-o", "out"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=600, check=False)
    if done.returncode == 2 and re.search(r"^(model\.json|\w+\.csv):\d+", done.stderr, re.MULTILINE):
        return "refused", done.stderr.strip()
    if done.returncode != 0:
        return "failed", done.stderr.strip()
    summary = json.loads((folder / "out" / "summary.json").read_text(encoding="utf-8"))
    nodes = json.loads(text)["nodes"]
    beyond = {
        name: output
        for name, output in summary["outputs"].items()
        if (output["largest_error"] or 0) > 1.5 * output["tolerance"] + chance(nodes[name])
    }
    details = " ".join(
        f"{name} ({nodes[name]['op']}) {output['largest_error']:.3f}/{output['tolerance']:.3f}"
        for name, output in beyond.items()
    )
    if not all(output["flagged"] for output in beyond.values()):
        return "failed", f"not flagged: {details}"
    overflowed = [f"{name} ({node['op']})" for name, node in summary["nodes"].items() if node["overflows"]]
    if overflowed:
        verdict = "overflowed" if "overflowed" in done.stderr else "failed"
        return verdict, f"in {' '.join(overflowed)}; {details or 'agrees'}"
    return "flagged" if beyond else "agrees", details


def flags_for(seed):
    """Every target in turn, with the optimisations on and off."""
    return ["--target", TARGETS[seed % 3], *(["--no-optimise"] if seed % 2 else [])]


if __name__ == "__main__":
    tally = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        for folder in write_models(Path(scratch), int(sys.argv[1]), int(sys.argv[2])):
            verdict, details = judge(folder, *flags_for(int(folder.name)))
            tally[verdict] += 1
            if verdict != "agrees":
                print(
                    folder.name,
                    *flags_for(int(folder.name))[1:],
                    verdict,
                    details.replace("\n", " ")[:250],
                    flush=True,
                )
    print(dict(tally))
