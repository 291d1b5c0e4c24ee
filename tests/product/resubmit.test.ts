import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { test } from "node:test";
import { failedInvoice, replies } from "../fakes/cloud/index.ts";
import { times } from "../support/data.ts";
import { named, startTenant } from "../support/tenant.ts";
import { until } from "../support/wait.ts";

async function invoice(t, options) {
  const { cloud, server } = await startTenant(t, options);
  const { flow, failed, succeeded } = failedInvoice(cloud);
  const resubmit = async (more, run = failed) =>
    (await server.call("resubmit_flow_run", { ...named(run), ...more })).resubmission;
  return { cloud, server, flow, failed, succeeded, resubmit, sent: () => cloud.requestsTo("resubmit").length };
}

for (const runIdHeader of [false, true]) {
  test(`a resubmit makes a new run that is linked to the old (run id in the answer: ${runIdHeader})`, async (t) => {
    const { cloud, server, failed, resubmit } = await invoice(t, { runIdHeader });
    await server.call("list_flow_runs");
    const resubmission = await resubmit({ flow: undefined });
    const newRunId = cloud.resubmits[0].newRun.id;
    assert.deepEqual(resubmission, { runId: failed.id, attempt: 1, outcome: "started", newRunId });
    const { runs } = await server.call("list_flow_runs");
    assert.partialDeepStrictEqual(runs, [
      { id: newRunId, resubmitOf: failed.id },
      { id: failed.id, status: "Failed", resubmittedAs: newRunId },
    ]);
    assert.partialDeepStrictEqual((await server.call("get_flow_run", named(failed))).history, [
      { what: "started", by: "local user" },
    ]);
  });
}

test("twenty simultaneous calls send one request, however they spell the flow", async (t) => {
  const { flow, resubmit, sent } = await invoice(t, { delayMs: 30 });
  const spellings = [{}, { flow: flow.name }, { flow: flow.id.toUpperCase(), environment: "~default" }];
  const answers = await Promise.all(times(20, (index) => resubmit(spellings[index % 3])));
  assert.equal(sent(), 1);
  assert.deepEqual(answers.map(({ outcome }) => outcome).sort(), [...times(19, () => "duplicate"), "started"]);
});

test("unknown, succeeded and running runs are refused", async (t) => {
  const { server, flow, succeeded, sent } = await invoice(t);
  const refusal = (runId) => server.refusal("resubmit_flow_run", { runId, flow: flow.id });
  assert.match(await refusal("08580000000000000000000000000CU00"), /run was not found/);
  assert.match(await refusal(".."), /not an id/);
  assert.match(await refusal(succeeded.id), /succeeded/);
  assert.match(await refusal(flow.addRun({ status: "Running" }).id), /still running/);
  assert.equal(sent(), 0);
});

test("a retry in the portal is seen though the list is cached and the retry is pages away", async (t) => {
  const { server, flow, failed, resubmit, sent } = await invoice(t, { pageSize: 5 });
  await server.call("list_flow_runs");
  const retry = flow.resubmit(failed);
  times(30, () => flow.addRun({ minutesAgo: 0 }));
  assert.partialDeepStrictEqual(await resubmit(), { outcome: "duplicate", newRunId: retry.id });
  assert.equal(sent(), 0);
});

for (const linkToFirstRun of [false, true]) {
  test(`only a chain's newest run is sent (links name the first run: ${linkToFirstRun})`, async (t) => {
    const { flow, failed, resubmit, sent } = await invoice(t, { linkToFirstRun });
    const second = flow.addRun({ ...failed.spec, source: failed, minutesAgo: 10 });
    const third = flow.addRun({ ...failed.spec, source: second, minutesAgo: 5 });
    assert.deepEqual(
      [(await resubmit()).outcome, (await resubmit({}, second)).outcome, sent()],
      ["duplicate", "duplicate", 0],
    );
    assert.equal((await resubmit({}, third)).outcome, "started");
    assert.deepEqual([(await resubmit({}, third)).outcome, sent()], ["duplicate", 1]);
  });
}

test("a failed retry of work that has succeeded is refused", async (t) => {
  const { server, flow, failed, succeeded } = await invoice(t);
  const retry = flow.addRun({ ...failed.spec, source: succeeded, minutesAgo: 5 });
  assert.match(await server.refusal("resubmit_flow_run", named(retry)), new RegExp(`succeeded as run ${succeeded.id}`));
});

test("a retry in the portal is seen though the flow had no runs when it was first read", async (t) => {
  const { cloud, server } = await startTenant(t, { pageSize: 5 });
  const flow = cloud.addFlow({ name: "Idle" });
  await server.loaded("plan_resubmission");
  const failed = flow.addRun({ status: "Failed", minutesAgo: 20 });
  const retry = flow.addRun({ source: failed, minutesAgo: 15 });
  times(30, () => flow.addRun({ minutesAgo: 10 }));
  await server.call("resubmit_flow_run", named(flow.addRun({ status: "Failed", minutesAgo: 1 })));
  const { resubmission } = await server.call("resubmit_flow_run", named(failed));
  assert.deepEqual([resubmission.outcome, resubmission.newRunId, cloud.resubmits.length], ["duplicate", retry.id, 1]);
});

