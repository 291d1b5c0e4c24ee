// The steps of "Backup and restore" in docs/operations.md.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";
import { test } from "node:test";
import { failedInvoice, failures, outage, replies, startCloud } from "../fakes/cloud/index.ts";
import { newDatabase, sql } from "../fakes/postgres.ts";
import { startReceiver } from "../fakes/webhook.ts";
import { damage } from "../support/database.ts";
import { writeFile } from "../support/files.ts";
import { inDatabase, onDemand } from "../support/history.ts";
import { desk, pens, startOffice } from "../support/office.ts";
import { planReaches, sent, startPlan, unhurried } from "../support/plans.ts";
import { runCli } from "../support/process.ts";
import { tempDir } from "../support/scope.ts";
import { startServer } from "../support/server.ts";
import { named } from "../support/tenant.ts";
import { eventually, until } from "../support/wait.ts";

async function succeeds(server, ...args) {
  const { code, output } = await server.cli(...args);
  assert.equal(code, 0, output);
  return output;
}

function sqlite(t, backup) {
  const dataDir = tempDir(t);
  return {
    database: `sqlite://${dataDir}/flowdesk.db`,
    backUp: (server) => succeeds(server, "backup", backup),
    restore: (server) => succeeds(server, "restore", backup),
    ask: (statement) => inDatabase({ dataDir }, statement),
  };
}

