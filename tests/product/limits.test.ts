// What the server does when it is asked for more than it has.
import assert from "node:assert/strict";
import { once } from "node:events";
import { request } from "node:http";
import { connect } from "node:net";
import { test } from "node:test";
import { startCloud } from "../fakes/cloud/index.ts";
import { times } from "../support/data.ts";
import { initialize, mcpHeaders, rpcBody, send } from "../support/http.ts";
import { isWindows } from "../support/process.ts";
import { startServer } from "../support/server.ts";
import { eventually, until } from "../support/wait.ts";

const onLinux = { skip: isWindows && "needs ulimit and /proc" };
const withLimit = (limit) => ({ through: ["/bin/sh", "-c", `ulimit ${limit}; exec "$@"`, "sh"] });

/** Opens a session's stream and leaves it open. */
async function openStream(t, url) {
  const session = (await initialize(url)).headers["mcp-session-id"];
  const asking = request(url, { agent: false, headers: { accept: "text/event-stream", "mcp-session-id": session } });
  t.after(() => asking.destroy());
  const [response] = await once(asking.end(), "response");
  return response.on("error", () => {});
}

async function openStreams(t, url, count) {
  const streams = [];
  while (streams.length < count) streams.push(await openStream(t, url));
  return streams;
}

test("more idle streams than file descriptors are refused, and lock nobody out", onLinux, async (t) => {
  const server = await startServer(t, withLimit("-n 256"));
  await server.client.close();
  const streams = await openStreams(t, server.url, 300);
  const refused = streams.filter(({ statusCode }) => statusCode !== 200);
  assert.equal(streams.length - refused.length, 64);
  const last = refused.at(-1);
  assert.deepEqual([last.statusCode, last.headers["retry-after"]], [503, "5"]);
  assert.match(String(await last.toArray()), /limit of 64 open streams/);
  assert.equal(server.program.stderr.match(/WARN.*64 open streams.*ulimit/g).length, 1);

  assert.equal((await send(`${server.origin}/healthz`)).text, "ok");
  assert.equal((await (await server.as()).call("list_flow_runs")).runs.length, 20);
  streams[0].destroy();
  await until(async () => (await openStream(t, server.url)).statusCode === 200);
});

test("past the limit of connections a call is refused, and monitoring is still answered", onLinux, async (t) => {
  const server = await startServer(t, withLimit("-n 256"));
  const { port } = new URL(server.url);
  const idle = times(300, () => connect(port, "127.0.0.1").on("error", () => {}));
  t.after(() => idle.forEach((socket) => socket.destroy()));
  await Promise.all(idle.map((socket) => once(socket, "connect")));
  const call = () => send(server.url, { method: "POST", headers: mcpHeaders, body: rpcBody("ping"), agent: false });

  const refused = await call();
  assert.deepEqual([refused.status, refused.headers["retry-after"]], [503, "5"]);
  assert.match(refused.json.error.message, /limit of 128 open connections/);
  assert.equal((await send(`${server.origin}/healthz`)).text, "ok");
  assert.match((await send(`${server.origin}/metrics`)).text, /flowdesk_http_refusals_total\{status="503"\} 1/);
  idle.forEach((socket) => socket.destroy());
  await eventually(async () => assert.equal((await call()).status, 200));
});

test("a low soft limit on open files is raised", onLinux, async (t) => {
  const server = await startServer(t, withLimit("-S -n 256"));
  const streams = await openStreams(t, server.url, 250);
  assert.deepEqual(new Set(streams.map(({ statusCode }) => statusCode)), new Set([200]));
});

test("large pages of many flows are read whole, and do not add up in memory", onLinux, async (t) => {
  const cloud = await startCloud(t);
  const server = await startServer(t, { using: [cloud], args: ["--watch-interval", "0"] });
  const before = server.program.memory.peak;
  // Sixteen pages of 12 MB.
  const error = { code: "Terminated", message: "x".repeat(1_200_000) };
  for (const flow of times(16, (index) => cloud.addFlow({ name: `Flow ${index}` })))
    times(10, (index) => flow.addRun({ status: "Failed", error, minutesAgo: 10 + index }));
  assert.equal((await server.all("list_flow_runs", "runs", { limit: 250 })).length, 160);
  const growth = server.program.memory.peak - before;
  // Less than the pages' bytes alone. On a busy machine more reads are overdue, and so more are under way.
  assert.ok(growth < 180, `${growth} MiB`);
  t.diagnostic(`The peak grew by ${growth.toFixed(0)} MiB, to ${server.program.memory.peak.toFixed(0)}.`);
});
