// Runs in the browser: a chat that holds one widget, with the official MCP client and AppBridge.
import { Client, StreamableHTTPClientTransport, type CallToolResult } from "@modelcontextprotocol/client";
import { AppBridge, PostMessageTransport, type McpUiHostContext } from "@modelcontextprotocol/ext-apps/app-bridge";

export interface Showing {
  /**
   * `vscode` and `m365` are MCP Apps as those hosts were seen or documented to speak it; `bare` passes on no request.
   */
  dialect: "mcp-apps" | "vscode" | "m365" | "openai" | "bare";
  frameUrl: string;
  input: Record<string, unknown>;
  result: CallToolResult;
  context: McpUiHostContext;
  /** How the first result arrives. */
  delivery: "normal" | "early" | "stripped" | "cancelled" | "lost";
}

export interface Message {
  method?: string;
  params?: Record<string, unknown>;
}

const client = new Client({ name: "chat", version: "1" });
let frame = document.createElement("iframe");
let bridge: AppBridge | undefined;
let widgetState: unknown = null;

const VS_CODE_MAX_HEIGHT = 675;

function resize(height = 0): void {
  frame.style.height = `${chat.showing?.dialect === "vscode" ? Math.min(height, VS_CODE_MAX_HEIGHT) : height}px`;
}

function tellModel(text: string): Record<string, never> {
  chat.modelContext = text;
  return {};
}

function newBridge({ dialect, context }: Showing): AppBridge {
  const info = { name: dialect, version: "1" };
  if (dialect === "bare") return new AppBridge(null, info, {}, { hostContext: context });
  const { theme, locale } = context;
  const contexts: Record<string, McpUiHostContext> = {
    m365: { theme, locale, displayMode: "inline", viewport: { maxHeight: 560 } },
    vscode: { availableDisplayModes: ["inline"], containerDimensions: { maxHeight: VS_CODE_MAX_HEIGHT }, ...context },
  };
  const hostContext = contexts[dialect] ?? { availableDisplayModes: ["inline", "fullscreen"], ...context };
  const made = new AppBridge(client, info, { serverTools: {}, serverResources: {}, openLinks: {} }, { hostContext });
  // In VS Code the person cancels the link's dialog, and a message takes the place of what was attached to the input.
  made.onopenlink = async () => ({ isError: dialect === "vscode" });
  made.onmessage = async () => (dialect === "vscode" ? tellModel("") : {});
  made.onupdatemodelcontext = async ({ content }) => tellModel(JSON.stringify(content));
  made.onrequestdisplaymode = async ({ mode }) => ({ mode });
  return made;
}

async function connectMcpApps(showing: Showing, view: Window): Promise<void> {
  const { input, result, delivery } = showing;
  const made = (bridge = newBridge(showing));
  made.onsizechange = ({ height }) => resize(height);
  made.oninitialized = async () => {
    await made.sendToolInput({ arguments: input });
    if (delivery === "normal") await made.sendToolResult(result);
    if (delivery === "stripped") await made.sendToolResult({ content: result.content });
    if (delivery === "cancelled") await made.sendToolCancelled({ reason: "stopped by the user" });
  };
  await made.connect(new PostMessageTransport(view, view));
}

const openai: Record<string, (...values: never[]) => unknown> = {
  callTool: (name: string, args: Record<string, unknown>) => client.callTool({ name, arguments: args }),
  notifyIntrinsicHeight: resize,
  setWidgetState: (state: unknown) => void (widgetState = state),
  requestDisplayMode: (request: unknown) => request,
  sendFollowUpMessage: () => {},
  openExternal: () => {},
};

const chat = {
  /** Everything that the widget has posted, in order. */
  messages: [] as Message[],
  /** What the model would get with its next turn. */
  modelContext: "",
  showing: undefined as Showing | undefined,

  connect(url: string, token?: string): Promise<void> {
    const requestInit = token ? { headers: { authorization: `Bearer ${token}` } } : {};
    return client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit }));
  },

  /** Mounts the widget anew, as VS Code does whenever its row scrolls back into view. */
  async show(showing: Showing): Promise<void> {
    await bridge?.close();
    chat.showing = showing;
    frame = Object.assign(document.createElement("iframe"), { title: "Widget" });
    // Without its own origin the frame has no localStorage, so only the host's widget state can keep a basket.
    frame.sandbox.value =
      showing.dialect === "openai" ? "allow-scripts" : "allow-scripts allow-same-origin allow-forms";
    const { input: toolInput, result, context } = showing;
    frame.name = JSON.stringify({
      ...context,
      toolInput,
      toolOutput: result.structuredContent,
      widgetState,
      functions: Object.keys(openai),
    });
    document.documentElement.style.colorScheme = context.theme ?? "light";
    document.querySelector("main")!.replaceChildren(frame);
    frame.src = showing.frameUrl;
    if (showing.dialect !== "openai") await connectMcpApps(showing, frame.contentWindow!);
  },

  post: (message: unknown) => frame.contentWindow!.postMessage(message, "*"),
  changeContext: (context: McpUiHostContext) => bridge!.sendHostContextChange(context),
  tearDown: () => bridge!.teardownResource({}),
};

window.addEventListener("message", async ({ source, data, ports }) => {
  if (source !== frame.contentWindow) return;
  if (data === "marker") return ports[0].postMessage("arrived");
  chat.messages.push(data);
  if (data.method === "ui/initialize" && chat.showing?.delivery === "early") {
    chat.post({ jsonrpc: "2.0", method: "ui/notifications/tool-result", params: chat.showing.result });
  }
  if (!data.openai) return;
  const answer = await Promise.resolve(openai[data.openai](...(data.values as never[]))).then(
    (value) => ({ value }),
    (error) => ({ error: String(error) }),
  );
  // A frame that has been replaced meanwhile must not have its answer given to the next.
  (source as Window).postMessage({ answers: data.call, ...answer }, "*");
});

declare global {
  interface Window {
    chat: typeof chat;
  }
}
window.chat = chat;
