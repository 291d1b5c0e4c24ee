// The background reader, and what lists and health make of what it has stored.
import assert from "node:assert/strict";
import { test } from "node:test";
import { days, invoices, pageEndlessly } from "../fakes/cloud/history.ts";
import { failedInvoice, failures, outage, replies, startCloud, triggers } from "../fakes/cloud/index.ts";
import { newDatabase, sql } from "../fakes/postgres.ts";
import { anotherReaderReads } from "../support/control.ts";
import { minutesAgo, times } from "../support/data.ts";
import { eager, found, ids, inDatabase, onDemand } from "../support/history.ts";
import { makePlan } from "../support/plans.ts";
import { launch } from "../support/process.ts";
import { tempDir } from "../support/scope.ts";
import { startServer } from "../support/server.ts";
import { startTenant } from "../support/tenant.ts";
import { eventually, until } from "../support/wait.ts";

const storedRuns = (server) => inDatabase(server, "SELECT count(*) FROM history_runs");
const storedStatus = (server, run) => inDatabase(server, `SELECT status FROM history_runs WHERE run_id = '${run.id}'`);
const listsOf = (cloud, flow) => cloud.requestsTo("runs").filter(({ params }) => params.flow === flow.id);

test("every flow's newest runs are read before any flow's older ones, with nobody asking", async (t) => {
  const cloud = await startCloud(t);
  times(6, (index) => invoices(cloud, 120, { name: `Flow ${index}` }));
  const server = await startServer(t, { using: [cloud], args: [...eager, "--run-data", "off", "--read-only"] });
  await until(() => storedRuns(server) === 720);
  const firstLists = cloud.requestsTo("runs").slice(0, 6);
  assert.ok(new Set(firstLists.map(({ params }) => params.flow)).size >= 4);
  assert.ok(cloud.flows.every((flow) => !listsOf(cloud, flow)[0].url.searchParams.has("$filter")));
});

test("the reader works over stdio too", async (t) => {
  const [cloud, dataDir] = [await startCloud(t), tempDir(t)];
  invoices(cloud, 3);
  await launch(t, ["stdio", ...cloud.args, ...eager], { dataDir, env: cloud.env });
  await until(() => inDatabase({ dataDir }, "SELECT count(*) FROM history_fields") === 3);
});

test("after a restart health is complete, with its causes, and reads no flow", async (t) => {
  const cloud = await startCloud(t);
  outage(cloud, { flows: 60, failuresEach: 1 });
  const server = await startServer(t, { using: [cloud], args: ["--read-rate", "1"] });
  const before = await server.loaded("flow_health");
  await server.restart();
  const requests = cloud.requests.length;
  const after = await server.call("flow_health");
  assert.deepEqual([after.totals, after.causes, after.incomplete], [before.totals, before.causes, undefined]);
  assert.ok(cloud.requests.slice(requests).every(({ params }) => !params.flow));
});

test("kill -9 in the middle of a fill leaves no hole, and answers know how far it had come", async (t) => {
  const cloud = await startCloud(t, { pageSize: 10 });
  const { flow, runs } = invoices(cloud, 200);
  const recover = cloud.fault({ on: "runs", when: () => storedLists() > 6, reply: "hang" });
  const storedLists = () => listsOf(cloud, flow).length;
  const server = await startServer(t, { using: [cloud], args: eager });
  await until(() => storedLists() > 6);
  await server.kill();
  const partly = storedRuns(server);
  assert.ok(partly > 10 && partly < 200);
  const meanwhile = times(45, (index) =>
    flow.addRun({ minutesAgo: 0.01 - index / 10_000, body: triggers.invoice(5000 + index) }),
  );
  recover();
  await server.start();
  await until(() => inDatabase(server, "SELECT searched FROM history_flows") === 245);
  assert.deepEqual(new Set(await found(server, "invoice", { limit: 250 })), new Set(ids([...runs, ...meanwhile])));
});

