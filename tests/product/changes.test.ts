// What has changed in a flow, and whether a cause began with that.
import assert from "node:assert/strict";
import { test } from "node:test";
import { startArm } from "../fakes/arm/index.ts";
import { brokenByEdit, days, rejectedPost, replies, startCloud, vendorDefinition } from "../fakes/cloud/index.ts";
import { startIssuer } from "../fakes/issuer/index.ts";
import { newDatabase } from "../fakes/postgres.ts";
import { startReceiver } from "../fakes/webhook.ts";
import { times } from "../support/data.ts";
import { databaseFiles, eager, inDatabase, onDemand } from "../support/history.ts";
import { startServer } from "../support/server.ts";
import { named, startTenant } from "../support/tenant.ts";
import { until } from "../support/wait.ts";

const lines = ({ items }) =>
  items.map(({ step, path, before, after, suspect }) => [step, path, before, after, suspect]);
const editOf = async (server) => (await server.loaded("flow_health")).causes[0].afterChange;

const sources = {
  "Power Automate": [startCloud, {}],
  "Logic Apps Consumption, on PostgreSQL": [startArm, {}],
  "Logic Apps Standard": [startArm, { app: "erp" }],
} as const;

for (const [name, [start, spec]] of Object.entries(sources)) {
  test(`${name}: a failure shows the edit before it, and so do health and the flow's page`, async (t) => {
    const cloud = await start(t);
    const { flow, good, saved, failed } = brokenByEdit(cloud, spec);
    const database = name.includes("PostgreSQL") ? [await newDatabase(t)] : [];
    const server = await startServer(t, { using: [cloud, ...database], args: onDemand });

    const edit = await editOf(server);
    assert.deepEqual([edit.flowId, Date.parse(edit.saved), edit.step, edit.runId], [flow.id, saved, "Post", failed.id]);
    assert.match((await server.answer("flow_health")).text, /began after the edit of [\d-]+ [\d:]+ UTC to "Post"/);

    const { data, text } = await server.answer("get_flow_run", named(failed));
    assert.deepEqual([data.changes.lastGoodRun, Date.parse(data.changes.saved)], [good.id, saved]);
    assert.deepEqual(lines(data.changes), [
      ["Post", "inputs.headers.x-shop", "[hidden]", "[hidden]", true],
      ["Look_up_vendor", "inputs.parameters.table", "Vendors", "Suppliers", true],
      ["Tell", "inputs", "Done", "Paid", false],
    ]);
    assert.match(text, /"Look_up_vendor" "inputs.parameters.table" changed \| before "Vendors" \| after "Suppliers"/);

    const { versions } = (await server.loaded("get_flow", { flow: flow.id })).flow;
    assert.deepEqual([versions.length, Date.parse(versions[0].saved)], [2, saved]);
    const compared = async ({ id }) => (await server.call("get_flow", { flow: flow.id, compare: id })).flow.changes;
    assert.deepEqual([(await compared(versions[1])).items.length, (await compared(versions[0])).items], [3, []]);
    assert.match(await server.refusal("get_flow", { flow: flow.id, compare: "yesterdays" }), /no version "yesterdays"/);
    assert.doesNotMatch(databaseFiles(server) + text, /hush/);
  });
}

test("an edit is not blamed if a success followed it, if the cause is older, or if it also hits another flow", async (t) => {
  for (const spoil of [
    ({ flow }) => flow.addRun({ minutesAgo: 55 }),
    ({ flow }) => flow.addRun({ minutesAgo: 5 }),
    ({ flow }) => flow.addRun({ minutesAgo: 70, actions: rejectedPost() }),
    (_, cloud) => cloud.addFlow({ name: "Other" }).addRun({ minutesAgo: 10, actions: rejectedPost() }),
  ]) {
    const { cloud, server } = await startTenant(t, {}, onDemand);
    spoil(brokenByEdit(cloud), cloud);
    assert.equal(await editOf(server), undefined, String(spoil));
  }
});

