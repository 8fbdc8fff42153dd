/** @import { Lesson, View } from "./types.js" */
import { findElement } from "./dom.js";

const KEY_PREFIX = "hidden-variables: ";
const form = findElement("#question");
const field = /** @type {HTMLTextAreaElement} */ (findElement("#prediction"));
const dialog = /** @type {HTMLDialogElement} */ (findElement("dialog"));
const report = /** @type {HTMLTextAreaElement} */ (findElement("textarea", dialog));
const storage = openStorage();

/** Return localStorage, or where the browser blocks that, a store that lasts until a reload. */
function openStorage() {
  try {
    return /** @type {Record<string, string>} */ (localStorage ?? {});
  } catch {
    return {};
  }
}

/**
 * Show the lesson's question, and return the keys of the controls that wait for its prediction.
 * @param {Lesson} lesson
 * @param {() => void} onAnswer
 */
export function showQuestion({ question, locks }, onAnswer) {
  const prediction = storage[KEY_PREFIX + question]; // An empty one was skipped.
  const label = findElement("label span", form);
  if (label.textContent !== question) field.value = "";
  label.textContent = question;
  form.hidden = false;
  findElement("#prediction-fields").hidden = prediction !== undefined;
  findElement("#saved-prediction").textContent = prediction ? `You predicted: ${prediction}` : "";

  /** @param {string} text */
  function savePrediction(text) {
    const row = document.querySelector(".control.locked:not([hidden])");
    storage[KEY_PREFIX + question] = text;
    onAnswer();
    // Not a text field, which would open a phone's keyboard.
    const target = row?.querySelector("button, [type=range], :checked");
    if (target instanceof HTMLElement) target.focus({ preventScroll: true });
  }
  form.onsubmit = (event) => {
    event.preventDefault();
    savePrediction(field.value.trim());
  };
  findElement("#skip").onclick = () => savePrediction("");
  return prediction === undefined ? locks : [];
}

/**
 * @param {View[]} views
 * @param {() => void} onErase
 */
export function connectPredictionDialog(views, onErase) {
  const questions = views.flatMap(({ name, lessons }) =>
    lessons.map(({ question }) => ({ name, question, key: KEY_PREFIX + question })),
  );
  findElement("#show-predictions").onclick = () => {
    const entries = questions
      .filter(({ key }) => storage[key])
      .map(({ name, question, key }) => `${name}: ${question}\nPrediction: ${storage[key]}`);
    report.value = entries.join("\n\n") || "There are none yet.";
    findElement("#copy").textContent = "Copy";
    dialog.showModal();
  };
  findElement("#copy").onclick = () => {
    report.select();
    // Unlike navigator.clipboard, this also works on a site that is served without HTTPS.
    if (document.execCommand("copy")) findElement("#copy").textContent = "Copied";
  };
  findElement("#erase").onclick = () => {
    if (!confirm("Erase all your predictions, and ask the questions again?")) return;
    for (const { key } of questions) delete storage[key];
    dialog.close();
    onErase();
  };
}
