// Health is about what is open, of any age.
import assert from "node:assert/strict";
import { test } from "node:test";
import { days, deleteFlow } from "../fakes/cloud/history.ts";
import { failures, scheduled, startCloud } from "../fakes/cloud/index.ts";
import { newDatabase } from "../fakes/postgres.ts";
import { minutesAgo, times } from "../support/data.ts";
import { ids, onDemand } from "../support/history.ts";
import { makePlan, planReaches, start, unhurried } from "../support/plans.ts";
import { startServer } from "../support/server.ts";
import { startTenant } from "../support/tenant.ts";
import { eventually } from "../support/wait.ts";

const args = [...onDemand, ...unhurried];
const hours = (count: number) => count * 60;

/** Eight failures of 33 to 45 hours ago, and two of today. */
function lastWeeksOutage(cloud) {
  const flow = cloud.addFlow({ name: "Invoices" });
  const ages = [...times(8, (index) => hours(45) - index * 100), 60, 30];
  return { flow, runs: ages.map((ago) => flow.addRun({ minutesAgo: ago, actions: failures.unavailable(ago) })) };
}

for (const engine of ["SQLite", "PostgreSQL"]) {
  test(`failures stay in sight until they are recovered or handled (${engine})`, async (t) => {
    const cloud = await startCloud(t);
    const server = await startServer(t, { using: engine === "SQLite" ? [cloud] : [cloud, await newDatabase(t)], args });
    const { flow, runs } = lastWeeksOutage(cloud);
    flow.resubmit(runs[0], { status: "Succeeded" });
    flow.resubmit(runs[1], { status: "Failed" });
    await server.call("mark_failures", { mark: "handled", runIds: [runs[2].id] });

    const health = await server.loaded("flow_health");
    assert.partialDeepStrictEqual(health, {
      backlog: true,
      totals: { open: 8, failed: 3, resubmittable: 8, retryable: 8 },
      causes: [{ count: 8, resubmittable: 8 }],
      flows: [{ open: 8 }],
    });
    assert.equal(Date.parse(health.openSince), runs[3].ended);
    assert.match((await server.answer("flow_health")).text, /^8 open failures of any age/);
    const lastHours = await server.loaded("flow_health", { since: "2h" });
    assert.partialDeepStrictEqual(lastHours, { totals: { open: 8, resubmittable: 3 }, causes: [{ count: 3 }] });

    const plan = await makePlan(server, { since: health.openSince, advice: ["retry"] });
    await start(server, plan);
    await planReaches(server, plan, { state: "done", succeeded: 8 });
    assert.partialDeepStrictEqual(await server.loaded("flow_health"), { totals: { open: 0 }, causes: [] });
  });
}

test("a cause means all its open failures, in a plan and in a mark", async (t) => {
  const { cloud, server } = await startTenant(t, {}, args);
  const { flow } = lastWeeksOutage(cloud);
  flow.addRun({ minutesAgo: days(20), actions: failures.missingApprover() });
  const [{ id: cause }] = (await server.loaded("flow_health", { since: "3d" })).causes;
  assert.equal((await makePlan(server, { cause })).count, 10);
  assert.equal((await server.call("mark_failures", { mark: "handled", cause })).marked, 10);
  assert.partialDeepStrictEqual(await server.loaded("flow_health"), { totals: { open: 1 }, causes: [{ count: 1 }] });
});

test("a plan with no selector keeps its 24 hours, and says how many older failures it leaves", async (t) => {
  const { cloud, server } = await startTenant(t, {}, args);
  lastWeeksOutage(cloud);
  const { data, text } = await server.answer("plan_resubmission");
  assert.deepEqual([data.plan.count, data.older.count], [2, 8]);
  assert.match(text, /leaves 8 older open failures/);
  const wider = await server.loaded("plan_resubmission", { fromPlan: data.plan.id, since: data.older.since });
  assert.deepEqual([wider.plan.count, wider.older], [10, undefined]);
});

test("a timed-out run is found behind any number of runs from before the period", async (t) => {
  const { cloud, server } = await startTenant(t, {}, args);
  const flow = cloud.addFlow({ name: "Approvals" });
  const timedOut = flow.addRun({ status: "TimedOut", minutesAgo: days(20), endedMinutesAgo: 10 });
  times(700, (index) => flow.addRun({ minutesAgo: days(2) + index, triggerOutputs: null }));
  assert.partialDeepStrictEqual((await server.loaded("flow_health")).totals, { open: 1, failed: 1 });
  assert.partialDeepStrictEqual((await server.loaded("plan_resubmission")).outcomes, [{ runId: timedOut.id }]);
});

test("running runs are counted, and stuck says how many, also while their flow is off", async (t) => {
  const { cloud, server } = await startTenant(t, {}, args);
  const flow = cloud.addFlow({ name: "Runaway", state: "Stopped" });
  times(3, (index) => flow.addRun({ minutesAgo: 500 + index }));
  times(300, (index) => flow.addRun({ status: "Running", minutesAgo: 60 + index / 10 }));
  flow.addRun({ status: "Running", minutesAgo: 1 });
  const health = await server.loaded("flow_health");
  assert.partialDeepStrictEqual(health, { totals: { running: 301 }, findings: [{ kind: "stuck", count: 300 }] });
  assert.match(health.findings[0].text, /^300 runs/);
});

test("a flow with expectEvery that is left off is a finding, but not in a past period", async (t) => {
  const { cloud, server } = await startTenant(t, {}, args);
  const flow = cloud.addFlow({ name: "Daily", definition: scheduled({ frequency: "Day", interval: 1 }) });
  flow.addRun({ minutesAgo: days(2) });
  await server.call("configure_flow", { flow: "Daily", expectEvery: "25h" });
  await server.call("set_flow_state", { flow: "Daily", on: false });
  const { findings } = await server.loaded("flow_health");
  assert.partialDeepStrictEqual(findings, [{ kind: "silent", flowOff: true }]);
  assert.match(findings[0].text, /switched off/);

  const past = await server.loaded("flow_health", { since: minutesAgo(days(20)), until: minutesAgo(days(10)) });
  assert.deepEqual(past.findings, []);
  assert.partialDeepStrictEqual(past.incomplete, [{ part: "findings", count: 1, what: "1 finding of today" }]);
});

test("a deleted flow's failure says so, and is not open", async (t) => {
  const { cloud, server } = await startTenant(t, {}, args);
  const { flow, runs } = lastWeeksOutage(cloud);
  cloud.addFlow({ name: "Other" });
  await server.loaded("flow_health");
  deleteFlow(cloud, flow);
  await server.restart();
  await eventually(async () => assert.equal((await server.loaded("flow_health")).totals.open, 0));
  const { data, text } = await server.answer("list_flow_runs");
  assert.deepEqual(ids(data.runs), ids(runs).reverse());
  assert.deepEqual([data.runs[0].flowDeleted, data.runs[0].flowOff], [true, undefined]);
  assert.match(text, /its flow was deleted/);
});
