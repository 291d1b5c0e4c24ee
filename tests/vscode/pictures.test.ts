// Takes the README's pictures of the demo, and fails if a card does not stand whole in its picture.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { startBrowser } from "../browser/chat.ts";
import { writeFile } from "../support/files.ts";
import { tempDir } from "../support/scope.ts";
import { startServer } from "../support/server.ts";
import { openVsCode } from "./chat-view.ts";

// One font on every machine, and nearer to what Windows shows than a bare Linux's.
process.env.FONTCONFIG_FILE = writeFile(
  { after },
  "fonts.conf",
  `<fontconfig><dir>${process.env.PICTURE_FONT}</dir><cachedir>${tempDir({ after })}</cachedir></fontconfig>`,
);
const browser = await startBrowser({ after });

test("the README's pictures show whole cards", async (t) => {
  const server = await startServer(t, { readsDemo: true });
  await server.loaded("flow_health");
  const chat = await openVsCode(
    t,
    browser,
    { type: "http", url: server.url },
    { theme: "Light 2026", height: 1010, scale: 1.5 },
  );
  await chat.widenTo(420);

  const photograph = async (name, app) => {
    await app.settled();
    await chat.showsWhole(app);
    assert.equal(await app.widget.locator("html").evaluate((root) => root.scrollWidth - root.clientWidth), 0);
    await chat.photograph(name);
    await chat.startAnew();
  };

  const runs = await chat.ask("Show my latest flow runs", { tool: "list_flow_runs" });
  await runs.hasInSight(runs.button("Run again", runs.row("Invoice 4711, Fabrikam")));
  await photograph("runs", runs);

  const health = await chat.ask("How are my flows doing?", { tool: "flow_health" });
  await health.hasInSight(health.button(/^Resubmit \d+ runs…/));
  await photograph("health", health);

  const items = [
    { sku: "PAP-A4", qty: 3 },
    { sku: "TON-BLK", qty: 1 },
  ];
  const order = await chat.ask("Order 3 packs of paper and a toner", {
    tool: "order_office_supplies",
    args: { items },
  });
  await order.sees("2 articles · €96.37");
  await photograph("order", order);
});
