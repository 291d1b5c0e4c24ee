import { once } from "node:events";
import { connect, createServer, type AddressInfo, type Socket } from "node:net";
import type { Scope } from "../support/scope.ts";

/** The network between a server and its PostgreSQL, on which connections can go silent without being closed. */
export async function startLine(scope: Scope, databaseUrl: string) {
  const url = new URL(databaseUrl);
  const target = { host: url.hostname, port: Number(url.port) };
  const sockets: Socket[] = [];
  const relay = createServer((client) => {
    const database = connect(target);
    let isSilent = false;
    client.on("data", (data) => {
      isSilent ||= line.goesSilent(data);
      if (!isSilent) database.write(data);
    });
    database.on("data", (data) => isSilent || client.write(data));
    client.on("close", () => isSilent || database.destroy());
    database.on("close", () => isSilent || client.destroy());
    for (const socket of [client, database]) sockets.push(socket.setNoDelay().on("error", () => {}));
  }).listen(0, "127.0.0.1");
  await once(relay, "listening");
  scope.after(() => {
    relay.close();
    for (const socket of sockets) socket.destroy();
  });

  url.port = String((relay.address() as AddressInfo).port);
  const line = {
    args: ["--database", url.href],
    /** Decides for each thing that the server sends. A connection that has gone silent stays so. */
    goesSilent: (() => false) as (data: Buffer) => boolean,
  };
  return line;
}
