// The history: health for many flows with a slow service, and answers from many stored runs.
// Arguments are the numbers of stored runs; by default 100000 and 1000000.
import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";
import { failures, outage, startCloud } from "../fakes/cloud/index.ts";
import { times, type Json } from "../support/data.ts";
import type { Scope } from "../support/scope.ts";
import { startServer } from "../support/server.ts";
import { sleep, until } from "../support/wait.ts";
import { compare, inTurn, median, milliseconds, quietly, type Figures } from "./measure.ts";
import { firstInvoice, storeRuns, suppliers } from "./stored-runs.ts";

const flows = 400;
const delayMs = 500;
const week = 7 * 86_400_000;

/** A server that has read an outage of all flows. The service is slow only from the first counts on. */
async function startWithOutage(scope: Scope, size: { flows: number; failuresEach: number }, coldDelayMs = 0) {
  const cloud = await startCloud(scope, { delayMs: coldDelayMs });
  const { failed } = outage(cloud, size);
  const server = await startServer(scope, { using: [cloud], through: quietly });
  const hasCounts = async () => (await server.call("flow_health")).totals.unrecovered === failed.length;
  const coldMs = await milliseconds(() => until(hasCounts, 300_000));
  cloud.options.delayMs = 0;
  await server.loaded("flow_health");
  return { cloud, server, coldMs, file: `${server.dataDir}/flowdesk.db` };
}

async function slowHealth(scope: Scope, flows: number): Promise<Figures> {
  const { cloud, server, coldMs, file } = await startWithOutage(scope, { flows, failuresEach: 5 }, delayMs);
  cloud.options.delayMs = delayMs;
  // Each period is another, so that no answer comes from a cache.
  const complete = (index = 0) =>
    milliseconds(async () => {
      const { totals, causes, incomplete } = await server.call("flow_health", { since: `${1440 + index}m` });
      assert.deepEqual([totals.unrecovered, causes[0].count, incomplete], [flows * 5, flows * 5, undefined]);
    });
  const afterPause = async (minutes: number) => {
    await server.kill();
    using(file, (database) => {
      for (const table of ["history_listings", "history_rights"])
        database.exec(`UPDATE ${table} SET listed_at = listed_at - ${minutes * 60_000}`);
    });
    await server.start();
    return complete();
  };
  return {
    "Counts, with an empty history, ms": coldMs,
    "Complete, warm, ms": median(await inTurn(9, (index) => complete(index + 1))),
    "Peak memory, MiB": server.program.memory.peak,
    "Complete, right after a restart, ms": await afterPause(0),
    "The same, when the rights must be checked again, ms": await afterPause(10),
  };
}

/** Failures of up to 25 days ago, each about an item of its own. One in ten has been resubmitted, and failed again. */
async function backlog(scope: Scope, open: number): Promise<Figures> {
  const cloud = await startCloud(scope);
  for (const flow of times(flows, (index) => cloud.addFlow({ name: `Sync ${index}` }))) {
    for (const ID of times(open / flows, (index) => index)) {
      const minutesAgo = 60 + (ID * 25 * 1440 * flows) / open;
      const failed = flow.addRun({ minutesAgo, body: { ID }, actions: failures.unavailable(ID) });
      flow.addRun({ minutesAgo: minutesAgo - 5, body: { ID: open + ID } });
      if (ID % 10 === 0) flow.resubmit(failed, { status: "Failed" });
    }
  }
  const server = await startServer(scope, { using: [cloud], args: ["--read-rate", "600000"], through: quietly });
  const isRead = async () => {
    const { coverage } = await server.call("list_flow_runs", { limit: 1 });
    return coverage.searched >= 2.1 * open && !(await server.call("flow_health")).incomplete;
  };
  while (!(await isRead())) await sleep(2000);
  cloud.options.delayMs = delayMs;
  const once = async () => {
    const { totals, causes } = await server.call("flow_health");
    assert.deepEqual([totals.open, totals.retryable, causes[0].count], [open, open, open]);
  };
  return { "Health with no arguments, ms": median(await inTurn(9, () => milliseconds(once))) };
}

