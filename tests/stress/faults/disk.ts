import { execFileSync, spawnSync } from "node:child_process";
import assert from "node:assert/strict";
import { appendFileSync, rmSync } from "node:fs";
import { Program } from "../../support/process.ts";
import { tempDir, type Scope } from "../../support/scope.ts";

const inOwnNamespace = ["--user", "--map-root-user", "--mount"];

/** Some systems allow no user namespaces. */
export function canMountDisk(): boolean {
  return spawnSync("unshare", [...inOwnNamespace, "mount", "-t", "tmpfs", "tmpfs", "/mnt"]).status === 0;
}

/** A small file system that really runs out of space. It is mounted in a private namespace, and vanishes with it. */
export async function mountDisk(scope: Scope, mebibytes: number) {
  const path = tempDir(scope);
  const script = `mount -t tmpfs -o size=${mebibytes}m tmpfs "$0" && echo mounted && exec cat`;
  const holder = new Program(scope, "unshare", [...inOwnNamespace, "sh", "-c", script, path]);
  await holder.printed(/mounted/);
  // The server is started without a PATH.
  const nsenter = execFileSync("sh", ["-c", "command -v nsenter"], { encoding: "utf8" }).trim();
  const ballast = `/proc/${holder.child.pid}/root${path}/ballast`;
  return {
    /** Only a program that is started `through` this command sees the disk at `path`. */
    path,
    through: [nsenter, `--target=${holder.child.pid}`, "--user", "--mount", "--preserve-credentials"],
    fill(): void {
      assert.throws(() => appendFileSync(ballast, Buffer.alloc(mebibytes * 2 ** 20 + 1)), { code: "ENOSPC" });
    },
    free(): void {
      rmSync(ballast);
    },
  };
}
