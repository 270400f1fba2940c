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
  const standing = more?.standing ?? "";
  const mark = standing && !more?.required ? "not required" : (MARKS[standing] ?? "");
  const summary = element(
    "summary",
    "",
    element("span", `status ${status}`, status),
    element("span", "name", test.name),
    element("span", mark === "new" ? "mark new" : "mark", mark),
    element("span", "why quiet clip", more?.why ?? test.reason),
    element("span", "where quiet", `${test.runner} · ${test.suite}`),
    strip(test.recent),
    element("span", "figure", seconds === null ? "" : duration(seconds)),
  );
  const row = element("details", "", summary, testDetails(test));
  row.open = isOpen;
  row.addEventListener("toggle", () => {
    // The page may have been turned since.
    if (!row.isConnected) return;
    const others = currentView().open.filter((id) => id !== String(test.id));
    amend({ open: row.open ? [...others, String(test.id)] : others });
    // What went wrong comes last.
    for (const output of row.querySelectorAll(".output")) output.scrollTop = output.scrollHeight;
  });
  return row;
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

/** @param {Test} test */
function testDetails(test) {
  const { more } = test;
  const place = [test.runner, test.job, test.shard && `shard ${test.shard}`, test.binary];
  /** @type {[label: string, value: Node | string | undefined][]} */
  const fields = [
    ["Where", place.filter(Boolean).join(" · ")],
    ["Manifest", test.file && `${test.file}:${test.line}`],
    ["Cause", more?.why],
    ["Note", more?.remarks.join("; ")],
    ["History", test.recent.length > 0 ? describeRecent(test.recent) : ""],
    ["Attempts", more?.attempts[1] && more.attempts.join(", ")],
    ["At", more?.location],
    ["Reason", preformatted("", more?.message ?? test.reason)],
    ["Limit", more?.limit],
    ["Stacks", preformatted("", more?.stacks)],
    ["Measured", preformatted("", more?.metrics.join("\n"))],
    ["Output", preformatted("output", more?.output)],
    ["Log", more?.log],
    ["Reproduce", more?.reproduce && command(more.reproduce)],
  ];
  const list = element("dl", "");
  for (const [label, value] of fields) {
    if (value) list.append(element("dt", "", label), element("dd", "", value));
  }
  return list;
}

/**
 * @param {string} className
 * @param {string | undefined} text
 */
function preformatted(className, text) {
  return text && element("pre", className, text);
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
