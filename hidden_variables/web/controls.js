/** @import { Control, Dispatch, LabResponse } from "./types.js" */
import { createElement, findElement } from "./dom.js";

const panel = findElement("#controls");

/**
 * @param {Control[]} controls
 * @param {Dispatch} dispatch
 */
export function buildControls(controls, dispatch) {
  const rows = controls.map((control) => {
    const { key, label } = control;
    const name = createElement("span", { id: `label-${key}`, className: "label" }, label);
    const lock = createElement(
      "a",
      { className: "lock", href: "#prediction" },
      "predict to unlock",
    );
    lock.onclick = (event) => {
      event.preventDefault(); // The URL's fragment holds the view's state.
      findElement("#prediction").focus();
    };
    const error = createElement("p", { id: `error-${key}`, className: "error", role: "alert" });
    const row = createElement("div", { id: `control-${key}`, className: "control", hidden: true });
    row.append(name, lock, ...createInputs(control, dispatch), error);
    for (const input of row.querySelectorAll(":scope > :is(input, div)")) {
      input.setAttribute("aria-labelledby", name.id);
      input.setAttribute("aria-describedby", error.id);
    }
    return row;
  });
  panel.replaceChildren(...rows);
}

/**
 * @param {Control} control
 * @param {Dispatch} dispatch
 */
function createInputs({ key, labels, buttons, span }, dispatch) {
  if (buttons.length) {
    const items = buttons.map((press) =>
      createElement("button", { type: "button", onclick: () => dispatch({ press }) }, press),
    );
    return [createElement("div", { className: "buttons", role: "group" }, ...items)];
  }
  if (labels) {
    const items = Object.entries(labels).map(([value, label]) => {
      const onchange = () => dispatch({ set: key, text: value });
      const radio = createElement("input", { type: "radio", name: key, value, onchange });
      return createElement("label", {}, radio, label);
    });
    return [createElement("div", { className: "choices", role: "radiogroup" }, ...items)];
  }
  const field = createElement("input", { type: "text", autocomplete: "off", spellcheck: false });
  field.oninput = () => field.classList.add("editing");
  field.onblur = () => field.classList.remove("editing");
  field.onchange = () => {
    field.classList.remove("editing");
    dispatch({ set: key, text: field.value });
  };
  if (!span) return [field];
  const [min, max, step] = span.map(String);
  const slider = createElement("input", { type: "range", min, max, step });
  slider.oninput = () => {
    field.value = slider.value;
    dispatch({ set: key, text: slider.value });
  };
  return [field, slider];
}

/**
 * @param {LabResponse} response
 * @param {string[]} lockedKeys The controls that wait for a prediction.
 * @param {boolean} isCurrent False if the user has changed a control since the request.
 */
export function updateControls({ values, errors, result }, lockedKeys, isCurrent) {
  for (const row of panel.querySelectorAll("div.control")) {
    const key = row.id.replace("control-", "");
    const [value, error = ""] = [values[key], errors[key]];
    row.toggleAttribute("hidden", value === undefined);
    row.classList.toggle("locked", lockedKeys.includes(key) && !error);
    const message = findElement(".error", row);
    const isNewError = error && error !== message.textContent;
    message.textContent = error;
    if (isNewError) row.scrollIntoView({ block: "nearest" });
    for (const input of row.querySelectorAll("input")) {
      input.ariaInvalid = String(Boolean(error));
      if (!isCurrent || value === undefined || input.matches(".editing")) continue;
      if (input.type === "radio") input.checked = input.value === value.toLowerCase();
      else if (input.value !== value) input.value = value;
    }
    const choice = row.querySelector("label:has(:checked)")?.textContent;
    findElement(".lock", row).dataset.value = choice ?? value ?? "";
  }
  // Not `disabled`, which would take the keyboard focus from a button that was just pressed.
  for (const button of panel.querySelectorAll("button")) {
    button.ariaDisabled = String(result?.disabledButtons.includes(button.textContent) ?? false);
  }
}
