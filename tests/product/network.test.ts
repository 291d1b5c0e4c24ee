import assert from "node:assert/strict";
import { once } from "node:events";
import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { after, test } from "node:test";
import { failedInvoice, startCloud } from "../fakes/cloud/index.ts";
import { times } from "../support/data.ts";
import { freePort, initialize, mcpHeaders, rpc, send } from "../support/http.ts";
import { launch, runCli } from "../support/process.ts";
import { startServer } from "../support/server.ts";
import { until } from "../support/wait.ts";

const server = await startServer({ after }, { args: ["--allow-origin", "https://*.example.com"] });
const renderer = "https://abc.widget-renderer.usercontent.microsoft.com";
const order = { name: "place_order", arguments: { items: [{ sku: "PAP-A4", qty: 1 }], costCenter: "1000" } };

test("allowed origins are reflected, with MCP's headers", async () => {
  for (const origin of [
    "https://m365.cloud.microsoft",
    "https://a.m365.cloud.microsoft",
    "http://localhost:8080",
    "https://a.example.com",
    renderer,
  ]) {
    const preflight = await send(server.url, {
      method: "OPTIONS",
      headers: { origin, "access-control-request-method": "POST" },
    });
    assert.equal(preflight.headers["access-control-allow-origin"], origin);
    assert.match(preflight.headers["access-control-allow-headers"], /authorization.*mcp-session-id.*last-event-id/);
    const { headers } = await rpc(server.url, "ping", {}, { origin });
    assert.equal(headers["access-control-allow-origin"], origin);
    assert.match(headers["access-control-expose-headers"], /mcp-session-id.*mcp-protocol-version/);
  }
});

test("any other Origin, Host or proxy gets 403, and nothing runs", async () => {
  for (const headers of [
    { origin: "https://other.test" },
    { origin: "null" },
    { origin: "https://m365.cloud.microsoft.other.test" },
    { host: "other.test" },
    { host: "localhost.other.test" },
    { "x-forwarded-for": "203.0.113.1" },
    { forwarded: "host=other.test" },
  ]) {
    const answer = await rpc(server.url, "tools/call", order, headers);
    assert.equal(answer.status, 403, JSON.stringify(headers));
    assert.equal(answer.headers["access-control-allow-origin"], undefined);
  }
  assert.deepEqual((await server.call("list_orders")).orders, []);
});

test("real flows without sign-in are open only to the server's own page and to --allow-origin", async (t) => {
  const real = await startServer(t, {
    using: [await startCloud(t)],
    args: ["--allow-origin", "http://localhost:8080"],
  });
  const { port } = new URL(real.url);
  for (const origin of [
    "http://localhost:8081",
    "http://127.0.0.1:8080",
    `http://localhost:${port}`,
    `https://127.0.0.1:${port}`,
    "https://m365.cloud.microsoft",
    renderer,
  ]) {
    assert.equal((await rpc(real.url, "tools/call", order, { origin })).status, 403, origin);
    assert.equal((await send(`${real.origin}/metrics`, { headers: { origin } })).status, 403, origin);
  }
  const from = (host) => ({ host, origin: `http://${host}` });
  assert.equal((await rpc(real.url, "tools/call", order, from(`other.test:${port}`))).status, 403);
  assert.deepEqual((await real.call("list_orders")).orders, []);
  for (const headers of [{ origin: real.origin }, from(`localhost:${port}`), { origin: "http://localhost:8080" }])
    assert.equal((await rpc(real.url, "ping", {}, headers)).status, 200);
});

test("exposure without sign-in is refused at start", async (t) => {
  for (const [args, env] of [
    [["--listen", "0.0.0.0:0"]],
    [["--public-url", "https://a.test"]],
    [[], { MCP_SERVER_DOMAIN: "a.test" }],
  ]) {
    const { code, stderr } = await runCli(t, args, { env });
    assert.equal(code, 1);
    assert.match(stderr, /needs sign-in/);
  }
  assert.match((await runCli(t, ["--flow-api", "http://flows.test"])).stderr, /only on loopback/);
});

