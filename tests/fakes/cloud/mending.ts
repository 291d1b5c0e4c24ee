// Flows that need mending or stopping.
import { times } from "../../support/data.ts";
import { around, connector, succeeded } from "./failures.ts";
import type { Cloud } from "./index.ts";
import type { Action, FlowSpec } from "./model.ts";
import { requested } from "./triggers.ts";

const schema = {
  type: "object",
  properties: { invoice: { type: "string" }, approver: { type: "string" }, amount: { type: "number" } },
  required: ["invoice", "approver"],
};

/** It has a secret, and a number that JavaScript cannot hold. */
export const faultyBody = '{"invoice":"INV-4711","amount":12.50,"password":"Hunter2Secret","ref":12345678901234567891}';

export function missingApprover(cloud: Cloud, spec: Partial<FlowSpec> = {}) {
  const actions = { Post: { type: "Http", inputs: { body: "@triggerOutputs()?['headers']?['X-Company']" } } };
  const flow = cloud.addFlow({ name: "Book invoices", definition: { ...requested({ schema }), actions }, ...spec });
  const envelope = '"headers":{"X-Company":"0815","X-Forwarded-For":"10.0.0.1"},"queries":{"site":"North","sig":"old"}';
  const addFailure = (body = faultyBody) =>
    flow.addRun({
      triggerOutputs: `{${envelope},"body":${body}}`,
      actions: around(connector("Post", 400, "BadRequest", "'approver' is required")),
    });
  return { flow, failed: addFailure(), addFailure };
}

export const failsInSecondStep: Action[] = [
  { ...succeeded("Send_receipt"), canResubmit: true },
  { ...connector("Post", 503, "ServiceUnavailable", "The ERP service is unavailable."), canResubmit: true },
  succeeded("Tell_of_failure"),
];

export function runaway(cloud: Cloud, count: number, spec: Partial<FlowSpec> = {}) {
  const flow = cloud.addFlow({ name: "Update tasks", ...spec });
  return { flow, runs: times(count, (index) => flow.addRun({ status: "Running", minutesAgo: 5 - index / count })) };
}
