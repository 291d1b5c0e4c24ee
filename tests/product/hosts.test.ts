// What particular hosts need: fewer tools, a URI for each build, and no module where none can run.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { defaultEnvironment, outage } from "../fakes/cloud/index.ts";
import { rpc } from "../support/http.ts";
import { startServer } from "../support/server.ts";
import { startTenant } from "../support/tenant.ts";

async function connect(t, url, name = "tests", options = {}) {
  const client = new Client({ name, version: "1" }, options);
  await client.connect(new StreamableHTTPClientTransport(new URL(url)));
  t.after(() => client.close());
  return client;
}

const names = (tools) => tools.map(({ name }) => name).sort();
const listed = async (url) => (await rpc(url, "tools/list")).json.result.tools;
const stateless = { versionNegotiation: { mode: { pin: "2026-07-28" } } };

test("each set shows the model at most ten tools, and the two have all that the app needs", async (t) => {
  const server = await startServer(t);
  const [all, runs, orders] = await Promise.all(["", "/runs", "/orders/"].map((path) => listed(server.url + path)));
  assert.deepEqual(names([...runs, ...orders]), names(all));
  const forModel = (tools) => tools.filter(({ _meta }) => _meta.ui.visibility.includes("model"));
  assert.deepEqual([forModel(runs).length, forModel(orders).length], [10, 6]);
  assert.equal(forModel(all).length, all.length - 1);

  const client = await connect(t, `${server.url}/runs`);
  assert.ok((await client.callTool({ name: "list_flows", arguments: {} })).structuredContent.flows.length);
  await assert.rejects(client.callTool({ name: "list_orders", arguments: {} }), /There is no tool/);
  assert.doesNotMatch(client.getInstructions(), /order_office_supplies/);
  assert.doesNotMatch((await connect(t, `${server.url}/orders`)).getInstructions(), /flow_health/);
});

test("--tools serves one set, and no other under any address", async (t) => {
  const server = await startServer(t, { env: { FLOWDESK_TOOLS: "orders", FLOWDESK_READ_ONLY: "1" } });
  for (const url of [server.url, `${server.url}/orders`])
    assert.deepEqual(names(await listed(url)), ["list_orders", "order_office_supplies", "order_status"]);
  assert.equal((await rpc(`${server.url}/runs`, "tools/list")).status, 404);
});

test("the documented URIs and those of earlier builds give today's widget", async (t) => {
  const client = await connect(t, (await startServer(t)).url, "tests", stateless);
  const read = async (uri) => (await client.readResource({ uri })).contents[0];
  const today = await read((await client.listResources()).resources[0].uri);
  assert.deepEqual(today._meta.ui.availableDisplayModes, ["inline", "fullscreen"]);
  for (const name of ["ui://flow-runs/mcp-app", "ui://widget/flowdesk"]) {
    for (const uri of [`${name}.html`, `${name}.0123456789ab.html`]) {
      const contents = await read(uri);
      assert.ok(contents.uri === uri && contents.text === today.text, uri);
    }
    await assert.rejects(read(`${name}.other.html`), /There is no resource/);
  }
  assert.partialDeepStrictEqual(await client.readResource({ uri: today.uri }), { ttlMs: 0, cacheScope: "private" });
});

test("VS Code is not sent the module that it cannot run", async (t) => {
  const server = await startServer(t);
  const parts = async (name, options?) => {
    const client = await connect(t, server.url, name, options);
    const [{ text }] = (await client.readResource({ uri: "ui://flow-runs/mcp-app.html" })).contents;
    return [text.includes("id=packed-wasm"), text.includes("id=packed-js")];
  };
  assert.deepEqual(await parts("Visual Studio Code - Insiders"), [false, true]);
  assert.deepEqual(await parts("Visual Studio Code", stateless), [false, true]);
  assert.deepEqual(await parts("basic-host"), [true, true]);
});

test("the text of an outage says each error and environment once, and names the flows that are well together", async (t) => {
  const { cloud, server } = await startTenant(t);
  outage(cloud, { flows: 4 });
  for (const name of ["Calm", "Quiet"]) cloud.addFlow({ name }).addRun({ minutesAgo: 900 });
  await server.loaded("flow_health");
  const [health, list] = [(await server.answer("flow_health")).text, (await server.answer("list_flow_runs")).text];
  assert.match(health, /^- No failure counted in "(Calm", "Quiet|Quiet", "Calm)"$/m);
  assert.match(list, /\| Failed \| [\d-]+T[\d:]+Z \| 2s \| error like 1$/m);
  for (const text of [health, list]) {
    assert.equal(text.split("The ERP service is unavailable").length, 2, text);
    assert.equal(text.split(defaultEnvironment).length, 2, text);
  }
});
