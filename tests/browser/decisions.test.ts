// Marking failures, findings, a confirmation that can be trusted, and who did what.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { failedInvoice, failures, outage, triggers } from "../fakes/cloud/index.ts";
import { times } from "../support/data.ts";
import { assertNothingRanTwice, unhurried } from "../support/plans.ts";
import { named, startTenant } from "../support/tenant.ts";
import { eventually, until } from "../support/wait.ts";
import { openChat, startBrowser, type Chat } from "./chat.ts";

const browser = await startBrowser({ after });
const sideBar = { dialect: "vscode", width: 257 };

const noteOf = (chat: Chat) => chat.widget.getByLabel("Note (optional)");
const tickOf = (chat: Chat, invoice: number) => chat.widget.getByRole("checkbox", { name: `Invoice ${invoice},` });
const isGone = (chat: Chat, text: string | RegExp) => chat.widget.getByText(text).first().waitFor({ state: "hidden" });
const isStored = (server, search: string, count: number) =>
  until(async () => (await server.call("list_flow_runs", { search, limit: 100 })).runs.length === count);

/** Invoices from 1001 on, oldest first, that failed while the ERP was down. */
const failInvoices = (flow, count: number) =>
  times(count, (index) =>
    flow.addRun({
      minutesAgo: 300 - index,
      body: triggers.invoice(1001 + index),
      actions: failures.unavailable(index),
    }),
  );

test("the morning after: one invoice is booked by hand, the rest recovered, and the activity tells it", async (t) => {
  const { cloud, server } = await startTenant(t, {}, unhurried);
  const { failed } = outage(cloud, { flows: 3, failuresEach: 3 });
  const [byHand, ...invoices] = failInvoices(cloud.addFlow({ name: "Invoices" }), 3);
  failedInvoice(cloud);
  await isStored(server, "Fabrikam", 3);

  const list = await openChat(t, browser, server, "list_flow_runs", { ...sideBar, args: { search: "1001" } });
  await list.click("Details", "Mark as handled");
  await noteOf(list).fill("Booked by hand");
  await list.button("Confirm").dblclick();
  await list.sees(/^Handled by /, list.row("Invoice 1001"));
  await list.sees("Booked by hand", list.row("Invoice 1001"));
  assert.deepEqual([await list.button("Run again").count(), (await list.calls("mark_failures")).length], [0, 1]);
  assert.match(await list.modelContext(), new RegExp(`${byHand.id}.* as handled.*Booked by hand`));

  const chat = await openChat(t, browser, server, "flow_health", sideBar);
  await chat.click("Details");
  await chat.sees("1", chat.widget.locator(".figures > div", { hasText: "Handled" }));
  await chat.button("1 run needs a look…").waitFor();
  await chat.click("Resubmit 11 runs…");
  const [environment] = (await server.call("list_environments")).environments;
  for (const text of [environment.name, /^Since /, "11 runs · Post to ERP", "Send receipt, 2 times", "Invoice 1002"]) {
    await chat.sees(text);
  }
  await chat.click("Confirm");
  await chat.sees("Succeeded: 11");
  await chat.sees("Succeeded", chat.row("Invoice 1003"));
  const ids = (runs) => runs.map(({ id }) => id).sort();
  assert.deepEqual(ids(cloud.resubmits.map(({ run }) => run)), ids([...failed, ...invoices]));

  await chat.click("Return", "1 run needs a look…");
  await chat.sees("A retry alone may not mend these runs.");
  await chat.sees("Fix the flow or its data first");
  await chat.click("Not now", "Activity");
  await chat.sees("Plan started");
  await chat.sees("Resubmitted", chat.row("Invoice 1002"));
  await chat.widget.getByRole("searchbox").fill("booked");
  await isGone(chat, "Plan started");
  await chat.reload();
  await chat.sees("Handled", chat.row("Booked by hand"));
  assert.equal(await chat.widget.locator("tbody tr").count(), 1);
  await chat.click("Invoice 1001, Fabrikam");
  await chat.button("Reopen").waitFor();
  assert.deepEqual([...list.faults, ...chat.faults], []);
});

