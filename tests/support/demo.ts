import { cpSync, rmSync } from "node:fs";
import { inDatabase } from "./history.ts";
import { tempDir, withScope, type Scope } from "./scope.ts";
import { startServer, type Server, type ServerOptions } from "./server.ts";
import { until } from "./wait.ts";

let readDemo: Promise<string> | undefined;

async function read(scope: Scope): Promise<string> {
  const dataDir = tempDir({ after() {} });
  process.on("exit", () => rmSync(dataDir, { recursive: true, force: true }));
  const server = await startServer(scope, { dataDir, readsDemo: true });
  const isDone = `SELECT COUNT(*) > 3000 AND NOT EXISTS (SELECT 1 FROM history_visits WHERE kind = 'backlog')
    FROM history_runs`;
  await until(() => inDatabase(server, isDone, "demo.db"), 300_000);
  await server.program.stop();
  return dataDir;
}

/** A server on its own copy of a demo that has been read to its end, once for each test file. */
export async function startDemo(scope: Scope, options: ServerOptions = {}): Promise<Server> {
  const dataDir = tempDir(scope);
  cpSync(await (readDemo ??= withScope(read)), dataDir, { recursive: true });
  return startServer(scope, { ...options, dataDir, readsDemo: true });
}
