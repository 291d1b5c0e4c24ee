import { once } from "node:events";
import { createServer, request, type IncomingHttpHeaders, type RequestListener, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import type { Json } from "./data.ts";
import { withScope, type Scope } from "./scope.ts";

export interface Reply {
  status: number;
  headers?: Record<string, string>;
  /** A string is sent as it is, anything else as JSON. */
  body?: unknown;
}

/** Serves on a free loopback port and returns the origin. */
export async function listen(scope: Scope, listener: RequestListener): Promise<string> {
  const server = createServer({ keepAliveTimeout: 600_000 }, listener).listen(0, "127.0.0.1");
  await once(server, "listening");
  scope.after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

export async function freePort(): Promise<number> {
  return Number(new URL(await withScope((scope) => listen(scope, () => {}))).port);
}

export function respond(response: ServerResponse, { status, headers, body = "" }: Reply): void {
  response.writeHead(status, { "content-type": "application/json; charset=utf-8", ...headers });
  response.end(typeof body === "string" ? body : JSON.stringify(body));
}

export interface Answer {
  status: number;
  headers: IncomingHttpHeaders;
  text: string;
  readonly json: Json;
}

export interface Sending {
  method?: string;
  /** Sent without being normalised. */
  path?: string;
  headers?: Record<string, string>;
  body?: string;
  /** `false` opens a connection of its own. */
  agent?: false;
}

/** One request with exactly these headers; `fetch` adds its own and will not set Host. */
export function send(url: string, { body, ...options }: Sending = {}): Promise<Answer> {
  return new Promise((resolve, reject) => {
    request(url, options, (response) =>
      text(response).then(
        (text) =>
          resolve({
            status: response.statusCode!,
            headers: response.headers,
            text,
            get json() {
              return JSON.parse(/^data: ?(\{.*)$/m.exec(text)?.[1] ?? text);
            },
          }),
        reject,
      ),
    )
      .on("error", reject)
      .end(body);
  });
}

export const mcpHeaders = { "content-type": "application/json", accept: "application/json, text/event-stream" };

export function rpcBody(method: string, params?: object): string {
  return JSON.stringify({ jsonrpc: "2.0", id: 1, method, params });
}

/** One JSON-RPC request with no client library in between. */
export function rpc(url: string, method: string, params?: object, headers?: Record<string, string>): Promise<Answer> {
  return send(url, { method: "POST", headers: { ...mcpHeaders, ...headers }, body: rpcBody(method, params) });
}

export function initialize(url: string, headers?: Record<string, string>, version = "2025-03-26"): Promise<Answer> {
  const params = { protocolVersion: version, capabilities: {}, clientInfo: { name: "tests", version: "1" } };
  return rpc(url, "initialize", params, headers);
}
