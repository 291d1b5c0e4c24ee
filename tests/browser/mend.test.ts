// Correcting a run, repeating it in other ways, making up for a missed one, and stopping a flow.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { startArm } from "../fakes/arm/index.ts";
import { failsInSecondStep, missingApprover, replies, runaway, scheduled, succeeded } from "../fakes/cloud/index.ts";
import { times } from "../support/data.ts";
import { startDemo } from "../support/demo.ts";
import { unhurried } from "../support/plans.ts";
import { startServer } from "../support/server.ts";
import { named, startTenant } from "../support/tenant.ts";
import { until } from "../support/wait.ts";
import { openChat, startBrowser } from "./chat.ts";

const browser = await startBrowser({ after });
const sideBar = { dialect: "vscode", width: 257 };
const field = (chat, name) => chat.widget.getByRole("textbox", { name, exact: true });

test("in the demo, invoice 4711 is booked in three clicks, and the runaway flow is stopped in two", async (t) => {
  const server = await startDemo(t, { args: unhurried });
  const chat = await openChat(t, browser, server, "list_flow_runs", { ...sideBar, args: { status: "Failed" } });
  await chat.button("Details", chat.row("'approverEmail' is required")).click();
  await chat.click("Correct and send…");
  await chat.widget.locator("#field-approverEmail:focus").waitFor();
  await chat.page.keyboard.type("ada@contoso.example");
  await chat.sees("Before: no value");
  await chat.sees("Start a new run with approverEmail changed? These steps will be repeated: Send receipt.");
  await chat.inspect("correction");
  await chat.button("Confirm").dblclick();
  await chat.sees("New run: Succeeded");
  assert.deepEqual(
    (await chat.calls("run_flow")).map(({ patch }) => patch),
    [{ approverEmail: "ada@contoso.example" }],
  );

  const health = await openChat(t, browser, server, "flow_health", sideBar);
  await health.click("Stop the flow…");
  await health.sees("cancel its 12 running runs");
  await health.inspect("emergency-stop-question");
  await health.button("Confirm").dblclick();
  await health.sees("Cancelled: 12");
  await health.inspect("emergency-stop");
  await health.click("Show flow");
  await health.sees("Switched off");
});

test("a refused value shows beside its field, what was typed outlasts a reload, and a lost answer sends once", async (t) => {
  const { cloud, server } = await startTenant(t);
  const { failed } = missingApprover(cloud);
  const chat = await openChat(t, browser, server, "get_flow_run", {
    args: named(failed),
    context: { locale: "de-DE", theme: "dark" },
  });
  await chat.click("Korrigieren und senden…");
  await field(chat, "amount").fill("1.249");
  await chat.sees("ohne Tausenderpunkt");
  await field(chat, "amount").fill("1249,5");
  await chat.click("Bestätigen");
  await chat.sees(
    "Der Flow nimmt dieses Feld so nicht an",
    chat.widget.locator(".run-field", { hasText: "approver" }).first(),
  );
  await chat.inspect("correction-refused");
  assert.equal(await field(chat, "password").count(), 0);

  await field(chat, "approver").fill("<b>ada</b>");
  await chat.reload();
  await chat.sees("Vorher: 12.5");
  await chat.loseAnswerOf("run_flow");
  await chat.click("Bestätigen");
  await chat.sees("Diese Arbeit wurde schon neu gestartet.");
  assert.equal(cloud.starts.length, 1);
  assert.partialDeepStrictEqual(JSON.parse(cloud.starts[0].request.text), {
    amount: 1249.5,
    approver: "<b>ada</b>",
    password: "Hunter2Secret",
  });
});

