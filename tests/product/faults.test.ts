// Plans and reads while the service or the database is failing.
import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { test } from "node:test";
import { failedInvoice, outage, replies, startCloud } from "../fakes/cloud/index.ts";
import { startLine } from "../fakes/line.ts";
import { newDatabase } from "../fakes/postgres.ts";
import { times } from "../support/data.ts";
import { send } from "../support/http.ts";
import { assertNothingRanTwice, makePlan, planReaches, start, startPlan, unhurried } from "../support/plans.ts";
import { startServer } from "../support/server.ts";
import { named, startTenant } from "../support/tenant.ts";
import { until } from "../support/wait.ts";

const readiness = async (server) => (await send(`${server.origin}/healthz`)).status;
const paper = { items: [{ sku: "PAP-A4", qty: 1 }], costCenter: "1000", requestId: "paper" };

test("a plan waits out an outage, says so, and refuses nothing", async (t) => {
  const { cloud, server } = await startTenant(t, {}, unhurried);
  outage(cloud, { flows: 2, failuresEach: 3 });
  await server.loaded("flow_health");
  const plan = await makePlan(server);
  const recover = cloud.fault({ reply: replies.serverError(503) });
  await start(server, plan);
  const { plan: waiting } = await planReaches(server, plan, { state: "running", waitingCode: "serviceError" });
  assert.match(waiting.waiting, /HTTP 503.*keeps trying/);
  // Each try is three requests, and a run that is at fault itself is refused at the fourth.
  await until(() => cloud.requestsTo("run").length > 2 * 4 * 3, 120_000);
  await planReaches(server, plan, { pending: 6 });
  recover();
  assert.equal((await planReaches(server, plan, { state: "done", succeeded: 6 })).plan.waiting, undefined);
  assertNothingRanTwice(cloud);
});

for (const [name, waitingCode, fault] of [
  ["fails", "serviceError", () => ({ reply: replies.serverError(503) })],
  ["hangs", "slow", (until) => ({ until })],
]) {
  test(`a plan says why it cannot see its trial end while the service ${name}`, async (t) => {
    const { cloud, server } = await startTenant(t, {}, unhurried);
    outage(cloud, { flows: 1, failuresEach: 3 });
    const back = Promise.withResolvers();
    const recover = cloud.fault({ on: "runs", when: () => cloud.resubmits.length > 0, ...fault(back.promise) });
    const plan = await startPlan(server);
    await planReaches(server, plan, { accepted: 1, pending: 2, waitingCode });
    recover();
    back.resolve();
    await planReaches(server, plan, { state: "done", succeeded: 3 });
  });
}

test("a plan that is resumed within a Retry-After still says why it waits", async (t) => {
  const { cloud, server } = await startTenant(t, {}, unhurried);
  failedInvoice(cloud);
  cloud.fault({ on: "resubmit", reply: replies.throttled(600) });
  const plan = await startPlan(server);
  await planReaches(server, plan, { waitingCode: "throttled" });
  assert.equal((await server.call("stop_resubmission", { planId: plan.id })).plan.waiting, undefined);
  assert.partialDeepStrictEqual((await start(server, plan)).plan, { state: "running", waitingCode: "throttled" });
});

test("flows that hang delay only themselves, in a plan and in other calls", async (t) => {
  const { cloud, server } = await startTenant(t, {}, unhurried);
  const { flows, failed } = outage(cloud, { flows: 10, failuresEach: 2 });
  const plan = await makePlan(server);
  const back = Promise.withResolvers();
  for (const flow of flows.slice(0, 8)) cloud.fault({ flow, until: back.promise });
  await start(server, plan);
  const health = server.answer("flow_health");
  await until(
    () =>
      new Set(
        cloud
          .requestsTo("runs")
          .slice(10)
          .map(({ params }) => params.flow),
      ).size >= 8,
  );
  assert.equal((await server.call("get_flow_run", named(failed.at(-1)))).run.id, failed.at(-1).id);
  await health;
  await planReaches(server, plan, { succeeded: 4, pending: 16, refused: 0 });
  await until(async () => (await planReaches(server, plan, {})).plan.waiting);
  back.resolve();
  await planReaches(server, plan, { state: "done", succeeded: 20 });
  assertNothingRanTwice(cloud);
});

