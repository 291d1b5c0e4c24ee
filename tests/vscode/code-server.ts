// Starts VS Code's server with a new profile, the scripted model's extension, and a workspace that names Flowdesk.
import assert from "node:assert/strict";
import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { buildSync } from "esbuild";
import { Program } from "../support/process.ts";
import { tempDir, type Scope } from "../support/scope.ts";

/** An entry of `.mcp.json`. */
export type McpServer =
  { type: "http"; url: string } | { type: "stdio"; command: string; args: string[]; env: Record<string, string> };

export interface Setup {
  flowdesk: McpServer;
  modelUrl: string;
  /** Takes every request that is not for loopback. */
  proxyUrl: string;
  theme: string;
}

const offline = {
  "telemetry.telemetryLevel": "off",
  "update.mode": "none",
  "extensions.autoCheckUpdates": false,
  "extensions.autoUpdate": false,
  "workbench.enableExperiments": false,
  "chat.plugins.enabled": false,
  "json.schemaDownload.enable": false,
  "remote.autoForwardPorts": false,
};

const undisturbed = {
  "workbench.startupEditor": "none",
  "chat.tips.enabled": false,
};

/** Returns the URL that opens the workspace. */
export async function startCodeServer(scope: Scope, { flowdesk, modelUrl, proxyUrl, theme }: Setup): Promise<string> {
  const installed = process.env.CODE_SERVER ?? assert.fail("start this test with tests/vscode/run.sh");
  // Clean-ups run in the order of their registration, and VS Code must end before its folder goes.
  const running: Program[] = [];
  scope.after(() => Promise.all(running.map((program) => program.signal("SIGTERM"))));
  const home = tempDir(scope);
  const workspace = join(home, "office");
  writeJson(join(home, "data/User/settings.json"), { ...offline, ...undisturbed });
  writeJson(join(workspace, ".vscode/settings.json"), { "workbench.colorTheme": theme });
  writeJson(join(workspace, ".mcp.json"), { mcpServers: { flowdesk } });
  buildExtension(join(home, "extensions/scripted-model"));

  const args = [
    ...["--bind-addr", "127.0.0.1:0", "--auth", "none"],
    ...["--user-data-dir", join(home, "data"), "--extensions-dir", join(home, "extensions")],
    ...["--enable-proposed-api", "flowdesk.scripted-model"],
    ...["--disable-telemetry", "--disable-update-check", "--disable-workspace-trust", "--disable-proxy"],
  ];
  const env = {
    HOME: home,
    TMPDIR: home,
    PATH: process.env.PATH,
    EXTENSIONS_GALLERY: "{}",
    HTTP_PROXY: proxyUrl,
    HTTPS_PROXY: proxyUrl,
    NO_PROXY: "127.0.0.1",
    SCRIPTED_MODEL: modelUrl,
  };
  const program = new Program(scope, process.execPath, [installed, ...args], { cwd: home, env, killSignal: "SIGTERM" });
  running.push(program);
  return `${await program.printed(/http:\/\/127\.0\.0\.1:\d+\//)}?folder=${workspace}`;
}

function writeJson(path: string, value: object): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, JSON.stringify(value));
}

function buildExtension(folder: string): void {
  const source = join(import.meta.dirname, "extension");
  cpSync(join(source, "package.json"), join(folder, "package.json"));
  buildSync({
    entryPoints: [join(source, "main.ts")],
    outfile: join(folder, "main.cjs"),
    bundle: true,
    platform: "node",
    external: ["vscode"],
  });
}
