// What the demo has to show.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { startServer } from "../support/server.ts";
import { eventually } from "../support/wait.ts";

const server = await startServer({ after }, { readsDemo: true });
const found = async (args) => (await server.loaded("list_flow_runs", args)).runs;
const detail = (run, more = {}) => server.loaded("get_flow_run", { runId: run.id, ...more });

test("invoice 4711 has passed through three flows, and its failing step shows what it received", async () => {
  // The number alone may also begin a request's id in another flow's error, and those ids change with the clock.
  const runs = await found({ search: "INV-4711" });
  assert.deepEqual(
    runs.map(({ flow, status, subject }) => [flow, status, subject]),
    [
      ["Rechnung freigeben", "Failed", "Invoice 4711, Fabrikam"],
      ["Receive invoices by mail", "Succeeded", "Invoice 4711 from Fabrikam"],
      ["Lieferscheine buchen", "Succeeded", "Delivery note 73887, Fabrikam"],
    ],
  );
  const { cause, stepData } = await detail(runs[0], { step: "Start_approval" });
  assert.equal(cause.action, "Start_approval");
  assert.partialDeepStrictEqual(stepData.inputs.parameters, { Title: "Invoice 4711", approverEmail: null });
});

test("every run has its fields read, also the last of a page", async () => {
  const { coverage, incomplete } = await server.loaded("list_flow_runs", { search: "Fabrikam" });
  assert.ok(coverage.runs > 3000 && !incomplete);
  // The service no longer has the step that fetched an old form's answers.
  const form = (await server.loaded("list_flow_runs", { search: "Fabrikam", flow: "feedback-form" })).coverage;
  assert.equal(coverage.runs - coverage.searched, form.runs - form.searched);
  assert.ok(form.searched > 0);
});

test("invoice 4500 is only in runs that the service has forgotten", async () => {
  const runs = await found({ search: "INV-4500" });
  assert.ok(runs.every(({ started }) => Date.parse(started) < Date.now() - 60 * 86_400_000));
  const { forgotten, steps, trigger } = await detail(runs.find(({ status }) => status === "Failed"));
  assert.deepEqual([forgotten, steps, trigger.data.InvoiceNumber], [true, [], "INV-4500"]);
});

test("health offers no forgotten failure for resubmission", async () => {
  const old = { since: "120d", until: "30d" };
  await eventually(async () => {
    const { totals, incomplete } = await server.loaded("flow_health", old);
    assert.ok(totals.unrecovered > 0);
    assert.equal(totals.resubmittable, 0);
    assert.doesNotMatch(JSON.stringify(incomplete ?? []), /was not found/);
  });
});

test("a parent has its child's cause, and the child's secured step shows nothing", async () => {
  const { cause, children } = await detail((await found({ flow: "onboarding", status: "Failed" }))[0]);
  assert.match(cause.message, /no licences left/);
  const { parent, stepData } = await detail(children[0], { step: "Get_initial_password" });
  assert.deepEqual([parent.flowId, stepData.outputsWithheld, stepData.outputs], ["onboarding", "secured", undefined]);
});

test("a loop has its iterations, and a form's answers are only in a step", async () => {
  const [timesheets] = await found({ flow: "timesheets", status: "Failed" });
  const { cause, stepData } = await detail(timesheets, { step: "Update_a_row", iteration: "2" });
  assert.deepEqual([cause.iteration, stepData.iterations, stepData.outputs.statusCode], ["Apply_to_each[6]", 8, 200]);

  const [response] = await found({ flow: "feedback", environment: "Demo sandbox" });
  const form = await detail(response, { step: "Get_response" });
  assert.ok(form.trigger.idOnly);
  assert.match(form.stepData.outputs.body.responder, /@contoso\.example$/);
});

test("every flow has months of runs and a definition", async () => {
  const pages = {};
  for (const { id } of (await server.call("list_flows")).flows) {
    const { flow, incomplete } = await server.loaded("get_flow", { flow: id, since: "130d" });
    const oldest = flow.timeline.succeeded.slice(0, flow.timeline.succeeded.length / 3);
    assert.ok(!incomplete && flow.connections.length && (oldest.some(Boolean) || id === "returns"), id);
    pages[id] = flow;
  }
  const kinds = new Set(Object.values<{ trigger }>(pages).map(({ trigger }) => trigger.kind));
  assert.deepEqual([...kinds].sort(), ["child", "http", "polling", "schedule", "webhook"]);
  assert.ok(pages["timesheets"].nextRun && !pages["sales-report"].nextRun);
});

test("the demo has an edit that broke a flow, a trigger that skips, an approval that waits, and unusual flows", async () => {
  const { causes, findings } = await server.loaded("flow_health", { full: true });
  const edits = causes.flatMap(({ afterChange }) => afterChange ?? []);
  assert.partialDeepStrictEqual(edits, [{ flowId: "vendor-payments", step: "Look_up_vendor" }]);
  assert.equal(edits.length, 1);
  const broken = await server.answer("get_flow_run", { runId: edits[0].runId });
  assert.match(broken.text, /"Look_up_vendor" "inputs.parameters.VendorNumber" changed .* suspect/);

  const flowsWith = (kind) => findings.filter((it) => it.kind === kind).map(({ flowId }) => flowId);
  assert.deepEqual(["runaway", "slower", "quiet", "approvalExpiring"].map(flowsWith), [
    ["task-status"],
    ["invoice-mail"],
    ["returns"],
    ["leave-request"],
  ]);
  const quiet = await server.answer("get_flow", { flow: "returns" });
  assert.match(quiet.text, /Trigger condition: .*Recieved[^]*checks of the trigger: Skipped/);
  const { runId } = findings.find(({ kind }) => kind === "approvalExpiring");
  assert.match((await server.answer("get_flow_run", { runId })).text, /Waiting in step .* for "\S+@contoso.example"/);
});
