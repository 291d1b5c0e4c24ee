// Correcting a failed run's data, and starting a flow.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { startArm } from "../fakes/arm/index.ts";
import {
  around,
  connector,
  missingApprover,
  replies,
  requested,
  scheduled,
  secured,
  startCloud,
  triggers,
} from "../fakes/cloud/index.ts";
import { newDatabase } from "../fakes/postgres.ts";
import { times } from "../support/data.ts";
import { startServer } from "../support/server.ts";
import { named, startTenant } from "../support/tenant.ts";
import { eventually, until } from "../support/wait.ts";

const approver = "ada@contoso.test";
const correction = (run, more = {}) => ({
  flow: run.flow.id,
  corrects: run.id,
  patch: { approver },
  requestId: "r1",
  ...more,
});

for (const [service, start] of Object.entries({ "Power Automate": startCloud, "Logic Apps": startArm })) {
  test(`${service}: the real body is patched and sent, the failure is recovered, and no secret is left`, async (t) => {
    const cloud = await start(t);
    const { failed } = missingApprover(cloud);
    const server = await startServer(t, { using: [cloud], env: { RUST_LOG: "debug" } });
    const { trigger } = await server.call("get_flow_run", named(failed));
    assert.partialDeepStrictEqual(trigger, { correctable: true, unset: [{ path: ["approver"], type: "string" }] });

    const answer = await server.answer("run_flow", correction(failed));
    const [{ run, request }] = cloud.starts;
    assert.deepEqual(answer.data.resubmission, { runId: failed.id, attempt: 1, outcome: "started", newRunId: run.id });
    assert.equal(
      request.text,
      `{"amount":12.50,"approver":"${approver}","invoice":"INV-4711","password":"Hunter2Secret","ref":12345678901234567891}`,
    );
    const { headers, url } = request;
    assert.deepEqual(
      [headers["x-company"], headers["x-forwarded-for"], url.searchParams.get("site")],
      ["0815", undefined, "North"],
    );

    await eventually(async () => {
      assert.partialDeepStrictEqual((await server.call("get_flow_run", named(failed))).run, {
        recovered: true,
        resubmittedAs: run.id,
      });
      assert.equal((await server.loaded("flow_health")).totals.open, 0);
    });
    const activity = await server.call("list_activity");
    assert.partialDeepStrictEqual(activity.activity, [
      { what: "corrected", by: "local user", note: "approver", runId: failed.id },
    ]);
    assert.equal((await server.call("resubmit_flow_run", named(failed))).resubmission.outcome, "duplicate");
    assert.deepEqual([cloud.starts.length, cloud.resubmits.length], [1, 0]);

    await server.program.stop();
    const files = readdirSync(server.dataDir).map((name) => readFileSync(join(server.dataDir, name), "latin1"));
    assert.doesNotMatch(
      [JSON.stringify([answer, activity]), server.program.output, ...files].join(),
      /Hunter2Secret|SecretCallback/,
    );
  });
}

test("a bad patch names its field and sends nothing", async (t) => {
  const { cloud, server } = await startTenant(t);
  const { failed, addFailure } = missingApprover(cloud);
  const withList = addFailure('{"invoice":"1","lines":[{"qty":0,"token":"Hunter2Secret"}]}');
  for (const [run, patch, field] of [
    [failed, { approver: 5 }, "approver"],
    [failed, { amount: 1 }, "approver"],
    [failed, { approver, invoice: null }, "invoice"],
    [failed, { approver, amount: "12,50" }, "amount"],
    [failed, { approver, password: "[hidden]" }, "password"],
    [withList, { approver, lines: [{ qty: 1 }] }, "lines"],
  ]) {
    const { problem, text } = await server.answer("run_flow", correction(run, { patch }));
    assert.deepEqual(problem, { code: "invalidField", detail: field });
    assert.match(text, new RegExp(`${field}.*othing was sent`));
  }
  assert.match(
    await server.refusal("run_flow", correction(failed, { patch: { invoice: "INV-4711" } })),
    /changes nothing/,
  );
  assert.match(
    await server.refusal("run_flow", correction(failed, { patch: undefined })),
    /corrects and patch together/,
  );
  assert.equal(cloud.requestsTo("invoke").length, 0);
  assert.equal((await server.call("run_flow", correction(failed))).resubmission.outcome, "started");
  assert.equal((await server.answer("run_flow", correction(withList))).problem.code, "requestUsed");
});

