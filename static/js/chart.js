/**
 * `<line-chart data-chart="…">`: lines with bands and reference lines, from `Chart.as_json` in ml/charts.py.
 * The legend gives each line's value under the pointer, or else its last. A click on a name hides that line.
 */
import uPlot from "../vendor/uplot/uPlot.esm.js";
import { element, onThemeChange, themeColour } from "./dom.js";

const COLOURS = 7;
const DASHES = [[], [7, 4], [2, 3], [9, 3, 2, 3]];
const REFERENCE_DASHES = [[10, 5], [3, 4]];
const STEPS = [-3, -2, -1, 0, 1, 2, 3, 4, 5, 6].flatMap((power) => [1, 2, 5].map((n) => Number(`${n}e${power}`)));
const MOST_DOTS = 40;
const DET_TICKS = [0.001, 0.005, 0.02, 0.05, 0.1, 0.2, 0.4, 0.6];
/** Tukey's approximation of the normal deviate. No errors at all lie on the edge. */
const deviate = (rate) => Math.max(rate, DET_TICKS[0]) ** 0.14 - (1 - Math.max(rate, DET_TICKS[0])) ** 0.14;

const plain = (value) => value.toLocaleString("en", { maximumFractionDigits: Math.abs(value) < 1 ? 3 : 1 });
const share = (value) => `${plain(value * 100)}%`;

class LineChart extends HTMLElement {
  #plot;
  #listeners;
  #hidden = new Set();
  #resizing = new ResizeObserver(() => this.#plot?.setSize(this.#size()));

