// What models, hosts and proxies really send.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { after, test } from "node:test";
import { failures } from "../fakes/cloud/index.ts";
import { startServer } from "../support/server.ts";
import { startTenant } from "../support/tenant.ts";

const server = await startServer({ after });
const order = { items: [{ sku: "PAP-A4", qty: 1 }], costCenter: "1000" };
const linkTo = ({ flow, id }) =>
  `https://make.powerautomate.com/environments/${flow.environment}/flows/${flow.id}/runs/${id}`;

test("bad arguments are named", async () => {
  for (const [args, cause, code = "invalidArguments"] of [
    [{ limit: 251 }, /limit must be from 1 to 250/],
    [{ limit: "many" }, /argument limit/],
    [{ limit: 2.5 }, /argument limit/],
    [{ since: "last week" }, /since must be a time/],
    [{ since: "1h", until: "2h" }, /must be earlier/, "invalidPeriod"],
    [{ status: "Broken" }, /status must be/],
    [{ cursor: "abc" }, /cursor is not/],
    [{ flow: "a\0b" }, /NUL/],
    [{ flow: "Payroll" }, /no flow "Payroll".*"Rechnung freigeben"/, "flowNotFound"],
    [{ flow: "https://make.powerautomate.com/environments/E/flows" }, /names no flow/],
    [{ environment: "Mars" }, /no environment "Mars"/, "environmentNotFound"],
  ]) {
    const { text, problem } = await server.answer("list_flow_runs", args);
    assert.match(text, cause);
    assert.equal(problem.code, code, text);
  }
  assert.match(await server.refusal("plan_resubmission", { cause: "ServiceUnavailable" }), /id from flow_health/);
  assert.match(await server.refusal("place_order", { ...order, items: '[{"sku":"\\u0000","qty":1}]' }), /NUL/);
});

test("null, empty text, a limit of 0 and a host's own arguments count as left out", async () => {
  for (const limit of [0, "0"]) {
    const list = await server.call("list_flow_runs", { flow: "", status: null, flowName: null, limit, _trace: "x" });
    assert.deepEqual([list.runs.length, list.ignoredArguments, list.refresh], [20, undefined, "list_flow_runs {}"]);
  }
  assert.ok((await server.loaded("plan_resubmission", { _trace: "x" })).plan.count > 0);
  assert.equal((await server.call("place_order", { ...order, _meta: {} })).order.totalCents, 549);
});

test("a reading tool names an unknown argument in both channels", async () => {
  for (const [tool, args, firstLine] of [
    ["list_flow_runs", { customer: "4711" }, /"customer".*ignored/],
    ["list_flow_runs", { flowName: "x" }, /"flowName".*ignored.*Did you mean flow\?/],
    ["list_orders", { article: "toner", by: 7 }, /"article" or "by".*ignored/],
  ]) {
    const { text, data } = await server.answer(tool, args);
    assert.match(text.split("\n")[0], firstLine);
    assert.deepEqual(data.ignoredArguments, Object.keys(args));
  }
  assert.match(await server.refusal("get_flow_run", { run_id: "x" }), /Did you mean runId\?/);
});

test("a write or a plan with an unknown argument is refused", async () => {
  const before = await server.call("list_orders");
  for (const [tool, args, remedy] of [
    ["plan_resubmission", { flowName: "x" }, /Did you mean flow\?/],
    ["plan_resubmission", { name: "x" }, /"name".*The arguments are: advice, assignee, /],
    ["place_order", { ...order, expectedTotal: 1 }, /Did you mean expectedTotalCents\?/],
    ["place_order", { ...order, requestID: "a" }, /Did you mean requestId\?/],
    ["place_order", { ...order, dryRun: true }, /"dryRun", so nothing was done/],
    ["set_flow_state", { flow: "order-sync", on: false, when: "tonight" }, /"when"/],
  ]) {
    assert.match(await server.refusal(tool, args), remedy);
  }
  assert.deepEqual(await server.call("list_orders"), before);
});

test("lists, numbers and booleans in strings, and ids as numbers, are read as meant at any depth", async () => {
  for (const items of ['[{"sku":"PAP-A4","qty":2}]', ['{"sku":"PAP-A4","qty":"2"}'], [{ sku: "PAP-A4", qty: "2" }]]) {
    const placed = await server.call("place_order", { items, costCenter: 2000, expectedTotalCents: "1098" });
    assert.partialDeepStrictEqual(placed.order, { costCenter: "2000", items: [{ sku: "PAP-A4", qty: 2 }] });
  }
  assert.equal((await server.call("list_flow_runs", { limit: "5" })).runs.length, 5);
  assert.equal((await server.call("set_flow_state", { flow: "onboarding", on: "false" })).flow.state, "Stopped");
  assert.match((await server.call("order_office_supplies", { search: "[1]" })).refresh, /"search":"\[1\]"/);
});

