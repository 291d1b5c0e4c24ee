import assert from "node:assert/strict";
import { test } from "node:test";
import { failedInvoice, failures, outage, replies } from "../fakes/cloud/index.ts";
import { minutesAgo, seededRandom, times } from "../support/data.ts";
import { age, assertNothingRanTwice, makePlan, planReaches, start, startPlan, unhurried } from "../support/plans.ts";
import { named, startTenant } from "../support/tenant.ts";
import { eventually, until } from "../support/wait.ts";

test("a plan selects by cause, flow, time or id, says what it skips, and sends nothing", async (t) => {
  const { cloud, server } = await startTenant(t, { pageSize: 2 });
  const { flows, failed } = outage(cloud, { flows: 4 });
  const invoice = failedInvoice(cloud);
  flows[0].resubmit(failed[0], { status: "Succeeded" });
  flows[0].resubmit(failed[1], { status: "Running" });
  flows[3].state = "Stopped";
  const report = await server.call("plan_resubmission");
  assert.partialDeepStrictEqual(report.plan, { state: "planned", count: 14, skipped: 7, flowCount: 4 });
  assert.deepEqual(Object.fromEntries(report.skippedReasons.map(({ reason, count }) => [reason, count])), {
    recovered: 1,
    alreadyResubmitted: 1,
    flowOff: 5,
  });

  const [outageCause] = (await server.loaded("flow_health")).causes;
  const count = async (filter) => (await makePlan(server, filter)).count;
  assert.equal(await count({ cause: outageCause.id }), 13);
  assert.equal(await count({ flow: flows[1].name }), 5);
  assert.equal(await count({ since: minutesAgo(60), until: minutesAgo(1) }), 1);
  const old = invoice.flow.addRun({ minutesAgo: 9000, actions: failures.missingApprover() });
  await server.call("list_flow_runs", { flow: invoice.flow.id });
  assert.partialDeepStrictEqual(
    await makePlan(server, {
      runIds: [old.id, old.id, failed[6].id, invoice.succeeded.id, "none"],
      flow: invoice.flow.id,
    }),
    { count: 1, skipped: 3 },
  );
  assert.equal(await count({ runIds: [invoice.failed.id, failed[7].id] }), 2);
  assert.deepEqual(cloud.requestsTo("resubmit"), []);
});

test("a start needs the right count and a plan that has not expired", async (t) => {
  const { cloud, server } = await startTenant(t);
  failedInvoice(cloud);
  const plan = await makePlan(server);
  assert.match(await server.refusal("start_resubmission", { planId: plan.id, expectedCount: 2 }), /has 1 runs?, not 2/);
  age(server, 16);
  assert.match((await server.answer("resubmission_status", { planId: plan.id })).text, /expired.*fromPlan/);
  assert.match(await server.refusal("start_resubmission", { planId: plan.id, expectedCount: 1 }), /expired/);
  await server.call("stop_resubmission", { planId: plan.id });
  assert.match(await server.refusal("start_resubmission", { planId: plan.id, expectedCount: 1 }), /expired/);
  const afresh = await makePlan(server, { fromPlan: plan.id });
  await start(server, afresh);
  await planReaches(server, afresh, { accepted: 1 });
});

test("a plan that is still collecting cannot be started", async (t) => {
  const { cloud, server } = await startTenant(t);
  const { flows } = outage(cloud, { flows: 2 });
  const slow = Promise.withResolvers();
  cloud.fault({ on: "runs", flow: flows[0], until: slow.promise });
  const { plan, incomplete } = await server.call("plan_resubmission");
  assert.ok(incomplete[0].loading);
  assert.match(await server.refusal("start_resubmission", { planId: plan.id, expectedCount: 0 }), /still collecting/);
  slow.resolve();
  assert.equal((await server.loaded("resubmission_status", { planId: plan.id })).plan.count, 10);
});

test("more than 10,000 runs are refused", async (t) => {
  const { cloud, server } = await startTenant(t);
  assert.match(await server.refusal("plan_resubmission", { runIds: times(10_001, String) }), /at most 10,000/);
  outage(cloud, { flows: 10, failuresEach: 1001 });
  assert.match(
    (await until(async () => [await server.answer("plan_resubmission")].find(({ isError }) => isError))).text,
    /at most 10,000/,
  );
});