test("an edit stays blamed for its failures once another has mended the flow", async (t) => {
  const { cloud, server } = await startTenant(t, {}, onDemand);
  const { flow, saved } = brokenByEdit(cloud);
  flow.edit(30, { definition: vendorDefinition() });
  flow.addRun({ minutesAgo: 5 });
  assert.equal(Date.parse((await editOf(server)).saved), saved);
  const { versions } = (await server.loaded("get_flow", { flow: flow.id })).flow;
  assert.deepEqual([versions.length, versions[0].id], [3, versions[2].id]);
  assert.equal(inDatabase(server, "SELECT COUNT(*) FROM history_versions"), 2);
});

test("it says when nothing changed, when there is no success, and when the old version was never seen", async (t) => {
  const { cloud, server } = await startTenant(t, { hidesVersions: true }, onDemand);
  const answer = (run) => server.answer("get_flow_run", named(run));
  const unseen = brokenByEdit(cloud).failed;
  const flow = cloud.addFlow({ name: "Steady", definition: vendorDefinition() });
  const [first, good, later] = [90, 80, 70].map((minutesAgo) =>
    flow.addRun({ minutesAgo, actions: minutesAgo === 80 ? undefined : rejectedPost() }),
  );
  for (const [run, field, value, text] of [
    [later, "unchangedSince", good.id, /Nothing changed/],
    [first, "notCompared", "noEarlierSuccess", /No earlier success/],
    [unseen, "notCompared", "versionNeverSeen", /never seen/],
  ] as const) {
    const { data, text: said } = await answer(run);
    assert.deepEqual([data.changes, data[field]], [undefined, value]);
    assert.match(said, text);
  }
});

test("a version that Flowdesk has seen serves when the service has forgotten the last success", async (t) => {
  const { cloud, server } = await startTenant(t, { hidesVersions: true }, onDemand);
  const flow = cloud.addFlow({ name: "Monthly", definition: vendorDefinition() });
  const good = flow.addRun({ minutesAgo: days(27) });
  await server.loaded("get_flow", { flow: flow.id });
  flow.forget(20);
  flow.edit(0, { definition: vendorDefinition("Vendors", "Paid") });
  const failed = flow.addRun({ minutesAgo: 0, actions: rejectedPost() });
  const { changes } = await server.loaded("get_flow_run", named(failed));
  assert.deepEqual([changes.lastGoodRun, lines(changes)], [good.id, [["Tell", "inputs", "Done", "Paid", false]]]);
});

test("a flow that has not run since an edit has the version of its last success", async (t) => {
  const { cloud, server } = await startTenant(t, {}, onDemand);
  const flow = cloud.addFlow({ name: "Pay vendors", definition: vendorDefinition() });
  flow.addRun({ minutesAgo: 120 });
  flow.edit(60, { definition: vendorDefinition("Vendors", "Paid") });
  const [, old] = (await server.loaded("get_flow", { flow: flow.id })).flow.versions;
  const { changes } = (await server.call("get_flow", { flow: flow.id, compare: old.id })).flow;
  assert.deepEqual(lines(changes), [["Tell", "inputs", "Done", "Paid", false]]);
});

test("another connection and a Consumption workflow's new parameter are changes", async (t) => {
  const arm = await startArm(t);
  const settings = (connection, Site) => {
    const shared_sharepointonline = { id: "/managedApis/sharepointonline", connectionId: `/connections/${connection}` };
    return { parameters: { $connections: { value: { shared_sharepointonline } }, Site: { value: Site } } };
  };
  const flow = arm.addFlow({ name: "Pay", definition: vendorDefinition(), properties: settings("anna", "a.test") });
  flow.addRun({ minutesAgo: 120 });
  flow.edit(60, { properties: settings("ben", "b.test") });
  const server = await startServer(t, { using: [arm], args: onDemand });
  const { changes } = await server.loaded("get_flow_run", named(flow.addRun({ actions: rejectedPost() })));
  assert.deepEqual(lines(changes), [
    ["Look_up_vendor", "connection", "sharepointonline anna", "sharepointonline ben", true],
    [undefined, "parameters.Site.value", "a.test", "b.test", false],
  ]);
});

