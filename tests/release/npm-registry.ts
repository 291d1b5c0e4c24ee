import { readFileSync } from "node:fs";
import { listen, respond } from "../support/http.ts";
import type { Scope } from "../support/scope.ts";
import { run } from "./files.ts";

/** A registry on loopback that holds one package. Returns the variables that point npm at it. */
export async function startNpmRegistry(scope: Scope, tarball: string): Promise<Record<string, string>> {
  const manifest = JSON.parse((await run("tar", ["-xOf", tarball, "package/package.json"])).stdout);
  const origin = await listen(scope, (request, response) => {
    const { name, version } = manifest;
    const path = decodeURIComponent(request.url!);
    if (path === "/package.tgz") return response.end(readFileSync(tarball));
    const versions = { [version]: { ...manifest, dist: { tarball: `${origin}/package.tgz` } } };
    respond(response, path === `/${name}` ? { status: 200, body: { name, versions } } : { status: 404 });
  });
  return { npm_config_registry: origin, npm_config_offline: "false", npm_config_noproxy: "127.0.0.1" };
}
