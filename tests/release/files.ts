// The release under test, which run.sh has made.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { copyFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import type { Json } from "../support/data.ts";
import { tempDir, type Scope } from "../support/scope.ts";

export const run = promisify(execFile);

export function readJson(folder: string, name: string): Json {
  return JSON.parse(readFileSync(join(folder, name), "utf8"));
}

export class Release {
  readonly folder: string;
  readonly names: string[];

  constructor(folder: string) {
    this.folder = folder;
    this.names = readFileSync(join(folder, "SHA256SUMS"), "utf8").match(/\S+$/gm) ?? [];
  }

  get serverJson(): Json {
    return readJson(this.folder, "server.json");
  }

  /** What VS Code reads from the install link. */
  get linkedServer(): Json {
    const link = new URL(readFileSync(join(this.folder, "vscode-install-link.txt"), "utf8"));
    assert.equal(link.protocol + link.pathname, "vscode:mcp/install");
    return JSON.parse(decodeURIComponent(link.search.slice(1)));
  }

  /** Copies the file with this ending out of the checkout. */
  download(scope: Scope, ending: string): string {
    const name = this.names.find((name) => name.endsWith(ending)) ?? assert.fail(`the release has no *${ending}`);
    const path = join(tempDir(scope), name);
    copyFileSync(join(this.folder, name), path);
    return path;
  }

  /** Returns the folder that an archive was unpacked into. */
  async unpack(scope: Scope, ending: ".tar.gz" | ".zip"): Promise<string> {
    const [archive, cwd] = [this.download(scope, ending), tempDir(scope)];
    await (ending === ".zip" ? run("unzip", [archive], { cwd }) : run("tar", ["-xf", archive], { cwd }));
    return cwd;
  }
}

export const release = new Release(process.env.FLOWDESK_RELEASE ?? assert.fail("run this with tests/run.sh release"));
