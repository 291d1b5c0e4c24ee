// The activity says what really happened, an undo undoes just its mark, and no plan is left holding.
import assert from "node:assert/strict";
import { test } from "node:test";
import { failures, outage, replies, scheduled, startCloud } from "../fakes/cloud/index.ts";
import { newDatabase } from "../fakes/postgres.ts";
import { times } from "../support/data.ts";
import { ids, onDemand } from "../support/history.ts";
import { makePlan, planReaches, startPlan, unhurried } from "../support/plans.ts";
import { startServer } from "../support/server.ts";
import { named, startTenant } from "../support/tenant.ts";

const args = [...onDemand, ...unhurried];
const activity = (server, search?: string) => server.all("list_activity", "activity", { search });

for (const engine of ["SQLite", "PostgreSQL"]) {
  const startOn = async (t) => {
    const cloud = await startCloud(t);
    const using = engine === "SQLite" ? [cloud] : [cloud, await newDatabase(t)];
    return { cloud, server: await startServer(t, { using, args }) };
  };

  test(`an undo takes back just its mark, and a muting is named until it ends (${engine})`, async (t) => {
    const { cloud, server } = await startOn(t);
    const { flows, failed } = outage(cloud, { flows: 1, failuresEach: 4 });
    flows[0].resubmit(failed[0], { status: "Failed", actions: failures.unavailable() });
    cloud.addFlow({ name: "Nightly", definition: scheduled() }).addRun({ minutesAgo: 300 });
    const health = () => server.loaded("flow_health");
    const [cause, finding] = await health().then(({ causes, findings }) => [causes[0].id, findings[0].id]);
    const mark = (mark, more) => server.call("mark_failures", { mark, ...more });

    const all = await mark("handled", { cause });
    assert.deepEqual([all.marked, (await mark("open", { decision: all.decision })).marked], [4, 4]);
    const { mutedUntil } = await mark("muted", { finding, until: "4h" });
    await mark("open", { decision: (await mark("handled", { finding })).decision });
    assert.equal((await health()).findings[0].mutedUntil, mutedUntil);

    await mark("muted", { cause, until: "30d" });
    await mark("handled", { cause });
    const { mutings } = await health();
    assert.partialDeepStrictEqual(mutings, [{ finding: "silent", flows: "Nightly" }, { flows: "Sync 001" }]);
    assert.match(mutings[1].cause, /^Post to ERP: /);
    assert.ok((await mark("open", { decision: mutings[1].decision, until: mutings[1].until })).unmuted);
    for (const words of ["unmuted ERP", "nicht mehr stumm"]) {
      assert.partialDeepStrictEqual(await activity(server, words), [{ what: "unmuted", cause: mutings[1].cause }]);
    }

    await mark("handled", { runIds: [failed[1].id], note: "Paid in cash" });
    const { decision } = (await activity(server, "handled")).find((entry) => entry.decision);
    assert.equal((await mark("open", { decision })).marked, 3);
  });

  test(`a group that is left out is named so, and takes its trial's advice (${engine})`, async (t) => {
    const { cloud, server } = await startOn(t);
    outage(cloud, { flows: 1 }).flows[0].rerun = { status: "Failed", actions: failures.expiredConnection() };
    const plan = await startPlan(server);
    const { heldGroups } = await planReaches(server, plan, { held: 4 });
    await server.call("stop_resubmission", { planId: plan.id, discard: true, group: heldGroups[0].id });
    await planReaches(server, plan, { state: "done", leftOut: 4 });
    assert.partialDeepStrictEqual(await activity(server, "Sync"), [
      { what: "planLeftOut", flow: "Sync 001", count: 4, cause: heldGroups[0].cause },
      { what: "planStarted", flow: "Sync 001", count: 5 },
    ]);
    const { totals, causes } = await server.loaded("flow_health");
    assert.deepEqual([totals.retryable, causes[0].count, causes[0].advice], [0, 4, "fixConnection"]);
    assert.equal((await makePlan(server, { advice: ["retry"] })).count, 0);
  });
}

test("a held plan ends once its runs are recovered or marked in another way", async (t) => {
  const { cloud, server } = await startTenant(t, {}, args);
  const { flows, failed } = outage(cloud, { flows: 1 });
  flows[0].rerun = { status: "Failed" };
  const plan = await startPlan(server);
  await planReaches(server, plan, { held: 4 });
  flows[0].rerun = { status: "Succeeded" };
  await server.call("resubmit_flow_run", named(failed[1]));
  await server.call("mark_failures", { mark: "handled", runIds: ids(failed.slice(2)) });
  await server.loaded("flow_health");
  const { outcomes } = await planReaches(server, plan, { state: "done", held: 0 });
  assert.deepEqual(
    outcomes.slice(1).map(({ code }) => code),
    ["alreadySucceeded", "handled", "handled", "handled"],
  );
  assert.equal(cloud.resubmits.length, 2);
});

test("a pause is no refusal, and a trial without a clear answer is not called slow", async (t) => {
  const { cloud, server } = await startTenant(t, {}, [...args, "--trial-timeout", "1"]);
  outage(cloud, { flows: 1 });
  cloud.fault({ on: "resubmit", times: 1, reply: replies.throttled(1) });
  cloud.fault({ on: "resubmit", reply: replies.serverError() });
  const { heldGroups } = await planReaches(server, await startPlan(server), { held: 4 });
  assert.ok(heldGroups[0].trialUnclear);
  assert.deepEqual(
    (await activity(server)).map(({ what }) => what),
    ["resubmitted", "postponed", "planStarted"],
  );
});

test("health has a plan's results at once after a restart", async (t) => {
  const { cloud, server } = await startTenant(t, {}, args);
  outage(cloud, { flows: 2 });
  await planReaches(server, await startPlan(server), { state: "done", succeeded: 10 });
  await server.restart();
  assert.equal((await server.loaded("flow_health")).totals.open, 0);
});

test("full lists every held group and every field, and a month has a slice for each day", async (t) => {
  const { cloud, server } = await startTenant(t, {}, args);
  const { flows } = outage(cloud, { flows: 12, failuresEach: 2, successesEach: 0 });
  for (const flow of flows) flow.rerun = { status: "Failed" };
  const plan = await startPlan(server);
  await planReaches(server, plan, { held: 12 });
  assert.equal((await server.call("resubmission_status", { planId: plan.id, full: true })).heldGroups.length, 12);

  const wide = cloud.addFlow({ name: "Wide" });
  const body = Object.fromEntries(times(30, (n) => [`Field${n}`, `Value ${n}`]));
  times(30, (day) => wide.addRun({ minutesAgo: day * 1440 + 60, body }));
  await server.restart();
  const { flow } = await server.loaded("get_flow", { flow: wide.id, full: true });
  assert.deepEqual([flow.fields.length, flow.timeline.succeeded], [30, times(30, () => 1)]);
});
