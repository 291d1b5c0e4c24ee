// Watching Power Automate through Dataverse.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { test } from "node:test";
import { startManagedIdentity } from "../fakes/arm/identity.ts";
import { days, scheduled, startCloud } from "../fakes/cloud/index.ts";
import { startDataverse, timeAgo } from "../fakes/dataverse.ts";
import { startIssuer } from "../fakes/issuer/index.ts";
import { newDatabase } from "../fakes/postgres.ts";
import { startReceiver } from "../fakes/webhook.ts";
import { times } from "../support/data.ts";
import { every, findings, hasTold, told, vault } from "../support/dataverse.ts";
import { databaseFiles, eager, ids, inDatabase, onDemand } from "../support/history.ts";
import { makePlan } from "../support/plans.ts";
import { tempDir } from "../support/scope.ts";
import { startServer } from "../support/server.ts";
import { operator } from "../support/teams.ts";
import { eventually, until } from "../support/wait.ts";

const codes = ({ incomplete = [] }) => incomplete.map(({ code }) => code);
const hasRead = (server) => until(() => inDatabase(server, "SELECT COUNT(*) FROM history_runs"));

test("two replicas with only a managed identity alert once on an outage, also on a row that comes late", async (t) => {
  const [dataverse, receiver, database] = [await startDataverse(t), await startReceiver(t), await newDatabase(t)];
  const flows = times(30, (index) => dataverse.addFlow(`Sync ${index}`));
  for (const flow of flows) dataverse.addRun(flow, 200, { status: "Success" });
  const using = [dataverse, await startManagedIdentity(t, dataverse), database, receiver.forAlerts];
  const [server] = await Promise.all(
    times(2, () => startServer(t, { using, args: ["--watch-interval", "1", "--stateless"] })),
  );
  assert.partialDeepStrictEqual((await server.loaded("flow_health")).totals, { flows: 30, runs: 30, failed: 0 });

  for (const flow of flows.slice(0, 5)) dataverse.addFailure(flow, 0);
  await hasTold(receiver, "failures opened");
  assert.match(receiver.taken()[0].data.message, /Sync 0[^]*ServiceUnavailable/);
  dataverse.addFailure(flows[9], 55);
  await eventually(async () =>
    assert.partialDeepStrictEqual(await server.loaded("flow_health"), { totals: { open: 6 }, causes: [{ count: 6 }] }),
  );
  for (const flow of flows) dataverse.addRun(flow, -0.05);
  await hasTold(receiver, "failures opened", "failures resolved");
  const ofRuns = dataverse.requests.filter(({ pathname }) => pathname.endsWith("flowruns"));
  assert.ok(ofRuns.every((url) => !url.searchParams.get("$filter").includes("workflow")));
  assert.doesNotMatch(server.program.output, /secret-managed-token/);
});

