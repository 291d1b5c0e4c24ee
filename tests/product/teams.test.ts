// Whose a flow is, whose turn a failure is, and who hears of it.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { test } from "node:test";
import { days, failures, finance, startCloud, threeEnvironments } from "../fakes/cloud/index.ts";
import { startConnections } from "../fakes/connections.ts";
import { startGraph } from "../fakes/graph.ts";
import { startIssuer } from "../fakes/issuer/index.ts";
import { newDatabase, sql } from "../fakes/postgres.ts";
import { times } from "../support/data.ts";
import { eager, ids, inDatabase, onDemand } from "../support/history.ts";
import { makePlan, planReaches, sent, startPlan, unhurried } from "../support/plans.ts";
import { startServer } from "../support/server.ts";
import { operator, setTeams, startChannels, threeFlows } from "../support/teams.ts";
import { startTenant } from "../support/tenant.ts";
import { eventually, until } from "../support/wait.ts";

const down = (minutesAgo = 0) => ({ minutesAgo, actions: failures.unavailable() });
const names = (flows) => flows.map(({ name }) => name);
const told = (channel) => channel.taken().map(({ type, data }) => [type, data.flows]);

test("with two replicas, one outage reaches each team's channel once, with only its own flows", async (t) => {
  const [cloud, channels, database] = [await startCloud(t), await startChannels(t), await newDatabase(t)];
  const flows = Object.values(threeFlows(cloud));
  const options = { using: [cloud, database, channels], args: [...eager, "--stateless"] };
  const [first] = await Promise.all(times(2, () => startServer(t, options)));
  await setTeams(first);
  await until(
    async () => (await sql(database.url, "SELECT COUNT(*) FROM counters WHERE name LIKE 'watched%'")) === "1",
  );
  for (const flow of flows) times(3, () => flow.addRun(down()));
  const own = [
    [channels.finance, "Invoices"],
    [channels.hr, "Leave"],
    [channels.rest, "News"],
  ];
  for (const [channel] of own) await until(() => channel.taken().length);
  for (const flow of flows) flow.addRun({ minutesAgo: 0 });
  for (const [channel, name] of own) {
    await eventually(() =>
      assert.deepEqual(told(channel), [
        ["incident.opened", [name]],
        ["incident.resolved", [name]],
      ]),
    );
    assert.equal(channel.deliveries.length, 2);
    assert.equal(channel.taken()[0].data.count, 3);
    assert.deepEqual([...new Set(JSON.stringify(channel.taken()).match(/Invoices|Leave|News/g))], [name]);
  }
});

test("a team filters health, lists and plans, an environment's is the default, and a misspelt one is refused", async (t) => {
  const { cloud, server } = await startTenant(t, {}, onDemand);
  const { invoices, leave } = threeEnvironments(cloud);
  const expenses = cloud.addFlow({ name: "Expenses", environment: finance });
  const [failed] = [invoices, leave, expenses].map((flow) => flow.addRun(down(5)));
  assert.partialDeepStrictEqual(await server.call("configure_flow", { environment: "Finance", team: "Finance" }), {
    team: "Finance",
  });
  await server.call("configure_flow", { flow: "Expenses", team: "HR" });

  const health = await server.loaded("flow_health", { team: "finance" });
  assert.partialDeepStrictEqual(health, { team: "Finance", teams: ["Finance", "HR"], totals: { flows: 1, open: 1 } });
  assert.deepEqual(ids((await server.loaded("list_flow_runs", { team: "Finance" })).runs), [failed.id]);
  assert.deepEqual(names((await server.call("list_flows", { team: "HR" })).flows), ["Expenses"]);
  assert.partialDeepStrictEqual(await makePlan(server, { team: "Finance" }), { count: 1, name: "Invoices" });
  for (const tool of ["flow_health", "list_flow_runs", "list_flows", "plan_resubmission"])
    assert.match(
      await server.refusal(tool, { team: "Finanse" }),
      /No flow here belongs to the team "Finanse".*"Finance", "HR"/,
    );
  assert.equal((await server.loaded("flow_health", { team: "" })).totals.open, 3);
  assert.equal((await server.call("configure_flow", { flow: "Expenses", team: "" })).flow.team, "Finance");
  assert.match(await server.refusal("configure_flow", { team: "HR" }), /Give flow/);

  const { stdout } = await operator(t, server, cloud, await startChannels(t), {
    args: [],
    env: { FLOWDESK_ALERT_URL_FINANCE: "" },
  })("doctor");
  assert.match(stdout, /warn +The team "Finance" has no address, so FLOWDESK_ALERT_URL gets its alerts/);
  assert.match(stdout, /warn +FLOWDESK_ALERT_URL_HR___PAY is set, but no flow belongs to such a team/);
});

