// What real hosts do to a widget.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { failedInvoice } from "../fakes/cloud/index.ts";
import { times } from "../support/data.ts";
import { startOffice } from "../support/office.ts";
import { repository } from "../support/scope.ts";
import { startServer } from "../support/server.ts";
import { named, startTenant } from "../support/tenant.ts";
import { eventually, until } from "../support/wait.ts";
import { engines, openChat, startBrowser } from "./chat.ts";
import { checkedMethods } from "./schema.ts";

const browser = await startBrowser({ after });
const demo = await startServer({ after });
const paper = { items: [{ sku: "PAP-A4", qty: 2 }], costCenter: "1000" };

for (const delivery of ["early", "stripped", "lost"]) {
  test(`a result that is ${delivery} still leads to the runs`, async (t) => {
    const chat = await openChat(t, browser, demo, "list_flow_runs", { delivery, args: { status: "Failed" } });
    await chat.sees("Rechnung freigeben");
    await chat.button("Run again").first().waitFor();
    assert.equal(await chat.widget.locator("td.state", { hasText: "Succeeded" }).count(), 0);
  });
}

test("a stripped form keeps its basket through a reload", async (t) => {
  const chat = await openChat(t, browser, demo, "order_office_supplies", { delivery: "stripped", args: paper });
  await chat.sees("1 article · €10.98");
  await chat.widget.getByLabel("Stapler").fill("1");
  await chat.reload();
  await chat.sees("2 articles · €22.88");
});

for (const delivery of ["lost", "cancelled"]) {
  test(`a form whose result is ${delivery} keeps its basket through a reload, and finds its order`, async (t) => {
    const server = await startServer(t);
    const args = { ...paper, search: "Stapler" };
    const chat = await openChat(t, browser, server, "order_office_supplies", { delivery, args });
    const reachForm = () => delivery === "cancelled" && chat.click("Show current state");
    await reachForm();
    await chat.widget.getByLabel("Stapler").fill("1");
    await chat.reload();
    await reachForm();
    await chat.sees("2 articles · €22.88");

    // The order is placed, but the widget hears nothing more before its next reload.
    await chat.reviewFor("1000");
    await chat.page.route("**/mcp", (route) => route.fetch(), { times: 1 });
    await chat.click("Place order");
    await until(async () => (await server.call("list_orders")).orders.length);
    await chat.reload();
    await reachForm();
    await chat.sees("PO-10001 · €22.88");
  });
}

test("the replayed result of a write is never written again", async (t) => {
  const { cloud, server } = await startTenant(t);
  for (const [tool, args, text] of [
    ["resubmit_flow_run", named(failedInvoice(cloud).failed), /New run: Succeeded|Recovered/],
    ["place_order", paper, "PO-10001"],
  ]) {
    for (const delivery of ["normal", "stripped"]) {
      const chat = await openChat(t, browser, server, tool, { args, delivery });
      await chat.sees(text);
      await chat.reload();
      await chat.sees(text);
      assert.deepEqual(await chat.calls(tool), []);
    }
  }
});

test("a cancelled or failed call says so, and offers a way on", async (t) => {
  const cancelled = await openChat(t, browser, demo, "list_flow_runs", { delivery: "cancelled" });
  await cancelled.sees("The request was cancelled.");
  await cancelled.click("Flow health");
  await cancelled.sees("Open");
  const failed = await openChat(t, browser, demo, "list_flow_runs", { args: { flow: "None" } });
  await failed.sees("There is no such flow");
  await failed.sees("None");
  await failed.inspect("error");
});

test("theme, variables, locale and time zone follow the host", async (t) => {
  const result = {
    content: [],
    structuredContent: { runs: [{ flow: "A", status: "Failed", started: "2025-03-01T23:30:00Z" }] },
  };
  const chat = await openChat(t, browser, demo, "list_flow_runs", { result, dialect: "bare" });
  await chat.sees("2 Mar 2025, 0:30");
  const styles = { variables: { "--color-background-primary": "light-dark(white, rgb(1, 2, 3))" } };
  await chat.page.evaluate((context) => window.chat.changeContext(context), {
    theme: "dark",
    locale: "de-AT",
    timeZone: "America/Lima",
    styles,
  });
  await chat.sees("Fehlgeschlagen");
  await chat.sees("1. März 2025, 18:30");
  assert.equal(
    await chat.widget.locator("main").evaluate((card) => getComputedStyle(card).backgroundColor),
    "rgb(1, 2, 3)",
  );
});

test("the widget's messages fit the official schema, and the host's requests are answered", async (t) => {
  const chat = await openChat(t, browser, await startServer(t), "list_flow_runs");
  await chat.widget.getByRole("link", { name: "Open in Power Automate" }).first().click();
  await chat.click("Details", "Ask Copilot", "Run again", "Confirm", "Full screen", "Exit full screen");
  await chat.sees("New run");
  assert.match((await chat.sent("ui/message"))[0].content[0].text, /Rechnung freigeben.*Start_approval.*approverEmail/);
  await chat.page.evaluate(async () => {
    for (const junk of [null, "text", [], { jsonrpc: "2.0", id: 999, result: 1 }]) window.chat.post(junk);
    window.chat.post({ jsonrpc: "2.0", id: "odd", method: "no/such" });
    await window.chat.tearDown();
  });
  const messages = await chat.messages();
  assert.equal(messages.find(({ id }) => id === "odd").error.code, -32601);
  assert.deepEqual(checkedMethods(messages), [
    "tools/call",
    "ui/initialize",
    "ui/message",
    "ui/notifications/initialized",
    "ui/notifications/size-changed",
    "ui/open-link",
    "ui/request-display-mode",
    "ui/update-model-context",
  ]);
  assert.deepEqual(chat.faults, []);
});

