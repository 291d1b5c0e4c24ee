// The emergency stop.
import assert from "node:assert/strict";
import { test } from "node:test";
import { startArm } from "../fakes/arm/index.ts";
import { replies, runaway, startCloud } from "../fakes/cloud/index.ts";
import { newDatabase } from "../fakes/postgres.ts";
import { times } from "../support/data.ts";
import { planReaches, unhurried } from "../support/plans.ts";
import { startServer } from "../support/server.ts";
import { startTenant } from "../support/tenant.ts";
import { until } from "../support/wait.ts";

const all = (flow, expectedCount?, more = {}) => ({ flow: flow.id, allRunning: true, expectedCount, ...more });
const asked = (cloud) => cloud.requestsTo("cancel").map(({ params }) => params.run);

test("it counts first, and then switches the flow off and cancels exactly its running runs", async (t) => {
  const { cloud, server } = await startTenant(t, { pageSize: 10 }, unhurried);
  const { flow, runs } = runaway(cloud, 30);
  times(40, (index) => flow.addRun({ minutesAgo: 100 + index }));
  runs.push(flow.addRun({ status: "Waiting", minutesAgo: 0 }), flow.addRun({ status: "Running", minutesAgo: 9000 }));
  runaway(cloud, 1, { name: "Another" });

  assert.equal((await server.call("cancel_flow_run", all(flow))).running, 32);
  assert.match(await server.refusal("cancel_flow_run", all(flow, 31)), /has 32 running runs, not 31/);
  assert.match(await server.refusal("cancel_flow_run", { ...all(flow, 32), runId: runs[0].id }), /either runId, or/);
  assert.deepEqual([flow.state, asked(cloud)], ["Started", []]);

  const { plan } = await server.call("cancel_flow_run", all(flow, 32));
  await planReaches(server, plan, { state: "done", cancels: true, accepted: 32, succeeded: 32 });
  assert.equal((await server.call("cancel_flow_run", all(flow, 32))).plan.id, plan.id);
  assert.deepEqual([flow.state, asked(cloud).sort()], ["Stopped", runs.map(({ id }) => id).sort()]);
  const activity = Object.groupBy(await server.all("list_activity", "activity"), ({ what }) => what);
  assert.deepEqual(
    [activity.switchedOff.length, activity.emergencyStop[0].count, activity.cancelled.length],
    [1, 32, 32],
  );
});

test("300 runs are cancelled once each, under a double click, two replicas and kill -9", async (t) => {
  const [cloud, database] = [await startCloud(t, { delayMs: 20 }), await newDatabase(t)];
  const { flow, runs } = runaway(cloud, 300);
  const replicas = await Promise.all(times(2, () => startServer(t, { using: [cloud, database], args: unhurried })));
  const answers = await Promise.all(times(4, (index) => replicas[index % 2].call("cancel_flow_run", all(flow, 300))));
  assert.equal(new Set(answers.map(({ plan }) => plan.id)).size, 1);
  await until(() => asked(cloud).length > 40);
  await Promise.all(replicas.map((replica) => replica.kill()));
  assert.ok(runs.some(({ status }) => status === "Running"));
  await replicas[1].start();
  await planReaches(replicas[1], answers[0].plan, { state: "done", succeeded: 300 });
  assert.deepEqual(asked(cloud).sort(), runs.map(({ id }) => id).sort());
});

test("a lost answer, a 429, a run that has ended and an unclear answer each show as what they were", async (t) => {
  const { cloud, server } = await startTenant(t, {}, unhurried);
  const { flow, runs } = runaway(cloud, 6);
  const onRun = (run, fault) =>
    cloud.fault({ on: "cancel", times: 1, when: () => cloud.requests.at(-1).params.run === run.id, ...fault });
  onRun(runs[0], { afterEffect: true, reply: "drop" });
  onRun(runs[1], { reply: replies.throttled(1) });
  onRun(runs[2], { reply: replies.serverError() });
  cloud.fault({ on: "stop", when: () => Boolean((runs[3].status = "Succeeded")) });
  const { plan } = await server.call("cancel_flow_run", all(flow, 6));
  await planReaches(server, plan, { state: "done", succeeded: 4, unknown: 1, leftOut: 1 });
  assert.deepEqual(
    runs.map(({ id }) => asked(cloud).filter((other) => other === id).length),
    [1, 2, 1, 1, 1, 1],
  );

  const rest = await server.call("cancel_flow_run", all(flow, 1));
  await planReaches(server, rest.plan, { state: "done", succeeded: 1 });
});

test("it waits out an outage, and can be stopped and resumed", async (t) => {
  const { cloud, server } = await startTenant(t, {}, unhurried);
  const { flow } = runaway(cloud, 40);
  const mend = cloud.fault({ when: () => asked(cloud).length > 0, reply: replies.serverError(503) });
  const { plan } = await server.call("cancel_flow_run", all(flow, 3, { anyCount: true, keepOn: true }));
  await planReaches(server, plan, { state: "running", waitingCode: "serviceError" });
  await server.call("stop_resubmission", { planId: plan.id });
  assert.ok(asked(cloud).length <= 8);
  assert.match(await server.refusal("plan_resubmission", { fromPlan: plan.id }), /cancels runs/);
  mend();
  await server.call("start_resubmission", { planId: plan.id, expectedCount: 40 });
  const { plan: done } = await planReaches(server, plan, { state: "done" });
  assert.deepEqual([done.succeeded + done.unknown, done.unknown <= 8, flow.state], [40, true, "Started"]);
});

test("a Standard workflow's runs are cancelled, and the answer says that it stays on", async (t) => {
  const arm = await startArm(t);
  const { flow } = runaway(arm, 3, { app: "erp" });
  const server = await startServer(t, { using: [arm], args: unhurried });
  const { text, data } = await server.answer("cancel_flow_run", all(flow, 3));
  assert.match(text, /could not be switched off/);
  await planReaches(server, data.plan, { state: "done", succeeded: 3, notSwitchedOff: "cannotSwitch" });
});
