// A whole tenant. `dataverse`: 10,000 flows and a million runs a day, on PostgreSQL with two replicas, in real time.
// `classic`: 2,000 flows of which 200 are active, with the default rate for each interval. `teams`: one team's health.
// MINUTES is how long the first is watched, and DAYS how long its history is.
import assert from "node:assert/strict";
import { days, failures, startCloud } from "../fakes/cloud/index.ts";
import { sql } from "../fakes/postgres.ts";
import { startReceiver } from "../fakes/webhook.ts";
import { times } from "../support/data.ts";
import { writeFile } from "../support/files.ts";
import { eager, inDatabase } from "../support/history.ts";
import { send } from "../support/http.ts";
import type { Scope } from "../support/scope.ts";
import { startServer, type Server } from "../support/server.ts";
import { operator } from "../support/teams.ts";
import { sleep, until } from "../support/wait.ts";
import { startLargeTenant } from "./large-tenant.ts";
import { compare, inTurn, median, milliseconds, quietly, type Figures } from "./measure.ts";

const minutes = Number(process.env.MINUTES ?? 30);
const storedDays = Number(process.env.DAYS ?? 7);
const lagOf = async (server: Server) =>
  Number(/^flowdesk_reader_lag_seconds\S* (\S+)/m.exec((await send(`${server.origin}/metrics`)).text)?.[1] ?? 0);
const healthMs = async (server: Server, args = {}) =>
  median(await inTurn(5, () => milliseconds(() => server.call("flow_health", args))));

async function dataverse(scope: Scope): Promise<Figures> {
  const [{ dataverse, flows, url }, receiver] = [await startLargeTenant(scope, storedDays), await startReceiver(scope)];
  const using = [dataverse, receiver.forAlerts, { args: ["--database", url, "--stateless"] }];
  const replicas = await Promise.all(times(2, () => startServer(scope, { using, through: quietly })));
  const stored = async () =>
    (await sql(url, "SELECT COUNT(*), pg_database_size(current_database()) FROM history_runs")).split("|").map(Number);
  const hasNewRuns = `SELECT COUNT(*) FROM history_runs WHERE number > ${Date.now() - 3_600_000}::bigint << 21`;
  const firstMs = await milliseconds(() => until(async () => (await sql(url, hasNewRuns)) !== "0", 900_000));
  // The incident has just taken a day's failures at once. In a real day, the manual's autovacuum follows each hour's.
  const hasIncident = `SELECT COUNT(*) > ${9000 * Math.min(storedDays, 1)} FROM history_runs WHERE incident IS NOT NULL`;
  await until(async () => (await sql(url, hasIncident)) === "t", 900_000);
  await sql(url, "VACUUM history_runs");

  const [[runsBefore, bytesBefore], requestsBefore] = [await stored(), dataverse.requests.length];
  const [lags, memory, health, lists]: number[][] = [[], [], [], []];
  const began = Date.now();
  let alertMs: Promise<number> | undefined;
  for (let minute = 1; minute <= minutes; minute++) {
    // At any point of the reader's round.
    await sleep(began + (minute - Math.random()) * 60_000 - Date.now());
    health.push(await milliseconds(() => replicas[minute % 2].call("flow_health")));
    lists.push(await milliseconds(() => replicas[minute % 2].call("list_flow_runs")));
    await sleep(began + minute * 60_000 - Date.now());
    lags.push(await lagOf(replicas[0]));
    memory.push(Math.max(...replicas.map(({ program }) => program.memory.now)));
    if (minute !== 3) continue;
    Object.assign(dataverse.addFailure(flows[1], 0, "The gateway gave up."), { errorcode: "GatewayTimeout" });
    alertMs = milliseconds(() => until(() => JSON.stringify(receiver.taken()).includes("GatewayTimeout"), 900_000));
  }
  const [[runs, bytes], requests] = [await stored(), dataverse.requests.length];
  return {
    "New runs stored after the start, s": firstMs / 1000,
    "From a failure to its alert, s": (await alertMs!) / 1000,
    "Largest lag, s": Math.max(...lags),
    "Requests a day": ((requests - requestsBefore) * 1440) / minutes,
    "Runs stored a minute": (runs - runsBefore) / minutes,
    "Database, bytes a run": (bytes - bytesBefore) / (runs - runsBefore),
    "Memory of a replica, largest of the first half, MiB": Math.max(...memory.slice(0, minutes / 2)),
    "The same of the second half, MiB": Math.max(...memory.slice(minutes / 2)),
    "Health, median, ms": median(health),
    "Health, slowest, ms": Math.max(...health),
    "A page of runs, median, ms": median(lists),
    "Peak memory, MiB": Math.max(...replicas.map(({ program }) => program.memory.peak)),
  };
}

