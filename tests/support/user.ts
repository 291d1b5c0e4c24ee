import assert from "node:assert/strict";
import { Client, StreamableHTTPClientTransport, type ClientOptions } from "@modelcontextprotocol/client";
import type { Json } from "./data.ts";
import { isWindows } from "./process.ts";
import { CachingValidator, checkResult, learnSchemas, problemOf } from "./results.ts";
import type { Scope } from "./scope.ts";
import { eventually } from "./wait.ts";

export type Args = Record<string, unknown>;

export interface ToolAnswer {
  isError: boolean;
  text: string;
  data: Json;
  problem: Json;
}

const jsonSchemaValidator = new CachingValidator();

/** Somebody who calls tools through the official MCP client. */
export class User {
  client = new Client({ name: "tests", version: "1" });

  async answer(name: string, args: Args = {}): Promise<ToolAnswer> {
    await learnSchemas(this.client, name);
    const result = await this.client.callTool({ name, arguments: args });
    checkResult(name, result);
    const texts = result.content.map((block) => (block.type === "text" ? block.text : assert.fail(block.type)));
    return {
      isError: result.isError === true,
      text: texts.join("\n"),
      data: result.structuredContent,
      problem: problemOf(result),
    };
  }

  /** The `structuredContent` of a call that must succeed. */
  async call(name: string, args: Args = {}): Promise<Json> {
    const { isError, text, data } = await this.answer(name, args);
    assert.ok(!isError, `${name} failed: ${text}`);
    return data;
  }

  /** The text of a call that must be refused. */
  async refusal(name: string, args: Args = {}): Promise<string> {
    const { isError, text } = await this.answer(name, args);
    assert.ok(isError, `${name} was not refused: ${text}`);
    return text;
  }

  /** Repeats a call until nothing in its answer is still loading. */
  loaded(name: string, args: Args = {}): Promise<Json> {
    return eventually(async () => {
      const data = await this.call(name, args);
      assert.deepEqual(data.incomplete?.filter((omission: Json) => omission.loading) ?? [], []);
      return data;
    }, 180_000);
  }

  /** The items under `field` on all pages. */
  async all(name: string, field: string, args: Args = {}): Promise<Json[]> {
    const items = [];
    let cursor: string | undefined;
    do {
      const page = await this.loaded(name, { ...args, cursor });
      items.push(...page[field]);
      assert.ok(!page.nextCursor || page.nextCursor !== cursor, "the cursor does not advance");
      cursor = page.nextCursor;
    } while (cursor);
    return items;
  }

  async connect(scope: Scope, url: string, { token, ...options }: Connecting = {}): Promise<this> {
    await this.client.close();
    const client = new Client({ name: "tests", version: "1" }, { jsonSchemaValidator, ...options });
    // Wine at times leaves a killed program's connection open, and a client that used it again would hang.
    const headers = { ...(isWindows && { connection: "close" }), ...(token && { authorization: `Bearer ${token}` }) };
    scope.after(() => client.close());
    await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } }));
    this.client = client;
    return this;
  }
}

export interface Connecting extends ClientOptions {
  token?: string;
}