test("a cold list covers only what it has read, and says so", async (t) => {
  const { cloud, server } = await startTenant(t, {}, onDemand);
  const { runs } = invoices(cloud, 200);
  const { coverage } = await server.call("list_flow_runs");
  assert.deepEqual([coverage.runs, Date.parse(coverage.from)], [50, runs[150].started + 1]);
  const { data, text } = await server.answer("flow_health", { since: "90d" });
  assert.equal(data.totals.runs, 200);
  assert.equal(Math.round((Date.now() - Date.parse(data.coverage.from)) / 86_400_000), 28);
  assert.match(text, /whole only from .*earlier runs may be missing/);
});

test("unfinished runs are read until they end or are forgotten, however far down they are", async (t) => {
  const { cloud, server } = await startTenant(t, { pageSize: 5 }, eager);
  const { flow } = invoices(cloud, 20);
  const waiting = times(5, (index) =>
    flow.addRun({ status: "Running", minutesAgo: days(7 + index), endedMinutesAgo: 1 }),
  );
  await until(() => storedRuns(server) === 25);
  waiting[0].status = "Failed";
  flow.forget(10.5);
  await until(() => storedStatus(server, waiting[0]) === "Failed" && storedStatus(server, waiting[4]) === "Unknown");
  assert.equal((await server.loaded("flow_health")).totals.failed, 1);
  assert.deepEqual(ids((await server.call("list_flow_runs", { status: "Running" })).runs), ids(waiting.slice(1, 4)));
});

test("a run that is listed late is found, also below the first page", async (t) => {
  const { cloud, server } = await startTenant(t, { pageSize: 5 }, eager);
  const { runs } = invoices(cloud, 20);
  const late = [runs[18], runs[3]];
  late.forEach((run) => (run.hidden = true));
  await until(() => storedRuns(server) === 18);
  late.forEach((run) => (run.hidden = false));
  await until(() => storedRuns(server) === 20);
});

test("a quiet flow is read less often than a busy one", async (t) => {
  const cloud = await startCloud(t);
  const [busy, quiet] = [1, days(3)].map(
    (minutesAgo) => cloud.addFlow({ name: `${minutesAgo}` }).addRun({ minutesAgo }).flow,
  );
  await startServer(t, { using: [cloud], args: eager });
  await until(() => listsOf(cloud, quiet).length === 2);
  const [first, second] = listsOf(cloud, quiet);
  assert.ok(second.at - first.at >= 14_000 && listsOf(cloud, busy).length > 3);
});

test("with --watch-interval 0 nothing is read until somebody asks", async (t) => {
  const cloud = await startCloud(t);
  const { runs } = invoices(cloud, 120);
  const server = await startServer(t, { using: [cloud], args: onDemand });
  await anotherReaderReads(t);
  assert.deepEqual(cloud.requests, []);
  assert.deepEqual(await found(server, "1001"), [runs[0].id]);
});

test("two replicas share one rate and read nothing twice, and one finishes when the other dies", async (t) => {
  const [cloud, database] = [await startCloud(t), await newDatabase(t)];
  times(6, (index) => invoices(cloud, 15, { name: `Flow ${index}` }));
  const args = ["--stateless", "--read-rate", "900", "--watch-interval", "3"];
  const replicas = await Promise.all(times(2, () => startServer(t, { using: [database, cloud], args })));
  await until(() => cloud.requestsTo("content").length >= 45);
  const contents = cloud.requestsTo("content").map(({ url }) => url.pathname);
  assert.equal(new Set(contents).size, contents.length);
  await replicas[0].kill();
  await until(async () => (await sql(database.url, "SELECT count(*) FROM history_fields")) === "90");
  const seconds = (cloud.requests.at(-1).at - cloud.requests[0].at) / 1000;
  assert.ok(cloud.requests.length <= seconds * 15 + 6, `${cloud.requests.length} requests in ${seconds} s`);
  assert.equal((await found(replicas[1], "1015")).length, 6);
});

