import assert from "node:assert/strict";
import { after, test } from "node:test";
import { startBrowser } from "../browser/chat.ts";
import { failedInvoice, outage, startCloud } from "../fakes/cloud/index.ts";
import { times } from "../support/data.ts";
import { assertNothingRanTwice, unhurried } from "../support/plans.ts";
import { binary, cleanEnv } from "../support/process.ts";
import { tempDir } from "../support/scope.ts";
import { startServer } from "../support/server.ts";
import { startTenant } from "../support/tenant.ts";
import { openVsCode } from "./chat-view.ts";

const browser = await startBrowser({ after });
const overHttp = ({ url }) => ({ type: "http", url });
const overStdio = async (t, cloud) => ({
  type: "stdio",
  command: binary,
  args: ["stdio", ...cloud.args],
  env: { ...(await cleanEnv(t, tempDir(t))), ...cloud.env },
});
const transports = {
  HTTP: async (t, cloud) => overHttp(await startServer(t, { using: [cloud] })),
  stdio: overStdio,
};

/** Buries the first answer under a long one, so that VS Code destroys its widget, and scrolls back to it. */
async function leaveAndReturn(chat, app) {
  await app.widget.locator("html").evaluate((root) => root.setAttribute("data-before-scrolling", ""));
  await chat.ask("Tell me a long story", { say: times(80, (line) => `Line ${line}`).join("\n\n") });
  await app.frame.waitFor({ state: "detached" });
  await chat.scrollToTop();
  await app.widget.locator("html[data-engine]:not([data-before-scrolling])").waitFor();
}

for (const [transport, connect] of Object.entries(transports)) {
  test(`a failed run is explained and runs again, once, and the model hears of it later (${transport})`, async (t) => {
    const cloud = await startCloud(t);
    const { flow, failed } = failedInvoice(cloud);
    flow.rerun = { status: "Running" };
    const chat = await openVsCode(t, browser, await connect(t, cloud));
    const app = await chat.ask("Show my latest flow runs", { tool: "list_flow_runs" });
    await app.sees("BadRequest: 'approverEmail' is required", app.row("Failed"));
    assert.equal(await app.engine(), "js");
    assert.equal(JSON.parse(chat.model.turns[0].result[0]).runs[0].id, failed.id);

    await app.row("Failed").locator("a.name").click();
    await app.sees("Get item");
    await app.sees("'approverEmail' is required");
    await chat.photograph("journey-run");
    await app.click("Run again");
    await app.sees("These steps will be repeated: Send receipt, Get item.");
    await chat.photograph("journey-run-again");
    assert.equal(cloud.resubmits.length, 0);
    await app.click("Confirm");
    await app.sees("New run: Running");
    cloud.resubmits[0].newRun.status = "Succeeded";
    await app.sees("New run: Succeeded");
    assert.equal(chat.model.turns.length, 1, "a click went through the model");
    await chat.photograph("journey-run-succeeded");

    await leaveAndReturn(chat, app);
    assert.match(JSON.stringify(chat.model.turns[1].attachments), new RegExp(`The user resubmitted run.*${failed.id}`));
    await app.sees("Get item");
    await app.click("Return");
    await app.sees("Repeats an earlier run");
    await chat.photograph("journey-runs-after");
    assert.equal(await app.button("Run again").count(), 0);
    assert.deepEqual(
      cloud.resubmits.map(({ run }) => run.id),
      [failed.id],
    );
    assert.deepEqual(chat.outsideRequests, []);
  });
}

test("an order is filled in, scrolled away, and placed once", async (t) => {
  const server = await startServer(t, { readsDemo: true });
  const chat = await openVsCode(t, browser, overHttp(server), { theme: "Light 2026" });
  const app = await chat.ask("I want to order office supplies", { tool: "order_office_supplies" });
  await app.widget.getByLabel("Copy paper A4, 500 sheets").fill("3");
  await app.widget.getByLabel("Toner, black").fill("1");
  assert.equal(await app.engine(), "js");
  await chat.photograph("journey-order-form");
  await app.reviewFor("3000");
  await app.sees("2 articles · €96.37");

  await leaveAndReturn(chat, app);
  await app.sees("2 articles · €96.37");
  await app.sees("Cost centre: 3000 · Engineering");
  await chat.photograph("journey-order-review");
  assert.deepEqual((await server.call("list_orders")).orders, []);
  await app.button("Place order").dblclick();
  await app.sees("PO-10001 · €96.37");
  await app.sees("Approved automatically");
  await chat.photograph("journey-order-placed");
  assert.equal(chat.model.turns.length, 2, "a click went through the model");

  await leaveAndReturn(chat, app);
  assert.match(JSON.stringify(chat.model.turns[2].attachments), /PO-10001/);
  await app.sees("PO-10001 · €96.37");
  assert.equal(await app.button("Place order").count(), 0);
  const { orders } = await server.call("list_orders");
  assert.deepEqual(
    orders.map(({ totalCents }) => totalCents),
    [9637],
  );
  assert.deepEqual(chat.outsideRequests, []);
});

test("health leads to a plan, which is followed again after scrolling away and sends each run once", async (t) => {
  const { cloud, server } = await startTenant(t, {}, unhurried);
  const { flows } = outage(cloud, { flows: 4 });
  for (const flow of flows) flow.rerun = { status: "Running" };
  const chat = await openVsCode(t, browser, overHttp(server));
  const app = await chat.ask("How are my flows doing?", { tool: "flow_health" });
  await app.sees("20 failures in 4 flows");
  await chat.photograph("journey-health");
  await app.click("Resubmit 20 runs…");
  await app.sees("20 runs in 4 flows");
  await chat.photograph("journey-plan");
  assert.equal(cloud.resubmits.length, 0);
  await app.click("Confirm");
  await app.sees(/[1-9] of 20 processed/);
  assert.equal(chat.model.turns.length, 1, "a click went through the model");

  await leaveAndReturn(chat, app);
  await app.button("Stop").waitFor();
  await chat.photograph("journey-plan-running");
  for (const flow of flows) flow.rerun = { status: "Succeeded" };
  for (const { newRun } of cloud.resubmits) newRun.status = "Succeeded";
  await app.sees("Succeeded: 20");
  await app.click("Return");
  await app.sees("No failure is waiting for you.");
  assert.equal(cloud.resubmits.length, 20);
  assertNothingRanTwice(cloud);
  assert.deepEqual(chat.outsideRequests, []);
});

test("VS Code asks before the model resubmits a run, and the widget follows the new one", async (t) => {
  const { cloud, server } = await startTenant(t);
  const { flow, failed } = failedInvoice(cloud);
  flow.rerun = { status: "Running" };
  const chat = await openVsCode(t, browser, overHttp(server));
  const app = await chat.send("Run the failed invoice again", {
    tool: "resubmit_flow_run",
    args: { runId: failed.id, flow: flow.id },
  });
  const allow = chat.page.getByRole("button").filter({ hasText: "Allow in this Session" });
  await allow.waitFor();
  await chat.photograph("journey-permission");
  assert.equal(cloud.resubmits.length, 0);
  await allow.click();
  await app.sees("New run: Running");
  cloud.resubmits[0].newRun.status = "Succeeded";
  await app.sees("New run: Succeeded");
  assert.equal(cloud.resubmits.length, 1);
  assert.deepEqual(chat.outsideRequests, []);
});
