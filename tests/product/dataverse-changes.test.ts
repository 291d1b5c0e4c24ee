// Flows, rights and recording change while Flowdesk reads Dataverse, or while it does not.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { describe, test } from "node:test";
import { days } from "../fakes/cloud/index.ts";
import { startDataverse, timeAgo } from "../fakes/dataverse.ts";
import { startReceiver } from "../fakes/webhook.ts";
import { every, findings, hasTold, pause, told, vault } from "../support/dataverse.ts";
import { databaseFiles, eager, ids, inDatabase, onDemand } from "../support/history.ts";
import { tempDir } from "../support/scope.ts";
import { startServer } from "../support/server.ts";
import { eventually, until } from "../support/wait.ts";

const failed = async (server) => ids((await server.loaded("list_flow_runs", { status: "Failed" })).runs);
const hasFailed = (server, ...runs) =>
  eventually(async () =>
    assert.deepEqual(
      await failed(server),
      runs.map(({ name }) => name),
    ),
  );

describe("changes", { concurrency: true }, () => {
  test("no message is stored of a flow that has just been given a secret, or whose definition is unknown", async (t) => {
    const dataverse = await startDataverse(t);
    const [edited, plain] = [dataverse.addFlow("Rotate"), dataverse.addFlow("Plain")];
    const unknown = dataverse.addFlow("Managed", { clientdata: null });
    const server = await startServer(t, { using: [dataverse], args: eager });
    await server.loaded("flow_health");
    const clientdata = JSON.stringify({ properties: { definition: { actions: { Get: vault } } } });
    Object.assign(edited, { modifiedon: timeAgo(0), clientdata });
    for (const flow of [edited, unknown]) dataverse.addFailure(flow, 0, "Refused hunter2-plain");
    dataverse.addFailure(plain, 0, "No vendor");
    await until(async () => (await failed(server)).length === 3);
    assert.doesNotMatch(databaseFiles(server), /hunter2/);
    assert.match(databaseFiles(server), /No vendor/);
  });

  test("a narrowed privilege hides stored runs, and a widened one brings what was missed", async (t) => {
    const [dataverse, dataDir] = [await startDataverse(t), tempDir(t)];
    const [own, payroll] = [dataverse.addFlow("Own"), dataverse.addFlow("Payroll")];
    const [mine, first] = [dataverse.addFailure(own, 5), dataverse.addFailure(payroll, 10)];
    const start = () => startServer(t, { using: [dataverse], args: onDemand, dataDir });
    const wide = await start();
    await hasFailed(wide, mine, first);
    await pause(wide, 3);

    dataverse.ownFlows.set("application", [own.workflowid]);
    const missed = dataverse.addFailure(payroll, 200);
    const narrow = await start();
    assert.deepEqual(await failed(narrow), [mine.name]);
    await pause(narrow, 1);

    dataverse.ownFlows.clear();
    await hasFailed(await start(), mine, first, missed);
  });

  test("an account that may read only its own desktop runs is shown none of a colleague's", async (t) => {
    const [dataverse, dataDir] = [await startDataverse(t), tempDir(t)];
    const robot = { _regardingobjectid_value: dataverse.addFlow("Robot", { category: 6 }).workflowid };
    const session = () => ({ flowsessionid: randomUUID(), statuscode: 8, startedon: timeAgo(30), ...robot });
    dataverse.rows.flowsessions.push(session(), session());
    assert.equal((await failed(await startServer(t, { using: [dataverse], args: onDemand, dataDir }))).length, 2);
    dataverse.rows.flowsessions.pop();
    dataverse.users.set("makers-token", "maker");
    dataverse.ownFlows.set("maker", []);
    const maker = { args: [], env: { FLOWDESK_DATAVERSE_TOKEN: "makers-token" } };
    const server = await startServer(t, { using: [dataverse, maker], args: onDemand, dataDir });
    assert.match(await server.refusal("list_flow_runs"), /prvReadflowsession for the whole organisation/);
  });

  test("the runs of a flow that is listed only after they have settled are read", async (t) => {
    const dataverse = await startDataverse(t);
    const [old, hidden] = [dataverse.addFlow("Old"), dataverse.addFlow("New")];
    const runs = [dataverse.addFailure(old, 5), dataverse.addFailure(hidden, days(2))];
    dataverse.rows.workflows.pop();
    const server = await startServer(t, { using: [dataverse], args: eager });
    await hasFailed(server, runs[0]);
    dataverse.rows.workflows.push(hidden);
    await hasFailed(server, ...runs);
  });

  test("a long run that ended while the privilege was missing is not left running", async (t) => {
    const [dataverse, dataDir] = [await startDataverse(t), tempDir(t)];
    const run = dataverse.addRun(dataverse.addFlow("Approve"), days(2), { status: "Running", endtime: null });
    const start = () => startServer(t, { using: [dataverse], args: eager, dataDir });
    const before = await start();
    await before.loaded("flow_health");
    await pause(before, 5);
    Object.assign(run, { status: "Failed", endtime: timeAgo(200) });
    dataverse.lacking.add("prvReadflowrun");
    const server = await start();
    await until(() => inDatabase(server, "SELECT COUNT(*) FROM history_sweeps WHERE state_json LIKE '%prvRead%'"));
    dataverse.lacking.clear();
    await until(() => inDatabase(server, "SELECT COUNT(*) FROM history_runs WHERE status = 'Failed'"));
    assert.deepEqual(await failed(server), [run.name]);
  });

  test("a gap does not resolve the alert of a flow that is still silent", async (t) => {
    const [dataverse, receiver] = [await startDataverse(t), await startReceiver(t)];
    const flow = dataverse.addFlow("Invoices", { definition: every(15) });
    dataverse.addRun(flow, 300);
    const server = await startServer(t, { using: [dataverse, receiver.forAlerts], args: eager });
    await hasTold(receiver, "silent opened");
    dataverse.rows.flowevents.push({
      eventtype: "FlowRunIngestion",
      eventcode: "TtlSettingEqual0",
      createdon: timeAgo(0),
    });
    await until(() => told(receiver).includes("unread opened"));
    assert.ok(!findings(await server.loaded("flow_health")).includes("silent Invoices"));
    assert.equal(
      inDatabase(server, "SELECT COUNT(clear_since) + COUNT(resolved_at) FROM incidents WHERE finding = 'silent'"),
      0,
    );
  });

  test("desktop runs that were never readable do not hide the loss of all other runs", async (t) => {
    const [dataverse, receiver] = [await startDataverse(t), await startReceiver(t)];
    dataverse.addRun(dataverse.addFlow("Invoices"), 5);
    dataverse.addFlow("Robot", { category: 6 });
    dataverse.lacking.add("prvReadflowsession");
    await startServer(t, { using: [dataverse, receiver.forAlerts], args: eager });
    await hasTold(receiver, "unread opened");
    dataverse.lacking.add("prvReadflowrun");
    await hasTold(receiver, "unread opened", "unread opened");
  });
});
