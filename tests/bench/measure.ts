import assert from "node:assert/strict";
import { writeFile } from "../support/files.ts";
import { rpcBody } from "../support/http.ts";
import { Program } from "../support/process.ts";
import { withScope, type Scope } from "../support/scope.ts";

/** Logs stay on, but are not read: collecting them would take one of the cores that are measured. */
export const quietly = ["/bin/sh", "-c", 'exec "$@" 2>/dev/null', "sh"];

export function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
}

export async function milliseconds(work: () => Promise<unknown>): Promise<number> {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

export async function inTurn<T>(count: number, work: (index: number) => Promise<T>): Promise<T[]> {
  const results = [];
  for (let index = 0; index < count; index++) results.push(await work(index));
  return results;
}

export function row(...cells: (string | number)[]): void {
  const shown = (cell: string | number) =>
    typeof cell === "string" ? cell : cell.toLocaleString("en", { maximumSignificantDigits: 3 });
  console.log(`| ${cells.map(shown).join(" | ")} |`);
}

export type Figures = Record<string, number>;

/** Prints a table with a column for each size. */
export async function compare(heading: string, sizes: Record<string, (scope: Scope) => Promise<Figures>>) {
  const measures = Object.values(sizes);
  const columns = await inTurn(measures.length, (index) => withScope(measures[index]));
  row(heading, ...Object.keys(sizes));
  for (const name of Object.keys(columns[0])) row(name, ...columns.map((figures) => figures[name]));
  console.log();
}

/** One request, over and over, on 32 connections. */
export function load(
  url: string,
  method: string,
  params: object,
  seconds: number,
): Promise<{ rate: number; p99: number }> {
  const script = `wrk.method = "POST"
    wrk.body = [[${rpcBody(method, params)}]]
    wrk.headers["content-type"] = "application/json"
    wrk.headers["accept"] = "application/json, text/event-stream"
    function done(all, latency)
      print(string.format('{"rate":%f,"p99":%f,"errors":%d}', all.requests / all.duration * 1e6,
        latency:percentile(99) / 1e3, all.errors.status + all.errors.timeout + all.errors.read))
    end`;
  return withScope(async (scope) => {
    const wrk = new Program(scope, "wrk", [
      "-t1",
      "-c32",
      `-d${seconds}`,
      "--timeout=10",
      "-s",
      writeFile(scope, "load.lua", script),
      url,
    ]);
    const { errors, ...figures } = JSON.parse(await wrk.printed(/\{.*\}/));
    assert.equal(errors, 0);
    return figures;
  });
}
