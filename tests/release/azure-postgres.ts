import { chownSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { sql, startPostgres } from "../fakes/postgres.ts";
import type { Scope } from "../support/scope.ts";
import { eventually } from "../support/wait.ts";
import { run } from "./files.ts";

/** PostgreSQL as the template's is set up: the user flowdesk is no superuser, and needs TLS and its password. */
export async function startAzurePostgres(scope: Scope, password: string) {
  const admin = await startPostgres(scope);
  const data = await sql(admin, "SHOW data_directory");
  const certificate = `req -x509 -newkey rsa:2048 -nodes -keyout server.key -out server.crt -subj /CN=localhost
    -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE`;
  await run("openssl", certificate.split(/\s+/), { cwd: data });
  chownSync(join(data, "server.key"), statSync(data).uid, statSync(data).gid);
  const access = "host all postgres 127.0.0.1/32 trust\nhostssl flowdesk flowdesk 127.0.0.1/32 scram-sha-256\n";
  writeFileSync(join(data, "pg_hba.conf"), access);

  await sql(admin, `CREATE ROLE flowdesk LOGIN PASSWORD $password$${password}$password$`);
  await sql(admin, "CREATE DATABASE flowdesk OWNER flowdesk");
  await sql(admin, "ALTER SYSTEM SET ssl = on");
  await sql(admin, "SELECT pg_reload_conf()");
  await eventually(() => sql(`${admin}?sslmode=require`, "SELECT 1"));
  return { host: `localhost:${new URL(admin).port}`, env: { PGSSLROOTCERT: join(data, "server.crt") } };
}
