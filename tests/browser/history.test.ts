// From a business item to its run, the run's data, and its flow.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { button, callOf, failures, outage, replies, secured, succeeded, triggers } from "../fakes/cloud/index.ts";
import { startTenant } from "../support/tenant.ts";
import { eventually, until } from "../support/wait.ts";
import { engines, openChat, startBrowser, type Chat } from "./chat.ts";

const browser = await startBrowser({ after });
const sideBar = { dialect: "vscode", width: 257 };
const days = 24 * 60;

const booking = (inputs) => [
  { ...succeeded("Read_invoice"), inputs: secured, outputs: secured, during: [0, 900] },
  {
    name: "Book_invoice",
    status: "Failed",
    code: "BadRequest",
    inputs,
    outputs: { statusCode: 400, body: { error: { code: "UnknownAccount", message: "There is no such account." } } },
    during: [900, 2700],
  },
];
const search = (chat: Chat, words: string) => chat.widget.getByRole("searchbox").fill(words);
const hasRows = (chat: Chat, count: number) =>
  eventually(async () => assert.equal(await chat.widget.locator("tbody tr:not(.detail)").count(), count));
const isStored = (server, search: string) =>
  until(async () => (await server.call("list_flow_runs", { search, environment: "all" })).runs.length > 0);

for (const engine of engines) {
  test(`a search leads to what the failing step received, and a reload keeps the way (${engine})`, async (t) => {
    const { cloud, server } = await startTenant(t);
    const flow = cloud.addFlow({ name: "Invoices" });
    const inputs = { account: "<b>6815</b>", costCenter: null, password: "hush" };
    flow.addRun({ body: triggers.invoice(4711), actions: booking(inputs) });
    flow.addRun({ body: triggers.invoice(14711), minutesAgo: 5 });
    await isStored(server, "4711");
    const chat = await openChat(t, browser, server, "list_flow_runs", { ...sideBar, engine });
    await search(chat, "4711");
    await hasRows(chat, 1);
    await chat.sees("The trigger data of 2 of 2 runs was searched.");
    await chat.widget.getByRole("link", { name: "Invoice 4711, Fabrikam" }).dblclick();
    const data = chat.widget.locator(".step-data");
    await chat.sees("<b>6815</b>", data);
    await chat.sees("null", data);
    assert.doesNotMatch(await chat.widget.locator("main").innerText(), /hush|SecretHeaderValue/);
    await chat.sees("1249.5");

    await chat.click(/^Read invoice/);
    await chat.sees("Secured by the flow's maker.", data);
    await chat.reload();
    await chat.sees("Secured by the flow's maker.", data);
    await chat.click("Return");
    await hasRows(chat, 1);
    assert.equal(await chat.widget.getByRole("searchbox").inputValue(), "4711");
    assert.deepEqual(chat.faults, []);
  });
}

test("a search that finds nothing names the flows whose trigger carries only an id", async (t) => {
  const { cloud, server } = await startTenant(t);
  cloud.addFlow({ name: "Leave form" }).addRun({ body: triggers.form(17) });
  await isStored(server, "17");
  const chat = await openChat(t, browser, server, "list_flow_runs", { ...sideBar, args: { search: "Weber" } });
  await chat.sees("No runs match.");
  await chat.sees("Try fewer words");
  await chat.sees("only that id finds their runs: Leave form");
  await search(chat, "");
  await hasRows(chat, 1);
});

test("a run that the service has forgotten shows its fields, and cannot be run again", async (t) => {
  const { cloud, server } = await startTenant(t);
  const flow = cloud.addFlow({ name: "Invoices" });
  flow.addRun({ body: triggers.invoice(), actions: booking({}), minutesAgo: 35 * days });
  await isStored(server, "4711");
  flow.forget();
  const chat = await openChat(t, browser, server, "list_flow_runs", { args: { search: "4711" } });
  await chat.widget.getByRole("link", { name: "Invoice 4711, Fabrikam" }).click();
  await chat.sees("Power Automate no longer has this run");
  await chat.sees("1249.5");
  assert.equal(await chat.button("Run again").count(), 0);
});

test("a step's data that cannot be read has Try again, and a late answer stays with its step", async (t) => {
  const { cloud, server } = await startTenant(t);
  const flow = cloud.addFlow({ name: "Invoices" });
  const run = flow.addRun({ actions: booking({ account: "6815" }) });
  const chat = await openChat(t, browser, server, "get_flow_run", { args: { runId: run.id, flow: flow.id } });
  const data = chat.widget.locator(".step-data");
  await chat.sees("6815", data);
  const mend = await chat.block("get_flow_run");
  await chat.click(/^Read invoice/);
  await chat.sees("Flowdesk could not be reached.", data);
  mend();
  const release = await chat.delay("get_flow_run");
  await chat.click("Try again", /^Book invoice/);
  release();
  await chat.sees("6815", data);
  assert.doesNotMatch(await data.innerText(), /Secured/);
});

