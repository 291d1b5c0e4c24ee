import assert from "node:assert/strict";
import { test } from "node:test";
import { looping } from "../fakes/cloud/failures.ts";
import {
  button,
  callOf,
  connector,
  defaultEnvironment,
  failures,
  finance,
  replies,
  succeeded,
} from "../fakes/cloud/index.ts";
import { times } from "../support/data.ts";
import { startTenant } from "../support/tenant.ts";

const named = (run) => ({ runId: run.id, flow: run.flow.id, environment: run.flow.environment });
const ids = (runs) => runs?.map(({ id }) => id);
const noResponse = () => ({ ...connector("Price_it", 502, "NoResponse", "No response"), during: [50, 2000] });

/** A flow that can be called, and that calls `child` in its step Price_it. */
function flowCalling(cloud, name, child?, more = {}) {
  const actions = child ? { Try: { type: "Scope", actions: { Price_it: callOf(child) } } } : {};
  return cloud.addFlow({ name, ownership: "solution", definition: { triggers: button(), actions }, ...more });
}

async function family(t, childSpec = {}, parentSpec = {}) {
  const { cloud, server } = await startTenant(t);
  const prices = flowCalling(cloud, "Prices", undefined, childSpec);
  const orders = flowCalling(cloud, "Orders", prices, parentSpec);
  const parent = orders.addRun({ actions: [noResponse()] });
  const child = prices.addRun({ parent, actions: failures.missingApprover() });
  return { cloud, server, prices, orders, parent, child };
}

test("a run shows its children and its parent, and a failed child's cause is the parent's", async (t) => {
  const { server, prices, parent, child } = await family(t);
  prices.addRun({ parent, trackingId: "another order", actions: failures.unavailable() });
  prices.addRun({ parent, minutesAgo: 5, actions: failures.unavailable() });

  const { data, text } = await server.answer("get_flow_run", named(parent));
  assert.deepEqual(ids(data.children), [child.id]);
  assert.partialDeepStrictEqual(data.failedChild, { step: "Price_it", runId: child.id, flow: "Prices" });
  assert.match(text, new RegExp(`child flow "Prices"[^]*'approverEmail' is required[^]*Child runs:\n- ${child.id}`));
  const ofChild = await server.call("get_flow_run", { runId: child.id });
  assert.deepEqual([ofChild.parent.id, ofChild.cause, ofChild.children], [parent.id, data.cause, undefined]);
});

test("finding a parent reads the definitions only of flows whose summary has a call", async (t) => {
  const { cloud, server } = await startTenant(t, {}, ["--watch-interval", "0"]);
  times(40, (n) => flowCalling(cloud, `Bystander ${n}`));
  const prices = flowCalling(cloud, "Prices");
  const orders = flowCalling(cloud, "Orders", prices);
  const parent = orders.addRun({ actions: [noResponse()] });
  const [child, orphan] = [prices.addRun({ parent }), prices.addRun({ trackingId: "of a deleted run" })];
  assert.equal((await server.call("get_flow_run", named(child))).parent.id, parent.id);
  assert.equal((await server.call("get_flow_run", named(orphan))).parent, undefined);
  assert.deepEqual(new Set(cloud.requestsTo("flow").map(({ params }) => params.flow)), new Set([prices.id, orders.id]));
});

test("with --admin, relatives are found also in an environment that the account does not administer", async (t) => {
  const { cloud, server } = await startTenant(t, {}, ["--admin"]);
  cloud.environments.set(finance, "Finance");
  cloud.admins.set("owner", [defaultEnvironment]);
  const prices = flowCalling(cloud, "Prices", undefined, { environment: finance });
  const parent = flowCalling(cloud, "Orders", prices, { environment: finance }).addRun({ actions: [noResponse()] });
  const child = prices.addRun({ parent, actions: failures.missingApprover() });
  const [above, below] = await Promise.all([parent, child].map((run) => server.call("get_flow_run", named(run))));
  assert.deepEqual([ids(above.children), below.parent.id, above.cause], [[child.id], parent.id, below.cause]);
  assert.deepEqual([above.incomplete, below.incomplete], [undefined, undefined]);
});

test("health counts a parent under its child's cause", async (t) => {
  const { causes } = await (await family(t)).server.loaded("flow_health");
  assert.deepEqual(
    causes.map(({ count, message }) => [count, message]),
    [[2, "'approverEmail' is required"]],
  );
});

