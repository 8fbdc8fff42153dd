// Draws a plot's data as SVG. figures.css gives each trace style its look.

/** @import { Plot, Point, Size, Trace } from "./types.js" */
import { chooseTicks, clamp, findLimits, mapValue, scaleLimits } from "./axis.js";
import { createElement, createSvgElement, decodeBytes, formatSubscripts } from "./dom.js";

const MAX_PIXEL = 1e6; // Browsers do not draw a path with much larger coordinates.
const CIRCLE = "m5 0a5 5 0 1 0-10 0a5 5 0 1 0 10 0z";
/** Outlines about the current point, in twelfths of an em. @type {Record<string, string>} */
const MARKERS = {
  circle: CIRCLE,
  "circle-open": CIRCLE,
  square: "m-5-5h10v10h-10z",
  star: "m0-10 2.6 6.4 6.9 0.5-5.3 4.5 1.7 6.7-5.9-3.7-5.9 3.7 1.7-6.7-5.3-4.5 6.9-0.5z",
  x: "m0-3 4-4 3 3-4 4 4 4-3 3-4-4-4 4-3-3 4-4-4-4 3-3z",
};

/**
 * Draw `plot` in `element`. Return each axis's limits, and its ends in pixels.
 * @param {HTMLElement} element
 * @param {Plot} plot
 * @param {Size} size
 * @param {[Point, Point] | null} zoom Limits that replace the plot's own.
 */
export function drawChart(element, plot, { width, height, em }, zoom) {
  const xs = plot.traces.map(({ x }) => decodeCoordinates(x.base64, plot.x.is_log));
  const ys = plot.traces.map(({ y }) => decodeCoordinates(y.base64, plot.y.is_log));
  let [xLimits, yLimits] = zoom ?? [findLimits(plot.x, xs), findLimits(plot.y, ys)];
  // In a frame too small for the labels, the plot keeps a size of one em, and is clipped.
  const [top, bottom] = [0.5 * em, Math.max(height - 2.9 * em, 1.5 * em)];
  const yTickCount = clamp((bottom - top) / (1.7 * em), 4, 8);
  const labels = chooseTicks(plot.y, yLimits, yTickCount).map(([, label]) => label.length);
  const left = (2 + 0.55 * Math.max(3, ...labels)) * em;
  const right = Math.max(width - 1.2 * em, left + em);
  if (plot.has_equal_scales && !zoom) {
    const aspect = (xLimits[1] - xLimits[0]) / (yLimits[1] - yLimits[0]);
    const ratio = (right - left) / (bottom - top) / aspect;
    xLimits = scaleLimits(xLimits, Math.max(ratio, 1));
    yLimits = scaleLimits(yLimits, Math.max(1 / ratio, 1));
  }
  const mapX = (/** @type {number} */ x) => clampPixel(mapValue(x, xLimits, [left, right]));
  const mapY = (/** @type {number} */ y) => clampPixel(mapValue(y, yLimits, [bottom, top]));

  const xLabels = chooseTicks(plot.x, xLimits, 8).map(([, label]) => label.length);
  const xTickCount = clamp((right - left) / ((0.6 * Math.max(2, ...xLabels) + 1) * em), 2, 9);
  const xTicks = chooseTicks(plot.x, xLimits, xTickCount);
  const yTicks = chooseTicks(plot.y, yLimits, yTickCount);
  const axisCommands = [
    `M${left} ${top}V${bottom}H${right}`,
    ...xTicks.map(([x]) => `M${mapX(x)} ${bottom}v${0.3 * em}`),
    ...yTicks.map(([y]) => `M${left} ${mapY(y)}h${-0.3 * em}`),
  ];
  const rotation = `translate(${0.65 * em} ${(top + bottom) / 2}) rotate(-90)`;
  const box = { x: left, y: top, width: right - left, height: bottom - top };
  const traces = plot.traces.map((trace, index) =>
    createTrace(trace, Array.from(xs[index] ?? [], mapX), Array.from(ys[index] ?? [], mapY), em),
  );
  const children = [
    createSvgElement("path", { class: "axis", d: axisCommands.join("") }),
    ...xTicks.map(([x, label]) => createSvgElement("text", { x: mapX(x), y: bottom + em }, label)),
    ...yTicks.map(([y, label]) =>
      createSvgElement("text", { class: "y-tick", x: left - 0.45 * em, y: mapY(y) }, label),
    ),
    createSvgElement("text", { x: (left + right) / 2, y: height - 0.7 * em }, plot.x.label),
    createSvgElement("text", { transform: rotation }, plot.y.label),
    // A nested svg element clips its content.
    createSvgElement("svg", { ...box, viewBox: Object.values(box).join(" ") }, ...traces),
  ];
  element.replaceChildren(createSvgElement("svg", { width, height }, ...children));
  return { xLimits, yLimits, left, right, top, bottom };
}

/** @param {Plot} plot */
export function createLegend(plot) {
  const entries = plot.traces.filter(({ label, style }) => label && style !== "text");
  return entries.map((trace) => {
    const isFilled = ["area", "bar"].includes(trace.style);
    const xs = trace.style in MARKERS ? [10] : isFilled ? [2, 18, 18, 2] : [0, 20];
    const size = trace.style in MARKERS ? 0.9 : Math.min(trace.size, 1.5);
    const key = createTrace({ ...trace, size }, xs, isFilled ? [2, 2, 14, 14] : [8, 8], 13);
    const swatch = createSvgElement("svg", { viewBox: "0 0 20 16", "aria-hidden": "true" }, key);
    return createElement("span", {}, swatch, ...formatSubscripts(trace.label));
  });
}

/** @type {(trace: Trace, xs: number[], ys: number[], em: number) => SVGElement} */
function createTrace({ color, label, style, size }, xs, ys, em) {
  const attributes = { class: `trace ${style}`, style: `color: var(--${color}); --size: ${size}` };
  if (style === "text")
    return createSvgElement("text", { ...attributes, x: xs[0], y: ys[0] }, label);
  // All of a trace's markers are one path, which is scaled as a whole.
  const marker = MARKERS[style] ?? "";
  const scale = marker ? (size * em) / 12 : 1;
  const points = xs.map((x, index) => [x / scale, Number(ys[index]) / scale]);
  const texts = points.map((point) => (point.some(Number.isNaN) ? "" : point.join(" ") + marker));
  const d = texts.map((text, index) => text && (texts[index - 1] && !marker ? "L" : "M") + text);
  return createSvgElement("path", { ...attributes, d: d.join(""), transform: `scale(${scale})` });
}

/** @type {(base64: string, isLog: boolean) => Float64Array} */
function decodeCoordinates(base64, isLog) {
  const values = new Float64Array(decodeBytes(base64).buffer);
  return isLog ? values.map(Math.log10) : values;
}

/** @param {number} pixel */
function clampPixel(pixel) {
  return Math.round(10 * clamp(pixel, -MAX_PIXEL, MAX_PIXEL)) / 10;
}