test("a trigger that cannot be fed says what to do instead, with its item's link", async (t) => {
  const { cloud, server } = await startTenant(t);
  const actions = around(connector("Post", 400, "BadRequest", "No approver."));
  const failing = (definition, more = {}) =>
    cloud.addFlow({ name: "Flow", definition }).addRun({ actions, body: triggers.invoice(), ...more });
  const inSharePoint = failing({
    triggers: { Item: { type: "OpenApiConnection", inputs: { host: { connectionName: "shared_sharepointonline" } } } },
  });
  for (const [run, advice] of [
    [inSharePoint, /Mend the item where it comes from/],
    [failing(scheduled()), /takes no data/],
    [failing(requested({ triggerAuthenticationType: "Tenant" })), /only signed-in callers/],
    [failing(requested({ relativePath: "/invoices/{id}" })), /values in its path/],
    [failing(requested(), { triggerOutputs: secured }), /secured/],
    [failing(requested(), { body: "plain text" }), /no JSON object/],
  ]) {
    const { problem, text } = await server.answer("run_flow", correction(run));
    assert.deepEqual([problem.code, advice.test(text)], ["cannotFeed", true], text);
    assert.notEqual((await server.call("get_flow_run", named(run))).trigger.correctable, true);
  }
  assert.equal((await server.call("get_flow_run", named(inSharePoint))).trigger.itemUrl, triggers.invoice()["{Link}"]);
  assert.equal(cloud.requestsTo("invoke").length, 0);
});

