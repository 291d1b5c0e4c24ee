// Runs a command with FLOWDESK_TEST_POSTGRES naming a throwaway PostgreSQL.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { startPostgres } from "../fakes/postgres.ts";
import { withScope } from "./scope.ts";

const [command, ...args] = process.argv.slice(2);

await withScope(async (scope) => {
  const env = { ...process.env, FLOWDESK_TEST_POSTGRES: await startPostgres(scope) };
  const [code] = await once(spawn(command, args, { env, stdio: "inherit" }), "exit");
  process.exitCode = code ?? 1;
});
