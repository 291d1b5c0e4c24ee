import assert from "node:assert/strict";
import { test } from "node:test";
import { startChannel } from "../fakes/channels.ts";
import {
  around,
  connector,
  failures,
  finance,
  replies,
  scheduled,
  startCloud,
  threeEnvironments,
  triggers,
} from "../fakes/cloud/index.ts";
import { newDatabase, sql } from "../fakes/postgres.ts";
import { startReceiver } from "../fakes/webhook.ts";
import { times } from "../support/data.ts";
import { databaseFiles, eager, inDatabase } from "../support/history.ts";
import { assertNothingRanTwice, planReaches, startPlan, unhurried } from "../support/plans.ts";
import { runCli } from "../support/process.ts";
import { tempDir } from "../support/scope.ts";
import { startServer } from "../support/server.ts";
import { eventually, until } from "../support/wait.ts";

const told = (receiver) => receiver.taken().map(({ type, data }) => `${data.kind} ${type.replace("incident.", "")}`);
const hasTold = (receiver, ...expected) => eventually(() => assert.deepEqual(told(receiver), expected), 120_000);
const isFilled = (server) =>
  until(() => inDatabase(server, "SELECT COUNT(*) > 0 FROM history_flows WHERE setup_json <> ''"));

test("a night with an outage, a silent schedule and a crash gives one alert for each, and the morning an all-clear", async (t) => {
  const [cloud, receiver, database] = [await startCloud(t), await startReceiver(t), await newDatabase(t)];
  const flows = times(4, (index) => cloud.addFlow({ name: `Sync ${index}` }));
  for (const flow of flows) flow.addRun({ minutesAgo: 20 });
  flows[0].addRun({ minutesAgo: 30, actions: failures.missingApprover() });
  const nightly = cloud.addFlow({ name: "Nightly", definition: scheduled() });
  nightly.addRun({ minutesAgo: 300 });
  const options = { using: [cloud, database, receiver.forAlerts], args: [...eager, ...unhurried, "--stateless"] };
  const [first, second] = await Promise.all(times(2, () => startServer(t, options)));
  await hasTold(receiver, "silent opened");

  const fail = (serial) =>
    flows[serial % 4].addRun({
      minutesAgo: 0,
      body: triggers.invoice(5000 + serial),
      actions: failures.unavailable(serial),
    });
  receiver.answer = () => 503;
  const failed = times(100, fail);
  await until(() => receiver.deliveries.some(({ status }) => status === 503));
  await Promise.all([first.kill(), second.kill()]);
  failed.push(...times(100, (index) => fail(100 + index)));
  receiver.answer = () => 202;
  await Promise.all([first.start(), second.start()]);
  const assigned = "SELECT COUNT(*) FROM history_runs WHERE incident IS NOT NULL";
  await until(async () => (await sql(database.url, assigned)) === "200", 120_000);
  await hasTold(receiver, "silent opened", "failures opened");
  const { data } = receiver.taken()[1];
  assert.match(data.message, /Sync \d[^]*Post_to_ERP: ServiceUnavailable\nA retry is likely/);
  assert.ok(data.count > 0 && data.flows.length > 0 && data.url.startsWith("https://make.powerautomate.com/"));
  assert.doesNotMatch(JSON.stringify(data), /Invoice|Fabrikam/);

  await second.call("mark_failures", { mark: "handled", runIds: [failed[7].id], note: "Booked by hand" });
  const plan = await startPlan(first, { advice: ["retry"] });
  await planReaches(first, plan, { state: "done", succeeded: 199, count: 199 });
  await hasTold(receiver, "silent opened", "failures opened", "failures resolved");
  assert.partialDeepStrictEqual(receiver.taken()[2].data, { id: data.id, unrecovered: 0 });
  nightly.addRun({ minutesAgo: 0 });
  await hasTold(receiver, "silent opened", "failures opened", "failures resolved", "silent resolved");
  assertNothingRanTwice(cloud);

  const story = (await second.all("list_activity", "activity")).map(({ what }) => what).reverse();
  assert.equal(story.filter((what) => what === "resubmitted").length, 199);
  assert.partialDeepStrictEqual(story, ["incidentOpened", "handled", "planStarted", "resubmitted", "incidentResolved"]);
  assert.doesNotMatch(first.program.output + second.program.output, /SecretTriggerKey/);
});

