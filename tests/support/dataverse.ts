// What the tests of Dataverse share.
import assert from "node:assert/strict";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import type { Json } from "./data.ts";
import type { Server } from "./server.ts";
import { eventually } from "./wait.ts";

export const told = (receiver: Json): string[] =>
  receiver.taken().map(({ type, data }: Json) => `${data.kind} ${type.replace("incident.", "")}`);
export const hasTold = (receiver: Json, ...expected: string[]) =>
  eventually(() => assert.deepEqual(told(receiver), expected));
export const findings = ({ findings }: Json): string[] => findings.map(({ kind, flow }: Json) => `${kind} ${flow}`);
export const every = (interval: number) => ({
  triggers: { Recurrence: { type: "Recurrence", recurrence: { frequency: "Minute", interval } } },
});
export const vault = {
  type: "OpenApiConnection",
  inputs: { host: { apiId: "/apis/shared_keyvault", operationId: "GetSecret" } },
};

/** Stops the server, and makes it seem that it last read so many hours ago. */
export async function pause(server: Server, hours: number): Promise<void> {
  await server.program.stop();
  const database = new DatabaseSync(join(server.dataDir, "flowdesk.db"));
  for (const time of ["from", "settled_until", "read_at", "looked_back_at", "ends_read_at"]) {
    const earlier = `state_json ->> '$.${time}' - ${hours * 3_600_000}`;
    database.exec(`UPDATE history_sweeps SET state_json = json_set(state_json, '$.${time}', ${earlier})`);
  }
  database.close();
}