test("a relative that the caller may not read stays unseen, and so does its cause", async (t) => {
  for (const denial of [{ users: ["other"] }, { runReaders: ["other"] }]) {
    const below = await family(t, denial);
    const answer = await below.server.answer("get_flow_run", named(below.parent));
    assert.partialDeepStrictEqual(answer.data, {
      cause: { advice: "checkChildFlow" },
      incomplete: [{ part: "relatives" }],
    });
    assert.doesNotMatch(JSON.stringify(answer), new RegExp(`${below.child.id}|approverEmail`));

    const above = await family(t, {}, denial);
    assert.doesNotMatch(JSON.stringify(await above.server.answer("get_flow_run", named(above.child))), /Orders/);
  }
});

test("a child that could not be read is tried again", async (t) => {
  const { cloud, server, prices, parent } = await family(t);
  const mend = cloud.fault({ flow: prices, reply: replies.serverError() });
  assert.partialDeepStrictEqual((await server.call("get_flow_run", named(parent))).cause, { uncertain: true });
  mend();
  assert.equal((await server.call("get_flow_run", named(parent))).cause.action, "Start_approval");
});

test("runs of one batch share a tracking id, and each keeps its own child", async (t) => {
  const { cloud, server } = await startTenant(t);
  const prices = flowCalling(cloud, "Prices");
  const orders = flowCalling(cloud, "Orders", prices);
  const pairs = times(3, (n) => {
    const call = noResponse();
    const parent = orders.addRun({ trackingId: "batch", actions: [call] });
    const child = prices.addRun({ parent, actions: [connector("Look_up", 404, "404", `No price for ${"abc"[n]}`)] });
    call.outputs = { statusCode: 502, headers: { "X-Ms-Workflow-Run-Id": child.id } };
    return { parent, child, message: `No price for ${"abc"[n]}` };
  });
  for (const { parent, child, message } of pairs) {
    const { children, cause } = await server.call("get_flow_run", named(parent));
    assert.deepEqual([ids(children), cause.message], [[child.id], message]);
    assert.equal((await server.call("get_flow_run", named(child))).parent.id, parent.id);
  }
});

test("of a loop's many children the failed one is kept, and the rest are counted", async (t) => {
  const { cloud, server } = await startTenant(t);
  const prices = flowCalling(cloud, "Prices");
  const actions = { Lines: { type: "Foreach", actions: { Price_it: callOf(prices) } } };
  const loop = { name: "Lines", iterations: times(60, (n) => (n === 59 ? noResponse() : succeeded(""))) };
  const parent = cloud
    .addFlow({ name: "Orders", definition: { actions } })
    .addRun({ actions: [{ name: "Price_it", status: "Failed", loop }] });
  times(59, () => prices.addRun({ parent }));
  const failed = prices.addRun({ parent, actions: failures.missingApprover() });

  const { data, text } = await server.answer("get_flow_run", named(parent));
  assert.partialDeepStrictEqual(data.failedChild, { runId: failed.id, iteration: "Lines[59]" });
  assert.ok(ids(data.children).includes(failed.id));
  assert.equal(data.children.length + data.incomplete[0].count, 60);
  assert.ok(data.children.length <= 25 && JSON.stringify(data).length < 12_000 && text.length < 12_000);
});

test("a cause is followed through three generations of children, and no further", async (t) => {
  for (const [generations, action] of [
    [3, "Start_approval"],
    [4, "Price_it"],
  ] as const) {
    const { cloud, server } = await startTenant(t, {}, ["--watch-interval", "0"]);
    const flows = [flowCalling(cloud, "Last")];
    times(generations, (n) => flows.unshift(flowCalling(cloud, `Caller ${n}`, flows[0])));
    const runs = flows.map((flow, n) =>
      flow.addRun({
        trackingId: "order",
        minutesAgo: 30 - n,
        endedMinutesAgo: 10 + n,
        actions: n < generations ? [noResponse()] : failures.missingApprover(),
      }),
    );
    assert.equal((await server.call("get_flow_run", named(runs[0]))).cause.action, action);
  }
});

