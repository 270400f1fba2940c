"""The plugin through which wavegate lists pytest's tests, chooses some, and hears of their results.

It appends lines of JSON to a file as it goes, so that they outlast a crash and no test's output can
pose as one. It needs Python 3.8 and pytest 7. PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import difflib
import os
from collections import defaultdict
from json import dumps, loads
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from collections.abc import Generator

    from pluggy import Result

# These keep a line within what wavegate reads of one.
LONGEST_MESSAGE = 1500
LONGEST_OUTPUT = 6000

PHASES = {"setup": "in its set-up: ", "teardown": "in its tear-down: "}


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--wavegate-report", help="the file to report into")
    parser.addoption("--wavegate-request", help="a file that names the tests to run")


@pytest.hookimpl(hookwrapper=True)
def pytest_cmdline_main(config: pytest.Config) -> Generator[None, None, None]:
    # xdist would run the tests out of sight, and --maxfail can cut a collection short.
    if hasattr(config.option, "numprocesses"):
        config.option.numprocesses = 0
        config.option.dist = "no"
        config.option.tx = []
    config.option.maxfail = 0
    config.option.continue_on_collection_errors = True
    yield


def pytest_configure(config: pytest.Config) -> None:
    report = Report(config.getoption("wavegate_report"))
    request = config.getoption("wavegate_request")
    config.pluginmanager.register(report)
    if request is None:
        config.pluginmanager.register(Lister(report))
    else:
        config.pluginmanager.register(Runner(report, Request(Path(request)), config.rootpath))


class Report:
    """The file, which the ranks of a wrapper may share."""

    def __init__(self, path: str) -> None:
        self.file = open(path, "ab", buffering=0)  # noqa: SIM115
        self.process = os.getpid()
        self.was_interrupted = False

    def write(self, *lines: dict[str, object]) -> None:
        # A test's forked child may come back out of the test.
        if os.getpid() == self.process:
            text = "".join(dumps(line, ensure_ascii=False) + "\n" for line in lines)
            self.file.write(text.encode(errors="replace"))

    def pytest_keyboard_interrupt(self) -> None:
        """Also called for pytest.exit, which can choose its own exit status."""
        self.was_interrupted = True

    def pytest_sessionfinish(self, exitstatus: int) -> None:
        if not self.was_interrupted:
            self.write({"closed": int(exitstatus)})

    def pytest_unconfigure(self) -> None:
        self.file.close()


class Lister:
    def __init__(self, report: Report) -> None:
        self.report = report
        self.paths: dict[str, Path] = {}

    def pytest_collectstart(self, collector: pytest.Collector) -> None:
        self.paths[collector.nodeid] = collector.path
        if isinstance(collector, pytest.File):
            self.report.write({"collecting": collector.nodeid})

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            node = {
                "id": report.nodeid,
                "path": str(self.paths.get(report.nodeid, "")),
                "uncollected": "broken" if report.failed else "skipped",
            }
            self.report.write({"found": node})

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        for item in session.items:
            markers = sorted({marker.name for marker in item.iter_markers()} - {"parametrize"})
            node = {"id": item.nodeid, "path": str(item.path), "markers": markers}
            self.report.write({"found": node})


def without_parameters(nodeid: str) -> str:
    path, separator, rest = nodeid.partition("::")
    return path + separator + rest.partition("[")[0]


def lies_in(nodeid: str, collector: str) -> bool:
    return nodeid == collector or nodeid.startswith((collector + "::", collector + "/"))


class Request:
    """What wavegate wants of this process. A test is known by its position among the wanted."""

    def __init__(self, file: Path) -> None:
        request = loads(file.read_bytes())
        self.positions = {nodeid: position for position, nodeid in enumerate(request["wanted"])}
        self.paths = {Path(path) for path in request["paths"]}
        self.folders = {folder for path in self.paths for folder in path.parents}
        self.uncollected: list[str] = request["uncollected"]
        self.wants_output: bool = request["wants_output"]
        # Every listed instance of each wanted function.
        self.listed: dict[str, list[str]] = request["listed"]

    def needs(self, path: Path) -> bool:
        if path in self.paths or path in self.folders or path.name == "__init__.py":
            return True
        return not self.paths.isdisjoint(path.parents)

    def listed_ids(self, collected: list[str]) -> dict[str, str]:
        """The listed id that each collected one goes by.

        Parameters may name devices, and this process may see others than the listing did. An
        instance that is new then runs in the name of a listed one, so that none is left out.
        """
        by_function: defaultdict[str, list[str]] = defaultdict(list)
        for nodeid in collected:
            by_function[without_parameters(nodeid)].append(nodeid)
        names = {}
        for function, instances in by_function.items():
            if function in self.listed:
                names.update(match_instances(instances, self.listed[function]))
            for module in self.uncollected:
                if lies_in(function, module):
                    names.update(dict.fromkeys(instances, module))
        return names


def match_instances(collected: list[str], listed: list[str]) -> dict[str, str]:
    same = set(collected) & set(listed)
    new = [nodeid for nodeid in collected if nodeid not in same]
    gone = [nodeid for nodeid in listed if nodeid not in same]
    names = {nodeid: nodeid for nodeid in same}
    for position, nodeid in enumerate(new):
        if len(new) == len(gone):
            names[nodeid] = gone[position]
        else:
            names[nodeid] = difflib.get_close_matches(nodeid, gone or listed, n=1, cutoff=0)[0]
    return names


class Runner:
    def __init__(self, report: Report, request: Request, root: Path) -> None:
        self.report = report
        self.request = request
        self.root = root
        self.positions: dict[str, int] = {}
        self.phases: list[pytest.TestReport] = []
        self.wanted_errors = 0
        self.ended_a_shared_fixture = False

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        self.report.write({"opened": None})
        # pytest collects a file that is named outright without asking pytest_ignore_collect.
        arguments = session.config.args
        arguments[:] = [each for each in arguments if self.request.needs(Path(each).absolute())]

    @pytest.hookimpl(tryfirst=True)
    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        return None if self.request.needs(collection_path) else True

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.passed:
            return
        for nodeid, position in self.request.positions.items():
            if lies_in(nodeid, report.nodeid):
                result = {"test": position, "seconds": 0, **self.describe(report)}
                self.report.write({"started": position}, {"ended": result})
                self.wanted_errors += report.failed

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        # The exit status must be one that the wanted tests explain.
        session.testsfailed = self.wanted_errors

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(
        self, items: list[pytest.Item]
    ) -> Generator[None, None, None]:
        # After every other plugin, which then sees what it saw for the listing.
        yield
        for nodeid, listed in self.request.listed_ids([item.nodeid for item in items]).items():
            if listed in self.request.positions:
                self.positions[nodeid] = self.request.positions[listed]
        items[:] = [item for item in items if item.nodeid in self.positions]

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, Result[object], None]:
        """Spans a test's set-up, call and tear-down, and any reruns that a plugin makes."""
        position = self.positions[item.nodeid]
        self.phases = []
        self.ended_a_shared_fixture = False
        self.report.write({"started": position})
        outcome = yield
        if outcome.excinfo is not None:
            return
        seconds = sum(phase.duration for phase in self.phases)
        result = {"test": position, "seconds": seconds, **self.result()}
        if item.nodeid not in self.request.positions:
            ran_as = "it ran as " + item.nodeid[:LONGEST_MESSAGE]
            result["message"] = f"{result['message']}\n{ran_as}" if "message" in result else ran_as
        self.report.write(*self.captured(), {"ended": result})

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self.phases.append(report)

    def pytest_fixture_post_finalizer(self, fixturedef: pytest.FixtureDef[object]) -> None:
        if fixturedef.scope != "function" and len(self.request.positions) > 1:
            self.ended_a_shared_fixture = True

    def result(self) -> dict[str, object]:
        failures = [phase for phase in self.phases if phase.failed]
        if failures and failures[-1].when == "teardown" and self.ended_a_shared_fixture:
            # Earlier tests may be the cause, so that this one would pass alone.
            return {**self.describe(failures[-1]), "cause": "exit"}
        if len(failures) > 1 and failures[-1].when == "teardown":
            first, last = self.describe(failures[0]), self.describe(failures[-1])
            message = f"{first['message']}\nthen {last['message']}"
            return {**first, "message": message, "besides": ["tear-down"]}
        if failures:
            return self.describe(failures[0])
        # A subtest is one more call, before the test's own.
        for phase in reversed(self.phases):
            if phase.when == "call" or (phase.when == "setup" and phase.skipped):
                return self.describe(phase)
        return {"outcome": "not-run", "message": "pytest set it up and never called it"}

    def captured(self) -> list[dict[str, object]]:
        if not self.request.wants_output or not self.phases:
            return []
        text = "\n".join(content for _, content in self.phases[-1].sections)
        return [{"captured": line[:LONGEST_OUTPUT]} for line in text.splitlines()]

    def describe(self, report: pytest.TestReport | pytest.CollectReport) -> dict[str, object]:
        if report.passed:
            return {"outcome": "passed"}
        if report.skipped:
            return {"outcome": "skipped", "message": skip_reason(report)[:LONGEST_MESSAGE]}
        sections = (f"--- {title} ---\n{content}" for title, content in report.sections)
        failure: dict[str, object] = {
            "outcome": "failed",
            "message": failure_message(report)[:LONGEST_MESSAGE],
            "output": "\n".join([report.longreprtext, *sections])[-LONGEST_OUTPUT:],
        }
        crash = getattr(report.longrepr, "reprcrash", None)
        if crash is not None and self.root in Path(crash.path).parents:
            file = Path(crash.path).relative_to(self.root).as_posix()
            failure["location"] = {"file": file, "line": crash.lineno}
        return failure


def skip_reason(report: pytest.TestReport | pytest.CollectReport) -> str:
    if hasattr(report, "wasxfail"):
        return f"expected to fail: {report.wasxfail}" if report.wasxfail else "expected to fail"
    reason = report.longrepr[2] if isinstance(report.longrepr, tuple) else report.longreprtext
    return reason[len("Skipped: ") :] if reason.startswith("Skipped: ") else reason


def failure_message(report: pytest.TestReport | pytest.CollectReport) -> str:
    crash = getattr(report.longrepr, "reprcrash", None)
    # A traceback marks the lines of its error with an E.
    errors = [line[1:].strip() for line in report.longreprtext.splitlines() if line[:2] == "E "]
    message = crash.message if crash is not None else "\n".join(errors) or report.longreprtext
    if isinstance(report, pytest.CollectReport):
        return "it could not be collected: " + message
    return PHASES.get(report.when, "") + message