test("a mark outlasts a failed call, a reload and an older answer, and can be undone", async (t) => {
  const { cloud, server } = await startTenant(t);
  const flow = cloud.addFlow({ name: "Invoices" });
  const runs = failInvoices(flow, 3);
  await isStored(server, "Fabrikam", 3);
  const chat = await openChat(t, browser, server, "list_flow_runs", { ...sideBar, engine: "wasm" });
  for (const invoice of [1001, 1002]) await tickOf(chat, invoice).check();
  const mend = await chat.block("mark_failures");
  await chat.click("Mark as handled");
  await chat.sees("Mark these 2 runs as handled?");
  await noteOf(chat).fill("Paid already");
  await chat.inspect("mark-ticked-257");
  await chat.click("Confirm");
  await chat.hasInSight(chat.widget.locator("footer").getByRole("alert"));
  mend();
  await chat.reload();
  await chat.click("Mark as handled", "Confirm");
  await chat.sees("Paid already", chat.row("Invoice 1002"));
  await chat.reload();
  await chat.sees("2 runs marked as handled");
  await chat.click("Undo");
  await chat.sees("2 runs were reopened");
  await chat.button("Resubmit 2 selected runs…").waitFor();

  const release = await chat.delayAnswerOf("get_flow_run");
  await chat.button("Details", chat.row("Invoice 1003")).click();
  await chat.button("Mark as handled", chat.widget.locator(".detail")).click();
  await chat.click("Confirm");
  await chat.sees(/^Handled by /, chat.row("Invoice 1003"));
  release();
  await chat.sees("Failing step");
  assert.equal(await chat.button("Run again", chat.row("Invoice 1003")).count(), 0);
  await chat.click("Reopen", "Confirm");
  await chat.button("Run again", chat.row("Invoice 1003")).waitFor();

  const args = { mark: "handled", runIds: [runs[0].id], flow: flow.id };
  const byModel = await openChat(t, browser, server, "mark_failures", { args });
  await byModel.sees(/^Handled by /);
  await byModel.click("Undo");
  await byModel.button("Run again").waitFor();
  assert.equal((await server.call("get_flow_run", named(runs[0]))).run.handled, undefined);
});

test("unticked runs stay out over pages and reloads, and a number that has changed is confirmed anew", async (t) => {
  const { cloud, server } = await startTenant(t, {}, unhurried);
  const flow = cloud.addFlow({ name: "Invoices", properties: { lastModifiedTime: new Date().toISOString() } });
  const runs = failInvoices(flow, 30);
  await isStored(server, "Fabrikam", 30);
  const chat = await openChat(t, browser, server, "flow_health", { ...sideBar, engine: "wasm" });
  await chat.click("Resubmit 30 runs…");
  await chat.sees("The flow was edited since");
  await tickOf(chat, 1001).uncheck();
  await chat.click("Show more");
  await tickOf(chat, 1030).uncheck();
  await chat.reload();
  await chat.sees("28 of 30 runs will be sent.");
  await chat.click("Previous");
  assert.deepEqual([await tickOf(chat, 1001).isChecked(), await tickOf(chat, 1002).isChecked()], [false, true]);

  const mend = await chat.block("plan_resubmission");
  await chat.click("Confirm");
  await chat.hasInSight(chat.widget.locator("footer").getByRole("alert"));
  mend();
  await server.call("mark_failures", { mark: "handled", runIds: [runs[1].id], flow: flow.id });
  await chat.click("Confirm");
  await chat.sees("The number of runs has changed.");
  await chat.sees("27 runs in 1 flow");
  assert.deepEqual(await chat.calls("start_resubmission"), []);

  await tickOf(chat, 1003).uncheck();
  const release = await chat.delay("plan_resubmission");
  await chat.button("Confirm").dblclick();
  await until(() => tickOf(chat, 1004).isDisabled());
  release();
  await chat.sees("Succeeded: 26");
  const sent = new Set(cloud.resubmits.map(({ run }) => run));
  assert.deepEqual(
    runs.flatMap((run, index) => (sent.has(run) ? [] : [1001 + index])),
    [1001, 1002, 1003, 1030],
  );
  assertNothingRanTwice(cloud);
});

