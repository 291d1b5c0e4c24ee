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