test("runs go oldest first at the rate, wait out a 429, and leave a record", async (t) => {
  const { cloud, server } = await startTenant(t, {}, ["--resubmit-rate", "300"]);
  const { failed } = outage(cloud, { flows: 1, failuresEach: 6 });
  cloud.fault({ on: "resubmit", times: 1, when: () => cloud.resubmits.length === 2, reply: replies.throttled(2) });
  const began = Date.now();
  const plan = await startPlan(server);
  assert.equal((await server.call("flow_health")).activePlans[0].id, plan.id);
  const report = await planReaches(server, plan, { state: "done", accepted: 6, succeeded: 6 });
  assert.deepEqual(
    cloud.resubmits.map(({ run }) => run.id),
    failed.map(({ id }) => id),
  );
  const at = cloud.requestsTo("resubmit").map(({ at }) => at);
  assert.ok(at[3] - at[2] >= 1990 && at[6] - began >= 2000 + 5 * 200);
  assert.deepEqual(
    report.outcomes.map(({ newRunId }) => newRunId),
    cloud.resubmits.map(({ newRun }) => newRun.id),
  );
  assert.partialDeepStrictEqual(report.history, [
    { what: "planned" },
    { what: "started", by: "local user" },
    { what: "done" },
  ]);
});

test("only a group whose trial fails or does not end is held, until it is released", async (t) => {
  const { cloud, server } = await startTenant(t, {}, [...unhurried, "--trial-timeout", "5"]);
  const [broken, slow] = outage(cloud, { flows: 3 }).flows;
  broken.rerun = { status: "Failed" };
  slow.rerun = { status: "Running" };
  times(2, () => broken.addRun({ actions: failures.missingApprover() }));
  const plan = await startPlan(server);
  const { heldGroups } = await planReaches(server, plan, {
    state: "running",
    pending: 0,
    held: 9,
    accepted: 8,
    succeeded: 5,
    failed: 2,
  });
  assert.equal(cloud.resubmits.length, 8);
  await server.restart();
  await start(server, plan);
  await server.call("release_resubmission", {
    planId: plan.id,
    group: heldGroups.find(({ trialFailed }) => !trialFailed).id,
  });
  await planReaches(server, plan, { held: 5, accepted: 12 });
  await server.call("release_resubmission", { planId: plan.id });
  await planReaches(server, plan, { state: "done", accepted: 17 });
  assert.match(await server.refusal("release_resubmission", { planId: plan.id }), /holds no runs back/);
  assertNothingRanTwice(cloud);
});

test("a stopped plan sends no more, even after a restart, until it is started again", async (t) => {
  const { cloud, server } = await startTenant(t, {}, unhurried);
  outage(cloud, { flows: 4, failuresEach: 1 });
  const inFlight = Promise.withResolvers();
  cloud.fault({ on: "resubmit", times: 1, until: inFlight.promise });
  const plan = await startPlan(server);
  await until(() => cloud.requestsTo("resubmit").length);
  await server.call("stop_resubmission", { planId: plan.id });
  inFlight.resolve();
  await planReaches(server, plan, { state: "stopped", accepted: 1, pending: 3 });
  await server.restart();
  // The server has looked for plans once it has run this one.
  const other = failedInvoice(cloud).flow;
  await planReaches(server, await startPlan(server, { flow: other.id }), { state: "done" });
  assert.equal(cloud.resubmits.length, 2);
  await start(server, plan);
  await planReaches(server, plan, { state: "done", accepted: 4 });
});

test("a run that was retried elsewhere since, or that the service refuses, does not stop the rest", async (t) => {
  const { cloud, server } = await startTenant(t, {}, unhurried);
  const { flows, failed } = outage(cloud, { flows: 4, failuresEach: 1 });
  const plan = await makePlan(server);
  flows[0].resubmit(failed[0]);
  flows[1].state = "Stopped";
  cloud.fault({ on: "run", flow: flows[2], reply: replies.serverError() });
  await start(server, plan);
  const { outcomes } = await planReaches(server, plan, { state: "done", accepted: 1, refused: 3 });
  [/Already resubmitted/, /switched off/, /error of its own/].forEach((cause, index) =>
    assert.match(outcomes[index].detail, cause),
  );
});

for (const seed of [1, 2]) {
  test(`kills, 429s, 5xx, dropped lines and overlapping plans send no run twice and lose none (seed ${seed})`, async (t) => {
    const random = seededRandom(seed);
    const { cloud, server } = await startTenant(t, { delayMs: 5 }, [...unhurried, "--trial-timeout", "4"]);
    const { failed } = outage(cloud, { flows: 12 });
    const plans = [await makePlan(server), await makePlan(server, { until: minutesAgo(400) })];
    const sometimes = (share, fault) => cloud.fault({ when: () => random() < share, ...fault });
    sometimes(0.05, { on: "resubmit", reply: replies.throttled(1) });
    sometimes(0.1, { on: "resubmit", afterEffect: true, reply: replies.serverError(502) });
    sometimes(0.1, { on: "resubmit", afterEffect: true, reply: "drop" });
    sometimes(0.04, { on: "resubmit", reply: replies.serverError(503) });
    sometimes(0.03, { on: "runs", reply: "drop" });
    await Promise.all([...plans, ...plans].map((plan) => start(server, plan)));

    for (const sentBeforeKill of [8, 25]) {
      await Promise.all(
        times(3, () => server.answer("resubmit_flow_run", named(failed[Math.floor(random() * failed.length)]))),
      );
      let isInFlight = false;
      const when = () => (isInFlight = cloud.resubmits.length >= sentBeforeKill);
      cloud.fault({ on: "resubmit", times: 1, when, afterEffect: random() < 0.5, reply: "hang" });
      await until(() => isInFlight, 120_000);
      await server.restart();
    }
    for (const plan of plans) {
      await until(async () => {
        await server.answer("release_resubmission", { planId: plan.id });
        return (await planReaches(server, plan, {})).plan.state === "done";
      }, 180_000);
    }

    assertNothingRanTwice(cloud);
    const ran = new Set(cloud.resubmits.map(({ run }) => run.id));
    const outcomes = await server.all("resubmission_status", "outcomes", { planId: plans[0].id });
    assert.equal(outcomes.length, failed.length);
    for (const { runId, outcome } of outcomes) {
      const { run } = await server.call("get_flow_run", { runId });
      assert.ok(
        ran.has(runId) ? outcome !== "unknown" : outcome !== "accepted" && run.resubmission.outcome === "unknown",
        `${runId} is ${outcome}`,
      );
    }
    assert.ok(ran.size > 40);
  });
}

