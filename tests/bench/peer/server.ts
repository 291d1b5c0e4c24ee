// The same table on the official TypeScript SDKs: plain node:http, stateless JSON, everything cached.
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { registerAppResource, registerAppTool, RESOURCE_MIME_TYPE } from "@modelcontextprotocol/ext-apps/server";
import { NodeStreamableHTTPServerTransport } from "@modelcontextprotocol/node";
import { McpServer } from "@modelcontextprotocol/server";
import { z } from "zod";

const [port, fixture] = process.argv.slice(2);
const { html, result } = JSON.parse(readFileSync(fixture, "utf8"));
const uri = "ui://flow-runs/mcp-app.html";
const tool = { inputSchema: z.object({ limit: z.number().optional() }), _meta: { ui: { resourceUri: uri } } };

createServer(async (request, response) => {
  const server = new McpServer({ name: "peer", version: "1" });
  registerAppTool(server, "list_flow_runs", tool, async () => result);
  registerAppResource(server, "table", uri, {}, async () => ({
    contents: [{ uri, mimeType: RESOURCE_MIME_TYPE, text: html }],
  }));
  const transport = new NodeStreamableHTTPServerTransport({ sessionIdGenerator: undefined, enableJsonResponse: true });
  response.on("close", () => void server.close());
  await server.connect(transport);
  await transport.handleRequest(request, response);
}).listen(Number(port), "127.0.0.1");