test("polling stops while the widget is out of sight", async (t) => {
  const { cloud, server } = await startTenant(t);
  const run = cloud.addFlow({ name: "Long" }).addRun({ status: "Running" });
  const chat = await openChat(t, browser, server, "list_flow_runs");
  const polls = async () => (await chat.calls("get_flow_run")).length;
  await until(polls);
  const push = (px) => chat.page.locator("main").evaluate((main, px) => (main.style.marginTop = px), px);
  await push("5000px");
  // A widget in sight is the clock.
  const other = await openChat(t, browser, server, "list_flow_runs");
  const pollsAfter = (count) => until(async () => (await other.calls("get_flow_run")).length >= count).then(polls);
  assert.equal(await pollsAfter(1), await pollsAfter(3));
  run.status = "Succeeded";
  await push("0");
  await chat.sees("Succeeded", chat.row("Long"));
});

test("the exported widget shows the documented Power Apps data, without actions", async (t) => {
  await demo.cli("widget", "export", "--out", "widget.html");
  const html = readFileSync(`${demo.dataDir}/widget.html`, "utf8");
  const samples = [...readFileSync(`${repository}/docs/hosts/power-apps.md`, "utf8").matchAll(/```json\n([^`]+)/g)].map(
    ([, json]) => json,
  );
  for (const [index, text] of ["Approve invoice", "€12.50"].entries()) {
    const result = { content: [{ type: "text", text: samples[index] }] };
    const chat = await openChat(t, browser, demo, "custom", { html, result, dialect: "bare" });
    await chat.sees(text);
    assert.deepEqual(await chat.widget.locator("button:not(#full-screen), select, input").count(), 0);
  }
});

for (const engine of engines) {
  test(`memory grows for 1,000 rows, in a frame that stays bounded (${engine})`, async (t) => {
    const runs = times(1000, (index) => ({
      id: String(index),
      flow: `Flow ${index}`,
      status: "Failed",
      error: "x".repeat(300),
    }));
    const chat = await openChat(t, browser, demo, "list_flow_runs", {
      engine,
      dialect: "bare",
      result: { content: [], structuredContent: { runs } },
    });
    await chat.widget.getByText("Flow 999").waitFor();
    assert.ok((await chat.height()) < 700);
    assert.deepEqual(chat.faults, []);
  });

  test(`an amount above 2^31 cents is exact (${engine})`, async (t) => {
    const server = await startOffice(t, { catalog: "sku,name,price\nX,Tower,9999999.99\n" });
    const chat = await openChat(t, browser, server, "order_office_supplies", { engine });
    await chat.widget.getByLabel("Tower").fill("9999");
    await chat.reviewFor("LAB");
    await chat.click("Place order");
    await chat.sees("PO-10001 · €99,989,999,900.01");
  });
}

test("the preview shows the widget under the strict policy, and reaches the server", async (t) => {
  const page = await browser.newPage({ viewport: { width: 860, height: 900 }, timezoneId: "Europe/Berlin" });
  t.after(() => page.close());
  await page.goto((await startServer(t)).origin);
  const widget = page.frameLocator("iframe");
  for (const name of ["Run again", "Confirm"]) await widget.getByRole("button", { name }).first().click();
  await widget.getByText("New run: Succeeded").waitFor();
  assert.equal(await widget.locator("html").getAttribute("data-engine"), "js");
  await page.screenshot({ path: `${repository}/tests/output/preview.png` });
});

test("two widgets keep each other's notes to the model, also through Ask Copilot", async (t) => {
  const server = await startServer(t);
  const chat = await openChat(t, browser, server, "order_office_supplies", { dialect: "vscode", args: paper });
  await chat.click("Next", "Next", "Place order");
  await chat.sees("PO-10001");
  await chat.scrollTo(await server.client.callTool({ name: "list_flow_runs" }));
  await chat.click("Run again", "Confirm");
  await chat.sees("New run: Succeeded");
  await chat.click("Details", "Ask Copilot");
  await until(async () => (await chat.sent("ui/message")).length);
  await eventually(async () => assert.match(await chat.modelContext(), /placed order.*PO-10001.*resubmitted run/));
});

test("cancelling the host's link dialog is no error, and a host without links shows the address", async (t) => {
  const chat = await openChat(t, browser, demo, "list_flow_runs", { dialect: "vscode" });
  await chat.widget.getByRole("link", { name: "Open in Power Automate" }).first().click();
  await chat.click("Details");
  await chat.sees("Failing step");
  assert.equal((await chat.sent("ui/open-link")).length, 1);
  assert.equal(await chat.widget.locator(".notice").count(), 0);

  const bare = await openChat(t, browser, demo, "list_flow_runs", { dialect: "bare" });
  await bare.widget.getByRole("link", { name: "Open in Power Automate" }).first().click();
  await bare.sees(/^https:\/\/make\.powerautomate/, bare.row("The chat cannot open links"));
});
