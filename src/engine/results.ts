/** Joins what the workers of one launch bring back. */

import type { Death } from "./api.ts";
import type { Incident } from "./incidents.ts";
import { mergeIncident } from "./incidents.ts";
import type { JobResult, Output } from "./job.ts";
import { joinWaiters } from "./waiters.ts";

/** That of the earliest block, so that it does not depend on which worker ran which. */
export function deathOf(results: JobResult[]): Death | undefined {
  let first: JobResult["death"];
  for (const { death } of results) if (death && (!first || death.block < first.block)) first = death;
  return first?.cause;
}

/** When the whole launch is stuck, each worker says so of its own blocks. */
function withOneStandstill(incidents: Incident[]): Incident[] {
  const isPart = (each: Incident): each is Incident<"deadlock"> =>
    each.detail.kind === "deadlock" && each.detail.unstarted !== undefined;
  const parts = incidents.filter(isPart).sort((a, b) => a.first.block - b.first.block);
  if (parts.length < 2) return incidents;
  parts[0].detail.waiters = joinWaiters(parts.flatMap(({ detail }) => detail.waiters));
  return [...incidents.filter((each) => !isPart(each)), parts[0]];
}

export function broughtFor(plugin: string, results: JobResult[]): unknown[] {
  const all: unknown[] = [];
  for (const { brought } of results) if (brought[plugin] !== undefined) all.push(brought[plugin]);
  return all;
}

export function incidentsOf(results: JobResult[]): Incident[] {
  if (results.every(({ incidents }) => incidents.length === 0)) return [];
  const merged = new Map<string, Incident>();
  for (const incident of withOneStandstill(results.flatMap(({ incidents }) => incidents)))
    mergeIncident(merged, incident);
  const all = [...merged.values()];
  const hangs = all.filter((incident): incident is Incident<"hang"> => incident.detail.kind === "hang");
  if (hangs.length < 2) return all;
  // Each worker says where the time ran out for it. One that was getting nowhere speaks for all.
  hangs.sort((a, b) => Number(a.detail.advancing) - Number(b.detail.advancing) || a.first.block - b.first.block);
  return [...all.filter(({ detail }) => detail.kind !== "hang"), hangs[0]];
}

/** For one launch. An H100 printed 1,728 of a million; the finding counts every failure. */
export const MOST_ASSERTION_MESSAGES = 2048;

/** In the order of the blocks. */
export function printedTo(wanted: Output["stream"], printed: Output[]): Buffer | undefined {
  if (printed.length === 0) return undefined;
  const parts = printed.filter(({ stream }) => stream === wanted).sort((a, b) => a.block - b.block);
  if (wanted === "errors") parts.splice(MOST_ASSERTION_MESSAGES);
  return parts.length > 0 ? Buffer.concat(parts.map(({ bytes }) => bytes)) : undefined;
}