async function startCompany(t) {
  const cloud = await startCloud(t);
  const entra = await startIssuer(t, cloud);
  const server = await startServer(t, { using: [cloud, entra.onBehalfOf], args: [...onDemand, ...unhurried] });
  const signIn = async (name) => server.as({ token: await entra.token(name) });
  return { cloud, ada: await signIn("ada"), bob: await signIn("bob") };
}

test("a team is no right: it shows nothing, and nobody hands over or mutes a flow that they cannot read", async (t) => {
  const { cloud, ada, bob } = await startCompany(t);
  threeFlows(cloud);
  cloud.addFlow({ name: "Payroll", users: ["ada"] }).addRun(down(5));
  await ada.loaded("flow_health");
  const { environment } = (await ada.call("list_flows")).flows[0];
  assert.match(await bob.refusal("configure_flow", { environment, team: "Bob's" }), /flows whose runs you cannot read/);
  await ada.call("configure_flow", { environment, team: "All" });
  assert.partialDeepStrictEqual(await bob.loaded("flow_health", { team: "All" }), { totals: { flows: 3, open: 0 } });
  assert.equal((await bob.call("mark_failures", { mark: "muted", team: "All", until: "1h" })).flows, 3);
});

test("a cause or a run is somebody's turn, and only those are counted, planned and marked as theirs", async (t) => {
  const { cloud, ada, bob } = await startCompany(t);
  const { invoices, leave } = threeFlows(cloud);
  const [first, second, third] = [invoices.addRun(down(30)), invoices.addRun(down(20)), leave.addRun(down(10))];
  const cause = (await ada.loaded("flow_health")).causes[0].id;
  const assigned = await ada.call("mark_failures", { mark: "assigned", cause, assignee: "me" });
  const bobs = await bob.call("mark_failures", { mark: "assigned", runIds: [second.id], assignee: "me" });
  const mine = async (user) => (await user.loaded("flow_health", { assignee: "me" })).totals.open;
  assert.deepEqual([await mine(ada), await mine(bob)], [2, 1]);
  assert.partialDeepStrictEqual(await bob.loaded("flow_health"), {
    totals: { open: 3, mine: 1 },
    causes: [{ assignee: `${assigned.assignee}, ${bobs.assignee}`, assigned: 3 }],
  });
  assert.equal((await ada.call("get_flow_run", { runId: second.id })).run.assignee, bobs.assignee);
  assert.match((await ada.answer("flow_health", { assignee: "Carl" })).text, /Only what is assigned to "Carl" counts/);

  const { decision } = await ada.call("mark_failures", { mark: "assigned", runIds: [second.id], assignee: "Carl" });
  assert.equal(await mine(bob), 0);
  await ada.call("mark_failures", { mark: "open", decision });
  assert.equal(await mine(bob), 1);
  assert.equal((await bob.call("mark_failures", { mark: "assigned", runIds: [second.id], assignee: "me" })).marked, 0);

  await planReaches(ada, await startPlan(ada, { assignee: "me", flow: "Leave" }), { state: "done" });
  assert.deepEqual(sent(cloud), [third.id]);
  assert.equal((await ada.call("mark_failures", { mark: "handled", cause, assignee: "me" })).marked, 1);
  assert.ok((await ada.call("get_flow_run", { runId: first.id })).run.handled);
  await bob.call("mark_failures", { mark: "assigned", runIds: [second.id], assignee: "nobody" });
  assert.deepEqual([await mine(ada), await mine(bob), (await bob.loaded("flow_health")).totals.open], [0, 0, 1]);
  assert.partialDeepStrictEqual((await ada.call("list_activity")).activity, [
    { what: "unassigned" },
    { what: "assigned", assignee: "Carl" },
  ]);
  assert.match(await ada.refusal("mark_failures", { mark: "assigned", cause }), /assigned needs assignee/);
});

