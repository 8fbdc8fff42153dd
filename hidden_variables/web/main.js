// The URL's fragment, #VIEW?OPTIONS, is the page's state. Python applies every event to it.

/** @import { Catalog, LabEvent, LabResponse, Options, View } from "./types.js" */
import { buildControls, updateControls } from "./controls.js";
import { createElement, createStatement, findElement } from "./dom.js";
import { showPlots } from "./figures.js";
import { connectPredictionDialog, showQuestion } from "./predictions.js";
import { createWorkerTransport, requestFromServer } from "./transport.js";

const URL_UPDATE_DELAY_MS = 150; // Browsers limit how often the history may be written.
const STATUS_DELAY_MS = 400;

/** @type {Catalog} */
const catalog = await (await fetch("catalog.json")).json();
const requestView = catalog.isStatic ? createWorkerTransport() : requestFromServer;
const main = findElement("main");
/** @type {Session} */
let session;

/** One visit to a view. Events that arrive during a request are sent together in the next. */
class Session {
  /** @type {LabEvent[]} */
  events = [];
  /** @type {LabResponse | null} */
  response = null;
  lessonQuestion = "";
  isRequesting = false;
  urlTimer = 0;

  /**
   * @param {View} view
   * @param {Options} options
   */
  constructor(view, options) {
    this.view = view;
    this.options = options;
  }

  /** @param {LabEvent} event */
  dispatch = (event) => {
    this.events.push(event);
    if (!this.isRequesting) this.sendEvents();
  };

  async sendEvents() {
    this.isRequesting = true;
    main.ariaBusy = "true";
    const status = findElement("#status");
    const statusTimer = setTimeout(() => {
      if (this === session) status.textContent = this.describeWait();
    }, STATUS_DELAY_MS);
    try {
      do {
        const [view, events] = [this.view.name, this.events.splice(0)];
        const response = await requestView({ view, options: this.options, events });
        main.dataset.live = "";
        if (this !== session) return;
        this.options = response.options;
        this.showResponse(response);
        this.updateUrl();
      } while (this.events.length);
    } catch (error) {
      if (this !== session) return;
      findElement("#notices").textContent = error instanceof Error ? error.message : String(error);
      main.classList.add("stale");
    } finally {
      clearTimeout(statusTimer);
    }
    this.isRequesting = false;
    status.textContent = "";
    main.ariaBusy = "false";
  }

  describeWait() {
    if (catalog.isStatic && !("live" in main.dataset)) return "Starting Python in your browser…";
    const isTraining = ["digits", "draw"].includes(this.view.name);
    return isTraining ? "Checking your code, and training…" : "Computing…";
  }

  /** @param {LabResponse} response */
  showResponse(response) {
    this.response = response;
    this.showLesson();
    findElement("#notices").textContent = response.notices.join("\n");
    findElement("#verdict").textContent = response.verdict ?? "";
    main.classList.toggle("stale", !response.result);
    if (!response.result) return;
    const [headline = "", ...statements] = response.result.statements.map(createStatement);
    findElement("#headline").replaceChildren(headline);
    findElement("#readouts").replaceChildren(...statements);
    showPlots(response.result.plots, this.view.isDraggable ? this.dispatch : null);
  }

  showLesson() {
    const { lessons } = this.view;
    const values = this.response?.values ?? {};
    const lesson =
      lessons.find(({ needs }) =>
        Object.keys(needs).every((key) => `${needs[key]}` === values[key]?.toLowerCase()),
      ) ?? lessons[0];
    if (lesson.question !== this.lessonQuestion) {
      this.lessonQuestion = lesson.question;
      // This HTML comes from the catalog, never from the URL or a control.
      findElement("#model").innerHTML = lesson.model;
      findElement("#explanation").innerHTML = lesson.explanation;
      findElement("#formulas").innerHTML = lesson.formulas;
    }
    const lockedKeys = showQuestion(lesson, () => this.showLesson());
    if (this.response) updateControls(this.response, lockedKeys, !this.events.length);
  }

  updateUrl() {
    const fragment = `#${this.view.name}?${new URLSearchParams(this.options)}`.replace(/\?$/, "");
    // The view's tab leads back to it as it was left.
    findElement(`#tab-${this.view.name}`).setAttribute("href", fragment);
    clearTimeout(this.urlTimer);
    const previous = location.hash;
    this.urlTimer = setTimeout(() => {
      if (this === session && location.hash === previous) history.replaceState(null, "", fragment);
    }, URL_UPDATE_DELAY_MS);
  }
}

/** Open the view that the URL names. */
function openView() {
  const [, path, query] = location.hash.match(/^#([^?]*)\??(.*)/) ?? [];
  const name = new URLSearchParams(`name=${path ?? ""}`).get("name"); // Decoding that cannot fail.
  const namedView = catalog.views.find((view) => view.name === name);
  const view = namedView ?? /** @type {View} */ (catalog.views[0]);
  const options = namedView ? Object.fromEntries(new URLSearchParams(query)) : {};
  session = new Session(view, options);

  document.title = `${view.name} · Hidden variables`;
  findElement("h1").textContent = view.title;
  findElement("#reset").setAttribute("href", `#${view.name}`);
  for (const tab of document.querySelectorAll("nav a")) {
    tab.ariaCurrent = tab.id === `tab-${view.name}` ? "page" : null;
  }
  findElement("nav [aria-current]").scrollIntoView({ block: "nearest", inline: "center" });
  for (const id of ["status", "notices", "verdict", "headline", "readouts"]) {
    findElement(`#${id}`).replaceChildren();
  }
  findElement("#unknown-view").textContent =
    name && !namedView ? `This page has no view named “${name}”, so it shows ${view.name}.` : "";
  showPlots([], null);
  buildControls(view.controls, session.dispatch);
  session.showLesson();
  session.sendEvents();
  // Until Python has started, the result from build time stands in, dimmed if the options differ.
  // The controls and the question are already those of the link.
  if (view.defaultResponse && !("live" in main.dataset)) {
    const values = { ...view.defaultResponse.values, ...options };
    session.showResponse({ ...view.defaultResponse, values });
    main.classList.toggle("stale", Object.keys(options).length > 0);
  }
}

for (const [name, colors] of Object.entries(catalog.palette)) {
  document.body.style.setProperty(`--${name}`, `light-dark(${colors})`);
}
findElement("nav").append(
  ...catalog.views.map(({ name }) =>
    createElement("a", { id: `tab-${name}`, href: `#${name}` }, name),
  ),
);
connectPredictionDialog(catalog.views, () => session.showLesson());
addEventListener("hashchange", openView);
openView();
