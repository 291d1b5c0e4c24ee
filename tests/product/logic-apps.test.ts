import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { startManagedIdentity } from "../fakes/arm/identity.ts";
import { callOfWorkflow, hostError, startArm, subscription } from "../fakes/arm/index.ts";
import { fakeAz } from "../fakes/az.ts";
import { connector, failedInvoice, failures, outage, replies, startCloud, triggers } from "../fakes/cloud/index.ts";
import { federatedToken } from "../fakes/issuer/app.ts";
import { clientId, clientSecret, startIssuer, tenant } from "../fakes/issuer/index.ts";
import { times } from "../support/data.ts";
import { assertNothingRanTwice, makePlan, planReaches, start, unhurried } from "../support/plans.ts";
import { runCli } from "../support/process.ts";
import { repository, tempDir } from "../support/scope.ts";
import { startServer } from "../support/server.ts";
import { named } from "../support/tenant.ts";
import { until } from "../support/wait.ts";

const onDemand = ["--watch-interval", "0"];
const other = "b7e41d90-6a3c-4f58-92ed-0c5fa8b3d714";
const ids = (items) => items.map(({ id }) => id).sort();

async function azure(t, options = {}, args: string[] = []) {
  const arm = await startArm(t, options);
  return { arm, server: await startServer(t, { using: [arm], args: [...onDemand, ...args] }) };
}

for (const [kind, app] of [["Consumption"], ["Standard", "erp"]]) {
  test(`${kind}: runs are listed, found, explained, resubmitted and cancelled`, async (t) => {
    const { arm, server } = await azure(t, { pageSize: 2 });
    const request = { manual: { type: "Request", kind: "Http" } };
    // A namesake, which a call of the child must not be taken to mean.
    arm.addFlow({ name: "Prices", group: "Elsewhere", app: app && "crm", definition: { triggers: request } });
    const prices = arm.addFlow({ name: "Prices", app, definition: { triggers: request } });
    const api = { id: `/subscriptions/${subscription}/providers/Microsoft.Web/locations/we/managedApis/sql` };
    const connectionId = `/subscriptions/${subscription}/resourceGroups/g/providers/Microsoft.Web/connections/sql-1`;
    const properties = app
      ? { "connections.json": { managedApiConnections: { sql: { api, connection: { id: connectionId } }, ftp: {} } } }
      : { parameters: { $connections: { value: { sql: { ...api, connectionId } } } } };
    const Book = { type: "ApiConnection", inputs: { host: { connection: { referenceName: "sql" } } } };
    const definition = { actions: { Price_it: callOfWorkflow(prices), Book } };
    const flow = arm.addFlow({ name: "Invoices", app, definition, properties });
    const old = flow.addRun({ minutesAgo: 80 * 1440, actions: failures.inLoop(), body: triggers.invoice(4711) });
    const call = { ...connector("Price_it", 502, "NoResponse", "No response"), during: [50, 2000] as [number, number] };
    const parent = flow.addRun({ actions: [call] });
    const child = prices.addRun({ parent, actions: failures.missingApprover() });
    const running = flow.addRun({ status: "Running", minutesAgo: 1 });

    arm.fault({ on: "runs", times: 1, reply: replies.throttled(1) });
    const runs = await server.all("list_flow_runs", "runs");
    assert.deepEqual(ids(runs), ids([old, parent, child, running]));
    const [found] = (await server.loaded("list_flow_runs", { search: "4711" })).runs;
    assert.partialDeepStrictEqual(found, {
      id: old.id,
      source: "logic-apps",
      environment: subscription,
      flowId: flow.id,
    });
    assert.equal(found.forgotten, undefined);

    arm.expireLinks();
    const detail = await server.answer("get_flow_run", { runId: found.url, step: "Update_row_(V2)" });
    assert.partialDeepStrictEqual(detail.data.cause, { message: "The row was deleted", iteration: "Apply_to_each[3]" });
    assert.match(JSON.stringify(detail.data.stepData), /The row was deleted/);
    assert.match(detail.text, /may run the original version/);
    assert.doesNotMatch(JSON.stringify(detail), new RegExp(`Fix the flow|Power Automate|${arm.signature}`));
    const inherited = await server.call("get_flow_run", named(parent));
    assert.deepEqual([ids(inherited.children), inherited.cause.message], [[child.id], "'approverEmail' is required"]);
    assert.equal((await server.call("get_flow_run", named(child))).parent.id, parent.id);

    const page = (await server.loaded("get_flow", { flow: flow.id.toUpperCase() })).flow;
    assert.deepEqual([page.id, page.connections], [flow.id, [{ name: "sql", connector: "sql", id: "sql-1" }]]);
    assert.equal((await server.loaded("get_flow", { flow: page.url })).flow.id, flow.id);

    const sent = await server.answer("resubmit_flow_run", { runId: `${flow.id}/runs/${old.id}` });
    assert.equal(sent.data.resubmission.outcome, "started");
    assert.match(sent.text, /names version "0858\d+".*the same as the old run/);
    assert.equal((await server.call("cancel_flow_run", named(running))).runs[0].status, "Cancelled");

    const switched = await server.answer("set_flow_state", { flow: flow.id, on: false });
    assert.deepEqual(
      [switched.problem?.code, page.cannotSwitch, flow.state],
      app ? ["cannotSwitch", true, "Started"] : [undefined, undefined, "Stopped"],
    );
  });
}

