// Marks, superseded failures, what a plan says before it is confirmed, and who did what.
import assert from "node:assert/strict";
import { test } from "node:test";
import { parse } from "csv-parse/sync";
import { around, connector, failures, scheduled, startCloud, succeeded, triggers } from "../fakes/cloud/index.ts";
import { startIssuer } from "../fakes/issuer/index.ts";
import { newDatabase } from "../fakes/postgres.ts";
import { minutesAgo, times, type Json } from "../support/data.ts";
import { ids, onDemand } from "../support/history.ts";
import { makePlan, planReaches, reasons, sent, start, unhurried } from "../support/plans.ts";
import { runCli } from "../support/process.ts";
import { startServer } from "../support/server.ts";
import { named, startTenant } from "../support/tenant.ts";

const args = [...onDemand, ...unhurried];

function invoices(cloud, count, spec = {}) {
  const flow = cloud.addFlow({ name: "Invoices", ...spec });
  const fail = (index) => ({ body: triggers.invoice(4711 + index), actions: failures.unavailable(index) });
  return { flow, runs: times(count, (index) => flow.addRun({ minutesAgo: 200 - index, ...fail(index) })) };
}

for (const engine of ["SQLite", "PostgreSQL"]) {
  const startOn = async (t) => {
    const cloud = await startCloud(t);
    const using = engine === "SQLite" ? [cloud] : [cloud, await newDatabase(t)];
    return { cloud, server: await startServer(t, { using, args }) };
  };

  test(`a handled run is never sent, also by an earlier plan or through its chain (${engine})`, async (t) => {
    const { cloud, server } = await startOn(t);
    const { flow, runs } = invoices(cloud, 3);
    const again = flow.resubmit(runs[1], { status: "Failed" });
    const plan = await makePlan(server);
    const mark = { mark: "handled", runIds: ids(runs.slice(0, 2)), note: "Booked by hand" };
    const { marked, decision } = await server.call("mark_failures", mark);
    assert.deepEqual([marked, (await server.call("mark_failures", mark)).marked], [2, 0]);
    await server.restart();

    const health = await server.loaded("flow_health");
    assert.partialDeepStrictEqual(health.totals, { failed: 3, unrecovered: 1, handled: 2, resubmittable: 1 });
    const handled = { by: "local user", note: "Booked by hand" };
    assert.partialDeepStrictEqual((await server.call("get_flow_run", named(again))).run, { handled });
    assert.equal((await server.answer("resubmit_flow_run", named(again))).problem.code, "handled");
    await start(server, plan);
    const { outcomes } = await planReaches(server, plan, { state: "done", accepted: 1, refused: 2 });
    assert.partialDeepStrictEqual(outcomes[0], { subject: "Invoice 4711, Fabrikam", code: "handled" });
    assert.deepEqual(sent(cloud), [runs[2].id]);

    await server.call("mark_failures", { mark: "open", decision });
    assert.equal((await makePlan(server)).count, 2);
    const story = await server.all("list_activity", "activity", { search: "4711" });
    assert.deepEqual(
      story.map(({ what, note }) => [what, note]),
      [
        ["reopened", undefined],
        ["handled", "Booked by hand"],
      ],
    );
    const all = (await server.all("list_activity", "activity")).map(({ what }) => what);
    assert.partialDeepStrictEqual(all, ["reopened", "planDone", "resubmitted", "planStarted", "handled"]);
  });

  test(`a failure whose item succeeded later is left out unless asked for (${engine})`, async (t) => {
    const { cloud, server } = await startOn(t);
    const { flow, runs } = invoices(cloud, 4);
    const later = flow.addRun({ minutesAgo: 100, body: triggers.invoice(4711) });
    flow.addRun({ minutesAgo: 300, body: triggers.invoice(4712) });
    cloud.addFlow({ name: "Other" }).addRun({ minutesAgo: 100, body: triggers.invoice(4713) });

    const report = await server.loaded("plan_resubmission");
    assert.deepEqual([report.plan.count, reasons(report.skippedReasons)], [3, { superseded: 1 }]);
    const health = await server.loaded("flow_health");
    assert.deepEqual([health.totals.resubmittable, reasons(health.leftOut)], [3, { superseded: 1 }]);
    const listed = await server.all("list_flow_runs", "runs", { status: "Failed" });
    assert.deepEqual(
      listed.map(({ supersededBy }) => supersededBy),
      [undefined, undefined, undefined, later.id],
    );
    for (const asked of [{ runIds: [runs[0].id] }, { fromPlan: report.plan.id, includeSuperseded: true }]) {
      const { outcomes } = await server.loaded("plan_resubmission", asked);
      assert.partialDeepStrictEqual(outcomes[0], { runId: runs[0].id, supersededBy: later.id });
    }

    flow.addRun({ minutesAgo: 0, body: triggers.invoice(4714) });
    await server.call("configure_flow", { flow: flow.id, keyField: "Vendor" });
    await server.call("set_flow_state", { flow: flow.id, on: true });
    assert.equal((await server.loaded("flow_health")).totals.resubmittable, 0);
    await server.call("configure_flow", { flow: flow.id, keyField: "" });
    await start(server, report.plan);
    assert.equal((await planReaches(server, report.plan, { state: "done" })).outcomes[2].code, "superseded");
    assert.deepEqual(sent(cloud), ids(runs.slice(1, 3)).sort());
  });
}

