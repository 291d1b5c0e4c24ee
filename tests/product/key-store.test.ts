// `flowdesk login` against a real Secret Service, on a session bus of the test's own.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { failedInvoice, startCloud } from "../fakes/cloud/index.ts";
import { startIssuer } from "../fakes/issuer/index.ts";
import { writeFile } from "../support/files.ts";
import { isWindows, Program, runCli } from "../support/process.ts";
import { tempDir } from "../support/scope.ts";
import { startServer } from "../support/server.ts";
import { eventually } from "../support/wait.ts";

const skip = isWindows || process.platform !== "linux";

/** It knows no services, so it starts none of the developer's. */
const busConfig = (socket) => `<busconfig><type>session</type><listen>unix:path=${socket}</listen>
  <policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>`;

async function startKeyring(t) {
  const home = tempDir(t);
  const config = writeFile(t, "bus.conf", busConfig(`${home}/bus`));
  const bus = new Program(t, "dbus-daemon", [`--config-file=${config}`, "--print-address"]);
  const address = await bus.printed(/unix:\S+(?=\n)/);
  const env = { PATH: process.env.PATH, HOME: home, XDG_RUNTIME_DIR: home, DBUS_SESSION_BUS_ADDRESS: address };
  const daemon = ["--foreground", "--unlock", "--components=secrets"];
  new Program(t, "gnome-keyring-daemon", daemon, { env }).child.stdin.end("password");
  const items = () => {
    const to = ["--print-reply", "--dest=org.freedesktop.secrets", "/org/freedesktop/secrets/aliases/default"];
    const get = ["org.freedesktop.DBus.Properties.Get", "string:org.freedesktop.Secret.Collection", "string:Items"];
    return String(execFileSync("dbus-send", [...to, ...get], { env, stdio: "pipe" })).split("object path").length - 1;
  };
  await eventually(items);
  return { address, items };
}

async function signIn(t, more = {}) {
  const [cloud, dataDir, env] = [await startCloud(t), tempDir(t), { FLOWDESK_KEY_STORE: undefined, ...more }];
  const issuer = await startIssuer(t, cloud);
  failedInvoice(cloud);
  issuer.grants.device = "approved";
  const { output } = await runCli(t, ["login", "--device-code", ...issuer.app.args], { dataDir, env });
  return {
    output,
    saved: () => Object.keys(JSON.parse(readFileSync(`${dataDir}/login.json`, "utf8"))).at(-1),
    serve: (other = {}) =>
      startServer(t, { using: [cloud], dataDir, env: { ...env, FLOWDESK_FLOW_TOKEN: undefined, ...other } }),
    logout: () => runCli(t, ["logout"], { dataDir, env }),
  };
}

test("on a Linux desktop, the refresh token is of no use without the Secret Service", { skip }, async (t) => {
  const { address, items } = await startKeyring(t);
  const { output, saved, serve, logout } = await signIn(t, { DBUS_SESSION_BUS_ADDRESS: address });
  assert.match(output, /encrypted with a key in the system's key store/);
  assert.equal((await (await serve()).call("list_flow_runs")).runs.length, 2);
  assert.deepEqual([saved(), items()], ["encryptedRefreshToken", 1]);

  const without = await serve({ FLOWDESK_KEY_STORE: "off" });
  assert.match(await without.refusal("list_environments"), /needs the system's key store/);
  assert.deepEqual([(await logout()).code, items()], [0, 0]);
});

test("without a Secret Service, login works and says that the token is not encrypted", { skip }, async (t) => {
  const { output, saved, serve, logout } = await signIn(t);
  assert.match(output, /Signed in.*not encrypted/);
  assert.equal((await (await serve()).call("list_flow_runs")).runs.length, 2);
  assert.deepEqual([saved(), (await logout()).code], ["refreshToken", 0]);
});
