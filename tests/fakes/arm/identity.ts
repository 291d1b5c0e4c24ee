import { listen, respond, type Reply } from "../../support/http.ts";
import type { Scope } from "../../support/scope.ts";
import type { Arm } from "./index.ts";

/** The endpoint through which App Service and Container Apps hand out a managed identity's tokens. */
export async function startManagedIdentity(scope: Scope, arm: Pick<Arm, "resource" | "users">) {
  const [secret, requests] = ["secret-identity-header", [] as URLSearchParams[]];
  const origin = await listen(scope, (request, response) => {
    const query = new URL(request.url!, origin).searchParams;
    requests.push(query);
    if (identity.troubles.length) return respond(response, identity.troubles.shift()!);
    const resource = query.get("resource");
    const isValid = query.get("api-version") === "2019-08-01" && resource && arm.resource.startsWith(resource);
    if (!isValid || request.headers["x-identity-header"] !== secret) {
      return respond(response, { status: 400, body: { statusCode: 400, message: "Unable to load the identity." } });
    }
    const access_token = `secret-managed-token-${requests.length}`;
    arm.users.set(access_token, "managed");
    const expires_on = String(Math.floor(Date.now() / 1000) + identity.lifetime);
    respond(response, { status: 200, body: { access_token, expires_on, resource, token_type: "Bearer" } });
  });
  const env = {
    FLOWDESK_ARM_TOKEN: undefined,
    FLOWDESK_DATAVERSE_TOKEN: undefined,
    IDENTITY_ENDPOINT: `${origin}/msi/token`,
    IDENTITY_HEADER: secret,
  };
  /** `troubles` are the answers to the next requests, and `lifetime` is in seconds. */
  const identity = { args: [], env, requests, troubles: [] as Reply[], lifetime: 86_400 };
  return identity;
}