test("a muted cause waits, a flow that works again resolves, and a lost sign-in is one alert", async (t) => {
  const [cloud, receiver] = [await startCloud(t), await startReceiver(t)];
  const [known, other] = ["Known", "Other"].map((name) => cloud.addFlow({ name }));
  known.addRun({ minutesAgo: 20, actions: failures.missingApprover() });
  other.addRun({ minutesAgo: 20 });
  const server = await startServer(t, { using: [cloud, receiver.forAlerts], args: eager });
  const cause = (await server.loaded("flow_health")).causes[0].id;
  await server.call("mark_failures", { mark: "muted", cause, until: "1h" });
  known.addRun({ minutesAgo: 0, actions: failures.missingApprover() });
  await until(() => inDatabase(server, "SELECT COUNT(*) FROM incidents"));
  other.addRun({ minutesAgo: 0.01, actions: failures.unavailable() });
  await hasTold(receiver, "failures opened");
  other.addRun({ minutesAgo: 0 });
  await hasTold(receiver, "failures opened", "failures resolved");
  assert.partialDeepStrictEqual(receiver.taken()[1].data, { flows: ["Other"], unrecovered: 1 });
  await server.call("mark_failures", { mark: "open", cause });
  const earlier = ["failures opened", "failures resolved", "failures opened"];
  await hasTold(receiver, ...earlier);

  cloud.users.clear();
  await hasTold(receiver, ...earlier, "unread opened");
  cloud.users.set(cloud.token, "owner");
  await hasTold(receiver, ...earlier, "unread opened", "unread resolved");
});

