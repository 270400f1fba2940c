// When each shard's processes ran, all on one scale.

/** With more shards than this, each has one line, and not one for each of its GPUs. */
const MOST_WITH_LANES = 24;
/** For each of the processes that share a GPU. */
const ROW_PIXELS = 5;

/** The one that the run had to wait for, if there are several. */
function longestShard() {
  const seen = report.shards.filter((shard) => shard.machine !== null);
  return seen.length > 1 ? seen.sort((a, b) => b.seconds - a.seconds)[0] : undefined;
}

function showTimeline() {
  const longest = report.shards.reduce((most, shard) => Math.max(most, shard.seconds), 0.001);
  const isCompact = report.shards.length > MOST_WITH_LANES;
  byId("timeline").classList.toggle("compact", isCompact);
  const slowest = longestShard();
  for (const { name, required, shards } of runners.filter((runner) => runner.shards.length > 0)) {
    const machines = new Set(shards.flatMap((shard) => shard.machine ?? []));
    const remarks = [...machines, ...(required ? [] : ["not required"])];
    const title = element("h3", "", name, element("span", "quiet", ["", ...remarks].join(" · ")));
    const lines = shards.map((shard) => shardLine(shard, longest, isCompact));
    const slowestLine = slowest && lines[shards.indexOf(slowest)];
    slowestLine?.firstElementChild?.append(" ", element("strong", "longest", "longest"));
    byId("timeline").append(element("div", "runner", title, ...lines));
  }
}

/**
 * @param {Shard} shard
 * @param {number} longest
 * @param {boolean} isCompact
 */
function shardLine(shard, longest, isCompact) {
  const name = element("span", "", shard.name);
  if (shard.machine === null) {
    return element("div", "shard", name, element("span", "status not-run", "no results"));
  }
  const lanes = isCompact
    ? [track(condensed(shard), 1, longest)]
    : shard.lanes.map(({ label, rows, bars }) =>
        element("div", "lane", element("span", "clip", label), track(bars, rows, longest)),
      );
  const time = element("span", "figure", duration(shard.seconds));
  return element("div", "shard", name, element("div", "", ...lanes), time);
}

/**
 * One bar for all of a shard, and those that failed.
 * @param {Shard} shard
 * @returns {Bar[]}
 */
function condensed({ name, lanes, seconds }) {
  const bars = lanes.flatMap((lane) => lane.bars);
  if (bars.length === 0) return [];
  const start = bars.reduce((first, bar) => Math.min(first, bar.start), seconds);
  const count = bars.reduce((sum, bar) => sum + bar.tests, 0);
  const whole = { start, end: seconds, label: name, processes: 1, tests: count, failed: false };
  const drawn = [whole, ...bars.filter((bar) => bar.failed)];
  return drawn.map((bar) => ({ ...bar, row: 0, share: null }));
}

/**
 * @param {Bar[]} bars
 * @param {number} rows
 * @param {number} longest
 */
function track(bars, rows, longest) {
  const drawn = bars.map(({ start, end, row, share, label, processes, tests, failed }) => {
    const what = processes > 1 ? `${label} and others` : label;
    const bar = element("div", failed ? "span failed" : "span passed");
    bar.title = `${what}: ${tests} ${tests === 1 ? "test" : "tests"}, ${duration(end - start)}`;
    bar.style.left = `${(100 * start) / longest}%`;
    bar.style.width = `${(100 * (end - start)) / longest}%`;
    if (share !== null) {
      bar.title += `, ${share} of the GPU`;
      bar.style.top = `${(100 * row) / rows}%`;
      bar.style.height = `calc(${100 / rows}% - 1px)`;
    }
    return bar;
  });
  const drawing = element("div", "track", ...drawn);
  drawing.style.minHeight = `${ROW_PIXELS * rows}px`;
  return drawing;
}