test("next day, stopped plans are found by name in their environment, and are finished or discarded", async (t) => {
  const { cloud, server } = await startTenant(t, {}, unhurried);
  const { flows } = outage(cloud, { flows: 4, failuresEach: 2 });
  cloud.environments.set("0b5c3a1e-77aa-4f0e-9d55-3c1f0e2d4b6a", "Sandbox");
  const plans = [];
  for (const flow of flows) {
    flow.rerun = { status: "Running" };
    const plan = await startPlan(server, { flow: flow.id });
    await planReaches(server, plan, { accepted: 1 });
    await server.call("stop_resubmission", { planId: plan.id });
    flow.runs[0].status = "Succeeded";
    flow.rerun = { status: "Succeeded" };
    plans.push(plan);
  }
  await server.kill();
  age(server, 24 * 60);
  await server.start();

  const { activePlans, totals } = await server.loaded("flow_health");
  assert.deepEqual(
    activePlans.map(({ name, state, pending }) => [name, state, pending]),
    flows.map(({ name }) => [name, "stopped", 1]).reverse(),
  );
  assert.partialDeepStrictEqual(totals, { resubmittable: 4, inPlans: 4 });
  assert.deepEqual((await server.call("flow_health", { environment: "Sandbox" })).activePlans, []);

  await start(server, plans[0]);
  await planReaches(server, plans[0], { state: "done", succeeded: 2 });
  const { plan } = await server.call("stop_resubmission", { planId: plans[1].id, discard: true });
  assert.equal(plan.state, "discarded");
  const health = await server.loaded("flow_health");
  assert.deepEqual([health.activePlans.length, health.totals.resubmittable, health.totals.inPlans], [2, 3, 2]);
  assert.equal(cloud.resubmits.length, 5);
  assertNothingRanTwice(cloud);
});

test("a cause that the period does not have, and a period that is none, are explained", async (t) => {
  const { cloud, server } = await startTenant(t);
  cloud.addFlow({ name: "Old" }).addRun({ minutesAgo: 3000, actions: failures.missingApprover() });
  const [{ id: cause }] = (await server.loaded("flow_health", { since: "3d" })).causes;
  const { text, data } = await server.answer("plan_resubmission", { cause, since: "24h" });
  assert.partialDeepStrictEqual(data, {
    plan: { count: 0 },
    older: { count: 1 },
    incomplete: [{ code: "causeNotFound" }],
  });
  assert.match(text, /No failure of this selection has it/);
  assert.equal((await makePlan(server, { cause })).count, 1);
  for (const period of [{ since: "1h", until: "2h" }, { since: minutesAgo(-60) }])
    assert.equal((await server.answer("plan_resubmission", period)).problem?.code, "invalidPeriod");
});

test("a plan whose collecting was cut short says so, and can be made afresh", async (t) => {
  const { cloud, server } = await startTenant(t);
  const { flows } = outage(cloud, { flows: 2 });
  const recover = cloud.fault({ on: "runs", flow: flows[0], until: new Promise(() => {}) });
  const { plan, incomplete } = await server.call("plan_resubmission");
  assert.ok(incomplete[0].loading);
  // The call has outlasted a lease, which a living server renews.
  assert.ok((await server.call("resubmission_status", { planId: plan.id })).incomplete[0].loading);
  await server.restart();
  recover();
  await eventually(async () => {
    const { text, data } = await server.answer("resubmission_status", { planId: plan.id });
    assert.ok(!data.incomplete?.some(({ loading }) => loading), text);
    assert.match(text, /fromPlan/);
  }, 30_000);
  assert.match(await server.refusal("start_resubmission", { planId: plan.id, expectedCount: 0 }), /fromPlan/);
  assert.equal((await makePlan(server, { fromPlan: plan.id })).count, 10);
});
