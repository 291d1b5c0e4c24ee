// The steps of "Backup and restore" in docs/operations.md.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { copyFileSync, rmSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";
import { test } from "node:test";
import { failedInvoice, replies, startCloud } from "../fakes/cloud/index.ts";
import { newDatabase } from "../fakes/postgres.ts";
import { desk, pens, startOffice } from "../support/office.ts";
import { tempDir } from "../support/scope.ts";
import { named } from "../support/tenant.ts";

function sqlite(t, backup) {
  const file = `${tempDir(t)}/flowdesk.db`;
  return {
    database: `sqlite://${file}`,
    backUp() {
      const database = new DatabaseSync(file);
      database.prepare("VACUUM INTO ?").run(backup);
      database.close();
    },
    restore() {
      for (const suffix of ["-wal", "-shm"]) rmSync(file + suffix, { force: true });
      copyFileSync(backup, file);
    },
  };
}

async function postgres(t, backup) {
  const { url } = await newDatabase(t);
  return {
    database: url,
    backUp: () => execFileSync("pg_dump", ["--format=custom", `--file=${backup}`, url]),
    restore: () => execFileSync("pg_restore", ["--clean", "--if-exists", `--dbname=${url}`, backup]),
  };
}

for (const engine of [sqlite, postgres]) {
  test(`a backup of a running server restores its lists, orders and ledger (${engine.name})`, async (t) => {
    const { database, backUp, restore } = await engine(t, `${tempDir(t)}/backup`);
    const cloud = await startCloud(t);
    const { failed } = failedInvoice(cloud);
    const server = await startOffice(t, { database, using: [cloud] });
    const { order } = await server.call("place_order", desk);
    // No new run comes of it, so only the ledger knows of the attempt.
    cloud.fault({ on: "resubmit", times: 1, reply: replies.serverError(503) });
    await server.call("resubmit_flow_run", named(failed));
    backUp();
    await server.call("place_order", pens);
    await server.kill();

    restore();
    await server.start();
    assert.deepEqual((await server.call("list_orders")).orders, [order]);
    assert.equal((await server.call("place_order", pens)).order.number, "PO-10002");
    const { resubmission } = await server.call("resubmit_flow_run", named(failed));
    assert.deepEqual([resubmission.outcome, cloud.requestsTo("resubmit").length], ["unknown", 1]);
  });
}
