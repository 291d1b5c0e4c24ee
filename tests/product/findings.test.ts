// Trouble that no failed run shows, and how a cause stands to the time before.
import assert from "node:assert/strict";
import { test } from "node:test";
import { failures, replies, scheduled, startCloud } from "../fakes/cloud/index.ts";
import { startConnections } from "../fakes/connections.ts";
import { minutesAgo, times } from "../support/data.ts";
import { eager, onDemand } from "../support/history.ts";
import { startServer } from "../support/server.ts";
import { startTenant } from "../support/tenant.ts";
import { eventually } from "../support/wait.ts";

const day = 24 * 60;
const kinds = ({ findings }) => Object.fromEntries(findings.map(({ flow, kind }) => [flow, kind]));
const iso = (ms) => new Date(ms).toISOString();

test("only a flow that is on and has missed a promised run is silent", async (t) => {
  const { cloud, server } = await startTenant(t, {}, onDemand);
  const add = (name, definition, ago, more = {}) =>
    cloud.addFlow({ name, definition, ...more }).addRun({ minutesAgo: ago });
  const last = add("Missed", scheduled(), 300);
  last.flow.resubmit(last.flow.addRun({ minutesAgo: 360, actions: failures.unavailable() }), { status: "Succeeded" });
  add("On time", scheduled(), 70);
  add("Off", scheduled(), 300, { state: "Stopped" });
  add("Just edited", scheduled(), 300, { properties: { lastModifiedTime: minutesAgo(20) } });
  add("Conditional", scheduled(undefined, { conditions: [{ expression: "@false" }] }), 300);
  add("Polling", scheduled(undefined, { type: "OpenApiConnection" }), 300);
  // Weekly in Tokyo, at the day and hour of a run three days ago. Read as UTC, it would have been due since.
  const tokyo = new Date(Date.now() - 3 * day * 60_000 + 9 * 3_600_000);
  const weekDays = tokyo.toLocaleDateString("en", { weekday: "long", timeZone: "UTC" });
  const schedule = { weekDays, hours: [String(tokyo.getUTCHours())], minutes: [0] };
  add("Weekly", scheduled({ frequency: "Week", interval: 1, timeZone: "Tokyo Standard Time", schedule }), 3 * day);

  const health = await server.loaded("flow_health");
  assert.deepEqual(kinds(health), { Missed: "silent" });
  assert.equal(iso(health.findings[0].since), iso(last.started + 3_600_000));
  assert.match((await server.answer("flow_health")).text, /silent in "Missed" since .* Check the trigger/);

  assert.match(await server.refusal("configure_flow", { flow: "Polling", expectEvery: "often" }), /such as 30m/);
  assert.equal((await server.call("configure_flow", { flow: "Polling", expectEvery: "4h" })).flow.expectEvery, "4h");
  await server.call("configure_flow", { flow: "Missed", expectEvery: "1d" });
  await server.call("set_flow_state", { flow: "Off", on: true });
  assert.deepEqual(kinds(await server.loaded("flow_health")), { Polling: "silent" });
  await server.call("configure_flow", { flow: "Missed", expectEvery: "" });
  assert.deepEqual(kinds(await server.loaded("flow_health")), { Missed: "silent", Polling: "silent" });
});

