// A `Query` for each engine.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import type { Json } from "../support/data.ts";
import type { Query } from "./stage.ts";

async function jsonFrom([command, ...args]: string[]): Promise<Json[]> {
  return JSON.parse((await promisify(execFile)(command, args, { maxBuffer: 2 ** 28 })).stdout);
}

export function queryPostgres(url: string): Query {
  return (select) =>
    jsonFrom(["psql", "--no-psqlrc", "-At", "--command", `SELECT COALESCE(json_agg(r), '[]') FROM (${select}) r`, url]);
}

/** In a process of its own, since the file may be visible only `through` a command. */
export function querySqlite(file: string, through: string[]): Query {
  const script = `
    const [file, select] = process.argv.slice(1);
    const database = new (require("node:sqlite").DatabaseSync)(file, { readOnly: true, timeout: 5000 });
    console.log(JSON.stringify(database.prepare(select).all()));`;
  return (select) => jsonFrom([...through, process.execPath, "--eval", script, file, select]);
}
