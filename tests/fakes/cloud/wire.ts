// The JSON that the service sends.
import type { Reply } from "../../support/http.ts";
import { secured, type Action, type Check, type Flow, type Run } from "./model.ts";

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

export const timestamp = (ms: number) => new Date(ms).toISOString().replace("Z", "0000Z");
const flowPath = (flow: Flow) => `${provider}/environments/${flow.environment}/flows/${flow.id}`;
const runPath = (run: Run) => `${flowPath(run.flow)}/runs/${run.id}`;

function item(id: string, type: string, properties: object) {
  return { name: id.split("/").at(-1)!, id, type: `Microsoft.ProcessSimple/${type}`, properties };
}

export function environmentJson(id: string, displayName: string, instanceUrl?: string) {
  return item(`${provider}/environments/${id}`, "environments", {
    displayName,
    isDefault: id.startsWith("Default-"),
    linkedEnvironmentMetadata: instanceUrl && { instanceUrl },
  });
}

/** The types of all steps, nested ones too. */
function typesIn(part: object): { type: string }[] {
  return Object.entries(part).flatMap(([key, value]) => {
    if (key === "type" && typeof value === "string") return [{ type: value }];
    return key !== "inputs" && value && typeof value === "object" ? typesIn(value) : [];
  });
}

export function flowJson(flow: Flow) {
  const { triggers, actions } = flow.definition;
  return item(flowPath(flow), "environments/flows", {
    displayName: flow.name,
    state: flow.state,
    flowSuspensionReason: flow.spec.suspensionReason ?? "None",
    lastModifiedTime: timestamp(flow.versions.at(-1)!.saved),
    workflowEntityId: flow.entityId,
    creator: flow.spec.owner && { objectId: flow.spec.owner },
    definitionSummary: { triggers: typesIn(triggers), actions: typesIn(actions) },
  });
}

export function flowDetailsJson(flow: Flow) {
  const json = flowJson(flow);
  const creator = { objectId: flow.spec.owner ?? "5b1f0c3e-8a47-4d29-b6e1-2c9d7f40a853", userType: "ActiveDirectory" };
  const more = { definition: flow.definition, connectionReferences: {}, creator, ...flow.spec.properties };
  return { ...json, properties: { ...json.properties, ...more } };
}

export function permissionsJson({ spec }: Flow) {
  const owner = { roleName: "Owner", principal: { id: spec.owner, type: "User" } };
  const all = [owner, ...(spec.coOwners ?? []).map((principal) => ({ roleName: "CanEdit", principal }))];
  return all.map((properties) => ({ name: properties.principal.id, properties }));
}

/** The flow as a run had it. Its name is not the flow's id. */
export function attachedFlowJson({ flow, version }: Run) {
  const more = { connectionReferences: {}, ...version.properties, lastModifiedTime: timestamp(version.saved) };
  return item(`${flowPath(flow)}-${version.saved}`, "environments/flows", {
    definition: flow.definitionOf(version),
    ...more,
  });
}

function link(path: string, content: unknown, sign: Sign) {
  if (content === undefined || content === null) return undefined;
  return content === secured ? { secureData: { properties: ["inputs", "outputs"] } } : sign(encodeURI(path), content);
}

export function triggerJson(flow: Flow) {
  return item(`${flowPath(flow)}/triggers/${flow.trigger}`, "environments/flows/triggers", { state: "Enabled" });
}

export function triggerChecksJson(flow: Flow, sign: Sign) {
  const { triggerError: error, checks } = flow.spec;
  const usual: Check = { minutesAgo: 1, status: error ? "Failed" : "Skipped", code: error?.code ?? "Accepted", error };
  return (checks ?? [usual]).map(({ minutesAgo, outputs, ...result }, index) => {
    const [path, at] = [`/histories/0858400000000000000000000000${index}CU01`, Date.now() - minutesAgo * 60_000];
    return item(triggerJson(flow).id + path, "environments/flows/triggers/histories", {
      startTime: timestamp(at),
      endTime: timestamp(at + 1000),
      fired: result.status === "Succeeded",
      outputsLink: link(`/triggers${path}/contents/TriggerOutputs`, outputs, sign),
      ...result,
    });
  });
}

export function runJson(run: Run, sign: Sign, source: Run | undefined) {
  const stock = { code: "ActionFailed", message: "An action failed. No dependent actions succeeded." };
  const error = run.status === "Failed" ? (run.spec.error ?? stock) : undefined;
  const startTime = timestamp(run.started);
  // This is no link between runs, though it looks like one.
  const originHistoryName = run.flow.runs.at(-1)!.id;
  const correlation = { clientTrackingId: run.trackingId };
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
      outputsLink: link(`/runs/${run.id}/contents/TriggerOutputs`, run.triggerOutputs, sign),
    },
  });
}

function result(run: Run, path: string, at: number, action: Omit<Action, "name"> & { retries?: number }, sign: Sign) {
  const { status, code, error, inputs, outputs, canResubmit, during = [at, at + 1] } = action;
  const [startTime, endTime] = during.map((ms) => timestamp(run.started + ms));
  const inputsLink = link(`/runs/${run.id}${path}/contents/ActionInputs`, inputs, sign);
  const outputsLink = link(`/runs/${run.id}${path}/contents/ActionOutputs`, outputs, sign);
  const retryHistory = action.retries ? Array(action.retries).fill({ startTime, endTime, code }) : undefined;
  const isOver = !["Running", "Waiting"].includes(status);
  return {
    startTime,
    endTime: isOver ? endTime : undefined,
    status,
    code,
    error,
    inputsLink,
    outputsLink,
    retryHistory,
    canResubmit,
  };
}

/** Alphabetical, like the service's: never the order in which they ran. */
export function actionsJson(run: Run, sign: Sign) {
  return run.actions
    .map((action, index) => {
      const properties = result(run, `/actions/${action.name}`, 2 * index, action, sign);
      return item(`${runPath(run)}/actions/${action.name}`, "environments/flows/runs/actions", properties);
    })
    .sort((a, b) => a.name.localeCompare(b.name));
}

export function repetitionsJson(run: Run, { name, loop }: Action, sign: Sign) {
  return (loop?.iterations ?? []).map((iteration, position) => {
    const indexes = Object.entries(iteration.indexes ?? { [loop!.name]: position });
    const path = `/actions/${name}/repetitions/${String(position).padStart(6, "0")}`;
    return item(runPath(run) + path, "environments/flows/runs/actions/repetitions", {
      repetitionIndexes: indexes.map(([scopeName, itemIndex]) => ({ scopeName, itemIndex })),
      ...result(run, path, position, iteration, sign),
    });
  });
}