test("the rate holds across plans and replicas", async (t) => {
  const [cloud, database] = [await startCloud(t), await newDatabase(t)];
  const { flows } = outage(cloud, { flows: 3, failuresEach: 4 });
  const args = ["--stateless", "--resubmit-rate", "120"];
  const replicas = await Promise.all(times(2, () => startServer(t, { using: [database, cloud], args })));
  const began = Date.now();
  await Promise.all(flows.map((flow, index) => startPlan(replicas[index % 2], { flow: flow.id })));
  await until(() => cloud.resubmits.length === 12, 120_000);
  cloud.resubmits.forEach(({ at }, index) => assert.ok(at - began >= index * 500, `resubmission ${index}`));
});

test("a plan and an order get past a connection that goes silent in a transaction", async (t) => {
  const [cloud, database] = [await startCloud(t), await newDatabase(t)];
  const line = await startLine(t, database.url);
  outage(cloud, { flows: 2, failuresEach: 3 });
  const server = await startServer(t, { using: [line, cloud], args: unhurried });
  const silenceOne = (when) => {
    line.goesSilent = (data) => data.includes("COMMIT") && when() && ((line.goesSilent = () => false), true);
  };
  await server.call("order_office_supplies");
  silenceOne(() => true);
  assert.equal((await server.answer("place_order", paper)).problem?.code, "databaseUnavailable");
  const { data } = await until(async () => [await server.answer("place_order", paper)].find(({ isError }) => !isError));
  assert.equal(data.order.number, "PO-10001");

  let struck = false;
  silenceOne(() => (struck = cloud.resubmits.length > 0));
  const plan = await startPlan(server);
  await planReaches(server, plan, { state: "done", succeeded: 6 });
  assert.ok(struck);
  assertNothingRanTwice(cloud);
});

test("a replica whose database has gone silent is not ready, and another finishes its plan", async (t) => {
  const [cloud, database] = [await startCloud(t), await newDatabase(t)];
  const line = await startLine(t, database.url);
  outage(cloud, { flows: 2, failuresEach: 3 });
  const cutOff = await startServer(t, { using: [line, cloud], args: unhurried });
  const plan = await makePlan(cutOff);
  const inFlight = Promise.withResolvers();
  cloud.fault({ on: "resubmit", times: 1, afterEffect: true, until: inFlight.promise });
  await start(cutOff, plan);
  await until(() => cloud.resubmits.length);
  line.goesSilent = () => true;
  inFlight.resolve();
  assert.equal(await readiness(cutOff), 503);

  const reader = await startServer(t, { using: [database, cloud], args: ["--read-only"] });
  await planReaches(reader, plan, { state: "running", waitingCode: "databaseUnavailable" });
  const other = await startServer(t, { using: [database, cloud], args: unhurried });
  await planReaches(other, plan, { state: "done", succeeded: 6 });
  assertNothingRanTwice(cloud);
});

test("a server that cannot write to SQLite is not ready", async (t) => {
  const server = await startServer(t);
  const database = new DatabaseSync(`${server.dataDir}/demo.db`, { timeout: 5000 });
  database.exec("BEGIN IMMEDIATE");
  assert.equal(await readiness(server), 503);
  database.close();
  await until(async () => (await readiness(server)) === 200);
});

test("with no flow read, health is an error or says that it is loading", async (t) => {
  const { cloud, server } = await startTenant(t);
  failedInvoice(cloud);
  const recover = cloud.fault({ on: "runs", reply: replies.serverError(503) });
  assert.equal((await server.answer("flow_health")).problem?.code, "serviceError");
  recover();
  cloud.fault({ on: "runs", reply: "hang" });
  assert.match((await server.answer("flow_health")).text, /^No runs have been read yet/);
});

test("later pages keep saying that a flow's newer runs are missing", async (t) => {
  const { cloud, server } = await startTenant(t);
  const { flows } = outage(cloud, { flows: 2, failuresEach: 6 });
  const recover = cloud.fault({ on: "runs", flow: flows[0], reply: replies.serverError(503) });
  let page = await server.call("list_flow_runs", { limit: 4 });
  recover();
  for (let number = 2; number <= 3; number++) {
    page = await server.call("list_flow_runs", { limit: 4, cursor: page.nextCursor });
    assert.partialDeepStrictEqual(page.incomplete, [{ part: "runs", flow: flows[0].name, code: "serviceError" }]);
  }
  assert.equal((await server.all("list_flow_runs", "runs", { limit: 4 })).length, 16);
  assert.equal((await server.call("list_flow_runs", { limit: 4 })).incomplete, undefined);
});