test("a person's call neither waits for the reader's rate nor uses it up", async (t) => {
  const cloud = await startCloud(t);
  outage(cloud, { flows: 5 });
  const server = await startServer(t, { using: [cloud], args: ["--watch-interval", "1", "--read-rate", "1"] });
  await until(() => cloud.requests.length);
  const turns = () => inDatabase(server, "SELECT next_at FROM send_paces WHERE source LIKE 'read %'");
  const before = turns();
  assert.equal((await server.loaded("flow_health")).causes[0].count, 25);
  assert.equal(turns(), before);
});

test("the reader waits out a Retry-After", async (t) => {
  const cloud = await startCloud(t);
  invoices(cloud, 3);
  cloud.fault({ on: "runs", times: 1, reply: replies.throttled(5) });
  const server = await startServer(t, { using: [cloud], args: eager });
  await until(() => storedRuns(server) === 3);
  const [throttled, next] = cloud.requests.slice(cloud.requests.findIndex(({ route }) => route === "runs"));
  assert.ok(next.at - throttled.at >= 4990);
});

test("a list without an end gets a bounded share, of the reader and of a call", async (t) => {
  const cloud = await startCloud(t);
  const endless = cloud.addFlow({ name: "Endless" });
  pageEndlessly(cloud, endless);
  const { flow } = failedInvoice(cloud);
  const began = Date.now();
  const server = await startServer(t, { using: [cloud], args: eager });
  const { incomplete, causes } = await server.loaded("flow_health");
  assert.partialDeepStrictEqual([incomplete, causes], [[{ flow: "Endless", code: "tooMany" }], [{ count: 1 }]]);
  const visits = listsOf(cloud, flow).length;
  await until(() => listsOf(cloud, flow).length > visits + 1);
  assert.ok(listsOf(cloud, endless).length < 520 + (4 * (Date.now() - began)) / 1000);
});

test("a flow that cannot be read now shows its stored runs, and says so", async (t) => {
  const { cloud, server } = await startTenant(t, {}, eager);
  const { flow, failed } = failedInvoice(cloud);
  await server.loaded("flow_health");
  const recover = cloud.fault({ on: "runs", reply: replies.serverError(503) });
  await until(async () => (await server.call("list_flow_runs")).incomplete);
  const [list, health] = [await server.call("list_flow_runs"), await server.call("flow_health")];
  assert.deepEqual([list.runs[0].id, health.totals.failed], [failed.id, 1]);
  for (const { incomplete } of [list, health]) {
    assert.partialDeepStrictEqual(incomplete, [{ flow: flow.name, code: "serviceError" }]);
    assert.match(incomplete[0].why, /^Shown as stored at 20/);
  }
  recover();
  await until(async () => !(await server.call("list_flow_runs")).incomplete);
});

test("health does not offer what the service has forgotten, so it still equals a plan", async (t) => {
  const { cloud, server } = await startTenant(t, { pageSize: 5 }, eager);
  const { flow } = invoices(cloud, 20);
  for (const age of [1, 27, 29, 29.5]) flow.addRun({ minutesAgo: days(age), actions: failures.unavailable() });
  const since = minutesAgo(days(40));
  assert.equal((await server.loaded("flow_health", { since })).totals.resubmittable, 4);
  flow.forget(28);
  inDatabase(server, "UPDATE history_runs SET recheck_at = recheck_at - 6 * 3600000");
  await eventually(async () =>
    assert.partialDeepStrictEqual(await server.loaded("flow_health", { since }), {
      totals: { unrecovered: 4, resubmittable: 2 },
      causes: [{ count: 4, resubmittable: 2 }],
      leftOut: [{ reason: "notFound", count: 2 }],
    }),
  );
  assert.equal((await makePlan(server, { since })).count, 2);
});

