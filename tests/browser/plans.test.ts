// No plan is left stranded.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { failures, outage, replies } from "../fakes/cloud/index.ts";
import { age, assertNothingRanTwice, makePlan, planReaches, startPlan, unhurried } from "../support/plans.ts";
import { startTenant } from "../support/tenant.ts";
import { until } from "../support/wait.ts";
import { openChat, startBrowser } from "./chat.ts";

const browser = await startBrowser({ after });
const sideBar = { dialect: "vscode", width: 257 };

// A plan is done a moment after its last run has succeeded.
async function seesPlanEnd(chat, outcome) {
  await chat.sees(outcome);
  await chat.button("Stop").waitFor({ state: "detached" });
}

test("stopped plans are found by name next day, after a restart; one is finished and one discarded", async (t) => {
  const { cloud, server } = await startTenant(t, {}, unhurried);
  const { flows } = outage(cloud, { flows: 2 });
  for (const flow of flows) {
    flow.rerun = { status: "Running" };
    const plan = await startPlan(server, { flow: flow.id });
    await planReaches(server, plan, { accepted: 1 });
    await server.call("stop_resubmission", { planId: plan.id });
    flow.rerun = { status: "Succeeded" };
  }
  for (const { newRun } of cloud.resubmits) newRun.status = "Succeeded";
  age(server, 24 * 60);
  await server.restart();

  const chat = await openChat(t, browser, server, "flow_health", sideBar);
  const entry = (name) => chat.widget.locator("section .list > .progress", { hasText: name });
  await chat.sees("8 open failures wait in a plan.");
  await chat.inspect("plans-257");
  await chat.button("Show progress", entry("Sync 001")).click();
  await chat.click("Resume", "Confirm");
  await seesPlanEnd(chat, "Succeeded: 5");
  await chat.click("Return");
  await chat.button("Show progress", entry("Sync 002")).click();
  await chat.click("Discard plan", "Confirm");
  await chat.sees("Not sent: 4");
  await chat.click("Return");
  await chat.button("Resubmit 4 runs…").waitFor();
  await entry("Sync").first().waitFor({ state: "detached" });
  assert.equal(cloud.resubmits.length, 6);
  assertNothingRanTwice(cloud);
});

test("an expired plan is made afresh in one click", async (t) => {
  const { cloud, server } = await startTenant(t, {}, unhurried);
  outage(cloud, { flows: 1 });
  const plan = await makePlan(server);
  age(server, 16);
  const chat = await openChat(t, browser, server, "resubmission_status", { args: { planId: plan.id } });
  await chat.sees("was not started within 15 minutes");
  await chat.click("Plan again", "Confirm");
  await chat.sees("Succeeded: 5");
});

test("a held group says why its trial failed, is hinted at elsewhere, and can be left out for good", async (t) => {
  const { cloud, server } = await startTenant(t, {}, unhurried);
  outage(cloud, { flows: 1 }).flows[0].rerun = { status: "Failed", actions: failures.missingApprover() };
  const chat = await openChat(t, browser, server, "flow_health", sideBar);
  await chat.click("Resubmit 5 runs…", "Confirm");
  await chat.sees("'approverEmail' is required");
  await chat.click("Return", "5 runs need a look…");
  await chat.sees("That plan holds 4 back");
  await chat.click("Show plan", "Leave out", "Confirm");
  await chat.sees("Done");
  await chat.sees("Left out: 4");
  assert.equal(cloud.resubmits.length, 1);
});

test("the button counts what the plan will send, and a flow that is off can be switched on", async (t) => {
  const { cloud, server } = await startTenant(t);
  outage(cloud, { flows: 2 }).flows[1].state = "Stopped";
  const chat = await openChat(t, browser, server, "flow_health", sideBar);
  await chat.click("Details");
  await chat.sees("The flow is off");
  await chat.click("Resubmit 5 runs…");
  await chat.sees("5 runs in 1 flow");
  await chat.inspect("plan-left-out-257");
  await chat.click("Switch on", "Confirm");
  await chat.sees("10 runs in 2 flows");
});

test("From after Until is said at once", async (t) => {
  const { cloud, server } = await startTenant(t);
  outage(cloud, { flows: 1 });
  const chat = await openChat(t, browser, server, "flow_health", sideBar);
  await chat.click("Details");
  await chat.select("From").selectOption("20");
  await chat.select("Until").selectOption("3");
  await chat.sees("From must be earlier than Until.");
  assert.ok(await chat.widget.locator("#resubmit-window").isDisabled());
});

