// The entry for the MCP registry.
import { join } from "node:path";
import { sha256 } from "./checksums.ts";
import { description, registryName, type Release, repositoryUrl, sources, version } from "./project.ts";
import { writeJson } from "./staging.ts";

export function writeServerJson(release: Release, bundle: string): string {
  const url = repositoryUrl(release);
  const transport = { type: "stdio" };
  // It has no `version`, which its address gives and some releases of the registry refuse.
  const bundled = {
    registryType: "mcpb",
    identifier: url ? `${url}/releases/download/v${version}/${bundle}` : bundle,
    fileSha256: sha256(join(release.out, bundle)),
    transport,
  };
  const onNpm = {
    registryType: "npm",
    identifier: release.npmName,
    version,
    runtimeHint: "npx",
    transport,
    packageArguments: [{ type: "positional", value: "stdio" }],
    environmentVariables: [
      { name: "FLOWDESK_SOURCE", description: "Where runs come from", choices: sources, default: "demo" },
    ],
  };
  const name = "server.json";
  writeJson(join(release.out, name), {
    $schema: "https://static.modelcontextprotocol.io/schemas/2025-12-11/server.schema.json",
    name: registryName(release),
    title: "Flowdesk",
    description,
    version,
    repository: url && { url, source: "github" },
    packages: release.npmName ? [onNpm, bundled] : [bundled],
  });
  return name;
}
