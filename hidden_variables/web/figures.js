// The figures of a view. Each holds a chart or a grid of images, and can fill the screen.

/** @import { Dispatch, ImageGrid, Plot, Point } from "./types.js" */
import { clamp, mapValue, scaleLimits } from "./axis.js";
import { createLegend, drawChart } from "./chart.js";
import { createElement, decodeBytes, findElement, formatSubscripts } from "./dom.js";
import { createDragSurface } from "./drag.js";

const EXPAND_TITLE = "Full screen, where the wheel zooms and a double click undoes it";
/** @type {LabFigure[]} */
const figures = [];

class LabFigure {
  title = createElement("b");
  button = createElement("button", { className: "expand", title: EXPAND_TITLE });
  caption = createElement("figcaption", {}, this.title, this.button);
  legend = createElement("div", { className: "legend" });
  content = createElement("div", { className: "content", role: "img" });
  frame = createElement("div", { className: "frame" }, this.content);
  element = createElement("figure", {}, this.caption, this.legend, this.frame);
  observer = new ResizeObserver(() => this.draw());
  drawnState = "";
  /** @type {ReturnType<typeof drawChart> | null} */
  axes = null;
  /** @type {[Point, Point] | null} */
  zoom = null;

  /**
   * @param {Plot | ImageGrid} plot
   * @param {Dispatch | null} dispatchDrag
   */
  constructor(plot, dispatchDrag) {
    this.plot = plot;
    if (dispatchDrag) this.frame.append(createDragSurface(this.convertPoint, dispatchDrag));
    this.button.onclick = () => setExpanded(this.element.matches(".expanded") ? null : this);
    this.frame.addEventListener("wheel", this.applyWheel, { passive: false });
    this.frame.ondblclick = () => this.setZoom(null);
    this.observer.observe(this.frame);
    findElement("#plots").append(this.element);
  }

  /** @param {Plot | ImageGrid} plot */
  setPlot(plot) {
    if (plot.title !== this.plot.title) this.zoom = null;
    this.plot = plot;
    this.title.replaceChildren(...formatSubscripts(plot.title));
    this.content.ariaLabel = plot.title;
    this.legend.replaceChildren(...("traces" in plot ? createLegend(plot) : []));
  }

  measureFrame() {
    const em = Number.parseFloat(getComputedStyle(this.frame).fontSize);
    return { width: this.frame.clientWidth, height: this.frame.clientHeight, em };
  }

  /** Draw the plot, unless it is already drawn or another figure fills the screen. */
  draw(size = this.measureFrame()) {
    const state = JSON.stringify([this.plot, size, this.zoom]);
    if (!size.height || state === this.drawnState) return;
    this.drawnState = state;
    if ("traces" in this.plot) this.axes = drawChart(this.content, this.plot, size, this.zoom);
    else drawImages(this.frame, this.plot);
  }

  /** @param {[Point, Point] | null} zoom */
  setZoom(zoom) {
    this.zoom = zoom;
    this.draw();
  }

  /** @param {WheelEvent} event */
  applyWheel = (event) => {
    if (!this.axes || !this.element.matches(".expanded")) return;
    event.preventDefault();
    const { left, top, width, height } = this.frame.getBoundingClientRect();
    const [x, y] = this.convertPoint([(event.x - left) / width, (event.y - top) / height]);
    const factor = Math.exp(event.deltaY / 400);
    const { xLimits, yLimits } = this.axes;
    this.setZoom([scaleLimits(xLimits, factor, x), scaleLimits(yLimits, factor, y)]);
  };

  /**
   * Map fractions of the content's width and height to the plot's coordinates.
   * @type {(fractions: Point) => Point}
   */
  convertPoint = ([across, down]) => {
    if (!this.axes) {
      const side = this.content.querySelector("canvas")?.width ?? 1;
      return [across * side - 0.5, down * side - 0.5];
    }
    const { xLimits, yLimits, left, right, top, bottom } = this.axes;
    const x = clamp(across * this.content.clientWidth, left, right);
    const y = clamp(down * this.content.clientHeight, top, bottom);
    return [mapValue(x, [left, right], xLimits), mapValue(y, [bottom, top], yLimits)];
  };

  remove() {
    if (this.element.matches(".expanded")) setExpanded(null);
    this.observer.disconnect();
    this.element.remove();
  }
}

/** @type {(frame: HTMLElement, grid: ImageGrid) => void} */
function drawImages(frame, { images, column_count, captions, guide_box }) {
  const [count = 0, side = 0] = images.shape;
  const [bytes, length, rowCount] = [
    decodeBytes(images.base64),
    4 * side ** 2,
    count / column_count,
  ];
  const stride = side + 1; // A transparent pixel separates the images.
  const canvas = createElement("canvas", {
    width: column_count * stride - 1,
    height: rowCount * stride - 1,
  });
  // A software canvas is far quicker to create than an accelerated one.
  const context = canvas.getContext("2d", { willReadFrequently: true });
  for (let index = 0; index < count; index++) {
    const pixels = new ImageData(bytes.slice(index * length, (index + 1) * length), side);
    context?.putImageData(
      pixels,
      (index % column_count) * stride,
      Math.floor(index / column_count) * stride,
    );
  }
  const overlays = captions.map((caption) => createElement("span", {}, caption));
  if (guide_box) {
    const [left, top, right, bottom] = guide_box.map((pixel) => (100 * (pixel + 0.5)) / side);
    const guide = createElement("i", { className: "guide" });
    guide.style.inset = `${top}% calc(100% - ${right}%) calc(100% - ${bottom}%) ${left}%`;
    overlays.push(guide);
  }
  frame.classList.add("images");
  frame.style.cssText = `--columns: ${column_count}; --rows: ${rowCount}`;
  findElement(".content", frame).replaceChildren(canvas, ...overlays);
}

/** @param {LabFigure | null} figure The one to fill the screen, or null to restore the page. */
function setExpanded(figure) {
  document.body.classList.toggle("full-screen", Boolean(figure));
  for (const other of figures) {
    other.element.classList.toggle("expanded", other === figure);
    other.button.ariaPressed = String(other === figure);
    other.zoom = null;
  }
  // Where the browser refuses, as on an iPhone, the figure still fills the window.
  if (figure) document.documentElement.requestFullscreen?.().catch(() => {});
  else if (document.fullscreenElement) document.exitFullscreen();
}

/**
 * @param {(Plot | ImageGrid)[]} plots
 * @param {Dispatch | null} dispatchDrag For drags on the first plot.
 */
export function showPlots(plots, dispatchDrag) {
  for (const figure of figures.splice(plots.length)) figure.remove();
  for (const [index, plot] of plots.entries()) {
    figures[index] ??= new LabFigure(plot, index === 0 ? dispatchDrag : null);
    figures[index].setPlot(plot);
  }
  // The sizes depend on every legend. Reading them all before drawing takes only one layout.
  const sizes = figures.map((figure) => figure.measureFrame());
  for (const [index, figure] of figures.entries()) figure.draw(sizes[index]);
}

document.addEventListener("keydown", ({ key }) => key === "Escape" && setExpanded(null));
document.onfullscreenchange = () => document.fullscreenElement || setExpanded(null);
