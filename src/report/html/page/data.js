// The report's data, as `data.rs` writes it and as the rest of the script uses it.

/**
 * @typedef {object} Data
 * @property {string} name
 * @property {string} verdict
 * @property {string} summary The verdict line.
 * @property {string} cost The line below that.
 * @property {string} base What to call the base branch.
 * @property {?string} commit
 * @property {?string} plan
 * @property {{heading: Prose, evidence: ?string, gating: boolean}[]} causes
 * @property {{message: Prose, gating: boolean, output: ?string}[]} problems
 * @property {Troubled[]} troubled
 * @property {?Prose} advice
 * @property {List[]} differences
 * @property {string | null} accept
 * @property {List[]} callouts
 * @property {List[]} particulars
 * @property {Shard[]} shards
 * @property {Profile[]} profiles
 * @property {Trend[]} trends
 * @property {string[]} statuses What needs attention comes first.
 * @property {[texts: number[], past: number, seconds: ?number, line: number, more: ?More][]} tests
 * @property {Tally[]} omitted The tests that are counted and not listed.
 * @property {string[]} strings
 * @property {string[][]} pasts Statuses on the base branch, oldest first.
 */

/**
 * @typedef {string[]} Prose Running text and code, by turns.
 * @typedef {{runner: string, suite: string, verdict: string}} Troubled
 * @typedef {{title: string, items: Prose[], rest: number}} List
 * @typedef {{runner: string, suite: string, group: string, status: string, count: number,
 *   excused?: boolean}} Tally
 * @typedef {{start: number, end: number, row: number, share: ?string, label: string,
 *   processes: number, tests: number, failed: boolean}} Bar
 * @typedef {{runner: string, name: string, required: boolean, suites: string[], seconds: number,
 *   machine: ?string, lanes: {label: string, rows: number, bars: Bar[]}[]}} Shard
 * @typedef {{name: string, calls: number, total_ns: number, mean_ns: number, min_ns: number,
 *   max_ns: number, share: number}} Kernel
 * @typedef {{runner: string, dispatches: number, total_ns: number, kernels: Kernel[],
 *   copies: {count: number, total_ns: number}}} Profile
 * @typedef {{runner: string, test: string, metric: string, values: number[], baseline: number,
 *   now: string, usual: string, slower: boolean}} Trend
 * @typedef {{standing?: string, required: boolean, cause?: number, why?: string, remarks?: Prose,
 *   attempts: string[], metrics: string[], location?: string, message?: string, limit?: Prose,
 *   stacks?: string, output?: string, log?: string, reproduce?: string}} More
 * @typedef {typeof tests[number]} Test
 */

const FAILURES = ["failed", "crashed", "timed-out"];
const EXCUSES = ["known", "quarantined", "expected"];

/** @type {Data} */
const report = JSON.parse(document.getElementById("data")?.textContent ?? "");

const tests = report.tests.map(([texts, past, seconds, line, more]) => {
  const [name, status, runner, suite, group, binary, job, shard, reason, file] = texts.map(
    (index) => report.strings[index],
  );
  const where = { runner, suite, group, binary, job, shard, file, line };
  const id = `${runner}/${suite}/${name}`;
  return { id, name, status, ...where, reason, seconds, recent: report.pasts[past], more };
});

// An id must find its test in the report of another attempt, where a lost shard's tests may have
// no known binary. So it has the binary only where that is needed.
for (const namesakes of groupBy(tests, (test) => test.id).values()) {
  if (namesakes.length > 1) for (const test of namesakes) test.id += `/${test.binary}`;
}

/**
 * Every test, listed or not.
 * @type {Tally[]}
 */
const tallies = [...tests.map(tallyOf), ...report.omitted];

/** @param {Test} test */
function tallyOf({ runner, suite, group, status, more }) {
  return { runner, suite, group, status, count: 1, excused: EXCUSES.includes(more?.standing ?? "") };
}

/** By suite, the runners that left no results of it. Only they could have listed its tests. */
const lostRunners = new Map(
  [...groupBy(report.shards.flatMap(suitesOf), ({ suite }) => suite)].map(([suite, shards]) => {
    const byRunner = [...groupBy(shards, ({ runner }) => runner)];
    const lost = byRunner.filter(([, own]) => own.every(({ isLost }) => isLost));
    return [suite, lost.map(([runner]) => runner)];
  }),
);

/** @param {Shard} shard */
function suitesOf({ runner, suites, machine }) {
  return suites.map((suite) => ({ runner, suite, isLost: machine === null }));
}

/** Every runner, with the required ones first. */
const runners = [...new Set([...report.shards, ...tallies].map(({ runner }) => runner))]
  .map((name) => {
    const shards = report.shards.filter((shard) => shard.runner === name);
    return { name, shards, required: shards.length === 0 || shards.some((shard) => shard.required) };
  })
  .sort((a, b) => Number(b.required) - Number(a.required));

/** @param {Tally[]} some */
function total(some) {
  return some.reduce((sum, { count }) => sum + count, 0);
}

/**
 * The statuses that occur among some tests, each with its count.
 * @param {Tally[]} some
 * @returns {[string, number][]}
 */
function countStatuses(some) {
  const counts = new Map(report.statuses.map((status) => [status, 0]));
  for (const { status, count } of some) counts.set(status, (counts.get(status) ?? 0) + count);
  return [...counts].filter(([, count]) => count > 0);
}

/**
 * @template T, K
 * @param {T[]} items
 * @param {(item: T) => K} keyOf
 */
function groupBy(items, keyOf) {
  /** @type {Map<K, T[]>} */
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}
