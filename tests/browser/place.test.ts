// People keep their place: through a reload, a refresh, more rows and a late answer.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { failedInvoice, failures, outage } from "../fakes/cloud/index.ts";
import { times } from "../support/data.ts";
import { bigCatalog } from "../support/files.ts";
import { pens, startOffice } from "../support/office.ts";
import { startServer } from "../support/server.ts";
import { startTenant } from "../support/tenant.ts";
import { eventually, until } from "../support/wait.ts";
import { openChat, startBrowser, type Chat } from "./chat.ts";

const browser = await startBrowser({ after });
const sideBar = { dialect: "vscode", width: 257 };

const runRows = (chat: Chat) => chat.widget.locator("tbody tr:not(.detail)");
const hasRows = (chat: Chat, count: number) => eventually(async () => assert.equal(await runRows(chat).count(), count));

for (const host of [sideBar, { ...sideBar, delivery: "stripped" }, { dialect: "m365" }, { dialect: "openai" }]) {
  test(`a reload keeps the filter, ticks, open details and an open plan (${Object.values(host)})`, async (t) => {
    const { cloud, server } = await startTenant(t);
    outage(cloud, { flows: 2 });
    const chat = await openChat(t, browser, server, "list_flow_runs", host);
    await chat.select("Status").selectOption("Failed");
    await chat.select("Flow").selectOption("Sync 002");
    await hasRows(chat, 5);
    for (const index of [0, 2]) await chat.widget.getByRole("checkbox").nth(index).check();
    await chat.click("Details");
    await chat.sees("Failing step");
    await chat.click("Resubmit 2 selected runs…");
    await chat.sees("2 runs in 1 flow");

    await chat.reload();
    await chat.sees("2 runs in 1 flow");
    assert.equal((await chat.calls("plan_resubmission")).length, host.dialect === "openai" ? 0 : 1);
    await chat.click("Return");
    await chat.reload();
    await chat.sees("Failing step");
    await hasRows(chat, 5);
    assert.equal(await chat.select("Status").inputValue(), "Failed");
    const ticks = await chat.widget.getByRole("checkbox").evaluateAll((boxes) => boxes.map((box) => box.checked));
    assert.deepEqual(ticks, [true, false, true, false, false]);
    assert.deepEqual(chat.faults, []);
  });
}

test("each widget of a chat keeps its own place, even with an equal answer", async (t) => {
  const server = await startOffice(t);
  const chat = await openChat(t, browser, server, "list_orders", sideBar);
  await chat.click("New order");
  await chat.sees("Writing pad");
  const scrollBack = await chat.scrollTo(await server.client.callTool({ name: "list_orders" }));
  await chat.sees("There are no orders here.");
  await scrollBack();
  await chat.sees("Writing pad");
});

test("Show more, Refresh and a reload keep every row, tick and open run, past 250 rows", async (t) => {
  const { cloud, server } = await startTenant(t);
  const { flow } = failedInvoice(cloud);
  times(300, (index) => flow.addRun({ minutesAgo: 100 + index }));
  const chat = await openChat(t, browser, server, "list_flow_runs", { args: { limit: 240 }, engine: "wasm" });
  await chat.widget.getByRole("checkbox").check();
  const release = await chat.delay("list_flow_runs");
  await chat.widget.locator("#more").click();
  await hasRows(chat, 240);
  release();
  await hasRows(chat, 260);

  const last = chat.widget.locator(`#${await runRows(chat).last().getAttribute("id")}`);
  await last.locator(".expand").click();
  await chat.sees("Compose");
  await chat.hasInSight(chat.widget.locator(".diagnosis"));
  await chat.widget.locator("#refresh").click();
  await chat.settled();
  await hasRows(chat, 260);
  await chat.hasInSight(chat.widget.locator(".diagnosis"));

  const saved = () => chat.widget.locator("html").evaluate(() => localStorage.Flowdesk);
  await until(async () => /"scroll_top":\d{4}/.test(await saved()));
  const [added] = times(3, () => flow.addRun({ minutesAgo: 0 }));
  await until(async () =>
    (await server.call("list_flow_runs", { flow: flow.id })).runs.some(({ id }) => id === added.id),
  );
  await chat.reload();
  await hasRows(chat, 280);
  await chat.sees("Compose");
  await until(() => chat.widget.locator(".scroller").evaluate((scroller) => scroller.scrollTop > 1000));
  assert.ok(await chat.widget.locator("input[type=checkbox]").isChecked());
});

test("a period that the chat has set can be seen and cleared", async (t) => {
  const { cloud, server } = await startTenant(t);
  const flow = cloud.addFlow({ name: "Invoices" });
  flow.addRun({ minutesAgo: 10, status: "TimedOut", actions: failures.missingApprover() });
  flow.addRun({ minutesAgo: 20, status: "Waiting" });
  flow.addRun({ minutesAgo: 300 });
  const chat = await openChat(t, browser, server, "list_flow_runs", { args: { since: "90m" } });
  await hasRows(chat, 2);
  assert.equal(await chat.select("Period").locator(":checked").textContent(), "Last 90 minutes");
  await chat.select("Period").selectOption("Any time");
  await hasRows(chat, 3);
  for (const [filter, status] of [
    ["Failed", "Timed out"],
    ["Running", "Waiting"],
  ]) {
    await chat.select("Status").selectOption(filter);
    await hasRows(chat, 1);
    await chat.sees(status, runRows(chat));
  }
});

test("a late answer replaces no other screen, and no later filter's rows", async (t) => {
  const server = await startOffice(t);
  await server.call("place_order", pens);
  const chat = await openChat(t, browser, server, "list_orders");
  await chat.click("New order");
  await chat.widget.getByLabel("Writing pad").fill("1");
  const release = await chat.delay("place_order");
  await chat.reviewFor("LAB");
  await chat.click("Place order", "Return", "Order again");
  await chat.sees("1 article · €5.00");
  release();
  await until(async () => (await chat.modelContext()).includes("PO-10002"));
  await chat.click("Next");
  await chat.sees("Which cost centre");

  const runs = await openChat(t, browser, await startServer(t), "list_flow_runs");
  const slow = Promise.withResolvers();
  await runs.page.route("**/mcp", async (route) => {
    if (!route.request().postData()?.includes('"status":"Failed"')) return route.fallback();
    await slow.promise;
    await route.continue();
  });
  await runs.select("Status").selectOption("Failed");
  await runs.select("Status").selectOption("Running");
  await hasRows(runs, 14);
  const late = runs.page.waitForResponse((response) => response.request().postData()?.includes('"status":"Failed"'));
  slow.resolve();
  await (await late).finished();
  await runs.click("Details");
  await runs.widget.locator(".diagnosis").waitFor();
  await hasRows(runs, 14);
});

test("a prefilled article is in sight in the side bar", async (t) => {
  const server = await startOffice(t, { catalog: bigCatalog(15) });
  const { sku, name } = (await server.call("order_office_supplies")).catalog.at(-1);
  const chat = await openChat(t, browser, server, "order_office_supplies", {
    ...sideBar,
    args: { items: [{ sku, qty: 3 }] },
  });
  await chat.hasInSight(chat.widget.getByLabel(name));
  assert.equal(await chat.widget.getByLabel(name).inputValue(), "3");
});
