// Lays out a folder for a packing tool.
import { execFileSync } from "node:child_process";
import { chmodSync, cpSync, mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { NOTICES, notices } from "./notices.ts";
import { type Release, root } from "./project.ts";

/** A new folder with the licences in it. */
export function stage({ scratch }: Release): string {
  const folder = mkdtempSync(join(scratch, "stage-"));
  cpSync(join(root, "LICENSE"), join(folder, "LICENSE"));
  writeFileSync(join(folder, NOTICES), notices());
  return folder;
}

/** Sets the mode anew, since a workflow's artifacts lose it. */
export function copyExecutable(from: string, to: string): void {
  cpSync(from, to, { dereference: true });
  chmodSync(to, 0o755);
}

export function writeJson(path: string, value: object): void {
  writeFileSync(path, `${JSON.stringify(value, null, 2)}\n`);
}

/** The tool's output goes to standard error, which leaves standard output to the script's result. */
export function run(cwd: string, command: string, ...args: string[]): void {
  execFileSync(command, args, { cwd, stdio: ["ignore", process.stderr, process.stderr] });
}