test("a resubmission says which version its new run names, and promises none while that is unseen", async (t) => {
  const { arm, server } = await azure(t);
  const flow = arm.addFlow({ name: "Invoices" });
  const runs = times(3, () => flow.addRun({ actions: failures.unavailable() }));
  const originalVersion = arm.versionOf(runs[0]);
  const resubmit = (run) => server.answer("resubmit_flow_run", { ...named(run), checked: true });
  arm.edit("edited");
  assert.partialDeepStrictEqual((await resubmit(runs[0])).data, { version: originalVersion, originalVersion });

  arm.resubmitsRun = "newest";
  const { data, text } = await resubmit(runs[1]);
  assert.partialDeepStrictEqual(data, { version: "edited", originalVersion });
  assert.match(text, new RegExp(`names version "edited".*old run had version "${originalVersion}"`));

  flow.rerun = { status: "Succeeded", hidden: true };
  assert.match((await resubmit(runs[2])).text, /not known whether the new run has the original version/);
});

test("the Azure guide's roles reach both kinds of workflow", async (t) => {
  const { arm, server } = await azure(t);
  const runs = [undefined, "erp"].map((app) => arm.addFlow({ name: "Orders", app }).addRun({ status: "Failed" }));
  const guide = readFileSync(join(repository, "docs/hosts/azure.md"), "utf8");
  const byId = { "b70c96e9-66fe-4c09-b6e7-c98e69c98555": "Logic Apps Standard Operator" };
  arm.roles.set(
    "owner",
    [...guide.matchAll(/--role "(.+?)"/g)].map(([, role]) => byId[role] ?? role),
  );
  for (const run of runs) await server.call("resubmit_flow_run", named(run));
  assert.equal(arm.resubmits.length, 2);
});

test("no spelling of its id gets a handled run sent", async (t) => {
  const { arm, server } = await azure(t);
  const flow = arm.addFlow({ name: "Invoices" });
  const runs = times(2, () => flow.addRun({ minutesAgo: 30, actions: failures.unavailable() }));
  await server.call("mark_failures", { mark: "handled", runIds: ids(runs) });
  const [first, second] = runs.map(({ id }) => id.toLowerCase());
  const repeat = flow.addRun({ minutesAgo: 1, actions: failures.unavailable(), source: { id: second } });
  for (const runId of [first, `${first.slice(0, 10)}\n${first.slice(10)}`, repeat.id]) {
    assert.match(await server.refusal("resubmit_flow_run", { runId, flow: flow.id }), /as handled/);
  }
  assert.deepEqual(arm.resubmits, []);
});

