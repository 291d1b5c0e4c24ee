import { spawn, type ChildProcessWithoutNullStreams, type SpawnOptionsWithoutStdio } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { listen } from "./http.ts";
import { repository, tempDir, type Scope } from "./scope.ts";

export const binary = resolve(process.env.FLOWDESK_BIN ?? join(repository, "target/debug/flowdesk"));
/** The Windows binary runs under the Wine that `tests/windows/wine.sh` has set up. */
export const isWindows = binary.endsWith(".exe");
export const commandLine = isWindows ? ["/usr/bin/wine", binary] : [binary];

/** `undefined` removes a variable. */
export type Env = Record<string, string | undefined>;

/** A program whose output is collected, and which ends with its scope at the latest. */
export class Program {
  stdout = "";
  stderr = "";
  readonly child: ChildProcessWithoutNullStreams;
  /** The exit code; null after a signal. */
  readonly exited: Promise<number | null>;

  constructor(scope: Scope, command: string, args: string[], options: SpawnOptionsWithoutStdio = {}) {
    this.child = spawn(command, args, options);
    this.child.stdout.setEncoding("utf8").on("data", (chunk) => (this.stdout += chunk));
    this.child.stderr.setEncoding("utf8").on("data", (chunk) => (this.stderr += chunk));
    this.exited = once(this.child, "close").then(([code]) => code);
    scope.after(() => this.signal(options.killSignal ?? "SIGKILL"));
  }

  get output(): string {
    return this.stdout + this.stderr;
  }

  /** Resident memory in MiB, now, at its highest, and now without the binary's code. Linux only. */
  get memory(): { now: number; peak: number; data: number } {
    const status = readFileSync(`/proc/${this.child.pid}/status`, "utf8");
    const mebibytes = (field: string) => Number(new RegExp(`${field}:\\s+(\\d+)`).exec(status)?.[1]) / 1024;
    return { now: mebibytes("VmRSS"), peak: mebibytes("VmHWM"), data: mebibytes("RssAnon") };
  }

  signal(signal: NodeJS.Signals | number): Promise<number | null> {
    this.child.kill(signal);
    return this.exited;
  }

  /** Asks for an orderly end. Wine turns SIGINT into Ctrl+C. */
  stop(): Promise<number | null> {
    return this.signal(isWindows ? "SIGINT" : "SIGTERM");
  }

  /** Waits for `pattern` on standard output, and returns the match. */
  printed(pattern: RegExp): Promise<string> {
    return new Promise((resolve, reject) => {
      const look = () => {
        const match = pattern.exec(this.stdout);
        if (match) resolve(match[0]);
      };
      this.child.stdout.on("data", look);
      look();
      this.exited.then((code) => reject(new Error(`ended with ${code} before ${pattern}:\n${this.output}`)), reject);
    });
  }
}

export interface Launch {
  /** Default: a new, empty folder. It is also the working and the home directory. */
  dataDir?: string;
  env?: Env;
  /** A command that sets something up and then replaces itself with its arguments. */
  through?: string[];
}

/** Nothing of the developer's reaches the binary: no settings, no Azure CLI, no key store, and no way out over https. */
export async function cleanEnv(scope: Scope, dataDir: string): Promise<Record<string, string>> {
  const deadEnd = await listen(scope, (_, response) => response.writeHead(502).end());
  const wine = Object.entries(process.env).filter(([name]) => isWindows && name.startsWith("WINE"));
  return {
    ...Object.fromEntries(wine),
    LC_ALL: "C.UTF-8",
    HOME: dataDir,
    PATH: dataDir,
    FLOWDESK_DATA_DIR: dataDir,
    FLOWDESK_KEY_STORE: "off",
    DBUS_SESSION_BUS_ADDRESS: `unix:path=${dataDir}/no-bus`,
    HTTPS_PROXY: deadEnd,
  };
}

/** Starts `flowdesk ARGS…` without waiting for it. */
export async function launch(
  scope: Scope,
  args: string[],
  { dataDir = tempDir(scope), env, through = [] }: Launch = {},
) {
  const [command, ...rest] = [...through, ...commandLine, ...args];
  return new Program(scope, command, rest, { cwd: dataDir, env: { ...(await cleanEnv(scope, dataDir)), ...env } });
}

/** Runs `flowdesk ARGS…` to its end. One that is still running after two minutes is killed, and that is an error. */
export async function runCli(scope: Scope, args: string[], options?: Launch) {
  const program = await launch(scope, args, options);
  const timer = setTimeout(() => program.signal("SIGKILL"), 120_000);
  const code = await program.exited.finally(() => clearTimeout(timer));
  if (code === null) throw new Error(`flowdesk ${args.join(" ")} did not end by itself:\n${program.output}`);
  return { code, stdout: program.stdout, stderr: program.stderr, output: program.output };
}
