// Azure's built-in roles, as far as workflows are concerned.
import type { Route } from "../cloud/routes.ts";

const writes: Route[] = ["start", "stop", "resubmit", "fromStep", "callback", "runTrigger", "cancel"];

const roles = {
  Owner: () => true,
  Reader: (route) => !writes.includes(route),
  "Logic App Operator": (route, isStandard) =>
    !isStandard && (!writes.includes(route) || route === "start" || route === "stop"),
  "Logic App Contributor": (_, isStandard) => !isStandard,
  "Logic Apps Standard Operator": (_, isStandard) => isStandard,
} satisfies Record<string, (route: Route, isStandard: boolean) => boolean>;

export type Role = keyof typeof roles;

export function allows(held: Role[], route: Route, isStandard: boolean): boolean {
  return held.some((role) => roles[role](route, isStandard));
}
