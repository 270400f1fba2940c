// Which tests a view has, and in what order.

/** @type {{key: string, label: string, tone: string, has: (test: Test) => boolean}[]} */
const SHORTCUTS = [
  { key: "new", label: "New failures", tone: "failed", has: (test) => failsAs(test, "new") },
  {
    key: "failures",
    label: "Failures",
    tone: "failed",
    has: (test) => failsAs(test, "unknown", "known-flake"),
  },
  {
    key: "base",
    label: `Already failing on ${report.base}`,
    tone: "incomplete",
    has: (test) => failsAs(test, "on-base", "known"),
  },
  {
    key: "quarantined",
    label: "Quarantined",
    tone: "incomplete",
    has: (test) => failsAs(test, "quarantined"),
  },
  {
    key: "expected",
    label: "Expected failures",
    tone: "incomplete",
    has: (test) => failsAs(test, "expected"),
  },
  {
    key: "flaky",
    label: "Flaky",
    tone: "flaky",
    has: (test) => test.status === "flaky" && test.more?.required === true,
  },
];

/**
 * As the verdict line counts them.
 * @param {Test} test
 * @param {...string} standings
 */
function failsAs({ status, more }, ...standings) {
  if (!more?.required || !FAILURES.includes(status)) return false;
  return standings.includes(more.standing ?? "");
}

/**
 * Whatever their statuses, so that each of those can be counted.
 * @param {View} view
 */
function testsIn(view) {
  const shortcut = SHORTCUTS.find(({ key }) => key === view.only);
  const chosen = tests.filter(
    (test) =>
      isChosen(test, view) &&
      (!shortcut || shortcut.has(test)) &&
      (!view.cause || String(test.more?.cause) === view.cause),
  );
  if (view.order === "slowest") chosen.sort((a, b) => (b.seconds ?? -1) - (a.seconds ?? -1));
  return search(chosen, view.search.trim());
}

/**
 * @param {Test | Tally} test
 * @param {View} view
 */
function isChosen(test, view) {
  return CHOICES.every((key) => !view[key] || test[key] === view[key]);
}

/**
 * Those of just that name, then those whose names match, then those that mention every word.
 * @param {Test[]} some
 * @param {string} query
 */
function search(some, query) {
  if (!query) return some;
  const words = query.toLowerCase().split(/\s+/).map(matcherOf);
  const whole = matcherOf(query.toLowerCase());
  /** @type {Test[][]} */
  const [exact, byName, others] = [[], [], []];
  for (const test of some) {
    const name = test.name.toLowerCase();
    if (name === query.toLowerCase()) {
      exact.push(test);
    } else if (whole(name, name)) {
      byName.push(test);
    } else {
      const text = textOf(test);
      if (words.every((matches) => matches(name, text))) others.push(test);
    }
  }
  return [...exact, ...byName, ...others];
}

/**
 * A word may stand anywhere in a text, or be a pattern for the whole name.
 * @param {string} word
 * @returns {(name: string, text: string) => boolean}
 */
function matcherOf(word) {
  if (!/[*?]/.test(word)) return (_, text) => text.includes(word);
  const escaped = word.replace(/[\\^$.+()[\]{}|]/g, "\\$&");
  const pattern = new RegExp(`^${escaped.replace(/\*+/g, ".*").replaceAll("?", ".")}$`);
  return (name, text) => pattern.test(name) || text.includes(word);
}

/**
 * All that its row shows, open or shut.
 * @param {Test} test
 */
function textOf({ name, status, runner, suite, group, job, reason, more }) {
  const texts = [name, status, runner, suite, group, job, reason];
  if (more) {
    const { why, remarks, location, message, limit, stacks, output } = more;
    texts.push(...remarks, [why, location, message, limit, stacks, output].join("\n"));
  }
  return texts.join("\n").toLowerCase();
}
