// Nobody sees a stored run that their own credential could not read.
import assert from "node:assert/strict";
import { test } from "node:test";
import { deleteFlow, invoices } from "../fakes/cloud/history.ts";
import { button, callOf, failures, startCloud, triggers } from "../fakes/cloud/index.ts";
import { startIssuer } from "../fakes/issuer/index.ts";
import { anotherReaderReads } from "../support/control.ts";
import { eager, found, inDatabase, onDemand } from "../support/history.ts";
import { startServer } from "../support/server.ts";
import { eventually, sleep, until } from "../support/wait.ts";

async function startCompany(t, args) {
  const cloud = await startCloud(t);
  const entra = await startIssuer(t, cloud);
  const server = await startServer(t, { using: [cloud, entra.onBehalfOf], args });
  const signIn = async (name, claims) => server.as({ token: await entra.token(name, claims) });
  return { cloud, server, signIn };
}

/** All that the history's tools tell a user. */
async function everything(user) {
  const calls = [["list_flow_runs"], ["list_flow_runs", { search: "salary", environment: "all" }], ["flow_health"]];
  const answers = [];
  for (const [tool, args] of calls) answers.push(await user.loaded(tool, args));
  return answers;
}

test("runs that one user has stored stay hidden from one who lacks the flow, or only the right to its runs", async (t) => {
  const { cloud, signIn } = await startCompany(t, onDemand);
  invoices(cloud, 2);
  const secret = { body: { Title: "Salary Grace" }, actions: failures.unavailable() };
  cloud.addFlow({ name: "Payroll", users: ["ada"] }).addRun(secret);
  cloud.addFlow({ name: "Survey", users: ["ada"] }).addRun({ body: triggers.form() });
  const listed = cloud.addFlow({ name: "Bonus", runReaders: ["ada"] });
  listed.addRun(secret);
  const [ada, bob] = [await signIn("ada"), await signIn("bob")];
  assert.partialDeepStrictEqual((await everything(ada))[1], { coverage: { runs: 5 }, idOnlyFlows: ["Survey"] });

  const answers = await everything(bob);
  assert.partialDeepStrictEqual(answers, [
    { coverage: { runs: 2 }, incomplete: [{ flow: "Bonus", code: "accessDenied" }] },
    { coverage: { runs: 2, searched: 2 } },
    { totals: { flows: 2, runs: 2, failed: 0 } },
  ]);
  assert.doesNotMatch(JSON.stringify(answers), /Payroll|Survey|Grace|ERP/);
  assert.match(await bob.refusal("list_flow_runs", { flow: listed.id, search: "salary" }), /no access/);
});

test("a later denial, or a flow that is no longer shared, takes the stored runs away", async (t) => {
  const { cloud, signIn } = await startCompany(t, eager);
  const [denied, unshared] = ["Denied", "Unshared"].map((name) => invoices(cloud, 1, { name }).flow);
  invoices(cloud, 1);
  const [ada, bob] = [await signIn("ada"), await signIn("bob")];
  assert.equal((await found(bob, "1001")).length, 3);
  denied.spec.runReaders = ["ada"];
  unshared.spec.users = ["ada"];
  await eventually(async () => assert.equal((await found(bob, "1001")).length, 1));
  assert.equal((await found(ada, "1001")).length, 3);
});

test("a deleted flow's history stays with those who had it, and offers nothing to resubmit", async (t) => {
  const { cloud, server, signIn } = await startCompany(t, eager);
  const flow = cloud.addFlow({ name: "Retired" });
  const run = flow.addRun({ body: triggers.invoice(4711), actions: failures.unavailable() });
  const ada = await signIn("ada");
  await everything(ada);
  deleteFlow(cloud, flow);
  await until(() => inDatabase(server, "SELECT standing FROM history_rights") === "deleted");
  await server.restart();
  const [adaAgain, bob] = [await signIn("ada"), await signIn("bob")];
  assert.deepEqual([await found(adaAgain, "4711", { flow: "Retired" }), await found(bob, "4711")], [[run.id], []]);
  assert.partialDeepStrictEqual(await adaAgain.loaded("flow_health"), {
    totals: { unrecovered: 1, resubmittable: 0 },
    flows: [{ name: "Retired", state: "Deleted" }],
  });
});

