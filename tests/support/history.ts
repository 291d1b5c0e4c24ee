import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import type { Json } from "./data.ts";
import type { Args, User } from "./user.ts";

/** A reader that is soon done. */
export const eager = ["--watch-interval", "1", "--read-rate", "60000"];
/** No reader, so that every request is a call's. */
export const onDemand = ["--watch-interval", "0"];

export const ids = (runs: { id: string }[]) => runs.map(({ id }) => id);

/** The ids of all runs that a search finds, in their order. */
export async function found(user: User, search: string, args: Args = {}): Promise<string[]> {
  return ids(await user.all("list_flow_runs", "runs", { search, ...args }));
}

/** Looks into the server's SQLite database. Unlike a call, that makes the server read nothing. */
export function inDatabase({ dataDir }: { dataDir: string }, statement: string, file = "flowdesk.db"): Json {
  const database = new DatabaseSync(join(dataDir, file), { timeout: 5000 });
  try {
    return Object.values(database.prepare(statement).get() ?? {})[0];
  } finally {
    database.close();
  }
}

/** The bytes of the database and its log. */
export function databaseFiles({ dataDir }: { dataDir: string }): string {
  const files = readdirSync(dataDir).filter((name) => name.startsWith("flowdesk.db"));
  return files.map((name) => readFileSync(join(dataDir, name), "latin1")).join("");
}
