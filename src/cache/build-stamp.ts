import { statSync } from "node:fs";
import { fileURLToPath } from "node:url";

let stamp: string | undefined;

/** Changes with every build and every installation of drywarp. */
export function buildStamp(): string {
  if (stamp) return stamp;
  const path = fileURLToPath(import.meta.url);
  stamp = `${path} ${statSync(path).ctimeMs} ${process.version}`;
  return stamp;
}