async function postgres(t, backup) {
  const { url } = await newDatabase(t);
  return {
    database: url,
    backUp: () => execFileSync("pg_dump", ["--format=custom", `--file=${backup}`, url]),
    async restore(server) {
      await sql(url, "DROP SCHEMA public CASCADE; CREATE SCHEMA public");
      assert.match((await server.cli("restore", "--done")).stderr, /not a database of Flowdesk's/);
      execFileSync("pg_restore", [`--dbname=${url}`, backup]);
      return succeeds(server, "restore", "--done");
    },
    ask: async (statement) => Number(await sql(url, statement)),
  };
}

const place = async (server, requestId) =>
  Number((await server.call("place_order", { ...pens, requestId })).order.number.slice(3));

for (const engine of [sqlite, postgres]) {
  test(`a restore brings back orders and the ledger, and gives no number out twice (${engine.name})`, async (t) => {
    const { database, backUp, restore, ask } = await engine(t, `${tempDir(t)}/backup`);
    const cloud = await startCloud(t);
    const { failed } = failedInvoice(cloud);
    const server = await startOffice(t, { database, using: [cloud] });
    const { order } = await server.call("place_order", desk);
    // No new run comes of it, so only the ledger knows of the attempt.
    cloud.fault({ on: "resubmit", times: 1, reply: replies.serverError(503) });
    await server.call("resubmit_flow_run", named(failed));
    await backUp(server);
    const lost = await place(server, "lost");
    await server.kill();

    const before = Date.now();
    const next = Number(/next order is PO-(\d+)/.exec(await restore(server))[1]);
    await server.start();
    assert.deepEqual((await server.call("list_orders")).orders, [order]);
    assert.deepEqual([await place(server, "new"), next > lost + 9000], [next, true]);
    const { resubmission } = await server.call("resubmit_flow_run", named(failed));
    assert.deepEqual([resubmission.outcome, cloud.requestsTo("resubmit").length], ["unknown", 1]);
    assert.equal(await ask(`SELECT COUNT(*) FROM restores WHERE at BETWEEN ${before} AND ${Date.now()}`), 1);
  });

  test(`a failure from before a restore is sent only after a person's look (${engine.name})`, async (t) => {
    const { database, backUp, restore } = await engine(t, `${tempDir(t)}/backup`);
    const cloud = await startCloud(t);
    const flow = cloud.addFlow({ name: "Invoices" });
    const fail = (ID, minutesAgo) => flow.addRun({ minutesAgo, body: { ID }, actions: failures.unavailable() });
    const [booked, open] = [fail(1, 30), fail(2, 20)];
    const server = await startOffice(t, { database, using: [cloud], args: [...onDemand, ...unhurried] });
    await server.loaded("flow_health");
    await backUp(server);
    await server.call("mark_failures", { mark: "handled", runIds: [booked.id] });
    await server.kill();
    await restore(server);
    await server.start();

    const later = fail(3, 0);
    const plan = await startPlan(server);
    const { heldGroups } = await planReaches(server, plan, { succeeded: 1, held: 2 });
    assert.deepEqual([heldGroups[0].doubt, sent(cloud)], ["restored", [later.id]]);
    assert.equal((await server.answer("resubmit_flow_run", named(open))).problem.code, "restored");
    await server.call("resubmit_flow_run", { ...named(open), checked: true });
    assert.deepEqual(sent(cloud), [later.id, open.id].sort());
  });

  test(`after a restore, a running plan and undelivered events wait for a person (${engine.name})`, async (t) => {
    const { database, backUp, restore } = await engine(t, `${tempDir(t)}/backup`);
    const [cloud, receiver] = [await startCloud(t), await startReceiver(t)];
    outage(cloud, { flows: 1 });
    const server = await startOffice(t, { database, using: [cloud, receiver], args: ["--resubmit-rate", "1"] });
    const plan = await startPlan(server);
    await planReaches(server, plan, { state: "running", accepted: 1 });
    receiver.answer = () => 503;
    await server.call("place_order", desk);
    await backUp(server);
    receiver.answer = () => 202;
    await server.call("cancel_order", { orderNumber: "PO-10001" });
    await until(() => receiver.eventsOf("PO-10001").includes("order.cancelled"));
    await server.kill();

    assert.match(await restore(server), /1 running plan stopped.*\n1 event held/);
    const [{ id }] = receiver.deliveries.splice(0);
    await server.start();
    await planReaches(server, plan, { state: "stopped", accepted: 1, pending: 4 });
    // Events go out oldest first, so the held one would not come after these.
    const later = `PO-${await place(server, "later")}`;
    await eventually(() => assert.deepEqual(receiver.eventsOf(later), ["order.placed", "order.approved"]));
    assert.deepEqual(receiver.eventsOf("PO-10001"), []);
    assert.match(await succeeds(server, "webhooks", "list"), /PO-10001\torder.placed\tgiven up.*held by a restore/);
    await succeeds(server, "webhooks", "resend");
    await until(() => receiver.deliveries.some((delivery) => delivery.id === id));
  });
}

for (const engine of [sqlite, postgres]) {
  test(`the gap after a backup without orders grows with the database's age (${engine.name})`, async (t) => {
    const { database, backUp, restore, ask } = await engine(t, `${tempDir(t)}/backup`);
    const server = await startOffice(t, { database });
    const yesterday = new Date(Date.now() - 86_400_000).toISOString().slice(0, 19).replace("T", " ");
    await ask(`UPDATE _sqlx_migrations SET installed_on = '${yesterday}'`);
    await backUp(server);
    await server.kill();
    const next = Number(/next order is PO-(\d+)/.exec(await restore(server))[1]);
    assert.equal(Math.round((next - 20001) / 86400), 1);
  });
}

/** A running server with one order in its backup, and one more since. */
async function backedUp(t) {
  const [server, backup] = [await startOffice(t), `${tempDir(t)}/backup.db`];
  await place(server, "first");
  await succeeds(server, "backup", backup);
  await place(server, "second");
  return { server, backup, file: `${server.dataDir}/office.db` };
}

test("a restore refuses while a server runs, and then keeps the database that it replaces", async (t) => {
  const { server, backup } = await backedUp(t);
  const { code, stderr } = await server.cli("restore", backup);
  assert.deepEqual([code, /has .*office\.db open\. Stop it first/.test(stderr)], [1, true], stderr);
  assert.equal(await place(server, "third"), 10003);
  inDatabase(server, "UPDATE counters SET value = 900000 WHERE name = 'order'", "office.db");
  await server.kill();

  const kept = /kept as .*(office\.db\.replaced\S+)\.\n/.exec(await succeeds(server, "restore", backup))[1];
  assert.equal(inDatabase(server, "SELECT COUNT(*) FROM orders", kept), 3);
  assert.ok((await place(await server.start(), "fourth")) > 900000);
});

test("a backup replaces a database that is gone, damaged or overwritten, with a gap that grows with its age", async (t) => {
  const { server, backup, file } = await backedUp(t);
  inDatabase({ dataDir: "" }, "UPDATE orders SET placed_at = placed_at - 86400000", backup);
  for (const lose of [
    () => damage(file, "counters"),
    () => writeFileSync(file, "x".repeat(9000)),
    () => rmSync(file),
  ]) {
    await server.program.stop();
    lose();
    await succeeds(server, "restore", backup);
    assert.equal((await (await server.start()).call("list_orders")).orders.length, 1);
    assert.ok((await place(server, "new")) > 20001 + 86400);
  }
});

test("a bad backup is refused by its cause, and the database stays as it was", async (t) => {
  const { server, backup, file } = await backedUp(t);
  await server.program.stop();
  const [good, before, files] = [readFileSync(backup), readFileSync(file), readdirSync(server.dataDir)];
  const [damaged, newer, foreign] = [good, good, ""].map((content) => writeFile(t, "backup.db", content));
  damage(damaged, "orders");
  inDatabase({ dataDir: "" }, "UPDATE _sqlx_migrations SET version = 9999 WHERE version = 1", newer);
  new DatabaseSync(foreign).exec("CREATE TABLE notes (text)");
  for (const [bad, cause] of [
    [damaged, /it is damaged/],
    [writeFile(t, "cut.db", good.subarray(0, good.length / 2)), /it is damaged/],
    [writeFile(t, "orders.csv", "number,status\n".repeat(100)), /not a SQLite database/],
    [writeFile(t, "empty.db", ""), /not a database of Flowdesk's/],
    [foreign, /not a database of Flowdesk's/],
    [newer, /a newer version/],
    ["typo.db", /no such file/],
    [file, /the database itself/],
  ]) {
    const { code, stderr } = await server.cli("restore", bad);
    assert.match(stderr, cause);
    assert.deepEqual([code, readFileSync(file).equals(before), readdirSync(server.dataDir)], [1, true, files]);
  }
});

test("no backup is made of a damaged or missing database, nor over another file", async (t) => {
  const { server, backup, file } = await backedUp(t);
  await server.program.stop();
  assert.match((await server.cli("backup", backup)).stderr, /exists, and no backup is overwritten/);
  damage(file, "orders");
  assert.match((await server.cli("backup", "new.db")).stderr, /was not backed up: it is damaged/);
  assert.match((await server.cli("backup", "new.db", "--database", "sqlite://typo.db")).stderr, /no such file/);
  assert.ok(!existsSync(`${server.dataDir}/new.db`) && !existsSync(`${server.dataDir}/typo.db`));
  const { stderr } = await runCli(t, ["backup", "new.db", "--database", "postgres://127.0.0.1/flowdesk"]);
  assert.match(stderr, /pg_dump/);
});

test("beside a database for real flows, no command takes the demo's unless it is told to", async (t) => {
  const server = await startServer(t, { using: [await startCloud(t)] });
  const list = writeFile(t, "list.csv", "sku,name,price\nA,Pen,1.00\n");
  for (const command of [
    ["catalog", "import", list],
    ["orders", "export"],
    ["backup", "b.db"],
    ["restore", "b.db"],
  ]) {
    assert.match((await server.cli(...command)).stderr, /Say which is meant/);
    assert.match(await succeeds(server, ...command, "--source", "demo"), /demo\.db/);
  }
});
