// Builds or finds the binaries that a release holds.
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { root, targetFolder } from "./project.ts";
import { run } from "./staging.ts";

export interface Binary {
  target: string;
  /** As Node.js and MCP bundles call them. */
  platform: "win32" | "darwin" | "linux";
  arch: "x64" | "arm64";
  fileName: string;
  path: string;
}

const platforms: Record<string, Binary["platform"] | undefined> = {
  "pc-windows-gnu": "win32",
  "pc-windows-msvc": "win32",
  "apple-darwin": "darwin",
  "unknown-linux-gnu": "linux",
  "unknown-linux-musl": "linux",
};

function binaryIn(folder: string, target: string): Binary {
  const [, cpu, system] = /^(x86_64|aarch64)-(.+)$/.exec(target) ?? [];
  const platform = platforms[system];
  if (!platform) throw new Error(`${target} is not a Rust target for Windows, macOS or Linux on x86_64 or aarch64`);
  const fileName = platform === "win32" ? "flowdesk.exe" : "flowdesk";
  const path = resolve(folder, fileName);
  if (!existsSync(path)) throw new Error(`${path} is missing`);
  return { target, platform, arch: cpu === "x86_64" ? "x64" : "arm64", fileName, path };
}

export function findBinaries(folder: string): Binary[] {
  const binaries = readdirSync(folder).map((target) => binaryIn(join(folder, target), target));
  if (binaries.length === 0) throw new Error(`${folder} holds no TARGET/flowdesk`);
  return binaries;
}

function build(...options: string[]): void {
  run(root, "cargo", "build", "--locked", "--release", ...options);
}

export function buildBinaries(): Binary[] {
  build();
  const host = execFileSync("rustc", ["--print", "host-tuple"], { encoding: "utf8" }).trim();
  const own = binaryIn(join(targetFolder, "release"), host);
  if (spawnSync("x86_64-w64-mingw32-gcc", ["--version"]).status !== 0) {
    console.error("MinGW is not installed, so this release has no binary for Windows.");
    return [own];
  }
  const windows = "x86_64-pc-windows-gnu";
  build("--target", windows);
  return [own, binaryIn(join(targetFolder, windows, "release"), windows)];
}
