import type { Reply } from "../../support/http.ts";
import type { Flow } from "./model.ts";
import type { Route } from "./routes.ts";
import { error, noAccessToFlow } from "./wire.ts";

export interface Fault {
  /** Default: every route. */
  on?: Route;
  flow?: Flow;
  /** How often it strikes. Default: until it is removed. */
  times?: number;
  /** Decides for each request, for example by a seeded random number. */
  when?: () => boolean;
  /** The request takes effect first, and only its answer goes wrong. */
  afterEffect?: boolean;
  /** The request waits for this. */
  until?: Promise<unknown>;
  /** Default: the right answer. */
  reply?: Reply | "drop" | "hang" | ((url: URL) => Reply);
}

export const replies = {
  throttled: (seconds: number) =>
    error(429, "WorkflowRequestsThrottled", "Too many requests.", { "retry-after": String(seconds) }),
  serverError: (status = 500) => error(status, "InternalServerError", "The service met an unexpected error."),
  noAccess: (flow: Flow) => noAccessToFlow(flow.id),
  retired: () => error(403, "Forbidden", "This API is no longer supported. Please use its successor."),
  html: (status = 200): Reply => ({
    status,
    headers: { "content-type": "text/html" },
    body: "<!doctype html><html><body><h1>Sign in to the guest network</h1></body></html>",
  }),
  error,
};
