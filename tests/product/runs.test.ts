import assert from "node:assert/strict";
import { test } from "node:test";
import { fakeAz } from "../fakes/az.ts";
import { failedInvoice, outage, replies, startCloud } from "../fakes/cloud/index.ts";
import { minutesAgo, times } from "../support/data.ts";
import { onDemand } from "../support/history.ts";
import { startServer } from "../support/server.ts";
import { named, startTenant } from "../support/tenant.ts";
import { eventually } from "../support/wait.ts";

const ids = (runs) => runs.map(({ id }) => id);

test("the demo has 20 flows, hundreds of runs, and the invoice near the top", async (t) => {
  const server = await startServer(t);
  const runs = await server.all("list_flow_runs", "runs", { limit: 250 });
  assert.ok(runs.length > 300);
  assert.equal(new Set(runs.map(({ flow }) => flow)).size, 20);
  assert.partialDeepStrictEqual(runs[0], {
    flow: "Rechnung freigeben",
    status: "Failed",
    error: "BadRequest: 'approverEmail' is required",
  });
});

test("own, shared and solution flows merge into pages, newest first, with none lost or repeated", async (t) => {
  const { cloud, server } = await startTenant(t, { pageSize: 3 });
  const { flows, failed } = outage(cloud, { flows: 7 });
  const all = flows.flatMap(({ runs }) => runs).sort((a, b) => b.started - a.started);
  assert.deepEqual(ids(await server.all("list_flow_runs", "runs", { limit: 8 })), ids(all));
  assert.deepEqual(
    ids(await server.all("list_flow_runs", "runs", { status: "failed" })),
    ids(failed.toSorted((a, b) => b.started - a.started)),
  );
  const [since, until] = [all[30], all[10]].map(({ started }) => new Date(started).toISOString());
  assert.deepEqual(ids(await server.all("list_flow_runs", "runs", { since, until })), ids(all.slice(11, 31)));
  assert.deepEqual(ids((await server.call("list_flow_runs", { flow: "SYNC 002" })).runs), ids(flows[1].runs));
});

test("a page reads no more than it needs, and a repeat reads nothing", async (t) => {
  const { cloud, server } = await startTenant(t, {}, onDemand);
  const flow = cloud.addFlow({ name: "Busy" });
  times(2000, (index) => flow.addRun({ minutesAgo: 2000 - index }));
  const first = await server.call("list_flow_runs");
  await server.call("list_flow_runs", { cursor: first.nextCursor });
  assert.equal(cloud.requestsTo("runs").length, 1);
  assert.equal(
    first.runs[0].url,
    `https://make.powerautomate.com/environments/${flow.environment}/flows/${flow.id}/runs/${flow.runs[0].id}`,
  );
});

test("a running run has no end, and an unknown status is kept", async (t) => {
  const { cloud, server } = await startTenant(t);
  const flow = cloud.addFlow({ name: "Odd" });
  ["Running", "Hibernating", "CANCELED"].forEach((status, index) => flow.addRun({ status, minutesAgo: index + 1 }));
  flow.addRun({ code: "Terminated" });
  const { runs } = await server.call("list_flow_runs");
  assert.deepEqual(
    runs.map(({ status }) => status),
    ["Running", "Hibernating", "Cancelled", "Succeeded"],
  );
  assert.equal(runs[0].ended, undefined);
  assert.ok(runs.every((run) => !run.resubmitOf && !run.error));
});

test("reads wait out Retry-After and get past a passing fault", async (t) => {
  const { cloud, server } = await startTenant(t);
  failedInvoice(cloud);
  cloud.fault({ on: "runs", times: 1, reply: replies.throttled(1) });
  cloud.fault({ on: "runs", times: 1, reply: "drop" });
  assert.equal((await server.loaded("list_flow_runs")).runs.length, 2);
  const [throttled, next] = cloud.requestsTo("runs");
  assert.ok(next.at - throttled.at >= 990);
});

