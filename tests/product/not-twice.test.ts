// No work is repeated unasked: not through the portal, a parent and its child, or a busy flow.
import assert from "node:assert/strict";
import { test } from "node:test";
import { button, callOf, connector, deleteFlow, failures, startCloud } from "../fakes/cloud/index.ts";
import { startIssuer } from "../fakes/issuer/index.ts";
import { newDatabase } from "../fakes/postgres.ts";
import { times } from "../support/data.ts";
import { ids, inDatabase, onDemand } from "../support/history.ts";
import { makePlan, planReaches, reasons, sent, start, startPlan, unhurried } from "../support/plans.ts";
import { startServer } from "../support/server.ts";
import { named, startTenant } from "../support/tenant.ts";
import { eventually } from "../support/wait.ts";

const args = [...onDemand, ...unhurried];
const failing = { actions: failures.unavailable() };

const call = { ...connector("Create_it", 502, "NoResponse", "No response"), during: [50, 2000] };
const solutionFlow = (cloud, name, actions, more = {}) =>
  cloud.addFlow({ name, ownership: "solution", definition: { triggers: button(), actions }, ...more });

/** An onboarding that failed because the child which creates the account did. */
function onboarding(cloud, more = {}) {
  const accounts = solutionFlow(cloud, "Create account", {});
  const parent = solutionFlow(cloud, "Onboard", { Create_it: callOf(accounts) }, more).addRun({ actions: [call] });
  return { parent, child: accounts.addRun({ parent, ...failing }) };
}

for (const engine of ["SQLite", "PostgreSQL"]) {
  test(`only the outermost run is sent, and its child is settled with it (${engine})`, async (t) => {
    const cloud = await startCloud(t);
    const server = await startServer(t, { using: engine === "SQLite" ? [cloud] : [cloud, await newDatabase(t)], args });
    const { parent, child } = onboarding(cloud);
    const both = await server.loaded("plan_resubmission", { runIds: ids([parent, child]) });
    assert.deepEqual([both.plan.count, reasons(both.skippedReasons)], [1, { child: 1 }]);
    assert.equal((await makePlan(server, { flow: child.flow.id })).count, 0);
    const { totals, causes } = await server.loaded("flow_health");
    assert.deepEqual([totals.open, totals.retryable, causes[0].resubmittable], [2, 1, 1]);

    const plan = await startPlan(server, { cause: causes[0].id, since: "3d" });
    await planReaches(server, plan, { state: "done", succeeded: 1 });
    assert.deepEqual([(await server.loaded("flow_health")).totals.open, (await makePlan(server)).count], [0, 0]);
    assert.equal((await server.answer("resubmit_flow_run", named(child))).problem.code, "parentResubmitted");
    assert.deepEqual(sent(cloud), [parent.id]);
  });
}

test("a parent whose child was resubmitted by itself waits for a person", async (t) => {
  const { cloud, server } = await startTenant(t, {}, args);
  const { parent, child } = onboarding(cloud);
  await server.loaded("flow_health");
  await server.call("resubmit_flow_run", named(child));
  assert.equal((await server.answer("resubmit_flow_run", named(parent))).problem.code, "childResubmitted");
  const { plan, heldGroups } = await server.loaded("plan_resubmission", { flow: parent.flow.id });
  assert.deepEqual([plan.held, heldGroups[0].doubt, sent(cloud)], [1, "childResubmitted", [child.id]]);
});

/** The same with a run in between, oldest first. */
function threeGenerations(cloud) {
  const accounts = solutionFlow(cloud, "Create account", {});
  const provision = solutionFlow(cloud, "Provision", { Create_it: callOf(accounts) });
  const top = solutionFlow(cloud, "Onboard", { Create_it: callOf(provision) }).addRun({ actions: [call] });
  const middle = provision.addRun({ parent: top, actions: [call], endedMinutesAgo: 29.96 });
  return [top, middle, accounts.addRun({ parent: middle, trackingId: top.trackingId, ...failing })];
}

for (const engine of ["SQLite", "PostgreSQL"]) {
  for (const [first, second, code] of [
    [0, 2, "parentResubmitted"],
    [2, 0, "childResubmitted"],
  ] as const) {
    test(`${code} holds across generations, for the portal's click in a flow that was never read (${engine})`, async (t) => {
      const cloud = await startCloud(t);
      const using = engine === "SQLite" ? [cloud] : [cloud, await newDatabase(t)];
      const [server, line] = [await startServer(t, { using, args }), threeGenerations(cloud)];
      line[first].flow.resubmit(line[first], { status: "Succeeded" });
      const { problem } = await server.answer("resubmit_flow_run", named(line[second]));
      assert.deepEqual([problem?.code, sent(cloud)], [code, []]);
    });
  }
}

test("a plan for a run and its grandchild takes the run, and holds it once the portal has sent the other", async (t) => {
  const { cloud, server } = await startTenant(t, {}, args);
  const [top, , lowest] = threeGenerations(cloud);
  await server.loaded("flow_health");
  const plan = await makePlan(server, { runIds: ids([top, lowest]) });
  lowest.flow.resubmit(lowest, { status: "Succeeded" });
  inDatabase(server, "UPDATE history_rights SET read_at = read_at - 3000");
  await start(server, plan);
  const { heldGroups } = await planReaches(server, plan, { count: 1, held: 1 });
  assert.deepEqual([heldGroups[0].doubt, sent(cloud)], ["childResubmitted", []]);
});

