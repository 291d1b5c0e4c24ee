import assert from "node:assert/strict";
import { test } from "node:test";
import { failedInvoice, failures, outage } from "../fakes/cloud/index.ts";
import { minutesAgo, times } from "../support/data.ts";
import { onDemand } from "../support/history.ts";
import { named, startTenant } from "../support/tenant.ts";
import { eventually } from "../support/wait.ts";

test("an outage is one cause, plain in the timeline, and read eight requests at a time", async (t) => {
  const { cloud, server } = await startTenant(t, { delayMs: 15 }, onDemand);
  outage(cloud);
  failedInvoice(cloud);
  const health = await server.loaded("flow_health");
  assert.deepEqual(health.totals, {
    open: 201,
    running: 0,
    flows: 41,
    runs: 282,
    failed: 201,
    unrecovered: 201,
    handled: 0,
    resubmittable: 201,
    retryable: 200,
  });
  assert.partialDeepStrictEqual(health.causes, [
    { action: "Post_to_ERP", count: 200, flows: 40 },
    { action: "Start_approval", count: 1 },
  ]);
  assert.equal(
    health.timeline.failed.slice(15, 18).reduce((a, b) => a + b),
    200,
  );
  assert.equal(cloud.mostInFlight, 8);

  const before = cloud.requests.length;
  const flows = await server.all("flow_health", "flows");
  assert.deepEqual([flows.length, flows.at(-1).name, cloud.requests.length], [41, "Rechnung freigeben", before]);
});

test("a chain counts once, and is recovered by a success here or in the portal", async (t) => {
  const { cloud, server } = await startTenant(t);
  const flow = cloud.addFlow({ name: "Chains" });
  const [inPortal, here, twice] = [60, 50, 40].map((minutesAgo) =>
    flow.addRun({ minutesAgo, actions: failures.unavailable() }),
  );
  flow.resubmit(inPortal, { status: "Succeeded" });
  flow.resubmit(twice, { status: "Failed" });
  assert.partialDeepStrictEqual((await server.loaded("flow_health")).totals, { runs: 5, failed: 3, unrecovered: 2 });
  await server.call("resubmit_flow_run", named(here));
  await eventually(async () => assert.equal((await server.loaded("flow_health")).totals.unrecovered, 1), 20_000);
  assert.equal((await server.loaded("flow_health", { since: minutesAgo(10) })).totals.runs, 3);
});

test("a flow that cannot run at all ranks above a healthy one", async (t) => {
  const { cloud, server } = await startTenant(t, { pageSize: 1 });
  cloud.addFlow({ name: "A healthy one" }).addRun();
  cloud.addFlow({ name: "Off", state: "Stopped" });
  cloud.addFlow({ name: "Suspended", state: "Suspended", suspensionReason: "CompanyDlpViolation" });
  const deaf = cloud.addFlow({ name: "Deaf", triggerError: { code: "Unauthorized", message: "Expired" } });
  deaf.addRun({ status: "Cancelled", minutesAgo: 2000 });
  const lastSuccess = deaf.addRun({ minutesAgo: 5000 }).started;
  const { flows } = await server.loaded("flow_health");
  assert.partialDeepStrictEqual(flows, [
    { name: "Suspended", suspensionReason: "CompanyDlpViolation" },
    { name: "Deaf", triggerError: "Unauthorized: Expired", runs: 0 },
    { name: "Off", state: "Stopped" },
    { name: "A healthy one" },
  ]);
  assert.equal(Date.parse(flows[1].lastSuccess), lastSuccess);
});

test("what does not fit in the time limit goes on loading", async (t) => {
  const { cloud, server } = await startTenant(t, {}, onDemand);
  const { flows } = outage(cloud, { flows: 3 });
  const slow = Promise.withResolvers();
  cloud.fault({ on: "runs", flow: flows[0], until: slow.promise });
  const partial = await server.call("flow_health");
  assert.equal(partial.totals.unrecovered, 10);
  assert.partialDeepStrictEqual(partial.incomplete, [{ what: flows[0].name, loading: true }]);
  slow.resolve();
  assert.equal((await server.loaded("flow_health")).causes[0].count, 15);
  assert.equal(cloud.requestsTo("runs").filter(({ params }) => params.flow === flows[0].id).length, 1);
});

test("an approval that failed today counts today, in health and in a plan, behind pages of newer runs", async (t) => {
  const { cloud, server } = await startTenant(t);
  const flow = cloud.addFlow({ name: "Approvals" });
  const actions = failures.missingApprover();
  const long = flow.addRun({ minutesAgo: 20 * 1440, endedMinutesAgo: 10, actions });
  flow.addRun({ minutesAgo: 19 * 1440, endedMinutesAgo: 2000, actions });
  times(400, (index) => flow.addRun({ minutesAgo: 2000 + index }));
  const { totals, causes } = await server.loaded("flow_health");
  assert.partialDeepStrictEqual(totals, { runs: 1, failed: 1, unrecovered: 1, open: 2 });
  const { outcomes } = await server.loaded("plan_resubmission", { cause: causes[0].id, since: "24h" });
  assert.deepEqual(
    outcomes.map(({ runId }) => runId),
    [long.id],
  );
});

test("with 30 failing flows, the text still names those that cannot run, and what a plan leaves out", async (t) => {
  const { cloud, server } = await startTenant(t);
  outage(cloud, { flows: 30, failuresEach: 1 }).flows[0].state = "Stopped";
  cloud.addFlow({ name: "Blocked", state: "Suspended" });
  cloud.addFlow({ name: "Deaf", triggerError: { code: "Unauthorized", message: "Expired" } });
  assert.partialDeepStrictEqual(await server.loaded("flow_health"), {
    totals: { unrecovered: 30, resubmittable: 29 },
    leftOut: [{ reason: "flowOff", count: 1, flows: [{ name: "Sync 001" }] }],
    flows: [{ name: "Blocked" }, { name: "Deaf" }],
  });
  const { text } = await server.answer("flow_health");
  for (const part of [/"Blocked" \(Suspended\)/, /"Deaf".*trigger fails.*Expired/, /prepares 29 runs/])
    assert.match(text, part);
  assert.match(text, /leave out 1 run: .*set_flow_state.*"Sync 001"/);
});
