// Screens follow the data that changes under them, and whatever they count can be reached.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { connector, failedInvoice, failures, outage, replies, succeeded, triggers } from "../fakes/cloud/index.ts";
import { times } from "../support/data.ts";
import { onDemand } from "../support/history.ts";
import { makePlan, sent, unhurried } from "../support/plans.ts";
import { named, startTenant } from "../support/tenant.ts";
import { eventually, until } from "../support/wait.ts";
import { openChat, startBrowser, type Chat } from "./chat.ts";

const browser = await startBrowser({ after });
const sideBar = { dialect: "vscode", width: 257, engine: "wasm" };
const args = [...onDemand, ...unhurried];
const hasCount = (items, count: number) => eventually(async () => assert.equal(await items.count(), count));
const hasRows = (chat: Chat, count: number) => hasCount(chat.widget.locator("tbody tr:not(.detail)"), count);

test("the buttons follow a mark and a resubmission, and the new run is a link", async (t) => {
  const { cloud, server } = await startTenant(t, {}, args);
  const { failed } = failedInvoice(cloud);
  const chat = await openChat(t, browser, server, "list_flow_runs", sideBar);
  await chat.click("Details");
  await chat.button("Mark as handled").waitFor();
  await server.call("mark_failures", { mark: "handled", runIds: [failed.id] });
  await chat.reload();
  await chat.click("Reopen", "Confirm");
  await chat.button("Run again").dblclick();
  await chat.click("Confirm");
  await chat.sees("New run: Succeeded");
  await hasCount(chat.button("Mark as handled"), 0);
  assert.deepEqual(await chat.sent("ui/open-link"), []);
  await chat.click("New run: Succeeded");
  await chat.sees(cloud.resubmits[0].newRun.id);
});

test("a resubmission without an answer may have started, until the run has been read", async (t) => {
  const { cloud, server } = await startTenant(t, {}, args);
  const { failed } = failedInvoice(cloud);
  const chat = await openChat(t, browser, server, "list_flow_runs", sideBar);
  await chat.click("Run again");
  await chat.sees("These steps will be repeated");
  const mend = await chat.block("get_flow_run");
  await chat.loseAnswerOf("resubmit_flow_run");
  await chat.click("Confirm");
  await chat.sees("it may have started");
  await hasCount(chat.widget.getByRole("alert"), 1);
  assert.equal(await chat.button("Run again").count(), 0);
  mend();
  await chat.sees(/New run: Succeeded|Recovered/);
  assert.deepEqual(sent(cloud), [failed.id]);
});

test("yesterday and dates are days of the person's zone, and a sign alone is no search", async (t) => {
  const { cloud, server } = await startTenant(t, {}, args);
  // A zone in which it is about noon.
  const offset = new Date().getUTCHours() - 12;
  const timeZone = `Etc/GMT${offset < 0 ? "" : "+"}${offset}`;
  const flow = cloud.addFlow({ name: "Daily" });
  const runs = [0, 1, 2, 3].map((days) => flow.addRun({ minutesAgo: days * 1440 + 1 }));
  const day = ({ started }) => new Date(started).toLocaleDateString("sv", { timeZone });
  const chat = await openChat(t, browser, server, "list_flow_runs", { ...sideBar, context: { timeZone } });
  await chat.select("Period").selectOption("Yesterday");
  await hasRows(chat, 1);
  await chat.widget.locator(`#run-${runs[1].id}`).waitFor();
  await chat.select("Period").selectOption("Choose dates…");
  await chat.widget.getByLabel("First day").fill(day(runs[3]));
  await chat.widget.getByLabel("Last day").fill(day(runs[2]));
  await hasRows(chat, 2);
  await chat.inspect("dates-257");
  await chat.widget.getByRole("searchbox").fill("nothing");
  await hasRows(chat, 0);
  await chat.widget.getByRole("searchbox").fill("#");
  await hasRows(chat, 2);
  await chat.reload();
  await eventually(async () => assert.equal(await chat.widget.getByLabel("Last day").inputValue(), day(runs[2])));
});

