import type { Browser } from "playwright-core";
import { policy, type Engine } from "../browser/chat.ts";

/** Milliseconds from writing a widget's HTML, as hosts do, to the frame after its first row exists; in a new browser context. */
export async function timeToFirstRow(
  browser: Browser,
  blankPage: string,
  html: string,
  engine: Engine,
  result: unknown,
): Promise<number> {
  const page = await browser.newPage();
  await page.goto(blankPage);
  await page.waitForTimeout(500);
  const guarded = html.replace(
    "<head>",
    `<head><meta http-equiv="Content-Security-Policy" content="${policy(engine)}">`,
  );
  const taken = await page.evaluate(draw, { html: guarded, result: JSON.stringify(result) });
  await page.close();
  return taken;
}

function draw({ html, result }: { html: string; result: string }): Promise<number> {
  const frame = document.body.appendChild(
    Object.assign(document.createElement("iframe"), { width: "760", height: "700" }),
  );
  const post = (message: object) => frame.contentWindow!.postMessage({ jsonrpc: "2.0", ...message }, "*");
  const hello = {
    protocolVersion: "2026-01-26",
    hostInfo: { name: "bench", version: "1" },
    hostCapabilities: {},
    hostContext: { locale: "en-GB" },
  };
  window.addEventListener("message", ({ data: { id, method } }) => {
    if (method === "ui/initialize") post({ id, result: hello });
    if (method === "ui/notifications/initialized")
      post({ method: "ui/notifications/tool-result", params: JSON.parse(result) });
  });
  const view = frame.contentDocument!;
  const began = performance.now();
  view.open();
  view.write(html);
  view.close();
  return new Promise((resolve) => {
    const observer = new MutationObserver(() => {
      if (!view.querySelector("tbody tr")) return;
      observer.disconnect();
      requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - began)));
    });
    observer.observe(view, { childList: true, subtree: true });
  });
}
