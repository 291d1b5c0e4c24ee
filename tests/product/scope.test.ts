// A call covers all that its caller can read, and says so when it does not.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { test } from "node:test";
import { defaultEnvironment, failures, finance, people, replies, threeEnvironments } from "../fakes/cloud/index.ts";
import { found, ids, onDemand } from "../support/history.ts";
import { planReaches, sent, start, unhurried } from "../support/plans.ts";
import { startTenant } from "../support/tenant.ts";

async function company(t, args: string[] = []) {
  const { cloud, server } = await startTenant(t, {}, [...onDemand, ...unhurried, ...args]);
  const { invoices, leave } = threeEnvironments(cloud);
  const failed = [
    invoices.addRun({ body: { ID: 1, Title: "RE-8100" }, actions: failures.unavailable() }),
    leave.addRun({ body: { ID: 1, Title: "Ada" }, actions: failures.unavailable() }),
  ];
  return { cloud, server, invoices, leave, failed };
}

test("without environment, health, lists, search, flows, marks and activity cover every environment", async (t) => {
  const { server, invoices, failed } = await company(t);
  const health = await server.loaded("flow_health", { since: "3d" });
  assert.partialDeepStrictEqual(health, { environment: "all", totals: { flows: 3, failed: 2, open: 2 } });
  assert.deepEqual(health.environments.map(({ name }) => name).sort(), ["Finance", "People"]);
  assert.deepEqual(await found(server, "RE-8100"), [failed[0].id]);
  assert.deepEqual(
    (await server.call("list_flows")).flows.map(({ name, environment }) => [name, environment]),
    [
      ["Invoices", finance],
      ["Leave requests", people],
      ["Newsletter", defaultEnvironment],
    ],
  );
  for (const flow of ["Invoices", invoices.id]) {
    for (const environment of [undefined, "all"]) {
      assert.equal((await server.call("get_flow", { flow, environment })).flow.environment, finance);
    }
  }

  assert.equal((await server.call("mark_failures", { mark: "handled", runIds: ids(failed) })).marked, 2);
  const { activity } = await server.loaded("list_activity", { search: "RE-8100" });
  assert.partialDeepStrictEqual(activity, [{ what: "handled", environment: finance }]);
});

test("all works in the tools that change one thing", async (t) => {
  const { cloud, server, invoices, leave, failed } = await company(t);
  const environment = "all";
  await server.call("configure_flow", { flow: "Invoices", expectEvery: "3d", environment });
  await server.call("resubmit_flow_run", { runId: failed[0].id, flow: "Invoices", environment });
  const running = leave.addRun({ status: "Running" });
  await server.call("cancel_flow_run", { runId: running.id, flow: leave.id, environment });
  await server.call("set_flow_state", { flow: "Invoices", on: false, environment });
  assert.deepEqual([sent(cloud), running.status, invoices.state], [[failed[0].id], "Cancelled", "Stopped"]);
});

test("one plan recovers all environments, also where a flow has one id in two of them", async (t) => {
  const { cloud, server, failed } = await company(t);
  const id = randomUUID();
  for (const environment of [finance, people]) {
    const twin = cloud.addFlow({ id, name: "Deployed twice", environment });
    failed.push(...[40, 50].map((minutesAgo) => twin.addRun({ minutesAgo, actions: failures.unavailable() })));
  }
  const { plan, flows } = await server.loaded("plan_resubmission", { environment: "all" });
  assert.partialDeepStrictEqual(plan, { environment: "all", count: 6, flowCount: 4 });
  assert.deepEqual(
    flows.slice(0, 2).map(({ environmentName }) => environmentName),
    ["Finance", "People"],
  );
  await start(server, plan);
  await planReaches(server, plan, { state: "done", succeeded: 6 });
  assert.deepEqual(sent(cloud), ids(failed).sort());
});

