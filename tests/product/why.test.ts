// Why no run started, whom a run waits for, and flows that do not behave as usual.
import assert from "node:assert/strict";
import { test } from "node:test";
import { startArm } from "../fakes/arm/index.ts";
import { approvals, days, replies, secured, startCloud, succeeded } from "../fakes/cloud/index.ts";
import { newDatabase } from "../fakes/postgres.ts";
import { times } from "../support/data.ts";
import { onDemand } from "../support/history.ts";
import { startServer } from "../support/server.ts";
import { named, startTenant } from "../support/tenant.ts";

const kindsByFlow = async (server) =>
  (await server.loaded("flow_health")).findings.map(({ kind, flow }) => `${kind} ${flow}`).sort();

for (const [service, start, longestDays] of [
  ["Power Automate", startCloud, 30],
  ["Logic Apps", startArm, 90],
] as const) {
  const tenant = async (t, using = []) => {
    const cloud = await start(t);
    return { cloud, server: await startServer(t, { using: [cloud, ...using], args: onDemand }) };
  };

  test(`${service}: a flow's page has its trigger's conditions and checks, and an empty search leads there`, async (t) => {
    const { cloud, server } = await tenant(t);
    const conditions = [
      "@equals(triggerBody()?['Status'], 'Open')",
      "@equals(triggerOutputs()?['headers']?['Shop'], 'hush')",
    ];
    const trigger = { type: "OpenApiConnection", conditions: conditions.map((expression) => ({ expression })) };
    const outputs = { statusCode: 404, body: { message: "The list was deleted." } };
    const checks = [
      { minutesAgo: 1, status: "Skipped" },
      { minutesAgo: 2, status: "Failed", code: "NotFound", outputs },
      { minutesAgo: 3, status: "Succeeded" },
    ];
    const flow = cloud.addFlow({ name: "Orders", definition: { triggers: { New_item: trigger } }, checks });
    const { data, text } = await server.answer("get_flow", { flow: flow.id });
    assert.deepEqual(data.flow.trigger.conditions, [conditions[0], conditions[1].replace("hush", "[hidden]")]);
    assert.deepEqual(
      data.flow.trigger.checks.map(({ status, fired, reason }) => [status, fired, reason]),
      [
        ["Skipped", false, "No new data, or a condition did not hold."],
        ["Failed", false, "NotFound: The list was deleted."],
        ["Succeeded", true, undefined],
      ],
    );
    assert.match(text, /Status[^]*1 check of the trigger: Failed .*list was deleted/);
    assert.match((await server.answer("list_flow_runs", { search: "4711" })).text, /get_flow shows why/);

    cloud.fault({ on: "histories", reply: replies.serverError(503) });
    const { flow: page, incomplete } = await server.call("get_flow", { flow: flow.id });
    assert.deepEqual([page.trigger.conditions.length, incomplete.map(({ part }) => part)], [2, ["triggers"]]);
  });

  test(`${service}: a waiting run names its step and people, and health warns before its last day`, async (t) => {
    const { cloud, server } = await tenant(t);
    const { addWaiting } = approvals(cloud);
    const [young, old] = [days(longestDays - 3), days(longestDays - 1.5)].map(addWaiting);
    const { data, text } = await server.answer("get_flow_run", named(young));
    const { since, expires, ...rest } = data.waiting;
    assert.deepEqual(rest, {
      step: "Approve",
      for: ["ada@contoso.test", "max@contoso.test"],
      title: "Leave in May",
      approval: true,
    });
    assert.deepEqual([since, expires].map(Date.parse), [
      young.started + 60_000,
      young.started + days(longestDays) * 60_000,
    ]);
    assert.match(text, /Waiting in step "Approve" since .* for "ada@contoso.test", "max[^]*asks everybody again/);
    const { findings } = await server.loaded("flow_health");
    assert.partialDeepStrictEqual(findings, [{ kind: "approvalExpiring", runId: old.id, count: 1 }]);
  });

  test(`${service}: a flow that runs away, is slower or is quiet is found, and steady or young ones are not`, async (t) => {
    const { cloud, server } = await tenant(t, service === "Logic Apps" ? [await newDatabase(t)] : []);
    const steady = (name, { from = 0, length = 20 } = {}) => {
      const flow = cloud.addFlow({ name });
      const starts = times(length * 24, (hour) => 10 + hour * 60).filter((minutesAgo) => minutesAgo > from);
      for (const minutesAgo of starts.reverse()) flow.addRun({ minutesAgo, triggerOutputs: null });
      return flow;
    };
    steady("Steady");
    steady("Quiet", { from: 30 * 60 });
    steady("Off", { from: 30 * 60 }).state = "Stopped";
    for (const flow of [steady("Runaway"), steady("Young", { length: 3 })])
      times(150, (index) => flow.addRun({ minutesAgo: 20 - index / 10, triggerOutputs: null }));
    const slower = steady("Slower", { from: 300 });
    times(5, (hour) =>
      slower.addRun({ minutesAgo: 10 + hour * 60, endedMinutesAgo: 8 + hour * 60, triggerOutputs: null }),
    );
    assert.deepEqual(await kindsByFlow(server), ["quiet Quiet", "runaway Runaway", "slower Slower"]);
    assert.match((await server.answer("flow_health")).text, /They take 2m or more, where 2s is usual/);
  });
}

test("a step's own timeout counts, and secured inputs name nobody", async (t) => {
  const { cloud, server } = await startTenant(t, {}, onDemand);
  const { addWaiting } = approvals(cloud, { limit: { timeout: "P2D" } });
  const run = addWaiting(days(1.2));
  run.spec.stepsSoFar[1].inputs = secured;
  const { data, text } = await server.answer("get_flow_run", named(run));
  assert.deepEqual([data.waiting.for, Date.parse(data.waiting.expires)], [[], run.started + 60_000 + days(2) * 60_000]);
  assert.match(text, /who was asked cannot be read/);
  assert.deepEqual(await kindsByFlow(server), ["approvalExpiring Leave"]);
});

test("an old run of an approval's flow that waits for something else is no expiring approval", async (t) => {
  const { cloud, server } = await startTenant(t, {}, onDemand);
  const stepsSoFar = [succeeded("Approve"), { name: "Delay", status: "Running" }];
  const run = approvals(cloud).flow.addRun({ minutesAgo: days(29), status: "Running", stepsSoFar });
  const { waiting } = await server.loaded("get_flow_run", named(run));
  assert.deepEqual([waiting.step, waiting.approval, await kindsByFlow(server)], ["Delay", undefined, []]);
});