async function manyRuns(scope: Scope, count: number): Promise<Figures> {
  const { cloud, server, file } = await startWithOutage(scope, { flows, failuresEach: 1 });
  // The service's own runs, with their fields.
  const live = await server.loaded("list_flow_runs", { search: "anything" });
  await server.program.signal("SIGTERM");
  const bytesBefore = using(file, () => statSync(file).size);
  const starts = using(file, (database) => storeRuns(database, count));
  const bytes = statSync(file).size - bytesBefore;
  cloud.options.delayMs = delayMs;
  await server.start();

  const typical = async (tool: string, args: (index: number) => Json, check: (answer: Json, index: number) => void) => {
    const once = async (index: number) => {
      const answer = await server.call(tool, args(index));
      assert.equal(answer.incomplete, undefined);
      check(answer, index);
    };
    return median(await inTurn(9, (index) => milliseconds(() => once(index))));
  };
  const search = (words: (index: number) => string, runs: number) =>
    typical(
      "list_flow_runs",
      (index) => ({ search: words(index) }),
      (answer, index) => {
        assertPage(answer, runs);
        assert.equal(answer.coverage.runs, count + live.coverage.runs);
        for (const word of words(index).split(" ")) assert.match(JSON.stringify(answer.runs), new RegExp(word, "i"));
      },
    );
  const invoice = (index: number) => `${firstInvoice + Math.floor((count * (index + 0.5)) / 9)}`;
  const since = (index: number) => Date.now() - week - index * 60_000;
  const periods = [] as number[];
  let cursor: string | undefined;
  return {
    "Search for a rare word, ms": await search(invoice, 1),
    "Search for a common word, ms": await search((index) => suppliers[index], 20),
    "Search for two common words, ms": await search((index) => `${suppliers[index]} Hamburg`, 20),
    "Search for a beginning of two letters, ms": await search((index) => suppliers[index].slice(0, 2), 20),
    "A page, ms": await typical(
      "list_flow_runs",
      () => ({ cursor }),
      ({ runs, nextCursor }) => {
        assert.equal(runs.length, 20);
        cursor = nextCursor;
      },
    ),
    "A page with `until` up to 11 months ago, ms": await typical(
      "list_flow_runs",
      (index) => ({ until: `${40 * index + 2}d` }),
      ({ runs }) => assert.equal(runs.filter(({ subject }: Json) => subject.startsWith("Invoice")).length, 20),
    ),
    "A week's health, ms": await typical(
      "flow_health",
      (index) => ({ since: new Date((periods[index] = since(index))).toISOString() }),
      ({ totals }, index) => {
        const stored = starts.findIndex((started) => started < periods[index]);
        assert.deepEqual([totals.flows, totals.runs], [flows, stored + live.coverage.runs]);
      },
    ),
    "Peak memory, MiB": server.program.memory.peak,
    "Bytes a run takes": bytes / count,
  };
}

/** A page has all its runs, unless one more would pass 12 kB, less room for the envelope. */
function assertPage(answer: Json, runs: number): void {
  const bytes = (value: Json) => JSON.stringify(value).length;
  const isFull = answer.nextCursor && bytes(answer) + Math.max(...answer.runs.map(bytes)) > 11_400;
  if (isFull) assert.ok(answer.runs.length <= runs && bytes(answer) < 12_000);
  else assert.equal(answer.runs.length, runs);
}

function using<T>(file: string, work: (database: DatabaseSync) => T): T {
  const database = new DatabaseSync(file);
  try {
    database.exec("PRAGMA wal_checkpoint(TRUNCATE)");
    return work(database);
  } finally {
    database.close();
  }
}

const sizes = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [100_000, 1_000_000];
await compare(`\`flow_health\`, ${delayMs} ms upstream`, {
  [`${flows} flows`]: (scope) => slowHealth(scope, flows),
});
await compare(`Open failures in ${flows} flows`, { "20,000": (scope) => backlog(scope, 20_000) });
await compare(
  "Stored runs",
  Object.fromEntries(sizes.map((count) => [count.toLocaleString("en"), (scope) => manyRuns(scope, count)])),
);
