import { request } from "node:http";
import { pipeline } from "node:stream";
import { listen } from "../support/http.ts";
import type { Scope } from "../support/scope.ts";

/** The replica's answer never arrives, or both connections are cut while the replica may still be at work. */
export type Loss = "answer" | { cutAfterMs: number };

/** Hands each request to the next replica, dead or alive, and returns its own `/mcp` URL. */
export async function startBalancer(
  scope: Scope,
  replicas: { origin: string }[],
  loses: () => Loss | undefined = () => undefined,
): Promise<string> {
  let turn = 0;
  const origin = await listen(scope, (incoming, response) => {
    const { method, headers, url } = incoming;
    const loss = loses();
    const outgoing = request(replicas[turn++ % replicas.length].origin + url, { method, headers }, (answer) => {
      if (loss) cut();
      else pipeline(answer, response.writeHead(answer.statusCode!, answer.headers), () => {});
    });
    const cut = () => [outgoing, response].forEach((side) => side.destroy());
    if (typeof loss === "object") setTimeout(cut, loss.cutAfterMs);
    incoming.pipe(outgoing.on("error", () => response.destroy()));
  });
  return `${origin}/mcp`;
}
