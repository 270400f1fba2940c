"""The plugin through which wavegate lists pytest's tests, chooses some, and hears of their results.

It appends lines of JSON to a file as it goes, so that they outlast a crash and no test's output can
pose as one. It needs Python 3.8 and pytest 7. PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import difflib
import faulthandler
import linecache
import os
import re
import signal
import sys
import sysconfig
from collections import defaultdict
from itertools import count
from json import dumps, loads
from pathlib import Path
from traceback import walk_tb
from typing import TYPE_CHECKING

import pytest
from _pytest import capture
from wavegate_bundles import (
    bundles,
    coverage_options,
    parameter_key,
    shared_set_up,
    without_parameters,
)

if TYPE_CHECKING:
    from collections.abc import Generator
    from io import FileIO

    from pluggy import Result

# These keep a line within what wavegate reads of one.
LONGEST_MESSAGE = 1500
LONGEST_OUTPUT = 6000

MOST_LINES_OF_A_REPORT = 200

PHASES = {"setup": "in its set-up: ", "teardown": "in its tear-down: "}

CAPTURE_NUMBERS = count()


def lasting_file(**_: object) -> FileIO:
    """For pytest to capture into. A crash would take a temporary one, and a driver's last words."""
    name = f"captured-{os.getpid()}-{next(CAPTURE_NUMBERS)}"
    return open(Path(__file__).with_name(name), "w+b", buffering=0)


# pytest starts capturing before it calls any hook of ours.
TEMPORARY_FILE = vars(capture).get("TemporaryFile")
vars(capture)["TemporaryFile"] = lasting_file


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--wavegate-report", help="the file to report into")
    parser.addoption("--wavegate-request", help="a file that names the tests to run")
    parser.addoption("--wavegate-seed", type=int, help="for plugins that would draw their own")


@pytest.hookimpl(hookwrapper=True)
def pytest_cmdline_main(config: pytest.Config) -> Generator[None, None, None]:
    vars(capture)["TemporaryFile"] = TEMPORARY_FILE
    option = config.option
    option.wavegate_dist = getattr(option, "dist", "no")
    # xdist would run the tests out of sight, and --maxfail can cut a collection short.
    if hasattr(option, "numprocesses"):
        option.numprocesses = 0
        option.dist = "no"
        option.tx = []
    option.maxfail = 0
    option.continue_on_collection_errors = True
    # A test that runs again must be given the data that it failed on.
    option.wavegate_has_seeded = getattr(option, "randomly_seed", None) == "default"
    if option.wavegate_has_seeded:
        option.randomly_seed = option.wavegate_seed
    yield


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: pytest.Config) -> None:
    report = Report(config.getoption("wavegate_report"))
    config.pluginmanager.register(report)
    request_file = config.getoption("wavegate_request")
    if request_file is None:
        config.pluginmanager.register(Lister(report))
        return
    request = Request(Path(request_file))
    config.pluginmanager.register(Runner(report, request, config.rootpath))
    if sys.platform != "win32":
        # wavegate asks a test that hangs where it is.
        frames = open(Path(__file__).with_name("frames"), "ab")  # noqa: SIM115
        faulthandler.register(signal.SIGURG, frames)
    # pytest empties this folder as it starts.
    if config.option.basetemp:
        Path(config.option.basetemp).mkdir(parents=True, exist_ok=True)
        config.option.basetemp = os.path.join(config.option.basetemp, f"worker-{request.worker}")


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

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_sessionfinish(self, exitstatus: int) -> Generator[None, None, None]:
        # Before any other plugin, since one may call os._exit to dodge a runtime's crash at exit.
        if not self.was_interrupted:
            self.write({"closed": int(exitstatus)})
        yield

    def pytest_unconfigure(self) -> None:
        self.file.close()


