import { createHash, randomUUID } from "node:crypto";
import { createLocalJWKSet, jwtVerify } from "jose";
import type { Reply } from "../../support/http.ts";
import type { Cloud } from "../cloud/index.ts";
import { clientId, clientSecret, federatedToken } from "./app.ts";
import type { Issuer } from "./index.ts";

export function entraError(error: string, code: number, description: string, more: object = {}): Reply {
  const error_description = `AADSTS${code}: ${description}\r\nTrace ID: ${randomUUID()}`;
  return { status: 400, body: { error, error_description, error_codes: [code], ...more } };
}

/** The ways to a token for the cloud. Whoever signs in interactively is `owner`. */
export class Grants {
  /** Seconds for which a granted token is good. */
  lifetime = 3600;
  /** What the person does with the device code. */
  device: "pending" | "approved" | "declined" = "pending";
  readonly userCode = "FQK7HW3D2";
  /** Answers in place of a token or a device code, by user. */
  readonly refusals = new Map<string, Reply>();
  /** The answers to the next requests for a token, whoever asks. */
  readonly troubles: Reply[] = [];
  /** Callers' tokens are turned down, as they are once they have expired. */
  assertionsExpired = false;
  /** The `grant_type` of each request for a token. */
  readonly requested: string[] = [];
  /** Every access and refresh token granted. */
  readonly secrets: string[] = [];
  readonly #requests = new Map<string, URLSearchParams>();
  /** Whose each refresh token is. */
  readonly #refreshes = new Map<string, string>();
  readonly #issuer: Issuer;
  readonly #cloud?: Cloud;

  constructor(issuer: Issuer, cloud?: Cloud) {
    this.#issuer = issuer;
    this.#cloud = cloud;
  }

  authorize(query: URLSearchParams): Reply {
    const valid = query.get("client_id") === clientId && query.get("response_type") === "code";
    if (!valid || query.get("code_challenge_method") !== "S256")
      return entraError("invalid_request", 9002325, "Use PKCE.");
    const refusal = this.refusalOfTarget(query.get("resource"), query.get("scope") ?? "");
    if (refusal) return refusal;
    const location = new URL(query.get("redirect_uri")!);
    location.searchParams.set("code", this.#remember(query));
    location.searchParams.set("state", query.get("state")!);
    return { status: 302, headers: { location: location.href } };
  }

  /** An MCP client names the server as `resource`, which must be the scope's own Application ID URI. */
  refusalOfTarget(resource: string | null, scope: string): Reply | undefined {
    if (!resource || scope.startsWith(`${resource}/`)) return;
    return entraError("invalid_target", 9010010, "The resource does not match the scopes.");
  }

  deviceCode(form: URLSearchParams): Reply {
    const body = {
      device_code: this.#remember(form),
      user_code: this.userCode,
      verification_uri: `${this.#issuer.origin}/devicelogin`,
      expires_in: 900,
      interval: 1,
    };
    return this.refusals.get("owner") ?? { status: 200, body };
  }

  async token(form: URLSearchParams): Promise<Reply> {
    const grant = form.get("grant_type") ?? "";
    this.requested.push(grant);
    if (this.troubles.length) return this.troubles.shift()!;
    if (form.get("client_id") !== clientId) return entraError("unauthorized_client", 700016, "Unknown application.");
    if (grant === "urn:ietf:params:oauth:grant-type:jwt-bearer") return this.#onBehalfOf(form);
    if (grant === "client_credentials") {
      const isProven = form.get("client_secret") === clientSecret || form.get("client_assertion") === federatedToken;
      return isProven ? this.#grant("app", form) : entraError("invalid_client", 7000215, "Invalid client secret.");
    }

    const secret = form.get("code") ?? form.get("device_code") ?? form.get("refresh_token") ?? "";
    const request = this.#requests.get(secret);
    if (!request) return entraError("invalid_grant", 70000, "The grant is unknown or was used before.");
    if (grant === "authorization_code") {
      const challenge = createHash("sha256")
        .update(form.get("code_verifier") ?? "")
        .digest("base64url");
      if (challenge !== request.get("code_challenge") || form.get("redirect_uri") !== request.get("redirect_uri")) {
        return entraError("invalid_grant", 501481, "The verifier or the redirect URI does not match.");
      }
    } else if (grant === "urn:ietf:params:oauth:grant-type:device_code") {
      if (this.device === "pending") return entraError("authorization_pending", 70016, "Not signed in yet.");
      if (this.device === "declined") return entraError("authorization_declined", 70000, "The user declined.");
    } else if (grant !== "refresh_token") {
      return entraError("unsupported_grant_type", 70003, "The grant type is not supported.");
    }
    // Single use, so that a client which forgets to keep the next refresh token is found out.
    this.#requests.delete(secret);
    return this.#grant(this.#refreshes.get(secret) ?? "owner", request);
  }

  async #onBehalfOf(form: URLSearchParams): Promise<Reply> {
    if (form.get("client_secret") !== clientSecret)
      return entraError("invalid_client", 7000215, "Invalid client secret.");
    if (form.get("requested_token_use") !== "on_behalf_of")
      return entraError("invalid_request", 900144, "No token use.");
    const keys = createLocalJWKSet({ keys: this.#issuer.keys.map(({ jwk }) => jwk) });
    const verified = await jwtVerify(form.get("assertion") ?? "", keys, { audience: clientId }).catch(() => undefined);
    if (this.assertionsExpired) return entraError("invalid_grant", 500133, "The assertion has expired.");
    if (!verified) return entraError("invalid_grant", 50013, "The assertion is not valid.");
    return this.#grant(String(verified.payload.preferred_username).split("@")[0], form);
  }

  #grant(user: string, request: URLSearchParams): Reply {
    const scope = request.get("scope") ?? "";
    const resource = this.#cloud?.resource ?? "https://service.flow.microsoft.com/";
    if (!scope.includes(resource)) return entraError("invalid_scope", 70011, "Bad scope.");
    const refusal = this.refusals.get(user);
    if (refusal) return refusal;
    const access_token = `flow-token-of-${user}-${randomUUID()}`;
    const refresh_token = scope.includes("offline_access") ? this.#remember(request) : undefined;
    if (refresh_token) this.#refreshes.set(refresh_token, user);
    this.secrets.push(access_token, ...(refresh_token ? [refresh_token] : []));
    this.#cloud?.users.set(access_token, user);
    return {
      status: 200,
      body: { token_type: "Bearer", scope, expires_in: this.lifetime, access_token, refresh_token },
    };
  }

  #remember(request: URLSearchParams): string {
    const secret = randomUUID();
    this.#requests.set(secret, request);
    return secret;
  }
}
