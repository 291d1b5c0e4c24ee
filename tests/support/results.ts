// Holds each result that a test receives to what `tools/list` promises.
import assert from "node:assert/strict";
import type { CallToolResult, Client, JsonSchemaType, JsonSchemaValidator } from "@modelcontextprotocol/client";
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/client/validators/ajv";
import { Ajv } from "ajv";
import type { Json } from "./data.ts";

const ajv = new Ajv();
/** One binary serves all the tests of a process, so one list does too. */
const schemas = new Map<string, Json>();

/** The published schemas allow more fields, for later releases. Today's answers must have none. */
function closed(schema: Json): Json {
  if (schema.items) return { ...schema, items: closed(schema.items) };
  if (!schema.properties) return schema;
  const properties = Object.entries(schema.properties).map(([name, property]) => [name, closed(property)]);
  return { ...schema, properties: Object.fromEntries(properties), additionalProperties: false };
}

/** The client's own validator, which compiles a schema only once. Each new client asks for those of all tools. */
export class CachingValidator extends AjvJsonSchemaValidator {
  readonly #compiled = new Map<string, JsonSchemaValidator<Json>>();

  override getValidator<T>(schema: JsonSchemaType): JsonSchemaValidator<T> {
    const key = JSON.stringify(schema);
    const validator = this.#compiled.get(key) ?? super.getValidator<T>(schema);
    this.#compiled.set(key, validator);
    return validator;
  }
}

let learning: Promise<unknown> = Promise.resolve();

/** Calls take turns, so that many at once fetch one list. */
export function learnSchemas(client: Client, tool: string): Promise<void> {
  const learnt = learning.then(async () => {
    if (schemas.has(tool)) return;
    for (const { name, outputSchema } of (await client.listTools()).tools) schemas.set(name, closed(outputSchema));
  });
  learning = learnt.catch(() => {});
  return learnt;
}

export function problemOf(result: CallToolResult): Json {
  return result._meta?.["flowdesk/problem"];
}

export function checkResult(tool: string, result: CallToolResult): void {
  if (result.isError) {
    assert.equal(result.structuredContent, undefined);
    assert.equal(typeof problemOf(result)?.code, "string", `${tool} was refused without a code`);
  } else {
    assert.ok(ajv.validate(schemas.get(tool), result.structuredContent), `${tool}: ${ajv.errorsText()}`);
  }
}
