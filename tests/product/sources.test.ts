// Several sources on one server.
import assert from "node:assert/strict";
import { test } from "node:test";
import { startArm, subscription } from "../fakes/arm/index.ts";
import { defaultEnvironment, failures, replies, startCloud, triggers } from "../fakes/cloud/index.ts";
import { newDatabase } from "../fakes/postgres.ts";
import { startReceiver } from "../fakes/webhook.ts";
import { times } from "../support/data.ts";
import { eager, found, ids, onDemand } from "../support/history.ts";
import { assertNothingRanTwice, planReaches, startPlan } from "../support/plans.ts";
import { runCli } from "../support/process.ts";
import { startServer, type Settings } from "../support/server.ts";
import { eventually, until } from "../support/wait.ts";

/** In each, the flow "Invoices" has failed `count` times, taking turns. */
async function startBoth(t, count: number, args: string[], ...more: Settings[]) {
  const [cloud, arm] = [await startCloud(t), await startArm(t)];
  const flows = [cloud, arm].map((service) => service.addFlow({ name: "Invoices" }));
  const runs = times(2 * count, (index) =>
    flows[index % 2].addRun({
      minutesAgo: 10 + index,
      body: triggers.invoice(4700 + index),
      actions: failures.unavailable(index),
    }),
  );
  return { cloud, arm, flows, runs, server: await startServer(t, { using: [cloud, arm, ...more], args }) };
}

test("one health card shows both, an item is found in either, and their outage is recovered once across kill -9", async (t) => {
  const args = [...onDemand, "--resubmit-rate", "600"];
  const { cloud, arm, runs, server } = await startBoth(t, 15, args, await newDatabase(t));
  const health = await server.loaded("flow_health");
  assert.partialDeepStrictEqual(health, {
    environment: "all",
    totals: { flows: 2, retryable: 30 },
    causes: [{ count: 30, flows: 2 }],
  });
  assert.deepEqual(
    health.environments.map(({ id, name, source, retryable }) => [id, name, source, retryable]),
    [
      [subscription, "Contoso Integration", "logic-apps", 15],
      [defaultEnvironment, "Contoso (default)", "power-automate", 15],
    ],
  );
  assert.deepEqual(ids(await server.all("list_flow_runs", "runs", { limit: 7 })), ids(runs));
  assert.deepEqual([await found(server, "4710"), await found(server, "4711")], [[runs[10].id], [runs[11].id]]);
  assert.equal((await server.call("get_flow_run", { runId: runs[11].id })).run.source, "logic-apps");

  await server.call("mark_failures", { mark: "handled", runIds: [runs[11].id.toLowerCase()] });
  const plan = await startPlan(server);
  await until(() => cloud.resubmits.length > 3 && arm.resubmits.length > 3);
  await server.restart();
  const { accepted, unknown, environment } = (await planReaches(server, plan, { state: "done" })).plan;
  assert.deepEqual([environment, accepted + unknown], ["all", 29]);
  for (const service of [cloud, arm]) {
    assertNothingRanTwice(service);
    assert.deepEqual([...new Set(service.requests.map(({ token }) => token).filter(Boolean))], [service.token]);
  }
  const activity = await server.all("list_activity", "activity");
  assert.equal(activity.filter(({ what }) => what === "resubmitted").length, 29);
});

test("a call finds its source by flow, environment or run, and a name in both is never guessed", async (t) => {
  const { cloud, arm, flows, runs, server } = await startBoth(t, 1, onDemand);
  const prices = arm.addFlow({ name: "Prices" });
  cloud.addFlow({ name: "Prices by mail" });
  const { environments } = await server.call("list_environments");
  assert.deepEqual(
    environments.map(({ source, isDefault }) => [source, isDefault]),
    [
      ["power-automate", true],
      ["logic-apps", false],
    ],
  );
  assert.equal((await server.call("list_flows")).flows.length, 4);
  assert.equal((await server.call("get_flow", { flow: "prices" })).flow.id, prices.id);
  assert.match(
    await server.refusal("set_flow_state", { flow: "Invoices", on: false }),
    /several sources.*Microsoft\.Logic/,
  );
  assert.match(await server.refusal("list_flow_runs", { flow: "Nothing" }), /There is no flow/);
  assert.match(await server.refusal("flow_health", { environment: "Nowhere" }), /There is no environment/);
  await server.call("resubmit_flow_run", { runId: runs[1].id, flow: flows[1].id.toUpperCase() });
  await server.call("set_flow_state", { flow: "Invoices", environment: "contoso integration", on: false });
  assert.deepEqual(
    [flows[0].state, flows[1].state, cloud.resubmits.length, arm.resubmits.length],
    ["Started", "Stopped", 0, 1],
  );

  const pinned = await startServer(t, { using: [cloud, arm], args: [...onDemand, "--environment", subscription] });
  assert.equal((await pinned.loaded("flow_health")).environment, subscription);
  assert.equal((await pinned.loaded("flow_health", { environment: "all" })).totals.flows, 4);
  const { decision } = await pinned.call("mark_failures", { mark: "handled", runIds: [runs[0].id] });
  assert.equal((await pinned.call("mark_failures", { mark: "open", decision })).marked, 1);

  const cli = (...args) => runCli(t, [...args, ...cloud.args, ...arm.args], { env: { ...cloud.env, ...arm.env } });
  assert.match((await cli("doctor")).stdout, /ok +power-automate read.*\n[^]*ok +logic-apps read/);
  const { stdout } = await cli("runs", "export");
  assert.ok(runs.every(({ id }) => stdout.includes(id)));
});

test("a source that is down is named, in answers and in an alert, while the other answers", async (t) => {
  const receiver = await startReceiver(t);
  const { arm, flows, runs, server } = await startBoth(t, 1, eager, receiver.forAlerts);
  const mend = arm.fault({ reply: replies.serverError(503) });
  await server.restart();
  for (const tool of ["flow_health", "list_flow_runs", "list_flows", "list_environments", "list_activity"]) {
    await eventually(async () => {
      const { data, text } = await server.answer(tool);
      assert.partialDeepStrictEqual(data.incomplete, [{ source: "logic-apps", code: "serviceError" }]);
      assert.match(text, /Flows in Logic Apps/);
    });
  }
  assert.deepEqual(await found(server, "4700"), [runs[0].id]);
  assert.match(await server.refusal("set_flow_state", { flow: "Invoices", on: false }), /environment says which/);
  assert.match((await until(() => receiver.taken()[0])).data.message, /Logic Apps/);

  mend();
  flows[1].addRun({ minutesAgo: 0, actions: failures.missingApprover() });
  const alert = await until(() => receiver.taken().find(({ data }) => data.kind === "failures"));
  assert.match(alert.data.message, /original version of the workflow/);
  assert.match(alert.data.url, /^https:\/\/portal\.azure\.com\//);
});