test("a superseded failure leads to the later run, warns, and is planned only when asked for", async (t) => {
  const { cloud, server } = await startTenant(t);
  const flow = cloud.addFlow({ name: "Invoices" });
  failInvoices(flow, 2);
  const later = flow.addRun({ minutesAgo: 10, body: triggers.invoice(1001) });
  await isStored(server, "Fabrikam", 3);
  const chat = await openChat(t, browser, server, "plan_resubmission", sideBar);
  await chat.sees("1 run in 1 flow");
  await chat.click("Include them");
  await chat.sees("2 runs in 1 flow");
  await chat.sees("A later run succeeded", chat.widget.locator("label", { hasText: "Invoice 1001" }));

  const list = await openChat(t, browser, server, "list_flow_runs", sideBar);
  await list.button("Run again", list.row("A later run succeeded")).click();
  await list.sees("Confirm only if you have made sure");
  await list.inspect("superseded-257");
  await list.click("A later run succeeded");
  await list.sees(later.id);
});

test("a flow that must run is found silent; findings and causes are muted, handled and opened again", async (t) => {
  const { cloud, server } = await startTenant(t, {}, ["--watch-interval", "1"]);
  cloud.addFlow({ name: "Bank import" }).addRun({ minutesAgo: 600 });
  cloud.addFlow({ name: "Mailer" }).addRun({ actions: failures.expiredConnection() });
  const chat = await openChat(t, browser, server, "flow_health", sideBar);
  const finding = (flow: string) => chat.widget.locator(".finding", { hasText: flow });
  await chat.click("What to do");
  await chat.sees("Concluded from failed runs", finding("Mailer"));
  await chat.click("Details", "Bank import");
  await chat.select("Expect a run within").selectOption("4 hours");
  await chat.click("Save");
  await until(async () => (await server.call("flow_health")).findings.some(({ kind }) => kind === "silent"));
  await chat.click("Return");
  const silent = finding("Bank import");
  for (const text of ["Run missing", /^Due /, "Expect a run within 4 hours"]) await chat.sees(text, silent);

  await chat.button("Mute", silent).click();
  assert.ok(await chat.button("Confirm").isDisabled());
  await chat.select("For how long?").selectOption("3 days");
  await chat.click("Confirm");
  await chat.sees(/^Muted until /, silent);
  assert.partialDeepStrictEqual(await chat.calls("mark_failures"), [{ mark: "muted", until: "3d" }]);
  await chat.click("Unmute", "Confirm");
  await chat.button("Mute", silent).waitFor();
  await chat.loseAnswerOf("mark_failures");
  await chat.button("Mark as handled", silent).click();
  await noteOf(chat).fill("Bank holiday");
  await chat.click("Confirm");
  await chat.sees("Bank holiday", silent);
  await eventually(async () => assert.equal(await chat.widget.getByRole("alert").count(), 0));

  const cause = chat.widget.locator(".cause");
  await chat.sees("New", cause);
  await chat.button("Mute", cause).click();
  await chat.select("For how long?").selectOption("1 hour");
  await chat.click("Confirm");
  await chat.sees(/^Muted until /, cause);
  await chat.button("Mark as handled", cause).click();
  await chat.click("Confirm");
  await cause.waitFor({ state: "detached" });
  await chat.click("Undo");
  await chat.sees("1 failure in 1 flow", cause);
  assert.deepEqual(chat.faults, []);
});
