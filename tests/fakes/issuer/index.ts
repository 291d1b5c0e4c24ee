// An OpenID Connect issuer with Entra ID's paths, claims and error codes.
import { createHash, randomUUID } from "node:crypto";
import { text } from "node:stream/consumers";
import { exportJWK, generateKeyPair, SignJWT, type CryptoKey, type JWK, type JWTPayload } from "jose";
import { listen, respond, type Reply } from "../../support/http.ts";
import type { Scope } from "../../support/scope.ts";
import type { Cloud } from "../cloud/index.ts";
import { clientId, clientSecret, tenant } from "./app.ts";
import { Grants } from "./grants.ts";

export { clientId, clientSecret, tenant };

export interface Key {
  privateKey: CryptoKey;
  jwk: JWK;
}

export async function newKey(alg = "RS256", kid: string = randomUUID()): Promise<Key> {
  const { privateKey, publicKey } = await generateKeyPair(alg);
  return { privateKey, jwk: { ...(await exportJWK(publicKey)), kid, use: "sig" } };
}

export function objectId(user: string): string {
  const hex = createHash("sha256").update(user).digest("hex");
  return hex.replace(/^(.{8})(.{4})(.{4})(.{4})(.{12}).*/, "$1-$2-$3-$4-$5");
}

export class Issuer {
  origin = "";
  /** The published keys; the first one signs. */
  keys: Key[] = [];
  keyRequests = 0;
  down = false;
  readonly grants: Grants;

  constructor(cloud?: Cloud) {
    this.grants = new Grants(this, cloud);
  }

  get url(): string {
    return `${this.origin}/${tenant}/v2.0`;
  }

  /** Turns sign-in on. */
  get args(): string[] {
    return ["--oidc-issuer", this.url, "--oidc-audience", clientId];
  }

  /** For `login` and the refreshing of its token. */
  get app() {
    return { args: ["--login-url", this.origin, "--tenant", tenant, "--client-id", clientId] };
  }

  /** Makes the server exchange each caller's token. Put it after the cloud, whose shared token it removes. */
  get onBehalfOf() {
    return {
      args: [...this.args, "--client-id", clientId],
      env: { FLOWDESK_CLIENT_SECRET: clientSecret, FLOWDESK_FLOW_TOKEN: undefined },
    };
  }

  claims(user: string): JWTPayload {
    const now = Math.floor(Date.now() / 1000);
    return {
      iss: this.url,
      aud: clientId,
      iat: now,
      nbf: now,
      exp: now + 3600,
      tid: tenant,
      oid: objectId(user),
      sub: `subject-${user}`,
      preferred_username: `${user}@contoso.example`,
      scp: "access_as_user",
    };
  }

  token(user: string, claims: JWTPayload = {}, key = this.keys[0]): Promise<string> {
    const header = { alg: key.jwk.kty === "EC" ? "ES256" : "RS256", typ: "JWT", kid: key.jwk.kid };
    return new SignJWT({ ...this.claims(user), ...claims }).setProtectedHeader(header).sign(key.privateKey);
  }

  async answer(url: URL, form: URLSearchParams): Promise<Reply> {
    if (this.down) return { status: 503 };
    const base = `${this.origin}/${tenant}`;
    switch (url.origin + url.pathname) {
      case `${this.url}/.well-known/openid-configuration`:
        return {
          status: 200,
          body: {
            issuer: this.url,
            jwks_uri: `${base}/discovery/v2.0/keys`,
            authorization_endpoint: `${base}/oauth2/v2.0/authorize`,
            token_endpoint: `${base}/oauth2/v2.0/token`,
            id_token_signing_alg_values_supported: ["RS256", "ES256"],
          },
        };
      case `${base}/discovery/v2.0/keys`:
        this.keyRequests++;
        return { status: 200, body: { keys: this.keys.map(({ jwk }) => jwk) } };
      case `${base}/oauth2/v2.0/authorize`:
        return this.grants.authorize(url.searchParams);
      case `${base}/oauth2/v2.0/devicecode`:
        return this.grants.deviceCode(form);
      case `${base}/oauth2/v2.0/token`:
        return this.grants.token(form);
      default:
        return { status: 404 };
    }
  }
}

/** With a cloud, the tokens that it grants are good there. */
export async function startIssuer(scope: Scope, cloud?: Cloud): Promise<Issuer> {
  const issuer = new Issuer(cloud);
  issuer.keys = [await newKey()];
  issuer.origin = await listen(scope, async (request, response) => {
    const form = new URLSearchParams(await text(request).catch(() => ""));
    respond(response, await issuer.answer(new URL(request.url!, issuer.origin), form));
  });
  return issuer;
}
