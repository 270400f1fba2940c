// Each runner's kernels, and how measurements have moved.

const MOST_KERNELS = 25;
const FIRST_TRENDS = 24;
const [CHART_WIDTH, CHART_HEIGHT, CHART_MARGIN] = [160, 36, 4];

function showTrends() {
  const lines = element("div", "trends");
  const more = appendSome(lines, report.trends, FIRST_TRENDS, trendLine);
  byId("trends").querySelector("h2")?.append(`Measurements, against ${report.base}`);
  byId("trends").append(lines, more);
  byId("trends").hidden = report.trends.length === 0;
}

/** @param {Trend} trend */
function trendLine(trend) {
  const { runner, test, metric, now, usual, slower } = trend;
  const words = element(
    "div",
    "",
    element("div", "name", metric === "result" ? test : `${metric} in ${test}`),
    element("div", "quiet", `${now} against ${usual} on ${runner}`),
    slower ? element("div", "status", "slower") : "",
  );
  return element("div", slower ? "trend failed" : "trend", chart(trend), words);
}

/** @param {Trend} trend */
function chart({ values, baseline }) {
  // Noise of a per cent must not fill the chart as a slowdown would.
  const low = Math.min(...values, baseline * 0.9);
  const range = Math.max(...values, baseline * 1.1) - low || 1;
  const [width, height] = [CHART_WIDTH - 2 * CHART_MARGIN, CHART_HEIGHT - 2 * CHART_MARGIN];
  /** @param {number} value */
  const y = (value) => CHART_MARGIN + height * (1 - (value - low) / range);
  const points = values.map((value, run) => [
    CHART_MARGIN + (width * run) / (values.length - 1),
    y(value),
  ]);
  const [cx, cy] = points[points.length - 1];
  const drawn = shape("svg", { width: CHART_WIDTH, height: CHART_HEIGHT, "aria-hidden": "true" });
  drawn.append(
    shape("line", { x1: 0, x2: CHART_WIDTH, y1: y(baseline), y2: y(baseline) }),
    shape("polyline", { points: points.join(" ") }),
    shape("circle", { cx, cy, r: 3 }),
  );
  return drawn;
}

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Record<string, string | number>} attributes
 */
function shape(tag, attributes) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  return made;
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
  byId("kernels").append(element("section", "", title, table, foot));
}

/** @param {Kernel} kernel */
function kernelRow({ name, calls, total_ns, mean_ns, min_ns, max_ns, share }) {
  const head = element("th", "name", name);
  const bar = element("div", "bar");
  bar.style.width = `${100 * share}%`;
  const times = [total_ns, mean_ns, min_ns, max_ns].map(nanoseconds);
  const figures = [`${(100 * share).toFixed(1)}%`, figure(calls), ...times];
  const cells = figures.map((text) => element("td", "figure", text));
  return element("tr", "", head, element("td", "share", bar), ...cells);
}
