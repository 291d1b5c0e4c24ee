// A flow that somebody has edited, and runs that wait.
import { connector, succeeded } from "./failures.ts";
import type { Cloud } from "./index.ts";
import type { FlowSpec } from "./model.ts";

/** `Post` reads from `Look_up_vendor`, whose list is `table`. */
export function vendorDefinition(table = "Vendors", note = "Done") {
  const host = { connectionName: "shared_sharepointonline", operationId: "GetItem" };
  return {
    actions: {
      Look_up_vendor: { type: "OpenApiConnection", inputs: { host, parameters: { table } } },
      Post: {
        type: "Http",
        runAfter: { Look_up_vendor: ["Succeeded"] },
        inputs: { uri: "https://erp.test", body: "@body('Look_up_vendor')", headers: { "x-shop": `hush-${table}` } },
      },
      Tell: { type: "Compose", runAfter: { Post: ["Succeeded"] }, inputs: note },
    },
  };
}

export const rejectedPost = () => [succeeded("Look_up_vendor"), connector("Post", 400, "BadRequest", "No such vendor")];

/** It worked two hours ago, was edited an hour ago, and has failed since. */
export function brokenByEdit(cloud: Cloud, spec: Partial<FlowSpec> & { app?: string } = {}) {
  const flow = cloud.addFlow({ name: "Pay vendors", definition: vendorDefinition(), ...spec });
  const good = flow.addRun({ minutesAgo: 120 });
  const saved = flow.edit(60, { definition: vendorDefinition("Suppliers", "Paid") });
  const [failed] = [50, 40].map((minutesAgo) => flow.addRun({ minutesAgo, actions: rejectedPost() }));
  return { flow, good, saved, failed };
}

/** A flow with an approval, and the way to add a run that waits in it. */
export function approvals(cloud: Cloud, step: object = {}) {
  const host = { operationId: "StartAndWaitForAnApproval" };
  const definition = { actions: { Approve: { type: "OpenApiConnectionWebhook", inputs: { host }, ...step } } };
  const flow = cloud.addFlow({ name: "Leave", definition });
  const parameters = {
    "WebhookApprovalCreationInput/assignedTo": "ada@contoso.test; max@contoso.test;",
    "WebhookApprovalCreationInput/title": "Leave in May",
  };
  const waits = {
    name: "Approve",
    status: "Running",
    inputs: { host, parameters },
    during: [60_000, 0] as [number, number],
  };
  const addWaiting = (minutesAgo: number) =>
    flow.addRun({ minutesAgo, status: "Running", stepsSoFar: [succeeded("Get_item"), waits] });
  return { flow, addWaiting };
}
