// The steps with side effects that a resubmission does again.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { startArm, subscription } from "../fakes/arm/index.ts";
import { looping } from "../fakes/cloud/failures.ts";
import {
  button,
  callOf,
  connector,
  defaultEnvironment as environment,
  replies,
  succeeded,
} from "../fakes/cloud/index.ts";
import { times } from "../support/data.ts";
import { onDemand } from "../support/history.ts";
import { startServer } from "../support/server.ts";
import { named, startTenant } from "../support/tenant.ts";

const shared = await startTenant({ after }, {}, onDemand);
const operation = (operationId) => ({ type: "OpenApiConnection", inputs: { host: { operationId } } });
const [send, read] = [operation("SendEmailV2"), operation("GetItem")];
const failure = connector("Book", 503, "ServiceUnavailable", "Down");
const inLoop = (actions) => ({ actions: { Lines: { type: "Foreach", actions } } });
const show = (server, run) => server.answer("get_flow_run", { ...named(run), environment: run.flow.environment });
const results = (...statuses) => statuses.map((status) => ({ status }));

const mailsInLoop = {
  definition: inLoop({ Mail: send, Remind: send, Unused: send, Look_up: read }),
  actions: [
    looping("Mail", "Succeeded", results("Succeeded", "Succeeded", "Succeeded")),
    looping("Remind", "Skipped", results("Succeeded", "Skipped", "Skipped")),
    looping("Unused", "Skipped", results("Skipped", "Skipped", "Skipped")),
    looping("Look_up", "Succeeded", results("Succeeded", "Succeeded", "Succeeded")),
    looping("Book", "Failed", [succeeded(""), failure, succeeded("")]),
  ],
  repeats: [
    { step: "Mail", count: 3 },
    { step: "Remind", count: 1 },
    { step: "Book", count: 2 },
  ],
};

test("a step in a loop counts once for each iteration that succeeded, in a run and in a plan", async (t) => {
  const { definition, actions, repeats } = mailsInLoop;
  const { cloud, server } = await startTenant(t, {}, onDemand);
  const { data, text } = await show(server, cloud.addFlow({ name: "Orders", definition }).addRun({ actions }));
  assert.deepEqual([data.repeats, data.incomplete], [repeats, undefined]);
  assert.match(text, /side effects: "Mail" 3 times, "Remind" 1 time, "Book" 2 times/);
  const { flows } = await server.loaded("plan_resubmission", { environment, since: "1d" });
  assert.deepEqual(new Set(flows[0].repeats), new Set(repeats));
});

test("Logic Apps' count of a loop's rounds is not taken for a step's", async (t) => {
  const { definition, actions, repeats } = mailsInLoop;
  const arm = await startArm(t);
  const run = arm.addFlow({ name: "Orders", definition, environment: subscription }).addRun({ actions });
  assert.deepEqual((await show(await startServer(t, { using: [arm], args: onDemand }), run)).data.repeats, repeats);
});

test("a step whose iterations cannot be read is named, as an estimate, and counted later", async (t) => {
  const { cloud, server } = await startTenant(t, {}, onDemand);
  const flow = cloud.addFlow({ name: "Orders", definition: mailsInLoop.definition });
  const run = flow.addRun({ actions: [mailsInLoop.actions[0], failure] });
  const mend = cloud.fault({ on: "repetitions", reply: replies.serverError() });
  const { data, text } = await show(server, run);
  assert.deepEqual([data.repeats, data.cause.uncertain], [[{ step: "Mail", count: 1, estimate: true }], undefined]);
  assert.match(text, /"Mail" possibly 1 time/);
  mend();
  assert.deepEqual((await show(server, run)).data.repeats, [{ step: "Mail", count: 3 }]);
});

test("a long run names every such step, or says how many have no room", async () => {
  for (const length of [40, 250, 400]) {
    const names = times(length, (n) => `Pay_${n}`);
    const run = shared.cloud.addFlow({ name: `Long ${length}` }).addRun({
      body: { note: "word ".repeat(3000) },
      actions: [...names.map(succeeded), failure],
    });
    const { data, text } = await show(shared.server, run);
    const leftOut = data.incomplete.find(({ what }) => /more repeated steps/.test(what))?.count ?? 0;
    assert.equal(leftOut > 0, length === 400);
    const listed = names.slice(0, length - leftOut);
    assert.deepEqual(
      data.repeats.map(({ step }) => step),
      listed,
    );
    assert.ok(listed.every((name) => text.includes(`"${name}" 1 time`)));
    assert.ok(Buffer.byteLength(text) < 12_000 && Buffer.byteLength(JSON.stringify(data)) < 12_000);
  }
});

test("without the definition every step that succeeded counts", async (t) => {
  const { cloud, server } = await startTenant(t, {}, onDemand);
  const flow = cloud.addFlow({ name: "Orders", definition: { actions: { Look_up: read, Mail: send } } });
  const run = flow.addRun({ actions: [succeeded("Look_up"), succeeded("Mail"), failure] });
  const steps = async () => (await show(server, run)).data.repeats.map(({ step }) => step);
  const mend = cloud.fault({ on: "flow", reply: replies.serverError() });
  assert.deepEqual(await steps(), ["Look_up", "Mail"]);
  mend();
  assert.deepEqual(await steps(), ["Mail"]);
});

/** A run that fails after its child and its grandchild have succeeded. */
async function afterChildren(t, childSpec = {}) {
  const { cloud, server } = await startTenant(t, {}, onDemand);
  const flow = (name, actions, more = {}) =>
    cloud.addFlow({ name, definition: { triggers: button(), actions }, ...more });
  const mails = flow("Mails", { Welcome: send });
  const accounts = flow("Accounts", { Look_up: read, Create: send, Delete: send, Greet: callOf(mails) }, childSpec);
  const parent = flow("Hires", { Set_up: callOf(accounts) }).addRun({ actions: [succeeded("Set_up"), failure] });
  const steps = (...names) => ({ status: "Succeeded", actions: names.map(succeeded) });
  const child = accounts.addRun({ parent, endedMinutesAgo: 29, ...steps("Look_up", "Create", "Greet") });
  mails.addRun({ parent: child, ...steps("Welcome") });
  return { server, parent, child };
}

test("the steps of children that succeeded count too", async (t) => {
  const { server, parent } = await afterChildren(t);
  const { data } = await show(server, parent);
  const repeats = ["Set_up", "Create", "Greet", "Welcome"].map((step) => ({ step, count: 1 }));
  assert.deepEqual([data.repeats, data.incomplete], [repeats, undefined]);
});

test("for a child that is not found its flow's steps count, as estimates", async (t) => {
  const { server, parent, child } = await afterChildren(t);
  child.hidden = true;
  const { data, text } = await show(server, parent);
  assert.deepEqual(data.repeats.map(({ step }) => step).sort(), ["Create", "Delete", "Greet", "Set_up", "Welcome"]);
  assert.match(text, /"Set_up" 1 time, "Create" possibly 1 time/);
});

test("a child that may not be read is named as missing", async (t) => {
  const { server, parent } = await afterChildren(t, { users: ["other"] });
  const { data, text } = await show(server, parent);
  assert.deepEqual(data.repeats, [{ step: "Set_up", count: 1 }]);
  assert.match(text, /The repeated steps behind Set_up.*not shared/);
});