test("it gives runs, desktop runs, owners and versions, and says what it cannot do", async (t) => {
  const dataverse = await startDataverse(t);
  const [invoices, secrets] = [
    dataverse.addFlow("Invoices"),
    dataverse.addFlow("Rotate", { definition: { actions: { Get: vault } } }),
  ];
  const robot = dataverse.addFlow("Type into SAP", { category: 6, clientdata: "no JSON" });
  const failed = dataverse.addFailure(
    invoices,
    days(20),
    JSON.stringify({ code: "Terminated", message: "No vendor." }),
  );
  dataverse.addFailure(secrets, 10, "Refused hunter2-plain");
  const session = { flowsessionid: randomUUID(), statuscode: 8, startedon: timeAgo(30), completedon: timeAgo(29) };
  const error = { errorcode: "WindowNotFoundError", errormessage: "The window was not found." };
  dataverse.rows.flowsessions.push({ ...session, ...error, _regardingobjectid_value: robot.workflowid });
  const server = await startServer(t, { using: [dataverse], args: eager });

  const health = await server.loaded("flow_health");
  assert.partialDeepStrictEqual(health, {
    totals: { open: 3, resubmittable: 0 },
    leftOut: [{ reason: "onlyRecorded", count: 3 }],
  });
  assert.deepEqual(codes(health), ["late"]);
  const detail = await server.call("get_flow_run", { runId: failed.name });
  assert.partialDeepStrictEqual(detail, {
    run: { source: "dataverse", error: "Terminated: No vendor." },
    incomplete: [{ code: "onlyRecorded" }],
  });
  assert.match(
    (await server.call("get_flow_run", { runId: session.flowsessionid })).run.error,
    /The window was not found/,
  );
  assert.ok(codes(await server.loaded("list_flow_runs", { search: "4711" })).includes("onlyRecorded"));
  assert.equal((await server.call("list_flows", { owner: "Ada Berg" })).flows.length, 3);
  assert.doesNotMatch(databaseFiles(server), /hunter2/);

  const writes = {
    resubmit_flow_run: { runId: failed.name },
    run_flow: { flow: "Invoices", requestId: "once" },
    cancel_flow_run: { runId: failed.name },
    set_flow_state: { flow: "Invoices", on: false },
  };
  for (const [tool, args] of Object.entries(writes)) assert.match(await server.refusal(tool, args), /portal/, tool);
  assert.equal((await makePlan(server, { since: "28d" })).count, 0);
  assert.equal((await server.call("mark_failures", { mark: "handled", runIds: [failed.name] })).marked, 1);

  Object.assign(invoices, {
    modifiedon: timeAgo(0),
    clientdata: JSON.stringify({ properties: { definition: scheduled() } }),
  });
  await until(() => inDatabase(server, "SELECT COUNT(*) FROM history_flows WHERE setup_json LIKE '%frequency%'"));
  assert.partialDeepStrictEqual((await server.loaded("get_flow", { flow: "Invoices" })).flow, {
    ownerName: "Ada Berg",
    cannotSwitch: true,
  });
});

test("a run that may still come is not silent, and a gap is neither silence nor an all-clear", async (t) => {
  const dataverse = await startDataverse(t);
  for (const [name, minutesAgo] of Object.entries({ Late: 55, Silent: 200 }))
    dataverse.addRun(dataverse.addFlow(name, { definition: every(15) }), minutesAgo);
  const health = async () => (await startServer(t, { using: [dataverse], args: onDemand })).loaded("flow_health");
  assert.deepEqual(findings(await health()), ["silent Silent"]);

  const event = { eventtype: "FlowRunIngestion", eventcode: "TtlSettingEqual0", createdon: timeAgo(190) };
  dataverse.rows.flowevents.push(event);
  const during = await health();
  assert.deepEqual([findings(during), codes(during)], [[`unread ${new URL(dataverse.origin).host}`], ["late", "gap"]]);
  event.createdon = timeAgo(days(3));
  const after = await health();
  assert.deepEqual([findings(after), codes(after)], [["silent Silent"], ["late", "gap"]]);
});

test("in a busy tenant each run is read about once, failures at once, and a long run's end too", async (t) => {
  const dataverse = await startDataverse(t);
  const flows = times(5, (index) => dataverse.addFlow(`Sync ${index}`));
  times(2400, (index) => dataverse.addRun(flows[index % 5], 0.5 + index / 20));
  const waiting = dataverse.addRun(flows[0], days(5), { status: "Running", endtime: null });
  const server = await startServer(t, { using: [dataverse], args: eager });
  await until(() => inDatabase(server, "SELECT COUNT(*) FROM history_runs WHERE phase = 0"));
  dataverse.requests.length = 0;
  const failed = dataverse.addFailure(flows[1], 40);
  Object.assign(waiting, { status: "Failed", endtime: timeAgo(0) });
  await eventually(async () =>
    assert.deepEqual(ids((await server.loaded("list_flow_runs", { status: "Failed" })).runs), [
      failed.name,
      waiting.name,
    ]),
  );
  const filters = dataverse.requests
    .map((url) => url.searchParams.get("$filter"))
    .filter((it) => it?.startsWith("starttime"));
  assert.ok(filters.length > 0 && filters.every((filter) => /status eq 'Failed'|starttime lt/.test(filter)));
  assert.ok(filters.filter((filter) => filter.includes("endtime")).every((filter) => filter.includes("duration ge")));
  const settled = dataverse.rows.flowruns.filter(({ starttime }) => starttime < timeAgo(66)).length;
  assert.ok(
    inDatabase(server, `SELECT COUNT(*) FROM history_runs WHERE started_ns < ${Date.now() - 65.5 * 60_000}000000`) >=
      settled,
  );
});

