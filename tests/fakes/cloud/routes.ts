import type { Reply } from "../../support/http.ts";
import type { Cloud, Request } from "./index.ts";
import { defaultEnvironment, type Flow, type Run } from "./model.ts";
import { answerWithCallback, callbackJson, invoke, isCallback, runTrigger } from "./starts.ts";
import * as wire from "./wire.ts";

const flowPath = "/environments/:environment/flows/:flow";
const patterns = {
  environments: "GET /environments",
  environment: "GET /environments/:environment",
  flows: "GET /environments/:environment/flows",
  adminFlows: "GET /environments/:environment/v2/flows",
  flow: `GET ${flowPath}`,
  permissions: `GET ${flowPath}/permissions`,
  start: `POST ${flowPath}/start`,
  stop: `POST ${flowPath}/stop`,
  runs: `GET ${flowPath}/runs`,
  run: `GET ${flowPath}/runs/:run`,
  cancel: `POST ${flowPath}/runs/:run/cancel`,
  actions: `GET ${flowPath}/runs/:run/actions`,
  repetitions: `GET ${flowPath}/runs/:run/actions/:action/repetitions`,
  triggers: `GET ${flowPath}/triggers`,
  histories: `GET ${flowPath}/triggers/:trigger/histories`,
  resubmit: `POST ${flowPath}/triggers/:trigger/histories/:run/resubmit`,
  callback: `POST ${flowPath}/triggers/:trigger/listCallbackUrl`,
  runTrigger: `POST ${flowPath}/triggers/:trigger/run`,
};

/** `sites`, `siteFlows`, `version` and `fromStep` are the fake Resource Manager's. */
export type Route =
  keyof typeof patterns | "sites" | "siteFlows" | "version" | "fromStep" | "invoke" | "content" | "unknown";
export type Params = Partial<
  Record<"environment" | "flow" | "run" | "action" | "trigger" | "site" | "version", string>
>;

const adminScope = "/scopes/admin/";
const adminRoutes: Route[] = ["adminFlows", "flow", "permissions", "runs", "start", "stop"];

const matchers = Object.entries(patterns).map(([route, pattern]) => ({
  route: route as Route,
  regex: new RegExp(`^${pattern.replace(" ", ` ${wire.provider}`).replace(/:(\w+)/g, "(?<$1>[^/]+)")}$`),
}));

export function match(method: string, path: string): { route: Route; params: Params } {
  if (isCallback(path)) return { route: "invoke", params: {} };
  if (path.startsWith("/powerautomate/")) return { route: "content", params: {} };
  for (const { route, regex } of matchers) {
    const found = regex.exec(`${method} ${path.replace(adminScope, "/")}`);
    if (!found) continue;
    const params = Object.entries(found.groups ?? {}).map(([name, value]) => [name, decodeURIComponent(value)]);
    return { route, params: Object.fromEntries(params) };
  }
  return { route: "unknown", params: {} };
}

const ok = (body?: unknown): Reply => ({ status: 200, body });

export function answer(cloud: Cloud, request: Request): Reply {
  const { route, url, user, params } = request;
  if (route === "content") return content(cloud, request);
  if (route === "invoke") return invoke(cloud, request);
  if (route === "unknown") return { status: 404 };
  if (!user) return wire.error(401, "InvalidAuthenticationToken", "The access token is invalid.");
  if (url.searchParams.get("api-version") !== "2016-11-01") {
    return wire.error(400, "InvalidApiVersion", "The api-version is missing or not supported.");
  }
  if (route === "environments") {
    return page(
      cloud,
      url,
      [...cloud.environments],
      50,
      ([id]) => id,
      ([id, name]) => wire.environmentJson(id, name, cloud.organisation),
    );
  }

  const environment = params.environment === "~default" ? defaultEnvironment : params.environment!;
  const name = cloud.environments.get(environment);
  if (!name) return wire.error(403, "EnvironmentAccessDenied", `Access to the environment '${environment}' is denied.`);
  if (route === "environment") return ok(wire.environmentJson(environment, name));

  const asAdmin = url.pathname.includes(adminScope);
  if (asAdmin ? !adminRoutes.includes(route) : route === "adminFlows") return { status: 404 };
  if (asAdmin && !cloud.admins.get(user)?.includes(environment))
    return wire.error(403, "Forbidden", "The caller is no administrator.");
  const flows = cloud.flows.filter((flow) => flow.environment === environment && (asAdmin || flow.allows(user)));
  if (route === "adminFlows") return page(cloud, url, flows, 50, ({ id }) => id, wire.flowJson);
  if (route === "flows") return listFlows(cloud, url, flows);
  const flow = flows.find(({ id }) => id === params.flow);
  return flow ? answerForFlow(cloud, request, flow) : wire.noAccessToFlow(params.flow!);
}

