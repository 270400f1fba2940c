// One test on one runner: its line, and what opens below that.

/** @type {Record<string, string>} */
const MARKS = {
  new: "new",
  "known-flake": "known flake",
  "on-base": `fails on ${report.base}`,
  known: "excused",
  quarantined: "quarantined",
  expected: "expected",
};

/**
 * @param {Test} test
 * @param {boolean} isOpen
 */
function testRow(test, isOpen) {
  const { status, more, seconds } = test;
  const summary = element(
    "summary",
    "",
    element("span", `status ${status}`, status),
    element("span", "name", test.name),
    drawMarks(test),
    element("span", "why quiet clip", more?.why ?? test.reason),
    element("span", "where quiet", `${test.runner} · ${test.suite}`),
    strip(test.recent),
    element("span", "figure", seconds === null ? "" : duration(seconds)),
  );
  const row = element("details", "", summary, testDetails(test));
  row.open = isOpen;
  row.dataset.id = test.id;
  row.addEventListener("toggle", () => {
    // The page may have been turned since.
    if (!row.isConnected) return;
    const others = currentView().open.filter((id) => id !== test.id);
    amend({ open: row.open ? [...others, test.id] : others });
    // What went wrong comes last.
    for (const output of row.querySelectorAll(".output")) output.scrollTop = output.scrollHeight;
  });
  return row;
}

/** @param {Test} test */
function marksOf({ more }) {
  if (!more?.standing) return [];
  return [MARKS[more.standing], more.required ? "" : "not required"].filter(Boolean);
}

/** @param {Test} test */
function drawMarks(test) {
  const className = test.more?.standing === "new" ? "mark new" : "mark";
  return element("span", className, marksOf(test).join(", "));
}

/** @param {string[]} recent */
function strip(recent) {
  const drawn = element("span", "strip", ...recent.map((status) => element("i", status)));
  if (recent.length > 0) {
    drawn.title = describeRecent(recent);
    drawn.setAttribute("role", "img");
  }
  return drawn;
}

/** @param {string[]} recent */
function describeRecent(recent) {
  const counts = [...groupBy(recent, (status) => status)];
  const phrases = counts.map(([status, runs]) => `${runs.length} ${status}`);
  return `Recent runs on ${report.base}: ${phrases.join(", ")}; the latest ${recent.at(-1)}`;
}

/**
 * What an open row shows. The search reads the same.
 * @param {Test} test
 */
function fieldsOf(test) {
  const { more } = test;
  const place = [test.runner, test.job, test.shard && `shard ${test.shard}`, test.binary];
  /** @param {string} text */
  const block = (text) => preformatted("", text);
  /** @type {{label: string, value?: string | Prose, draw?: (text: string) => Node}[]} */
  const fields = [
    { label: "Where", value: place.filter(Boolean).join(" · ") },
    { label: "Manifest", value: test.file && `${test.file}:${test.line}` },
    { label: "Cause", value: more?.why },
    { label: "Note", value: more?.remarks },
    { label: "History", value: test.recent.length > 0 ? describeRecent(test.recent) : "" },
    { label: "Attempts", value: more?.attempts[1] && more.attempts.join(", ") },
    { label: "At", value: more?.location },
    { label: "Reason", value: more?.message ?? test.reason, draw: block },
    { label: "Limit", value: more?.limit },
    { label: "Stacks", value: more?.stacks, draw: block },
    { label: "Measured", value: more?.metrics.join("\n"), draw: block },
    { label: "Output", value: more?.output, draw: (text) => preformatted("output", text) },
    { label: "Log", value: more?.log },
    { label: "Reproduce", value: more?.reproduce, draw: command },
  ];
  return fields.filter(({ value }) => value);
}

/** @param {Test} test */
function testDetails(test) {
  const list = element("dl", "");
  for (const { label, value = "", draw } of fieldsOf(test)) {
    const drawn = Array.isArray(value) ? prose(value) : [draw?.(value) ?? value];
    list.append(element("dt", "", label), element("dd", "", ...drawn));
  }
  return list;
}

/**
 * @param {string} className
 * @param {string} text
 */
function preformatted(className, text) {
  return element("pre", className, text);
}

/** @param {string} text */
function command(text) {
  const shown = element("pre", "command", text);
  const copyIt = async () => {
    try {
      await navigator.clipboard.writeText(text);
      copy.textContent = "Copied";
    } catch {
      // Only a file or an https page is given the clipboard.
      getSelection()?.selectAllChildren(shown);
      copy.textContent = "Selected";
    }
  };
  const copy = button("copy", copyIt, "Copy");
  copy.setAttribute("aria-live", "polite");
  return element("div", "copyable", shown, copy);
}