test("the place is kept by row, and Return gives the row its focus", async (t) => {
  const { cloud, server } = await startTenant(t, {}, args);
  const flow = cloud.addFlow({ name: "Busy" });
  const runs = times(20, (index) => flow.addRun({ minutesAgo: 100 + index }));
  const chat = await openChat(t, browser, server, "list_flow_runs", sideBar);
  const row = chat.widget.locator(`#run-${runs[10].id}`);
  await chat.settled();
  await row.evaluate((row) => row.scrollIntoView());
  await until(() => chat.widget.locator("html").evaluate(() => /"top_row":\[/.test(localStorage.Flowdesk)));
  const added = times(15, () => flow.addRun({ minutesAgo: 0 }));
  await until(async () =>
    (await server.call("list_flow_runs", { flow: flow.id })).runs.some(({ id }) => id === added[0].id),
  );
  await chat.reload();
  await hasRows(chat, 35);
  await chat.hasInSight(row);
  await row.getByRole("link", { name: "Busy" }).click();
  await chat.click("Return");
  await row.and(chat.widget.locator(":focus")).waitFor();
});

test("every step of a long run and every iteration of nested loops can be reached", async (t) => {
  const { cloud, server } = await startTenant(t, {}, args);
  const iterations = times(6, (n) => ({
    ...(n === 1 ? connector("", 400, "400", "No") : succeeded("")),
    inputs: { sku: `SKU-${n}` },
    indexes: { Orders: Math.floor(n / 2), Lines: n % 2 },
  }));
  const book = { name: "Book", status: "Failed", loop: { name: "Lines", iterations } };
  const run = cloud.addFlow({ name: "Long" }).addRun({ actions: [...times(39, (n) => succeeded(`Step_${n}`)), book] });
  const chat = await openChat(t, browser, server, "get_flow_run", { ...sideBar, args: named(run) });
  await hasCount(chat.widget.locator(".timeline > li"), 40);
  await chat.sees("Orders[0] Lines[1]", chat.widget.locator(".step-data"));
  await chat.click("Next one");
  await chat.sees("Orders[1] Lines[0]");
  await chat.sees("SKU-2");
  assert.equal(await chat.widget.getByText("Too much to show").count(), 0);
});

test("a muting is seen and ended after its failures are gone, and marks are undone from the activity", async (t) => {
  const { cloud, server } = await startTenant(t, {}, args);
  outage(cloud, { flows: 1 });
  const cause = (await server.loaded("flow_health")).causes[0].id;
  await server.call("mark_failures", { mark: "muted", cause, until: "30d" });
  await server.call("mark_failures", { mark: "handled", cause });
  const chat = await openChat(t, browser, server, "flow_health", sideBar);
  await chat.sees("1 muting is in force");
  await chat.click("Details");
  await chat.sees("Post to ERP", chat.widget.locator(".muting"));
  await chat.click("Unmute", "Confirm");
  await chat.sees("No longer muted");
  await chat.click("Activity");
  await chat.sees("Post to ERP", chat.row("Unmuted"));
  await chat.click("Reopen all", "Confirm");
  await chat.sees("5 runs were reopened");
  await chat.click("Return");
  await chat.sees("5 open failures");
});

test("health counts and reaches every finding, and is not all-clear while a flow cannot be read", async (t) => {
  const { cloud, server } = await startTenant(t, {}, args);
  times(20, (n) => cloud.addFlow({ name: `Blocked ${n}`, state: "Suspended" }));
  const chat = await openChat(t, browser, server, "flow_health", sideBar);
  await chat.sees("20 findings need a look");
  await chat.click("and 17 more");
  await hasCount(chat.widget.locator(".finding"), 20);

  const other = await startTenant(t, {}, args);
  const [, broken] = ["Fine", "Broken"].map((name) => other.cloud.addFlow({ name }));
  const mend = other.cloud.fault({ on: "runs", flow: broken, reply: replies.serverError(503) });
  const card = await openChat(t, browser, other.server, "flow_health", sideBar);
  await card.sees("Broken: Microsoft's service has a fault");
  assert.equal(await card.widget.locator(".verdict .good").count(), 0);
  mend();
  await card.sees("No failure is waiting for you.");
});

test("working time is offered in the person's zone, and a flow's runs keep its period", async (t) => {
  const { cloud, server } = await startTenant(t, {}, args);
  const { flow } = failedInvoice(cloud);
  const chat = await openChat(t, browser, server, "get_flow", { ...sideBar, args: { flow: flow.id, since: "7d" } });
  const worded = "4 hours · Mon–Fri 08:00–17:00 Europe/Berlin";
  await chat.select("Expect a run within").selectOption(worded);
  await chat.click("Save");
  await chat.sees(worded, chat.widget.locator(".facts"));
  assert.equal(
    (await server.call("get_flow", { flow: flow.id })).flow.expectEvery,
    "4h Mon-Fri 08:00-17:00 Europe/Berlin",
  );
  await chat.click("Run again", "Confirm");
  await chat.sees("3", chat.widget.locator(".figures > div", { hasText: "Runs" }));
  await chat.click("Show runs");
  await chat.sees("Last 7 days", chat.widget.locator("header"));
});

test("a plan is searched, and forgets the tick of a run that it no longer has", async (t) => {
  const { cloud, server } = await startTenant(t, {}, args);
  const flow = cloud.addFlow({ name: "Invoices" });
  const fail = (n, minutesAgo = 90) =>
    flow.addRun({ minutesAgo, body: triggers.invoice(1001 + n), actions: failures.unavailable(n) });
  const runs = times(12, (n) => fail(n));
  fail(12, 3000);
  const { id: planId } = await makePlan(server);
  const chat = await openChat(t, browser, server, "resubmission_status", { ...sideBar, args: { planId } });
  const ticks = chat.widget.getByRole("checkbox");
  await chat.widget.getByRole("searchbox").fill("1007");
  await hasCount(ticks, 1);
  await ticks.uncheck();
  await chat.sees("11 of 12 runs will be sent.");
  await chat.widget.getByRole("searchbox").fill("");
  await hasCount(ticks, 12);
  await server.call("mark_failures", { mark: "handled", runIds: [runs[6].id] });
  await chat.click("Include older ones");
  await chat.sees("Invoice 1013");
  await chat.click("Confirm");
  await chat.sees("Succeeded: 12");
});

test("while a group is held, health gives the trial's advice and leads to the plan, whose rows open their runs", async (t) => {
  const { cloud, server } = await startTenant(t, {}, args);
  const [flow] = outage(cloud, { flows: 1 }).flows;
  flow.rerun = { status: "Failed", actions: failures.expiredConnection() };
  const chat = await openChat(t, browser, server, "flow_health", sideBar);
  await chat.click("Resubmit 5 runs…");
  await chat.button("Details").first().click();
  await chat.button("Run again").waitFor();
  await chat.click("Return", "Confirm");
  await chat.sees("Held: 4");
  await chat.click("Return");
  await chat.sees("Held: 4");
  assert.equal(await chat.widget.getByText("A retry is likely to help").count(), 0);
  await chat.inspect("health-held-257");
  await chat.button("Show progress").click();
  await chat.widget.locator("tbody button").first().click();
  await chat.widget.locator("table.runs").waitFor();
  assert.equal(cloud.resubmits.length, 1);
});

test("a month of health has a bar for each day", async (t) => {
  const { cloud, server } = await startTenant(t, {}, args);
  const flow = cloud.addFlow({ name: "Daily" });
  for (let days = 0; days < 27; days++) flow.addRun({ minutesAgo: days * 1440 + 60 });
  const { timeline } = await server.loaded("flow_health", { since: "30d" });
  assert.deepEqual(timeline.succeeded, [0, 0, 0, ...Array(27).fill(1)]);
  const chat = await openChat(t, browser, server, "flow_health", { args: { since: "30d" } });
  await hasCount(chat.widget.locator(".chart > div"), 30);
});