test("a plan's own success supersedes none of its runs that share a subject", async (t) => {
  const { cloud, server } = await startTenant(t, {}, args);
  const flow = cloud.addFlow({ name: "Reports" });
  times(3, (index) =>
    flow.addRun({ minutesAgo: 90 - index, body: { Title: "Report" }, actions: failures.unavailable() }),
  );
  await server.call("resubmit_flow_run", named(flow.runs[2]));
  await server.loaded("list_flow_runs");
  const plan = await makePlan(server);
  await start(server, plan);
  await planReaches(server, plan, { state: "done", accepted: 2 });
});

test("a plan names its place, causes and repeated steps, and narrows by advice, search and exclude", async (t) => {
  const { cloud, server } = await startTenant(t, {}, args);
  const call = (operationId) => ({ type: "OpenApiConnection", inputs: { host: { operationId } } });
  const definition = {
    actions: { Send_receipt: call("SendEmailV2"), Get_item: call("GetItem"), Join: { type: "Join" } },
  };
  const { flow, runs } = invoices(cloud, 3, { definition, properties: { lastModifiedTime: minutesAgo(10) } });
  const broken = cloud.addFlow({ name: "Approvals", definition });
  const steps = [succeeded("Join"), ...around(connector("Approve", 400, "BadRequest", "No approver"))];
  times(2, (index) => broken.addRun({ minutesAgo: 50 + index, actions: steps }));
  assert.partialDeepStrictEqual((await server.loaded("flow_health")).totals, { resubmittable: 5, retryable: 3 });

  const retry = await server.loaded("plan_resubmission", { advice: "retry" });
  assert.partialDeepStrictEqual(retry, {
    plan: { count: 3 },
    scope: { environmentName: "Contoso (default)" },
    causes: [{ action: "Post_to_ERP", advice: "retry", count: 3 }],
    flows: [{ name: "Invoices", editedSince: true }],
    skippedReasons: [{ reason: "otherAdvice", count: 2 }],
  });
  const rest = await server.loaded("plan_resubmission", { advice: ["fixFlow"] });
  assert.deepEqual(
    [retry, rest].map(({ flows }) => flows[0].repeats),
    [3, 2].map((count) => [{ step: "Send_receipt", count }]),
  );
  assert.equal(rest.flows[0].editedSince, false);
  assert.match((await server.answer("resubmission_status", { planId: retry.plan.id })).text, /"Send_receipt" 3 times/);

  const old = flow.addRun({ minutesAgo: 9000, body: triggers.invoice(4500), actions: failures.unavailable() });
  flow.addRun({ minutesAgo: 0, body: triggers.invoice(4799), actions: failures.unavailable() });
  const fewer = await server.loaded("plan_resubmission", { fromPlan: retry.plan.id, exclude: [runs[1].id] });
  assert.deepEqual(
    fewer.outcomes.map(({ runId }) => runId),
    [runs[0].id, runs[2].id],
  );
  assert.deepEqual(reasons(fewer.skippedReasons), { excluded: 1, otherAdvice: 2 });
  assert.match((await server.answer("plan_resubmission", { exclude: ["typo"] })).text, /"typo" is no run of this/);

  const fresh = await startServer(t, { using: [cloud], args });
  const found = await fresh.loaded("plan_resubmission", { search: "invoice 4500" });
  assert.deepEqual(
    found.outcomes.map(({ runId, subject }) => [runId, subject]),
    [[old.id, "Invoice 4500, Fabrikam"]],
  );
});

