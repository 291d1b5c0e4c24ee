// A tenant in Dataverse with 10,000 flows and a million runs a day, and a database that has its earlier days.
import { startDataverse } from "../fakes/dataverse.ts";
import { sql, startPostgres } from "../fakes/postgres.ts";
import { times } from "../support/data.ts";
import type { Scope } from "../support/scope.ts";
import { startServer } from "../support/server.ts";
import { until } from "../support/wait.ts";
import { quietly } from "./measure.ts";

const [flowCount, runsADay, dayMs] = [10_000, 1_000_000, 86_400_000];
const runsAMinute = runsADay / 1440;
/** The runs of this time are in the fake, and not yet in the database. */
const unreadMinutes = 70;
/** One run in a hundred fails, always in the same flows. */
const failsEvery = 100;
const triggers = [
  { type: "OpenApiConnectionWebhook" },
  { type: "Recurrence", recurrence: { frequency: "Minute", interval: 15 } },
];

/**
 * Copies the two stored runs, a success and a failure. Reading millions through the fake would take days. The last
 * day's failures count as news, so that an incident has 10,000 of them.
 */
async function storeDays(url: string, days: number, end: number): Promise<void> {
  const [count, start] = [Math.round(days * runsADay), end - days * dayMs];
  await sql(
    url,
    `INSERT INTO history_runs (number, flow, run_id, status, phase, started_ns, ended_ns, failed_at, error_json,
       fields_state, recheck_at, cause_id, cause_json, error_words, noticed_at)
     SELECT (at << 21) + i % 1000000 + 1000000, (SELECT MIN(number) FROM history_flows) + i % ${flowCount},
       '08583' || lpad(i::text, 24, '0') || 'CU07', status, phase, at * 1000000, (at + 2000) * 1000000,
       failed_at * 0 + at + 2000, error_json, fields_state, recheck_at, cause_id, cause_json, error_words,
       failed_at * 0 + ${Date.now() + 300_000}
     FROM generate_series(1::bigint, ${count}) i, LATERAL (SELECT ${start} + i * ${dayMs} / ${runsADay} AS at) times,
       history_runs WHERE (phase = 2) = (i % ${failsEvery} = 0) ORDER BY i;
     UPDATE history_flows SET runs = runs + ${count / flowCount};
     UPDATE history_sweeps SET state_json = (state_json::jsonb ||
       '{"from": ${start}, "settled_until": ${end}, "is_whole": true, "runs_an_hour": ${Math.round(runsADay / 24)}}')::text`,
  );
  await sql(url, "VACUUM ANALYZE");
}

/** Runs go on coming in real time. */
export async function startLargeTenant(scope: Scope, days: number) {
  const [dataverse, url] = [await startDataverse(scope), await startPostgres(scope)];
  const flows = times(flowCount, (index) =>
    dataverse.addFlow(`Flow ${index}`, { definition: { triggers: { Start: triggers[index % 2] }, actions: {} } }),
  );
  dataverse.addRun(flows[0], unreadMinutes);
  dataverse.addFailure(flows[failsEvery - 1], unreadMinutes);
  const first = await startServer(scope, { using: [dataverse], args: ["--database", url], through: quietly });
  const isRead = "SELECT COUNT(*) = 2 AND COUNT(cause_id) = 1 FROM history_runs";
  await until(async () => (await sql(url, isRead)) === "t", 900_000);
  await first.kill();
  await storeDays(url, days, Date.now() - unreadMinutes * 60_000);

  let count = 0;
  const addRun = (minutesAgo: number) => {
    const flow = flows[count++ % flowCount];
    return count % failsEvery ? dataverse.addRun(flow, minutesAgo) : dataverse.addFailure(flow, minutesAgo);
  };
  times(Math.round(unreadMinutes * runsAMinute), (index) => addRun(unreadMinutes - index / runsAMinute));
  const clock = setInterval(() => addRun(0), 60_000 / runsAMinute);
  scope.after(() => clearInterval(clock));
  return { dataverse, flows, url };
}
