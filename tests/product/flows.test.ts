// One flow's page, and the choice of its runs' subject.
import assert from "node:assert/strict";
import { test } from "node:test";
import { failures, replies, startCloud, triggers } from "../fakes/cloud/index.ts";
import { newDatabase } from "../fakes/postgres.ts";
import { times } from "../support/data.ts";
import { startServer } from "../support/server.ts";
import { startTenant } from "../support/tenant.ts";

const day = 24 * 60;
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const scheduled = (recurrence, more = {}) => ({
  triggers: { Recurrence: { type: "Recurrence", recurrence, ...more } },
});
const mornings = {
  frequency: "Day",
  interval: 1,
  timeZone: "Tokyo Standard Time",
  schedule: { hours: ["6"], minutes: 30 },
};

function invoices(cloud, spec = {}) {
  const flow = cloud.addFlow({ name: "Book invoices", ...spec });
  flow.addRun({ minutesAgo: 3 * day, body: triggers.invoice(4710, "Litware") });
  flow.addRun({ body: triggers.invoice(4711, "Fabrikam") });
  return flow;
}

test("a flow shows its owner, schedule, next run and connections, in both channels", async (t) => {
  const { cloud, server } = await startTenant(t);
  const properties = {
    owningUser: { azureActiveDirectoryObjectId: "0c6f3a52-91d4-4b7e-8f20-6a1e5d9c3b74" },
    estimatedSuspensionData: { reason: "NeverTriggeringDetected", time: "2031-05-01T00:00:00Z" },
    connectionReferences: {
      shared_sql_1: { id: "/apis/shared_sql", displayName: "SQL Server", connectionName: "c1", source: "Embedded" },
      shared_teams: { id: "/apis/shared_teams", source: "Invoker" },
    },
  };
  const flow = cloud.addFlow({ name: "Morning report", definition: scheduled(mornings), properties });
  const asked = Date.now();
  const { data, text } = await server.answer("get_flow", { flow: "morning" });
  assert.partialDeepStrictEqual(data.flow, {
    id: flow.id,
    environmentName: "Contoso (default)",
    url: `https://make.powerautomate.com/environments/${flow.environment}/flows/${flow.id}/details`,
    owner: properties.owningUser.azureActiveDirectoryObjectId,
    trigger: { name: "Recurrence", kind: "schedule" },
    schedule: { ...mornings.schedule, frequency: "Day", timeZone: "Tokyo Standard Time", hours: [6], minutes: [30] },
    lastModified: "2026-01-12T09:30:00.5Z",
    suspensionWarning: properties.estimatedSuspensionData,
    counts: { runs: 0 },
  });
  assert.deepEqual(data.flow.connections, [
    { name: "SQL Server", connector: "shared_sql", id: "c1" },
    { name: "shared_teams", connector: "shared_teams", ofInvoker: true },
  ]);
  const { nextRun, owner, url } = data.flow;
  assert.match(nextRun, /T21:30:00Z$/);
  assert.ok(Date.parse(nextRun) > asked && Date.parse(nextRun) <= Date.now() + day * 60_000);
  for (const part of [nextRun, owner, url, "every 1 day", "SQL Server"]) assert.ok(text.includes(part), part);
  assert.equal(data.incomplete, undefined);
  assert.equal((await server.call("get_flow", { flow: url })).flow.id, flow.id);
});

test("a schedule without fixed times follows its last run, but not a resubmission", async (t) => {
  const { cloud, server } = await startTenant(t);
  const flow = cloud.addFlow({ name: "Drifting", definition: scheduled({ frequency: "Hour", interval: 6 }) });
  const last = flow.addRun({ minutesAgo: 100, actions: failures.missingApprover() });
  flow.resubmit(last, { status: "Succeeded" });
  const { nextRun } = (await server.loaded("get_flow", { flow: flow.id })).flow;
  assert.equal(Date.parse(nextRun), last.started + 6 * 3_600_000);
});

