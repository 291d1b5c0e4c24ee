// Dataverse's Web API for flows and their runs, after Microsoft's entity reference. No recorded answer was found.
import { randomUUID } from "node:crypto";
import type { Json } from "../support/data.ts";
import { listen, respond, type Reply } from "../support/http.ts";
import type { Scope } from "../support/scope.ts";

const formatted = "@OData.Community.Display.V1.FormattedValue";
const tables: Record<string, { privilege: string; pageSize: number; columns: string }> = {
  workflows: {
    privilege: "prvReadWorkflow",
    pageSize: 5000,
    columns: "workflowid name category statecode clientdata resourceid modifiedon _ownerid_value _modifiedby_value",
  },
  flowruns: {
    privilege: "prvReadflowrun",
    pageSize: 500,
    columns: "flowrunid name status starttime endtime duration errorcode errormessage workflowid _workflow_value",
  },
  flowevents: { privilege: "prvReadflowevent", pageSize: 5000, columns: "eventtype eventcode createdon" },
  flowsessions: {
    privilege: "prvReadflowsession",
    pageSize: 5000,
    columns: "flowsessionid statuscode startedon completedon errorcode errormessage _regardingobjectid_value",
  },
};
const comparisons: Record<string, (own: Json, given: Json) => boolean> = {
  eq: (own, given) => own === given,
  ge: (own, given) => own !== null && own >= given,
  lt: (own, given) => own !== null && own < given,
};

/** Its times have whole seconds. */
export const timeAgo = (minutes: number) => new Date(Date.now() - minutes * 60_000).toISOString().replace(/\.\d+/, "");
const refusal = (status: number, code: string, message: string) => ({ status, body: { error: { code, message } } });

function condition(clause: string, columns: string[]): (row: Json) => boolean {
  const [, column, operator, text] = /^(\w+) (\w+) (.+)$/.exec(clause) ?? [];
  if (!columns.includes(column) || !comparisons[operator]) throw new Error(`Bad filter: ${clause}`);
  const given = /^\d+$/.test(text) ? Number(text) : text.replace(/^'(.*)'$/, "$1");
  return (row) => comparisons[operator](row[column], given);
}

export class Dataverse {
  origin = "";
  readonly token = "secret-dataverse-token";
  readonly users = new Map([[this.token, "application"]]);
  readonly rows: Record<string, Json[]> = { workflows: [], flowruns: [], flowevents: [], flowsessions: [] };
  readonly lacking = new Set<string>();
  /** By user: the only flows whose runs their privilege reaches. */
  readonly ownFlows = new Map<string, string[]>();
  readonly requests: URL[] = [];
  /** Takes the place of every answer. */
  fault?: Reply;

  get resource(): string {
    return this.origin;
  }

  get args(): string[] {
    return ["--source", "dataverse", "--dataverse-url", this.origin];
  }

  get env(): Record<string, string> {
    return { FLOWDESK_DATAVERSE_TOKEN: this.token };
  }

  addFlow(name: string, { definition = {}, ...more }: Json = {}): Json {
    const owner = {
      _ownerid_value: "6a0c1f52-77d3-4b1e-9a40-3e5d8c2b7f10",
      [`_ownerid_value${formatted}`]: "Ada Berg",
    };
    const clientdata = JSON.stringify({ properties: { definition, connectionReferences: {} } });
    const row = { workflowid: randomUUID(), name, category: 5, statecode: 1, modifiedon: timeAgo(50_000), clientdata };
    this.rows.workflows.push(Object.assign(row, owner, more));
    return row;
  }

  addRun(flow: Json, minutesAgo: number, more: Json = {}): Json {
    const name = `08584${String(this.rows.flowruns.length).padStart(24, "0")}CU07`;
    const [starttime, { workflowid }] = [timeAgo(minutesAgo), flow];
    const row = {
      name,
      status: "Succeeded",
      starttime,
      endtime: starttime,
      workflowid,
      _workflow_value: workflowid,
      ...more,
    };
    const duration = {
      enumerable: true,
      get: () => row.endtime && Date.parse(row.endtime) - Date.parse(row.starttime),
    };
    this.rows.flowruns.push(Object.defineProperty(row, "duration", duration));
    return row;
  }

