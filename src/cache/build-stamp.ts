import { statSync } from "node:fs";
import { fileURLToPath } from "node:url";

/** Changes with every build and every installation of drywarp. */
export function buildStamp(): string {
  const path = fileURLToPath(import.meta.url);
  return `${path} ${statSync(path).ctimeMs} ${process.version}`;
}
