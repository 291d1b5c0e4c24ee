// A small MCP Apps host, so that a newcomer sees the widget without installing one.

/** @typedef {{ name?: string, url?: string, mode?: string, height?: number, state?: unknown, content?: { text?: string }[] }} Params */
/** @typedef {{ result?: object, viewState?: unknown }} Shown */

const WIDGET = "ui://flow-runs/mcp-app.html";
const POLICY = `<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:">`;

/** @param {string} id */
const element = (id) =>
  /** @type {HTMLElement} */ (document.getElementById(id));
/** @param {string} id */
const choice = (id) => /** @type {HTMLSelectElement} */ (element(id));

let frame = document.createElement("iframe");

/**
 * What a chat would keep through a reload.
 * @type {Shown & { tool?: string, baskets?: Record<string, Shown | undefined>, theme?: string, locale?: string }}
 */
const kept = JSON.parse(sessionStorage.getItem("preview") ?? "{}");

/** @param {typeof kept} changes */
function keep(changes) {
  sessionStorage.setItem(
    "preview",
    JSON.stringify(Object.assign(kept, changes)),
  );
  return {};
}

/**
 * @param {string} method
 * @param {object} params
 */
async function server(method, params) {
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method, params });
  const response = await fetch("/mcp", {
    method: "POST",
    headers: { "content-type": "application/json" },
    body,
  });
  const answer = await response.json();
  if (answer.error) throw new Error(answer.error.message);
  return answer.result;
}

/** @param {object} message */
const post = (message) =>
  frame.contentWindow?.postMessage({ jsonrpc: "2.0", ...message }, "*");

/** @param {Params} params */
function tell({ content = [] }) {
  element("told").textContent = content.map((block) => block.text).join("\n");
  return {};
}

function context() {
  document.documentElement.style.colorScheme = choice("theme").value;
  return {
    theme: choice("theme").value,
    locale: choice("locale").value,
    displayMode: document.body.className || "inline",
    availableDisplayModes: ["inline", "fullscreen"],
  };
}

/** @type {Record<string, (params: Params) => unknown>} */
const handlers = {
  "ui/initialize": () => ({
    protocolVersion: "2026-01-26",
    hostInfo: { name: "Flowdesk preview", version: "1" },
    hostCapabilities: {
      serverTools: {},
      openLinks: {},
      viewState: { maxBytes: 262144 },
    },
    hostContext: { ...context(), viewState: kept.viewState },
  }),
  "ui/notifications/initialized": () =>
    post({ method: "ui/notifications/tool-result", params: kept.result }),
  "ui/notifications/size-changed": ({ height }) =>
    (frame.style.height = `${height}px`),
  "tools/call": (params) => server("tools/call", params),
  "ui/set-view-state": ({ state }) => keep({ viewState: state }),
  "ui/update-model-context": tell,
  "ui/message": (params) => {
    element("chat").setAttribute("open", "");
    return tell(params);
  },
  "ui/open-link": ({ url }) => {
    if (!url?.startsWith("https://")) return { isError: true };
    window.open(url, "_blank", "noopener");
    return {};
  },
  "ui/request-display-mode": ({ mode = "inline" }) => {
    document.body.className = mode;
    return { mode };
  },
};

window.addEventListener(
  "message",
  async ({ source, data: { id, method, params } }) => {
    if (source !== frame.contentWindow || !method) return;
    const answer = Object.hasOwn(handlers, method)
      ? await (async () => ({
          result: await handlers[method](params),
        }))().catch((/** @type {Error} */ error) => ({
          error: { code: -32603, message: error.message },
        }))
      : { error: { code: -32601, message: "Method not found" } };
    if (id !== undefined) post({ id, ...answer });
  },
);

const buttons = [...document.querySelectorAll("button")];

/**
 * @param {HTMLButtonElement} chosen
 * @param {Shown} [earlier] In place of a new call.
 */
async function show(chosen, earlier) {
  const { tool } = chosen.dataset;
  for (const button of buttons) button.ariaPressed = String(button === chosen);
  try {
    const [called, { contents }] = await Promise.all([
      earlier?.result ?? server("tools/call", { name: tool, arguments: {} }),
      server("resources/read", { uri: WIDGET }),
    ]);
    if (chosen.ariaPressed !== "true") return;
    keep({ tool, result: called, viewState: earlier?.viewState });
    tell(called);
    frame = Object.assign(document.createElement("iframe"), {
      title: "Flowdesk",
    });
    frame.sandbox.add("allow-scripts");
    frame.srcdoc = contents[0].text.replace("<head>", `<head>${POLICY}`);
    element("stage").replaceChildren(frame);
  } catch {
    element("stage").textContent =
      "Flowdesk could not be reached. Start it again, then reload this page.";
  }
}

/**
 * A view with an unfinished basket is taken up again, as a chat would keep it further up.
 * @param {HTMLButtonElement} button
 */
function visit(button) {
  const { tool = "", result, viewState } = kept;
  const hasBasket = Object.keys(viewState ?? {}).some((key) =>
    key.startsWith("draft-"),
  );
  const left = hasBasket ? { result, viewState } : undefined;
  keep({ baskets: { ...kept.baskets, [tool]: left } });
  return show(button, kept.baskets?.[button.dataset.tool ?? ""]);
}

for (const button of buttons) button.onclick = () => visit(button);
if (matchMedia("(prefers-color-scheme: dark)").matches)
  choice("theme").value = "dark";
for (const id of /** @type {const} */ (["theme", "locale"])) {
  choice(id).value = kept[id] ?? choice(id).value;
  choice(id).onchange = () => {
    keep({ [id]: choice(id).value });
    post({
      method: "ui/notifications/host-context-changed",
      params: context(),
    });
  };
}
context();
void show(
  buttons.find((button) => button.dataset.tool === kept.tool) ?? buttons[0],
  kept,
);
