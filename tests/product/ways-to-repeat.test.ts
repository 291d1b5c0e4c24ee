// Resubmitting from the failed step, and repeating a success.
import assert from "node:assert/strict";
import { test } from "node:test";
import { startArm } from "../fakes/arm/index.ts";
import { around, connector, failsInSecondStep, succeeded } from "../fakes/cloud/index.ts";
import { times } from "../support/data.ts";
import { makePlan, planReaches, start, unhurried } from "../support/plans.ts";
import { startServer } from "../support/server.ts";
import { named, startTenant } from "../support/tenant.ts";
import { eventually } from "../support/wait.ts";

async function azure(t) {
  const arm = await startArm(t);
  const [standard, consumption] = [arm.addFlow({ name: "Standard", app: "erp" }), arm.addFlow({ name: "Consumption" })];
  return { arm, standard, consumption, server: await startServer(t, { using: [arm], args: unhurried }) };
}

test("a Standard run goes on from its failed step, once, and nothing else is offered that", async (t) => {
  const { arm, standard, consumption, server } = await azure(t);
  const [run, other] = [standard, consumption].map((flow) => flow.addRun({ actions: failsInSecondStep }));
  const detail = await server.call("get_flow_run", named(run));
  assert.deepEqual([detail.fromStep, detail.steps.filter((step) => step.canResubmit).length], ["Post", 2]);
  assert.deepEqual(detail.repeats, [
    { step: "Send_receipt", count: 1, spared: true },
    { step: "Tell_of_failure", count: 1 },
  ]);
  assert.doesNotMatch(JSON.stringify(await server.call("get_flow_run", named(other))), /canResubmit|fromStep|spared/);
  for (const args of [
    { ...named(other), fromStep: "Post" },
    { ...named(run), fromStep: "Tell_of_failure" },
  ]) {
    assert.equal((await server.answer("resubmit_flow_run", args)).problem.code, "notFromStep");
  }

  const answers = await Promise.all(
    times(4, () => server.call("resubmit_flow_run", { ...named(run), fromStep: "post" })),
  );
  assert.deepEqual(answers.map(({ resubmission }) => resubmission.outcome).sort(), [
    ...times(3, () => "duplicate"),
    "started",
  ]);
  assert.deepEqual([arm.requestsTo("fromStep").length, arm.resubmits], [1, []]);
  assert.ok((await server.call("get_flow_run", named(run))).run.recovered);
  assert.partialDeepStrictEqual((await server.call("list_activity")).activity, [
    { what: "resubmittedFromStep", note: "Post" },
  ]);
});

test("a plan goes on from the failed step where it can, and never falls back to more than it has said", async (t) => {
  const { arm, standard, consumption, server } = await azure(t);
  const runs = [standard, standard, standard, consumption].map((flow, index) =>
    flow.addRun({ minutesAgo: 50 - index, actions: structuredClone(failsInSecondStep) }),
  );
  const repeated = ({ flows }) => flows.map(({ fromStep, repeats }) => [fromStep, repeats.map(({ step }) => step)]);
  const both = ["Send_receipt", "Tell_of_failure"];
  assert.deepEqual(repeated(await server.loaded("plan_resubmission", { fromStart: true })), [
    [undefined, both],
    [undefined, both],
  ]);
  assert.deepEqual(repeated(await server.loaded("plan_resubmission")), [
    [3, ["Tell_of_failure"]],
    [undefined, both],
  ]);

  const plan = await makePlan(server);
  for (const action of runs[2].actions) action.canResubmit = false;
  await start(server, plan);
  const { outcomes } = await planReaches(server, plan, { state: "done", accepted: 3, refused: 1 });
  assert.equal(outcomes[2].code, "notFromStep");
  assert.deepEqual(
    [[...arm.previousRuns.values()], arm.resubmits.map(({ run }) => run)],
    [runs.slice(0, 2), [runs[3]]],
  );
});

for (const linkToFirstRun of [false, true]) {
  test(`a success is repeated only if asked, once, and that run's failure is open (links to the first run: ${linkToFirstRun})`, async (t) => {
    const { cloud, server } = await startTenant(t, { linkToFirstRun });
    const flow = cloud.addFlow({ name: "Pay" });
    const run = flow.resubmit(
      flow.addRun({ actions: [succeeded("Compose"), connector("Pay", 503, "Busy", "Busy.")] }),
      { status: "Succeeded" },
    );
    assert.deepEqual((await server.call("get_flow_run", named(run))).repeats, [{ step: "Compose", count: 1 }]);
    assert.match(await server.refusal("resubmit_flow_run", named(run)), /succeeded.*again: true/);

    flow.rerun = { status: "Failed", actions: around(connector("Pay", 503, "Busy", "Busy.")) };
    for (const outcome of ["started", "duplicate"]) {
      assert.equal(
        (await server.call("resubmit_flow_run", { ...named(run), again: true })).resubmission.outcome,
        outcome,
      );
    }
    const [{ newRun }, ...more] = cloud.resubmits;
    assert.deepEqual([(await server.call("get_flow_run", named(newRun))).run.recovered, more], [undefined, []]);
    await eventually(async () => assert.equal((await server.loaded("flow_health")).totals.open, 1));
    assert.partialDeepStrictEqual((await server.call("list_activity")).activity, [{ what: "repeated", runId: run.id }]);
    assert.equal((await server.call("resubmit_flow_run", named(newRun))).resubmission.outcome, "started");
  });
}
