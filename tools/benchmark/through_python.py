"""through_python CALLS.json: times calls of the Python package, and prints the CPU time of each.

A call is a job and the command's options for it. Importing the package is timed once, as the job "import".
"""

import json
import sys
import time
import warnings
from importlib import import_module
from pathlib import Path
from typing import Any


def perform(package: Any, job: str, subject: str, options: dict[str, Any]) -> None:
    if job == "check":
        package.load(subject)
        return
    compiling = {key: options.pop(key) for key in ("target", "level") if key in options}
    program = package.load(subject) if Path(subject).is_dir() else package.compile(subject, **compiling)
    if job == "compile":
        program.save(options["out"])
    elif job == "export":
        program.export(**options)
    else:
        program.run(threads=1, **options)


def main() -> None:
    warnings.simplefilter("ignore")
    package = import_module("sspmap")
    figures = {"import": time.process_time()}
    for name, (job, subject, options) in json.loads(Path(sys.argv[1]).read_text(encoding="utf-8")).items():
        started = time.process_time()
        perform(package, job, subject, options)
        figures[name] = time.process_time() - started
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
