// Power Apps' list of an environment's connections, in the shape of a public recording.
import { listen, respond } from "../support/http.ts";
import type { Scope } from "../support/scope.ts";

export async function startConnections(scope: Scope) {
  const token = "admin-secret-apps-token";
  const origin = await listen(scope, (request, response) => {
    const isListed = /^\/providers\/Microsoft.PowerApps\/scopes\/admin\/environments\/[^/]+\/connections\?/;
    if (!isListed.test(request.url!)) return respond(response, { status: 404 });
    if (request.headers.authorization !== `Bearer ${token}` || !api.isAdmin) return respond(response, { status: 403 });
    const error = { code: "Unauthorized", message: "Failed to refresh access token for ada@contoso.test" };
    const value = Object.entries(api.connections).map(([name, status]) => ({
      name,
      properties: {
        statuses: [status === "Error" ? { status, target: "token", error } : { status }],
        apiId: "/providers/Microsoft.PowerApps/apis/shared_office365",
        createdBy: { id: api.owners[name] },
        lastModifiedTime: "2026-03-01T08:00:00.5Z",
        expirationTime: "2026-03-01T09:00:00Z",
      },
    }));
    respond(response, { status: 200, body: { value } });
  });
  const api = {
    args: ["--connection-status", "--connections-api", origin],
    env: { FLOWDESK_CONNECTIONS_TOKEN: token },
    connections: {} as Record<string, "Connected" | "Error">,
    /** Entra ids, by the connection's name. */
    owners: {} as Record<string, string>,
    isAdmin: true,
  };
  return api;
}
