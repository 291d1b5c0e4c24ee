#!/usr/bin/env node
// The npm package's command. It starts this platform's binary, and ends as that does.
import { spawn } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

// `process` is not imported: that would open the standard streams, which are the binary's alone.
const isWindows = process.platform === "win32";

/**
 * @param {string} message
 * @returns {never}
 */
function fail(message) {
  console.error(`flowdesk: ${message}`);
  process.exit(1);
}

/** @returns {string} */
function findBinary() {
  const folder = fileURLToPath(new URL("binaries", import.meta.url));
  const held = readdirSync(folder);
  const own = `${process.platform}-${process.arch}`;
  // Windows on Arm runs x64 programs.
  const usable = [own, own.replace("win32-arm64", "win32-x64")].find((platform) => held.includes(platform));
  if (!usable) fail(`this package has no binary for ${own}, only for ${held.join(", ")}. Build one from the source.`);
  return join(folder, usable, isWindows ? "flowdesk.exe" : "flowdesk");
}

const binary = findBinary();
const child = spawn(binary, process.argv.slice(2), { stdio: "inherit" });

for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM", "SIGHUP"])) {
  // On Windows the console tells the child itself, and `kill` would cut its shutdown short.
  process.on(signal, () => isWindows || child.kill(signal));
}

child.on("error", (error) => fail(`cannot start ${binary}: ${error.message}`));
child.on("exit", (code, signal) => {
  if (!signal) process.exit(code);
  process.removeAllListeners(signal);
  process.exitCode = 1; // if it is a signal that Node.js ignores
  process.kill(process.pid, signal);
});