/** A server that has read 2,000 flows. */
async function filled(scope: Scope) {
  const cloud = await startCloud(scope);
  const flows = times(2000, (index) => cloud.addFlow({ name: `Flow ${index}` }));
  flows.forEach((flow, index) => {
    flow.addRun({ minutesAgo: index < 200 ? 1 : days(2) });
    if (index % 4 === 0) flow.addRun({ minutesAgo: days(3), actions: failures.unavailable() });
  });
  const server = await startServer(scope, { using: [cloud], args: eager, through: quietly });
  const isRead = "SELECT COUNT(*) = 2000 FROM history_flows WHERE setup_json <> '' AND searched = runs";
  await until(() => inDatabase(server, isRead), 900_000);
  await server.kill();
  return { cloud, flows, dataDir: server.dataDir };
}

async function classic(scope: Scope): Promise<Figures> {
  const [{ cloud, flows, dataDir }, receiver, seconds] = [await filled(scope), await startReceiver(scope), 4];
  const args = ["--watch-interval", `${seconds}`, "--read-rate", `${(120 * 60) / seconds}`];
  await startServer(scope, { using: [cloud, receiver.forAlerts], args, dataDir, through: quietly });
  await sleep(10 * seconds * 1000);
  cloud.requests.length = 0;
  const intervals = await inTurn(8, async (index) => {
    const [flow, step] = [flows[1 + 22 * index], `Step_${"ABCDEFGH"[index]}`];
    await sleep(Math.random() * 2 * seconds * 1000);
    flow.addRun({
      minutesAgo: 0,
      actions: [{ name: step, status: "Failed", code: "BadGateway", error: { code: "BadGateway", message: step } }],
    });
    return (
      (await milliseconds(() => until(() => JSON.stringify(receiver.taken()).includes(step), 300_000))) / seconds / 1000
    );
  });
  return {
    "From a failure to its alert, median, intervals": median(intervals),
    "The same, longest": Math.max(...intervals),
    "Trigger checks, % of requests": (100 * cloud.requestsTo("histories").length) / cloud.requests.length,
  };
}

async function teams(scope: Scope): Promise<Figures> {
  const { cloud, flows, dataDir } = await filled(scope);
  const table = ["flow,team", ...flows.map(({ id }, index) => `${id},Team ${Math.floor(index / 200)}`)].join("\n");
  assert.equal(
    (await operator(scope, { dataDir }, cloud)("flows", "import", writeFile(scope, "teams.csv", table))).code,
    0,
  );
  const server = await startServer(scope, { using: [cloud], dataDir, through: quietly });
  assert.partialDeepStrictEqual((await server.loaded("flow_health", { team: "Team 3" })).totals, {
    flows: 200,
    open: 50,
  });
  return {
    "Health of a team with 200, ms": await healthMs(server, { team: "Team 3" }),
    "Of all, ms": await healthMs(server),
  };
}

const parts = { dataverse, classic, teams };
for (const [name, part] of Object.entries(parts)) {
  if (process.argv.length < 3 || process.argv.includes(name)) await compare(name, { Measured: part });
}
