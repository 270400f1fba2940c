// The timeline of shards and devices, and each runner's kernels.

const MOST_KERNELS = 25;

function showTimeline() {
  const all = report.shards.flatMap((shard) => shard.lanes).flatMap((lane) => lane.bars);
  const longest = all.reduce((most, bar) => Math.max(most, bar.end), 0.001);
  for (const { name, machine, lanes } of report.shards) {
    const found = element("span", "quiet", ` · ${machine ?? "no results"}`);
    const shard = element("div", "shard", element("div", "", name, found));
    for (const { label, bars } of lanes) {
      shard.append(element("div", "lane", element("span", "clip", label), track(bars, longest)));
    }
    byId("timeline").append(shard);
  }
  if (all.length === 0) return;
  const ticks = [1, 2, 3, 4].map((tick) => element("span", "", duration((longest * tick) / 4)));
  const scale = element("div", "ticks", ...ticks);
  byId("timeline").append(element("div", "axis", element("span", ""), scale));
}

/**
 * @param {Bar[]} bars
 * @param {number} longest
 */
function track(bars, longest) {
  const drawn = bars.map(({ start, end, label, processes, tests, failed }) => {
    const what = processes > 1 ? `${label} and others` : label;
    const bar = element("div", failed ? "span failed" : "span passed");
    bar.title = `${what}: ${tests} ${tests === 1 ? "test" : "tests"}, ${duration(end - start)}`;
    bar.style.left = `${(100 * start) / longest}%`;
    bar.style.width = `${(100 * (end - start)) / longest}%`;
    return bar;
  });
  return element("div", "track", ...drawn);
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
