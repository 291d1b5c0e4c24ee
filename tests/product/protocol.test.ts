import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import releasedInputs from "../fixtures/released-inputs.json" with { type: "json" };
import { initialize, mcpHeaders, rpc, rpcBody, send } from "../support/http.ts";
import { planReaches } from "../support/plans.ts";
import { cleanEnv, commandLine, Program } from "../support/process.ts";
import { repository, tempDir } from "../support/scope.ts";
import { startServer } from "../support/server.ts";
import { User } from "../support/user.ts";

const server = await startServer({ after });
const { tools } = await server.client.listTools();

test("a bare curl of tools/list is answered as JSON", async () => {
  const headers = { "content-type": "application/json", accept: "*/*" };
  const answer = await send(server.url, { method: "POST", headers, body: rpcBody("tools/list") });
  assert.match(answer.headers["content-type"], /^application\/json/);
  assert.equal(JSON.parse(answer.text).result.tools.length, tools.length);
});

test("a session is opened, streamed, deleted and then unknown", async () => {
  const session = { "mcp-session-id": (await initialize(server.url)).headers["mcp-session-id"] };
  assert.equal((await rpc(server.url, "ping", {}, session)).status, 200);
  const stream = await fetch(server.url, { headers: { ...session, accept: "text/event-stream" } });
  assert.equal(stream.headers.get("content-type"), "text/event-stream");
  assert.equal((await send(server.url, { method: "DELETE", headers: session })).status, 200);
  await stream.text();
  assert.equal((await rpc(server.url, "ping", {}, session)).status, 404);
});

test("a refusal over HTTP has neither a null id nor a code that JSON-RPC reserves for servers", async () => {
  const ended = await rpc(server.url, "ping", {}, { "mcp-session-id": "ended" });
  const broken = await send(server.url, { method: "POST", headers: mcpHeaders, body: "{" });
  assert.deepEqual(
    [ended, broken].map(({ json }) => [Object.keys(json).sort(), json.error.code]),
    [404, -32700].map((code) => [["error", "jsonrpc"], code]),
  );
});

test("--stateless issues no session and offers no stream", async (t) => {
  const { url } = await startServer(t, { args: ["--stateless"] });
  assert.equal((await initialize(url)).headers["mcp-session-id"], undefined);
  assert.equal((await send(url, { headers: mcpHeaders })).status, 405);
});

test("a 2026-07-28 client needs no handshake", async () => {
  const user = await server.as({ versionNegotiation: { mode: { pin: "2026-07-28" } } });
  assert.equal(user.client.getNegotiatedProtocolVersion(), "2026-07-28");
  assert.equal((await user.client.listTools()).tools.length, tools.length);
  assert.equal((await user.call("list_flow_runs")).runs.length, 20);
  assert.equal((await user.client.readResource({ uri: "ui://flow-runs/mcp-app.html" })).contents.length, 1);
});

test("stdio serves the same tools", async (t) => {
  const user = new User();
  t.after(() => user.client.close());
  const env = await cleanEnv(t, tempDir(t));
  const [command, ...args] = [...commandLine, "stdio"];
  await user.client.connect(new StdioClientTransport({ command, args, env, stderr: "ignore" }));
  assert.deepEqual((await user.client.listTools()).tools, tools);
  const { order } = await user.call("place_order", { items: [{ sku: "PAP-A4", qty: 2 }], costCenter: "1000" });
  assert.equal(order.totalCents, 1098);
});

test("schemas stay within what every host accepts", () => {
  const check = (schema, where) => {
    for (const key of Object.keys(schema)) {
      assert.match(key, /^(type|description|properties|required|items|enum|minimum|additionalProperties)$/, where);
    }
    assert.equal(typeof schema.type, "string", where);
    if (schema.type === "array") check(schema.items, where);
    for (const [name, property] of Object.entries(schema.properties ?? {})) check(property, `${where}.${name}`);
  };
  for (const tool of tools) {
    check(tool.inputSchema, tool.name);
    check(tool.outputSchema, `${tool.name}'s output`);
    assert.ok(tool.outputSchema.required.includes("refresh"));
    assert.ok(tool.description.length <= 1024);
  }
  // Our own budgets, for what a model reads and for the whole list; no host states a limit.
  assert.ok(JSON.stringify(tools.map((tool) => [tool.name, tool.description, tool.inputSchema])).length < 26_000);
  assert.ok(JSON.stringify(tools).length < 140_000);
});

test("every tool answers as its output schema says, and its refresh call only reads", async (t) => {
  const server = await startServer(t);
  const called = new Set();
  const call = async (name, args) => {
    const data = await server.loaded(name, args);
    const [, refresh, json] = /^(\w+) (.*)$/.exec(data.refresh);
    assert.ok(tools.find((tool) => tool.name === refresh).annotations.readOnlyHint, name);
    assert.equal((await server.call(refresh, JSON.parse(json))).ignoredArguments, undefined);
    called.add(name);
    return data;
  };
  const latest = async (status) => ({ runId: (await call("list_flow_runs", { status })).runs[0].id });
  await call("get_flow_run", await latest("Failed"));
  const { decision } = await call("mark_failures", { mark: "handled", runIds: [(await latest("Failed")).runId] });
  await call("mark_failures", { mark: "open", decision });
  await call("resubmit_flow_run", await latest("Failed"));
  await call("cancel_flow_run", { runId: (await call("list_flow_runs", { flow: "leave-request" })).runs[0].id });
  await call("set_flow_state", { flow: "sales-report", on: true });
  await call("run_flow", { flow: "exchange-rates", requestId: "once" });
  await call("get_flow", { flow: "sales-report" });
  await call("configure_flow", { flow: "order-sync", subjectField: "customer" });
  const { plan } = await call("plan_resubmission", { flow: "ticket-mail" });
  await call("start_resubmission", { planId: plan.id, expectedCount: plan.count });
  await planReaches(server, plan, { held: plan.count - 1 });
  for (const tool of ["release_resubmission", "stop_resubmission", "resubmission_status"])
    await call(tool, { planId: plan.id });
  const { order } = await call("place_order", { items: [{ sku: "PAP-A4", qty: 1 }], costCenter: "1000" });
  for (const tool of ["order_status", "cancel_order"]) await call(tool, { orderNumber: order.number });
  const again = await call("place_order", { items: [{ sku: "PAP-A4", qty: 1 }], costCenter: "1000" });
  await call("update_order", { orderNumber: again.order.number, status: "Delivered" });
  // It takes a second user, whom the tests of orders have.
  called.add("decide_order");
  for (const { name } of tools.filter(({ name }) => !called.has(name))) await call(name);
});