test("no next run is promised where there may be none, and the text says why", async (t) => {
  const { cloud, server } = await startTenant(t);
  const host = { connection: { name: "@parameters('$connections')['shared_sql']['connectionId']" } };
  const polling = { triggers: { New_row: { type: "ApiConnection", recurrence: mornings, inputs: { host } } } };
  const cases = [
    [{ definition: scheduled(mornings), state: "Stopped" }, /none while the flow is Stopped/],
    [{ definition: scheduled(mornings, { conditions: [{ expression: "@false" }] }) }, /has a condition/],
    [{ definition: scheduled({ frequency: "Week", interval: 2 }) }, /cannot be told/],
    [{ definition: scheduled({ ...mornings, interval: "@parameters('days')" }) }, /schedule": It holds an expression/],
    [{ definition: polling }, /polling.*"shared_sql"/],
  ] as const;
  const flows = cases.map(([spec], index) => cloud.addFlow({ name: `Flow ${index}`, ...spec }));
  for (const [index, [, reason]] of cases.entries()) {
    const { data, text } = await server.answer("get_flow", { flow: flows[index].id });
    assert.equal(data.flow.nextRun, undefined);
    assert.match(text, reason);
  }
});

for (const engine of ["SQLite", "PostgreSQL"]) {
  test(`counts and durations are of the period, and say what the history covers (${engine})`, async (t) => {
    const cloud = await startCloud(t, { pageSize: 7 });
    const flow = cloud.addFlow({ name: "Busy" });
    times(20, (index) => flow.addRun({ minutesAgo: (index + 1) * day, endedMinutesAgo: (index + 1) * (day - 1) }));
    flow.addRun({ status: "TimedOut", minutesAgo: 300, endedMinutesAgo: 200 });
    flow.addRun({ status: "Cancelled", minutesAgo: 900, endedMinutesAgo: 1 });
    flow.addRun({ status: "Running" });
    const server = await startServer(t, { using: engine === "SQLite" ? [cloud] : [cloud, await newDatabase(t)] });

    const { counts, durations, timeline, since, coverage } = (await server.loaded("get_flow", { flow: "Busy" })).flow;
    assert.deepEqual(counts, { runs: 23, succeeded: 20, failed: 1, cancelled: 1, running: 1 });
    const minutes = [durations.medianMs, durations.p95Ms, durations.maxMs].map((ms) => Math.round(ms / 60_000));
    assert.deepEqual(minutes, [11, 20, 100]);
    assert.deepEqual([sum(timeline.succeeded), timeline.failed.at(-1), timeline.medianMs[0]], [20, 1, 0]);
    assert.ok(Date.parse(coverage.from) > Date.parse(since));
    assert.match((await server.answer("get_flow", { flow: "Busy" })).text, /23 runs.*\n.*whole only from/);

    const { data, text } = await server.answer("get_flow", { flow: "Busy", since: "60h" });
    assert.equal(data.flow.counts.succeeded, 2);
    assert.doesNotMatch(text, /whole only from/);
    assert.match(await server.refusal("get_flow", { flow: "Busy", since: "2999-01-01" }), /must be in the past/);
  });
}

test("the definition and the runs each answer when the other cannot be read", async (t) => {
  const { cloud, server } = await startTenant(t);
  const [first, second] = ["First", "Second"].map((name) => invoices(cloud, { name, definition: scheduled(mornings) }));
  cloud.fault({ on: "flow", flow: first, reply: replies.noAccess(first) });
  cloud.fault({ on: "runs", flow: second, reply: replies.noAccess(second) });

  const undefinedFlow = await server.loaded("get_flow", { flow: "First" });
  assert.deepEqual([undefinedFlow.flow.counts.runs, undefinedFlow.flow.trigger], [2, undefined]);
  assert.partialDeepStrictEqual(undefinedFlow.incomplete, [{ part: "definition", code: "accessDenied" }]);

  const { data, text } = await server.answer("get_flow", { flow: "Second" });
  assert.deepEqual([data.flow.trigger.kind, data.flow.coverage], ["schedule", undefined]);
  assert.partialDeepStrictEqual(data.incomplete, [{ part: "runs", code: "accessDenied" }]);
  assert.match(text, /no counts/);
});

test("a long definition gives a short answer, and none of its secrets", async (t) => {
  const { cloud, server } = await startTenant(t);
  const references = times(60, (index) => [`key_${index}`, { id: `/apis/shared_${"x".repeat(90)}${index}` }]);
  const inputs = { uri: "https://erp.test/?sig=HushHush", authentication: { password: "HushHush" } };
  const flow = cloud.addFlow({
    name: "Wide",
    definition: { triggers: { Poll: { type: "Http", recurrence: mornings, inputs } } },
    properties: { connectionReferences: Object.fromEntries(references) },
  });
  flow.addRun({ body: Object.fromEntries(times(45, (index) => [`column${index}`, `value ${index}`])) });
  await server.loaded("get_flow", { flow: "Wide" });
  const { data, text } = await server.answer("get_flow", { flow: "Wide" });
  const [connections, fields] = data.incomplete.map(({ count }) => count);
  assert.deepEqual([data.flow.connections.length + connections, data.flow.fields.length, fields], [60, 25, 20]);
  for (const channel of [text, JSON.stringify(data)]) assert.ok(channel.length < 12_000 && !channel.includes("Hush"));
});

test("a chosen field names stored runs too, outlasts a restart, and is undone by an empty text", async (t) => {
  const { cloud, server } = await startTenant(t);
  const flow = invoices(cloud);
  const subjects = async () => (await server.loaded("list_flow_runs")).runs.map(({ subject }) => subject);
  const automatic = ["Invoice 4711, Fabrikam", "Invoice 4710, Litware"];
  assert.deepEqual(await subjects(), automatic);
  assert.ok((await server.call("get_flow", { flow: "book" })).flow.fields.includes("Vendor"));

  const chosen = await server.call("configure_flow", { flow: flow.name, subjectField: "vendor" });
  assert.equal(chosen.flow.subjectField, "Vendor");
  assert.deepEqual(await subjects(), ["Fabrikam", "Litware"]);
  flow.forget(1);
  await server.restart();
  assert.deepEqual(await subjects(), ["Fabrikam", "Litware"]);

  assert.equal((await server.call("configure_flow", { flow: flow.id, subjectField: "" })).flow.subjectField, undefined);
  assert.deepEqual(await subjects(), automatic);
  assert.deepEqual(
    ["start", "stop", "resubmit", "cancel"].flatMap((route) => cloud.requests.filter((it) => it.route === route)),
    [],
  );
});

test("a choice is refused with its remedy, and changes nothing", async (t) => {
  const { cloud, server } = await startTenant(t);
  const { name } = invoices(cloud);
  cloud.addFlow({ name: "Unused" });
  for (const [args, remedy, code] of [
    [{ flow: name, subjectField: "Vend" }, /no field "Vend".*fields are "Vendor", .*"Title"/, "fieldNotFound"],
    [{ flow: "Unused", subjectField: "Title" }, /No trigger fields of this flow are stored/, "fieldNotFound"],
    [{ flow: "Book", subjectField: "Title" }, /needs the whole name/, "flowNotFound"],
    [{ flow: name }, /Give team, or subjectField/, "invalidArguments"],
  ] as const) {
    const { text, problem } = await server.answer("configure_flow", args);
    assert.match(text, remedy);
    assert.equal(problem.code, code);
  }
  assert.equal((await server.call("get_flow", { flow: name })).flow.subjectField, undefined);
});

test("whoever may not read a flow's runs neither sees their figures and fields nor chooses among them", async (t) => {
  const { cloud, server: owner } = await startTenant(t);
  const { name } = invoices(cloud, { runReaders: ["owner"] });
  await owner.call("configure_flow", { flow: name, subjectField: "Vendor" });
  cloud.users.set("guest-token", "guest");
  const env = { FLOWDESK_FLOW_TOKEN: "guest-token" };
  const guest = await startServer(t, { using: [cloud], dataDir: owner.dataDir, env });

  const { flow } = await guest.call("get_flow", { flow: name });
  assert.deepEqual([flow.counts.runs, flow.fields, flow.subjectField], [0, undefined, undefined]);
  for (const subjectField of ["Title", "Nothing", ""]) {
    const { text, problem } = await guest.answer("configure_flow", { flow: name, subjectField });
    assert.deepEqual([problem.code, text.includes("Vendor")], ["accessDenied", false]);
  }
  assert.equal((await owner.call("get_flow", { flow: name })).flow.subjectField, "Vendor");
});