for (const [format, subjects] of [
  ["teams", []],
  ["slack", ["--alert-subjects"]],
] as const) {
  test(`in ${format}, a flow's name and an error stay text, and items are named only on request`, async (t) => {
    const [cloud, channel] = [await startCloud(t), await startChannel(t, format)];
    const flow = cloud.addFlow({ name: "<!channel> <at>All</at> [pay](https://evil.test) {{{DATE(x)}}" });
    flow.addRun({ minutesAgo: 5 });
    const server = await startServer(t, { using: [cloud, channel], args: [...eager, ...subjects] });
    await isFilled(server);
    const message = "Supplier Tailspin is blocked, see <https://evil.test|this> or www.evil.test";
    const actions = around(connector("Post", 400, "BadRequest", message));
    flow.addRun({ minutesAgo: 0, body: triggers.invoice(4711, "Tailspin"), actions });

    const sent = JSON.stringify(await until(() => channel.messages[0]));
    assert.match(sent, /1 failure in .*pay.*Post: BadRequest.*Fix the flow/);
    assert.ok(sent.includes(`https://make.powerautomate.com/environments/${flow.environment}/flows/${flow.id}/runs/`));
    assert.doesNotMatch(sent, /<!channel|<at>|\]\(|:\/\/evil|www\.evil|"TextBlock"/);
    if (format === "teams") assert.doesNotMatch(sent, /\{\{/);
    assert.equal(sent.match(/"mrkdwn",/g)?.length ?? 0, format === "slack" ? 1 : 0);
    assert.deepEqual(
      [/Tailspin/.test(sent), /Invoice 4711/.test(sent), /is blocked/.test(sent)],
      times(3, () => subjects.length > 0),
    );
    assert.doesNotMatch(server.program.output + databaseFiles(server), /SecretChannelKey/);
  });
}

test("an environment that stays down gets no all-clear, and an error's code names no item", async (t) => {
  const [cloud, receiver] = [await startCloud(t), await startReceiver(t)];
  const environment = "11111111-2222-4333-8444-555555555555";
  cloud.environments.set(environment, "Production");
  const [here, there] = [cloud.addFlow({ name: "Here" }), cloud.addFlow({ name: "There", environment })];
  for (const flow of [here, there]) flow.addRun({ minutesAgo: 20 });
  const server = await startServer(t, { using: [cloud, receiver.forAlerts], args: eager });
  await until(() => inDatabase(server, "SELECT COUNT(*) = 2 FROM history_flows WHERE setup_json <> ''"));

  const answer = cloud.answer.bind(cloud);
  cloud.answer = (request) => (request.params.environment === environment ? replies.serverError(503) : answer(request));
  await hasTold(receiver, "unread opened");
  const flowsThere = `SELECT number FROM history_flows WHERE environment_key = '${environment}'`;
  inDatabase(server, `UPDATE history_rights SET listed_at = listed_at - 3600000 WHERE flow IN (${flowsThere})`);

  // An incident that opens and resolves takes longer than a false all-clear would.
  here.addRun({ minutesAgo: 0, actions: around(connector("Post", 400, "Fabrikam", "Tailspin owes money.")) });
  await hasTold(receiver, "unread opened", "failures opened");
  assert.doesNotMatch(receiver.taken()[1].data.message, /Fabrikam|Tailspin|money/);
  here.addRun({ minutesAgo: 0 });
  await hasTold(receiver, "unread opened", "failures opened", "failures resolved");
});

test("an environment that has been down from the start raises an alert with its name", async (t) => {
  const [cloud, receiver] = [await startCloud(t), await startReceiver(t)];
  threeEnvironments(cloud);
  const answer = cloud.answer.bind(cloud);
  cloud.answer = (request) => (request.params.environment === finance ? replies.serverError(503) : answer(request));
  await startServer(t, { using: [cloud, receiver.forAlerts], args: eager });
  await hasTold(receiver, "unread opened");
  assert.match(receiver.taken()[0].data.message, /Power Automate, Finance/);
  cloud.answer = answer;
  await hasTold(receiver, "unread opened", "unread resolved");
});

test("an alert of a failing trigger or an unreadable flow has the error's code, and none of its words", async (t) => {
  const [cloud, receiver] = [await startCloud(t), await startReceiver(t)];
  const message = "Tailspin has no gearbox.";
  cloud.addFlow({ name: "Deaf", triggerError: { code: "NotFound", message } });
  const flow = cloud.addFlow({ name: "Sync" });
  flow.addRun({ minutesAgo: 20 });
  await startServer(t, { using: [cloud, receiver.forAlerts], args: eager });
  await hasTold(receiver, "triggerFailing opened");
  cloud.fault({ flow, reply: replies.error(403, "Fabrikam", message) });
  await hasTold(receiver, "triggerFailing opened", "unread opened");
  const sent = JSON.stringify(receiver.taken());
  assert.match(sent, /NotFound.*AccessDenied/);
  assert.doesNotMatch(sent, /Tailspin|gearbox|Fabrikam/);
});

test("alerts test tries each address, doctor shows the last delivery, and neither prints one", async (t) => {
  const [good, bad] = [await startChannel(t, "teams"), await startChannel(t, "teams")];
  bad.refusal = 404;
  const dataDir = tempDir(t);
  const run = async (urls, ...args) => {
    const done = await runCli(t, args, { dataDir, env: { FLOWDESK_ALERT_URL: urls } });
    assert.doesNotMatch(done.output, /SecretChannelKey/);
    return `${done.code}\n${done.output}`;
  };
  const both = `${good.url}, ${bad.url}`;
  assert.match(await run(both, "doctor", ...good.args), /^0\n[^]*alerts-1 \(teams\): .*nothing has been delivered/);
  assert.match(await run(both, "alerts", "test", ...good.args), /^1\nok +alerts-1.*\nFAIL +alerts-2.*HTTP 404/);
  assert.equal(good.messages.length, 1);
  assert.match(
    await run(both, "doctor", ...good.args),
    /^1\n[^]*ok +alerts-1.*last delivery at 20.*\nFAIL +alerts-2.*HTTP 404/,
  );
  assert.match(await run(good.url, "alerts", "test"), /^1\n.*needs FLOWDESK_WEBHOOK_SECRET/);
  assert.match(
    await run("http://chat.example/SecretChannelKey", "--listen", "127.0.0.1:0"),
    /^1\n[^]*address 1: must start with https/,
  );
  assert.match(await run(good.url, "doctor", ...good.args, "--watch-interval", "0"), /warn +No alerts are raised/);
});

test("alerts test says what Teams needs, and believes a connector's body before its status", async (t) => {
  const channel = await startChannel(t, "teams");
  const trial = () => runCli(t, ["alerts", "test", ...channel.args], { env: channel.env });
  assert.match((await trial()).stdout, /^ok .*\nnote .*to Anyone.*private channel.*government cloud/);
  channel.connectorError = 429;
  assert.match((await trial()).stdout, /^FAIL .*HTTP 429/);
});

async function toldOutage(t) {
  const [cloud, receiver] = [await startCloud(t), await startReceiver(t)];
  const flow = cloud.addFlow({ name: "Sync" });
  flow.addRun({ minutesAgo: 20 });
  const server = await startServer(t, { using: [cloud, receiver.forAlerts], args: eager });
  await isFilled(server);
  flow.addRun({ minutesAgo: 0, actions: failures.unavailable(1) });
  await hasTold(receiver, "failures opened");
  return { cloud, receiver, flow, server };
}

test("a failure whose message cannot be read at first joins its outage's incident", async (t) => {
  const { cloud, flow, server } = await toldOutage(t);
  const recover = cloud.fault({ on: "content", reply: replies.serverError(503) });
  flow.addRun({ minutesAgo: 0, actions: failures.unavailable(2) });
  await until(() => inDatabase(server, "SELECT COUNT(*) FROM history_runs WHERE diagnoses = 2"));
  recover();
  await until(() => inDatabase(server, "SELECT COUNT(*) = 2 FROM history_runs WHERE incident IS NOT NULL"));
  assert.equal(inDatabase(server, "SELECT COUNT(*) FROM incidents WHERE finding IS NULL"), 1);
});

test("an outage gets no all-clear while some of its failures have yet to be looked into", async (t) => {
  const { cloud, receiver, flow, server } = await toldOutage(t);
  const recover = cloud.fault({ on: "actions", reply: replies.serverError(503) });
  flow.addRun({ minutesAgo: 0.01, actions: failures.unavailable(2) });
  flow.addRun({ minutesAgo: 0 });
  await until(() => inDatabase(server, "SELECT COUNT(*) FROM history_runs WHERE diagnoses = 2"));
  recover();
  await until(() => inDatabase(server, "SELECT COUNT(*) = 2 FROM history_runs WHERE incident IS NOT NULL"));
  await until(() => inDatabase(server, "SELECT COUNT(*) = 0 FROM incidents WHERE resolved_at IS NULL"));
  assert.equal(inDatabase(server, "SELECT COUNT(*) FROM incidents WHERE finding IS NULL"), 1);
  await hasTold(receiver, "failures opened", "failures resolved");
});

test("an incident that a crash left without failures ends without a message", async (t) => {
  const [cloud, receiver] = [await startCloud(t), await startReceiver(t)];
  cloud.addFlow({ name: "Sync" }).addRun({ minutesAgo: 20 });
  const server = await startServer(t, { using: [cloud, receiver.forAlerts], args: eager });
  await isFilled(server);
  inDatabase(
    server,
    `INSERT INTO incidents (id, source, trouble, seen_at) VALUES ('i', 'power-automate', 'c', ${Date.now()})`,
  );
  await until(() => inDatabase(server, "SELECT resolved_at FROM incidents WHERE id = 'i'"));
  assert.deepEqual(told(receiver), []);
});