test("--insecure-no-auth makes real flows read-only unless writes are allowed too", async (t) => {
  const cloud = await startCloud(t);
  const { flow, failed } = failedInvoice(cloud);
  const [args, run] = [
    ["--insecure-no-auth", "--public-url", "https://a.test/mcp"],
    { runId: failed.id, flow: flow.id },
  ];
  const exposed = await startServer(t, { using: [cloud], args });
  assert.match(await exposed.refusal("resubmit_flow_run", run), /read-only/);
  assert.equal((await rpc(exposed.url, "ping", {}, { host: "a.test", "x-forwarded-proto": "https" })).status, 200);
  assert.equal((await send(exposed.origin, { headers: { "x-forwarded-host": "a.test" } })).status, 404);
  await (
    await startServer(t, { using: [cloud], args: [...args, "--insecure-allow-writes"] })
  ).call("resubmit_flow_run", run);
  assert.equal(cloud.resubmits.length, 1);
});

test("DEVTUNNEL_PORT sets the port, and both addresses are printed", async (t) => {
  const port = await freePort();
  const program = await launch(t, [], { env: { DEVTUNNEL_PORT: String(port) } });
  await program.printed(new RegExp(`127.0.0.1:${port}/mcp\nPreview: +http://127.0.0.1:${port}/\n`));
  assert.match((await send(`http://127.0.0.1:${port}/`)).headers["content-security-policy"], /frame-ancestors 'none'/);
});

test("a large, deep or broken body is refused by name", async () => {
  for (const [body, headers, status, cause] of [
    ["x".repeat(2 ** 20 + 1), {}, 413, /1 MiB/],
    ["x".repeat(2 ** 21), { "transfer-encoding": "chunked" }, 413, /1 MiB/],
    ["[".repeat(400_000) + "]".repeat(400_000), {}, 400, /recursion limit/],
    ["{", {}, 400, /not usable JSON/],
  ]) {
    const answer = await send(server.url, { method: "POST", headers: { ...mcpHeaders, ...headers }, body });
    assert.equal(answer.status, status);
    assert.match(answer.json.error.message, cause);
  }
});

test("slow clients are cut off while others are served", async () => {
  const sockets = times(50, () => connect(Number(new URL(server.url).port), "127.0.0.1"));
  await Promise.all(sockets.map((socket) => once(socket, "connect")));
  for (const socket of sockets) socket.write("POST /mcp HTTP/1.1\r\nhost: localhost\r\ncontent-length: 99\r\n\r\n{");
  assert.equal((await server.call("list_flow_runs")).runs.length, 20);
  for (const answer of await Promise.all(sockets.map((socket) => text(socket)))) assert.match(answer, /^HTTP\/1.1 408/);
});

test("past 10,000 sessions the idlest makes way", async (t) => {
  const { url } = await startServer(t, { env: { RUST_LOG: "off" } });
  const open = async () => ({ "mcp-session-id": (await initialize(url)).headers["mcp-session-id"] });
  const [busy, idle] = [await open(), await open()];
  for (let round = 0; round < 200; round++) await Promise.all([rpc(url, "ping", {}, busy), ...times(50, open)]);
  assert.equal((await rpc(url, "ping", {}, idle)).status, 404);
  assert.equal((await rpc(url, "ping", {}, busy)).status, 200);
});

test("logs carry request ids, metrics count calls, and shutdown finishes what is under way", async (t) => {
  const cloud = await startCloud(t);
  const { flow, failed } = failedInvoice(cloud);
  const own = await startServer(t, { using: [cloud], args: ["--log-format", "json"] });
  const { headers } = await rpc(own.url, "tools/call", order);
  const line = await until(() => own.program.stderr.split("\n").find((line) => line.includes("tool call")));
  assert.partialDeepStrictEqual(JSON.parse(line), {
    tool: "place_order",
    span: { request_id: headers["x-request-id"] },
  });
  assert.match(
    (await send(`${own.origin}/metrics`)).text,
    /flowdesk_tool_call_seconds_count\{tool="place_order",outcome="ok"\} 1/,
  );

  const held = Promise.withResolvers();
  cloud.fault({ on: "resubmit", until: held.promise });
  const call = own.call("resubmit_flow_run", { runId: failed.id, flow: flow.id });
  await until(() => cloud.requestsTo("resubmit").length);
  const exit = own.program.stop();
  await until(() =>
    send(`${own.origin}/healthz`).then(
      () => false,
      () => true,
    ),
  );
  held.resolve();
  assert.equal((await call).resubmission.outcome, "started");
  assert.equal(await exit, 0);
});
