// The database as a file, and what `doctor` says of one that cannot be served.
import assert from "node:assert/strict";
import { chmodSync, chownSync, copyFileSync, statSync, writeFileSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";
import { test } from "node:test";
import { newDatabase } from "../fakes/postgres.ts";
import { damage } from "../support/database.ts";
import { freePort } from "../support/http.ts";
import { binary, cleanEnv, isWindows, Program, runCli } from "../support/process.ts";
import { tempDir } from "../support/scope.ts";
import { startServer } from "../support/server.ts";

async function soundDatabase(t) {
  const dataDir = tempDir(t);
  const doctor = () => runCli(t, ["doctor"], { dataDir });
  assert.equal((await doctor()).code, 0);
  return { doctor, file: `${dataDir}/demo.db` };
}

function assertFails({ code, stdout }, cause) {
  assert.match(/^FAIL +database: .*/m.exec(stdout)?.[0] ?? stdout, cause);
  assert.equal(code, 1);
}

test("a new database and its backup are for their owner's eyes only", { skip: isWindows }, async (t) => {
  const server = await startServer(t);
  await server.cli("backup", "backup.db");
  for (const name of ["demo.db", "demo.db-wal", "backup.db"])
    assert.equal(statSync(`${server.dataDir}/${name}`).mode & 0o077, 0, name);
});

test("doctor finds damage in a part that no start reads", async (t) => {
  for (const part of ["orders", "orders_by_owner", "counters"]) {
    const { doctor, file } = await soundDatabase(t);
    damage(file, part);
    assertFails(await doctor(), /it is damaged.*flowdesk restore/);
  }
});

test("doctor tells a locked file from one that is no database", async (t) => {
  const { doctor, file } = await soundDatabase(t);
  for (const lock of ["BEGIN IMMEDIATE", "PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE"]) {
    const other = new DatabaseSync(file);
    other.exec(lock);
    assertFails(await doctor(), /it is locked by another program/);
    other.close();
  }
  writeFileSync(file, "sku,name,price\n".repeat(100));
  assertFails(await doctor(), /the file is not a SQLite database/);
});

test("doctor tells a read-only file from a read-only folder", { skip: isWindows }, async (t) => {
  const [dataDir, programs] = [tempDir(t), tempDir(t)];
  // Root may write anything, so it runs a copy of the binary as somebody else.
  const nobody = process.getuid() === 0 ? { uid: 65534, gid: 65534 } : undefined;
  copyFileSync(binary, `${programs}/flowdesk`);
  if (nobody) for (const folder of [dataDir, programs]) chownSync(folder, nobody.uid, nobody.gid);
  async function doctor() {
    const options = { ...nobody, cwd: dataDir, env: await cleanEnv(t, dataDir) };
    const program = new Program(t, `${programs}/flowdesk`, ["doctor"], options);
    return { code: await program.exited, stdout: program.stdout };
  }
  assert.equal((await doctor()).code, 0);
  for (const [path, cause] of [
    [`${dataDir}/demo.db`, /the file is read-only/],
    [dataDir, /the folder \S+ is read-only/],
  ]) {
    chmodSync(path, 0o500);
    const outcome = await doctor();
    chmodSync(path, 0o700);
    assertFails(outcome, cause);
  }
  assert.equal((await doctor()).code, 0);
});

test("doctor tells a read-only PostgreSQL from a missing one", async (t) => {
  const database = await newDatabase(t);
  const doctor = (url) => runCli(t, ["doctor", "--database", url]);
  assert.equal((await doctor(database.url)).code, 0);
  await database.alter("SET default_transaction_read_only = on");
  assertFails(await doctor(database.url), /read-only transaction/);
  assertFails(await doctor(`${database.url}_typo`), /does not exist/);
  assertFails(await doctor(`postgres://postgres@127.0.0.1:${await freePort()}/flowdesk`), /refused/i);
});
