// The top of the page: the verdict, and what stands behind it.

const FIRST_CAUSES = 12;
const FIRST_ITEMS = 5;

function showVerdict() {
  document.title = `${report.name}: ${report.verdict}`;
  byId("banner").className = report.verdict;
  byId("name").textContent = report.name;
  byId("verdict").textContent = report.verdict;
  byId("summary").textContent = report.summary.slice(report.verdict.length);
  const { cost, commit, plan } = report;
  const shard = longestShard();
  const longest = shard && `longest: ${shard.runner} ${shard.name}, ${duration(shard.seconds)}`;
  const facts = [cost, longest, commit && `commit ${commit.slice(0, 7)}`, plan && `plan ${plan}`];
  byId("cost").textContent = facts.filter(Boolean).join(" · ");
}

function showShortcuts() {
  for (const { key, label, tone, has } of SHORTCUTS) {
    const count = tests.filter(has).length;
    if (count === 0) continue;
    const shortcut = button(tone, () => jumpTo({ only: key }), `${label}: ${figure(count)}`);
    shortcut.value = key;
    shortcut.tabIndex = byId("shortcuts").hasChildNodes() ? -1 : 0;
    byId("shortcuts").append(shortcut);
  }
}

function showDifferences() {
  showLists("differences", report.differences);
  if (report.accept === null) return;
  const command = element("code", "", report.accept);
  const advice = element("p", "", "If these results are right: ", command);
  byId("differences").append(element("section", "", advice));
}

function showCauses() {
  const toolbar = /** @type {HTMLElement} */ (byId("causes").lastElementChild);
  const byCause = groupBy(tests, (test) => test.more?.cause);
  const more = appendSome(toolbar, [...report.causes.keys()], FIRST_CAUSES, (position) =>
    causeLine(position, byCause.get(position) ?? []),
  );
  byId("causes").append(more);
  byId("causes").hidden = report.causes.length === 0;
}

/**
 * @param {number} position
 * @param {Test[]} members The most urgent first.
 */
function causeLine(position, members) {
  const { heading, evidence, gating } = report.causes[position];
  const [lead] = members;
  const others = new Set(members.map((test) => test.name)).size - 1;
  const line = button(
    gating ? "failed" : "incomplete",
    () => jumpTo({ cause: lead.id }),
    element("strong", "", ...prose(heading)),
    element(
      "span",
      "lead",
      element("span", "name", lead.name),
      " ",
      drawMarks(lead),
      element("span", "quiet", others > 0 ? ` and ${figure(others)} more` : ""),
    ),
    evidence ? element("code", "evidence quiet clip", evidence) : "",
  );
  line.tabIndex = position === 0 ? 0 : -1;
  return line;
}

function showProblems() {
  const list = element("ul", "");
  const more = appendSome(list, report.problems, FIRST_ITEMS, ({ message, gating, output }) =>
    element("li", gating ? "" : "quiet", ...prose(message), output ? preformatted("", output) : ""),
  );
  byId("problems").append(list, more, element("p", "quiet", ...prose(report.advice ?? [])));
  byId("problems").hidden = report.problems.length === 0;
}

/**
 * @param {string} id
 * @param {List[]} lists
 */
function showLists(id, lists) {
  for (const { title, items, rest } of lists.filter((list) => list.items.length > 0)) {
    const list = element("ul", "");
    const lines = rest > 0 ? [...items, [`and ${figure(rest)} more`]] : items;
    const more = appendSome(list, lines, FIRST_ITEMS, (line) => element("li", "", ...prose(line)));
    byId(id).append(element("section", "", element("h2", "", title), list, more));
  }
}
