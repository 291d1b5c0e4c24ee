// Drives Chromium: a chat page on one origin, the widget on another, under a host's policy.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { request as httpRequest } from "node:http";
import { join } from "node:path";
import { pipeline } from "node:stream";
import type { CallToolResult } from "@modelcontextprotocol/client";
import axe from "axe-core";
import { buildSync } from "esbuild";
import { chromium, type Browser, type FrameLocator, type Locator, type Page, type Route } from "playwright-core";
import type { Json } from "../support/data.ts";
import { listen } from "../support/http.ts";
import { repository, type Scope } from "../support/scope.ts";
import type { Args, User } from "../support/user.ts";
import { eventually } from "../support/wait.ts";
import type { Message, Showing } from "./hosts/page.ts";

export type Engine = "js" | "wasm";
export const engines: Engine[] = ["js", "wasm"];

/** The default policy of MCP Apps, which forbids WebAssembly, or the same with that allowed. */
export function policy(engine: Engine): string {
  const scripts = `script-src 'self' 'unsafe-inline'${engine === "wasm" ? " 'wasm-unsafe-eval'" : ""}`;
  return `default-src 'none'; ${scripts}; style-src 'self' 'unsafe-inline'; img-src 'self' data:; connect-src 'none'`;
}

function bundle(name: string): string {
  const options = { entryPoints: [join(import.meta.dirname, "hosts", name)], bundle: true, minify: true };
  return buildSync({ ...options, write: false }).outputFiles[0].text;
}

const scripts = { page: bundle("page.ts"), openai: bundle("openai.ts") };

/** Preferred, because the whole browser also loads a toolbar for each page, at nearly twice the processor time. */
const headlessShell = "/usr/bin/chromium-headless-shell";

export async function startBrowser(scope: Scope): Promise<Browser> {
  const executablePath = process.env.CHROMIUM ?? (existsSync(headlessShell) ? headlessShell : "/usr/bin/chromium");
  const browser = await chromium.launch({
    executablePath,
    ignoreDefaultArgs: ["--hide-scrollbars"],
    args: ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"],
  });
  scope.after(() => browser.close());
  return browser;
}

export interface Opening extends Partial<Pick<Showing, "dialect" | "context" | "delivery">> {
  /** Default: `js`, under the strict policy. */
  engine?: Engine;
  args?: Args;
  /** In place of calling the tool. */
  result?: CallToolResult;
  /** In place of the server's widget. */
  html?: string;
  width?: number;
  /** No call of the widget gets an answer. */
  holdsCalls?: boolean;
  /** The bearer token with which the chat calls the server. */
  token?: string;
}

export class Chat {
  readonly page: Page;
  readonly widget: FrameLocator;
  /** Uncaught errors, and requests that the widget made. */
  readonly faults: string[] = [];

  constructor(page: Page) {
    this.page = page;
    this.widget = page.frameLocator("iframe");
    page.on("pageerror", (error) => this.faults.push(error.message));
    page.on("request", (request) => {
      if (request.frame().parentFrame() && !request.isNavigationRequest()) this.faults.push(request.url());
    });
  }

  button(name: string | RegExp, within: Locator | FrameLocator = this.widget): Locator {
    return within.getByRole("button", { name, exact: true });
  }

  async click(...names: (string | RegExp)[]): Promise<void> {
    for (const name of names) await this.button(name).first().click();
  }

  row(text: string): Locator {
    return this.widget.locator("tbody tr", { hasText: text }).first();
  }

  sees(text: string | RegExp, within: Locator | FrameLocator = this.widget): Promise<void> {
    return within.getByText(text).filter({ visible: true }).first().waitFor();
  }

  /** Waits until the screen's read has ended. */
  settled(): Promise<void> {
    return this.widget.locator("#refresh:not([aria-busy])").waitFor();
  }

  /** From an order form's first step to its last. */
  async reviewFor(costCenter: string): Promise<void> {
    await this.click("Next");
    await this.select("Cost centre").selectOption(costCenter);
    await this.click("Next");
    await this.settled();
  }

  engine(): Promise<string | null> {
    return this.widget.locator("html[data-engine]").getAttribute("data-engine");
  }

  focused(): Promise<string> {
    return this.widget.locator(":focus").evaluate((element) => element.ariaLabel ?? element.textContent ?? "");
  }

