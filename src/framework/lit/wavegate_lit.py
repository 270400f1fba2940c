"""Runs as the config of an empty lit suite, and takes the place of lit's pool of workers."""

from __future__ import annotations

import importlib
import json
import os
import re
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn, TextIO

# lit's own classes, which have no annotations.
LitConfig = Any
Result = Any
Run = Any
Test = Any
TestingConfig = Any

# With every character escaped, a result must still fit in one of the lines that wavegate reads.
LONGEST_OUTPUT = 4000
LONGEST_MESSAGE = 400
RUN_MARK = re.compile(r"RUN: at line (\d+)")
RUN_LINE = re.compile(r"RUN:(.*)")
ECHO = re.compile(r"[+$] |# command \w+:|--$|error: command failed")


class Hook:
    def __init__(self, folder: Path) -> None:
        self.request = json.loads((folder / "request.json").read_text(encoding="utf-8"))
        # Before any config has changed it.
        self.environment = dict(os.environ)

    def execute(self, run: Run) -> NoReturn:
        # lit's own order goes by the times of its last run.
        tests = sorted(run.tests, key=lambda test: str(test.getFullName()))
        if run.lit_config.numErrors:
            sys.exit(2)
        with open(self.request["report"], "a", encoding="utf-8") as report:
            if self.request["wanted"] is None:
                self.announce(tests, run.lit_config.parallelism_groups, report)
            else:
                self.run(tests, run.lit_config, report)
            write(report, {"closed": True})
        sys.exit(2 if run.lit_config.numErrors else 0)

    def announce(
        self, tests: Sequence[Test], limits: dict[str, int | None], report: TextIO
    ) -> None:
        members: Counter[str] = Counter()
        for test in tests:
            group = test.config.parallelism_group
            group = group(test) if callable(group) else group
            limit = limits.get(group)
            members[group] += 1
            source = test.getSourcePath()
            found = {
                "name": test.getFullName(),
                "path": test.getExecPath() if is_configured_in_a_build(test) else source,
                "source": source,
                # As many locks as the group has places.
                "lock": f"{group} {members[group] % limit + 1}" if limit else None,
            }
            write(report, {"found": found})

    def run(self, tests: Sequence[Test], lit_config: LitConfig, report: TextIO) -> None:
        worker = importlib.import_module("lit.worker")
        worker.initialize(lit_config, {})
        # Without this, an older lit's external shell does not say which RUN line it is in.
        lit_config.echo_all_commands = True
        wanted = {(name, source) for name, source in self.request["wanted"]}
        for test in tests:
            if (test.getFullName(), test.getSourcePath()) in wanted:
                self.pass_variables_on(test.config.environment)
                write(report, {"started": test.getFullName()})
                worker.execute(test)
                write(report, {"ended": ended(test)})

    def pass_variables_on(self, to_test: dict[str, str]) -> None:
        for name, value in self.environment.items():
            if name in self.request["pinning"]:
                to_test[name] = value
            elif name in self.request["variables"] or name.startswith("WAVEGATE_"):
                to_test.setdefault(name, value)


def is_configured_in_a_build(test: Test) -> bool:
    return any(Path(test.suite.exec_root).glob("lit.site.cfg*"))


def write(report: TextIO, message: object) -> None:
    print(json.dumps(message), file=report, flush=True)


def telling_result(test: Test) -> Result:
    """Of one of lit's GoogleTest shards, the result of its worst case, or of a case that ran."""
    if getattr(test, "gtest_json_file", None) is None:
        return test.result
    googletest = importlib.import_module("lit.formats.googletest").GoogleTest
    cases, _ = googletest.post_process_shard_results([test], [])
    results = [case.result for case in cases] or [test.result]
    return max(results, key=lambda result: (result.code.isFailure, result.code.name == "PASS"))


def ended(test: Test) -> dict[str, object]:
    result = telling_result(test)
    code, output = result.code, result.output or ""
    # A lone surrogate is no JSON.
    output = output.encode("utf-8", "replace").decode("utf-8")
    summary = output.strip()[-LONGEST_MESSAGE:]
    detail: dict[str, object] = {}
    if code.name in ("UNSUPPORTED", "SKIPPED"):
        outcome, detail = "skipped", {"message": summary}
    elif code.name in ("UNRESOLVED", "EXCLUDED"):
        outcome, detail = "not-run", {"message": f"lit calls it {code.name.lower()}: {summary}"}
    elif code.name == "TIMEOUT":
        outcome, detail = "timed-out", {"message": "it reached lit's own time limit"}
    elif code.name == "XPASS":
        outcome, detail = "failed", {"message": "it passed, and XFAIL says that it fails"}
    elif code.isFailure:
        outcome, detail = "failed", failure(test.getSourcePath(), output)
    elif code.name == "FLAKYPASS":
        outcome, detail = "passed", {"earlier_failure": {"message": "lit had to run it again"}}
    else:
        outcome = "passed"
    seconds = test.result.elapsed or 0
    output = output[-LONGEST_OUTPUT:]
    return {"outcome": outcome, "seconds": seconds, "output": output, "detail": detail}


def failure(source: str, output: str) -> dict[str, object]:
    """The RUN line that failed, and what it said."""
    _, _, transcript = output.partition("Command Output")
    marks = list(RUN_MARK.finditer(transcript))
    if not marks:
        return {"message": (transcript or output).strip()[-LONGEST_MESSAGE:]}
    line = int(marks[-1].group(1))
    command = command_at(source, line)[:LONGEST_MESSAGE]
    said = [text[:LONGEST_MESSAGE] for text in what_it_said(transcript[marks[-1].end() :])]
    check = {"file": Path(source).name, "source": command, "remark": " ".join(said[:2])}
    return {
        "message": "\n".join([command, *said]),
        "location": {"file": source, "line": line},
        "failed_checks": [check],
    }


def command_at(source: str, line: int) -> str:
    """As it is written, with the lines that go on from it."""
    parts = []
    for text in Path(source).read_text(encoding="utf-8", errors="replace").split("\n")[line - 1 :]:
        found = RUN_LINE.search(text)
        if found is None:
            break
        parts.append(found.group(1).strip().rstrip("\\").strip())
        if not text.rstrip().endswith("\\"):
            break
    return " ".join(parts)


def what_it_said(transcript: str) -> list[str]:
    """A few lines, from its first error, or else its last."""
    lines = transcript.splitlines()[1:]
    # The shell inside newer versions of lit frames what a command prints.
    if any(line.startswith("# executed command:") for line in lines):
        lines = [line[4:] for line in lines if line.startswith("# | ")]
    else:
        lines = [line for line in lines if not ECHO.match(line)]
    lines = [line for line in lines if line.strip()]
    errors = [number for number, line in enumerate(lines) if "error" in line.lower()]
    return lines[errors[0] :][:3] if errors else lines[-3:]


def install(config: TestingConfig, lit_config: LitConfig) -> None:
    folder = Path(__file__).parent
    hook = Hook(folder)
    config.name = "wavegate"
    config.suffixes = []
    importlib.import_module("lit.run").Run.execute = lambda run: hook.execute(run)
    # lit would warn that this suite has no tests.
    warn = type(lit_config).warning
    type(lit_config).warning = lambda own, text: folder.name in text or warn(own, text)


# lit gives a config these two.
install(globals()["config"], globals()["lit_config"])
