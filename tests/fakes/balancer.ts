import { request } from "node:http";
import { pipeline } from "node:stream";
import { listen } from "../support/http.ts";
import type { Scope } from "../support/scope.ts";

/** Hands each request to the next replica, dead or alive, and returns its own `/mcp` URL. */
export async function startBalancer(scope: Scope, replicas: { origin: string }[]): Promise<string> {
  let turn = 0;
  const origin = await listen(scope, (incoming, response) => {
    const { method, headers, url } = incoming;
    const outgoing = request(replicas[turn++ % replicas.length].origin + url, { method, headers }, (answer) =>
      pipeline(answer, response.writeHead(answer.statusCode!, answer.headers), () => {}),
    );
    incoming.pipe(outgoing.on("error", () => response.destroy()));
  });
  return `${origin}/mcp`;
}
