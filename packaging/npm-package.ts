// The npm package. It holds every binary, so that installing it runs no script and downloads nothing else.
import { cpSync } from "node:fs";
import { join } from "node:path";
import { description, keywords, license, registryName, type Release, repositoryUrl, version } from "./project.ts";
import { copyExecutable, run, stage, writeJson } from "./staging.ts";

export function packNpm(release: Release): string {
  const folder = stage(release);
  cpSync(join(import.meta.dirname, "npm"), folder, { recursive: true });
  for (const { platform, arch, fileName, path } of release.binaries) {
    copyExecutable(path, join(folder, "binaries", `${platform}-${arch}`, fileName));
  }
  const name = release.npmName ?? "flowdesk";
  writeJson(join(folder, "package.json"), {
    name,
    // npm refuses to publish a private package, and the default name is not ours.
    private: !release.npmName,
    version,
    description,
    license,
    keywords,
    repository: repositoryUrl(release),
    // The MCP registry's proof that the package and server.json have one owner.
    mcpName: registryName(release),
    type: "module",
    bin: { flowdesk: "launcher.js" },
    engines: { node: ">=18" },
  });
  run(folder, "npm", "pack", "--loglevel=warn", "--pack-destination", release.out);
  return `${name.replace("@", "").replace("/", "-")}-${version}.tgz`;
}