test("a stateless workflow, a stopped app and a missing role are each said", async (t) => {
  const { arm, server } = await azure(t);
  const { flow, failed } = failedInvoice(arm);
  const standard = arm.addFlow({ name: "Orders", app: "erp" }).addRun({ actions: failures.unavailable() });
  const quick = arm.addFlow({ name: "Quick", app: "erp", stateless: true });
  arm.addFlow({ name: "Asleep", app: "legacy" });
  arm.stoppedApps.add("legacy");

  const health = await server.loaded("flow_health");
  assert.partialDeepStrictEqual(health.flows.at(-1), { name: "erp/Quick", stateless: true, cannotSwitch: true });
  assert.deepEqual(
    health.incomplete.map(({ code }) => code),
    ["serviceRefused", "stateless"],
  );
  assert.match(health.incomplete[0].why, /"legacy" is stopped/);
  for (const tool of ["list_flow_runs", "get_flow", "flow_health"]) {
    const { data, text } = await server.answer(tool, { flow: quick.id });
    assert.partialDeepStrictEqual(data.incomplete, [{ code: "stateless", flow: "erp/Quick" }], tool);
    assert.match(text, /keeps no run history/);
  }

  arm.roles.set("owner", ["Reader"]);
  assert.match(await server.refusal("resubmit_flow_run", named(failed)), /role Logic App Contributor/);
  assert.match(await server.refusal("resubmit_flow_run", named(standard)), /role Logic Apps Standard Operator/);
  const { problem } = await server.answer("set_flow_state", { flow: flow.id, on: false });
  assert.deepEqual(problem, { code: "accessDenied", detail: "Logic App Operator" });
  arm.roles.set("owner", ["Logic App Contributor"]);
  assert.equal((await server.call("resubmit_flow_run", named(failed))).resubmission.outcome, "started");
});

test("several subscriptions are read together, within 12 kB, and --subscription narrows them", async (t) => {
  const { arm, server } = await azure(t);
  arm.environments.set(other, "Contoso Test");
  const { flows } = outage(arm, { flows: 3, failuresEach: 1 });
  const long = (index) => ({ name: `${index}`.padEnd(80, "w"), group: "g".repeat(90), environment: other });
  const far = times(26, (index) => arm.addFlow({ ...long(index), state: index % 2 ? "Stopped" : "Started" }));
  far.forEach((flow) => flow.addRun({ actions: failures.unavailable() }));

  const { totals, environment, causes } = await server.loaded("flow_health");
  assert.deepEqual([environment, totals.flows, totals.failed, causes[0].source], ["all", 29, 29, "logic-apps"]);
  for (const tool of ["flow_health", "list_flow_runs", "list_flows"]) {
    await server.loaded(tool);
    const { text, data } = await server.answer(tool);
    assert.ok(Math.max(text.length, JSON.stringify(data).length) < 12_000, tool);
  }
  assert.deepEqual(ids(await server.all("list_flows", "flows")), ids([...flows, ...far]));
  assert.partialDeepStrictEqual(await makePlan(server, { flow: far[0].name }), { environment: other, count: 1 });
  assert.partialDeepStrictEqual(await makePlan(server), { environment: "all", count: 16, skipped: 13 });

  const narrow = await startServer(t, { using: [arm], args: [...onDemand, "--subscription", subscription] });
  assert.deepEqual((await narrow.call("list_environments")).environments, [
    { id: subscription, name: "Contoso Integration", isDefault: true, source: "logic-apps" },
  ]);
  assert.match(await narrow.refusal("resubmit_flow_run", named(far[0].runs[0])), /--subscription/);
});