test("an earlier retry that succeeded is seen though the first run has expired", async (t) => {
  const { server, flow, failed, sent } = await invoice(t);
  const good = flow.addRun({ source: failed, minutesAgo: 10 });
  const bad = flow.addRun({ ...failed.spec, source: failed, minutesAgo: 5 });
  failed.hidden = true;
  assert.match(await server.refusal("resubmit_flow_run", named(bad)), new RegExp(`succeeded as run ${good.id}`));
  assert.equal(sent(), 0);
});

test("a named new run blocks the portal's failed retry until it is listed and has failed", async (t) => {
  const { cloud, server, flow, failed, resubmit, sent } = await invoice(t, { runIdHeader: true });
  flow.rerun = { status: "Running", hidden: true };
  await resubmit();
  const retry = flow.resubmit(failed, { status: "Failed" });
  assert.match(await server.refusal("resubmit_flow_run", named(retry)), /not listed yet/);
  Object.assign(cloud.resubmits[0].newRun, { status: "Failed", hidden: false });
  await resubmit({}, retry);
  assert.equal(sent(), 2);
});

test("a running retry that is pages away blocks only until it has failed", async (t) => {
  const { server, flow, failed, resubmit } = await invoice(t, { pageSize: 5 });
  const running = flow.addRun({ status: "Running", source: failed, minutesAgo: 10 });
  const newest = flow.addRun({ ...failed.spec, source: failed, minutesAgo: 9 });
  times(30, (index) => flow.addRun({ minutesAgo: index / 4 }));
  assert.match(await server.refusal("resubmit_flow_run", named(newest)), /already running/);
  running.status = "Failed";
  assert.equal((await resubmit({}, newest)).outcome, "started");
});

for (const [name, reply] of Object.entries({
  "a 503": replies.serverError(503),
  "a dropped line": "drop",
  "a timeout": "hang",
  "a web page": replies.html(),
})) {
  test(`after ${name} nothing is sent again unless the caller names that attempt`, async (t) => {
    const { cloud, server, resubmit, sent } = await invoice(t);
    cloud.fault({ on: "resubmit", times: 1, reply });
    assert.partialDeepStrictEqual(await resubmit(), { outcome: "unknown", attempt: 1 });
    await server.restart();
    assert.deepEqual(
      [(await resubmit()).outcome, (await resubmit({ afterAttempt: 7 })).outcome, sent()],
      ["unknown", "unknown", 1],
    );
    await Promise.all(times(5, () => resubmit({ afterAttempt: 1 })));
    assert.partialDeepStrictEqual(await resubmit({ afterAttempt: 1 }), { outcome: "duplicate", attempt: 2 });
    assert.equal(sent(), 2);
  });
}

test("a 500 after acceptance is settled by finding the new run", async (t) => {
  const { cloud, resubmit, sent } = await invoice(t);
  cloud.fault({ on: "resubmit", afterEffect: true, reply: replies.serverError() });
  assert.equal((await resubmit()).outcome, "started");
  assert.deepEqual([(await resubmit({ afterAttempt: 1 })).outcome, sent()], ["duplicate", 1]);
});

test("a new run that is not listed yet is only accepted, and blocks a second", async (t) => {
  const { flow, resubmit, sent } = await invoice(t);
  flow.rerun = { status: "Succeeded", hidden: true };
  assert.deepEqual(
    [(await resubmit()).outcome, (await resubmit({ afterAttempt: 1 })).outcome, sent()],
    ["accepted", "duplicate", 1],
  );
});

test("kill -9 while the request is out leaves it unknown, not free", async (t) => {
  const { cloud, server, resubmit, sent } = await invoice(t);
  cloud.fault({ on: "resubmit", times: 1, reply: "hang" });
  const lost = assert.rejects(resubmit());
  await until(sent);
  await server.restart();
  await lost;
  assert.deepEqual([(await resubmit()).outcome, sent()], ["unknown", 1]);
});

test("a refusal leaves the run free, and a short 429 is waited out", async (t) => {
  const { cloud, server, flow, failed, resubmit } = await invoice(t);
  flow.state = "Stopped";
  assert.match(await server.refusal("resubmit_flow_run", named(failed)), /switched off/);
  flow.state = "Started";
  cloud.fault({ on: "resubmit", times: 1, reply: replies.throttled(1) });
  assert.deepEqual([(await resubmit()).outcome, cloud.resubmits.length], ["started", 1]);
});

for (const [fault, reply, said] of [
  ["fails", replies.serverError(), /error of its own.* Try again later\./],
  ["drops the line", "drop", /gave no answer.* Try again later\./],
]) {
  test(`nothing is sent while the chain's list ${fault}, and the refusal names a way on`, async (t) => {
    const { cloud, server, failed, sent } = await invoice(t);
    cloud.fault({ on: "runs", reply });
    assert.match(await server.refusal("resubmit_flow_run", named(failed)), said);
    assert.equal(sent(), 0);
  });
}

test("a password that a refusal echoes is neither shown nor stored", async (t) => {
  const { cloud, server, failed } = await invoice(t);
  const reply = replies.error(400, "InvalidTemplate", "Cannot use 'Server=erp;Password=hush;' as an address.");
  cloud.fault({ on: "resubmit", reply });
  const { text, problem } = await server.answer("resubmit_flow_run", named(failed));
  const database = new DatabaseSync(`${server.dataDir}/flowdesk.db`, { timeout: 5000 });
  const stored = database.prepare("SELECT detail FROM resubmissions").get();
  database.close();
  for (const said of [text, problem.detail, stored.detail]) assert.match(said, /Server=erp;Password=\[hidden\];/);
});