test("a definition that cannot be read, or a service that fails, costs only the comparison", async (t) => {
  const { cloud, server } = await startTenant(t, {}, onDemand);
  const odd = cloud.addFlow({ name: "Odd", properties: { definition: "not a definition" } });
  odd.addRun({ minutesAgo: 90 });
  const unreadable = await server.loaded("get_flow_run", named(odd.addRun({ actions: rejectedPost() })));
  assert.deepEqual([unreadable.cause.action, unreadable.notCompared], ["Post", "versionNeverSeen"]);

  const { flow, failed } = brokenByEdit(cloud);
  const expands = () => cloud.requests.at(-1).url.search.includes("expand");
  const mend = cloud.fault({ on: "run", flow, when: expands, reply: replies.serverError(503) });
  const { cause, changes, incomplete } = await server.call("get_flow_run", named(failed));
  assert.deepEqual([cause.action, changes, incomplete.map(({ part }) => part)], ["Post", undefined, ["changes"]]);
  mend();
  assert.equal((await server.call("get_flow_run", named(failed))).changes.items.length, 3);
});

test("many changes are cut to fit, the suspects stay, and full lists all", async (t) => {
  const { cloud, server } = await startTenant(t, {}, onDemand);
  const withSteps = (table) => {
    const more = times(300, (index) => [`A_${index}`, { type: "Compose", inputs: table.repeat(40) }]);
    return { actions: { ...Object.fromEntries(more), ...vendorDefinition(table).actions } };
  };
  const flow = cloud.addFlow({ name: "Long", definition: withSteps("Vendors") });
  flow.addRun({ minutesAgo: 120 });
  flow.edit(60, { definition: withSteps("Suppliers") });
  const run = named(flow.addRun({ actions: rejectedPost() }));
  const { changes, incomplete } = await server.loaded("get_flow_run", run);
  assert.deepEqual([changes.items[1].step, changes.items.length + incomplete[0].count], ["Look_up_vendor", 302]);
  assert.equal((await server.call("get_flow_run", { ...run, full: true })).changes.items.length, 302);
});

test("an alert names the edit after which the failures began", async (t) => {
  const [cloud, receiver] = [await startCloud(t), await startReceiver(t)];
  const flow = cloud.addFlow({ name: "Pay vendors", definition: vendorDefinition() });
  flow.addRun({ minutesAgo: 120 });
  const server = await startServer(t, { using: [cloud, receiver.forAlerts], args: eager });
  await until(() => inDatabase(server, "SELECT COUNT(*) FROM history_versions"));
  flow.edit(0, { definition: vendorDefinition("Vendors", "Paid") });
  flow.addRun({ minutesAgo: 0, actions: rejectedPost() });
  const { data } = await until(() => receiver.taken()[0]);
  assert.match(data.message, /It began after the edit of [\d-]+ [\d:]+ UTC to "Tell"\./);
});

test("whoever may not read a flow's runs sees none of its versions", async (t) => {
  const cloud = await startCloud(t);
  const entra = await startIssuer(t, cloud);
  const server = await startServer(t, { using: [cloud, entra.onBehalfOf], args: onDemand });
  const [ada, max] = await Promise.all(
    ["ada", "max"].map(async (name) => server.as({ token: await entra.token(name) })),
  );
  const { flow, failed } = brokenByEdit(cloud, { runReaders: ["ada"] });
  await ada.loaded("get_flow_run", named(failed));
  const [, old] = (await ada.loaded("get_flow", { flow: flow.id })).flow.versions;
  const { data, text } = await max.answer("get_flow", { flow: flow.id, compare: old.id });
  assert.deepEqual([data.flow.versions, data.flow.changes], [undefined, undefined]);
  assert.doesNotMatch(text, /Vendors/);
});
