// What the history has to cope with: long pasts, deleted flows, and lists without an end.
import { times } from "../../support/data.ts";
import type { Cloud } from "./index.ts";
import type { Flow } from "./model.ts";
import { triggers } from "./triggers.ts";
import { error, runJson } from "./wire.ts";

export const days = (count: number) => count * 1440;

/** A flow with one run for each invoice from 1001 on, oldest first. */
export function invoices(cloud: Cloud, count: number, { name = "Invoices", everyMinutes = 10 } = {}) {
  const flow = cloud.addFlow({ name });
  const runs = times(count, (index) =>
    flow.addRun({ minutesAgo: (count - index) * everyMinutes, body: triggers.invoice(1001 + index) }),
  );
  return { flow, runs };
}

export function deleteFlow(cloud: Cloud, flow: Flow): void {
  cloud.flows.splice(cloud.flows.indexOf(flow), 1);
  cloud.fault({ flow, reply: error(404, "FlowNotFound", `Could not find flow '${flow.id}'.`) });
}

/** Each page has a new run, three seconds older than the last, and a link to another. */
export function pageEndlessly(cloud: Cloud, flow: Flow): void {
  let pages = 0;
  const reply = (url: URL) => {
    const run = flow.addRun({ minutesAgo: ++pages / 20, triggerOutputs: null });
    url.searchParams.set("$skiptoken", String(pages));
    return { status: 200, body: { value: [runJson(run, cloud.sign, undefined)], nextLink: url.href } };
  };
  cloud.fault({ on: "runs", flow, reply });
}
