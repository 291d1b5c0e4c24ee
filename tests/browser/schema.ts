import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { isSpecType } from "@modelcontextprotocol/client";
import { Ajv2020 } from "ajv/dist/2020.js";
import type { Json } from "../support/data.ts";
import type { Message } from "./hosts/page.ts";

const { $defs } = createRequire(import.meta.url)("@modelcontextprotocol/ext-apps/schema.json");
const ajv = new Ajv2020({ strict: false, validateFormats: false }).addSchema({ $id: "apps", $defs });

/** MCP Apps borrows these from MCP itself. */
const borrowed: Record<string, (message: unknown) => boolean> = {
  "tools/call": isSpecType.CallToolRequest,
  "resources/read": isSpecType.ReadResourceRequest,
  "notifications/message": isSpecType.LoggingMessageNotification,
  ping: isSpecType.PingRequest,
};

/** Checks what a view has sent against the official schemas, and gives the methods that it used. */
export function checkedMethods(messages: Message[]): string[] {
  const methods = new Set<string>();
  for (const { method, params } of messages) {
    if (!method) continue;
    const name = Object.keys($defs).find((name) => ($defs[name] as Json).properties?.method?.const === method);
    const isValid = name
      ? ajv.validate(`apps#/$defs/${name}`, { method, params })
      : borrowed[method]({ method, params });
    assert.ok(isValid, `${method} ${JSON.stringify(params)}: ${ajv.errorsText()}`);
    methods.add(method);
  }
  return [...methods].sort();
}