class Lister:
    def __init__(self, report: Report) -> None:
        self.report = report
        self.paths: dict[str, Path] = {}
        self.accounted_for: set[Path] = set()

    def pytest_collectstart(self, collector: pytest.Collector) -> None:
        self.paths[collector.nodeid] = collector.path
        if isinstance(collector, pytest.File):
            self.report.write({"collecting": collector.nodeid})

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        self.accounted_for.add(item.path)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            self.write_uncollected(report.nodeid, "broken" if report.failed else "skipped")

    def write_uncollected(self, nodeid: str, why: str) -> None:
        path = self.paths.get(nodeid, Path())
        self.accounted_for.add(path)
        self.report.write({"found": {"id": nodeid, "path": str(path), "uncollected": why}})

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        named = {path_in(argument) for argument in session.config.args}
        for nodeid, path in self.paths.items():
            is_of_tests = path.match("test_*.py") or path.match("*_test.py")
            if is_of_tests and path in named and path not in self.accounted_for:
                self.write_uncollected(nodeid, "broken")

        if session.config.option.wavegate_has_seeded:
            self.report.write({"seeded": None})
        for file in sources(session.config):
            self.report.write({"source": file})
        for item, bundle in zip(session.items, bundles(session)):
            markers = sorted({marker.name for marker in item.iter_markers()} - {"parametrize"})
            node = {"id": item.nodeid, "path": str(item.path), "markers": markers}
            company = {"bundle": bundle, "set_up": shared_set_up(item)}
            self.report.write({"found": {**node, **company, "key": parameter_key(item)}})


def sources(config: pytest.Config) -> set[str]:
    """pytest's config file and all that collecting has imported, but for Python's own library."""
    standard = sysconfig.get_path("stdlib")
    files = {str(config.inipath)} if config.inipath else set()
    for module in list(sys.modules.values()):
        # A lazy module would load itself if it were asked for an attribute.
        file = vars(module).get("__file__") if type(module) is type(sys) else None
        if isinstance(file, str) and ("-packages" in file or not file.startswith(standard)):
            files.add(file)
    return files


def path_in(argument: str) -> Path:
    """Of an argument such as `../tests/test_a.py::test_b`."""
    return Path(os.path.abspath(argument.partition("::")[0]))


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
        self.checker_line = re.compile(request["checker_line"])
        self.worker: int = request["worker"]
        self.has_whole_bundles: bool = request["has_whole_bundles"]
        # Every listed instance of each wanted function, with its `parameter_key`.
        self.listed: dict[str, dict[str, str | None]] = request["listed"]

    def needs(self, path: Path) -> bool:
        if path in self.paths or path in self.folders or path.name == "__init__.py":
            return True
        return not self.paths.isdisjoint(path.parents)

    def listed_ids(self, items: list[pytest.Item]) -> dict[str, str]:
        """The listed id that each collected one goes by.

        Parameters may name devices, and this process may see others than the listing did. An
        instance that is new then runs in the name of a listed one, so that none is left out.
        """
        by_function: defaultdict[str, dict[str, str | None]] = defaultdict(dict)
        for item in items:
            by_function[without_parameters(item.nodeid)][item.nodeid] = parameter_key(item)
        names = {}
        for function, instances in by_function.items():
            if function in self.listed:
                names.update(match_instances(instances, self.listed[function]))
            for module in self.uncollected:
                if lies_in(function, module):
                    names.update(dict.fromkeys(instances, module))
        return names


