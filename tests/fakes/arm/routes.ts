import type { Reply } from "../../support/http.ts";
import type { Request } from "../cloud/index.ts";
import type { Flow, Run } from "../cloud/model.ts";
import { condition, content, page, type Params, type Route } from "../cloud/routes.ts";
import { answerWithCallback, callbackJson, invoke, isCallback, runTrigger } from "../cloud/starts.ts";
import * as engine from "../cloud/wire.ts";
import type { Arm } from "./index.ts";
import { allows } from "./roles.ts";
import * as wire from "./wire.ts";

const { error } = engine;
const inGroup = "/subscriptions/:environment/resourceGroups/[^/]+/providers";
const consumption = `${inGroup}/Microsoft.Logic/workflows/[^/]+`;
const site = `${inGroup}/Microsoft.Web/sites/[^/]+`;
const runtime = "/hostruntime/runtime/webhooks/workflow/api/management";
const belowWorkflow: [Route, string, string][] = [
  ["runs", "GET", "/runs"],
  ["run", "GET", "/runs/:run"],
  ["cancel", "POST", "/runs/:run/cancel"],
  ["actions", "GET", "/runs/:run/actions"],
  ["repetitions", "GET", "/runs/:run/actions/:action/repetitions"],
  ["triggers", "GET", "/triggers"],
  ["histories", "GET", "/triggers/:trigger/histories"],
  ["resubmit", "POST", "/triggers/:trigger/histories/:run/resubmit"],
  ["callback", "POST", "/triggers/:trigger/listCallbackUrl"],
  ["runTrigger", "POST", "/triggers/:trigger/run"],
];
const patterns: [Route, string][] = [
  ["environments", "GET /subscriptions"],
  ["flows", "GET /subscriptions/:environment/providers/Microsoft.Logic/workflows"],
  ["sites", "GET /subscriptions/:environment/providers/Microsoft.Web/sites"],
  ["siteFlows", `GET (?<site>${site})/workflows`],
  ["flow", `GET (?<flow>${consumption})`],
  ["flow", `GET (?<flow>${site}/workflows/[^/]+)`],
  ["version", `GET (?<flow>${consumption})/versions/:version`],
  ["fromStep", `POST (?<flow>${site}${runtime}/workflows/[^/]+)/runs/:run/resubmit`],
  ["start", `POST (?<flow>${consumption})/enable`],
  ["stop", `POST (?<flow>${consumption})/disable`],
  ...[consumption, `${site}${runtime}/workflows/[^/]+`].flatMap((workflow) =>
    belowWorkflow.map(([route, method, rest]): [Route, string] => [route, `${method} (?<flow>${workflow})${rest}`]),
  ),
];
const matchers = patterns.map(([route, pattern]) => ({
  route,
  regex: new RegExp(`^${pattern.replace(/:(\w+)/g, "(?<$1>[^/]+)")}$`, "i"),
}));

const same = (a: string, b?: string) => a.toLowerCase() === b?.toLowerCase();
const ok = (body?: unknown): Reply => ({ status: 200, body });

export function match(arm: Arm, method: string, path: string): { route: Route; params: Params } {
  if (isCallback(path)) return { route: "invoke", params: {} };
  if (path.includes("/contents/")) return { route: "content", params: {} };
  for (const { route, regex } of matchers) {
    const found = regex.exec(`${method} ${path}`);
    if (!found) continue;
    const decoded = Object.entries(found.groups ?? {}).map(([name, value]) => [name, decodeURIComponent(value)]);
    const params: Params = Object.fromEntries(decoded);
    const id = params.flow?.replace(runtime, "");
    return { route, params: { ...params, flow: arm.flows.find((flow) => same(flow.id, id))?.id ?? id } };
  }
  return { route: "unknown", params: {} };
}

function pageOf<T extends { id: string }>(arm: Arm, url: URL, items: T[], size = 30): Reply {
  return page(
    arm,
    url,
    items,
    size,
    ({ id }) => id,
    (json) => json,
  );
}

export function answer(arm: Arm, request: Request): Reply {
  const { route, url, user, params } = request;
  if (route === "content") return content(arm, request);
  if (route === "invoke") return invoke(arm, request);
  if (!user) return error(401, "InvalidAuthenticationToken", "The access token is invalid.");
  if (route === "unknown") return error(404, "InvalidResourceType", "The resource type could not be found.");
  const isStandard = /Microsoft\.Web/i.test(url.pathname);
  const version = route === "environments" ? "2022-12-01" : isStandard ? "2023-12-01" : "2019-05-01";
  if (url.searchParams.get("api-version") !== version) {
    return error(400, "InvalidApiVersionParameter", `The supported version is '${version}'.`);
  }
  if (route === "environments") return pageOf(arm, url, [...arm.environments].map(wire.subscriptionJson));
  const environment = params.environment!.toLowerCase();
  if (!arm.environments.has(environment)) {
    return error(404, "SubscriptionNotFound", `The subscription '${environment}' could not be found.`);
  }

  const isAllowed = allows(arm.roles.get(user) ?? ["Owner"], route, isStandard);
  // A subscription's lists are filtered by role, never refused.
  const flows = arm.flows.filter((flow) => flow.environment === environment && flow.allows(user) && isAllowed);
  const standard = flows.filter((flow) => wire.specOf(flow).app);
  const isStopped = (id: string) => arm.stoppedApps.has(id.split("/").at(-1)!);
  if (route === "flows")
    return pageOf(arm, url, flows.filter((it) => !standard.includes(it)).map(wire.consumptionJson));
  if (route === "sites") {
    const apps = [...new Set(standard.map(wire.siteOf))];
    const shop = `/subscriptions/${environment}/resourceGroups/Web/providers/Microsoft.Web/sites/shop`;
    const sites = apps.map((id) => wire.siteJson(id, "functionapp,workflowapp", isStopped(id)));
    return pageOf(arm, url, [wire.siteJson(shop, "app,linux"), ...sites]);
  }
  const flow = arm.flows.find(({ id }) => id === params.flow);
  if (!isAllowed || flow?.allows(user) === false) {
    const message = `The client '${user}' does not have authorization to perform this action over '${url.pathname}'.`;
    return error(403, "AuthorizationFailed", message);
  }
  if (route === "siteFlows") {
    const own = standard.filter((flow) => same(wire.siteOf(flow), params.site)).map((it) => wire.standardJson(it));
    if (own.length && !isStopped(params.site!)) return pageOf(arm, url, own);
    return wire.hostError("ServiceUnavailable");
  }
  return flow ? answerForFlow(arm, request, flow) : error(404, "ResourceNotFound", "The resource was not found.");
}

