import type { Browser } from "playwright-core";
import { policy, type Engine } from "../browser/chat.ts";

/**
 * Milliseconds from writing a widget's HTML, as hosts do, to the frame after its first row exists; in a new browser context.
 * With `clicks`, those from a click on that row 20 ms later, while others are being drawn, to the frame with its detail.
 */
export async function timeDrawing(
  browser: Browser,
  blankPage: string,
  html: string,
  engine: Engine,
  result: unknown,
  clicks = false,
): Promise<number> {
  const page = await browser.newPage();
  await page.goto(blankPage);
  await page.waitForTimeout(500);
  const guarded = html.replace(
    "<head>",
    `<head><meta http-equiv="Content-Security-Policy" content="${policy(engine)}">`,
  );
  const taken = await page.evaluate(draw, { html: guarded, result: JSON.stringify(result), clicks });
  await page.close();
  return taken;
}

async function draw({ html, result, clicks }: { html: string; result: string; clicks: boolean }): Promise<number> {
  const frame = document.body.appendChild(
    Object.assign(document.createElement("iframe"), { width: "760", height: "700" }),
  );
  const post = (message: object) => frame.contentWindow!.postMessage({ jsonrpc: "2.0", ...message }, "*");
  const hello = {
    protocolVersion: "2026-01-26",
    hostInfo: { name: "bench", version: "1" },
    hostCapabilities: clicks ? { serverTools: {} } : {},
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
  const frameWith = (selector: string) =>
    new Promise((resolve) => {
      const observer = new MutationObserver(() => {
        if (!view.querySelector(selector)) return;
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(resolve));
      });
      observer.observe(view, { childList: true, subtree: true });
    });
  await frameWith("tbody tr");
  if (!clicks) return performance.now() - began;
  const clicked = performance.now() + 20;
  setTimeout(() => view.querySelector<HTMLElement>("[id^=expand]")!.click(), 20);
  await frameWith(".detail");
  return performance.now() - clicked;
}
