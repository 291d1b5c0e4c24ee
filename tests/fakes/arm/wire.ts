// The JSON that Resource Manager sends.
import type { Flow, Run } from "../cloud/model.ts";
import * as engine from "../cloud/wire.ts";
import type { Arm, WorkflowSpec } from "./index.ts";

export const specOf = (flow: Flow) => flow.spec as WorkflowSpec;
export const siteOf = (flow: Flow) => flow.id.split("/workflows/")[0];

const location = "westeurope";
export const firstVersion = "08584111222333444555";
const stateOf = (flow: Flow) => ({ Started: "Enabled", Stopped: "Disabled" })[flow.state] ?? flow.state;

/** Resource Manager passes any failure of a Standard app's host on as a 400. */
export function hostError(status: string) {
  const Message = `Encountered an error (${status}) from host runtime.`;
  return { status: 400, body: { Code: "BadRequest", Message, Target: null, Details: [{ Message }] } };
}

export function subscriptionJson([subscriptionId, displayName]: [string, string]) {
  return { id: `/subscriptions/${subscriptionId}`, subscriptionId, displayName, state: "Enabled" };
}

export function siteJson(id: string, kind: string, isStopped = false) {
  const properties = { state: isStopped ? "Stopped" : "Running" };
  return { id, name: id.split("/").at(-1), type: "Microsoft.Web/sites", kind, location, properties };
}

export function consumptionJson(flow: Flow) {
  const properties = {
    provisioningState: "Succeeded",
    createdTime: "2026-01-05T08:00:00.1234567Z",
    changedTime: engine.timestamp(flow.versions.at(-1)!.saved),
    state: stateOf(flow),
    version: firstVersion,
    definition: flow.definition,
    parameters: {},
    ...flow.spec.properties,
  };
  const tags = { CostOwnerTag: "Finance" };
  return { id: flow.id, name: flow.name, type: "Microsoft.Logic/workflows", location, tags, properties };
}

/** A list leaves out the files. Of the app's own, only those come that `$expand` names. */
export function standardJson(flow: Flow, expanded?: string[]) {
  const { app, stateless, properties } = specOf(flow);
  const kind = stateless ? "Stateless" : "Stateful";
  const asked = Object.entries(properties ?? {}).filter(([name]) => expanded?.includes(name));
  const files = expanded && { "workflow.json": { definition: flow.definition, kind }, ...Object.fromEntries(asked) };
  return {
    id: flow.id,
    name: `${app}/${flow.name}`,
    type: "Microsoft.Web/sites/workflows",
    kind,
    location,
    properties: { flowState: stateOf(flow), health: { state: "Healthy" }, files },
  };
}

/** Something below a workflow, with the engine's properties. A Standard app gives ids from `/workflows` on. */
export function below(flow: Flow, parents: string[], { name, properties }: { name: string; properties: object }) {
  const [base, provider] = specOf(flow).app ? [`/workflows/${flow.name}`, ""] : [flow.id, "Microsoft.Logic/"];
  const type = `${provider}workflows/${parents.filter((_, index) => index % 2 === 0).join("/")}`;
  return { id: [base, ...parents, name].join("/"), name, type, properties };
}

export function versionJson({ flow, version }: Run) {
  return { definition: flow.definitionOf(version), changedTime: engine.timestamp(version.saved) };
}

export function runJson(arm: Arm, run: Run, name = run.id) {
  const { properties } = engine.runJson(run, arm.sign, run.spec.source);
  const workflow = below(run.flow, ["versions"], { name: arm.versionOf(run), properties: {} });
  const more = {
    waitEndTime: new Date(run.started).toISOString(),
    workflow: { id: workflow.id, name: workflow.name, type: workflow.type },
    previousRunId: arm.previousRuns.get(run)?.id,
    outputs: { MakersOutputName: { type: "String", value: "done" } },
  };
  return below(run.flow, ["runs"], { name, properties: { ...properties, ...more } });
}

/** Unlike Power Automate, it says how often the loop around a step went round. */
export function actionsJson(arm: Arm, run: Run) {
  return engine.actionsJson(run, arm.sign).map(({ name, properties }) => {
    const repetitionCount = run.actions.find((action) => action.name === name)!.loop?.iterations.length;
    return { name, properties: { ...properties, repetitionCount } };
  });
}