/** Two runs of one batch, each of which calls Prices twice in a loop. Only the second call of the second run fails. */
async function batchOfLoops(t, callOfChild) {
  const { cloud, server } = await startTenant(t, {}, ["--watch-interval", "0"]);
  const prices = flowCalling(cloud, "Prices");
  const actions = { Lines: { type: "Foreach", actions: { Price_it: callOf(prices) } } };
  const orders = cloud.addFlow({ name: "Orders", definition: { actions } });
  const families = times(2, (n) => {
    const iterations = [];
    const parent = orders.addRun({
      trackingId: "batch",
      endedMinutesAgo: 10,
      actions: [looping("Price_it", "Failed", iterations)],
    });
    const children = times(2, (line) => {
      const minutesAgo = 28 - 4 * line - 2 * n;
      const child = prices.addRun({ parent, minutesAgo, actions: n && line ? failures.missingApprover() : undefined });
      iterations.push({
        ...(line ? noResponse() : succeeded("")),
        ...callOfChild(child, child.started - parent.started),
      });
      return child;
    });
    return { parent, children };
  });
  return { server, families };
}

const throughout = [0, 15 * 60_000];

for (const [evidence, callOfChild] of [
  ["answers", ({ id }) => ({ during: throughout, outputs: { headers: { "x-ms-workflow-run-id": id } } })],
  ["times", (_, after) => ({ during: [after - 500, after + 500] })],
]) {
  test(`the calls' ${evidence} tell a loop's children from its sibling's`, async (t) => {
    const { server, families } = await batchOfLoops(t, callOfChild);
    for (const [n, { parent, children }] of families.entries()) {
      const data = await server.call("get_flow_run", named(parent));
      assert.deepEqual([ids(data.children), data.failedChild?.runId], [ids(children), n ? children[1].id : undefined]);
      for (const child of children)
        assert.equal((await server.call("get_flow_run", named(child))).parent.id, parent.id);
    }
  });
}

test("children that may be a sibling's are left out, give no cause and have no parent", async (t) => {
  const { server, families } = await batchOfLoops(t, () => ({ during: throughout }));
  for (const { parent, children } of families) {
    const { data, text } = await server.answer("get_flow_run", named(parent));
    assert.deepEqual([data.children, data.failedChild, data.cause.action], [undefined, undefined, "Price_it"]);
    assert.match(text, /Child runs of Price_it.*Possible ones are left out/);
    const ofChild = await server.answer("get_flow_run", named(children[1]));
    assert.equal(ofChild.data.parent, undefined);
    assert.match(ofChild.text, /The parent run.*none is certain/);
  }
});

test("the only child of a batch is not given to a run whose call may have started none", async (t) => {
  const { cloud, server } = await startTenant(t);
  const prices = flowCalling(cloud, "Prices");
  const orders = flowCalling(cloud, "Orders", prices);
  const call = noResponse();
  const [parent, sibling] = [call, noResponse()].map((it) => orders.addRun({ trackingId: "batch", actions: [it] }));
  const child = prices.addRun({ parent, actions: failures.missingApprover() });
  call.outputs = { statusCode: 502, headers: { "x-ms-workflow-run-id": child.id } };
  const data = await server.call("get_flow_run", named(sibling));
  assert.deepEqual([data.children, data.failedChild], [undefined, undefined]);
  assert.equal((await server.call("get_flow_run", named(child))).parent.id, parent.id);
});

test("a run that made no call is no parent", async (t) => {
  const { cloud, server } = await startTenant(t);
  const prices = flowCalling(cloud, "Prices");
  const parent = flowCalling(cloud, "Orders", prices).addRun({ actions: failures.unavailable() });
  assert.equal((await server.call("get_flow_run", named(prices.addRun({ parent })))).parent, undefined);
});

test("one call has several children only if the engine tried it again", async (t) => {
  const { cloud, server } = await startTenant(t);
  const prices = flowCalling(cloud, "Prices");
  const orders = flowCalling(cloud, "Orders", prices);
  for (const retries of [0, 1]) {
    const parent = orders.addRun({ actions: [{ ...noResponse(), retries }] });
    times(2, () => prices.addRun({ parent, actions: failures.missingApprover() }));
    const { children, cause } = await server.call("get_flow_run", named(parent));
    assert.deepEqual([children?.length, cause.action], retries ? [2, "Start_approval"] : [undefined, "Price_it"]);
  }
});
