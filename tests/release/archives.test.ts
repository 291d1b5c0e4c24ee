import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { release, run } from "./files.ts";
import { doMainJob, realFlows, underWine } from "./host.ts";

test("the checksums are right, and cover every kind of file", async () => {
  const { stdout } = await run("sha256sum", ["--check", "--strict", "SHA256SUMS"], { cwd: release.folder });
  for (const ending of [".tar.gz", ".zip", ".tgz", ".mcpb", "server.json", "link.txt"]) {
    assert.ok(stdout.includes(`${ending}: OK`), ending);
  }
});

test("the archive for Linux has the release's version, and does the main job", async (t) => {
  const command = join(await release.unpack(t, ".tar.gz"), "flowdesk");
  assert.equal((await run(command, ["--version"])).stdout, `flowdesk ${release.serverJson.version}\n`);
  await doMainJob(t, { command, args: ["stdio"], env: realFlows });
});

test("the zip for Windows needs no DLL beside it, and does the main job under Wine", async (t) => {
  const folder = await release.unpack(t, ".zip");
  assert.deepEqual(readdirSync(folder).sort(), ["LICENSE", "THIRD-PARTY-NOTICES.txt", "flowdesk.exe"]);
  await doMainJob(t, underWine({ command: join(folder, "flowdesk.exe"), args: ["stdio"], env: realFlows }));
});