test("who lost a flow before its last run does not get it back when it is deleted", async (t) => {
  const { cloud, server, signIn } = await startCompany(t, onDemand);
  const { flow } = invoices(cloud, 1);
  const [ada, bob] = [await signIn("ada"), await signIn("bob")];
  assert.equal((await found(bob, "invoice")).length, 1);
  flow.spec.users = ["ada"];
  await sleep(10);
  flow.addRun({ minutesAgo: 0, body: triggers.invoice(4711) });
  assert.equal((await found(ada, "4711")).length, 1);
  deleteFlow(cloud, flow);
  await server.restart();
  const [adaAgain, bobAgain] = [await signIn("ada"), await signIn("bob")];
  assert.deepEqual(await found(bobAgain, "4711"), []);
  assert.equal((await found(adaAgain, "4711")).length, 1);
});

test("without a listing of the last five minutes, a user sees nothing stored", async (t) => {
  const { cloud, server, signIn } = await startCompany(t, onDemand);
  invoices(cloud, 2);
  await (await signIn("ada")).call("list_flow_runs");
  cloud.fault({ on: "flows", reply: { status: 503 } });
  await server.restart();
  const ada = await signIn("ada");
  assert.partialDeepStrictEqual(await ada.call("list_flow_runs"), { runs: [{}, {}], incomplete: [{ part: "flows" }] });
  for (const table of ["history_listings", "history_rights"])
    inDatabase(server, `UPDATE ${table} SET listed_at = listed_at - 301000`);
  assert.match(await ada.refusal("list_flow_runs"), /HTTP 503/);
});

test("a new token of the server's account keeps its rights, and another account starts with none", async (t) => {
  const cloud = await startCloud(t);
  const tokenOf = (oid, serial) => {
    const token = `e30.${Buffer.from(JSON.stringify({ tid: "contoso", oid, serial })).toString("base64url")}.c2ln`;
    cloud.users.set(token, oid);
    return { FLOWDESK_FLOW_TOKEN: token };
  };
  const { flow, runs } = invoices(cloud, 1);
  flow.spec.runReaders = ["ada"];
  invoices(cloud, 0, { name: "Empty" });
  let server = await startServer(t, { using: [cloud], args: onDemand, env: tokenOf("ada", 1) });
  const foundWith = async (env) => {
    await server.kill();
    server = await startServer(t, { using: [cloud], args: onDemand, env, dataDir: server.dataDir });
    return found(server, "1001");
  };
  await found(server, "1001");
  assert.deepEqual(await foundWith(tokenOf("bob", 1)), []);
  cloud.fault({ on: "runs", reply: { status: 503 } });
  assert.deepEqual(await foundWith(tokenOf("ada", 2)), [runs[0].id]);
});

test("a child's cause is its parent's only for those who may read the child", async (t) => {
  const { cloud, signIn } = await startCompany(t, onDemand);
  const child = cloud.addFlow({ name: "Child", users: ["ada"], definition: { triggers: button() } });
  const parent = cloud.addFlow({ name: "Parent", definition: { actions: { Run_child: callOf(child) } } });
  const call = { name: "Run_child", status: "Failed", code: "BadGateway", during: [50, 2000] };
  child.addRun({ parent: parent.addRun({ actions: [call] }), actions: failures.missingApprover() });
  const [ada, bob] = [await signIn("ada"), await signIn("bob")];
  await bob.loaded("flow_health");
  const causes = async () => (await ada.loaded("flow_health", { flow: "Parent" })).causes;
  await eventually(async () => assert.partialDeepStrictEqual(await causes(), [{ action: "Start_approval" }]));
  const answers = await everything(bob);
  assert.partialDeepStrictEqual(answers[2].causes, [{ action: "Run_child", count: 1 }]);
  assert.doesNotMatch(JSON.stringify(answers), /approverEmail/);
});

test("with on-behalf-of the reader reads for a user only while their token lasts", async (t) => {
  const { cloud, server, signIn } = await startCompany(t, eager);
  const { flow } = invoices(cloud, 1);
  await anotherReaderReads(t);
  assert.deepEqual(cloud.requests, []);
  const exp = Math.floor(Date.now() / 1000) + 12;
  await (await signIn("ada", { exp })).call("list_flow_runs");
  flow.addRun({ minutesAgo: 0 });
  await until(() => inDatabase(server, "SELECT count(*) FROM history_runs") === 2);
  await sleep(exp * 1000 + 1000 - Date.now());
  const requests = cloud.requests.length;
  await anotherReaderReads(t);
  assert.equal(cloud.requests.length, requests);
});
