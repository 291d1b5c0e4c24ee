import assert from "node:assert/strict";
import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { test } from "node:test";
import { defaultEnvironment, failures, startCloud } from "../fakes/cloud/index.ts";
import { newDatabase, sql } from "../fakes/postgres.ts";
import { startReceiver } from "../fakes/webhook.ts";
import { times } from "../support/data.ts";
import { eager, onDemand } from "../support/history.ts";
import { desk, pens } from "../support/office.ts";
import { assertNothingRanTwice, makePlan, planReaches, start, unhurried } from "../support/plans.ts";
import { runCli } from "../support/process.ts";
import { repository, tempDir } from "../support/scope.ts";
import { startServer } from "../support/server.ts";
import { eventually, until } from "../support/wait.ts";

const read = (path) => readFileSync(join(repository, path), "utf8");
const rows = read("tests/fixtures/format-1.sql");
/** As the release recorded it, so an edit to the first migration fails here too. */
const checksum = "69F881E6392C8397657A73AC3A9F7CB7B6C73182AF7DD6F5E680718EDEA02C481933E9F52736B4B7E3EAEF6D9D836E26";

const migrationsTable = `CREATE TABLE _sqlx_migrations (version BIGINT PRIMARY KEY, description TEXT NOT NULL,
  installed_on TIMESTAMPTZ NOT NULL DEFAULT CURRENT_TIMESTAMP, success BOOLEAN NOT NULL,
  checksum BLOB NOT NULL, execution_time BIGINT NOT NULL);`;

/** The release's database, last used yesterday, and an article with the search text that the release would give it. */
function formatOne() {
  const times = /\b1\d{12}\b/g;
  const shift = Date.now() - 24 * 3_600_000 - Math.max(...rows.match(times).map(Number));
  return `${read("server/migrations/0001_start.sql")} ${migrationsTable}
    INSERT INTO _sqlx_migrations VALUES (1, 'start', CURRENT_TIMESTAMP, TRUE, x'${checksum}', 0);
    ${rows.replace(times, (time) => String(Number(time) + shift))}
    INSERT INTO articles VALUES (3, 'CHAIR', 'Bürostuhl weiß', 19900, 'chair bürostuhl weiß');`;
}

const laterRows = read("tests/fixtures/format-2.sql");

/** The second release's database, last used an hour ago. */
function formatTwo() {
  const began = Number(/began at (\d+)/.exec(laterRows)[1]);
  const shift = Date.now() - 3_600_000 - began;
  const isTime = (ms) => Math.abs(ms - began) < 500 * 86_400_000;
  // Times are in milliseconds, in nanoseconds, and in the high bits of runs' numbers.
  const moved = (digits) => {
    const unit = [1, 1e6, 2 ** 21].find((unit) => isTime(digits / unit)) ?? 0;
    return String(BigInt(digits) + BigInt(shift) * BigInt(unit));
  };
  const migrations = globSync("server/migrations/000*.sql", { cwd: repository }).sort().map(read);
  return `${migrations.join("")} ${migrationsTable} ${laterRows
    .replace(/\b[1-9]\d{12,}\b/g, moved)
    .replace(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, (time) => new Date(Date.parse(time) + shift).toISOString())}`;
}

function sqlite(t, statements) {
  const file = `${tempDir(t)}/flowdesk.db`;
  const database = new DatabaseSync(file);
  database.exec(statements);
  database.close();
  return { args: ["--database", `sqlite://${file}`] };
}

async function postgres(t, statements) {
  const database = await newDatabase(t);
  await sql(database.url, statements.replace("checksum BLOB", "checksum BYTEA").replaceAll(", x'", ", '\\x"));
  return database;
}

/** The flows of that session. The service lists only one of its new runs, so the ledger alone guards the others. */
function addFlows(cloud) {
  for (const [name, count] of Object.entries({ Single: 2, Planned: 2, Done: 2, Held: 3, Stopped: 4 })) {
    const flow = cloud.addFlow({ id: name.toLowerCase(), name });
    const [first] = times(count, (index) =>
      flow.addRun({
        id: `${flow.id}-${index + 1}`,
        minutesAgo: 1600 - index,
        actions: failures.unavailable(),
        body: { Title: `${name} ${index + 1}` },
      }),
    );
    if (name === "Held")
      flow.addRun({ id: "held-1-again", source: first, minutesAgo: 1441, actions: failures.missingApprover() });
  }
}