test("a name or an id that several environments have is refused with each, and changes nothing", async (t) => {
  const { cloud, server, invoices } = await company(t);
  const twin = cloud.addFlow({ id: invoices.id, name: "Invoices", environment: people });
  for (const flow of ["Invoices", invoices.id]) {
    const refusal = await server.refusal("set_flow_state", { flow, on: false });
    assert.match(refusal, new RegExp(`${finance}.*${people}`));
    assert.equal((await server.answer("get_flow", { flow })).problem.code, "ambiguousName");
  }
  await server.call("set_flow_state", { flow: "Invoices", on: false, environment: "People" });
  assert.deepEqual([invoices.state, twin.state], ["Started", "Stopped"]);
});

test("a change by name goes to the flow that has the name now, and waits for an environment that is down", async (t) => {
  const { cloud, server, invoices } = await company(t);
  await server.loaded("flow_health");
  Object.assign(invoices, { name: "Invoices (old)" });
  const successor = cloud.addFlow({ name: "Invoices", environment: finance });

  const mend = cloud.fault({
    on: "flows",
    when: () => cloud.requests.at(-1)!.params.environment === people,
    reply: replies.serverError(503),
  });
  assert.match(await server.refusal("set_flow_state", { flow: "Invoices", on: false }), /Give environment/);
  mend();
  await server.call("set_flow_state", { flow: "Invoices", on: false });
  assert.deepEqual([invoices.state, successor.state], ["Started", "Stopped"]);

  Object.assign(successor, { name: "Invoices (second)" });
  const third = cloud.addFlow({ name: "Invoices", environment: finance });
  assert.equal((await server.call("configure_flow", { flow: "Invoices", expectEvery: "1d" })).flow.id, third.id);
});

test("--environment narrows a call, and its answer says so", async (t) => {
  const { server } = await company(t, ["--environment", defaultEnvironment]);
  for (const tool of ["flow_health", "list_flow_runs", "list_flows", "list_activity", "plan_resubmission"]) {
    const { data, text } = await server.answer(tool);
    assert.equal(data.onlyEnvironment, defaultEnvironment);
    assert.match(text, /^Only the environment "Default-.*environment: all covers the others/);
  }
  assert.match(await server.refusal("get_flow", { flow: "Invoices" }), /^Only the environment/);
  const all = await server.loaded("flow_health", { environment: "all" });
  assert.deepEqual([all.totals.open, all.onlyEnvironment], [2, undefined]);
});

test("today, yesterday and dates are days of the given zone, which the answer names", async (t) => {
  const { server } = await company(t);
  const timeZone = "Asia/Kolkata";
  const today = new Date().toLocaleDateString("sv", { timeZone });
  const midnight = Date.parse(`${today}T00:00:00+05:30`);
  const { data, text } = await server.answer("flow_health", { since: "yesterday", until: "Today", timeZone });
  assert.deepEqual([data.since, data.until].map(Date.parse), [midnight - 86_400_000, midnight]);
  assert.deepEqual([data.timeZone, text.includes(timeZone)], [timeZone, true]);

  const utc = await server.call("flow_health", { since: "2026-03-01" });
  assert.deepEqual([utc.since, utc.timeZone], ["2026-03-01T00:00:00Z", "UTC"]);
  const berlin = await server.call("get_flow", { flow: "Invoices", since: "2026-07-01", timeZone: "Europe/Berlin" });
  assert.equal(berlin.flow.since, "2026-06-30T22:00:00Z");
  assert.equal((await server.call("list_orders", { since: "yesterday", timeZone })).timeZone, timeZone);
  assert.match(await server.refusal("list_flow_runs", { since: "today", timeZone: "Berlin" }), /IANA name/);
});

test("a flow's name gives no all-clear while an environment that may have it too is down", async (t) => {
  const { cloud, server } = await company(t);
  cloud.addFlow({ name: "Invoices" });
  const answer = cloud.answer.bind(cloud);
  cloud.answer = (request) => (request.params.environment === finance ? replies.serverError(503) : answer(request));
  for (const tool of ["flow_health", "list_flow_runs", "plan_resubmission"])
    assert.partialDeepStrictEqual((await server.loaded(tool, { flow: "Invoices" })).incomplete, [{ part: "flows" }]);
});
