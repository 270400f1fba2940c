// The list of tests. Only one page of it is ever in the document, which is what keeps it quick.

const PAGE_SIZE = 50;
const FILTERS = /** @type {const} */ (["runner", "suite", "group"]);

/** @type {{statuses: Set<string>, matches: Test[], page: number}} */
const view = { statuses: new Set(), matches: [], page: 0 };

function setUpList() {
  for (const key of FILTERS) {
    for (const name of [...new Set(tallies.map((test) => test[key]))].sort()) {
      control(key).append(new Option(name, name));
    }
  }
  for (const [status, count] of countStatuses(tallies)) {
    const button = element("button", status, `${figure(count)} ${status}`);
    button.value = status;
    button.addEventListener("click", () => {
      if (!view.statuses.delete(status)) view.statuses.add(status);
      applyFilters();
    });
    byId("statuses").append(button);
  }
  byId("filters").addEventListener("input", applyFilters);
  byId("clear").addEventListener("click", () => showOnly({}));
  byId("previous").addEventListener("click", () => turnPage(-1));
  byId("next").addEventListener("click", () => turnPage(1));
  applyFilters();
}

/** @param {{runner?: string, suite?: string, group?: string}} wanted */
function showOnly(wanted) {
  for (const key of FILTERS) control(key).value = wanted[key] ?? "";
  control("search").value = "";
  view.statuses.clear();
  applyFilters();
}

function applyFilters() {
  const words = control("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const chosen = FILTERS.map((key) => ({ key, value: control(key).value })).filter((it) => it.value);
  /** @param {Test} test */
  const mentions = (test) => {
    const text = `${test.name} ${test.reason}`.toLowerCase();
    return words.every((word) => text.includes(word));
  };
  /** @param {Test | Tally} test */
  const isChosen = (test) =>
    (view.statuses.size === 0 || view.statuses.has(test.status)) &&
    chosen.every(({ key, value }) => test[key] === value);
  view.matches = tests.filter((test) => isChosen(test) && (words.length === 0 || mentions(test)));
  const omitted = total(report.omitted.filter(isChosen));
  byId("omitted").hidden = omitted === 0;
  byId("omitted").textContent =
    `${figure(omitted)} more are counted but not listed or searched, to keep this page small. ` +
    "None of them failed. The JSON report has them all.";
  if (control("order").value === "slowest") {
    view.matches.sort((a, b) => (b.seconds ?? -1) - (a.seconds ?? -1));
  }
  for (const button of byId("statuses").querySelectorAll("button")) {
    button.setAttribute("aria-pressed", String(view.statuses.has(button.value)));
  }
  view.page = 0;
  showPage();
}

/**
 * Returns whether there is such a page.
 * @param {number} step
 */
function turnPage(step) {
  const page = view.page + step;
  if (page < 0 || page * PAGE_SIZE >= view.matches.length) return false;
  view.page = page;
  showPage();
  focusRow(0);
  return true;
}

function showPage() {
  const { matches } = view;
  const first = view.page * PAGE_SIZE;
  const last = Math.min(first + PAGE_SIZE, matches.length);
  byId("tests").replaceChildren(...matches.slice(first, last).map(testRow));
  byId("shown").textContent = matches.length
    ? `${figure(first + 1)}–${figure(last)} of ${figure(matches.length)}`
    : "No test matches";
  control("previous").disabled = first === 0;
  control("next").disabled = last === matches.length;
}

/** @param {number} index From the end if negative. */
function focusRow(index) {
  [...byId("tests").querySelectorAll("summary")].at(index)?.focus();
}

/** @param {number} step */
function moveFocus(step) {
  const rows = [...byId("tests").children];
  const at = rows.findIndex((row) => row.contains(document.activeElement));
  if (at < 0) focusRow(0);
  else if (rows[at + step]) focusRow(at + step);
  else if (turnPage(step) && step < 0) focusRow(-1);
}

/** @param {Test} test */
function testRow(test) {
  const why = [...(test.more?.remarks ?? []), test.reason].filter(Boolean).join(" · ");
  const summary = element(
    "summary",
    "",
    element("span", `status ${test.status}`, test.status),
    element("span", "name clip", test.name),
    element("span", "quiet clip", why),
    element("span", "quiet clip", `${test.runner} · ${test.suite}`),
    element("span", "figure", test.seconds === null ? "" : duration(test.seconds)),
  );
  return element("details", "", summary, testDetails(test));
}

/** @param {Test} test */
function testDetails(test) {
  const { more } = test;
  const place = [test.runner, test.shard && `shard ${test.shard}`, test.binary];
  /** @type {[label: string, text: string | undefined, preformatted?: string][]} */
  const fields = [
    ["Test", test.name],
    ["Where", place.filter(Boolean).join(" · ")],
    ["Manifest", test.file && `${test.file}:${test.line}`],
    ["Note", more?.remarks.join("; ")],
    ["Attempts", more?.attempts[1] && more.attempts.join(", ")],
    ["At", more?.location],
    ["Reason", more?.message ?? test.reason, "text"],
    ["Measured", more?.metrics.join("\n"), "text"],
    ["Output", more?.output, "text"],
    ["Log", more?.log],
    ["Reproduce", more?.reproduce, "command"],
  ];
  const list = element("dl", "");
  for (const [label, text, preformatted] of fields) {
    if (!text) continue;
    const value = preformatted ? element("pre", preformatted, text) : text;
    list.append(element("dt", "", label), element("dd", "", value));
  }
  return list;
}
