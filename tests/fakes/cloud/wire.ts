// The JSON that the service sends.
import type { Reply } from "../../support/http.ts";
import type { Action, Flow, Run } from "./model.ts";

export const provider = "/providers/Microsoft.ProcessSimple";

/** Makes the signed link to some content. */
export type Sign = (path: string, content: unknown) => { uri: string; contentSize: number };

export function error(status: number, code: string, message: string, headers?: Record<string, string>): Reply {
  return { status, headers, body: { error: { code, message } } };
}

/** The workflow engine's errors arrive as JSON inside another error's message. */
export function wrappedError(status: number, code: string, message: string): Reply {
  const inner = JSON.stringify({ error: { code, message } });
  const outer = `Request to Azure Resource Manager failed with error: '${inner}'.`;
  return error(status, "AzureResourceManagerRequestFailed", outer);
}

export function noAccessToFlow(flowId: string): Reply {
  const message = `The caller does not have permission for connection '${flowId}' under Api 'shared_logicflows'.`;
  return error(403, "ConnectionAuthorizationFailed", message);
}

const timestamp = (ms: number) => new Date(ms).toISOString().replace("Z", "0000Z");
const flowPath = (flow: Flow) => `${provider}/environments/${flow.environment}/flows/${flow.id}`;
const runPath = (run: Run) => `${flowPath(run.flow)}/runs/${run.id}`;

function item(id: string, type: string, properties: object) {
  return { name: id.split("/").at(-1)!, id, type: `Microsoft.ProcessSimple/${type}`, properties };
}

export function environmentJson(id: string, displayName: string) {
  return item(`${provider}/environments/${id}`, "environments", { displayName, isDefault: id.startsWith("Default-") });
}

export function flowJson(flow: Flow) {
  return item(flowPath(flow), "environments/flows", {
    displayName: flow.name,
    state: flow.state,
    flowSuspensionReason: flow.spec.suspensionReason ?? "None",
    lastModifiedTime: "2026-01-12T09:30:00.5Z",
    definitionSummary: { triggers: [{ type: "OpenApiConnection" }], actions: [{ type: "OpenApiConnection" }] },
  });
}

export function triggerJson(flow: Flow) {
  return item(`${flowPath(flow)}/triggers/${flow.trigger}`, "environments/flows/triggers", { state: "Enabled" });
}

export function triggerCheckJson(flow: Flow) {
  const error = flow.spec.triggerError;
  return item(
    `${triggerJson(flow).id}/histories/08584000000000000000000000001CU01`,
    "environments/flows/triggers/histories",
    {
      startTime: timestamp(Date.now() - 60_000),
      endTime: timestamp(Date.now() - 59_000),
      status: error ? "Failed" : "Skipped",
      code: error?.code ?? "Accepted",
      fired: false,
      error,
    },
  );
}

export function runJson(run: Run, sign: Sign, source: Run | undefined) {
  const stock = { code: "ActionFailed", message: "An action failed. No dependent actions succeeded." };
  const error = run.status === "Failed" ? (run.spec.error ?? stock) : undefined;
  const startTime = timestamp(run.started);
  // Neither of these is a link between runs, though both look like one.
  const originHistoryName = run.flow.runs.at(-1)!.id;
  const correlation = { clientTrackingId: originHistoryName };
  return item(runPath(run), "environments/flows/runs", {
    startTime,
    endTime: ["Running", "Waiting"].includes(run.status) ? undefined : timestamp(run.ended),
    status: run.status,
    code: run.spec.code ?? error?.code,
    error,
    correlation,
    trigger: {
      name: run.flow.trigger,
      status: "Succeeded",
      startTime,
      endTime: startTime,
      originHistoryName,
      sourceHistoryName: source?.id,
      correlation,
      outputsLink: sign("/contents/TriggerOutputs", "{}"),
    },
  });
}

function result(path: string, at: number, action: Omit<Action, "name">, sign: Sign) {
  const { status, code, error, outputs } = action;
  const outputsLink = outputs === undefined ? undefined : sign(`${encodeURI(path)}/contents/ActionOutputs`, outputs);
  return { startTime: timestamp(at), endTime: timestamp(at + 1), status, code, error, outputsLink };
}

/** Alphabetical, like the service's: never the order in which they ran. */
export function actionsJson(run: Run, sign: Sign) {
  return run.actions
    .map((action, index) => {
      const properties = result(`/runs/${run.id}/actions/${action.name}`, run.started + 2 * index, action, sign);
      return item(`${runPath(run)}/actions/${action.name}`, "environments/flows/runs/actions", properties);
    })
    .sort((a, b) => a.name.localeCompare(b.name));
}

export function repetitionsJson(run: Run, { name, loop }: Action, sign: Sign) {
  return (loop?.iterations ?? []).map((iteration, itemIndex) => {
    const path = `/actions/${name}/repetitions/${String(itemIndex).padStart(6, "0")}`;
    return item(runPath(run) + path, "environments/flows/runs/actions/repetitions", {
      repetitionIndexes: [{ scopeName: loop?.name, itemIndex }],
      ...result(`/runs/${run.id}${path}`, run.started + itemIndex, iteration, sign),
    });
  });
}
