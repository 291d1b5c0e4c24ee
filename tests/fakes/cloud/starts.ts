// Starting a run by its trigger, which is the same in both services.
import type { Reply } from "../../support/http.ts";
import type { Cloud, Request } from "./index.ts";
import type { Flow } from "./model.ts";
import { error } from "./wire.ts";

const disabled = error(400, "WorkflowTriggerIsNotEnabled", "The trigger is not enabled.");

const triggerOf = (flow: Flow) => flow.definition.triggers[flow.trigger] as { type: string; kind?: string };

/** What Logic Apps answers, and Power Automate wraps. */
export function callbackJson(cloud: Cloud, flow: Flow) {
  const origin = cloud.options.callbackOrigin ?? cloud.origin;
  const basePath = `${origin}/workflows/${flow.entityId}/triggers/${encodeURIComponent(flow.trigger)}/paths/invoke`;
  const queries = { "api-version": "1", sp: "/triggers/manual/run", sv: "1.0", sig: cloud.callbackSignature };
  return { value: `${basePath}?${new URLSearchParams(queries)}`, method: "POST", basePath, queries };
}

export function answerWithCallback(flow: Flow, body: object): Reply {
  if (triggerOf(flow).kind === "Http") return { status: 200, body };
  return error(400, "ListCallbackUrlOperationBlocked", "The trigger has no callback.");
}

export const isCallback = (path: string) => path.endsWith("/paths/invoke");

/** Like the service, it checks no schema and has no guard against the same request twice. */
export function invoke(cloud: Cloud, request: Request): Reply {
  const { url, token, text, headers } = request;
  if (token) return error(401, "DirectApiRequestHasMoreThanOneAuthorization", "Use the signature or a token.");
  const flow = cloud.flows.find(({ entityId }) => url.pathname.includes(entityId));
  if (!flow || url.searchParams.get("sig") !== cloud.callbackSignature) {
    return error(401, "AuthorizationFailed", "Bad signature.");
  }
  if (flow.state !== "Started") return disabled;
  const run = flow.start({ triggerOutputs: `{"headers":${JSON.stringify(headers)},"body":${text || null}}` });
  cloud.starts.push({ run, request });
  return { status: 202, ...flow.spec.response, headers: { "x-ms-workflow-run-id": run.id } };
}

/** An empty answer, which names no run. */
export function runTrigger(cloud: Cloud, request: Request, flow: Flow): Reply {
  if (flow.state !== "Started") return disabled;
  cloud.starts.push({ run: flow.start({}), request });
  return { status: 200 };
}
