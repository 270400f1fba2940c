// The timeline of shards and devices, and each runner's kernels.

/** A lane is cut into this many slots, and processes that fit in one are drawn together. */
const SLOTS = 200;
const MOST_KERNELS = 25;

function showTimeline() {
  const spans = report.shards.flatMap((shard) => shard.spans);
  const longest = spans.reduce((most, [, , end]) => Math.max(most, end), 0.001);
  for (const { name, machine, devices, spans } of report.shards) {
    const found = element("span", "quiet", ` · ${machine ?? "no results"}`);
    const shard = element("div", "shard", element("div", "", name, found));
    const workers = [...groupBy(spans, ([worker]) => worker)].sort(([a], [b]) => a - b);
    for (const [worker, own] of workers) {
      const label = devices.length ? `GPU ${devices[worker % devices.length]}` : `worker ${worker}`;
      shard.append(element("div", "lane", element("span", "clip", label), track(own, longest)));
    }
    byId("timeline").append(shard);
  }
  if (spans.length === 0) return;
  const ticks = [1, 2, 3, 4].map((tick) => element("span", "", duration((longest * tick) / 4)));
  const scale = element("div", "ticks", ...ticks);
  byId("timeline").append(element("div", "axis", element("span", ""), scale));
}

/**
 * @param {Span[]} spans
 * @param {number} longest
 */
function track(spans, longest) {
  const slot = longest / SLOTS;
  const together = groupBy(spans, (span) =>
    span[2] - span[1] < slot ? Math.floor(span[1] / slot) : span,
  );
  const bars = [...together.values()].map((some) => {
    const failed = some.find((span) => span[5]);
    const [start, end] = [some[0][1], some[some.length - 1][2]];
    const count = some.reduce((sum, span) => sum + span[4], 0);
    const label = report.strings[(failed ?? some[0])[3]] + (some.length > 1 ? " and others" : "");
    const bar = element("div", failed ? "span failed" : "span passed");
    bar.title = `${label}: ${count} ${count === 1 ? "test" : "tests"}, ${duration(end - start)}`;
    bar.style.left = `${(100 * start) / longest}%`;
    bar.style.width = `${(100 * (end - start)) / longest}%`;
    return bar;
  });
  return element("div", "track", ...bars);
}

/** @param {Profile} profile */
function showKernels({ runner, dispatches, total_ns, kernels, copies }) {
  const figures = ["Share", "Calls", "Total", "Mean", "Fastest", "Slowest"];
  const heads = figures.map((title) => element("th", "figure", title));
  const head = element("tr", "", element("th", "", "Kernel"), element("th", ""), ...heads);
  const body = element("tbody", "", ...kernels.slice(0, MOST_KERNELS).map(kernelRow));
  const totals = [`${figure(dispatches)} dispatches in ${nanoseconds(total_ns)}`];
  if (copies.count) totals.push(`${figure(copies.count)} copies in ${nanoseconds(copies.total_ns)}`);
  if (kernels.length > MOST_KERNELS) totals.push(`the top ${MOST_KERNELS} of ${kernels.length}`);
  const title = element("h2", "", `Kernels on ${runner}`);
  const table = element("table", "kernels", element("thead", "", head), body);
  const foot = element("p", "quiet", totals.join(" · "));
  byId("kernels").append(element("section", "", title, element("div", "scroll", table), foot));
}

/** @param {Kernel} kernel */
function kernelRow({ name, calls, total_ns, mean_ns, min_ns, max_ns, share }) {
  const head = element("th", "name clip", name);
  head.title = name;
  const bar = element("div", "bar");
  bar.style.width = `${100 * share}%`;
  const times = [total_ns, mean_ns, min_ns, max_ns].map(nanoseconds);
  const figures = [`${(100 * share).toFixed(1)}%`, figure(calls), ...times];
  const cells = figures.map((text) => element("td", "figure", text));
  return element("tr", "", head, element("td", "share", bar), ...cells);
}