const everything = { environment: defaultEnvironment, since: "25d" };
const planId = (state) => new RegExp(`'(plan-\\w+)', 'local', .*'${state}', `).exec(rows)[1];

for (const engine of [sqlite, postgres]) {
  test(`what the first release stored opens whole, and its plans go on (${engine.name})`, async (t) => {
    const [cloud, receiver] = [await startCloud(t), await startReceiver(t)];
    addFlows(cloud);
    const server = await startServer(t, { using: [await engine(t, formatOne()), cloud, receiver], args: unhurried });

    const form = await server.call("order_office_supplies");
    assert.partialDeepStrictEqual(form, {
      currency: "EUR",
      catalog: [{ sku: "PEN", priceCents: 125 }, { sku: "PAD" }, { sku: "DESK" }],
      costCenters: [{ id: "SALES" }, { id: "LAB" }],
    });
    assert.partialDeepStrictEqual((await server.call("list_orders")).orders, [
      { number: "PO-10002", status: "PendingApproval", totalCents: 64000, approvals: [{ by: "local user" }] },
      { number: "PO-10001", status: "Approved", items: [{ sku: "PEN", qty: 4 }] },
    ]);
    assert.partialDeepStrictEqual(
      (await server.call("order_office_supplies", { search: "buerostuhl weiss" })).catalog,
      [{ sku: "CHAIR" }],
    );
    assert.partialDeepStrictEqual(await server.call("list_orders", { search: "standing" }), {
      orders: [{ number: "PO-10002" }],
      totals: { orders: 1 },
    });
    assert.ok((await server.call("place_order", { ...pens, requestId: "pens" })).duplicate);
    assert.partialDeepStrictEqual((await server.call("place_order", { ...desk, requestId: "new" })).order, {
      number: "PO-10003",
      status: "PendingApproval",
    });
    await eventually(() => {
      assert.deepEqual(receiver.eventsOf("PO-10001"), ["order.placed", "order.approved"]);
      assert.deepEqual(receiver.eventsOf("PO-10002"), ["order.placed"]);
    });
    for (const id of rows.match(/msg_\w+/g)) assert.ok(receiver.deliveries.some((delivery) => delivery.id === id));

    // The history starts empty, fills, and knows what the old ledger holds.
    const search = async (search) => (await server.loaded("list_flow_runs", { ...everything, search })).runs;
    assert.partialDeepStrictEqual(await search("done 1"), [{ id: "done-1", resubmittedAs: "done-1-again" }]);
    assert.partialDeepStrictEqual(await search("single 2"), [{ id: "single-2", resubmission: { outcome: "unknown" } }]);

    const activity = await server.all("list_activity", "activity", everything);
    const resubmitted = activity.filter(({ what }) => what === "resubmitted").map(({ runId }) => runId);
    assert.deepEqual(resubmitted.sort(), ["done-1", "held-1", "single-1", "single-2", "stopped-1", "stopped-2"]);
    assert.partialDeepStrictEqual(
      activity.find(({ runId }) => runId === "single-2"),
      { by: "local user", flow: "Single", outcome: "unknown" },
    );

    const outcome = async (runId) => (await server.call("resubmit_flow_run", { runId })).resubmission.outcome;
    assert.deepEqual(await Promise.all(["single-1", "single-2"].map(outcome)), ["duplicate", "unknown"]);

    const [planned, done, running, stopped] = await Promise.all(
      ["planned", "done", "running", "stopped"].map((state) =>
        server.loaded("resubmission_status", { planId: planId(state) }),
      ),
    );
    assert.partialDeepStrictEqual(done, {
      plan: { name: "Done", state: "done", succeeded: 1, refused: 1 },
      outcomes: [{ newRunId: "done-1-again", result: "Succeeded" }, { code: "alreadyResubmitted" }],
      history: [{ what: "planned" }, { what: "started", by: "local user" }, { what: "done" }],
    });
    assert.partialDeepStrictEqual(running.heldGroups, [{ count: 2, trialCause: { action: "Start_approval" } }]);
    assert.partialDeepStrictEqual((await server.call("flow_health", everything)).activePlans, [
      { name: "Stopped", state: "stopped", pending: 2 },
      { name: "Held", state: "running", held: 2 },
    ]);
    assert.deepEqual([planned.plan.expired, cloud.requestsTo("resubmit")], [true, []]);

    await start(server, stopped.plan);
    await planReaches(server, stopped.plan, { state: "done", accepted: 4 });
    const afresh = await makePlan(server, { fromPlan: planned.plan.id });
    await start(server, afresh);
    await planReaches(server, afresh, { state: "done" });
    assert.equal((await makePlan(server, { fromPlan: stopped.plan.id })).count, 0);
    assert.deepEqual(
      cloud.resubmits.map(({ run }) => run.id),
      ["stopped-3", "stopped-4", "planned-1", "planned-2"],
    );
    assertNothingRanTwice(cloud);
  });
}

