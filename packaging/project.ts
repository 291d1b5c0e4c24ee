// What every file of a release says about Flowdesk.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import type { Binary } from "./binaries.ts";

export interface Release {
  binaries: Binary[];
  out: string;
  /** A folder that is deleted afterwards. */
  scratch: string;
  /** OWNER/NAME on GitHub. */
  repository?: string;
  npmName?: string;
}

interface Workspace {
  packages: { name: string; version: string; license: string; keywords: string[] }[];
  target_directory: string;
}

export const root = join(import.meta.dirname, "..");

const workspace: Workspace = JSON.parse(
  execFileSync("cargo", ["metadata", "--format-version=1", "--no-deps"], { cwd: root, encoding: "utf8" }),
);

export const targetFolder = workspace.target_directory;
export const { version, license, keywords } = workspace.packages.find(({ name }) => name === "flowdesk")!;

/** The MCP registry takes 100 characters, fewer than the crate's description has. */
export const description = "See, explain and resubmit Power Automate and Logic Apps runs, and order office supplies";

export const sources = ["demo", "power-automate", "logic-apps"];

/** The MCP registry gives each GitHub owner a namespace. It grants `localhost` to nobody. */
export function registryName({ repository }: Release): string {
  return `${repository ? `io.github.${repository.split("/")[0]}` : "localhost"}/flowdesk`;
}

export function repositoryUrl({ repository }: Release): string | undefined {
  return repository && `https://github.com/${repository}`;
}
