// What a person does in the widget, beyond the main journeys.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { failedInvoice, outage, replies } from "../fakes/cloud/index.ts";
import { bigCatalog, writeFile } from "../support/files.ts";
import { desk, pens, startOffice } from "../support/office.ts";
import { unhurried } from "../support/plans.ts";
import { startServer } from "../support/server.ts";
import { startTenant } from "../support/tenant.ts";
import { eventually, until } from "../support/wait.ts";
import { openChat, startBrowser } from "./chat.ts";

const browser = await startBrowser({ after });

test("the table shows more, filters, changes environment, and cancels a run", async (t) => {
  const chat = await openChat(t, browser, await startServer(t), "list_flow_runs");
  const rows = (count) => eventually(async () => assert.equal(await chat.widget.locator("tbody tr").count(), count));
  await chat.click("Show more");
  await rows(40);
  await chat.widget.getByLabel("Status", { exact: true }).selectOption("Running");
  await rows(14);
  await chat.button("Cancel run", chat.row("Urlaubsantrag")).click();
  await chat.click("Confirm");
  await chat.sees("Cancelled", chat.row("Urlaubsantrag"));
  await chat.widget.getByLabel("Environment").selectOption("Demo sandbox");
  await chat.sees("No runs match.");
});

test("a run is resubmitted by keyboard, and the focus is never lost", async (t) => {
  const { cloud, server } = await startTenant(t);
  const { flow, failed } = failedInvoice(cloud);
  flow.rerun = { status: "Running" };
  const chat = await openChat(t, browser, server, "list_flow_runs");
  await chat.button("Run again").focus();
  for (const [key, focus] of [
    ["Enter", /^Confirm$/],
    ["Escape", /^Run again$/],
    ["Space", /^Confirm$/],
    ["Enter", /Rechnung/],
  ]) {
    await chat.page.keyboard.press(key);
    await eventually(async () => assert.match(await chat.focused(), focus));
  }
  await chat.sees("New run: Running");
  for (const next of ["Rechnung freigeben", "New run: Running", "Cancel run"]) {
    await chat.page.keyboard.press("Tab");
    assert.equal(await chat.focused(), next);
  }
  assert.deepEqual(
    cloud.resubmits.map(({ run }) => run),
    [failed],
  );
});

test("an unclear outcome is sent again only after its own question", async (t) => {
  const { cloud, server } = await startTenant(t);
  failedInvoice(cloud);
  cloud.fault({ on: "resubmit", times: 1, reply: replies.serverError() });
  const chat = await openChat(t, browser, server, "list_flow_runs");
  await chat.click("Run again", "Confirm");
  await chat.sees("No clear answer");
  await chat.reload();
  await chat.click("Send anyway");
  await chat.sees("even if the flow then runs twice");
  assert.equal(cloud.requestsTo("resubmit").length, 1);
  await chat.click("Confirm");
  await chat.sees("New run: Succeeded");
});

test("an error has a retry", async (t) => {
  const { cloud, server } = await startTenant(t);
  failedInvoice(cloud);
  const chat = await openChat(t, browser, server, "list_flow_runs");
  const mend = await chat.block("list_flow_runs");
  await chat.widget.getByLabel("Status", { exact: true }).selectOption("Succeeded");
  await chat.sees("Flowdesk could not be reached.");
  mend();
  await chat.click("Try again");
  await chat.sees("Succeeded", chat.row("Rechnung"));
});

test("chosen rows become a plan, whose held group is released", async (t) => {
  const { cloud, server } = await startTenant(t, {}, unhurried);
  outage(cloud, { flows: 1 }).flows[0].rerun = { status: "Failed" };
  const chat = await openChat(t, browser, server, "list_flow_runs");
  for (const index of [0, 1, 2]) await chat.widget.getByRole("checkbox").nth(index).check();
  await chat.click("Resubmit 3 selected runs…", "Confirm");
  await chat.sees("Held: 2");
  await chat.click("Release", "Confirm");
  await chat.sees("Failed again: 3");
  assert.equal(cloud.resubmits.length, 3);
});

test("a running plan is found again after a reload, and stopped", async (t) => {
  const { cloud, server } = await startTenant(t, {}, ["--resubmit-rate", "1"]);
  outage(cloud, { flows: 2 });
  const chat = await openChat(t, browser, server, "flow_health");
  await chat.click("Resubmit 10 runs…", "Confirm");
  await until(() => cloud.resubmits.length);
  await chat.reload();
  await chat.click("Return", "Show progress", "Stop");
  await chat.sees("Stopped");
  await chat.button("Resume").waitFor();
});