  addFailure(flow: Json, minutesAgo: number, errormessage = "The ERP system is down."): Json {
    return this.addRun(flow, minutesAgo, { status: "Failed", errorcode: "ServiceUnavailable", errormessage });
  }

  answer(url: URL, token: string, prefer: string): Reply {
    const [, set, id, operation] = /^\/api\/data\/v9\.2\/(\w+)(?:\(([^)]*)\))?(\/.*)?$/.exec(url.pathname) ?? [];
    const user = this.users.get(token);
    if (!user) return { status: 401 };
    if (set === "WhoAmI") return { status: 200, body: { UserId: randomUUID() } };
    if (operation?.includes("RetrieveUserPrivilegeByPrivilegeName")) {
      return { status: 200, body: { RolePrivileges: [{ Depth: this.ownFlows.has(user) ? "Basic" : "Global" }] } };
    }
    if (!tables[set]) return refusal(404, "0x80060888", `Resource not found for the segment '${set}'.`);
    const { privilege, pageSize } = tables[set];
    if (this.lacking.has(privilege)) {
      const principal = `Principal user (Id=${randomUUID()}, type=8, roleCount=1, privilegeCount=400${", more".repeat(50)})`;
      return refusal(403, "0x80040220", `${principal} is missing ${privilege} privilege on OTC=10100.`);
    }
    const [columns, wanted] = [tables[set].columns.split(" "), url.searchParams.get("$select")!.split(",")];
    if (wanted.some((column) => !columns.includes(column))) return refusal(400, "0x80060888", "No such property.");
    const keys = prefer.includes("include-annotations") ? wanted.flatMap((key) => [key, key + formatted]) : wanted;
    const shown = (row: Json) =>
      Object.fromEntries(keys.map((key) => [key, row[key] ?? (key.includes("@") ? undefined : null)]));
    if (id) {
      const row = this.rows[set].find(({ workflowid }) => workflowid === id);
      return row ? { status: 200, body: shown(row) } : refusal(404, "0x80040217", "Entity does not exist.");
    }

    const own = set === "flowruns" ? this.ownFlows.get(user) : undefined;
    const rows = this.#select(set, url).filter((row) => own?.includes(row.workflowid) ?? true);
    const start = Number(url.searchParams.get("$skiptoken") ?? 0);
    const end = start + Math.min(pageSize, Number(/maxpagesize=(\d+)/.exec(prefer)?.[1] ?? pageSize));
    const next = new URL(url);
    next.searchParams.set("$skiptoken", String(end));
    const link = end < rows.length ? next.href : undefined;
    return { status: 200, body: { value: rows.slice(start, end).map(shown), "@odata.nextLink": link } };
  }

  #select(set: string, url: URL): Json[] {
    const alternatives = url.searchParams.get("$filter")!.split(" or ");
    const conditions = alternatives.map((all) =>
      all.split(" and ").map((it) => condition(it, tables[set].columns.split(" "))),
    );
    const rows = this.rows[set].filter((row) => conditions.some((all) => all.every((holds) => holds(row))));
    const key = url.searchParams.get("$orderby")?.replace(/ desc$/, "");
    return key ? rows.sort((a, b) => (a[key] < b[key] ? 1 : a[key] > b[key] ? -1 : 0)) : rows;
  }
}

export async function startDataverse(scope: Scope): Promise<Dataverse> {
  const dataverse = new Dataverse();
  dataverse.origin = await listen(scope, (request, response) => {
    const [url, { authorization = "", prefer = "" }] = [new URL(request.url!, dataverse.origin), request.headers];
    dataverse.requests.push(url);
    respond(response, dataverse.fault ?? dataverse.answer(url, authorization.replace("Bearer ", ""), String(prefer)));
  });
  return dataverse;
}
