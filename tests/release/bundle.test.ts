import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { chmodSync, mkdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { after, test } from "node:test";
import { getMcpConfigForManifest, unpackExtension, validateManifest } from "@anthropic-ai/mcpb";
import { tempDir } from "../support/scope.ts";
import { readJson, release } from "./files.ts";
import { doMainJob, underWine, withServer } from "./host.ts";

const { identifier, fileSha256 } = release.serverJson.packages.find(({ registryType }) => registryType === "mcpb");
const mcpbPath = release.download({ after }, basename(identifier));
const extensionPath = join(tempDir({ after }), "Käthe's extensions");
mkdirSync(extensionPath);
assert.ok(await unpackExtension({ mcpbPath, outputDir: extensionPath, silent: true }));
const manifest = readJson(extensionPath, "manifest.json");

/** What a host on this platform starts. The official library reads the platform before its first `await`. */
function commandOn(platform, userConfig) {
  const own = process.platform;
  Object.defineProperty(process, "platform", { value: platform });
  const config = getMcpConfigForManifest({ manifest, extensionPath, userConfig, systemDirs: {}, pathSeparator: "/" });
  Object.defineProperty(process, "platform", { value: own });
  return config;
}

test("the bundle that server.json names has its sha256, and a valid manifest", () => {
  assert.equal(createHash("sha256").update(readFileSync(mcpbPath)).digest("hex"), fileSha256);
  assert.ok(validateManifest(join(extensionPath, "manifest.json")));
});

test("with Power Automate as its source, the bundle does the main job, also unpacked without its modes", async (t) => {
  chmodSync(join(extensionPath, "server/linux/flowdesk"), 0o600);
  await doMainJob(t, await commandOn("linux", { source: "power-automate" }));
});

test("its Windows binary does so under Wine", async (t) => {
  const server = await commandOn("win32", { source: "power-automate" });
  assert.match(server.command, /\.exe$/);
  await doMainJob(t, underWine(server));
});

test("its default source is the demo, and read-only takes the writing tools away", async (t) => {
  await withServer(t, await commandOn("linux", { read_only: true }), async (user) => {
    assert.ok((await user.loaded("list_flows")).flows.some(({ name }) => name === "Rechnung freigeben"));
    const { tools } = await user.client.listTools();
    assert.ok(tools.every(({ annotations }) => annotations.readOnlyHint));
  });
});
