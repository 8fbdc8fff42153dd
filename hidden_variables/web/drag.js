/** @import { Dispatch, Point } from "./types.js" */
import { clamp } from "./axis.js";
import { createElement } from "./dom.js";

const KEY_STEP = 1 / 28; // Of the surface: one pixel of the drawing pad.
const HELP = "Arrow keys move the cursor, and drag while Shift is held";
/** @type {Record<string, Point>} */
const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/**
 * Return an element that turns a mouse, a finger or the arrow keys into drag events.
 * @param {(fractions: Point) => Point} convertPoint
 * @param {Dispatch} dispatch
 */
export function createDragSurface(convertPoint, dispatch) {
  const cursor = createElement("i");
  const properties = { className: "surface", tabIndex: 0, role: "application", ariaLabel: HELP };
  const surface = createElement("div", properties, cursor);
  /** @type {Point} */
  let position = [0.5, 0.5];

  /**
   * @param {Point} target
   * @param {boolean} isDrag
   */
  function moveCursor(target, isDrag) {
    if (isDrag) dispatch({ drag: [position, target].map(convertPoint) });
    position = target;
    cursor.style.inset = `${100 * target[1]}% auto auto ${100 * target[0]}%`;
  }

  /** @param {PointerEvent} event @returns {Point} */
  function locatePointer({ clientX, clientY }) {
    const { left, top, width, height } = surface.getBoundingClientRect();
    return [(clientX - left) / width, (clientY - top) / height];
  }

  surface.onpointerdown = (event) => {
    if (event.button !== 0 || !event.isPrimary) return;
    surface.setPointerCapture(event.pointerId);
    position = locatePointer(event);
    moveCursor(position, true);
  };
  surface.onpointermove = (event) => {
    const isDrag = event.isPrimary && surface.hasPointerCapture(event.pointerId);
    if (isDrag) moveCursor(locatePointer(event), true);
  };
  surface.onkeydown = (event) => {
    const direction = DIRECTIONS[event.key];
    if (!direction) return;
    event.preventDefault();
    const [x, y] = [position[0] + KEY_STEP * direction[0], position[1] + KEY_STEP * direction[1]];
    moveCursor([clamp(x, 0, 1), clamp(y, 0, 1)], event.shiftKey);
  };
  return surface;
}
