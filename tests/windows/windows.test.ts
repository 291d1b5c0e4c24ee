// What is different on Windows. Wine's drive Z: is the root of the file system.
import assert from "node:assert/strict";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { failedInvoice, startCloud } from "../fakes/cloud/index.ts";
import { startIssuer } from "../fakes/issuer/index.ts";
import { rpcBody } from "../support/http.ts";
import { catalog } from "../support/office.ts";
import { launch, runCli } from "../support/process.ts";
import { tempDir } from "../support/scope.ts";
import { startServer } from "../support/server.ts";

const paper = { items: [{ sku: "PAP-A4", qty: 2 }], costCenter: "1000" };
const onDrive = (path) => `Z:${path.replaceAll("/", "\\")}`;

test("the data folder is in the user's local application data, and outlasts the process", async (t) => {
  const server = await startServer(t, { env: { FLOWDESK_DATA_DIR: undefined } });
  const { stdout } = await runCli(t, ["doctor"], { env: { FLOWDESK_DATA_DIR: undefined } });
  const [, user] = /sqlite:\/\/C:\\users\\(\w+)\\AppData\\Local\\flowdesk\\demo\.db/.exec(stdout);
  const folder = join(process.env.WINEPREFIX, "drive_c/users", user, "AppData/Local/flowdesk");
  t.after(() => rmSync(folder, { recursive: true }));
  const { order } = await server.call("place_order", paper);
  await server.restart();
  assert.deepEqual((await server.call("list_orders")).orders[0], order);
  assert.ok(existsSync(join(folder, "demo.db")));
});

test("a path means the same however it is spelt, with spaces, umlauts and signs", async (t) => {
  const folder = join(tempDir(t), "OneDrive - Müller & Söhne (50%) #1");
  mkdirSync(folder);
  writeFileSync(join(folder, "Büro artikel.csv"), catalog);
  const file = join(folder, "büro.db");
  const database = ["--database", `sqlite://${onDrive(file)}`];
  const imported = await runCli(t, ["catalog", "import", onDrive(join(folder, "Büro artikel.csv")), ...database]);
  assert.equal(imported.code, 0, imported.output);
  assert.ok(existsSync(file));
  for (const path of [`Z:${file}`, `/Z:${file}`, onDrive(file).toUpperCase(), `\\\\?\\${onDrive(file)}`, "büro.db"]) {
    const listed = await runCli(t, ["catalog", "list", "--database", `sqlite://${path}`], { dataDir: folder });
    assert.match(listed.stdout, /Standing desk/, `${path}: ${listed.output}`);
  }
  await runCli(t, ["orders", "export", ...database, "--out", onDrive(join(folder, "Aufträge.xlsx"))]);
  assert.equal(readFileSync(join(folder, "Aufträge.xlsx"), "latin1").slice(0, 2), "PK");
});

for (const [how, end] of [
  ["Ctrl+C", (program) => program.stop()],
  ["the end of its input", (program) => program.child.stdin.end()],
]) {
  test(`stdio takes lines that end in CRLF, and ends in order on ${how}`, async (t) => {
    const program = await launch(t, ["stdio"]);
    const hello = { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "tests", version: "1" } };
    program.child.stdin.write(`${rpcBody("initialize", hello)}\r\n`);
    assert.equal(JSON.parse(await program.printed(/^.*\n/)).result.serverInfo.name, "flowdesk");
    end(program);
    assert.equal(await program.exited, 0);
    assert.match(program.stderr, /stopped/);
  });
}

test("the saved sign-in is encrypted with a key in the Credential Manager", async (t) => {
  const [cloud, dataDir, env] = [await startCloud(t), tempDir(t), { FLOWDESK_KEY_STORE: undefined }];
  const issuer = await startIssuer(t, cloud);
  failedInvoice(cloud);
  issuer.grants.device = "approved";
  const login = await runCli(t, ["login", "--device-code", ...issuer.app.args], { dataDir, env });
  assert.match(login.output, /encrypted with a key in the system's key store/);
  const saved = JSON.parse(readFileSync(join(dataDir, "login.json"), "utf8"));
  assert.deepEqual([saved.refreshToken, typeof saved.encryptedRefreshToken], [undefined, "string"]);

  const options = { using: [cloud], dataDir, env: { ...env, FLOWDESK_FLOW_TOKEN: undefined } };
  const server = await startServer(t, options);
  assert.equal((await server.call("list_flow_runs")).runs.length, 2);
  await server.kill();
  await runCli(t, ["logout"], { dataDir, env });
  writeFileSync(join(dataDir, "login.json"), JSON.stringify(saved));
  assert.match(await (await startServer(t, options)).refusal("list_flow_runs"), /does not give its key/);
});