test("an account that may read only its own flows' runs sees no others', and is told so", async (t) => {
  const [dataverse, dataDir] = [await startDataverse(t), tempDir(t)];
  const [own, payroll] = [dataverse.addFlow("Own"), dataverse.addFlow("Payroll")];
  const [mine] = [dataverse.addFailure(own, 5), dataverse.addFailure(payroll, 5)];
  await (await startServer(t, { using: [dataverse], args: onDemand, dataDir })).loaded("flow_health");
  dataverse.users.set("makers-token", "maker");
  dataverse.ownFlows.set("maker", [own.workflowid]);
  const maker = { args: [], env: { FLOWDESK_DATAVERSE_TOKEN: "makers-token" } };
  const list = await (
    await startServer(t, { using: [dataverse, maker], args: onDemand, dataDir })
  ).loaded("list_flow_runs");
  assert.deepEqual(ids(list.runs), [mine.name]);
  assert.partialDeepStrictEqual(list.incomplete, [{ flow: "Payroll", code: "accessDenied" }]);
  assert.match(
    (await operator(t, { dataDir }, dataverse, maker)("doctor")).stdout,
    /FAIL .* prvReadflowrun: it holds only for some/,
  );
  const onBehalf = (await startIssuer(t, await startCloud(t))).onBehalfOf;
  assert.match((await operator(t, { dataDir }, dataverse, onBehalf)()).stderr, /add --shared-credential/);
});

test("doctor names each missing privilege, and a lost one raises an alert", async (t) => {
  const [dataverse, receiver] = [await startDataverse(t), await startReceiver(t)];
  dataverse.addRun(dataverse.addFlow("Invoices"), 5);
  const doctor = () => operator(t, { dataDir: tempDir(t) }, dataverse)("doctor");
  assert.equal((await doctor()).code, 0);
  for (const privilege of ["prvReadWorkflow", "prvReadflowrun", "prvReadflowevent"]) {
    dataverse.lacking.add(privilege);
    const { code, stdout } = await doctor();
    assert.deepEqual([code, [...new Set(stdout.match(/(?<=lacks the privilege )\w+/g))]], [1, [privilege]]);
    dataverse.lacking.clear();
  }
  await hasRead(await startServer(t, { using: [dataverse, receiver.forAlerts], args: eager }));
  dataverse.lacking.add("prvReadflowrun");
  await hasTold(receiver, "unread opened");
});

test("among hundreds of flows, one that runs away is found and alerted once, and a page has its own counts", async (t) => {
  const [dataverse, receiver, database] = [await startDataverse(t), await startReceiver(t), await newDatabase(t)];
  const flows = times(510, (index) => dataverse.addFlow(`Sync ${index}`));
  for (const flow of flows.slice(-2)) times(10 * 24, (hour) => dataverse.addRun(flow, 200 + hour * 60));
  times(150, () => dataverse.addRun(flows[509], 130));
  dataverse.addFailure(flows[508], 100);
  const start = () => startServer(t, { using: [dataverse, database, receiver.forAlerts], args: eager });
  const first = await start();
  await hasTold(receiver, "runaway opened");
  await first.program.stop();

  const server = await start();
  const health = await server.loaded("flow_health");
  assert.deepEqual(findings(health), ["runaway Sync 509"]);
  assert.partialDeepStrictEqual(health.totals, { flows: 510, runs: 2 * 21 + 151, failed: 1 });
  assert.partialDeepStrictEqual(health.flows[0], {
    name: "Sync 508",
    runs: 22,
    timeline: `${"o".repeat(21)}.x.`,
  });
  assert.deepEqual(told(receiver), ["runaway opened"]);

  const { totals, timeline } = await server.loaded("flow_health", { since: "11d" });
  assert.deepEqual([totals.runs, timeline.succeeded.reduce((sum, runs) => sum + runs)], [631, 630]);
  assert.equal((await server.loaded("flow_health", { since: "1900-01-01" })).timeline.succeeded.at(-1), 630);
  const failed = await server.loaded("list_flow_runs", { status: "Failed" });
  assert.deepEqual([failed.runs.length, codes(failed)], [1, ["late"]]);
});
