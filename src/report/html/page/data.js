// The report's data, as `data.rs` writes it and as the rest of the script uses it.

/**
 * @typedef {object} Data
 * @property {string} name
 * @property {string} verdict
 * @property {string} summary The verdict line.
 * @property {?string} commit
 * @property {?string} plan
 * @property {{message: string, gating: boolean, output: ?string}[]} problems
 * @property {?string} advice
 * @property {{title: string, items: string[], rest: number}[]} lists
 * @property {Shard[]} shards
 * @property {Profile[]} profiles
 * @property {string[]} statuses What needs attention comes first.
 * @property {[texts: number[], seconds: ?number, line: number, more: ?More][]} tests
 * @property {Tally[]} omitted The tests that are counted and not listed.
 * @property {string[]} strings
 */

/**
 * @typedef {{runner: string, suite: string, group: string, status: string, count: number}} Tally
 * @typedef {{start: number, end: number, label: string, processes: number, tests: number,
 *   failed: boolean}} Bar
 * @typedef {{name: string, machine: ?string, lanes: {label: string, bars: Bar[]}[]}} Shard
 * @typedef {{name: string, calls: number, total_ns: number, mean_ns: number, min_ns: number,
 *   max_ns: number, share: number}} Kernel
 * @typedef {{runner: string, dispatches: number, total_ns: number, kernels: Kernel[],
 *   copies: {count: number, total_ns: number}}} Profile
 * @typedef {{remarks: string[], attempts: string[], metrics: string[], location?: string,
 *   message?: string, output?: string, log?: string, reproduce?: string}} More
 * @typedef {typeof tests[number]} Test
 */

/** @type {Data} */
const report = JSON.parse(document.getElementById("data")?.textContent ?? "");

const tests = report.tests.map(([texts, seconds, line, more]) => {
  const [name, status, runner, suite, group, binary, shard, reason, file] = texts.map(
    (index) => report.strings[index],
  );
  return { name, status, runner, suite, group, binary, shard, reason, file, line, seconds, more };
});

/**
 * Every test, listed or not.
 * @type {Tally[]}
 */
const tallies = tests
  .map(({ runner, suite, group, status }) => ({ runner, suite, group, status, count: 1 }))
  .concat(report.omitted);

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
