// The release script's options, and the commands that server.json and the install link describe.
import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { repository, tempDir } from "../support/scope.ts";
import { Release, release, run } from "./files.ts";
import { doMainJob, realFlows, underWine } from "./host.ts";
import { startNpmRegistry } from "./npm-registry.ts";

const unpacked = await release.unpack({ after }, ".tar.gz");
const linux = `${process.arch === "x64" ? "x86_64" : "aarch64"}-unknown-linux-gnu`;

/** Another release, in which each of these targets has the Linux binary. */
async function releaseWith(scope, targets, ...options) {
  const [binaries, out] = [tempDir(scope), join(tempDir(scope), "a new folder")];
  for (const target of targets) symlinkSync(unpacked, join(binaries, target));
  await run("node", [join(repository, "packaging/release.ts"), "--binaries", binaries, "--out", out, ...options]);
  return new Release(out);
}

const manifestOf = async ({ folder, names }) => {
  const tarball = names.find((name) => name.endsWith(".tgz"));
  return JSON.parse((await run("tar", ["-xOf", tarball, "package/package.json"], { cwd: folder })).stdout);
};

const [nameless, named] = await Promise.all([
  releaseWith({ after }, [linux], "--npm-name", ""),
  releaseWith({ after }, [linux], "--repository", "example/flows", "--npm-name", "@example/flowdesk"),
]);
const registry = await startNpmRegistry({ after }, named.download({ after }, ".tgz"));

test("without names, nothing points at a registry or a repository, and the package cannot be published", async () => {
  const { name, repository, packages, version } = nameless.serverJson;
  assert.deepEqual([name, repository], ["localhost/flowdesk", undefined]);
  assert.deepEqual(
    packages.map(({ identifier }) => identifier),
    [`flowdesk-${version}.mcpb`],
  );
  assert.equal(nameless.linkedServer.command, "flowdesk");
  assert.equal((await manifestOf(nameless)).private, true);
});

test("without names, the link starts the installed command, also under Wine", async (t) => {
  const { command, args, env } = nameless.linkedServer;
  await doMainJob(t, { command, args, env: { ...env, ...realFlows, PATH: unpacked } });
  const WINEPATH = `Z:${await release.unpack(t, ".zip")}`;
  await doMainJob(t, underWine({ command, args, env: { ...env, ...realFlows, WINEPATH } }));
});

test("with names, server.json has the bundle's address, and the npm package names the same server", async () => {
  const { name, packages, version } = named.serverJson;
  assert.equal(name, "io.github.example/flowdesk");
  const address = `https://github.com/example/flows/releases/download/v${version}/flowdesk-${version}.mcpb`;
  assert.deepEqual([packages[1].identifier, packages[1].version], [address, undefined]);
  assert.partialDeepStrictEqual(await manifestOf(named), { mcpName: name, private: false });
});

test("with names, the command in server.json does the main job", async (t) => {
  const { runtimeHint, identifier, version, packageArguments, environmentVariables } = named.serverJson.packages[0];
  const args = [`${identifier}@${version}`, ...packageArguments.map(({ value }) => value)];
  const [{ name, choices }] = environmentVariables;
  const source = choices.find((choice) => choice === "power-automate");
  await doMainJob(t, { command: runtimeHint, args, env: { ...registry, [name]: source } });
});

test("with names, the command in the link does the main job", async (t) => {
  const { command, args, env } = named.linkedServer;
  await doMainJob(t, { command, args, env: { ...env, ...realFlows, ...registry } });
});

test("binaries and names that make no release are refused with the reason", async (t) => {
  for (const [targets, options, stderr] of [
    [[], [], /holds no TARGET/],
    [["wasm32-unknown-unknown"], [], /is not a Rust target for/],
    [["x86_64-pc-windows-gnu"], [], /flowdesk\.exe is missing/],
    [["x86_64-apple-darwin", "aarch64-apple-darwin"], [], /one for each/],
    [[linux], ["--repository", "https://example.com/a"], /OWNER\/NAME/],
    [[linux], ["--npm-name", "Flow desk"], /no npm name/],
  ]) {
    await assert.rejects(releaseWith(t, targets, ...options), { code: 1, stdout: "", stderr });
  }
});