test("a child is sent if its parent's flow was deleted, and held for whoever may not read the parent", async (t) => {
  const cloud = await startCloud(t);
  const entra = await startIssuer(t, cloud);
  const server = await startServer(t, { using: [cloud, entra.onBehalfOf], args });
  const { parent } = onboarding(cloud, { users: ["ada"] });
  const [ada, bob] = await Promise.all(
    ["ada", "bob"].map(async (name) => server.as({ token: await entra.token(name) })),
  );
  await ada.loaded("flow_health");
  assert.partialDeepStrictEqual(await makePlan(bob), { count: 1, held: 1 });

  deleteFlow(cloud, parent.flow);
  await server.restart();
  const again = await server.as({ token: await entra.token("ada") });
  await eventually(async () => assert.partialDeepStrictEqual(await makePlan(again), { count: 1, held: 0 }));
});

test("a failure whose resubmission was cancelled stays open, and is left out with that reason", async (t) => {
  const { cloud, server } = await startTenant(t, {}, args);
  const flow = cloud.addFlow({ name: "Invoices" });
  flow.resubmit(flow.addRun(failing), { status: "Cancelled" });
  const { totals, leftOut } = await server.loaded("flow_health");
  assert.deepEqual([totals.open, reasons(leftOut)], [1, { cancelled: 1 }]);
});

for (const trackingId of [undefined, "BATCH-7"])
  test(`a run that may be a failed run's child is held, but not its sibling in a batch (${trackingId ?? "no maker's id"})`, async (t) => {
    const { cloud, server } = await startTenant(t, {}, args);
    const [batch, lines] = [
      cloud.addFlow({ name: "Batch" }),
      cloud.addFlow({ name: "Lines", definition: { triggers: button() } }),
    ];
    const first = batch.addRun({ trackingId, minutesAgo: 30, endedMinutesAgo: 20, ...failing });
    const line = lines.addRun({ parent: first, minutesAgo: 29, endedMinutesAgo: 22, ...failing });
    const second = batch.addRun({ trackingId: first.trackingId, minutesAgo: 25, ...failing });
    const plan = await startPlan(server);
    const { heldGroups, outcomes } = await planReaches(server, plan, { succeeded: 2, held: 1 });
    assert.deepEqual([heldGroups[0].doubt, outcomes[1].runId], ["maybeChild", line.id]);
    assert.deepEqual(sent(cloud), ids([first, second]).sort());
  });

for (const seen of ["live", "in the history"]) {
  test(`a portal resubmission that was listed late is found ${seen}, and not repeated`, async (t) => {
    const { cloud, server } = await startTenant(t, {}, args);
    const flow = cloud.addFlow({ name: "Busy" });
    const succeed = (count, minutes) =>
      times(count, (index) => flow.addRun({ minutesAgo: (minutes * index) / count, triggerOutputs: null }));
    const [a, b] = [20, 19].map((minutesAgo) => flow.addRun({ minutesAgo, ...failing }));
    const again = flow.addRun({ minutesAgo: 3.5, source: a });
    again.hidden = true;
    succeed(120, 3);
    await server.call("resubmit_flow_run", named(b));
    again.hidden = false;
    if (seen === "in the history") {
      assert.equal((await makePlan(server)).count, 0);
      // Now it lies beyond what a check reads live.
      succeed(700, 0);
    }
    const { resubmission } = await server.call("resubmit_flow_run", named(a));
    assert.deepEqual([resubmission.outcome, resubmission.newRunId, sent(cloud)], ["duplicate", again.id, [b.id]]);
  });
}

test("a failure behind more than a thousand pages is resubmitted, and those are read only once", async (t) => {
  const { cloud, server } = await startTenant(t, { pageSize: 5 }, args);
  const flow = cloud.addFlow({ name: "Very busy" });
  const [first, second, third] = [1562, 1561, 1560].map((minutesAgo) => flow.addRun({ minutesAgo, ...failing }));
  flow.addRun({ minutesAgo: 1000, source: third });
  times(5600, (index) => flow.addRun({ minutesAgo: 1400 - index / 4, triggerOutputs: null }));
  await eventually(async () => {
    const { isError, problem } = await server.answer("resubmit_flow_run", named(first));
    assert.ok(!isError, problem?.code);
  }, 240_000);
  assert.ok(cloud.requestsTo("runs").length > 1100);

  const before = cloud.requestsTo("runs").length;
  await eventually(() => server.call("resubmit_flow_run", named(second)));
  assert.ok(cloud.requestsTo("runs").length - before < 350);
  const { resubmission } = await eventually(() => server.call("resubmit_flow_run", named(third)));
  assert.deepEqual([resubmission.outcome, sent(cloud)], ["duplicate", ids([first, second]).sort()]);
});

test("a plan that only holds runs sends none of them after a restart", async (t) => {
  const { cloud, server } = await startTenant(t, {}, args);
  const [claims, others] = ["Claims", "Others"].map((name) => cloud.addFlow({ name }));
  claims.addRun({ minutesAgo: 100, body: { Title: "Taxi" }, ...failing });
  claims.addRun({ minutesAgo: 50, body: { Title: "Taxi" } });
  const held = await makePlan(server);
  await start(server, held);
  await server.restart();
  const other = others.addRun(failing);
  await planReaches(server, await startPlan(server, { flow: others.id }), { state: "done" });
  await planReaches(server, held, { state: "running", held: 1 });
  assert.deepEqual(sent(cloud), [other.id]);
});