test("each other kind is found with its time, and a flow that cannot be read is not called silent", async (t) => {
  const { cloud, server } = await startTenant(t, {}, eager);
  const [quick, slow] = ["Quick", "Approval"].map((name) => cloud.addFlow({ name }));
  times(5, (index) => quick.addRun({ minutesAgo: 500 + index }));
  times(5, (index) => slow.addRun({ minutesAgo: 3000 + index, endedMinutesAgo: 2000 }));
  const [stuck] = [quick, slow].map((flow) => flow.addRun({ minutesAgo: 180, status: "Running" }));
  const [suspendedAt, suspendsAt] = [minutesAgo(90), minutesAgo(-day)];
  cloud.addFlow({ name: "Barred", state: "Suspended", properties: { flowSuspensionTime: suspendedAt } });
  const estimatedSuspensionData = { reason: "NeverTriggeringDetected", time: suspendsAt };
  cloud.addFlow({ name: "Warned", properties: { estimatedSuspensionData } });
  const failing = cloud.addFlow({ name: "Always failing" });
  times(12, (index) => failing.addRun({ minutesAgo: 10 + index * day, actions: failures.missingApprover() }));
  cloud.addFlow({ name: "Deaf", triggerError: { code: "Unauthorized", message: "No." } });
  const mail = cloud.addFlow({ name: "Mail" });
  const [, first] = [30, 60].map((ago) => mail.addRun({ minutesAgo: ago, actions: failures.expiredConnection() }));
  const everySecond = cloud.addFlow({ name: "Hidden", definition: scheduled({ frequency: "Second", interval: 1 }) });
  cloud.fault({ on: "runs", flow: everySecond, reply: replies.serverError() });

  const expected = {
    Barred: { kind: "suspended", since: suspendedAt },
    Deaf: { kind: "triggerFailing", detail: "Unauthorized: No." },
    Mail: { kind: "connectionBroken", inferred: true, since: iso(first.started) },
    Quick: { kind: "stuck", runId: stuck.id, since: iso(stuck.started) },
    Warned: { kind: "suspensionNear", suspendsAt },
    "Always failing": { kind: "suspensionNear", inferred: true },
    Hidden: { kind: "unread", code: "serviceError" },
  };
  for (const [flow, values] of Object.entries({ ...expected, Approval: undefined })) {
    await eventually(async () => {
      const health = await server.answer("flow_health", { flow });
      const { findings } = health.isError ? await server.call("flow_health") : health.data;
      const own = findings.filter((finding) => finding.flow === flow);
      const times = own.map((it) => ({ ...it, since: iso(it.since), suspendsAt: it.suspendsAt && iso(it.suspendsAt) }));
      assert.equal(own.length, values ? 1 : 0, flow);
      assert.partialDeepStrictEqual(times, values ? [values] : []);
    });
  }
  assert.match((await server.answer("flow_health", { flow: "Mail" })).text, /inferred from failures/);
  mail.addRun({ minutesAgo: 0 });
  await eventually(async () => assert.deepEqual((await server.call("flow_health", { flow: "Mail" })).findings, []));
});

test("with a second token, a connection's own status decides", async (t) => {
  const [cloud, apps] = [await startCloud(t), await startConnections(t)];
  apps.connections = { "outlook-1": "Error", "outlook-2": "Connected" };
  const using = (connectionName) => ({ connectionReferences: { mail: { displayName: "Outlook", connectionName } } });
  cloud.addFlow({ name: "Idle", properties: using("outlook-1") });
  for (const [name, id] of [["Mended", "outlook-2"], ["In a solution"]]) {
    cloud.addFlow({ name, properties: using(id) }).addRun({ actions: failures.expiredConnection() });
  }
  const server = await startServer(t, { using: [cloud, apps], args: eager });
  const { findings } = await server.loaded("flow_health");
  assert.deepEqual(
    findings.map(({ flow, kind, inferred }) => [flow, kind, inferred]),
    [
      ["Idle", "connectionBroken", undefined],
      ["In a solution", "connectionBroken", true],
    ],
  );
  assert.equal(findings[0].detail, "Outlook: Unauthorized");
  assert.deepEqual([...new Set(cloud.requests.map(({ token }) => token).filter(Boolean))], [cloud.token]);

  apps.isAdmin = false;
  await eventually(async () => {
    const health = await server.call("flow_health");
    assert.deepEqual(Object.keys(kinds(health)).sort(), ["In a solution", "Mended"]);
    assert.partialDeepStrictEqual(health.incomplete, [{ part: "connections", code: "accessDenied" }]);
  });
});

test("a cause is new, ongoing or regressed, and many findings of one kind hide no other", async (t) => {
  const { cloud, server } = await startTenant(t, {}, onDemand);
  const add = (name, actions, failedAgo, succeededAgo) => {
    const flow = cloud.addFlow({ name });
    for (const ago of failedAgo) flow.addRun({ minutesAgo: ago, actions });
    flow.addRun({ minutesAgo: succeededAgo });
  };
  add("new", failures.unavailable(), [60], 3 * day);
  add("ongoing", failures.missingApprover(), [60, 2 * day], 3 * day);
  add("regressed", failures.expression(), [60, 5 * day], 3 * day);
  times(30, (index) => cloud.addFlow({ name: `Barred ${index}`, state: "Suspended" }));
  cloud.addFlow({ name: "Quiet", definition: scheduled() }).addRun({ minutesAgo: 300 });
  const health = await server.loaded("flow_health");
  assert.deepEqual(
    health.causes.map(({ trend, flowNames }) => trend === flowNames[0]),
    [true, true, true],
  );
  assert.equal(kinds(health).Quiet, "silent");
  assert.partialDeepStrictEqual(health.incomplete, [{ part: "findings", count: 31 - health.findings.length }]);
  assert.ok(JSON.stringify(health).length < 12_000);
});
