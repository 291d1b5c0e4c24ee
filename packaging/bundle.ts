// The MCP bundle (.mcpb), which a host installs from one file.
import { cpSync } from "node:fs";
import { join } from "node:path";
import type { Binary } from "./binaries.ts";
import { description, keywords, license, type Release, repositoryUrl, root, sources, version } from "./project.ts";
import { copyExecutable, run, stage, writeJson } from "./staging.ts";

// The tests' packages are the repository's only set of Node.js tools.
const mcpb = join(root, "tests/node_modules/.bin/mcpb");

const pathOf = ({ platform, fileName }: Binary): string => `server/${platform}/${fileName}`;

/** Claude Desktop on macOS is reported to unpack every file without its execute bit, so a shell sets that first. */
function startOf(binary: Binary): { command: string; args: string[] } {
  const path = `\${__dirname}/${pathOf(binary)}`;
  if (binary.platform === "win32") return { command: path, args: ["stdio"] };
  return { command: "/bin/sh", args: ["-c", '[ -x "$0" ] || /bin/chmod u+x "$0"; exec "$0" stdio', path] };
}

function manifest(release: Release): object {
  const { binaries } = release;
  return {
    manifest_version: "0.3",
    name: "flowdesk",
    display_name: "Flowdesk",
    version,
    description,
    author: { name: release.repository?.split("/")[0] ?? "Flowdesk" },
    homepage: repositoryUrl(release),
    license,
    keywords,
    icon: "icon.png",
    server: {
      type: "binary",
      entry_point: pathOf(binaries[0]),
      mcp_config: {
        ...startOf(binaries[0]),
        env: { FLOWDESK_SOURCE: "${user_config.source}", FLOWDESK_READ_ONLY: "${user_config.read_only}" },
        platform_overrides: Object.fromEntries(binaries.map((it) => [it.platform, startOf(it)])),
      },
    },
    tools_generated: true,
    compatibility: { platforms: binaries.map(({ platform }) => platform) },
    user_config: {
      source: {
        type: "string",
        title: "Source",
        description: `One of ${sources.join(", ")}; or several, with commas and no spaces. For real flows, run "az login --allow-no-subscriptions" first.`,
        default: "demo",
      },
      read_only: {
        type: "boolean",
        title: "Read only",
        description: "Nothing can be resubmitted, changed or ordered.",
        default: false,
      },
    },
  };
}

export function packBundle(release: Release): string {
  const { binaries, out } = release;
  if (new Set(binaries.map(({ platform }) => platform)).size < binaries.length) {
    throw new Error("a bundle chooses its binary by the operating system alone, so give one for each");
  }
  const folder = stage(release);
  for (const binary of binaries) copyExecutable(binary.path, join(folder, pathOf(binary)));
  cpSync(join(root, "server/assets/color.png"), join(folder, "icon.png"));
  writeJson(join(folder, "manifest.json"), manifest(release));
  const name = `flowdesk-${version}.mcpb`;
  // `pack` validates the manifest first.
  run(folder, mcpb, "pack", ".", join(out, name));
  return name;
}
