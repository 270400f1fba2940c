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

/** @param {View} view */
function matchesOf(view) {
  return testsIn(view).filter((test) => hasStatus(test, view));
}

/**
 * Whatever their statuses, so that each of those can be counted.
 * @param {View} view
 */
function testsIn(view) {
  const shortcut = SHORTCUTS.find(({ key }) => key === view.only);
  const cause = causeOf(view);
  const query = view.search.trim();
  const chosen = (query ? withLostRunners() : tests).filter(
    (test) =>
      isChosen(test, view) &&
      (!shortcut || shortcut.has(test)) &&
      (!view.cause || (cause !== undefined && test.more?.cause === cause)),
  );
  if (view.order === "slowest") chosen.sort((a, b) => (b.seconds ?? -1) - (a.seconds ?? -1));
  return search(chosen, query);
}

/**
 * A position among the causes.
 * @param {View} view
 */
function causeOf(view) {
  return view.cause ? tests.find((test) => test.id === view.cause)?.more?.cause : undefined;
}

/** @type {Test[] | undefined} */
let searchable;

/** Whoever looks a test up must see the runners that never got to list it. */
function withLostRunners() {
  if (searchable) return searchable;
  const known = new Set(tests.map(({ runner, suite, name }) => `${runner}/${suite}/${name}`));
  const reason = "its runner left no results, and so no list of its tests";
  const unknown = { binary: "", job: "", shard: "", seconds: null, recent: [], more: null };
  searchable = [...tests];
  for (const test of tests) {
    for (const runner of lostRunners.get(test.suite) ?? []) {
      const id = `${runner}/${test.suite}/${test.name}`;
      if (known.has(id)) continue;
      known.add(id);
      searchable.push({ ...test, ...unknown, id, runner, status: "not-run", reason });
    }
  }
  return searchable;
}

/**
 * @param {Test | Tally} test
 * @param {View} view
 */
function hasStatus(test, view) {
  return view.status.length === 0 || view.status.includes(test.status);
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
 * A word may stand anywhere in a text, or be a pattern for the name from any point to its end.
 * @param {string} word
 * @returns {(name: string, text: string) => boolean}
 */
function matcherOf(word) {
  if (!/[*?]/.test(word)) return (_, text) => text.includes(word);
  const escaped = word.replace(/[\\^$.+()[\]{}|]/g, "\\$&");
  const pieces = `${escaped}$`.split("*").map((piece) => new RegExp(piece.replaceAll("?", ".")));
  return (name, text) => hasInOrder(name, pieces) || text.includes(word);
}

/**
 * One expression for them all could backtrack for minutes.
 * @param {string} name
 * @param {RegExp[]} pieces
 */
function hasInOrder(name, pieces) {
  let rest = name;
  for (const piece of pieces) {
    const found = piece.exec(rest);
    if (!found) return false;
    rest = rest.slice(found.index + found[0].length);
  }
  return true;
}

/**
 * All that its row shows, open or shut.
 * @param {Test} test
 */
function textOf(test) {
  const { name, status, suite, group, reason } = test;
  const fields = fieldsOf(test).map(({ value }) => [value].flat().join(""));
  const texts = [name, status, suite, group, reason, ...marksOf(test), ...fields];
  return texts.join("\n").toLowerCase();
}