def match_instances(
    collected: dict[str, str | None], listed: dict[str, str | None]
) -> dict[str, str]:
    """By their parameters where those are known, then by their ids, then by likeness."""
    by_key: defaultdict[str | None, list[str]] = defaultdict(list)
    for nodeid, key in reversed(list(listed.items())):
        by_key[key].append(nodeid)
    names = {nodeid: by_key[key].pop() for nodeid, key in collected.items() if key and by_key[key]}
    taken = set(names.values())
    same = (collected.keys() - names.keys()) & (listed.keys() - taken)
    names.update({nodeid: nodeid for nodeid in same})
    new = [nodeid for nodeid in collected if nodeid not in names]
    gone = [nodeid for nodeid in listed if nodeid not in taken and nodeid not in same]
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
        self.rerun: pytest.TestReport | None = None
        self.uncollected: set[int] = set()
        self.wanted_errors = 0
        self.ended_a_shared_fixture = False

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        self.report.write({"opened": None})
        # pytest collects a file that is named outright without asking pytest_ignore_collect.
        arguments = session.config.args
        arguments[:] = [each for each in arguments if self.request.needs(path_in(each))]
        coverage = coverage_options(session.config)
        if coverage is not None and not self.request.has_whole_bundles:
            coverage.cov_fail_under = 0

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
                self.uncollected.add(position)
                self.wanted_errors += report.failed

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        # The exit status must be one that the wanted tests explain.
        session.testsfailed = self.wanted_errors
        found = self.uncollected | set(self.positions.values())
        for position in {self.request.positions[each] for each in self.request.uncollected} - found:
            result = {"outcome": "not-run", "message": "pytest finds no test in it", "seconds": 0}
            self.report.write({"started": position}, {"ended": {"test": position, **result}})

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(
        self, items: list[pytest.Item]
    ) -> Generator[None, None, None]:
        # After every other plugin, which then sees what it saw for the listing.
        yield
        for nodeid, listed in self.request.listed_ids(items).items():
            if listed in self.request.positions:
                self.positions[nodeid] = self.request.positions[listed]
                if nodeid != listed and listed not in self.request.uncollected:
                    self.report.write({"renamed": self.positions[nodeid]})
        items[:] = [item for item in items if item.nodeid in self.positions]

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, Result[object], None]:
        """Spans a test's set-up, call and tear-down, and any reruns that a plugin makes."""
        position = self.positions[item.nodeid]
        self.phases = []
        self.rerun = None
        self.ended_a_shared_fixture = False
        self.report.write({"started": position})
        outcome = yield
        if outcome.excinfo is not None:
            return
        seconds = sum(phase.duration for phase in self.phases)
        result = {"test": position, "seconds": seconds, **self.after_reruns(self.result())}
        result["failed_checks"] = [failed_check(phase) for phase in self.phases if phase.failed]
        if self.request.positions.get(item.nodeid) != position:
            ran_as = "it ran as " + item.nodeid[:LONGEST_MESSAGE]
            result["message"] = f"{result['message']}\n{ran_as}" if "message" in result else ran_as
        self.report.write(*self.captured(), {"ended": result})

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(
        self, call: pytest.CallInfo[None]
    ) -> Generator[None, Result[pytest.TestReport], None]:
        outcome = yield
        if call.excinfo is not None and outcome.excinfo is None:
            # On the report, so that it comes back from a forked test too.
            vars(outcome.get_result())["wavegate_check"] = self.check(call.excinfo)

    def check(self, error: pytest.ExceptionInfo[BaseException]) -> dict[str, str | None]:
        """The suite's own statements that led to an error, whatever the style of tracebacks."""
        file, statements = None, []
        for frame, line in walk_tb(error.tb):
            path = Path(frame.f_code.co_filename)
            if self.root in path.parents and "site-packages" not in path.parts:
                file = path.name
                statements.append(linecache.getline(str(path), line).strip())
        # An assertion's message is mostly its values.
        is_told_by_its_source = statements and isinstance(error.value, AssertionError)
        said = "" if is_told_by_its_source else error.exconly().partition("\n")[0]
        if error.value.__cause__ is not None:
            said += " from " + repr(error.value.__cause__).partition("\n")[0]
        source = " > ".join(dict.fromkeys(statements))
        return {"file": file, "source": source[:LONGEST_MESSAGE], "remark": said[:LONGEST_MESSAGE]}

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        # pytest-rerunfailures throws this attempt away.
        if str(report.outcome) == "rerun":
            self.rerun = report
            self.phases = []
        else:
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
        subtests = [phase for phase in self.phases if hasattr(phase, "context")]
        if subtests and all(subtest.skipped for subtest in subtests):
            return self.describe(subtests[0])
        for phase in reversed(self.phases):
            if phase.when == "call" or phase.skipped:
                return self.describe(phase)
        return {"outcome": "not-run", "message": "pytest set it up and never called it"}

    def after_reruns(self, result: dict[str, object]) -> dict[str, object]:
        if self.rerun is None:
            return result
        failure = self.describe(self.rerun)
        if result["outcome"] == "skipped":
            return {**failure, "message": f"{failure['message']}\nthen it skipped on a rerun"}
        return {**result, "earlier_failure": failure} if result["outcome"] == "passed" else result

    def captured(self) -> list[dict[str, object]]:
        """All of it if wavegate wants that, or else what may be a checker's report."""
        sections = self.phases[-1].sections if self.phases else []
        lines = [line for _, content in sections for line in content.splitlines()]
        if not self.request.wants_output:
            found = [at for at, line in enumerate(lines) if self.request.checker_line.search(line)]
            near = {at + step for at in found[-MOST_LINES_OF_A_REPORT:] for step in (-1, 0, 1)}
            lines = [line for at, line in enumerate(lines) if at in near]
        return [{"captured": line[:LONGEST_OUTPUT]} for line in lines]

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


def failed_check(report: pytest.TestReport) -> dict[str, str | None]:
    unknown = {"source": "", "remark": failure_message(report)[:LONGEST_MESSAGE]}
    check: dict[str, str | None] = dict(getattr(report, "wavegate_check", unknown))
    # A subtest's has its message and parameters after the test's name.
    subtest = (report.head_line or "").partition(report.location[2])[2]
    check["source"] = f"{PHASES.get(report.when, '')}{subtest} {check['source']}"
    return check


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
