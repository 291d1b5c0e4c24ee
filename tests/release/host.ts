// A host on a user's machine, which starts a server over standard input and output.
import { dirname } from "node:path";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { startCloud } from "../fakes/cloud/index.ts";
import { cleanEnv } from "../support/process.ts";
import { tempDir, type Scope } from "../support/scope.ts";
import { User } from "../support/user.ts";
import { prepareMainJob } from "./main-job.ts";

export interface Command {
  command: string;
  args?: string[];
  env?: Record<string, string>;
}

/** A new home with Node.js and a shell, and an npm that is offline. */
export async function userEnv(scope: Scope): Promise<Record<string, string>> {
  return {
    ...(await cleanEnv(scope, tempDir(scope))),
    PATH: `${dirname(process.execPath)}:/bin`,
    npm_config_offline: "true",
    npm_config_update_notifier: "false",
  };
}

export function underWine({ command, args = [], env }: Command): Command {
  const wine = Object.entries(process.env).filter(([name]) => name.startsWith("WINE")) as [string, string][];
  return { command: "/usr/bin/wine", args: [command, ...args], env: { ...env, ...Object.fromEntries(wine) } };
}

export async function withServer<T>(scope: Scope, server: Command, work: (user: User) => Promise<T>): Promise<T> {
  const env = { ...(await userEnv(scope)), ...server.env };
  const transport = new StdioClientTransport({ ...server, env, cwd: tempDir(scope), stderr: "pipe" });
  let log = "";
  transport.stderr?.on("data", (chunk) => (log += chunk));
  const user = new User();
  try {
    await user.client.connect(transport, { timeout: 300_000 });
    return await work(user);
  } catch (cause) {
    throw new Error(`${server.command} logged:\n${log}`, { cause });
  } finally {
    await user.client.close();
  }
}

export const realFlows = { FLOWDESK_SOURCE: "power-automate" };

/** Points the server at a fake cloud. Choosing Power Automate as the source is left to `server`. */
export async function doMainJob(scope: Scope, server: Command): Promise<void> {
  const cloud = await startCloud(scope);
  const env = { ...server.env, ...cloud.env, FLOWDESK_FLOW_API: cloud.origin };
  await withServer(scope, { ...server, env }, prepareMainJob(cloud));
}
