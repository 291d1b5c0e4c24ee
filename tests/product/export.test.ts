// `flowdesk runs export`.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { parse } from "csv-parse/sync";
import { failures, startCloud, triggers } from "../fakes/cloud/index.ts";
import { minutesAgo, times, type Json } from "../support/data.ts";
import { runCli } from "../support/process.ts";
import { tempDir } from "../support/scope.ts";
import { startTenant } from "../support/tenant.ts";

const day = 24 * 60;

async function exported(t, cloud, args: string[] = [], { dataDir = undefined, env = cloud.env }: Json = {}) {
  const done = await runCli(t, ["runs", "export", ...cloud.args, ...args], { dataDir, env });
  const delimiter = args.includes("semicolon") ? ";" : ",";
  const rows: Json[] = parse(done.stdout, { bom: true, columns: true, delimiter });
  return { ...done, rows, ids: rows.map(({ runId }) => runId) };
}

test("a row has the run's item and cause, with users' text as text and no secret", async (t) => {
  const { cloud, server } = await startTenant(t);
  const body = { Title: '=HYPERLINK("x"), Größe 2', password: "HushHush", link: "https://a.test/f?sig=HushHush" };
  const run = cloud.addFlow({ name: "@Invoices" }).addRun({ body, actions: failures.missingApprover() });
  await server.loaded("flow_health");
  for (const [args, seconds] of [
    [[], "2.700"],
    [["--separator", "semicolon"], "2,700"],
  ] as [string[], string][]) {
    const { stdout, output, rows } = await exported(t, cloud, args, { dataDir: server.dataDir });
    assert.match(stdout, /^\uFEFFrunId.*\r\n/);
    assert.partialDeepStrictEqual(rows, [
      {
        runId: run.id,
        flow: "'@Invoices",
        status: "Failed",
        seconds,
        subject: `'${body.Title}`,
        error: "BadRequest: 'approverEmail' is required",
      },
    ]);
    assert.deepEqual(JSON.parse(rows[0].fields), { Title: body.Title });
    assert.doesNotMatch(output, /Hush|Secret|secret/);
  }
});

test("--out writes what standard output would have had, or says why it cannot", async (t) => {
  const { cloud, server } = await startTenant(t);
  const run = cloud.addFlow({ name: "Größe prüfen" }).addRun({ actions: failures.missingApprover() });
  await server.loaded("list_flow_runs");
  await server.call("resubmit_flow_run", { runId: run.id });
  for (const what of ["runs", "activity"]) {
    const folder = tempDir(t);
    const to = (...args) =>
      runCli(t, [what, "export", ...cloud.args, ...args], { dataDir: server.dataDir, env: cloud.env });
    const written = await to("--out", join(folder, "Läufe.csv"));
    assert.deepEqual([written.code, written.stdout], [0, ""]);
    const csv = readFileSync(join(folder, "Läufe.csv"), "utf8");
    assert.match(csv, /Größe prüfen/);
    assert.equal(csv, (await to()).stdout);
    assert.match((await to("--out", join(folder, "runs.XLSX"))).stderr, /is CSV, not a workbook/);
    assert.match((await to("--out", join(folder, "missing", "runs.csv"))).stderr, /cannot write .*runs\.csv/);
    assert.deepEqual(readdirSync(folder), ["Läufe.csv"]);
  }
});

test("all environments come in one list, newest first, over many pages and within the period", async (t) => {
  const cloud = await startCloud(t);
  const environment = "0b5c3a1e-77aa-4f0e-9d55-3c1f0e2d4b6a";
  cloud.environments.set(environment, "Sandbox");
  const flows = [cloud.addFlow({ name: "One" }), cloud.addFlow({ name: "Two", environment })];
  const ids = times(1200, (index) => flows[index % 2].addRun({ minutesAgo: 10 * index + 5, triggerOutputs: null }).id);
  assert.deepEqual((await exported(t, cloud)).ids, ids);

  const period = await exported(t, cloud, ["--since", "10h", "--until", minutesAgo(100)]);
  assert.deepEqual(period.ids, ids.slice(10, 60));
  assert.match(period.stderr, /Exported 50 runs\.\n$/);
  assert.deepEqual((await exported(t, cloud, ["--since", "40m", "--environment", "Sandbox"])).ids, [ids[1], ids[3]]);
});

test("a forgotten run is exported, but only to an account that may read its flow's runs", async (t) => {
  const { cloud, server } = await startTenant(t);
  const flows = [{ users: ["owner"] }, { runReaders: ["owner"] }, {}].map((rights, index) =>
    cloud.addFlow({ name: `Flow ${index}`, ...rights }),
  );
  const runs = flows.map((flow, index) => flow.addRun({ minutesAgo: 20 * day + index, body: triggers.invoice(index) }));
  await server.loaded("list_flow_runs", { search: "Fabrikam" });
  await server.kill();
  for (const flow of flows) flow.forget(10);

  const own = await exported(t, cloud, [], { dataDir: server.dataDir });
  assert.deepEqual(
    own.rows.map(({ subject }) => subject),
    times(3, (index) => `Invoice ${index}, Fabrikam`),
  );
  cloud.users.set("guest-token", "guest");
  const guest = await exported(t, cloud, [], { dataDir: server.dataDir, env: { FLOWDESK_FLOW_TOKEN: "guest-token" } });
  assert.deepEqual(guest.ids, [runs[2].id]);
  assert.match(guest.stderr, /Incomplete: "Flow 1"/);
  const stranger = await exported(t, cloud, [], { dataDir: server.dataDir, env: { FLOWDESK_FLOW_TOKEN: "stale" } });
  assert.deepEqual([stranger.code, stranger.stdout], [1, ""]);
  assert.match(stranger.stderr, /did not accept the token/);
});

test("an empty or short history is said, and a bad period is refused", async (t) => {
  const cloud = await startCloud(t);
  cloud.addFlow({ name: "Idle" });
  const empty = await exported(t, cloud, ["--since", "90d"]);
  assert.deepEqual([empty.code, empty.rows], [0, []]);
  assert.match(empty.stderr, /has no runs of this period.*\n.*whole only from/);
  for (const [args, cause] of [
    [["--since", "July"], /since must be a time/],
    [["--since", "1d", "--until", "2d"], /must be earlier/],
  ] as [string[], RegExp][]) {
    const { code, stdout, stderr } = await exported(t, cloud, args);
    assert.deepEqual([code, stdout], [1, ""]);
    assert.match(stderr, cause);
  }
});
