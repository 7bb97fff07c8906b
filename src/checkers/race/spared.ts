/** Finds the accesses whose checks can be left out without losing a race. */
import {
  accessesIn,
  accessesOf,
  type BasicBlock,
  type IrFunction,
  type NodeOf,
  registerOf,
} from "../../compiler/ir.ts";
import { type AccessFacts, bytesOf, mayAlias, mayBeIn, type SiteFacts } from "../../machine/compiled.ts";
import { mayLockOrUnlock } from "../../services/order/locks.ts";
import type { RaceFacts } from "./facts.ts";

export type Access = NodeOf<"access">;
export type Roles = RaceFacts["roles"];

const baseOf = ({ inputs: [base] }: Access): number | bigint => ("register" in base ? base.register : base.constant);
export const sameAddress = (a: Access, b: Access): boolean => a.offset === b.offset && baseOf(a) === baseOf(b);

/** Two loads never race, nor do two atomics of one block. */
const mayConflict = (a: AccessFacts, b: AccessFacts): boolean => a.kind !== b.kind && mayAlias(a, b);

/** A lock's cells tell what it orders. */
const maySpare = (facts: AccessFacts): boolean =>
  facts.space === "shared" && (facts.kind === "load" || !(mayLockOrUnlock(facts) || facts.mbarrier));

/** The kernel's accesses to shared memory, block by block, with all those that no barrier need separate from them. */
export function sharedCompany(
  [kernel, ...callees]: IrFunction[],
  sites: SiteFacts[],
): { accesses: Access[]; concurrent: Access[] }[] {
  const intervals = barrierIntervals(kernel, sites);
  const inShared = (accesses: Access[]): Access[] => accesses.filter(({ facts }) => mayBeIn(facts, "shared"));
  const placed = kernel.blocks
    .map((block) => ({ accesses: inShared(accessesIn([block])), during: intervals[block.index] }))
    .filter(({ accesses }) => accesses.length > 0);
  const called = inShared(callees.flatMap(accessesOf));
  if (called.some(({ facts }) => facts.kind !== "load")) return [];
  return placed.map(({ accesses, during }) => ({
    accesses,
    concurrent: [...called, ...placed.flatMap((other) => (other.during & during ? other.accesses : []))],
  }));
}

/** A shared access needs no race check if a barrier lies on every path between it and each that it conflicts with. */
export function spareSharedAccesses(functions: IrFunction[], sites: SiteFacts[], roles: Roles): void {
  for (const { accesses, concurrent } of sharedCompany(functions, sites)) {
    for (const { site, facts } of accesses)
      if (maySpare(facts) && !concurrent.some((other) => mayConflict(facts, other.facts))) roles[site].checked = false;
  }
}

/** For each block, a bit for each whole-block barrier (and the entry) that may be the last before it. */
function barrierIntervals({ blocks }: IrFunction, sites: SiteFacts[]): bigint[] {
  const intervals = blocks.map(({ index }) => BigInt(index === 0));
  let bit = 1n;
  const started = blocks.map(({ terminator }) => {
    if (terminator.op !== "barrier" || sites[terminator.site].barrier?.mode === "arrive") return undefined;
    const threads = terminator.inputs[1];
    if (!("constant" in threads) || threads.constant !== 0n) return undefined;
    bit <<= 1n;
    return bit;
  });
  for (let changed = true; changed; ) {
    changed = false;
    for (const { index, successors } of blocks) {
      for (const successor of successors) {
        const merged = intervals[successor.index] | (started[index] ?? intervals[index]);
        changed ||= merged !== intervals[successor.index];
        intervals[successor.index] = merged;
      }
    }
  }
  return intervals;
}

/** In `x[i] += …`, whatever races with the load races with the store too, so the store's check is enough. */
export function pairUpdates({ nodes }: BasicBlock, roles: Roles): void {
  let loads: Access[] = [];
  for (const node of nodes) {
    if (node.op === "fence" || (node.op === "access" && roles[node.site].strength !== "plain")) loads = [];
    else if (node.op === "access" && node.facts.kind === "load") loads.push(...(node.facts.cached ? [] : [node]));
    else if (node.op === "access") {
      for (const load of loads.filter(
        (each) => bytesOf(each.facts) === bytesOf(node.facts) && sameAddress(each, node),
      )) {
        roles[load.site].checked = false;
        roles[node.site].updates = true;
      }
    }
    loads = loads.filter(({ inputs }) => !node.outputs.includes(registerOf(inputs[0]) ?? -1));
  }
}