test("a callback on another host is not called", async (t) => {
  const other = await startCloud(t);
  const { cloud, server } = await startTenant(t, { callbackOrigin: other.origin });
  const refusal = await server.refusal("run_flow", correction(missingApprover(cloud).failed));
  assert.match(refusal, /not one of this cloud's hosts/);
  assert.deepEqual([other.requests, refusal.includes(cloud.callbackSignature)], [[], false]);
});

test("corrections, resubmissions and starts at once through two replicas send one each", async (t) => {
  const [cloud, database] = [await startCloud(t, { delayMs: 20 }), await newDatabase(t)];
  const { flow, failed, addFailure } = missingApprover(cloud);
  const contested = addFailure();
  const replicas = await Promise.all(times(2, () => startServer(t, { using: [cloud, database] })));
  const calls = (index) => [
    ["run_flow", correction(failed, { requestId: `a${index % 3}` })],
    index % 3 ? ["run_flow", correction(contested, { requestId: "b" })] : ["resubmit_flow_run", named(contested)],
    ["run_flow", { flow: flow.name, requestId: "c", body: { invoice: "INV-1", approver } }],
  ];
  const answers = await Promise.all(
    times(6, (index) => calls(index).map((call) => replicas[index % 2].call(...call))).flat(),
  );
  assert.equal(cloud.starts.length + cloud.resubmits.length, 3);
  assert.equal(answers.filter(({ resubmission }) => resubmission.outcome === "duplicate").length, 15);
});

test("a lost answer and a kill leave it unknown, and only a person sends it again", async (t) => {
  const { cloud, server } = await startTenant(t);
  const { flow, failed } = missingApprover(cloud);
  const outcome = async (args) => (await server.call("run_flow", args)).resubmission.outcome;
  cloud.fault({ on: "invoke", times: 1, afterEffect: true, reply: "drop" });
  for (const more of [{}, {}, { requestId: "r2" }, { afterAttempt: 1 }]) {
    assert.equal(await outcome(correction(failed, more)), "unknown");
  }
  assert.equal(cloud.starts.length, 1);
  assert.equal(await outcome(correction(failed, { requestId: "r2", afterAttempt: 1 })), "started");

  const start = { flow: flow.id, requestId: "s", body: { invoice: "INV-1", approver } };
  cloud.fault({ on: "invoke", times: 1, afterEffect: true, reply: "hang" });
  outcome(start).catch(() => {});
  await until(() => cloud.starts.length === 3);
  await server.restart();
  assert.deepEqual([await outcome(start), cloud.starts.length], ["unknown", 3]);
});

test("the flow's own answer decides nothing and is not shown, and a late one still links the run", async (t) => {
  const { cloud, server } = await startTenant(t);
  const { failed } = missingApprover(cloud, { response: { status: 400, body: "Hunter2Secret" } });
  const answered = Promise.withResolvers();
  cloud.fault({ on: "invoke", afterEffect: true, until: answered.promise });
  assert.equal((await server.call("run_flow", correction(failed))).resubmission.outcome, "unknown");
  answered.resolve();
  await until(
    async () => (await server.call("get_flow_run", named(failed))).run.resubmittedAs === cloud.starts[0].run.id,
  );
  const again = await server.answer("run_flow", correction(failed));
  assert.deepEqual([again.data.resubmission.outcome, /Hunter2/.test(again.text)], ["duplicate", false]);
});

test("a missed schedule is run now, once, which ends its finding", async (t) => {
  const { cloud, server } = await startTenant(t, {}, ["--watch-interval", "1"]);
  const flow = cloud.addFlow({ name: "Nightly", definition: scheduled() });
  times(5, (index) => flow.addRun({ minutesAgo: 300 + index * 60 }));
  const findings = async () => (await server.loaded("flow_health")).findings;
  await eventually(async () => assert.partialDeepStrictEqual(await findings(), [{ kind: "silent", canRunNow: true }]));

  const args = { flow: "nightly", requestId: "night" };
  assert.equal((await server.answer("run_flow", { ...args, body: { a: 1 } })).problem.code, "cannotFeed");
  cloud.fault({ on: "runTrigger", times: 1, reply: replies.error(403, "Forbidden", "No.") });
  await server.refusal("run_flow", args);
  for (const outcome of ["accepted", "duplicate"])
    assert.equal((await server.call("run_flow", args)).resubmission.outcome, outcome);
  assert.equal(cloud.starts.length, 1);
  await until(async () => (await findings()).length === 0);
  const { activity } = await server.call("list_activity");
  assert.deepEqual(
    activity.map(({ what }) => what).filter((what) => !what.startsWith("incident")),
    ["started", "refused"],
  );
});

test("a read-only server has no way to start or stop", async (t) => {
  const { cloud, server } = await startTenant(t, {}, ["--read-only"]);
  const { flow, failed } = missingApprover(cloud);
  for (const [name, args] of [
    ["run_flow", correction(failed)],
    ["cancel_flow_run", { flow: flow.id, allRunning: true, expectedCount: 0 }],
  ]) {
    assert.equal((await server.answer(name, args)).problem.code, "readOnly");
  }
  assert.deepEqual([cloud.starts, flow.state], [[], "Started"]);
});

test("in the demo, invoice 4711 is booked once it has an approver, and not before", async (t) => {
  const server = await startServer(t);
  let [run] = (await server.loaded("list_flow_runs", { flow: "invoice-approval", status: "Failed", limit: 1 })).runs;
  for (const [approverEmail, status] of [
    ["", "Failed"],
    [approver, "Succeeded"],
  ]) {
    const args = { flow: run.flowId, corrects: run.id, patch: { approverEmail }, requestId: status };
    const runId = (await server.call("run_flow", args)).resubmission.newRunId;
    run = await until(async () => [(await server.call("get_flow_run", { runId })).run].find((run) => run.ended));
    assert.deepEqual([run.status, /4711/.test(run.subject)], [status, true]);
  }
});