function answerForFlow(cloud: Cloud, request: Request, flow: Flow): Reply {
  const { route, url, params, user } = request;
  if ((route === "runs" || params.run) && flow.spec.runReaders?.includes(user!) === false) {
    return wire.noAccessToFlow(flow.id);
  }
  if (params.trigger && params.trigger !== flow.trigger) {
    return wire.wrappedError(404, "WorkflowTriggerNotFound", `The trigger '${params.trigger}' could not be found.`);
  }
  switch (route) {
    case "flow":
      return ok(wire.flowDetailsJson(flow));
    case "permissions":
      return ok({ value: wire.permissionsJson(flow) });
    case "start":
    case "stop":
      flow.state = route === "start" ? "Started" : "Stopped";
      return ok();
    case "triggers":
      return ok({ value: [wire.triggerJson(flow)] });
    case "histories":
      return ok({ value: wire.triggerChecksJson(flow, cloud.sign) });
    case "callback":
      return answerWithCallback(flow, { response: callbackJson(cloud, flow), httpStatusCode: "OK" });
    case "runTrigger":
      return runTrigger(cloud, request, flow);
    case "runs":
      return listRuns(cloud, url, flow);
  }
  const run = flow.runs.find(({ id, hidden }) => id === params.run && !hidden);
  if (run) return answerForRun(cloud, request, run);
  return wire.wrappedError(404, "WorkflowRunNotFound", `The workflow run '${params.run}' could not be found.`);
}

function answerForRun(cloud: Cloud, { route, url, params, user }: Request, run: Run): Reply {
  const pageOf = (items: { name: string }[]) =>
    page(
      cloud,
      url,
      items,
      100,
      ({ name }) => name,
      (json) => json,
    );
  switch (route) {
    case "actions":
      return pageOf(wire.actionsJson(run, cloud.sign));
    case "repetitions": {
      const action = run.actions.find(({ name }) => name === params.action);
      if (action) return pageOf(wire.repetitionsJson(run, action, cloud.sign));
      return wire.wrappedError(404, "WorkflowRunActionNotFound", `The action '${params.action}' could not be found.`);
    }
    case "cancel":
      if (!["Running", "Waiting"].includes(run.status))
        return wire.wrappedError(409, "WorkflowRunCanNotBeCancelled", "The run has ended.");
      run.status = "Cancelled";
      return ok();
    case "resubmit": {
      if (run.flow.state !== "Started") {
        return wire.error(400, "WorkflowTriggerIsNotEnabled", "The flow's trigger is not enabled.");
      }
      // Like the service, this has no guard against running the same thing twice.
      const newRun = run.flow.resubmit(run);
      cloud.resubmits.push({ run, newRun, user: user!, at: Date.now() });
      return { status: 202, headers: cloud.options.runIdHeader ? { "x-ms-workflow-run-id": newRun.id } : {} };
    }
  }
  const json = runJson(cloud, run);
  if (!url.searchParams.get("$expand")?.includes("properties/actions")) return ok(json);
  const actions = Object.fromEntries(wire.actionsJson(run, cloud.sign).map((each) => [each.name, each.properties]));
  const isAsked = url.searchParams.get("$expand")!.includes("properties/flow") && !cloud.options.hidesVersions;
  return ok({
    ...json,
    properties: { ...json.properties, actions, flow: isAsked ? wire.attachedFlowJson(run) : undefined },
  });
}

