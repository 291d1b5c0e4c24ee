// What the widget takes with a table of 250 rows, in the `js` engine.
// An argument names another build of the widget to measure.
import { readFileSync } from "node:fs";
import { openChat, startBrowser } from "../browser/chat.ts";
import { outage, startCloud } from "../fakes/cloud/index.ts";
import { withScope } from "../support/scope.ts";
import { startServer } from "../support/server.ts";
import { inTurn, median, row } from "./measure.ts";

/** Timed in the page, since the driver's search for a button takes long among 250 rows. */
async function openRow(button: HTMLElement): Promise<number> {
  const frame = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  const began = performance.now();
  button.click();
  do await frame();
  while (!document.querySelector(".detail"));
  const taken = performance.now() - began;
  while (!document.querySelector(".diagnosis")) await frame();
  document.getElementById(button.id)!.click();
  while (document.querySelector(".detail")) await frame();
  return taken;
}

await withScope(async (scope) => {
  const cloud = await startCloud(scope);
  outage(cloud, { successesEach: 245 });
  const server = await startServer(scope, { using: [cloud] });
  const [args, html] = [{ limit: 250 }, process.argv[2] && readFileSync(process.argv[2], "utf8")];
  await server.client.callTool({ name: "flow_health" });
  const chat = await openChat(scope, await startBrowser(scope), server, "list_flow_runs", { args, html });
  const buttons = chat.widget.locator("[id^=expand]");
  await buttons.nth(249).waitFor();
  await chat.widget.getByText("ActionFailed").last().waitFor({ state: "detached" });
  const times = await inTurn(15, async (index) => {
    await chat.page.waitForTimeout(300);
    return buttons.nth(index).evaluate(openRow);
  });
  row("Milliseconds", "First", "Median of 15");
  row("Opening one of 250 rows", times[0], median(times));
});
