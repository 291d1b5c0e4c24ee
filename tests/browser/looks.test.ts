// Every view in both themes, both languages and four sizes. The screenshots are in tests/output.
import { after, test } from "node:test";
import { startDemo } from "../support/demo.ts";
import { startServer } from "../support/server.ts";
import { openChat, startBrowser } from "./chat.ts";

const browser = await startBrowser({ after });
const looks = {
  "257-de": { width: 257, dialect: "vscode", context: { theme: "dark", locale: "de-DE" } },
  "257": { width: 257, dialect: "vscode", context: { theme: "light", locale: "en-GB" } },
  "360-de": { width: 360, dialect: "m365", context: { theme: "light", locale: "de-DE" } },
  "760": { width: 760, context: { theme: "light", locale: "en-GB", availableDisplayModes: ["inline"] } },
  full: { width: 1100, context: { theme: "dark", locale: "en-US", displayMode: "fullscreen" } },
};

for (const [look, opening] of Object.entries(looks)) {
  const open = async (t, tool, server) => {
    const chat = await openChat(
      t,
      browser,
      server ?? (await startDemo(t, { args: ["--resubmit-rate", "600"] })),
      tool,
      opening,
    );
    const press = (id) => chat.widget.locator(`[id^="${id}"]`).first().click();
    return { chat, press, inspect: (view) => chat.inspect(`${view}-${look}`) };
  };

  test(`the run table (${look})`, async (t) => {
    const { chat, press, inspect } = await open(t, "list_flow_runs");
    await chat.sees("Outlook connection has expired");
    await inspect("runs");
    await press("expand");
    await chat.sees("Start approval");
    await chat.click(/^(Run again|Erneut ausführen)$/);
    await inspect("run-detail");
    await press("handle");
    await chat.widget.locator("#note").fill("Booked by hand");
    await press("confirm");
    await chat.sees(/Handled by|Erledigt von/);
    await inspect("run-handled");
  });

  test(`a search, a run's page and a flow's (${look})`, async (t) => {
    const { chat, press, inspect } = await open(t, "list_flow_runs");
    await chat.widget.getByRole("searchbox").fill("4711");
    await chat.sees(/was searched|wurden durchsucht/);
    await inspect("search");
    await chat.widget.locator("tbody tr:has(.state .bad) a.name").first().click();
    await chat.widget.locator(".step-data .facts").first().waitFor();
    await inspect("run-page");
    await chat.widget.locator(".step-data").scrollIntoViewIfNeeded();
    await inspect("run-page-step");
    await press("flow-page");
    await chat.widget.locator("tbody tr").first().waitFor();
    await inspect("flow-page");
    await chat.widget.locator("#subject-field").scrollIntoViewIfNeeded();
    await inspect("flow-page-about");
  });

  test(`health, a plan and the activity (${look})`, async (t) => {
    const { chat, press, inspect } = await open(t, "flow_health");
    await chat.sees("ERP gateway");
    await inspect("health");
    if (look !== "full") await chat.widget.locator(".finding .expand").first().click();
    await press("mute");
    await inspect("finding");
    await chat.widget.locator("#muting-span").selectOption("4h");
    await press("confirm");
    await chat.widget.locator("#undo").waitFor();
    await inspect("muted");
    if (look !== "full") await press("details");
    await chat.sees("Daily sales report");
    await chat.widget.locator("table.flows tbody tr").first().scrollIntoViewIfNeeded();
    await inspect("health-detail");
    await press("review-rest");
    await chat.widget.locator(".effects").first().waitFor();
    await inspect("plan");
    await chat.widget.getByRole("checkbox").first().uncheck();
    await inspect("plan-ticks");
    await press("start");
    await chat.sees(/trial run failed again|Probelauf ist wieder/);
    await inspect("plan-held");
    await press("return");
    await press("activity");
    await chat.sees(/Plan started|Plan gestartet/);
    await inspect("activity");
  });

  test(`why a flow broke, did not start or waits (${look})`, async (t) => {
    const { chat, press, inspect } = await open(t, "flow_health");
    if (look !== "full") await press("details");
    await chat.click(/Look up vendor$/);
    await chat.widget.locator(".change mark").first().scrollIntoViewIfNeeded();
    await inspect("why-changed");
    await press("return");
    const finding = (flow) => chat.widget.locator(".finding", { hasText: flow });
    await finding("Book returns").scrollIntoViewIfNeeded();
    await inspect("why-findings");
    await chat.button(/Why no run|Warum keine/, finding("Book returns")).click();
    await chat.widget.locator("#compare").selectOption({ index: 1 });
    await chat.widget.locator(".change").scrollIntoViewIfNeeded();
    await inspect("why-no-run");
    await press("return");
    await chat.button(/Show run|Ausführung zeigen/, finding("Urlaubsantrag").first()).click();
    await chat.sees(/Leave for/);
    await inspect("why-waiting");
  });

  test(`the order form and orders (${look})`, async (t) => {
    const server = await startServer(t);
    const { chat, press, inspect } = await open(t, "order_office_supplies", server);
    await chat.widget.getByLabel("Toner, black").fill("4");
    await chat.widget.getByLabel("Stapler").fill("2");
    await inspect("form-articles");
    await press("next");
    await chat.widget.getByRole("combobox").selectOption("2000");
    await inspect("form-cost-center");
    await press("next");
    await inspect("form-review");
    await press("place");
    await chat.sees("PO-10001");
    await inspect("order");

    await server.call("place_order", { items: [{ sku: "PAP-A4", qty: 10 }], costCenter: "1000" });
    const list = await open(t, "list_orders", server);
    await list.press("reject");
    await list.inspect("orders");
  });
}

test("long names, markup and empty data at 257 px", async (t) => {
  const server = await startServer(t);
  const long = `<img src=x onerror=alert(1)> ${"Donaudampfschifffahrt".repeat(5)}`;
  const run = { id: "1", flow: long, status: "Unheard-of", started: "2026-03-01T08:00:00Z", error: long.repeat(3) };
  const order = {
    number: "A-1",
    status: "Rejected",
    totalCents: 1e12,
    currency: "EUR",
    items: [{ name: long, qty: 1, priceCents: 1e9 }],
  };
  for (const [name, structuredContent, text] of [
    ["runs-long", { runs: [run] }, "<img src=x"],
    ["runs-empty", { runs: [] }, "No runs match."],
    ["order-long", { order }, "<img src=x"],
    ["orders-empty", { orders: [] }, "There are no orders here."],
  ]) {
    const result = { content: [], structuredContent };
    const chat = await openChat(t, browser, server, "list_flow_runs", { width: 257, dialect: "bare", result });
    await chat.sees(text);
    await chat.inspect(name);
  }
});