test("no spelling of an id gets a run sent twice, also in a plan across kill -9", async (t) => {
  const { arm, server } = await azure(t, {}, unhurried);
  const { failed } = outage(arm, { flows: 2, failuresEach: 4 });
  const standard = arm.addFlow({ name: "Orders", app: "erp" });
  failed.push(...times(3, () => standard.addRun({ actions: failures.unavailable() })));
  const spelt = (run, spell) => ({ runId: spell(run.id), flow: spell(run.flow.id), environment: spell(subscription) });
  const [lower, upper] = [(id) => id.toLowerCase(), (id) => id.toUpperCase()];

  // Neither this run nor its resubmission is listed, so only the ledger stands between the calls.
  const unlisted = arm.addFlow({ name: "Unlisted", rerun: { status: "Succeeded", hidden: true } });
  const single = unlisted.addRun({ actions: failures.unavailable() });
  arm.fault({ on: "runs", flow: unlisted, reply: { status: 200, body: { value: [] } } });
  const both = await Promise.all([lower, upper].map((spell) => server.call("resubmit_flow_run", spelt(single, spell))));
  assert.deepEqual(both.map(({ resubmission }) => resubmission.outcome).sort(), ["accepted", "duplicate"]);

  const runIds = failed.flatMap((run) => [lower, upper].map((spell) => spell(`${run.flow.id}/runs/${run.id}`)));
  const plan = await makePlan(server, { runIds });
  assert.partialDeepStrictEqual(plan, { count: 11, skipped: 0, source: "logic-apps", environment: subscription });
  arm.fault({ on: "resubmit", times: 1, when: () => arm.resubmits.length >= 5, afterEffect: true, reply: "hang" });
  await start(server, plan);
  await until(() => arm.resubmits.length > 5);
  await server.restart();

  const rival = await makePlan(server, { environment: upper(subscription), flow: upper(standard.id) });
  if (rival.count) await start(server, rival);
  for (const { run } of arm.resubmits.slice(1, 6)) await server.answer("resubmit_flow_run", spelt(run, lower));
  await planReaches(server, plan, { state: "done" });
  await until(() => arm.resubmits.length >= 12);
  assert.deepEqual(ids(arm.resubmits.map(({ run }) => run)), ids([single, ...failed]));
  assertNothingRanTwice(arm);
  assert.equal((await server.call("resubmit_flow_run", named(single))).resubmission.outcome, "duplicate");
});

test("a plan sends 10 a minute unless a rate is given", async (t) => {
  const { arm, server } = await azure(t);
  outage(arm, { flows: 2, failuresEach: 1 });
  const plan = await makePlan(server);
  const began = Date.now();
  await start(server, plan);
  await until(() => arm.resubmits.length === 2);
  assert.ok(arm.resubmits[1].at - began >= 5900);
});

test("each of Azure's credentials gives a token for Azure alone", async (t) => {
  const arm = await startArm(t);
  const { failed } = failedInvoice(arm);
  const [issuer, managed] = [await startIssuer(t, arm), await startManagedIdentity(t, arm)];
  const az = fakeAz(t, { token: arm.token });
  const file = join(tempDir(t), "federated");
  writeFileSync(file, `${federatedToken}\n`);
  const app = { AZURE_TENANT_ID: tenant, AZURE_CLIENT_ID: clientId, AZURE_AUTHORITY_HOST: issuer.origin };
  const doctor = (env) => runCli(t, ["doctor", ...arm.args], { env: { ...env, FLOWDESK_FLOW_TOKEN: "for-flows" } });

  for (const [env, from, user] of [
    [{ ...managed.env, ...app, AZURE_CLIENT_SECRET: clientSecret }, "AZURE_CLIENT_SECRET", "app"],
    [{ ...app, AZURE_FEDERATED_TOKEN_FILE: file }, "the workload identity", "app"],
    [{ ...az.env, ...managed.env, AZURE_CLIENT_ID: "assigned" }, "the managed identity", "managed"],
    [az.env, "the Azure CLI", "owner"],
    [{ ...az.env, ...managed.env, IDENTITY_SERVER_THUMBPRINT: "of Service Fabric" }, "the Azure CLI", "owner"],
  ]) {
    arm.requests.length = 0;
    const { code, output } = await doctor(env);
    assert.equal(code, 0, output);
    assert.match(output, new RegExp(`credential: from ${from}\n[^]*latest run is of Rechnung-freigeben`));
    assert.deepEqual([...new Set(arm.requests.filter(({ token }) => token).map((it) => it.user))], [user]);
  }
  assert.deepEqual([...new Set(managed.requests.map((query) => query.get("client_id")))], ["assigned"]);
  assert.match(az.calls()[0], /--resource https:\/\/management\.azure\.com$/);
  assert.match((await doctor({})).stdout, /FAIL +credential: No token for Logic Apps.*az login.*FLOWDESK_ARM_TOKEN/);
  assert.match((await doctor({ ...app, AZURE_CLIENT_SECRET: "old" })).stdout, /FAIL +credential: .*secret is wrong/);

  const server = await startServer(t, { using: [arm, issuer.onBehalfOf], token: await issuer.token("ada") });
  await server.call("resubmit_flow_run", named(failed));
  assert.equal(arm.resubmits[0].user, "ada");
});

