// For tests that something does not happen: a control that shows when it would have.
import { startCloud } from "../fakes/cloud/index.ts";
import { eager } from "./history.ts";
import type { Scope } from "./scope.ts";
import { startServer } from "./server.ts";
import { until } from "./wait.ts";

/** Ends when a server that was started later has read a busy flow three times in the background. */
export async function anotherReaderReads(scope: Scope): Promise<void> {
  const cloud = await startCloud(scope);
  const flow = cloud.addFlow({ name: "Control" });
  const server = await startServer(scope, { using: [cloud], args: eager });
  for (let round = 0; round < 3; round++) {
    const before = cloud.requestsTo("content").length;
    flow.addRun({ minutesAgo: 0, body: { ID: round } });
    await until(() => cloud.requestsTo("content").length > before);
  }
  await server.kill();
}
