// Each group of tests on each runner.

const FIRST_GROUPS = 60;

function showGrid() {
  const heads = runners.map(({ name, required }) =>
    element("th", "", name, required ? "" : element("small", "", "not required")),
  );
  const body = element("tbody", "");
  // The tests come with trouble first, and so the groups do too.
  const groups = groupBy(tallies, (test) => `${test.suite}\n${test.group}`);
  const more = appendSome(body, [...groups.values()], FIRST_GROUPS, gridRow);
  byId("grid").append(element("thead", "", element("tr", "", element("td", ""), ...heads)), body);
  byId("grid").after(more);
}

/** @param {Tally[]} members */
function gridRow(members) {
  const { suite, group } = members[0];
  const head = element("th", "", element("span", "quiet", suite === group ? "" : `${suite} / `));
  head.append(group.split("/").at(-1) ?? group);
  head.scope = "row";
  const byRunner = groupBy(members, (test) => test.runner);
  return element("tr", "", head, ...runners.map(({ name }) => gridCell(byRunner.get(name))));
}

/** @param {Tally[] | undefined} members */
function gridCell(members) {
  if (!members) return element("td", "");
  const { runner, suite, group } = members[0];
  const counts = countStatuses(members);
  const phrases = counts.map(([status, count]) => `${figure(count)} ${status}`);
  const failures = total(members.filter((test) => FAILURES.includes(test.status)));
  const label = failures ? `${figure(failures)} of ${figure(total(members))} failed` : phrases[0];
  // A narrow screen has no columns, so there each cell names its runner.
  const name = element("small", "", runner);
  const cell = button(counts[0][0], () => jumpTo({ runner, suite, group }), name, label);
  cell.title = `${group} on ${runner}: ${phrases.join(", ")}`;
  return element("td", "", cell);
}