for (const [fault, reply, cause] of [
  ["refuses", (flow) => replies.noAccess(flow), /no access to it/],
  ["throttles for long", () => replies.throttled(600), /throttling.*Try again in/],
  ["fails", () => replies.serverError(), /error of its own/],
  ["answers HTML", () => replies.html(), /not the JSON/],
  [
    "loops its paging",
    () => (url) => ({ status: 200, body: { value: [], nextLink: url.href } }),
    /do not come to an end/,
  ],
  [
    "pages to another host",
    () => ({ status: 200, body: { value: [], nextLink: "http://127.0.0.1:9/x" } }),
    /not one of this cloud's hosts/,
  ],
  ["hangs", () => "hang", /Still loading/],
]) {
  test(`a flow whose list ${fault} is named, and the others are shown`, async (t) => {
    const { cloud, server } = await startTenant(t);
    failedInvoice(cloud);
    const flow = cloud.addFlow({ name: "Trouble" });
    cloud.fault({ on: "runs", flow, reply: reply(flow) });
    const [list, health] = await Promise.all([server.answer("list_flow_runs"), server.call("flow_health")]);
    assert.equal(list.data.runs.length, 2);
    assert.match(list.text, cause);
    for (const { incomplete } of [list.data, health])
      assert.match(incomplete.find(({ what }) => what === "Trouble").why, cause);
    assert.deepEqual(
      health.flows.map(({ name }) => name),
      ["Rechnung freigeben"],
    );
    if (fault !== "hangs") assert.match(await server.refusal("list_flow_runs", { flow: "Trouble" }), cause);
  });
}

test("a refused token or environment is an error, never an empty list", async (t) => {
  const cloud = await startCloud(t);
  const stale = await startServer(t, { using: [cloud], env: { FLOWDESK_FLOW_TOKEN: "stale" } });
  assert.match(await stale.refusal("list_flow_runs"), /did not accept the token.*FLOWDESK_FLOW_TOKEN/);
  const lost = await startServer(t, {
    using: [cloud],
    args: ["--environment", "11111111-2222-3333-4444-555555555555"],
  });
  assert.match(await lost.refusal("flow_health"), /environment does not exist/);
});

test("the Azure CLI is asked once, for the pinned tenant, and its complaint is passed on", async (t) => {
  const cloud = await startCloud(t);
  failedInvoice(cloud);
  const az = fakeAz(t, { token: cloud.token });
  await (await startServer(t, { using: [cloud, az], args: ["--tenant", "contoso.example"] })).call("flow_health");
  assert.deepEqual(az.calls(), [
    "account get-access-token --output json --resource https://service.flow.microsoft.com --tenant contoso.example",
  ]);
  const signedOut = await startServer(t, { using: [cloud, fakeAz(t, { error: "Please run 'az login'" })] });
  assert.match(await signedOut.refusal("list_flow_runs"), /Please run 'az login'.*flowdesk login/);
});

test("an environment is chosen by name, and its runs are found again by id alone after a restart", async (t) => {
  const { cloud, server } = await startTenant(t);
  const environment = "0b5c3a1e-77aa-4f0e-9d55-3c1f0e2d4b6a";
  cloud.environments.set(environment, "Sandbox");
  const run = cloud.addFlow({ name: "Trial", environment }).addRun();
  assert.deepEqual(
    (await server.call("list_environments")).environments.map(({ isDefault }) => isDefault),
    [true, false],
  );
  assert.match(await server.refusal("get_flow_run", { runId: run.id }), /Give its flow/);
  assert.deepEqual(ids((await server.call("list_flow_runs", { environment: "sandbox", since: minutesAgo(60) })).runs), [
    run.id,
  ]);
  await server.restart();
  assert.equal((await server.call("get_flow_run", { runId: run.id })).run.environment, environment);
});

test("two flows of one name must be told apart by id", async (t) => {
  const { cloud, server } = await startTenant(t);
  const [first] = times(2, () => cloud.addFlow({ name: "Twin" }));
  assert.match(await server.refusal("set_flow_state", { flow: "twin", on: false }), new RegExp(`2 flows.*${first.id}`));
});

test("a running run is cancelled, and a flow switched off and on", async (t) => {
  const { cloud, server } = await startTenant(t);
  const { flow, failed } = failedInvoice(cloud);
  const running = flow.addRun({ status: "Running", minutesAgo: 1 });
  await server.call("flow_health");
  assert.equal(
    (await server.call("cancel_flow_run", { runId: running.id, flow: flow.name })).runs[0].status,
    "Cancelled",
  );
  assert.match(await server.refusal("cancel_flow_run", { runId: failed.id, flow: flow.name }), /already ended/);
  for (const [on, state] of [
    [false, "Stopped"],
    [true, "Started"],
  ]) {
    assert.equal((await server.call("set_flow_state", { flow: flow.name, on })).flow.state, state);
    assert.deepEqual([flow.state, (await server.call("flow_health")).flows[0].state], [state, state]);
  }
});

