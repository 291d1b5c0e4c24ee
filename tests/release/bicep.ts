// Microsoft's Bicep, on a copy of the Azure template. It is told to fetch nothing.
import assert from "node:assert/strict";
import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Json } from "../support/data.ts";
import { repository, tempDir, type Scope } from "../support/scope.ts";
import { readJson, run } from "./files.ts";

async function bicep(scope: Scope, command: string, file: string, more: Record<string, string> = {}): Promise<Json> {
  const cwd = tempDir(scope);
  cpSync(join(repository, "deploy/azure"), cwd, { recursive: true });
  for (const [name, content] of Object.entries(more)) writeFileSync(join(cwd, name), content);
  const { stderr } = await run("bicep", [command, "--no-restore", file, "--outfile", "out.json"], { cwd });
  // An unknown property or version of a resource is only a warning, as is what the linter finds.
  assert.equal(stderr, "");
  return readJson(cwd, "out.json");
}

export function compileTemplate(scope: Scope): Promise<Json> {
  return bicep(scope, "build", "main.bicep");
}

/** Calls a function of settings.bicep. */
export async function evaluate(scope: Scope, name: string, ...args: unknown[]): Promise<Json> {
  const values = args.map((_, index) => `loadJsonContent('args.json')[${index}]`);
  const { parameters } = await bicep(scope, "build-params", "call.bicepparam", {
    "args.json": JSON.stringify(args),
    "call.bicep": "param result object\noutput result object = result",
    "call.bicepparam": `using 'call.bicep'
      import { ${name} } from 'settings.bicep'
      param result = { value: ${name}(${values.join(", ")}) }`,
  });
  return parameters.result.value.value;
}