  /** Waits until the host has all that the widget has posted. Messages keep their order, so a marker tells. */
  async #delivered(): Promise<void> {
    await this.widget.locator("html[data-engine]").evaluate(
      () =>
        new Promise((resolve) => {
          const { port1, port2 } = new MessageChannel();
          port1.onmessage = () => resolve(null);
          parent.postMessage("marker", "*", [port2]);
        }),
    );
  }

  async reload(): Promise<void> {
    await this.#delivered();
    await this.page.evaluate(() => window.chat.show(window.chat.showing!));
  }

  /** Hands over a result whose delivery was `lost`. */
  async deliverResult(): Promise<void> {
    await this.page.evaluate(() =>
      window.chat.post({ jsonrpc: "2.0", method: "ui/notifications/tool-result", params: window.chat.showing?.result }),
    );
  }

  /** Shows another answer of the same server in the place of this one. Gives the way back. */
  async scrollTo(result: unknown, input?: Args): Promise<() => Promise<void>> {
    const show = async (showing: string) => {
      await this.#delivered();
      await this.page.evaluate((json) => window.chat.show(JSON.parse(json)), showing);
    };
    const before = await this.page.evaluate(() => JSON.stringify(window.chat.showing));
    await show(JSON.stringify({ ...JSON.parse(before), result, ...(input && { input }) }));
    return () => show(before);
  }

  async modelContext(): Promise<string> {
    await this.#delivered();
    return this.page.evaluate(() => window.chat.modelContext);
  }

  select(label: string): Locator {
    return this.widget.getByRole("combobox", { name: label, exact: true });
  }

  /** Waits until the whole element can be seen without scrolling. */
  hasInSight(element: Locator): Promise<void> {
    const shareInSight = (target: Element) =>
      new Promise<number>((resolve) =>
        new IntersectionObserver(([entry]) => resolve(entry.intersectionRatio)).observe(target),
      );
    return eventually(async () => assert.ok((await element.evaluate(shareInSight)) > 0.98, `${element} is cut off`));
  }

  /** Holds back the calls of a tool until the function that this gives is called. */
  async delay(tool: string): Promise<() => void> {
    const released = Promise.withResolvers<void>();
    await this.#intercept(tool, (route) => released.promise.then(() => route.fallback()));
    return released.resolve;
  }

  /** Lets the calls of a tool reach the server, but holds back their answers in the same way. */
  async delayAnswerOf(tool: string): Promise<() => void> {
    const released = Promise.withResolvers<void>();
    await this.#intercept(tool, async (route) => {
      const response = await route.fetch();
      await released.promise;
      await route.fulfill({ response });
    });
    return released.resolve;
  }

  /** Lets no call of a tool reach the server until the function that this gives is called. */
  async block(tool: string): Promise<() => void> {
    let isBlocked = true;
    await this.#intercept(tool, (route) => (isBlocked ? route.abort() : route.fallback()));
    return () => void (isBlocked = false);
  }

  async #intercept(tool: string, handle: (route: Route) => Promise<void>): Promise<void> {
    await this.page.route("**/mcp", (route) =>
      route.request().postData()?.includes(`"name":"${tool}"`) ? handle(route) : route.fallback(),
    );
  }

  async messages(): Promise<Message[]> {
    await this.#delivered();
    return this.page.evaluate(() => window.chat.messages);
  }

  /** The parameters of each message with this method. */
  async sent(method: string): Promise<Json[]> {
    return (await this.messages()).filter((message) => message.method === method).map((message) => message.params);
  }

  async calls(tool: string): Promise<Json[]> {
    return (await this.sent("tools/call")).filter(({ name }) => name === tool).map((call) => call.arguments);
  }

  /** The frame's height, once the host has given it the height of its content. */
  height(): Promise<number> {
    return eventually(async () => {
      assert.equal(await this.widget.locator("table[aria-busy]").count(), 0);
      const content = await this.widget
        .locator("html")
        .evaluate((root) => Math.ceil(root.getBoundingClientRect().height));
      assert.equal((await this.page.locator("iframe").boundingBox())?.height, content);
      return content;
    });
  }

  /** Lets the next call of a tool reach the server, but loses its answer. */
  async loseAnswerOf(tool: string): Promise<void> {
    let isLost = false;
    await this.#intercept(tool, async (route) => {
      if (isLost) return route.fallback();
      isLost = true;
      await route.fetch();
      await route.abort();
    });
  }

  /**
   * Saves a screenshot. Fails on an error, a request, a serious finding of axe-core, an overflow, a second scrollbar, or
   * a footer that is out of sight.
   */
  async inspect(name: string): Promise<void> {
    await this.height();
    await this.page
      .locator("iframe")
      .screenshot({ path: join(repository, "tests/output", `${name}.png`), animations: "disabled" });
    const frame = this.page.frames()[1];
    if (!(await frame.evaluate(() => "axe" in window))) await frame.evaluate(axe.source);
    // All rules run. `resultTypes` only spares the description of each element that passes.
    const violations = await frame.evaluate(async () => {
      const { axe: inFrame } = window as unknown as { axe: typeof axe };
      return (await inFrame.run({ preload: false, resultTypes: ["violations"] })).violations;
    });
    const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
    assert.deepEqual(
      serious.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`),
      [],
      name,
    );
    const overflowing = await frame.evaluate(() =>
      [...document.querySelectorAll("html, .card, .scroller")]
        .filter((box) => box.scrollWidth > box.clientWidth)
        .map((box) => box.className),
    );
    assert.deepEqual(overflowing, [], `${name} scrolls sideways`);
    const scrolling = await frame.evaluate(() =>
      [...document.querySelectorAll("*")]
        .filter((box) => box === document.documentElement || /auto|scroll/.test(getComputedStyle(box).overflowY))
        .filter((box) => box.scrollHeight > box.clientHeight + 1)
        .map((box) => box.className),
    );
    assert.deepEqual(scrolling.slice(1), [], `${name} has several scrollbars`);
    if ((await frame.getAttribute("html", "data-display-mode")) !== "fullscreen") {
      for (const button of await this.widget.locator("footer button").all()) await this.hasInSight(button);
    }
    assert.deepEqual(this.faults, []);
  }
}

/** Calls a tool as the model would, and shows its widget. */
export async function openChat(
  scope: Scope,
  browser: Browser,
  server: User & { url: string },
  tool: string,
  opening: Opening = {},
): Promise<Chat> {
  const { engine = "js", dialect = "mcp-apps", delivery = "normal", args: input = {}, width = 760 } = opening;
  const context = { theme: "light" as const, locale: "en-GB", ...opening.context };
  const result = opening.result ?? ((await server.client.callTool({ name: tool, arguments: input })) as CallToolResult);
  let html = opening.html ?? (await widgetOf(server, tool, dialect));
  if (dialect === "openai") html = html.replace("<head>", () => `<head><script>${scripts.openai}</script>`);

  const frameUrl = await listen(scope, (_, response) => {
    response.writeHead(200, { "content-type": "text/html", "content-security-policy": policy(engine) }).end(html);
  });
  const chatUrl = await listen(scope, (request, response) => {
    // As in a real host, the calls reach the server from a program, and not from a page with an origin of its own.
    if (request.url === "/mcp") {
      const headers = { ...request.headers };
      delete headers.origin;
      const relayed = httpRequest(server.url, { method: request.method, headers, agent: false }, (answer) =>
        pipeline(answer, response.writeHead(answer.statusCode!, answer.headers), () => {}),
      );
      return request.pipe(relayed.on("error", () => response.destroy()));
    }
    if (request.url === "/chat.js")
      return response.writeHead(200, { "content-type": "text/javascript" }).end(scripts.page);
    const style = "body{margin:0}iframe{display:block;width:100%;height:100px;border:0}";
    response
      .writeHead(200, { "content-type": "text/html" })
      .end(`<!doctype html><style>${style}</style><main></main><script src=/chat.js></script>`);
  });
  const page = await browser.newPage({ viewport: { width, height: 900 }, timezoneId: "Europe/Berlin" });
  scope.after(() => page.close());
  page.setDefaultTimeout(Number(process.env.PATIENCE_MS ?? 150_000));
  const chat = new Chat(page);
  await page.goto(chatUrl);
  const connecting = { url: `${chatUrl}/mcp`, token: opening.token };
  await page.evaluate(({ url, token }) => window.chat.connect(url, token), connecting);
  if (opening.holdsCalls) await page.route("**/mcp", () => {});
  const showing: Showing = { dialect, frameUrl, input, result, context, delivery };
  await page.evaluate((json) => window.chat.show(JSON.parse(json)), JSON.stringify(showing));
  return chat;
}

async function widgetOf({ client }: User, name: string, dialect: Showing["dialect"]): Promise<string> {
  const meta: Json = (await client.listTools()).tools.find((tool) => tool.name === name)?._meta;
  const { contents } = await client.readResource({
    uri: dialect === "openai" ? meta["openai/outputTemplate"] : meta.ui.resourceUri,
  });
  return "text" in contents[0] ? contents[0].text : assert.fail("the widget is not text");
}
