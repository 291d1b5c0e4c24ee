import { execFile } from "node:child_process";
import { randomBytes } from "node:crypto";
import { chownSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { freePort } from "../support/http.ts";
import { Program } from "../support/process.ts";
import { tempDir, type Scope } from "../support/scope.ts";
import { eventually } from "../support/wait.ts";

const run = promisify(execFile);

export async function sql(url: string, statement: string): Promise<string> {
  return (await run("psql", ["--no-psqlrc", "-At", "--command", statement, url])).stdout.trim();
}

/** Starts a real PostgreSQL in a temporary folder, and returns its administrator's URL. */
export async function startPostgres(scope: Scope): Promise<string> {
  return (await startStoppablePostgres(scope)).url;
}

/** A PostgreSQL of the test's own, which comes back on the same port and with the same data. */
export async function startStoppablePostgres(scope: Scope) {
  const programs = (await run("pg_config", ["--bindir"])).stdout.trim();
  const data = tempDir(scope);
  // PostgreSQL refuses to run as root.
  const nobody = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : undefined;
  if (nobody) chownSync(data, nobody.uid, nobody.gid);
  const options = { ...nobody, cwd: data };

  const setup = ["--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync", data];
  await run(join(programs, "initdb"), setup, options);
  const port = await freePort();
  const settings = ["-D", data, "-h", "127.0.0.1", "-p", String(port), "-k", "", "-N", "300"];
  const url = `postgres://postgres@127.0.0.1:${port}/postgres`;

  let program: Program;
  async function start(): Promise<void> {
    program = new Program(scope, join(programs, "postgres"), settings, { ...options, killSignal: "SIGQUIT" });
    await eventually(() => sql(url, "SELECT 1"));
  }
  /** The modes are those of `pg_ctl`: after `immediate`, the next start recovers as from a crash. */
  const stop = (mode: "fast" | "immediate") => program.signal(mode === "fast" ? "SIGINT" : "SIGQUIT");

  await start();
  return { url, start, stop };
}

/** An empty database, on the test command's PostgreSQL or else on a new one. */
export async function newDatabase(scope: Scope) {
  const admin = process.env.FLOWDESK_TEST_POSTGRES ?? (await startPostgres(scope));
  const name = `flowdesk_${randomBytes(6).toString("hex")}`;
  await sql(admin, `CREATE DATABASE ${name}`);
  const url = new URL(name, admin).href;
  return {
    url,
    args: ["--database", url],
    /** Changes a setting, and closes the connections that still have the old one. */
    async alter(setting: string): Promise<void> {
      await sql(admin, `ALTER DATABASE ${name} ${setting}`);
      await sql(admin, `SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = '${name}'`);
    },
  };
}