test("without full screen the detail opens in place, with a plan by cause or time and a switch for each flow", async (t) => {
  const { cloud, server } = await startTenant(t);
  const { flows } = outage(cloud, { flows: 2 });
  failedInvoice(cloud);
  const chat = await openChat(t, browser, server, "flow_health", { context: { availableDisplayModes: ["inline"] } });
  await chat.click("Details", "Resubmit…");
  await chat.sees("10 runs in 2 flows");
  await chat.click("Not now");
  await chat.widget.getByRole("combobox", { name: "From" }).selectOption("23");
  await chat.widget.locator("#resubmit-window").click();
  await chat.sees("A retry alone may not help");
  assert.equal(await chat.button("Confirm").count(), 0);
  await chat.click("Include them");
  await chat.sees("1 run in 1 flow");
  await chat.click("Return", "Switch off", "Confirm");
  await chat.sees("Switched off");
  assert.deepEqual([flows[0].state, await chat.sent("ui/request-display-mode")], ["Stopped", []]);
});

test("the card fills in what was still loading", async (t) => {
  const { cloud, server } = await startTenant(t);
  outage(cloud, { flows: 2 });
  const slow = Promise.withResolvers();
  cloud.fault({ on: "content", until: slow.promise });
  const chat = await openChat(t, browser, server, "flow_health");
  await chat.sees("The causes of 10 failures");
  await until(async () => (await chat.calls("flow_health")).length > 1);
  slow.resolve();
  await chat.sees("Resubmit 10 runs…");
});

test("a big catalogue is searched and paged, and a bad quantity blocks the way", async (t) => {
  const chat = await openChat(
    t,
    browser,
    await startOffice(t, { catalog: bigCatalog(20_000) }),
    "order_office_supplies",
  );
  await chat.click("Show more");
  await chat.widget.getByLabel("Artikel 25 für").fill("1");
  await chat.widget.getByRole("searchbox").fill("19999");
  await chat.widget.getByLabel("Artikel 19999 für").fill("1.5");
  await chat.sees("A quantity is a whole number");
  assert.ok(await chat.button("Next").isDisabled());
  await chat.widget.getByLabel("Artikel 19999 für").fill("2");
  await chat.reviewFor("LAB");
  await chat.sees("2 articles · €67.50");
});

test("a changed price is shown before anything is ordered, and a lost answer finds its order", async (t) => {
  const server = await startOffice(t);
  const chat = await openChat(t, browser, server, "order_office_supplies", { args: pens });
  await chat.reviewFor("SALES");
  await server.cli("catalog", "import", writeFile(t, "new.csv", "sku,name,price\nPEN,Pen,2\n"));
  await chat.click("Place order");
  await chat.sees("Nothing was ordered");
  await chat.sees("1 article · €8.00");
  await chat.loseAnswerOf("place_order");
  await chat.click("Place order");
  await chat.sees("PO-10001 · €8.00");
  assert.equal((await server.call("list_orders")).orders.length, 1);
});

test("orders are approved with a comment, cancelled and ordered again", async (t) => {
  const server = await startOffice(t);
  await server.call("place_order", desk);
  const chat = await openChat(t, browser, server, "list_orders");
  await chat.click("Approve");
  await chat.widget.getByLabel("Comment").fill("<b>Fine</b>");
  await chat.click("Confirm", "Details");
  await chat.sees("<b>Fine</b>");
  await chat.click("Cancel order", "Confirm");
  await chat.sees("Cancelled", chat.widget.locator("article"));
  await chat.click("Order again", "Next", "Next", "Place order");
  await chat.sees("PO-10002 · €640.00");
});

for (const dialect of ["mcp-apps", "openai"]) {
  test(`New order leads back to its unfinished basket, until that is ordered (${dialect})`, async (t) => {
    const server = await startOffice(t);
    await server.call("place_order", pens);
    const chat = await openChat(t, browser, server, "list_orders", { dialect });
    await chat.click("Order again");
    await chat.widget.getByLabel("Ballpoint pen").fill("8");
    await chat.click("Return", "New order");
    await chat.widget.getByLabel("Writing pad").fill("1");
    await chat.reload();
    await chat.sees("1 article · €3.40");
    await chat.click("Return", "Order again");
    await chat.sees("1 article · €5.00");
    await chat.click("Return", "New order");
    await chat.sees("1 article · €3.40");
    await chat.reviewFor("LAB");
    await chat.click("Place order");
    await chat.sees("PO-10002 · €3.40");
    await chat.click("Return", "New order");
    assert.equal(await chat.widget.getByLabel("Writing pad").inputValue(), "");
  });
}
