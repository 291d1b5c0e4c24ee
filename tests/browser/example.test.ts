import assert from "node:assert/strict";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { after, test } from "node:test";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { listen, respond } from "../support/http.ts";
import { repository } from "../support/scope.ts";
import { User } from "../support/user.ts";
import { engines, openChat, startBrowser } from "./chat.ts";
import { checkedMethods } from "./schema.ts";

const browser = await startBrowser({ after });

/** The example speaks stdio, which a page cannot, so its requests are relayed. */
async function startDice(t) {
  const dice = new User();
  t.after(() => dice.client.close());
  await dice.client.connect(new StdioClientTransport({ command: join(repository, "target/debug/dice-server") }));
  const hello = {
    protocolVersion: "2025-11-25",
    capabilities: dice.client.getServerCapabilities(),
    serverInfo: dice.client.getServerVersion(),
  };
  const headers = { "access-control-allow-origin": "*", "access-control-allow-headers": "*" };
  dice.url = await listen(t, async (request, response) => {
    if (request.method !== "POST") return respond(response, { status: request.method === "GET" ? 405 : 204, headers });
    const { id, method, params } = await json(request);
    if (id === undefined) return respond(response, { status: 202, headers });
    const result = method === "initialize" ? hello : await dice.client.request({ method, params });
    respond(response, { status: 200, headers, body: { jsonrpc: "2.0", id, result } });
  });
  return dice;
}

for (const engine of engines) {
  test(`the example app rolls, and its messages fit the official schemas (${engine})`, async (t) => {
    const chat = await openChat(t, browser, await startDice(t), "roll", { engine });
    await chat.sees(/^Rolled [1-6]$/);
    await chat.click("Roll again", "Roll a marble");
    await chat.sees(/^Rolled [1-6], [1-6]$/);
    await chat.sees("A die needs two sides or more.");
    await chat.click("Check the server");
    await chat.sees("The server has 1 page.");
    assert.deepEqual([await chat.engine(), chat.faults], [engine, []]);
    assert.partialDeepStrictEqual(checkedMethods(await chat.messages()), [
      "notifications/message",
      "ping",
      "resources/read",
      "tools/call",
    ]);
  });
}

test("the example's server lists its tool with both schemas, and names a bad argument's type", async (t) => {
  const { client } = await startDice(t);
  const { tools } = await client.listTools();
  assert.match(tools[0]._meta.ui.resourceUri, /^ui:\/\/dice\/view\.[0-9a-f]{16}\.html$/);
  assert.match(tools[0]._meta["openai/outputTemplate"], /^ui:\/\/dice\/skybridge\.[0-9a-f]{16}\.html$/);
  assert.partialDeepStrictEqual(tools, [
    {
      inputSchema: { properties: { sides: { type: "integer", description: "Six, unless given." } } },
      outputSchema: { required: ["pips"] },
      annotations: { readOnlyHint: true },
    },
  ]);
  const { isError, content } = await client.callTool({ name: "roll", arguments: { sides: "many" } });
  assert.deepEqual([isError, /not valid.*"many"/.test(content[0].text)], [true, true]);
  await assert.rejects(client.callTool({ name: "toss" }), /no tool "toss"/);
});
