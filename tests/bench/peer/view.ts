import { App } from "@modelcontextprotocol/ext-apps";

const app = new App({ name: "peer", version: "1" });
const time = new Intl.DateTimeFormat("en-GB", { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });

app.ontoolresult = ({ structuredContent }) => {
  const body = document.createElement("tbody");
  for (const run of (structuredContent as { runs: Record<string, string>[] }).runs) {
    const row = body.insertRow();
    for (const text of [run.status, run.flow, run.error ?? "", time.format(Date.parse(run.started))])
      row.insertCell().textContent = text;
    if (run.status !== "Failed") continue;
    const onclick = () => app.callServerTool({ name: "resubmit_flow_run", arguments: { runId: run.id } });
    row.insertCell().append(Object.assign(document.createElement("button"), { textContent: "Run again", onclick }));
  }
  document.querySelector("table")!.replaceChildren(body);
};
void app.connect();
