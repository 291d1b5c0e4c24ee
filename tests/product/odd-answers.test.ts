// Answers of the service in which one value or one item is not what it should be.
import assert from "node:assert/strict";
import { test } from "node:test";
import { connector, defaultEnvironment as environment, failures, replies } from "../fakes/cloud/index.ts";
import { actionsJson, flowJson, runJson } from "../fakes/cloud/wire.ts";
import { times } from "../support/data.ts";
import { ids, onDemand } from "../support/history.ts";
import { named, startTenant } from "../support/tenant.ts";

const today = { environment, since: "1d" };
const cut = "cut \ud83d";

test("half a surrogate pair costs one character, wherever it stands", async (t) => {
  const { cloud, server } = await startTenant(t, {}, onDemand);
  const flow = cloud.addFlow({ name: `Flow ${cut}` });
  const runs = [
    { status: "Failed", error: { code: "Budget", message: cut } },
    { actions: failures.expression(cut) },
    { actions: [connector("Book", 400, "BadRequest", cut)] },
    { actions: [connector("Book", 400, "BadRequest", JSON.stringify({ message: cut }))] },
  ].map((spec) => flow.addRun({ ...spec, body: { [cut]: 1, Title: `${cut} 😀` } }));
  assert.equal((await server.loaded("list_flow_runs", today)).runs.length, 4);
  for (const run of runs) {
    assert.partialDeepStrictEqual(await server.call("get_flow_run", { ...named(run), environment }), {
      run: { flow: "Flow cut \ufffd", subject: "cut \ufffd 😀" },
      cause: { message: "cut \ufffd" },
    });
  }
});

/** Three failed runs and the list of them, in which `change` has altered the middle one. */
async function withOddRun(t, change) {
  const { cloud, server } = await startTenant(t, {}, onDemand);
  const flow = cloud.addFlow({ name: "Invoices" });
  const runs = times(3, (n) => flow.addRun({ minutesAgo: 10 + n, actions: failures.unavailable() }));
  const value = runs.map((run) => runJson(run, cloud.sign, undefined));
  value[1] = change(value[1]);
  cloud.fault({ on: "runs", reply: { status: 200, body: { value } } });
  return { cloud, server, runs, odd: value[1] };
}

const having = (properties) => (run) => ({ ...run, properties: { ...run.properties, ...properties } });

for (const [oddity, change] of [
  ["a start that is no time", having({ startTime: "yesterday" })],
  ["a start that was never set", having({ startTime: "0001-01-01T00:00:00Z" })],
  ["no time at all", having({ startTime: 7, endTime: {}, trigger: [] })],
  ["values of the wrong types", having({ error: "No", correlation: 1, trigger: { name: 2, outputsLink: 3 } })],
  ["a name that is no text", (run) => ({ ...run, name: 7 })],
]) {
  test(`a run with ${oddity} is listed with the others`, async (t) => {
    const { server, runs } = await withOddRun(t, change);
    const listed = (await server.loaded("list_flow_runs", { ...today, status: "Failed" })).runs;
    assert.deepEqual(ids(listed).sort(), ids(runs).sort());
  });
}

for (const [oddity, change] of [
  ["a status that is no text", having({ status: 3 })],
  ["no properties", (run) => ({ ...run, properties: "gone" })],
  ["nothing in it", () => null],
]) {
  test(`a run with ${oddity} counts as a failure, and is not sent`, async (t) => {
    const { cloud, server, odd } = await withOddRun(t, change);
    const { runs } = await server.loaded("list_flow_runs", today);
    const unreadable = runs.filter(({ error }) => /^Unreadable: .*may have failed/.test(error));
    assert.deepEqual([runs.length, unreadable.length], [3, 1]);
    cloud.fault({ on: "run", reply: { status: 200, body: JSON.stringify(odd) } });
    await server.refusal("resubmit_flow_run", { runId: unreadable[0].id, flow: "Invoices", environment });
    assert.equal((await server.loaded("flow_health", today)).totals.failed, 3);
  });
}

test("an odd flow or step hides no other, and one that cannot be read is owned up to", async (t) => {
  const { cloud, server } = await startTenant(t, {}, onDemand);
  const [flow, other] = ["Invoices", "Orders"].map((name) => cloud.addFlow({ name }));
  const run = flow.addRun({ actions: failures.missingApprover() });
  const list = (value) => ({ status: 200, body: { value } });
  cloud.fault({ on: "flows", reply: list([flowJson(flow), having({ displayName: 7 })(flowJson(other)), 7]) });
  const { flows, incomplete } = await server.loaded("list_flows", { environment });
  assert.deepEqual([ids(flows).sort(), incomplete[0].part], [ids([flow, other]).sort(), "flows"]);

  const odd = having({ endTime: 7, repetitionCount: "two", inputsLink: "none" });
  cloud.fault({ on: "actions", reply: list(actionsJson(run, cloud.sign).map(odd)) });
  const { cause } = await server.call("get_flow_run", { ...named(run), environment });
  assert.equal(cause.message, "'approverEmail' is required");
});

test("a retired route's 403 is not taken for a missing right", async (t) => {
  const { cloud, server } = await startTenant(t, {}, onDemand);
  cloud.fault({ reply: replies.retired() });
  const { problem, text } = await server.answer("list_environments");
  assert.equal(problem.code, "notAvailable");
  assert.match(text, /has retired this part of its API/);
});