  connectedCallback() {
    this.#listeners = new AbortController();
    this.#draw();
    this.#resizing.observe(this);
    onThemeChange(() => this.#draw(), { signal: this.#listeners.signal });
  }

  disconnectedCallback() {
    this.#listeners.abort();
    this.#resizing.disconnect();
    this.#plot?.destroy();
  }

  #size = () => ({ width: this.clientWidth, height: parseFloat(getComputedStyle(this).getPropertyValue("--height")) || 230 });

  #draw() {
    const chart = JSON.parse(this.dataset.chart);
    const lines = chart.series.map((series, at) => ({ ...series, colour: `--series-${(at % COLOURS) + 1}`, dash: DASHES[at % DASHES.length] }));
    const references = chart.references.map((line, at) => ({ ...line, colour: "--muted", dash: REFERENCE_DASHES[at % 2] }));
    const format = chart.is_share ? share : plain;
    // Three columns a line. `undefined`, where only another line has a point, is bridged; `null` is a gap.
    const xs = [...new Set(lines.flatMap(({ points }) => points.map(([x]) => x)))].sort((a, b) => a - b);
    const columns = lines.flatMap(({ points }) => {
      const byX = new Map(points.map((point) => [point[0], point]));
      return [1, 2, 3].map((field) => xs.map((x) => byX.get(x)?.[field]));
    });
    const legend = this.#legend(chart, lines, references, format);
    const axis = {
      stroke: themeColour("--muted"),
      font: `12px ${themeColour("--font")}`,
      labelFont: `12px ${themeColour("--font")}`,
      labelSize: 18,
      grid: { stroke: themeColour("--line"), width: 1 },
      ticks: { show: false },
    };
    const stepsFor = (values) => (values.every((value) => value == null || Number.isInteger(value)) ? STEPS.filter((step) => step >= 1) : STEPS);
    const options = {
      ...this.#size(),
      legend: { show: false },
      cursor: { y: false, drag: { x: false }, points: { show: false } },
      scales: {
        x: { time: false, range: () => [Math.min(0, xs[0] ?? 0), (xs.at(-1) || 1) * 1.02] },
        y: { range: () => extent([...columns.flat(), ...references.map(({ y }) => y)], chart.is_share) },
      },
      axes: [
        { ...axis, size: 26, label: chart.x_title, incrs: stepsFor(xs), values: (_plot, ticks) => ticks.map(plain) },
        { ...axis, size: 46, label: chart.y_title, incrs: chart.is_share ? STEPS : stepsFor(columns.flat()), values: (_plot, ticks) => ticks.map(format) },
      ],
      series: [{}, ...lines.flatMap((line, at) => drawn(line, !this.#hidden.has(at)))],
      bands: lines.map(({ colour }, at) => ({ series: [3 * at + 3, 3 * at + 2], fill: `color-mix(in srgb, ${themeColour(colour)} 14%, transparent)` })),
      hooks: {
        drawAxes: [(plot) => references.forEach((line) => rule(plot, line))],
        setCursor: [(plot) => legend.show(xs[plot.cursor.idx])],
      },
    };
    if (chart.is_det) asDet(options);
    this.#plot?.destroy();
    const canvas = element("div", { role: "img", ariaLabel: `${chart.title}: ${chart.y_title} against ${chart.x_title}` });
    this.replaceChildren(canvas, legend.list);
    this.#plot = new uPlot(options, [xs, ...columns], canvas);
    legend.show();
  }

  #legend(chart, lines, references, format) {
    const place = element("li", { className: "place" });
    const values = lines.map(() => element("b"));
    const ranges = lines.map(() => element("span", { className: "range" }));
    const entries = lines.map((line, at) => {
      const button = element("button", { type: "button", ariaPressed: String(!this.#hidden.has(at)) }, swatch(line), line.name, values[at], ranges[at]);
      button.onclick = () => {
        const show = this.#hidden.delete(at) || !this.#hidden.add(at);
        button.ariaPressed = String(show);
        for (const column of [1, 2, 3]) this.#plot.setSeries(3 * at + column, { show });
      };
      return element("li", {}, button);
    });
    const fixed = references.map((line) => element("li", {}, swatch(line), line.name, element("b", {}, format(line.y))));
    const show = (x) => {
      place.textContent = x == null ? "" : `${chart.x_title}: ${(chart.is_det ? share : plain)(x)}`;
      lines.forEach(({ points }, at) => {
        const [, y, low, high] = points.findLast((point) => (x == null ? point[1] != null : point[0] <= x)) ?? [];
        values[at].textContent = chart.is_det && x == null ? "" : y == null ? "–" : format(y);
        ranges[at].textContent = low == null || high == null ? "" : `${format(low).replace("%", "")}–${format(high)}`;
      });
    };
    return { list: element("ul", { className: "legend" }, ...entries, ...fixed, place), show };
  }
}

/** Both axes become error rates, spaced as normal deviates. */
function asDet({ scales, axes }) {
  const rates = Array.from({ length: 600 }, (_, at) => (at + 1) / 1000);
  const bwd = (value) => rates.find((rate) => deviate(rate) >= value) ?? rates.at(-1);
  for (const scale of Object.values(scales)) Object.assign(scale, { distr: 100, fwd: deviate, bwd, range: () => [DET_TICKS[0], DET_TICKS.at(-1)] });
  for (const axis of axes) Object.assign(axis, { splits: () => DET_TICKS, filter: (_plot, ticks) => ticks, values: (_plot, ticks) => ticks.map(share) });
}

/** uPlot's series for a line and for the two edges of its band. */
function drawn({ points, colour, dash }, show) {
  const stroke = themeColour(colour);
  const edge = { show, width: 0, points: { show: false } };
  // A point between two gaps has no line to show it.
  const alone = new Set(points.filter((_, at) => points[at - 1]?.[1] == null && points[at + 1]?.[1] == null).map(([x]) => x));
  const filter = ({ data: [xs] }) => xs.flatMap((x, at) => (points.length <= MOST_DOTS || alone.has(x) ? [at] : []));
  const dots = { show: true, size: 5, fill: stroke, filter };
  return [{ show, stroke, width: 2, dash: dash.map((length) => length * devicePixelRatio), points: dots }, edge, edge];
}

/** The y axis: counts start at 0, and shares at the tenth below the lowest. */
function extent(values, isShare) {
  const known = values.filter((value) => value != null);
  if (!known.length) return [0, 1];
  const [least, most] = [Math.min, Math.max].map((pick) => known.reduce((a, b) => pick(a, b)));
  if (!isShare) return [Math.min(0, least), Math.max(0, most) * 1.05 || 1];
  return [Math.max(0, Math.ceil(least * 10 - 1.1) / 10), Math.min(1, Math.floor(most * 10 + 1.1) / 10) + 0.01];
}

function rule(plot, { y, colour, dash }) {
  const { ctx: context, bbox: box } = plot;
  const down = Math.round(plot.valToPos(y, "y", true));
  context.save();
  Object.assign(context, { strokeStyle: themeColour(colour), lineWidth: 1.25 * devicePixelRatio });
  context.setLineDash(dash.map((length) => length * devicePixelRatio));
  context.stroke(new Path2D(`M${box.left} ${down}h${box.width}`));
  context.restore();
}

/** A short piece of a line, for the legend. */
function swatch({ colour, dash }) {
  let reached = 0;
  const stops = dash.map((length, at) => `${at % 2 ? "transparent" : `var(${colour})`} ${reached}px ${(reached += length)}px`);
  const piece = element("i");
  piece.style.background = stops.length ? `repeating-linear-gradient(90deg, ${stops})` : `var(${colour})`;
  return piece;
}

customElements.define("line-chart", LineChart);
