import assert from "node:assert/strict";
import { readFileSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { test } from "node:test";
import { strFromU8, unzipSync } from "fflate";
import { failedInvoice, replies, startCloud } from "../fakes/cloud/index.ts";
import { entraError } from "../fakes/issuer/grants.ts";
import { startIssuer } from "../fakes/issuer/index.ts";
import { freePort, rpc } from "../support/http.ts";
import { isWindows, launch, runCli } from "../support/process.ts";
import { tempDir } from "../support/scope.ts";
import { startServer } from "../support/server.ts";

const require = createRequire(import.meta.url);

for (const method of ["browser", "device code"]) {
  test(`login by ${method} keeps an owner-only refresh token, which is renewed until logout`, async (t) => {
    const [cloud, dataDir] = [await startCloud(t), tempDir(t)];
    const issuer = await startIssuer(t, cloud);
    failedInvoice(cloud);
    const login = await launch(
      t,
      ["login", method === "browser" ? "--no-browser" : "--device-code", ...issuer.app.args],
      { dataDir },
    );
    if (method === "browser") {
      assert.match(await (await fetch(await login.printed(/http:\S+authorize\S+(?=\n)/))).text(), /close this tab/);
    } else {
      await login.printed(new RegExp(issuer.grants.userCode));
      issuer.grants.device = "approved";
    }
    assert.equal(await login.exited, 0, login.output);
    // On Windows the file has its folder's rights.
    if (!isWindows) assert.equal(statSync(`${dataDir}/login.json`).mode & 0o077, 0);

    const server = await startServer(t, { using: [cloud], dataDir, env: { FLOWDESK_FLOW_TOKEN: undefined } });
    for (let start = 0; start < 2; start++, await server.restart())
      assert.equal((await server.call("list_flow_runs")).runs.length, 2);
    cloud.fault({ times: 1, reply: replies.error(401, "ExpiredAuthenticationToken", "It has expired.") });
    assert.match(await server.refusal("list_environments"), /did not accept the token/);
    await server.call("list_environments");
    await server.restart();
    await runCli(t, ["logout"], { dataDir });
    assert.match(await server.refusal("list_flow_runs"), /flowdesk login/);
  });
}

test("a refused login shows Entra's reason and the remedy", async (t) => {
  const issuer = await startIssuer(t);
  issuer.grants.refusals.set("owner", entraError("invalid_client", 7000218, "A secret is required."));
  assert.match(
    (await runCli(t, ["login", "--device-code", ...issuer.app.args])).stderr,
    /public client flows.*AADSTS7000218/,
  );
});

test("doctor passes a good set-up, and gives a remedy for each part of a bad one", async (t) => {
  const [cloud, issuer] = [await startCloud(t), await startIssuer(t)];
  failedInvoice(cloud);
  const doctor = (args, env) =>
    runCli(t, ["doctor", ...cloud.args, ...issuer.args, "--shared-credential", ...args], { env });
  const good = await doctor(["--public-url", (await startServer(t)).origin], cloud.env);
  assert.deepEqual([good.code, good.stdout.match(/^ok /gm).length], [0, 6], good.output);

  const lost = await doctor(["--environment", "11111111-2222-3333-4444-555555555555"], cloud.env);
  assert.match(
    lost.stdout,
    /FAIL +environment: .*Set --environment to one of: Default-.*\nFAIL +read: .*list_environments/,
  );
  issuer.down = true;
  const bad = await doctor([
    "--database",
    "sqlite:///dev/null/x",
    "--public-url",
    `http://127.0.0.1:${await freePort()}`,
  ]);
  assert.equal(bad.code, 1);
  for (const line of [
    /database: .*Check --database/,
    /credential: .*az login --allow-no-subscriptions/,
    /public URL: .*tunnel/,
    /issuer: .*Check --oidc-issuer/,
  ])
    assert.match(bad.stdout, line);
});

for (const [args, auth, path = ""] of [
  [[], { type: "None" }],
  [["--tools", "runs"], { type: "None" }, "/runs"],
  [["--tools", "orders"], { type: "None" }, "/orders"],
  [["--oauth-reference", "ref-1"], { type: "OAuthPluginVault", reference_id: "ref-1" }],
]) {
  test(`the Microsoft 365 package fits Microsoft's schemas and pins the live tools (/mcp${path}, auth: ${auth.type})`, async (t) => {
    const out = `${tempDir(t)}/app.zip`;
    await runCli(t, ["package", "m365", "--public-url", "https://flowdesk.test/", "--out", out, ...args]);
    const files = unzipSync(readFileSync(out));
    const json = (name) => JSON.parse(strFromU8(files[name]));
    const { AppManifestUtils } = require("@microsoft/app-manifest");
    for (const [name, path] of Object.entries({
      "manifest.json": "teams/v1.30/MicrosoftTeams.schema.json",
      "declarativeAgent.json": "copilot/declarative-agent/v1.8/schema.json",
      "ai-plugin.json": "copilot/plugin/v2.4/schema.json",
    })) {
      const schema = require(`../node_modules/@microsoft/app-manifest/build/json-schemas/${path}`);
      assert.deepEqual(await AppManifestUtils.validateAgainstSchema(json(name), schema), [], name);
      assert.notDeepEqual(await AppManifestUtils.validateAgainstSchema({}, schema), []);
    }
    const [{ spec, auth: given }] = json("ai-plugin.json").runtimes;
    const { tools } = (await rpc((await startServer(t)).url + path, "tools/list")).json.result;
    assert.deepEqual(
      [given, spec],
      [auth, { url: `https://flowdesk.test/mcp${path}`, mcp_tool_description: { tools } }],
    );
    assert.deepEqual(
      ["color.png", "outline.png"].map((name) => Buffer.from(files[name]).readUInt32BE(16)),
      [192, 32],
    );
  });
}

test("the version and shell completions are printed", async (t) => {
  assert.match((await runCli(t, ["--version"])).stdout, /^flowdesk \d+\.\d+\.\d+/);
  for (const shell of ["bash", "powershell"])
    assert.match((await runCli(t, ["completions", shell])).stdout, /--resubmit-rate/);
});

test("a package's version must be three numbers", async (t) => {
  const args = ["package", "m365", "--public-url", "https://flowdesk.test/", "--out", "app.zip", "--app-version"];
  for (const version of ["2", "1.0.", "1.0.x"])
    assert.match((await runCli(t, [...args, version])).stderr, /three numbers/);
  assert.equal((await runCli(t, [...args, "1.10.2"])).code, 0);
});

test("a command that reads names its database, since a mistyped one is merely empty", async (t) => {
  for (const command of ["orders export", "catalog list"]) {
    const { stderr } = await runCli(t, [...command.split(" "), "--database", "sqlite://typo.db"]);
    assert.match(stderr, /Reading sqlite:.*typo\.db/);
  }
});
