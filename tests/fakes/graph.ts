// Microsoft Graph's answer about one user, after its reference.
import { randomUUID } from "node:crypto";
import { listen, respond } from "../support/http.ts";
import type { Scope } from "../support/scope.ts";

export async function startGraph(scope: Scope) {
  const token = "secret-graph-token";
  const users = new Map<string, object>();
  const origin = await listen(scope, (request, response) => {
    const refuse = (status: number, code: string) => respond(response, { status, body: { error: { code } } });
    graph.requests++;
    if (request.headers.authorization !== `Bearer ${token}`) return refuse(401, "InvalidAuthenticationToken");
    if (!graph.mayRead) return refuse(403, "Authorization_RequestDenied");
    const user = users.get(/^\/v1\.0\/users\/([^/?]+)/.exec(request.url!)?.[1] ?? "");
    return user ? respond(response, { status: 200, body: user }) : refuse(404, "Request_ResourceNotFound");
  });
  const graph = {
    args: ["--graph-api", origin],
    env: { FLOWDESK_GRAPH_TOKEN: token },
    mayRead: true,
    requests: 0,
    /** Gives their id. `null` is what the basic permission shows of `accountEnabled`. */
    add(displayName: string, accountEnabled: boolean | null = true): string {
      const [id, mail] = [randomUUID(), `${displayName.replace(" ", ".").toLowerCase()}@contoso.test`];
      users.set(id, { id, displayName, mail, userPrincipalName: mail, accountEnabled });
      return id;
    },
  };
  return graph;
}