test("a token endpoint's passing error is tried again, and asks for no sign-in", async (t) => {
  const arm = await startArm(t);
  failedInvoice(arm);
  const [issuer, managed] = [await startIssuer(t, arm), await startManagedIdentity(t, arm)];
  const app = { AZURE_TENANT_ID: tenant, AZURE_CLIENT_ID: clientId, AZURE_AUTHORITY_HOST: issuer.origin };
  const ofApp = { ...app, AZURE_CLIENT_SECRET: clientSecret };
  const doctor = async (env) => (await runCli(t, ["doctor", ...arm.args], { env })).stdout;
  const trouble = (status, error = "unknown") => ({ status, body: { error, error_description: "Not now." } });

  for (const [env, troubles, passing] of [
    [managed.env, managed.troubles, [trouble(404), trouble(410)]],
    [managed.env, managed.troubles, [trouble(429), trouble(500)]],
    [ofApp, issuer.grants.troubles, [trouble(400, "temporarily_unavailable"), trouble(503)]],
  ]) {
    troubles.push(...passing);
    assert.match(await doctor(env), /ok +credential/);
    assert.deepEqual(troubles, []);
  }
  managed.troubles.push(trouble(400), trouble(400));
  assert.match(await doctor(managed.env), /FAIL +credential: .*Assign one.*Not now/);
  assert.equal(managed.troubles.length, 1);

  issuer.grants.troubles.push(...times(100, () => ({ ...trouble(429), headers: { "retry-after": "60" } })));
  const server = await startServer(t, { args: [...arm.args, ...onDemand], env: ofApp });
  assert.equal((await server.answer("list_environments")).problem.code, "unreachable");
});

test("a token whose early renewal fails stays in use until it is refused", async (t) => {
  const arm = await startArm(t);
  const { failed } = failedInvoice(arm);
  const managed = await startManagedIdentity(t, arm);
  managed.lifetime = 115;
  const server = await startServer(t, { using: [arm, managed], args: onDemand });
  await server.call("list_environments");
  managed.troubles.push(...times(100, () => ({ status: 400, body: { message: "The identity was removed." } })));
  assert.equal((await server.call("resubmit_flow_run", named(failed))).resubmission.outcome, "started");
  assert.equal(managed.troubles.length, 99);
  arm.users.clear();
  await server.refusal("set_flow_state", { flow: failed.flow.id, on: false });
  assert.match(await server.refusal("set_flow_state", { flow: failed.flow.id, on: false }), /identity was removed/);
});

test("doctor's report of shapes has the service's keys, and no value or name", async (t) => {
  for (const cloud of [await startArm(t), await startCloud(t)]) {
    const definition = {
      triggers: { PrivateTrigger: { type: "Request" } },
      actions: { PrivateStep: { type: "Http" } },
    };
    const properties = { connectionReferences: { PrivateConnection: {} } };
    for (const app of [undefined, "PrivateApp"]) {
      const error = { code: "PrivateCode", message: "Private words", PrivateKey: 1 };
      const flow = cloud.addFlow({ name: "PrivateFlow", definition, properties, ...{ app, group: "PrivateGroup" } });
      flow.addRun({ body: { PrivateField: 1 }, actions: [{ name: "PrivateStep", status: "Failed", error }] });
    }
    const file = join(tempDir(t), "shapes.json");
    const { code, output } = await runCli(t, ["doctor", ...cloud.args, "--shapes", file], { env: cloud.env });
    assert.equal(code, 0, output);
    const text = readFileSync(file, "utf8");
    const [, runs] = Object.entries<object>(JSON.parse(text).requests).find(([route]) => route.endsWith("/runs 200"))!;
    assert.partialDeepStrictEqual(runs, {
      "$.value[].properties.startTime": ["time"],
      "$.value[].properties.trigger.outputsLink.uri": ["string"],
    });
    assert.match(text, /actions\/\*\/repetitions 200/);
    assert.doesNotMatch(text, /private|secret|CostOwner|MakersOutput|Contoso|Failed|0858|[0-9a-f]{8}-|127\.0/i);
  }
});

