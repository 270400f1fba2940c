// Each group of tests on each runner.

const FIRST_GROUPS = 60;

function showGrid() {
  const heads = runners.map(({ name, required }) =>
    element("th", "", name, required ? "" : element("small", "", "not required")),
  );
  const body = element("tbody", "");
  const troubled = groupBy(report.troubled, ({ suite }) => suite);
  body.append(...[...troubled.values()].map(problemRow));
  // The tests come with trouble first, and so the groups do too.
  const groups = groupBy(tallies, (test) => `${test.suite}\n${test.group}`);
  const more = appendSome(body, [...groups.values()], FIRST_GROUPS, gridRow);
  byId("grid").append(element("thead", "", element("tr", "", element("td", ""), ...heads)), body);
  byId("grid").after(more);
}

/**
 * What is wrong with a suite besides its tests' statuses, such as a binary that is missing.
 * @param {Troubled[]} problems
 */
function problemRow(problems) {
  const head = rowHead(`${problems[0].suite} / `, "problems");
  const cells = runners.map(({ name }) => {
    const own = problems.filter(({ runner }) => runner === name);
    if (own.length === 0) return element("td", "");
    const tone = own.some(({ verdict }) => verdict === "failed") ? "failed" : "incomplete";
    const label = `${figure(own.length)} ${own.length === 1 ? "problem" : "problems"}`;
    const show = () => byId("problems").scrollIntoView();
    return element("td", "", button(tone, show, element("small", "", name), label));
  });
  return element("tr", "", head, ...cells);
}

/** @param {Tally[]} members */
function gridRow(members) {
  const { suite, group } = members[0];
  const head = rowHead(suite === group ? "" : `${suite} / `, group.split("/").at(-1) ?? group);
  const byRunner = groupBy(members, (test) => test.runner);
  const cells = runners.map(({ name }) => {
    const own = byRunner.get(name);
    if (own) return gridCell(own);
    if (!lostRunners.get(suite)?.includes(name)) return element("td", "");
    return element("td", "", element("div", "not-run", element("small", "", name), "not-run"));
  });
  return element("tr", "", head, ...cells);
}

/**
 * @param {string} prefix
 * @param {string} name
 */
function rowHead(prefix, name) {
  const head = element("th", "", element("span", "quiet", prefix), name);
  head.scope = "row";
  return head;
}

/** @param {Tally[]} members */
function gridCell(members) {
  const { runner, suite, group } = members[0];
  const counts = countStatuses(members);
  const phrases = counts.map(([status, count]) => `${figure(count)} ${status}`);
  const failures = members.filter((test) => FAILURES.includes(test.status));
  const failed = total(failures.filter((test) => !test.excused));
  const excused = total(failures) - failed;
  const notRun = total(members.filter((test) => test.status === "not-run"));
  const selected = total(members.filter((test) => test.status !== "excluded"));
  const troubles = [
    { tone: "failed", count: failed, words: `of ${figure(selected)} failed` },
    { tone: "not-run", count: notRun, words: "not-run" },
    { tone: "excused", count: excused, words: "excused" },
  ].filter(({ count }) => count > 0);
  const label = troubles.map(({ count, words }) => `${figure(count)} ${words}`).join(", ");
  const tone = troubles[0]?.tone ?? counts[0][0];
  // A narrow screen has no columns, so there each cell names its runner.
  const name = element("small", "", runner);
  const cell = button(tone, () => jumpTo({ runner, suite, group }), name, label || phrases[0]);
  cell.title = `${group} on ${runner}: ${phrases.join(", ")}`;
  return element("td", "", cell);
}