test("a duration as since or until is that long ago", async (t) => {
  const { cloud, server } = await startTenant(t);
  const flow = cloud.addFlow({ name: "Invoices" });
  const ids = [30, 180, 3 * 1440, 9 * 1440].map(
    (minutesAgo) => flow.addRun({ minutesAgo, actions: failures.unavailable() }).id,
  );
  const listed = async (args) => (await server.all("list_flow_runs", "runs", args)).map(({ id }) => id);
  assert.deepEqual(await listed({ since: "90m" }), ids.slice(0, 1));
  assert.deepEqual(await listed({ since: "7d", until: "90m", limit: 1 }), ids.slice(1, 3));
  assert.equal((await server.loaded("flow_health", { since: "24h" })).totals.failed, 2);
  assert.equal((await server.loaded("plan_resubmission", { since: "7d", until: "24h" })).plan.count, 1);
});

test("a portal link gives environment, flow and run", async (t) => {
  const { cloud, server } = await startTenant(t);
  const environment = randomUUID();
  cloud.environments.set(environment, "Test");
  const flow = cloud.addFlow({ name: "Invoices", environment });
  const [failed, running] = [flow.addRun({ actions: failures.unavailable() }), flow.addRun({ status: "Running" })];
  const old = `https://emea.flow.microsoft.com/manage/environments/${flow.environment}/solutions/s/flows/${flow.id}`;
  for (const args of [
    { runId: linkTo(failed) },
    { runId: `${old}/runs/${failed.id}/?v3=true` },
    { flow: linkTo(failed) },
  ])
    assert.equal((await server.call("get_flow_run", args)).run.id, failed.id);
  assert.equal((await server.call("list_flow_runs", { flow: `${old}/details` })).runs.length, 2);
  assert.match(await server.refusal("get_flow_run", { runId: `${old}/details` }), /names no run/);

  const other = cloud.addFlow({ name: "Other" });
  assert.match(await server.refusal("resubmit_flow_run", { runId: linkTo(failed), flow: other.id }), /two flows/);
  assert.equal((await server.call("resubmit_flow_run", { runId: linkTo(failed) })).resubmission.runId, failed.id);
  await server.call("cancel_flow_run", { runId: linkTo(running) });
  assert.equal(running.status, "Cancelled");
});

test("a plan takes links to old runs of several flows, in one environment", async (t) => {
  const { cloud, server } = await startTenant(t);
  const environment = randomUUID();
  cloud.environments.set(environment, "Test");
  const failedIn = (flow) => cloud.addFlow(flow).addRun({ minutesAgo: 5000, actions: failures.unavailable() });
  const runs = ["A", "B"].map((name) => failedIn({ name, environment }));
  const planned = async (args) => (await server.loaded("plan_resubmission", args)).outcomes.map(({ runId }) => runId);
  assert.deepEqual((await planned({ runIds: runs.map(linkTo) })).sort(), runs.map(({ id }) => id).sort());
  assert.deepEqual(await planned({ flow: linkTo(runs[1]) }), [runs[1].id]);
  const runIds = [runs[0], failedIn({ name: "C" })].map(linkTo);
  assert.match(await server.refusal("plan_resubmission", { runIds }), /two environments/);
});

test("part of a flow's name is enough to read, if only one has it, and never to write", async (t) => {
  const { cloud, server } = await startTenant(t);
  const [orders, archive] = ["Sync orders", "Sync orders archive"].map((name) =>
    cloud.addFlow({ name }).addRun({ actions: failures.unavailable() }),
  );
  const listed = async (flow) => (await server.call("list_flow_runs", { flow })).runs.map(({ id }) => id);
  assert.deepEqual([await listed("ARCHIVE"), await listed("sync orders")], [[archive.id], [orders.id]]);
  const part = { runId: archive.id, flow: "archive" };
  assert.equal((await server.call("get_flow_run", part)).run.flow, "Sync orders archive");
  assert.equal((await server.loaded("plan_resubmission", { flow: "archive" })).flows[0].id, archive.flow.id);

  const { text, problem } = await server.answer("list_flow_runs", { flow: "orders" });
  assert.deepEqual(problem, { code: "ambiguousName", detail: "orders" });
  for (const { flow } of [orders, archive]) assert.ok(text.includes(`"${flow.name}" (${flow.id})`));
  for (const [tool, args] of [
    ["resubmit_flow_run", part],
    ["cancel_flow_run", part],
    ["set_flow_state", { flow: "archive", on: false }],
  ]) {
    assert.match(await server.refusal(tool, args), /needs the whole name or the id: "Sync orders archive"/);
  }
  assert.deepEqual([cloud.resubmits, archive.flow.state], [[], "Started"]);
});

test("calls with one duration share what was read", async (t) => {
  const { cloud, server } = await startTenant(t);
  cloud.addFlow({ name: "Invoices" }).addRun();
  const first = await server.loaded("flow_health", { since: "7d" });
  assert.equal((await server.loaded("flow_health", { since: "7d" })).asOf, first.asOf);
});