test("maintenance holds back a team's alerts, and one message at its end says what is left open", async (t) => {
  const [cloud, channels] = [await startCloud(t), await startChannels(t)];
  const { invoices, leave } = threeFlows(cloud);
  const server = await startServer(t, { using: [cloud, channels], args: eager });
  await setTeams(server);
  const later = await server.call("mark_failures", { mark: "muted", team: "HR & Pay", from: "2h", until: "3h" });
  assert.equal(Date.parse(later.mutedUntil) - Date.parse(later.mutedFrom), 3 * 3_600_000);
  const { decision } = await server.call("mark_failures", {
    mark: "muted",
    team: "Finance",
    until: "1h",
    note: "ERP update",
  });
  await until(() => inDatabase(server, "SELECT COUNT(*) FROM counters WHERE name LIKE 'watched%'"));
  const failed = times(3, () => invoices.addRun(down()));
  leave.addRun(down());
  await eventually(() => assert.deepEqual(told(channels.hr), [["incident.opened", ["Leave"]]]));
  await until(() => inDatabase(server, "SELECT COUNT(*) FROM history_runs WHERE incident IS NOT NULL") === 4);
  assert.partialDeepStrictEqual(await server.loaded("flow_health"), {
    totals: { open: 4 },
    mutings: [
      { decision, flows: "Invoices", note: "ERP update" },
      { flows: "Leave", from: later.mutedFrom },
    ],
  });

  await server.call("mark_failures", { mark: "handled", runIds: [failed[0].id] });
  assert.partialDeepStrictEqual(await server.call("mark_failures", { mark: "open", decision }), { unmuted: true });
  await until(() => channels.finance.taken().length);
  assert.equal(channels.finance.taken()[0].data.title, "Maintenance is over: 2 failures left open");
  invoices.addRun(down());
  await eventually(() =>
    assert.deepEqual(told(channels.finance), [
      ["maintenance.ended", ["Invoices"]],
      ["incident.opened", ["Invoices"]],
    ]),
  );
  assert.equal(channels.finance.taken()[1].data.count, 1);

  await server.call("mark_failures", { mark: "open", team: "HR & Pay" });
  assert.equal((await server.loaded("flow_health")).mutings, undefined);
  assert.match(await server.refusal("mark_failures", { mark: "muted", until: "1h" }), /Give exactly one of/);
  const reversed = { mark: "muted", flow: "News", from: "2d", until: new Date(Date.now() + 60_000).toISOString() };
  assert.match(await server.refusal("mark_failures", reversed), /until must be later than from/);
  const from = new Date(Date.now() - 3_600_000).toISOString();
  assert.match(await server.refusal("mark_failures", { ...reversed, from, until: "30m" }), /That window ended/);
  const begun = await server.call("mark_failures", { ...reversed, from, until: "2h" });
  assert.equal(Date.parse(begun.mutedUntil), Date.parse(from) + 7_200_000);
});

