// Drives VS Code's chat view as a person would.
import assert from "node:assert/strict";
import { join } from "node:path";
import type { Browser, Locator, Page } from "playwright-core";
import { Chat } from "../browser/chat.ts";
import { repository, type Scope } from "../support/scope.ts";
import { eventually, until } from "../support/wait.ts";
import { startCodeServer, type McpServer } from "./code-server.ts";
import { startDeadEnd } from "./dead-end.ts";
import { startModel, type Model, type Move } from "./model.ts";

const patienceMs = Number(process.env.PATIENCE_MS ?? 180_000);

/** One answer's widget, with those helpers of the browser tests that need nothing of their host. */
export type App = Pick<
  Chat,
  "widget" | "button" | "click" | "row" | "sees" | "select" | "settled" | "reviewFor" | "engine" | "hasInSight"
> & { frame: Locator };

export class ChatView {
  readonly page: Page;
  readonly model: Model;
  readonly #view: Locator;
  readonly #list: Locator;
  /** What VS Code or a widget tried, in vain, to load from another machine. */
  readonly outsideRequests: string[] = [];

  constructor(page: Page, model: Model) {
    this.page = page;
    this.model = model;
    this.#view = page.locator(".part.auxiliarybar");
    this.#list = this.#view.locator(".interactive-list");
    page.on("request", (request) => {
      if (/^https?:\/\/(?!127\.0\.0\.1:)/.test(request.url())) this.outsideRequests.push(request.url());
    });
  }

  /** Sends a prompt, which the model answers with `move`, and waits for the answer's end. */
  async ask(prompt: string, move: Move): Promise<App> {
    const app = await this.send(prompt, move);
    const turn = this.model.turns.length - 1;
    const answer = this.#answer(turn).locator(".interactive-response:not(.chat-response-loading)");
    await answer.waitFor();
    if (move.tool && !this.model.turns[turn].result)
      assert.fail(`the model got no result: ${await answer.innerText()}`);
    return app;
  }

  /** The same without waiting, for an answer that needs the person's permission. */
  async send(prompt: string, move: Move): Promise<App> {
    const turn = this.model.turns.length;
    this.model.nextMove = move;
    await this.#view.locator(".interactive-input-part .monaco-editor").click();
    await this.page.keyboard.insertText(prompt);
    await this.#view.getByRole("button", { name: /^Send/, disabled: false }).waitFor();
    await this.page.keyboard.press("Enter");
    await until(() => this.model.turns[turn], patienceMs);
    const frame = this.#answer(turn).locator("iframe.webview");
    return Object.assign(new Chat(this.page), { frame, widget: frame.contentFrame().frameLocator("#active-frame") });
  }

  /** The list's rows are prompts and answers in turn. Only those in view exist. */
  #answer(turn: number): Locator {
    return this.#list.locator(`.monaco-list-row.response[data-index="${2 * turn + 1}"]`);
  }

  /** Turns the mouse wheel beside the widgets, which would scroll themselves. */
  async scrollToTop(): Promise<void> {
    const first = this.#list.locator('.monaco-list-rows > [data-index="0"]');
    await eventually(async () => {
      const list = (await this.#list.boundingBox())!;
      await this.page.mouse.move(list.x + 8, list.y + list.height / 2);
      await this.page.mouse.wheel(0, -500);
      assert.ok((await first.isVisible()) && (await first.boundingBox())!.y >= list.y, "the chat is not at its top");
    }, patienceMs);
  }

  /** Waits until no part of a widget is under the prompt, which sticks to the top, or under the input. */
  showsWhole(app: App): Promise<void> {
    return eventually(async () => {
      const prompt = (await this.#list.locator(".monaco-list-row.request").last().boundingBox())!;
      const [list, frame] = [(await this.#list.boundingBox())!, (await app.frame.boundingBox())!];
      const content = await app.widget.locator("html").evaluate((root) => root.getBoundingClientRect().height);
      assert.equal(frame.height, Math.ceil(content));
      assert.ok(frame.y >= prompt.y + prompt.height, "the widget's top is covered");
      assert.ok(frame.y + frame.height <= list.y + list.height, "the widget's bottom is covered");
    });
  }

  async startAnew(): Promise<void> {
    await this.#view
      .getByRole("button", { name: /^New Chat/ })
      .first()
      .click();
    await this.#answer(0).waitFor({ state: "hidden" });
    this.model.turns = [];
  }

  /** Drags the side bar's edge. */
  async widenTo(width: number): Promise<void> {
    const box = (await this.#view.boundingBox())!;
    const y = box.y + box.height / 2;
    await this.page.mouse.move(box.x - 2, y);
    await this.page.mouse.down();
    await this.page.mouse.move(box.x - 2 - (width - box.width), y, { steps: 4 });
    await this.page.mouse.up();
    await eventually(async () => assert.equal((await this.#view.boundingBox())!.width, width));
  }

  /** Saves the chat view as `tests/output/vs-code-NAME.png`. */
  async photograph(name: string): Promise<void> {
    await this.page.mouse.move(0, 0);
    await this.#list.locator(".scrollbar.vertical.visible").waitFor({ state: "detached" });
    await this.#view.screenshot({
      path: join(repository, "tests/output", `vs-code-${name}.png`),
      animations: "disabled",
    });
  }
}

export interface Opening {
  theme?: string;
  height?: number;
  /** Device pixels for each CSS pixel. */
  scale?: number;
}

/** Starts a VS Code that has never run before, and waits until its chat can take a prompt. */
export async function openVsCode(
  scope: Scope,
  browser: Browser,
  flowdesk: McpServer,
  { theme = "Dark 2026", height = 1080, scale = 1 }: Opening = {},
): Promise<ChatView> {
  const page = await browser.newPage({
    viewport: { width: 1440, height },
    deviceScaleFactor: scale,
    locale: "en-GB",
    timezoneId: "Europe/Berlin",
  });
  scope.after(() => page.close());
  page.setDefaultTimeout(patienceMs);
  const chat = new ChatView(page, await startModel(scope));
  const proxyUrl = await startDeadEnd(scope, chat.outsideRequests);
  await page.goto(await startCodeServer(scope, { flowdesk, modelUrl: chat.model.url, proxyUrl, theme }));
  await page.getByRole("button", { name: "Models, Scripted model" }).waitFor();
  return chat;
}