test("--admin adds the flows that only an administrator of Power Automate sees", async (t) => {
  const cloud = await startCloud(t);
  const { flows } = outage(cloud, { flows: 3, failuresEach: 0 });
  const foreign = cloud.addFlow({ name: "Somebody else's", users: ["other"] });
  const failed = foreign.addRun({ actions: failures.unavailable() });
  const begin = (...args) => startServer(t, { using: [cloud], args: [...onDemand, ...args] });
  assert.deepEqual(ids((await (await begin()).call("list_flows")).flows), ids(flows));

  const server = await begin("--admin");
  assert.partialDeepStrictEqual((await server.call("list_flows")).incomplete, [{ part: "flows" }]);
  cloud.admins.set("owner", [foreign.environment]);
  assert.deepEqual(ids((await server.call("list_flows")).flows), ids([...flows, foreign]));
  assert.deepEqual(ids((await server.loaded("list_flow_runs", { flow: foreign.id })).runs), [failed.id]);
  assert.match(await server.refusal("resubmit_flow_run", named(failed)), /co-owner/);
  assert.equal((await server.call("set_flow_state", { flow: foreign.id, on: false })).flow.state, "Stopped");
});

test("a run that the portal resubmitted from a step is one chain with the new run", async (t) => {
  const { arm, server } = await azure(t);
  const run = arm.addFlow({ name: "Orders", app: "erp" }).addRun({ actions: failures.unavailable() });
  const newRun = arm.resubmitFromStep(run);
  const { runs } = await server.loaded("list_flow_runs", { environment: subscription, since: "1d" });
  assert.partialDeepStrictEqual(runs, [{ resubmitOf: run.id }, { resubmittedAs: newRun.id, recovered: true }]);
  const { resubmission } = await server.call("resubmit_flow_run", { ...named(run), environment: subscription });
  assert.partialDeepStrictEqual(resubmission, { outcome: "duplicate", newRunId: newRun.id });
  assert.deepEqual(arm.resubmits, []);
});

test("a Standard host's 5xx is one, though it arrives as a 400, and its 4xx stays a refusal", async (t) => {
  const { arm, server } = await azure(t);
  const flow = arm.addFlow({ name: "Orders", app: "erp" });
  const failed = () => ({ ...named(flow.addRun({ actions: failures.unavailable() })), environment: subscription });
  for (const status of ["ServiceUnavailable", "InternalServerError", "BadGateway", "GatewayTimeout"]) {
    const run = failed();
    arm.fault({ on: "run", times: 1, reply: hostError(status) });
    assert.equal((await server.call("get_flow_run", run)).run.id, run.runId);
    arm.fault({ on: "resubmit", times: 1, reply: hostError(status) });
    for (let call = 0; call < 2; call++) {
      assert.equal((await server.call("resubmit_flow_run", run)).resubmission.outcome, "unknown", status);
    }
  }
  assert.equal(arm.requestsTo("resubmit").length, 4);
  arm.fault({ on: "resubmit", times: 1, reply: hostError("Forbidden") });
  assert.equal((await server.answer("resubmit_flow_run", failed())).problem.code, "serviceRefused");
});

test("an app whose host is down does not hide the children in another", async (t) => {
  const { arm, server } = await azure(t);
  const prices = arm.addFlow({ name: "Prices", app: "erp" });
  const orders = arm.addFlow({ name: "Orders", app: "erp", definition: { actions: { Call: callOfWorkflow(prices) } } });
  arm.addFlow({ name: "Leads", app: "crm" });
  const when = () => arm.requests.at(-1).params.site.endsWith("/crm");
  arm.fault({ on: "siteFlows", when, reply: hostError("ServiceUnavailable") });
  const parent = orders.addRun({ actions: [connector("Call", 502, "NoResponse", "No response")] });
  const child = prices.addRun({ parent, actions: failures.missingApprover() });
  const { failedChild } = await server.call("get_flow_run", { ...named(parent), environment: subscription });
  assert.equal(failedChild.runId, child.id);
});
