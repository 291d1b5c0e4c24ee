import assert from "node:assert/strict";
import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { Program } from "../support/process.ts";
import { tempDir } from "../support/scope.ts";
import { readJson, release, run } from "./files.ts";
import { doMainJob, realFlows, underWine, userEnv } from "./host.ts";

const tarball = release.download({ after }, ".tgz");
const env = await userEnv({ after });
const prefix = join(tempDir({ after }), "Käthe's programs");
await run("npm", ["install", "--global", "--prefix", prefix, tarball], { env });
const flowdesk = join(prefix, "bin/flowdesk");
const installed = (await run("npm", ["ls", "--global", "--prefix", prefix, "--parseable"], { env })).stdout
  .trim()
  .split("\n")[1];

test("npx starts the file with no network, and it does the main job", async (t) => {
  await doMainJob(t, { command: "npx", args: ["--yes", "--package", tarball, "flowdesk", "stdio"], env: realFlows });
});

test("with Node.js for Windows, the package does the main job under Wine", async (t) => {
  const command = join(process.env.FLOWDESK_WINDOWS_NODE, "node.exe");
  await doMainJob(t, underWine({ command, args: [`Z:${installed}/launcher.js`, "stdio"], env: realFlows }));
});

test("the package has no script and no dependency", () => {
  const fields = Object.keys(readJson(installed, "package.json"));
  assert.doesNotMatch(fields.join(), /scripts|dependencies|gypfile/i);
});

test("arguments arrive as they are, and the exit code comes back", async () => {
  const odd = `a b "ü" $HOME;*`;
  const { code, stderr } = await run(flowdesk, ["--source", odd], { env }).catch((error) => error);
  assert.equal(code, 2);
  assert.ok(stderr.includes(`'${odd}'`), stderr);
});

async function serve(t) {
  const launcher = new Program(t, flowdesk, ["--listen", "127.0.0.1:0"], { env, killSignal: "SIGTERM" });
  await launcher.printed(/\/mcp/);
  return launcher;
}

for (const signal of ["SIGTERM", "SIGINT"]) {
  test(`${signal} reaches the server, which ends in order`, async (t) => {
    const launcher = await serve(t);
    assert.equal(await launcher.signal(signal), 0);
    assert.match(launcher.stderr, /stopped/);
  });
}

test("a server that is killed ends the launcher by the same signal", async (t) => {
  const { child, exited } = await serve(t);
  process.kill(parseInt(readFileSync(`/proc/${child.pid}/task/${child.pid}/children`, "utf8")), "SIGKILL");
  await exited;
  assert.equal(child.signalCode, "SIGKILL");
});

test("a platform without a binary is told so, and which there are", async () => {
  const pretend = "data:text/javascript,Object.defineProperty(process, 'arch', { value: 's390x' })";
  await assert.rejects(run("node", ["--import", pretend, flowdesk], { env }), {
    code: 1,
    stdout: "",
    stderr: /^flowdesk: this package has no binary for linux-s390x, only for .*win32-x64.*\n$/,
  });
});

test("a binary that may not be run is named", async (t) => {
  const binary = join(installed, `binaries/linux-${process.arch}/flowdesk`);
  chmodSync(binary, 0o644);
  t.after(() => chmodSync(binary, 0o755));
  await assert.rejects(run(flowdesk, ["--version"], { env }), { code: 1, stderr: /^flowdesk: cannot start .*EACCES/ });
});
