import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { Scope } from "../support/scope.ts";

/** A proxy that lets nothing through, and adds each address that it is asked for to `asked`. Returns its URL. */
export async function startDeadEnd(scope: Scope, asked: string[]): Promise<string> {
  const proxy = createServer().listen(0, "127.0.0.1");
  for (const event of ["request", "connect"] as const) {
    proxy.on(event, (request) => {
      asked.push(request.url!);
      request.socket.destroy();
    });
  }
  await once(proxy, "listening");
  scope.after(() => proxy.close().closeAllConnections());
  return `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
}
