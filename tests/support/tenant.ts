import { startCloud, type CloudOptions } from "../fakes/cloud/index.ts";
import type { Run } from "../fakes/cloud/model.ts";
import type { Scope } from "./scope.ts";
import { startServer } from "./server.ts";

/** An empty fake cloud, and a server that reads it. */
export async function startTenant(scope: Scope, options: CloudOptions = {}, args: string[] = []) {
  const cloud = await startCloud(scope, options);
  return { cloud, server: await startServer(scope, { using: [cloud], args }) };
}

/** The arguments that name a run. */
export function named(run: Run) {
  return { runId: run.id, flow: run.flow.id };
}