function runJson(cloud: Cloud, run: Run) {
  const { source } = run.spec;
  return wire.runJson(run, cloud.sign, cloud.options.linkToFirstRun ? source?.first : source);
}

function listFlows(cloud: Cloud, url: URL, flows: Flow[]): Reply {
  if (Number(url.searchParams.get("$top")) > 50) return wire.error(400, "InvalidTopInQueryString", "$top is above 50.");
  const filter = url.searchParams.get("$filter") ?? "personal";
  const listed = {
    own: filter.includes("personal"),
    shared: filter.includes("team"),
    // In both lists, so that a client has to remove duplicates.
    solution: url.searchParams.get("include") === "includeSolutionCloudFlows",
  };
  const shown = flows.filter((flow) => listed[flow.spec.ownership ?? "own"]);
  return page(cloud, url, shown, 50, ({ id }) => id, wire.flowJson);
}

/** Takes only the filters that the service is known to take. */
export function condition(clause: string): ((run: Run) => boolean) | undefined {
  const status = /^status eq '(Succeeded|Running|Failed|Cancelled)'$/i.exec(clause);
  if (status) return (run) => run.status.toLowerCase() === status[1].toLowerCase();
  const time = /^startTime (ge|lt) (\d{4}-[\d-]+T[\d:]+(\.\d{1,7})?Z)$/i.exec(clause);
  if (time) return (run) => run.started >= Date.parse(time[2]) === (time[1] === "ge");
}

function listRuns(cloud: Cloud, url: URL, flow: Flow): Reply {
  const top = Number(url.searchParams.get("$top") ?? 50);
  if (top > 250) return wire.error(400, "InvalidTopInQueryString", "$top is above 250.");
  const filter = url.searchParams.get("$filter");
  const conditions = filter?.split(" and ").map(condition) ?? [];
  if (conditions.includes(undefined)) return wire.error(400, "InvalidFilterInQueryString", `Bad filter: ${filter}`);
  const runs = flow.runs.filter((run) => !run.hidden && conditions.every((holds) => holds!(run)));
  return page(
    cloud,
    url,
    runs,
    top,
    ({ id }) => id,
    (run) => runJson(cloud, run),
  );
}

export function page<T>(
  cloud: Cloud,
  url: URL,
  items: T[],
  size: number,
  key: (item: T) => string,
  json: (item: T) => unknown,
): Reply {
  const tokenOf = (item: T) => Buffer.from(key(item)).toString("base64");
  const token = url.searchParams.get("$skiptoken");
  const start = token ? items.findIndex((item) => tokenOf(item) === token) : 0;
  if (start < 0) return wire.error(400, "InvalidSkipToken", "The continuation token is not valid.");
  const end = start + Math.min(size, cloud.options.pageSize ?? size);
  const value = items.slice(start, end).map(json);
  if (end >= items.length) return ok({ value });
  const next = new URL(url.pathname + url.search, cloud.options.pagingOrigin ?? url.origin);
  next.searchParams.set("$skiptoken", tokenOf(items[end]));
  next.searchParams.set("skiptokenSourceIndex", "0");
  return ok({ value, nextLink: next.href });
}

export function content(cloud: Cloud, { url, token }: Request): Reply {
  if (token) return wire.error(401, "DirectApiRequestHasMoreThanOneAuthorization", "Use the signature or a token.");
  if (Date.parse(url.searchParams.get("se") ?? "") < cloud.linkClock) {
    return wire.error(401, "AuthorizationFailed", "The signature has expired.");
  }
  const signed = url.searchParams.get("sig") === cloud.signature && cloud.contents.has(url.pathname);
  return signed ? ok(cloud.contents.get(url.pathname)) : wire.error(401, "AuthorizationFailed", "Bad signature.");
}
