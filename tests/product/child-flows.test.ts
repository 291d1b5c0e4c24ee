import assert from "node:assert/strict";
import { test } from "node:test";
import { button, callOf, connector, failures, replies, succeeded } from "../fakes/cloud/index.ts";
import { times } from "../support/data.ts";
import { named, startTenant } from "../support/tenant.ts";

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
