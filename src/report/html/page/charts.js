// The timeline of shards and devices, and each runner's kernels.

/** A lane is cut into this many slots, and processes that fit in one are drawn together. */
const SLOTS = 200;
const MOST_KERNELS = 25;

function showTimeline() {
  const spans = report.shards.flatMap((shard) => shard.lanes).flatMap((lane) => lane.spans);
  const longest = spans.reduce((most, span) => Math.max(most, span.end), 0.001);
  for (const { name, machine, lanes } of report.shards) {
    const found = element("span", "quiet", ` · ${machine ?? "no results"}`);
    const shard = element("div", "shard", element("div", "", name, found));
    for (const { label, spans } of lanes) {
      shard.append(element("div", "lane", element("span", "clip", label), track(spans, longest)));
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
    span.end - span.start < slot ? Math.floor(span.start / slot) : span,
  );
  const bars = [...together.values()].map((some) => {
    const failed = some.find((span) => span.failed);
    const [start, end] = [some[0].start, some[some.length - 1].end];
    const count = some.reduce((sum, span) => sum + span.tests, 0);
    const others = some.length > 1 ? " and others" : "";
    const label = report.strings[(failed ?? some[0]).label] + others;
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