test("causes and findings are muted or handled, and opening a cause spares a run that was marked by itself", async (t) => {
  const { cloud, server } = await startTenant(t, {}, args);
  const { flow, runs } = invoices(cloud, 3);
  const success = flow.addRun({ minutesAgo: 500 });
  cloud.addFlow({ name: "Nightly", definition: scheduled() }).addRun({ minutesAgo: 300 });
  const health = () => server.loaded("flow_health");
  const [cause, finding] = await health().then(({ causes, findings }) => [causes[0].id, findings[0].id]);
  const mark = async (mark, more) => (await server.call("mark_failures", { mark, ...more })).marked;

  for (const [given, refusal] of [
    [{ mark: "handled" }, /exactly one/],
    [{ mark: "handled", cause, finding }, /exactly one/],
    [{ mark: "muted", cause }, /needs until/],
    [{ mark: "muted", cause, until: "2020-01-01" }, /must be a time after/],
    [{ mark: "muted", runIds: [runs[0].id], until: "1h" }, /mute their cause/],
    [{ mark: "handled", runIds: [runs[0].id, "none"] }, /"none" was not found/],
    [{ mark: "handled", runIds: [runs[0].id, success.id] }, /has not failed/],
    [{ mark: "handled", runIds: [runs[0].id], note: "x".repeat(501) }, /at most 500/],
    [{ mark: "handled", runIds: [runs[0].id], flow: "Invo" }, /whole name/],
    [{ mark: "handled", cause: "0123456789ab" }, /No failure has the cause/],
  ] as const) {
    assert.match(await server.refusal("mark_failures", given), refusal);
  }
  assert.equal((await health()).totals.handled, 0);

  await mark("muted", { cause, until: "4h" });
  await mark("handled", { finding, note: "Known" });
  const quiet = await health();
  assert.ok(Math.abs(Date.parse(quiet.causes[0].mutedUntil) - Date.now() - 4 * 3_600_000) < 600_000);
  assert.equal(quiet.findings[0].handled.note, "Known");
  assert.deepEqual([await mark("handled", { runIds: [runs[0].id] }), await mark("handled", { cause })], [1, 2]);
  assert.deepEqual((await health()).causes, []);
  const unmute = () => mark("open", { cause, until: quiet.causes[0].mutedUntil });
  assert.deepEqual([await unmute(), await unmute()], [1, 0]);
  await mark("muted", { cause, until: "4h" });
  assert.deepEqual(
    [await mark("open", { cause }), await mark("open", { cause }), await mark("open", { finding })],
    [1, 2, 1],
  );
  const open = await health();
  assert.deepEqual(
    [open.totals.handled, open.causes[0].mutedUntil, open.findings[0].handled],
    [1, undefined, undefined],
  );
});

test("undoing a later mark, or opening a cause, never frees a run that was marked by itself", async (t) => {
  const { cloud, server } = await startTenant(t, {}, args);
  const { runs } = invoices(cloud, 3);
  const mark = (mark, more) => server.call("mark_failures", { mark, ...more });
  const cause = (await server.loaded("flow_health")).causes[0].id;
  await mark("handled", { runIds: [runs[0].id], note: "Booked by hand" });
  const { decision, marked } = await mark("handled", { runIds: ids(runs.slice(0, 2)), note: "Oops" });
  assert.deepEqual([marked, (await mark("open", { decision })).marked], [1, 1]);

  await mark("handled", { cause });
  await mark("handled", { runIds: [runs[1].id], note: "Paid in cash" });
  assert.match(await server.refusal("mark_failures", { mark: "open", cause, since: "1h" }), /takes no since/);
  assert.equal((await mark("open", { cause })).marked, 1);
  const listed = (await server.loaded("list_flow_runs")).runs;
  assert.deepEqual(
    listed.map(({ handled }) => handled?.note),
    [undefined, "Paid in cash", "Booked by hand"],
  );
});

