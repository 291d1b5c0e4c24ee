import { times } from "../../support/data.ts";
import { failures } from "./failures.ts";
import type { Cloud } from "./index.ts";

/** A night in which the ERP was down: one cause, by default 200 failures over 40 flows, among runs that succeeded. */
export function outage(cloud: Cloud, { flows: flowCount = 40, failuresEach = 5, successesEach = 2 } = {}) {
  const ownerships = ["own", "shared", "solution"] as const;
  const flows = times(flowCount, (index) =>
    cloud.addFlow({ name: `Sync ${String(index + 1).padStart(3, "0")}`, ownership: ownerships[index % 3] }),
  );
  const failed = flows.flatMap((flow, flowIndex) => {
    times(successesEach, (index) =>
      flow.addRun({ minutesAgo: 1400 - (index * 900) / successesEach - flowIndex / 100 }),
    );
    return times(failuresEach, (index) => {
      const serial = index * flowCount + flowIndex;
      const minutesAgo = 480 - (serial * 120) / (flowCount * failuresEach);
      return flow.addRun({ minutesAgo, actions: failures.unavailable(serial) });
    });
  });
  return { flows, failed };
}

/** One flow whose newest run failed with "'approverEmail' is required". */
export function failedInvoice(cloud: Cloud) {
  const flow = cloud.addFlow({ name: "Rechnung freigeben" });
  const succeeded = flow.addRun({ minutesAgo: 90 });
  const failed = flow.addRun({ minutesAgo: 20, actions: failures.missingApprover() });
  return { flow, succeeded, failed };
}

export const finance = "5f1e0c9a-7b42-4d6e-8a13-0c2d4e6f8a01";
export const people = "9c3b7d21-e4f5-4a80-b6c7-1d3e5f7a9b02";

/** The default environment, in which all is well, and two others. Each of those has one flow. */
export function threeEnvironments(cloud: Cloud) {
  cloud.environments.set(finance, "Finance").set(people, "People");
  cloud.addFlow({ name: "Newsletter" }).addRun();
  return {
    invoices: cloud.addFlow({ name: "Invoices", environment: finance }),
    leave: cloud.addFlow({ name: "Leave requests", environment: people }),
  };
}