test("a failure that the service drops early is noticed, and one at the end of a page is not taken for dropped", async (t) => {
  const { cloud, server } = await startTenant(t, { pageSize: 5 }, eager);
  const flow = cloud.addFlow({ name: "Failing" });
  times(40, (index) => flow.addRun({ minutesAgo: 10 + 30 * index, actions: failures.unavailable() }));
  const resubmittable = async () => (await server.loaded("flow_health")).totals.resubmittable;
  assert.equal(await resubmittable(), 40);
  flow.runs.length = 3;
  await until(async () => (await resubmittable()) === 3);
  assert.ok(cloud.requestsTo("run").length < 37);
});

test("health takes an end, a flow or all environments, and names each cause's flows and times", async (t) => {
  const { cloud, server } = await startTenant(t, {}, onDemand);
  const environment = "0b5c3a1e-77aa-4f0e-9d55-3c1f0e2d4b6a";
  cloud.environments.set(environment, "Sandbox");
  const [orders, stock, trial] = [{ name: "Orders" }, { name: "Stock" }, { name: "Trial", environment }].map((spec) =>
    cloud.addFlow(spec),
  );
  const fail = (flow, minutesAgo) => flow.addRun({ minutesAgo, actions: failures.unavailable() });
  const [first, , , last] = [fail(stock, 300), fail(stock, 200), fail(trial, 100), fail(orders, 50)];
  const health = (args) => server.loaded("flow_health", args);

  const { causes, environmentName } = await health({ environment: "~default" });
  assert.deepEqual(
    [environmentName, causes[0].flowNames, Date.parse(causes[0].firstSeen), Date.parse(causes[0].lastSeen)],
    ["Contoso (default)", ["Stock", "Orders"], first.ended, last.ended],
  );
  const until = minutesAgo(250);
  assert.deepEqual([(await health({ until })).totals.resubmittable, (await makePlan(server, { until })).count], [1, 1]);
  assert.partialDeepStrictEqual((await health({ flow: "orders" })).totals, { flows: 1, failed: 1 });
  assert.partialDeepStrictEqual(await health({ environment: "all" }), {
    environment: "all",
    totals: { flows: 3, failed: 4 },
    flows: [{ name: "Trial", environment }],
  });
  assert.match(await server.refusal("flow_health", { until: "3d" }), /Give since too/);
});

test("a read-only server too forgets after 31 days which runs it has shown", async (t) => {
  const cloud = await startCloud(t);
  invoices(cloud, 2);
  const server = await startServer(t, { using: [cloud], args: [...onDemand, "--read-only"] });
  const [old, recent] = ids((await server.loaded("list_flow_runs")).runs);
  const age = (id, count) =>
    inDatabase(server, `UPDATE listed_runs SET at = at - ${days(count) * 60_000} WHERE run_id = '${id}'`);
  age(old, 32);
  age(recent, 30);
  const remembered = () => inDatabase(server, "SELECT group_concat(run_id) FROM listed_runs");
  assert.equal(remembered().split(",").length, 2);
  await until(() => remembered() === recent, 120_000);
});

test("--keep-days deletes older runs with their fields, and reads none of them again", async (t) => {
  const cloud = await startCloud(t);
  invoices(cloud, 10, { everyMinutes: days(1) - 1 });
  const first = await startServer(t, { using: [cloud], args: onDemand });
  assert.equal((await found(first, "invoice")).length, 10);
  await first.kill();
  const server = await startServer(t, { using: [cloud], args: [...eager, "--keep-days", "3"], dataDir: first.dataDir });
  await until(() => storedRuns(server) === 3);
  const { runs, coverage } = await server.loaded("list_flow_runs", { search: "invoice" });
  assert.deepEqual([runs.length, coverage.runs, coverage.searched], [3, 3, 3]);
  assert.equal(Math.round((Date.now() - Date.parse(coverage.from)) / 86_400_000), 3);
  assert.equal(inDatabase(server, "SELECT count(DISTINCT run) FROM history_terms"), 3);
});
