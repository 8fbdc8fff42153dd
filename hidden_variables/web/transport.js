/** @import { Transport } from "./types.js" */

/** @type {Transport} */
export async function requestFromServer(request) {
  const reply = await fetch("api", { method: "POST", body: JSON.stringify(request) }).catch(() => {
    throw new Error("The lab has stopped. Start it again with: python -m hidden_variables em");
  });
  if (!reply.ok) throw new Error(`The lab answered ${reply.status} ${reply.statusText}.`);
  return reply.json();
}

/** Start Pyodide in a worker. Requests wait until it is ready. @returns {Transport} */
export function createWorkerTransport() {
  const worker = new Worker("worker.js", { type: "module" });
  const { promise: failure, reject } = Promise.withResolvers();
  worker.onerror = () => reject(new Error("Python could not be loaded. Reload the page."));
  return async (request) => {
    const { port1, port2 } = new MessageChannel();
    const { promise: reply, resolve } = Promise.withResolvers();
    port1.onmessage = resolve;
    worker.postMessage(JSON.stringify(request), [port2]);
    const { data } = await Promise.race([reply, failure]).finally(() => port1.close());
    if (data.error) throw new Error(`Python failed: ${data.error}`);
    return JSON.parse(data.response);
  };
}
