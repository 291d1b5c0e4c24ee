// Makes a release's files, and prints the folder that holds them. It publishes nothing. See docs/install.md.
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { packArchive } from "./archive.ts";
import { buildBinaries, findBinaries } from "./binaries.ts";
import { packBundle } from "./bundle.ts";
import { writeChecksums } from "./checksums.ts";
import { writeInstallLink } from "./install-link.ts";
import { packNpm } from "./npm-package.ts";
import { type Release, targetFolder } from "./project.ts";
import { writeServerJson } from "./server-json.ts";

const usage = `usage: node packaging/release.ts [OPTIONS]
  --out DIR                Where the files go. Default: target/release-files
  --binaries DIR           Takes DIR/TARGET/flowdesk[.exe], and builds nothing
  --repository OWNER/NAME  The GitHub repository whose release will hold the files
  --npm-name NAME          A name on npm that you hold`;

function makeRelease(scratch: string): string {
  const text = { type: "string" } as const;
  const options = { out: text, binaries: text, repository: text, "npm-name": text, help: { type: "boolean" } } as const;
  const { values } = parseArgs({ options });
  if (values.help) return usage;
  // The workflow passes an empty name when it has none.
  const [repository, npmName] = [values.repository || undefined, values["npm-name"] || undefined];
  if (repository && !/^[a-z\d-]+\/[\w.-]+$/i.test(repository)) throw new Error("--repository must be OWNER/NAME");
  if (npmName && !/^(@[a-z\d][\w.-]*\/)?[a-z\d][\w.-]*$/.test(npmName)) throw new Error("--npm-name is no npm name");

  const binaries = values.binaries ? findBinaries(values.binaries) : buildBinaries();
  const out = resolve(values.out ?? join(targetFolder, "release-files"));
  const release: Release = { binaries, out, scratch, repository, npmName };
  mkdirSync(out, { recursive: true });

  const bundle = packBundle(release);
  writeChecksums(release, [
    ...binaries.map((binary) => packArchive(release, binary)),
    packNpm(release),
    bundle,
    writeServerJson(release, bundle),
    writeInstallLink(release),
  ]);
  return out;
}

const scratch = mkdtempSync(join(tmpdir(), "flowdesk-release-"));
try {
  console.log(makeRelease(scratch));
} catch (error) {
  console.error(`No release was made: ${(error as Error).message}`);
  process.exitCode = 1;
} finally {
  rmSync(scratch, { recursive: true });
}
