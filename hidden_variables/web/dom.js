/** @import { Part } from "./types.js" */

/**
 * @param {string} selector
 * @param {ParentNode} parent
 * @returns {HTMLElement}
 */
export function findElement(selector, parent = document) {
  const element = parent.querySelector(selector);
  if (!(element instanceof HTMLElement)) throw new Error(`no element matches ${selector}`);
  return element;
}

/**
 * A string child becomes a text node, so it is never parsed as HTML.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function createElement(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** @type {(tag: string, attributes: object, ...children: (Node | string)[]) => SVGElement} */
export function createSvgElement(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/** @param {string} base64 */
export function decodeBytes(base64) {
  const text = atob(base64);
  return new Uint8ClampedArray(text.length).map((_, index) => text.charCodeAt(index));
}

/** Return nodes in which G_X has X as a subscript. @param {string} text */
export function formatSubscripts(text) {
  const parts = text.split(/_([A-Za-z]+)/);
  return parts.map((part, index) => (index % 2 ? createElement("sub", {}, part) : part));
}

/** Each number keeps its full precision in a data element's value. @param {Part[]} parts */
export function createStatement(parts) {
  const nodes = parts.map(({ text = "", key, value, rows }) => {
    // No line breaks within "name = value".
    const label = text.replace(/ = $/, "\u00a0=\u00a0");
    if (!key) return createElement("span", {}, ...formatSubscripts(label));
    const content = rows ? createMatrix(rows) : text;
    const data = createElement("data", { value: JSON.stringify(value) }, content);
    data.dataset.key = key;
    return data;
  });
  return createElement("div", { className: "statement" }, ...nodes);
}

/** @param {string[][]} rows The first row and the first column are labels. */
function createMatrix(rows) {
  const rowElements = rows.map((row, i) =>
    createElement("tr", {}, ...row.map((text, j) => createElement(i && j ? "td" : "th", {}, text))),
  );
  return createElement("table", {}, ...rowElements);
}