test("among 30 failing flows a suspended one is seen, and its switch tells the truth", async (t) => {
  const { cloud, server } = await startTenant(t);
  outage(cloud, { flows: 30, failuresEach: 1, successesEach: 0 });
  cloud.addFlow({ name: "Payroll", state: "Suspended", suspensionReason: "CompanyDlpViolation" });
  cloud.addFlow({ name: "Mailbox", triggerError: { code: "Unauthorized", message: "The token has expired." } });
  const chat = await openChat(t, browser, server, "flow_health", sideBar);
  for (const text of ["Payroll", "Trigger fails"]) await chat.hasInSight(chat.widget.getByText(text));

  cloud.fault({ on: "start", times: 1, reply: replies.error(409, "Conflict", "The flow is being saved.") });
  cloud.fault({ on: "start", reply: { status: 200, body: "" } });
  await chat.click("Details");
  await chat.button("Switch on", chat.row("Payroll")).click();
  await chat.click("Confirm");
  await chat.sees("somebody is changing the same thing", chat.row("Payroll"));
  await chat.hasInSight(chat.widget.getByRole("alert"));
  const finding = chat.widget.locator(".finding", { hasText: "Payroll" });
  await chat.click("Refresh");
  await chat.button("Switch on", finding).click();
  await chat.click("Confirm");
  await chat.sees("The flow is still suspended.", finding);
  assert.equal(await chat.widget.getByRole("alert").count(), 0);
  await chat.click("Activity");
  await chat.sees("Switching had no effect", chat.row("Payroll"));
});

test("a Stop that does not arrive is said beside it, until the plan has moved on", async (t) => {
  const { cloud, server } = await startTenant(t, {}, unhurried);
  const [flow] = outage(cloud, { flows: 1 }).flows;
  flow.rerun = { status: "Running" };
  const { id } = await startPlan(server);
  const chat = await openChat(t, browser, server, "resubmission_status", { ...sideBar, args: { planId: id } });
  await chat.block("stop_resubmission");
  await chat.click("Stop");
  await chat.hasInSight(chat.widget.locator("footer").getByRole("alert"));
  flow.rerun = { status: "Succeeded" };
  (await until(() => cloud.resubmits[0])).newRun.status = "Succeeded";
  await seesPlanEnd(chat, "Succeeded: 5");
  await chat.widget.getByRole("alert").waitFor({ state: "detached" });
});

test("in high contrast a progress bar is filled only as far as the plan has come", async (t) => {
  const { cloud, server } = await startTenant(t, {}, unhurried);
  outage(cloud, { flows: 1 }).flows[0].rerun = { status: "Running" };
  const { id } = await startPlan(server);
  const variables = Object.fromEntries(
    ["border-primary", "border-secondary", "text-info"].map((name) => [`--color-${name}`, "#6fc3df"]),
  );
  const context = { theme: "dark", styles: { variables: { ...variables, "--color-background-primary": "#000" } } };
  const chat = await openChat(t, browser, server, "resubmission_status", { args: { planId: id }, context });
  await chat.sees("1 of 5 processed");
  for (const forcedColors of ["none", "active"]) {
    await chat.page.emulateMedia({ forcedColors });
    const { x, y, width, height } = await chat.widget.getByRole("progressbar").boundingBox();
    const pixel = (share) =>
      chat.page.screenshot({
        clip: { x: x + width * share, y: y + height / 2, width: 1, height: 1 },
        animations: "disabled",
      });
    await until(async () => !(await pixel(0.1)).equals(await pixel(0.9)));
  }
});

test("trying a started plan's missing flow again makes a second plan, and leaves the first", async (t) => {
  const { cloud, server } = await startTenant(t, {}, unhurried);
  const { flows } = outage(cloud, { flows: 2 });
  flows[0].rerun = { status: "Running" };
  const mend = cloud.fault({ on: "runs", flow: flows[1], reply: replies.error(403, "Forbidden", "No.") });
  const chat = await openChat(t, browser, server, "plan_resubmission", sideBar);
  await chat.click("Confirm");
  await chat.button("Stop").waitFor();
  mend();
  await chat.click("Try again");
  await chat.sees("Sync 002");
  await chat.click("Return");
  await chat.button("Stop").waitFor();
});

test("once all that a retry can mend waits in a plan, the main button leads there", async (t) => {
  const { cloud, server } = await startTenant(t, {}, unhurried);
  const [flow] = outage(cloud, { flows: 1 }).flows;
  flow.rerun = { status: "Running" };
  cloud.addFlow({ name: "Invoices" }).addRun({ minutesAgo: 5, actions: failures.missingApprover() });
  const plan = await startPlan(server, { flow: flow.id });
  await planReaches(server, plan, { accepted: 1 });
  const chat = await openChat(t, browser, server, "flow_health", sideBar);
  await chat.sees("4 open failures wait in a plan.");
  assert.deepEqual(await chat.widget.locator("footer > button").allInnerTexts(), ["Show plan", "1 run needs a look…"]);
});
