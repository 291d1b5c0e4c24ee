// What is kept of each flow, and erasing a person's data.
import assert from "node:assert/strict";
import { test } from "node:test";
import { around, connector, days, startCloud } from "../fakes/cloud/index.ts";
import { newDatabase } from "../fakes/postgres.ts";
import { startReceiver } from "../fakes/webhook.ts";
import { writeFile } from "../support/files.ts";
import { databaseFiles, eager, found, ids, inDatabase, onDemand } from "../support/history.ts";
import { planReaches, startPlan, unhurried } from "../support/plans.ts";
import { tempDir } from "../support/scope.ts";
import { startServer } from "../support/server.ts";
import { operator, threeFlows } from "../support/teams.ts";
import { named, startTenant } from "../support/tenant.ts";
import { eventually, until } from "../support/wait.ts";

const sickNote = (name, diagnosis = "Influenza") => ({ Title: `Sick note ${name}`, diagnosis });
const refused = (name) => around(connector("Save_note", 503, "ServiceUnavailable", `Cannot save ${name} just now`));

test("settings go out and come back unchanged, and an import changes only the rows and columns that it has", async (t) => {
  const { cloud, server } = await startTenant(t, {}, onDemand);
  const { invoices, leave } = threeFlows(cloud);
  leave.addRun({ body: sickNote("Grace") });
  const cli = operator(t, server, cloud);
  const settings = async (flow) => (await server.call("get_flow", { flow })).flow;
  await server.call("configure_flow", { flow: "Invoices", team: "=Finance; Süd", expectEvery: "4h" });
  await server.call("configure_flow", { environment: invoices.environment, team: "2026" });
  await server.call("configure_flow", { flow: "Leave", subjectField: "Title" });
  const exported = (await cli("flows", "export")).stdout;
  assert.match(exported, /^\uFEFFenvironment,flow,team,subjectField,keyField,expectEvery,runData,keepDays,name\r\n/);
  assert.match(
    (await cli("flows", "import", writeFile(t, "all.csv", exported))).stdout,
    /Imported; 0 rows changed\.\n$/,
  );

  const typed = writeFile(
    t,
    "typed.csv",
    Buffer.from("Stand März\r\nFlow;Team;Key field;Remark\r\nleave;Büro;TITLE;x\r\nINVOICES;;;\r\n", "latin1"),
  );
  assert.match(
    (await cli("flows", "import", typed, "--dry-run")).stdout,
    /nothing was changed. It would change 2 rows[^]*Ignored columns: "Remark"/,
  );
  assert.equal((await settings("Leave")).team, "2026");
  await cli("flows", "import", typed);
  assert.partialDeepStrictEqual(await settings("Leave"), { team: "Büro", subjectField: "Title", keyField: "Title" });
  assert.partialDeepStrictEqual(await settings("Invoices"), { team: "2026", expectEvery: "4h" });
  assert.partialDeepStrictEqual((await server.call("list_activity")).activity, [
    { by: "Operator", what: "configured" },
  ]);

  const bad = {
    "Nowhere,,,,": /line 3: there is no flow "Nowhere"/,
    "Leave,,some,,": /line 3: runData is all, failed or off, not "some"/,
    "Leave,,,0,": /line 3: keepDays is a whole number/,
    "Leave,,,1.5,": /line 3: keepDays is a whole number/,
    "Leave,,,,Titel": /line 3: The flow's latest runs have no field "Titel"/,
    "news,,,,": /line 3: line 2 is about the same flow/,
    ",HR,,,": /line 3: the flow is missing/,
  };
  for (const [row, message] of Object.entries(bad)) {
    const file = writeFile(t, "bad.csv", `flow,team,runData,keepDays,subjectField\nNews,Press,,,\n${row}\n`);
    const { code, stderr } = await cli("flows", "import", file);
    assert.equal(code, 1, row);
    assert.match(stderr, message);
  }
  assert.equal((await settings("News")).team, "2026");
  assert.match(await server.refusal("configure_flow", { flow: "Leave", runData: "off", keepDays: 1 }), /runData/);
});

