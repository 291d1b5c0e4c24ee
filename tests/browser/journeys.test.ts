import assert from "node:assert/strict";
import { after, test } from "node:test";
import { failedInvoice, outage, startCloud } from "../fakes/cloud/index.ts";
import { assertNothingRanTwice, unhurried } from "../support/plans.ts";
import { startServer } from "../support/server.ts";
import { engines, openChat, startBrowser } from "./chat.ts";

const browser = await startBrowser({ after });
const hosts = [
  { dialect: "mcp-apps", engine: "js" },
  { dialect: "mcp-apps", engine: "wasm" },
  { dialect: "m365", engine: "js" },
  { dialect: "openai", engine: "js" },
];

for (const host of hosts) {
  const where = `${host.dialect}, ${host.engine}`;

  test(`the owner of a failed flow runs it again and watches the new run (${where})`, async (t) => {
    const cloud = await startCloud(t, { pageSize: 2 });
    const { flow } = failedInvoice(cloud);
    flow.rerun = { status: "Running" };
    const chat = await openChat(t, browser, await startServer(t, { using: [cloud] }), "list_flow_runs", host);
    const row = chat.row("Failed");
    await chat.sees("BadRequest: 'approverEmail' is required", row);
    assert.equal(await chat.engine(), host.engine);
    assert.equal(await chat.button("Run again").count(), 1);

    await chat.click("Run again");
    await chat.sees("These steps will be repeated: Send receipt, Get item.", row);
    assert.equal(cloud.resubmits.length, 0);
    await chat.click("Confirm");
    await chat.sees("New run: Running", row);
    cloud.resubmits[0].newRun.status = "Succeeded";
    await chat.sees("New run: Succeeded", row);
    assert.match(JSON.stringify(await chat.messages()), /The user resubmitted run/);

    await chat.reload();
    await chat.sees("Repeats an earlier run");
    assert.equal(await chat.button("Run again").count(), 0);
    assert.equal(cloud.resubmits.length, 1);
    assert.deepEqual(chat.faults, []);
  });

  test(`an order takes three steps of one height, and survives reloads (${where})`, async (t) => {
    const server = await startServer(t);
    const chat = await openChat(t, browser, server, "order_office_supplies", host);
    await chat.widget.getByLabel("Copy paper A4, 500 sheets").fill("3");
    await chat.widget.getByLabel("Toner, black").fill("1");
    const heights = [await chat.height()];
    await chat.click("Next");
    await chat.widget.getByRole("combobox").selectOption("3000");
    heights.push(await chat.height());
    await chat.click("Back");
    assert.equal(await chat.widget.getByLabel("Toner, black").inputValue(), "1");
    assert.equal(await chat.button("Place order").count(), 0);
    await chat.click("Next", "Next");
    await chat.sees("Cost centre: 3000 · Engineering");
    heights.push(await chat.height());
    assert.equal(new Set(heights).size, 1);

    await chat.reload();
    await chat.sees("2 articles · €96.37");
    assert.deepEqual((await server.call("list_orders")).orders, []);
    await chat.button("Place order").dblclick();
    await chat.sees("PO-10001 · €96.37");
    await chat.sees("Approved automatically");

    await chat.reload();
    await chat.sees("PO-10001");
    await server.call("cancel_order", { orderNumber: "PO-10001" });
    await chat.click("Check status");
    await chat.sees("Cancelled");
    assert.equal((await server.call("list_orders")).orders.length, 1);
    assert.deepEqual(chat.faults, []);
  });
}

for (const engine of engines) {
  test(`the demo's invoice runs again and succeeds (${engine})`, async (t) => {
    const chat = await openChat(t, browser, await startServer(t), "list_flow_runs", { engine });
    const row = chat.row("BadRequest: 'approverEmail' is required");
    await chat.button("Run again", row).click();
    await chat.button("Confirm", row).click();
    await chat.sees("New run: Succeeded", row);
  });

  test(`200 failures over 40 flows are resubmitted in two clicks (${engine})`, async (t) => {
    const cloud = await startCloud(t);
    outage(cloud);
    const server = await startServer(t, { using: [cloud], args: unhurried });
    const chat = await openChat(t, browser, server, "flow_health", { engine });
    await chat.sees("200 failures in 40 flows");
    await chat.click("Resubmit 200 runs…");
    await chat.sees("200 runs in 40 flows");
    assert.equal(cloud.resubmits.length, 0);
    await chat.click("Confirm");
    await chat.sees("Succeeded: 200");
    assert.equal(cloud.resubmits.length, 200);
    assertNothingRanTwice(cloud);
    await chat.click("Return");
    await chat.sees("No failure is waiting for you.");
  });
}