test("a loop's step opens at its failed iteration, and turns to its neighbours", async (t) => {
  const { cloud, server } = await startTenant(t);
  const iterations = ["Succeeded", "Failed", "Succeeded"].map((status, index) => ({
    status,
    inputs: { sku: `SKU-${index}` },
    error: status === "Failed" ? { code: "BadRequest", message: "Unknown article." } : undefined,
  }));
  const flow = cloud.addFlow({ name: "Lines" });
  const run = flow.addRun({ actions: [{ name: "Add_line", status: "Failed", loop: { name: "Lines", iterations } }] });
  const chat = await openChat(t, browser, server, "get_flow_run", { args: { runId: run.id, flow: flow.id } });
  await chat.sees("SKU-1");
  await chat.click("Next one");
  await chat.sees("SKU-2");
  assert.equal(await chat.button("Next one").getAttribute("aria-disabled"), "true");
});

test("a parent shows its child's cause, and each leads to the other", async (t) => {
  const { cloud, server } = await startTenant(t);
  const child = cloud.addFlow({ name: "Book one invoice", definition: { triggers: button() } });
  const flow = cloud.addFlow({ name: "Month end", definition: { actions: { Call_child: callOf(child) } } });
  const error = { code: "NoResponse", message: "The server did not receive a response from an upstream server." };
  const call = { name: "Call_child", status: "Failed", code: "BadGateway", during: [0, 2000] };
  const parent = flow.addRun({ actions: [{ ...call, outputs: { statusCode: 502, body: { error } } }] });
  child.addRun({ parent, actions: booking({ account: "6815" }) });
  const chat = await openChat(t, browser, server, "get_flow_run", { args: { runId: parent.id, flow: flow.id } });
  await chat.sees("In the child flow Book one invoice:");
  await chat.click("Book one invoice");
  await chat.sees("6815");
  await chat.click("Month end");
  await chat.sees("Child runs");
});

test("health names a cause's flows and leads to a flow's page, where its subject is changed", async (t) => {
  const { cloud, server } = await startTenant(t);
  const recurrence = {
    frequency: "Week",
    interval: 1,
    schedule: { weekDays: ["Monday"], hours: ["6"], minutes: [30] },
  };
  const definition = { triggers: { Recurrence: { type: "Recurrence", recurrence } } };
  const flow = cloud.addFlow({ name: "Invoices", definition });
  flow.addRun({ body: triggers.invoice(), actions: failures.missingApprover() });
  await isStored(server, "4711");
  const chat = await openChat(t, browser, server, "flow_health", sideBar);
  await chat.click("Details");
  await chat.sees("Invoices", chat.widget.locator("section", { hasText: "Causes" }));
  await chat.sees((await server.call("list_environments")).environments[0].name, chat.widget.locator("header"));
  await chat.click("Invoices");
  await chat.sees("Every week · Mon · 06:30 UTC");
  await chat.sees("Usually 2 s");

  await chat.select("Name runs by").selectOption("Amount");
  const mend = await chat.block("configure_flow");
  await chat.click("Save");
  await chat.hasInSight(chat.widget.getByRole("alert"));
  mend();
  await chat.click("Save");
  await chat.widget.getByRole("link", { name: "1249.5" }).waitFor();
  await chat.reload();
  await eventually(async () => assert.equal(await chat.select("Name runs by").inputValue(), "Amount"));
});

test("a flow's page whose definition cannot be read still shows its runs, and fills in", async (t) => {
  const { cloud, server } = await startTenant(t);
  const { flows } = outage(cloud, { flows: 1 });
  const mend = cloud.fault({ on: "flow", reply: replies.serverError(503) });
  const chat = await openChat(t, browser, server, "get_flow", { args: { flow: flows[0].name } });
  await hasRows(chat, 5);
  await chat.sees("Microsoft's service has a fault");
  mend();
  await chat.click("Try again");
  await chat.sees("Last change");
});

test("health of one flow plans only that flow, and that of all environments all flows", async (t) => {
  const { cloud, server } = await startTenant(t);
  outage(cloud, { flows: 2 });
  const one = await openChat(t, browser, server, "flow_health", { args: { flow: "002" } });
  await one.click("Resubmit 5 runs…");
  await one.sees("5 runs in 1 flow");

  const all = await openChat(t, browser, server, "flow_health", { ...sideBar, args: { environment: "all" } });
  await all.button("Resubmit 10 runs…").waitFor();
  await all.click("Details", "Resubmit…");
  await all.sees("10 runs in 2 flows");
});
