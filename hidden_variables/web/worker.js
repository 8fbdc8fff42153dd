// Runs hidden_variables.api in Pyodide, for the static site.

const indexURL = new URL("pyodide/", import.meta.url).href;

// Streaming compilation needs this MIME type, which not every web server sends.
const { instantiateStreaming } = WebAssembly;
WebAssembly.instantiateStreaming = async (source, imports) => {
  const headers = { "Content-Type": "application/wasm" };
  return instantiateStreaming(new Response((await source).body, { headers }), imports);
};

/** @returns {Promise<(request: string) => string>} */
async function loadHandler() {
  const modules = fetch(`${indexURL}lab.zip`).then((reply) => reply.arrayBuffer());
  /** @type {typeof import("pyodide")} */
  const { loadPyodide } = await import(`${indexURL}pyodide.js`);
  const createPyodideModule = (await import(`${indexURL}pyodide.asm.js`)).default;
  const pyodide = await loadPyodide({ indexURL, createPyodideModule });
  pyodide.unpackArchive(await modules, "zip");
  return pyodide.pyimport("hidden_variables.api").handle_request;
}

const handler = loadHandler();

self.onmessage = async ({ data, ports: [port] }) => {
  try {
    port?.postMessage({ response: (await handler)(data) });
  } catch (error) {
    port?.postMessage({ error: String(error) });
  }
};
