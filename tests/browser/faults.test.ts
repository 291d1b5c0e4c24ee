// A slow or failing service: each error is said beside its cause, in the person's words, with a way on.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { failedInvoice, failures, outage, replies } from "../fakes/cloud/index.ts";
import { times } from "../support/data.ts";
import { desk, startOffice } from "../support/office.ts";
import { startServer } from "../support/server.ts";
import { startTenant } from "../support/tenant.ts";
import { until } from "../support/wait.ts";
import { openChat, startBrowser, type Chat } from "./chat.ts";

const browser = await startBrowser({ after });
const sideBar = { dialect: "vscode", width: 257 };
const alert = (chat: Chat) => chat.widget.getByRole("alert");
const hasNoNotice = (chat: Chat) => chat.widget.locator(".notice").first().waitFor({ state: "detached" });

test("after Show more, a flow that could not be read has its runs or its warning", async (t) => {
  const { cloud, server } = await startTenant(t);
  const [busy, broken] = ["Busy", "Broken"].map((name) => cloud.addFlow({ name }));
  times(50, (index) => busy.addRun({ minutesAgo: 10 + index }));
  times(6, (index) => broken.addRun({ minutesAgo: index + 1, actions: failures.missingApprover() }));
  const mend = cloud.fault({ on: "runs", flow: broken, reply: replies.serverError(503) });
  const chat = await openChat(t, browser, server, "list_flow_runs");
  await chat.sees("Broken: Microsoft's service has a fault");
  await chat.settled();
  mend();
  await chat.click("Show more");
  await until(async () => (await chat.widget.locator("tbody tr").count()) >= 40);
  const failed = () => chat.widget.locator("tbody tr", { hasText: "Broken" }).count();
  await chat.height();
  if ((await failed()) < 6) await chat.click("Try again");
  await hasNoNotice(chat);
  await until(async () => (await failed()) === 6);
});

for (const wayOn of ["Try again", "Refresh"]) {
  test(`steps that could not be read come with ${wayOn}`, async (t) => {
    const { cloud, server } = await startTenant(t);
    failedInvoice(cloud);
    const mend = cloud.fault({ on: "actions", reply: replies.serverError(503) });
    const chat = await openChat(t, browser, server, "list_flow_runs");
    await chat.click("Details");
    await chat.sees("Steps: Microsoft's service has a fault");
    mend();
    await chat.click(wayOn);
    await chat.sees("Failing step: Start approval");
    await hasNoNotice(chat);
  });
}

test("a polling error is said in its row, and goes by itself", async (t) => {
  const { cloud, server } = await startTenant(t);
  const run = cloud.addFlow({ name: "Long" }).addRun({ status: "Running" });
  const chat = await openChat(t, browser, server, "list_flow_runs");
  const mend = await chat.block("get_flow_run");
  await chat.sees("Flowdesk could not be reached.", chat.row("Long"));
  run.status = "Succeeded";
  mend();
  await chat.sees("Succeeded", chat.row("Long"));
  await hasNoNotice(chat);
});

test("a slow cancellation never shows as running again", async (t) => {
  const { cloud, server } = await startTenant(t);
  const run = cloud.addFlow({ name: "Long" }).addRun({ status: "Running" });
  cloud.fault({ on: "cancel", reply: { status: 200, body: "" } });
  const chat = await openChat(t, browser, server, "list_flow_runs");
  await chat.click("Cancel run", "Confirm");
  await chat.sees("Cancelling");
  const polls = (await chat.calls("get_flow_run")).length;
  await chat.click("Refresh");
  await until(async () => (await chat.calls("get_flow_run")).length > polls + 1);
  assert.equal(await chat.widget.locator("td.state").textContent(), "Cancelling");
  run.status = "Cancelled";
  await chat.sees("Cancelled", chat.row("Long"));
});

test("an open run that ends just before Refresh shows its cause", async (t) => {
  const { cloud, server } = await startTenant(t);
  const run = cloud.addFlow({ name: "Long" }).addRun({ status: "Running", actions: failures.missingApprover() });
  const chat = await openChat(t, browser, server, "list_flow_runs");
  await chat.click("Details");
  await chat.sees(run.id);
  run.status = "Failed";
  await chat.click("Refresh");
  await chat.sees("Failing step: Start approval");
  assert.equal(await chat.widget.locator(".skeleton").count(), 0);
});

test("a refused resubmission is said in its row, in sight and in German, until Refresh", async (t) => {
  const { cloud, server } = await startTenant(t);
  const flow = cloud.addFlow({ name: "Rechnungen" });
  times(12, (index) => flow.addRun({ minutesAgo: index + 1, actions: failures.missingApprover() }));
  cloud.fault({ on: "resubmit", reply: replies.error(409, "Conflict", "The flow is being saved.") });
  const chat = await openChat(t, browser, server, "list_flow_runs", { ...sideBar, context: { locale: "de-DE" } });
  await chat.button("Erneut ausführen").nth(11).click();
  await chat.click("Bestätigen");
  await chat.sees("Jemand ändert gerade dasselbe", chat.widget.locator("tbody tr").last());
  await chat.hasInSight(alert(chat));
  await chat.inspect("refused-257-de");
  await chat.click("Aktualisieren");
  await hasNoNotice(chat);
});

test("nothing that is written for the model or a developer is shown", async (t) => {
  const server = await startServer(t, {
    args: ["--source", "power-automate", "--flow-api", "http://127.0.0.1:1"],
    env: { FLOWDESK_FLOW_TOKEN: "token" },
  });
  const chat = await openChat(t, browser, server, "flow_health", { context: { locale: "de-DE" } });
  await chat.sees("Der Microsoft-Dienst ist nicht erreichbar.");
  await chat.click("Flow-Ausführungen");
  await chat.button("Noch einmal versuchen").first().waitFor();
  assert.doesNotMatch(await chat.widget.locator("body").innerText(), /os error|_|cannot|call/i);
});

test("a decision that does not arrive is said beside its buttons, and keeps its comment", async (t) => {
  const server = await startOffice(t);
  await server.call("place_order", desk);
  const chat = await openChat(t, browser, server, "list_orders", sideBar);
  const mend = await chat.block("decide_order");
  await chat.click("Approve");
  await chat.widget.getByLabel("Comment").fill("Fine by me");
  await chat.click("Confirm");
  await chat.sees("Flowdesk could not be reached.", chat.widget.locator("article"));
  mend();
  await chat.click("Approve", "Confirm", "Details");
  await chat.sees("Fine by me", chat.widget.locator(".trail"));
  await hasNoNotice(chat);
});

test("in a low frame, a server that is away leaves the rows in sight", async (t) => {
  const { cloud, server } = await startTenant(t);
  outage(cloud, { flows: 5 });
  const context = { locale: "de-DE", containerDimensions: { maxHeight: 400 } };
  const chat = await openChat(t, browser, server, "list_flow_runs", { ...sideBar, context });
  await chat.sees("Sync 001", chat.widget.locator("tbody"));
  await chat.page.route("**/mcp", (route) => route.abort());
  await chat.reload();
  await chat.sees("Flowdesk war nicht erreichbar.");
  await chat.hasInSight(chat.widget.locator("tbody .name").first());
  await chat.hasInSight(chat.widget.locator("#more"));
});

test("a server that may only read says so on the order form's first step", async (t) => {
  const server = await startOffice(t, { args: ["--read-only"] });
  const chat = await openChat(t, browser, server, "order_office_supplies", sideBar);
  await chat.hasInSight(chat.widget.getByText("no order can be placed"));
});
