// The top of the page: the verdict, what stands behind it, and the grid of groups and runners.

const FAILURES = ["failed", "crashed", "timed-out"];

function showVerdict() {
  document.title = `${report.name}: ${report.verdict}`;
  byId("banner").className = report.verdict;
  byId("name").textContent = report.name;
  byId("verdict").textContent = report.verdict;
  byId("summary").textContent = report.summary.slice(`${report.verdict}: `.length);
  const { commit, plan } = report;
  const origin = [commit && `commit ${commit.slice(0, 7)}`, plan && `plan ${plan}`];
  byId("origin").textContent = origin.filter(Boolean).join(" · ");
}

function showProblems() {
  const list = element("ul", "");
  for (const { message, gating, output } of report.problems) {
    const item = element("li", "", message, gating ? "" : " (not required)");
    if (output) item.append(element("pre", "", output));
    list.append(item);
  }
  byId("problems").append(list, element("p", "quiet", report.advice ?? ""));
  byId("problems").hidden = report.problems.length === 0;
}

function showLists() {
  for (const { title, items, rest } of report.lists.filter((list) => list.items.length > 0)) {
    const list = element("ul", "", ...items.map((it) => element("li", "", it)));
    if (rest > 0) list.append(element("li", "", `and ${figure(rest)} more`));
    byId("lists").append(element("section", "", element("h2", "", title), list));
  }
}

function showGrid() {
  const runners = [...new Set(tallies.map((test) => test.runner))].sort();
  const heads = ["", ...runners].map((runner) => element("th", "", runner));
  const body = element("tbody", "");
  // The tests come with trouble first, and so the groups do too.
  for (const members of groupBy(tallies, (test) => `${test.suite}\n${test.group}`).values()) {
    const { suite, group } = members[0];
    const byRunner = groupBy(members, (test) => test.runner);
    const head = element("th", "", element("span", "quiet", suite === group ? "" : `${suite} / `));
    head.append(group.split("/").at(-1) ?? group);
    head.scope = "row";
    body.append(element("tr", "", head, ...runners.map((it) => gridCell(byRunner.get(it)))));
  }
  byId("grid").append(element("thead", "", element("tr", "", ...heads)), body);
}

/** @param {Tally[] | undefined} members */
function gridCell(members) {
  if (!members) return element("td", "");
  const { runner, suite, group } = members[0];
  const counts = countStatuses(members);
  const phrases = counts.map(([status, count]) => `${figure(count)} ${status}`);
  const failures = total(members.filter((test) => FAILURES.includes(test.status)));
  const label = failures
    ? `${figure(failures)} of ${figure(total(members))} failed`
    : phrases.slice(0, 2).join(", ") + (phrases.length > 2 ? ", …" : "");
  const button = element("button", counts[0][0], label);
  button.title = `${group} on ${runner}: ${phrases.join(", ")}`;
  button.addEventListener("click", () => {
    showOnly({ runner, suite, group });
    focusRow(0);
  });
  return element("td", "", button);
}
