// The link that adds Flowdesk to VS Code.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Release, version } from "./project.ts";

export function writeInstallLink({ npmName, out }: Release): string {
  // npx would run a stranger's package under any name that we do not hold.
  const [command, ...args] = npmName ? ["npx", "--yes", `${npmName}@${version}`, "stdio"] : ["flowdesk", "stdio"];
  const server = { name: "flowdesk", type: "stdio", command, args, env: { FLOWDESK_SOURCE: "demo" } };
  const name = "vscode-install-link.txt";
  writeFileSync(join(out, name), `vscode:mcp/install?${encodeURIComponent(JSON.stringify(server))}\n`);
  return name;
}