test("nobody marks or sees the activity of runs that they cannot read", async (t) => {
  const cloud = await startCloud(t);
  const entra = await startIssuer(t, cloud);
  const server = await startServer(t, { using: [cloud, entra.onBehalfOf], args });
  const [ada, bob] = await Promise.all(
    ["ada", "bob"].map(async (name) => server.as({ token: await entra.token(name) })),
  );
  const { runs } = invoices(cloud, 2, { runReaders: ["ada"] });
  cloud.addFlow({ name: "Payroll", runReaders: ["ada"], state: "Suspended" }).addRun();
  cloud.addFlow({ name: "Common" }).addRun();
  const { decision } = await ada.call("mark_failures", { mark: "handled", runIds: [runs[0].id], note: "Private" });
  const plan = await makePlan(ada);
  await start(ada, plan);
  await planReaches(ada, plan, { state: "done" });

  assert.equal((await ada.all("list_activity", "activity")).length, 4);
  assert.deepEqual(await bob.all("list_activity", "activity", { environment: "all" }), []);
  assert.match(await bob.refusal("mark_failures", { mark: "open", runIds: [runs[0].id] }), /not found/);
  assert.equal((await bob.call("mark_failures", { mark: "open", decision })).marked, 0);
  const health = await ada.loaded("flow_health");
  assert.equal(health.totals.handled, 1);

  const finding = health.findings[0].id;
  const marked = await ada.call("mark_failures", { mark: "handled", finding, note: "Private" });
  assert.doesNotMatch(JSON.stringify(await bob.loaded("flow_health")), /Private/);
  assert.match(await bob.refusal("mark_failures", { mark: "muted", finding, until: "1h" }), /may read this flow/);
  assert.equal((await bob.call("mark_failures", { mark: "open", decision: marked.decision })).marked, 0);
});

test("the activity has every deed once over its pages, and its export keeps text as text", async (t) => {
  const { cloud, server } = await startTenant(t, {}, args);
  const { flow, runs } = invoices(cloud, 60);
  const running = flow.addRun({ status: "Running" });
  await server.call("resubmit_flow_run", named(runs[0]));
  await server.call("cancel_flow_run", named(running));
  await server.call("set_flow_state", { flow: flow.id, on: false });
  await server.call("mark_failures", { mark: "handled", runIds: ids(runs.slice(1)), note: "=1+1" });

  const all = await server.all("list_activity", "activity");
  assert.deepEqual(
    all.slice(59).map(({ what, runId }) => [what, runId]),
    [
      ["switchedOff", undefined],
      ["cancelled", running.id],
      ["resubmitted", runs[0].id],
    ],
  );
  assert.equal(new Set(all.slice(0, 59).map(({ runId }) => runId)).size, 59);
  assert.equal((await server.all("list_activity", "activity", { search: "handled local" })).length, 59);

  const exported = async (env) => {
    const { stdout, stderr } = await runCli(t, ["activity", "export", ...cloud.args], { dataDir: server.dataDir, env });
    return { stderr, rows: parse(stdout, { bom: true, columns: true }) as Json[] };
  };
  const { rows } = await exported(cloud.env);
  assert.deepEqual(
    rows.map(({ what }) => what),
    all.map(({ what }) => what),
  );
  assert.partialDeepStrictEqual(rows[0], {
    by: "local user",
    flow: "Invoices",
    note: "'=1+1",
    subject: all[0].subject,
  });
  const blind = await exported({ FLOWDESK_FLOW_TOKEN: "another" });
  assert.deepEqual([blind.rows.length, blind.rows[0].subject, blind.rows[0].flow], [62, "", ""]);
  assert.match(blind.stderr, /subjects are missing/);
});