/** The flows of that session, an hour later. The service lists neither its two oldest runs nor its new ones. */
function addLaterFlows(cloud) {
  const flow = (name) => cloud.addFlow({ id: name.toLowerCase(), name });
  const [invoices, mail, stopped, sync, spare] = ["Invoices", "Mail", "Stopped", "Sync", "Spare"].map(flow);
  const add = (to, id, minutesAgo, more) => {
    const trackingId = `08585${String(minutesAgo).padStart(24, "0")}CU14`;
    return to.addRun({ id, trackingId, minutesAgo: minutesAgo + 60, ...more });
  };
  const invoice = (ID, Supplier) => ({ body: { ID, Title: `Invoice ${ID}`, Supplier } });
  const unavailable = { actions: failures.unavailable() };
  add(invoices, "handled", 90, { ...invoice(4003, "Fabrikam"), ...unavailable });
  add(invoices, "recovered", 80, { ...invoice(4004, "Litware"), ...unavailable });
  add(invoices, "unclear", 70, { ...invoice(4005, "Proseware"), ...unavailable });
  add(invoices, "cancelled", 5, { ...invoice(4006, "Adatum"), status: "Cancelled" });
  add(mail, "muted", 60, { actions: failures.expiredConnection() });
  times(3, (index) => add(stopped, `stopped-${index + 1}`, 50 - index, { body: { ID: index }, ...unavailable }));
  add(sync, "synced", 40);
  add(sync, "alerted", 0, { actions: failures.expression() });
  spare.state = "Stopped";
  return { sync };
}