test("a Standard run is offered from its failed step first, alone and in a plan", async (t) => {
  const arm = await startArm(t);
  const flow = arm.addFlow({ name: "Standard", app: "erp" });
  const [run] = times(2, () => flow.addRun({ actions: failsInSecondStep }));
  const server = await startServer(t, { using: [arm], args: unhurried });
  const chat = await openChat(t, browser, server, "get_flow_run", { ...sideBar, args: named(run) });
  await chat.click("Run again");
  await chat.widget.getByLabel("Repeat the whole run instead").check();
  await chat.sees("will be repeated: Send receipt, Tell of failure.");
  await chat.widget.getByLabel("Repeat the whole run instead").uncheck();
  await chat.sees(/from the step Post,.*will be repeated: Tell of failure\./);
  await chat.inspect("from-step");
  await chat.click("Confirm");
  await chat.sees("New run: Succeeded");

  const plan = await openChat(t, browser, server, "plan_resubmission", sideBar);
  await plan.sees("1 run goes on from its failed step");
  await plan.widget.getByLabel("Repeat whole runs instead").click();
  await plan.sees("Send receipt, 1 time");
  await plan.click("Confirm");
  await plan.sees("Succeeded: 1");
  assert.deepEqual([arm.previousRuns.size, arm.resubmits.length], [1, 1]);
});

test("a success is repeated after a question that names its steps", async (t) => {
  const { cloud, server } = await startTenant(t);
  const run = cloud.addFlow({ name: "Pay" }).addRun({ status: "Succeeded", actions: [succeeded("Pay_vendor")] });
  const chat = await openChat(t, browser, server, "get_flow_run", { args: named(run) });
  await chat.click("Repeat this run…");
  await chat.sees(/This run succeeded.*will be repeated: Pay vendor/);
  await chat.button("Confirm").dblclick();
  await chat.sees("New run: Succeeded");
  assert.deepEqual([cloud.resubmits.length, await chat.button("Repeat this run…").count()], [1, 0]);
});

test("a missed run is made up for from its finding, after a failed call too", async (t) => {
  const { cloud, server } = await startTenant(t, {}, ["--watch-interval", "1"]);
  const flow = cloud.addFlow({ name: "Nightly", definition: scheduled() });
  times(5, (index) => flow.addRun({ minutesAgo: 300 + index * 60 }));
  await until(async () => (await server.loaded("flow_health")).findings?.length);
  const chat = await openChat(t, browser, server, "flow_health", sideBar);
  cloud.fault({ on: "runTrigger", times: 1, reply: replies.error(403, "Forbidden", "No.") });
  await chat.click("What to do", "Run now", "Confirm");
  await chat.sees("Your account has no access");
  await chat.click("Run now", "Confirm");
  await chat.widget.locator(".finding").waitFor({ state: "detached" });
  assert.equal(cloud.starts.length, 1);
});

test("a stop that leaves a run going says so, and can be repeated", async (t) => {
  const { cloud, server } = await startTenant(t, {}, unhurried);
  const { flow, runs } = runaway(cloud, 3);
  cloud.fault({ on: "cancel", times: 1, reply: replies.serverError() });
  const chat = await openChat(t, browser, server, "cancel_flow_run", { args: { flow: flow.id, allRunning: true } });
  await chat.click("Stop the flow…", "Confirm");
  await chat.sees("Unknown: 1");
  await chat.reload();
  await chat.click("Stop the flow…");
  await chat.sees("cancel its running run and");
  await chat.click("Confirm");
  await until(() => runs.every(({ status }) => status === "Cancelled"));
});

test("a plan that has not started shows a run that was handled since as left out", async (t) => {
  const { cloud, server } = await startTenant(t);
  const { failed, addFailure } = missingApprover(cloud);
  addFailure('{"invoice":"INV-1"}');
  const chat = await openChat(t, browser, server, "plan_resubmission");
  await chat.settled();
  await server.call("mark_failures", { mark: "handled", runIds: [failed.id] });
  await chat.click("Refresh");
  await chat.sees("1 of 2 runs will be sent.");
  assert.equal(await chat.widget.getByRole("checkbox", { name: /marked this as handled/ }).isChecked(), false);
});