test("Failed includes timed-out runs and Running waiting ones, which the service's filter does not", async (t) => {
  const { cloud, server } = await startTenant(t, { pageSize: 3 });
  const flow = cloud.addFlow({ name: "Mixed" });
  const statuses = [...times(7, () => "Succeeded"), "TimedOut", "Waiting", "Failed", "Running", "Faulted"];
  statuses.forEach((status, index) => flow.addRun({ status, minutesAgo: index + 1 }));
  const found = async (status) =>
    (await server.all("list_flow_runs", "runs", { status, limit: 2 })).map((run) => run.status);
  assert.deepEqual(await found("Failed"), ["TimedOut", "Failed", "Faulted"]);
  assert.deepEqual(await found("Running"), ["Waiting", "Running"]);
  assert.deepEqual(await found("TimedOut"), ["TimedOut"]);
});

test("a run that is slow to be cancelled does not show as running again", async (t) => {
  const { cloud, server } = await startTenant(t);
  const run = cloud.addFlow({ name: "Slow" }).addRun({ status: "Running" });
  const shown = async () => [
    (await server.call("list_flow_runs")).runs[0].status,
    (await server.call("get_flow_run", named(run))).run.status,
  ];
  assert.deepEqual(await shown(), ["Running", "Running"]);
  cloud.fault({ on: "cancel", reply: { status: 200 } });
  await server.call("cancel_flow_run", named(run));
  assert.deepEqual(await shown(), ["Cancelling", "Cancelling"]);
  await server.restart();
  assert.deepEqual(await shown(), ["Cancelling", "Cancelling"]);
  run.status = "Cancelled";
  await eventually(async () => assert.deepEqual(await shown(), ["Cancelled", "Cancelled"]));
});

test("a flow that stays suspended is not reported as on, and a conflict is explained", async (t) => {
  const { cloud, server } = await startTenant(t);
  const flow = cloud.addFlow({ name: "Blocked", state: "Suspended", suspensionReason: "CompanyDlpViolation" });
  const switchOn = () => server.answer("set_flow_state", { flow: flow.name, on: true });
  cloud.fault({ on: "start", times: 2, reply: { status: 200 } });
  const { text, data } = await switchOn();
  assert.match(text, /still Suspended and does not run.*CompanyDlpViolation/);
  assert.equal(data.flow.state, "Suspended");
  cloud.fault({ on: "flow", reply: replies.serverError() });
  assert.equal((await switchOn()).problem?.code, "outcomeUnclear");
  cloud.fault({ on: "start", reply: replies.error(409, "Conflict", "Another update is under way.") });
  const conflict = await switchOn();
  assert.deepEqual(conflict.problem, { code: "conflict", detail: "Another update is under way." });
  assert.match(conflict.text, /Somebody else is changing/);
});

test("a failed run says whether its flow is off", async (t) => {
  const { cloud, server } = await startTenant(t);
  const { flow } = failedInvoice(cloud);
  for (const on of [false, true]) {
    await server.call("set_flow_state", { flow: flow.id, on });
    const { runs } = await server.call("list_flow_runs");
    assert.deepEqual(
      runs.map(({ flowOff }) => flowOff),
      [on ? undefined : true, undefined],
    );
  }
});

test("flows are listed by name, in pages, and a part that cannot be read is named", async (t) => {
  const { cloud, server } = await startTenant(t);
  cloud.addFlow({ name: "zulu", state: "Stopped" });
  const { flows } = outage(cloud, { flows: 30 });
  cloud.fault({ on: "flows", times: 1, reply: replies.error(403, "Forbidden", "No.") });
  assert.partialDeepStrictEqual((await server.call("list_flows")).incomplete, [{ part: "flows" }]);
  assert.equal((await server.call("list_flows")).flows.length, 25);
  assert.deepEqual(
    (await server.all("list_flows", "flows")).map(({ name, state }) => `${name} ${state}`),
    [...flows.map(({ name }) => `${name} Started`), "zulu Stopped"],
  );
});