test("owners have names, one call lists what a person owns, and only a flow that nobody is left for is orphaned", async (t) => {
  const [cloud, graph, apps] = [await startCloud(t), await startGraph(t), await startConnections(t)];
  const [ada, adaToo, gone, unknown] = [
    graph.add("Ada Berg"),
    graph.add("Ada Lind"),
    graph.add("Carl Dorn", false),
    graph.add("Eve Falk", null),
  ];
  const connectionReferences = { mail: { connectionName: "carls-mail", id: "/apis/shared_office365" } };
  const owners = {
    Kept: { owner: ada, properties: { connectionReferences } },
    Other: { owner: adaToo },
    Disabled: { owner: gone },
    Deleted: { owner: randomUUID(), coOwners: [{ id: gone, type: "User" }] },
    Shared: { owner: gone, coOwners: [{ id: ada, type: "User" }] },
    Group: { owner: gone, coOwners: [{ id: randomUUID(), type: "Group" }] },
    Unclear: { owner: unknown },
  };
  for (const [name, spec] of Object.entries(owners)) cloud.addFlow({ name, ...spec }).addRun();
  Object.assign(apps, {
    connections: { "carls-mail": "Connected", adas: "Connected" },
    owners: { "carls-mail": gone, adas: ada },
  });
  const server = await startServer(t, { using: [cloud, graph, apps], args: onDemand });
  const { findings } = await server.loaded("flow_health");
  assert.deepEqual(findings.map(({ kind, flow }) => `${kind} ${flow}`).sort(), [
    "orphaned Deleted",
    "orphaned Disabled",
  ]);
  assert.partialDeepStrictEqual((await server.call("get_flow", { flow: "Kept" })).flow, {
    owner: ada,
    ownerName: "Ada Berg",
  });
  for (const owner of ["dorn", "Carl.Dorn@contoso.test", gone]) {
    const { flows, connections } = await server.loaded("list_flows", { owner });
    assert.deepEqual(names(flows), ["Disabled", "Group", "Shared"]);
    assert.partialDeepStrictEqual([connections.length, connections], [1, [{ id: "carls-mail", flows: ["Kept"] }]]);
  }
  assert.match(await server.refusal("list_flows", { owner: "Ada" }), /Several owners go by "Ada".*Ada Berg.*Ada Lind/);

  graph.mayRead = false;
  const denied = await startServer(t, { using: [cloud, graph], args: onDemand });
  assert.deepEqual((await denied.loaded("flow_health")).findings, []);
  assert.equal((await denied.call("get_flow", { flow: "Kept" })).flow.ownerName, undefined);
  const { flows, incomplete } = await denied.call("list_flows", { owner: "Carl Dorn" });
  assert.partialDeepStrictEqual([flows.length, incomplete], [0, [{ part: "connections" }, { code: "accessDenied" }]]);
  assert.match((await operator(t, denied, cloud, graph)("doctor")).stdout, /warn +Owners are shown by id/);
});

for (const kind of ["SQLite", "PostgreSQL"]) {
  test(`a past period's report has each team's figures beside the period before, on ${kind}`, async (t) => {
    const using = [await startCloud(t), ...(kind === "SQLite" ? [] : [await newDatabase(t)])];
    const { invoices, leave } = threeFlows(using[0]);
    const server = await startServer(t, { using, args: onDemand });
    // Before: one incident of 2 hours. In the period: one of 30 minutes, and one of 90 with a relapse.
    const fails = [days(12), days(12) - 60, days(6), days(4), days(4) - 40];
    for (const minutesAgo of fails) invoices.addRun(down(minutesAgo));
    for (const minutesAgo of [days(12) - 120, days(6) - 30, days(4) - 20, days(4) - 90, days(3)])
      invoices.addRun({ minutesAgo });
    leave.addRun({ minutesAgo: days(5) });
    leave.addRun(down(10));
    await setTeams(server);
    const { report } = await server.loaded("flow_health", { since: "8d", until: "5m" });
    const [own, hr, rest] = report.teams;
    assert.partialDeepStrictEqual(own, {
      team: "Finance",
      period: { runs: 8, failed: 3, successRate: 62.5, incidents: 2 },
      before: { runs: 3, failed: 2, successRate: 33.3, incidents: 1 },
    });
    assert.deepEqual(
      [own.period, own.before].map(({ recoveryMs }) => Math.round(recoveryMs / 60_000)),
      [60, 120],
    );
    assert.partialDeepStrictEqual([hr.period, hr.before], [{ runs: 3, incidents: 1, ongoing: 1 }, { runs: 0 }]);
    assert.deepEqual([hr.period.recoveryMs, hr.before.successRate, rest.team], [undefined, undefined, undefined]);
    assert.ok((await server.loaded("flow_health", { since: "20d" })).report.teams[0].before.partial);
    assert.equal((await server.loaded("flow_health")).report, undefined);
    const month = await server.call("flow_health", {
      since: "2026-03-01",
      until: "2026-04-01",
      timeZone: "Europe/Berlin",
    });
    assert.equal(month.report.beforeSince, "2026-01-31T23:00:00Z");

    const { stdout } = await operator(t, server, ...using)(
      "report",
      "export",
      "--since",
      "8d",
      "--until",
      "5m",
      "--separator",
      "semicolon",
    );
    assert.match(stdout, /^Finance;[^;]+;[^;]+;8;3;62,5;2;0;(59|60),\d;no\r\nFinance;[^;]+;[^;]+;3;2;33,3;1;0;/m);
  });
}