for (const kind of ["SQLite", "PostgreSQL"]) {
  const start = async (t) => [await startCloud(t), ...(kind === "SQLite" ? [] : [await newDatabase(t)])];

  test(`a flow's own runData and keepDays delete at once, hold for new runs, and are named, on ${kind}`, async (t) => {
    const using = await start(t);
    const { invoices, leave, news } = threeFlows(using[0]);
    const [, kept] = [
      leave.addRun({ body: sickNote("Grace") }),
      leave.addRun({ body: sickNote("Alan", "Fracture"), actions: refused("it") }),
    ];
    const [, longer] = [invoices, news].map((flow) => flow.addRun({ minutesAgo: days(10), body: { Title: "Old 77" } }));
    const server = await startServer(t, { using, args: [...eager, "--keep-days", "20"] });
    const cli = operator(t, server, ...using);
    const set = (rows, ...args) =>
      cli("flows", "import", writeFile(t, "kept.csv", `flow,runData,keepDays\n${rows}`), ...args);
    await eventually(async () =>
      assert.equal((await found(server, "Influenza")).length + (await found(server, "Old 77")).length, 3),
    );

    const rows = "Leave,failed,\nInvoices,,5\nNews,,30";
    assert.match(
      (await set(rows, "--dry-run")).stdout,
      /"Leave": runData: "failed"; deletes the fields of \d runs?\n"Invoices": keepDays: "5"; deletes 1 run\n/,
    );
    await set(rows);
    const [later, oldest] = [
      leave.addRun({ minutesAgo: 0, body: sickNote("Ida") }),
      news.addRun({ minutesAgo: days(25), body: { Title: "Old 77" } }),
    ];
    await eventually(async () => assert.deepEqual(await found(server, "Old 77"), ids([longer, oldest])));
    await until(async () => ids((await server.loaded("list_flow_runs", { flow: "Leave" })).runs).includes(later.id));
    const search = await server.loaded("list_flow_runs", { search: "Influenza" });
    assert.partialDeepStrictEqual([search.runs.length, search.incomplete], [0, [{ what: "Trigger data of Leave" }]]);
    assert.deepEqual(await found(server, "Fracture"), [kept.id]);
    assert.match((await server.answer("flow_health")).text, /None are kept of "Invoices"/);
    if (kind === "SQLite") assert.doesNotMatch(databaseFiles(server), /Influenza/i);

    await set("Leave,off,");
    assert.deepEqual(await found(server, "Fracture"), []);
    assert.doesNotMatch(
      JSON.stringify(await server.call("get_flow_run", { ...named(kept), step: "Save_note" })),
      /Fracture/,
    );
    await set("Leave,,");
    await eventually(async () => assert.equal((await found(server, "Influenza")).length, 2));
  });

  test(`an erased person is nowhere, is not read again, and their run is still not sent twice, on ${kind}`, async (t) => {
    const [using, receiver] = [await start(t), await startReceiver(t)];
    const { leave } = threeFlows(using[0]);
    const server = await startServer(t, {
      using: [...using, receiver.forAlerts],
      args: [...eager, ...unhurried, "--alert-subjects"],
    });
    const cli = operator(t, server, ...using);
    await server.loaded("flow_health");
    receiver.answer = () => 503;
    const fail = () => leave.addRun({ minutesAgo: 0, body: sickNote("Grace Meier"), actions: refused("Grace Meier") });
    const [sent, marked, open] = [fail(), fail(), fail()];
    const other = leave.addRun({ minutesAgo: 30, body: sickNote("Grace Meierhof", "Fracture") });
    await until(() => JSON.stringify(receiver.deliveries).includes("Grace Meier"));
    await server.call("mark_failures", { mark: "handled", runIds: [marked.id], note: "She has Influenza" });
    await server.call("mark_failures", { mark: "muted", flow: "News", until: "1h", note: "For grace meier" });
    const plan = await startPlan(server, { runIds: [sent.id], search: "Grace Meier" });
    await planReaches(server, plan, { state: "done", succeeded: 1 });
    await eventually(async () => assert.equal((await found(server, "Influenza")).length, 4));

    const erase = (...args) => cli("erase", "--search", "grace meier", ...args);
    assert.match(
      (await erase("--dry-run")).stdout,
      /It would erase the data of 4 runs, 1 note with these words, and the details of [12] undelivered/,
    );
    assert.equal((await found(server, "Influenza")).length, 4);
    assert.match((await erase()).stdout, /^Erased the data of 4 runs[^]*"Leave": 4 runs/);
    await server.restart();
    receiver.answer = () => 202;
    await server.call("configure_flow", { flow: "Leave", keyField: "Title" });
    const calls = [
      ["flow_health"],
      ["list_flow_runs"],
      ["list_activity"],
      ["get_flow_run", named(open)],
      ["resubmission_status", { planId: plan.id }],
    ];
    const answers = [];
    for (const [tool, args] of calls) answers.push(await server.loaded(tool, args));
    await until(() => receiver.taken().length, 120_000);
    const person = /Meier(?!hof)|Influenza/i;
    assert.doesNotMatch(JSON.stringify([answers, receiver.taken()]), person);
    assert.partialDeepStrictEqual(answers[0].totals, { open: 1, handled: 1 });
    assert.deepEqual(await found(server, "Grace"), [other.id]);
    for (const run of [sent, marked]) await server.answer("resubmit_flow_run", named(run));
    assert.equal(using[0].resubmits.length, 1);
    if (kind === "SQLite") assert.doesNotMatch(databaseFiles(server), person);
    assert.match((await erase()).stdout, /^Erased the data of 0 runs/);
  });
}