for (const engine of [sqlite, postgres]) {
  test(`what the second release stored opens whole, and its plan and incident go on (${engine.name})`, async (t) => {
    const [cloud, receiver, database] = [await startCloud(t), await startReceiver(t), await engine(t, formatTwo())];
    const { sync } = addLaterFlows(cloud);
    const using = [database, cloud, receiver, receiver.forAlerts];
    const server = await startServer(t, { using, args: [...eager, ...unhurried] });
    const ask = (tool, args = {}) => server.loaded(tool, { ...everything, ...args });

    assert.partialDeepStrictEqual((await ask("list_flow_runs", { flow: "Invoices" })).runs, [
      { resubmitOf: "recovered", status: "Succeeded" },
      { id: "cancelled", status: "Cancelled" },
      { id: "unclear", resubmission: { outcome: "unknown" } },
      { id: "recovered", resubmittedAs: /'recovered', 1, 'accepted', \d+, '(\w+)'/.exec(laterRows)[1] },
      { id: "handled", handled: { by: "local user", note: "Booked by hand" } },
      { id: "old-failed", subject: "Northwind" },
      { id: "old-paid", subject: "Tailspin" },
    ]);
    assert.partialDeepStrictEqual((await ask("list_flow_runs", { search: "invoice 4001" })).runs, [{ id: "old-paid" }]);
    assert.partialDeepStrictEqual(await ask("get_flow", { flow: "Invoices" }), {
      flow: { subjectField: "Supplier", expectEvery: "30d" },
    });
    const cause = async (flow, action) =>
      (await ask("flow_health", { flow })).causes.find((cause) => cause.action === action);
    assert.equal((await cause("Invoices", "Start_approval")).message, "'approverEmail' is required");
    assert.ok(Date.parse((await cause("Mail", "Send_an_email_(V2)")).mutedUntil) > Date.now() + 6 * 86_400_000);

    const story = (await server.all("list_activity", "activity", everything)).map(({ what }) => what).reverse();
    const deeds = "configured handled muted resubmitted resubmitted cancelled switchedOff planStarted resubmitted";
    assert.deepEqual(story, [...deeds.split(" "), "planStopped", "incidentOpened"]);

    const run = (runId) => ({ runId, flow: "Invoices", environment: defaultEnvironment });
    const outcome = async (runId) => (await server.call("resubmit_flow_run", run(runId))).resubmission.outcome;
    assert.deepEqual([await outcome("recovered"), await outcome("unclear")], ["duplicate", "unknown"]);
    assert.match(await server.refusal("resubmit_flow_run", run("handled")), /handled/);
    const { plan } = await server.loaded("resubmission_status", { planId: /plan-\w+/.exec(laterRows)[0] });
    assert.partialDeepStrictEqual(plan, { name: "Stopped", state: "stopped", succeeded: 1, pending: 2 });
    await start(server, plan);
    await planReaches(server, plan, { state: "done", accepted: 3 });
    assert.deepEqual(
      cloud.resubmits.map(({ run }) => run.id),
      ["stopped-2", "stopped-3"],
    );

    assert.partialDeepStrictEqual((await server.call("list_orders")).orders, [
      { number: "PO-10002", status: "PendingApproval", note: "Für das Büro", deliverTo: "Room 2.14" },
      { number: "PO-10001", status: "Approved", items: [{ sku: "PEN", qty: 4 }] },
    ]);
    assert.equal((await server.call("list_orders", { search: "buero" })).totals.orders, 1);
    assert.ok((await server.call("place_order", { ...pens, requestId: "pens" })).duplicate);
    assert.partialDeepStrictEqual((await server.call("place_order", { ...desk, requestId: "new" })).order, {
      number: "PO-10003",
      status: "PendingApproval",
    });
    for (const id of laterRows.match(/msg_\w+/g)) await until(() => receiver.deliveries.some((it) => it.id === id));
    assert.match((await runCli(t, ["approvers", "list", ...database.args])).stdout, /^grace@contoso.example\t/);

    sync.addRun({ minutesAgo: 0 });
    const { data } = await until(() => receiver.taken().find(({ type }) => type === "incident.resolved"));
    assert.partialDeepStrictEqual(data, { flows: ["Sync"], unrecovered: 1 });
    assert.ok(laterRows.includes(data.id));

    const demo = await startServer(t, { using: [database], args: onDemand });
    const { flows } = await demo.loaded("list_flows", { environment: "demo-production" });
    assert.equal(flows.find(({ id }) => id === "invoice-approval").state, "Stopped");
  });

  test(`a form's password that the second release stored is deleted (${engine.name})`, async (t) => {
    const form = `UPDATE history_fields SET fields_json = '[["$multipart.body","Tailspin"]]' WHERE words LIKE '%tailspin%';`;
    const cloud = await startCloud(t);
    addLaterFlows(cloud);
    const server = await startServer(t, { using: [await engine(t, formatTwo() + form), cloud], args: onDemand });
    const ask = (tool, args) => server.loaded(tool, { environment: defaultEnvironment, flow: "Invoices", ...args });
    assert.doesNotMatch(JSON.stringify(await ask("get_flow_run", { runId: "old-paid" })), /Tailspin/);
    assert.deepEqual((await ask("list_flow_runs", { search: "Tailspin" })).runs, []);
    assert.equal((await ask("list_flow_runs", { search: "Northwind" })).runs.length, 1);
  });
}
