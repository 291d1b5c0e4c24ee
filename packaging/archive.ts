// One binary with the licences, in the format that its system opens by itself.
import { rmSync } from "node:fs";
import { join } from "node:path";
import type { Binary } from "./binaries.ts";
import { NOTICES } from "./notices.ts";
import { type Release, version } from "./project.ts";
import { copyExecutable, run, stage } from "./staging.ts";

export function packArchive(release: Release, { target, platform, fileName, path }: Binary): string {
  const folder = stage(release);
  copyExecutable(path, join(folder, fileName));
  const name = `flowdesk-${version}-${target}.${platform === "win32" ? "zip" : "tar.gz"}`;
  const archive = join(release.out, name);
  // zip would add to an earlier one.
  rmSync(archive, { force: true });
  if (platform === "win32") run(folder, "zip", "--quiet", archive, fileName, "LICENSE", NOTICES);
  else run(folder, "tar", "--create", "--gzip", "--file", archive, fileName, "LICENSE", NOTICES);
  return name;
}