test("a flow can be set to keep no fields before any of its runs is read", async (t) => {
  const [cloud, dataDir] = [await startCloud(t), tempDir(t)];
  const { leave } = threeFlows(cloud);
  leave.addRun({ body: sickNote("Grace") });
  await operator(t, { dataDir }, cloud)("flows", "import", writeFile(t, "first.csv", "flow\trunData\nLeave\tOff\n"));
  const server = await startServer(t, { using: [cloud], args: eager, dataDir });
  await until(() => inDatabase(server, "SELECT COUNT(*) = 4 AND MIN(fields_state) > 0 FROM history_runs"));
  assert.doesNotMatch(databaseFiles(server), /Influenza/i);
});

test("a mail address erases only the runs that have it whole", async (t) => {
  const { cloud, server } = await startTenant(t, {}, eager);
  const flow = cloud.addFlow({ name: "Leave" });
  const other = flow.addRun({
    body: { Title: "Leave", mail: "grace.schmidt@contoso.test", boss: "tom.meier@contoso.test" },
  });
  flow.addRun({ body: { Title: "Leave for <Grace.Meier@contoso.test>." } });
  await eventually(async () => assert.equal((await found(server, "Grace")).length, 2));
  await operator(t, server, cloud)("erase", "--search", "grace.meier@contoso.test");
  assert.deepEqual(await found(server, "Grace"), [other.id]);
});

test("a name erases the runs that have it together, and those of its words apart only when asked", async (t) => {
  const { cloud, server } = await startTenant(t, {}, eager);
  const flow = cloud.addFlow({ name: "Leave" });
  const others = flow.addRun({ body: { Title: "Leave", person: "Grace Schmidt", boss: "Tom Müller" } });
  flow.addRun({ body: { Title: "Leave", firstName: "Grace", lastName: "Mueller" } });
  flow.addRun({ body: { Title: "Leave for Müller, Grace" } });
  await eventually(async () => assert.equal((await found(server, "Grace")).length, 3));
  const erase = (...args) => operator(t, server, cloud)("erase", "--search", "Grace Müller", ...args);
  assert.match((await erase()).stdout, new RegExp(`data of 2 runs[^]*Kept: 1 run .*${others.id}.*--across-fields`));
  assert.deepEqual(await found(server, "Grace"), [others.id]);
  assert.match((await erase("--across-fields")).stdout, /data of 1 run,/);
});

test("a command without the server's --run-data stores no more than the server", async (t) => {
  const { cloud, server } = await startTenant(t, {}, ["--run-data", "off", ...onDemand]);
  const run = cloud.addFlow({ name: "Leave" }).addRun({ body: sickNote("Grace") });
  const { stdout } = await operator(t, server, cloud)("runs", "export");
  assert.match(stdout, new RegExp(run.id));
  assert.doesNotMatch(stdout + databaseFiles(server), /Influenza/);
});
