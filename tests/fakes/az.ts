import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { tempDir, type Scope } from "../support/scope.ts";

/** An Azure CLI on PATH that prints a token which is good for an hour, or fails with a message. */
export function fakeAz(scope: Scope, outcome: { token: string } | { error: string }) {
  const folder = join(tempDir(scope), "Microsoft SDKs");
  mkdirSync(folder);
  const log = join(folder, "calls");
  const expiry = new Date(Date.now() + 3_600_000);
  const answer =
    "token" in outcome
      ? JSON.stringify({
          accessToken: outcome.token,
          expiresOn: expiry.toISOString().replace("T", " ").replace("Z", "000"),
          expires_on: Math.floor(expiry.getTime() / 1000),
          tokenType: "Bearer",
        })
      : `${"WARNING: An extension is out of date.\n".repeat(10)}ERROR: ${outcome.error}`;
  const script = `#!${process.execPath}
    require("node:fs").appendFileSync(${JSON.stringify(log)}, process.argv.slice(2).join(" ") + "\\n");
    console.${"token" in outcome ? "log" : "error"}(${JSON.stringify(answer)});
    process.exitCode = ${"token" in outcome ? 0 : 1};`;
  writeFileSync(join(folder, "az"), script, { mode: 0o755 });
  // On Windows the installer puts a batch file beside that script, which Windows cannot start.
  const batch = ['@echo %*>>"%~dp0calls"', `@type "%~dp0answer"${"token" in outcome ? "" : " >&2\r\n@exit /b 1"}`];
  writeFileSync(join(folder, "az.cmd"), `${batch.join("\r\n")}\r\n`);
  writeFileSync(join(folder, "answer"), `${answer}\r\n`);
  return {
    args: [],
    env: { PATH: folder, WINEPATH: `Z:${folder}`, FLOWDESK_FLOW_TOKEN: undefined },
    calls: () => (existsSync(log) ? readFileSync(log, "utf8").trim().split(/\r?\n/) : []),
  };
}