function answerForFlow(arm: Arm, request: Request, flow: Flow): Reply {
  const { route, url, params } = request;
  if (params.trigger && !same(flow.trigger, params.trigger)) {
    return error(404, "WorkflowTriggerNotFound", `The trigger '${params.trigger}' could not be found.`);
  }
  switch (route) {
    case "flow":
      if (!wire.specOf(flow).app) return ok(wire.consumptionJson(flow));
      return ok(wire.standardJson(flow, url.searchParams.get("$expand")?.split(",") ?? []));
    case "start":
    case "stop":
      flow.state = route === "start" ? "Started" : "Stopped";
      return ok();
    case "version": {
      const run = flow.runs.find((run) => arm.versionOf(run) === params.version);
      if (!run) return error(404, "WorkflowVersionNotFound", "The version could not be found.");
      const properties = { parameters: {}, ...run.version.properties, ...wire.versionJson(run) };
      return ok(wire.below(flow, ["versions"], { name: params.version!, properties }));
    }
    case "callback":
      return answerWithCallback(flow, callbackJson(arm, flow));
    case "runTrigger":
      return runTrigger(arm, request, flow);
    case "triggers":
      return ok({ value: [wire.below(flow, ["triggers"], engine.triggerJson(flow))] });
  }
  if (wire.specOf(flow).stateless) return error(400, "OperationNotAllowed", "The workflow keeps no history.");
  if (route === "histories") {
    const checks = engine.triggerChecksJson(flow, arm.sign);
    return ok({ value: checks.map((check) => wire.below(flow, ["triggers", flow.trigger, "histories"], check)) });
  }
  const runs = flow.runs.filter(({ hidden }) => !hidden);
  if (route === "runs") {
    const conditions = url.searchParams.get("$filter")?.split(" and ").map(condition) ?? [];
    if (conditions.includes(undefined)) return error(400, "InvalidFilterInQueryString", "The filter is not valid.");
    const matching = runs.filter((run) => conditions.every((holds) => holds!(run)));
    const top = Number(url.searchParams.get("$top") ?? 30);
    return pageOf(
      arm,
      url,
      matching.map((run) => wire.runJson(arm, run)),
      top,
    );
  }
  const run = runs.find(({ id }) => same(id, params.run));
  if (run) return answerForRun(arm, request, run);
  return error(404, "WorkflowRunNotFound", `The workflow run '${params.run}' could not be found.`);
}

function answerForRun(arm: Arm, { route, url, params, user, text }: Request, run: Run): Reply {
  const listed = (parents: string[], items: { name: string; properties: object }[]) =>
    pageOf(
      arm,
      url,
      items.map((item) => wire.below(run.flow, ["runs", run.id, ...parents], item)),
    );
  switch (route) {
    case "actions":
      return listed(["actions"], wire.actionsJson(arm, run));
    case "repetitions": {
      const action = run.actions.find(({ name }) => same(name, params.action));
      if (!action) return error(404, "WorkflowRunActionNotFound", `The action '${params.action}' could not be found.`);
      return listed(["actions", action.name, "repetitions"], engine.repetitionsJson(run, action, arm.sign));
    }
    case "cancel":
      if (run.status !== "Running") return error(409, "WorkflowRunCanNotBeCancelled", "The run has ended.");
      run.status = "Cancelled";
      return ok();
    case "fromStep": {
      const [{ name }, ...more] = JSON.parse(text).actionsToResubmit;
      if (more.length || !run.actions.find((action) => action.name === name)?.canResubmit) {
        return error(400, "InvalidResubmitAction", "The run cannot be resubmitted from there.");
      }
      return { status: 202, headers: { "x-ms-workflow-run-id": arm.resubmitFromStep(run).id } };
    }
    case "resubmit": {
      if (run.flow.state !== "Started") return error(400, "WorkflowTriggerIsNotEnabled", "The trigger is disabled.");
      const newRun = run.flow.resubmit(run);
      arm.resubmits.push({ run, newRun, user: user!, at: Date.now() });
      return { status: 202, headers: arm.options.runIdHeader ? { "x-ms-workflow-run-id": newRun.id } : {} };
    }
  }
  // Resource Manager may echo the spelling of the request.
  const json = wire.runJson(arm, run, params.run);
  if (!url.searchParams.get("$expand")?.includes("workflow/properties")) return ok(json);
  const { workflow } = json.properties as { workflow: object };
  return ok({
    ...json,
    properties: { ...json.properties, workflow: { ...workflow, properties: wire.versionJson(run) } },
  });
}