test("every released tool still takes its arguments, and requires no new one", () => {
  const check = (now, released, where) => {
    assert.equal(now?.type, released.type, where);
    for (const name of now.required ?? []) assert.ok(released.required?.includes(name), `${where}.${name}`);
    for (const choice of released.enum ?? []) assert.ok(now.enum.includes(choice), where);
    assert.ok(released.enum || !now.enum, where);
    if (released.items) check(now.items, released.items, where);
    for (const [name, property] of Object.entries(released.properties ?? {}))
      check(now.properties[name], property, `${where}.${name}`);
  };
  for (const [name, released] of Object.entries(releasedInputs))
    check(tools.find((tool) => tool.name === name)?.inputSchema, released, name);
});

test("/mcp/ is /mcp, with the same guards", async () => {
  const url = `${server.url}/`;
  assert.equal((await rpc(url, "tools/list")).json.result.tools.length, tools.length);
  assert.ok((await initialize(url)).headers["mcp-session-id"]);
  assert.equal((await rpc(url, "tools/list", {}, { origin: "https://other.example" })).status, 403);
});

test("an unknown tool is a protocol error", async () => {
  const { error } = (await rpc(server.url, "tools/call", { name: "nothing" })).json;
  assert.deepEqual(error, { code: -32602, message: 'There is no tool "nothing".' });
});

test("tools name the widget in each dialect, and deciding is app-only", async () => {
  const [stamp] = /[0-9a-f]{64}/.exec((await send(`${server.origin}/widgets/flowdesk.html`)).text);
  for (const { name, _meta: meta } of tools.filter(({ name }) => !["list_environments", "list_flows"].includes(name))) {
    assert.equal(meta.ui.resourceUri, `ui://flow-runs/mcp-app.${stamp.slice(0, 12)}.html`);
    assert.equal(meta["ui/resourceUri"], meta.ui.resourceUri);
    assert.deepEqual(meta.ui.visibility, name === "decide_order" ? ["app"] : ["model", "app"]);
  }
  const { resources } = await server.client.listResources();
  assert.deepEqual(
    resources.map(({ mimeType }) => mimeType),
    ["text/html;profile=mcp-app", "text/html+skybridge"],
  );
  assert.equal(resources[1].uri, tools[0]._meta["openai/outputTemplate"]);
  for (const { uri, mimeType, _meta } of resources) {
    const [contents] = (await server.client.readResource({ uri })).contents;
    assert.partialDeepStrictEqual(contents, { uri, mimeType, _meta });
    assert.equal(contents.text, (await send(`${server.origin}/widgets/flowdesk.html`)).text);
  }
  assert.ok(server.client.getServerCapabilities().extensions["io.modelcontextprotocol/ui"]);
  assert.equal((await send(server.origin, { path: "/widgets/../../Cargo.toml" })).status, 404);
});

test("--read-only neither lists nor runs what writes", async (t) => {
  const readOnly = await startServer(t, { env: { FLOWDESK_READ_ONLY: "1" } });
  const names = (list) => list.map(({ name }) => name);
  assert.deepEqual(
    names((await readOnly.client.listTools()).tools),
    names(tools.filter((tool) => tool.annotations.readOnlyHint)),
  );
  const refused = await readOnly.answer("place_order", { items: [{ sku: "PAP-A4", qty: 1 }], costCenter: "1000" });
  assert.match(refused.text, /read-only/);
  assert.deepEqual(refused.problem, { code: "readOnly" });
  assert.deepEqual((await readOnly.call("list_orders")).orders, []);
});

test("default answers are small, and their text holds every id", async () => {
  for (const [tool, field, id] of [
    ["list_flow_runs", "runs", "id"],
    ["flow_health", "causes", "id"],
    ["plan_resubmission", "outcomes", "runId"],
    ["order_office_supplies", "catalog", "sku"],
    ["list_environments", "environments", "id"],
  ]) {
    const { text, data } = await server.answer(tool);
    assert.ok(Buffer.byteLength(text) < 12_000 && Buffer.byteLength(JSON.stringify(data)) < 12_000, tool);
    assert.ok(data[field].length > 0 && data[field].length <= 25, tool);
    for (const item of data[field]) assert.ok(text.includes(item[id]), tool);
  }
});

const conformance = join(repository, "tests/node_modules/.bin/conformance");
for (const scenario of [
  "server-initialize",
  "ping",
  "tools-list",
  "resources-list",
  "server-sse-multiple-streams",
  "dns-rebinding-protection",
]) {
  test(`conformance: ${scenario}`, async (t) => {
    const suite = new Program(t, conformance, ["server", "--url", server.url, "--scenario", scenario], {
      cwd: tempDir(t),
    });
    assert.equal(await suite.exited, 0, suite.output);
    assert.match(suite.output, /Passed: [1-9]\d*\/\d+, 0 failed/);
  });
}
