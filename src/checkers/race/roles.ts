/** Works out what each access is for: which ones communicate on purpose, and which cannot race at all. */
import { type Dataflow, dataflowOf } from "../../compiler/analysis/dataflow.ts";
import type { KernelView } from "../../compiler/hooks.ts";
import { accessesIn, accessesOf, type BasicBlock, type IrFunction, registersOf } from "../../compiler/ir.ts";
import { type AccessKind, bytesOf, isStrong, mayAlias, mayBeIn } from "../../machine/compiled.ts";
import { markDroppable } from "./droppable.ts";
import { markReplicas } from "./replicas.ts";
import { type Access, pairUpdates, type Roles, sameAddress, spareSharedAccesses } from "./spared.ts";

export function assignRoles(kernel: KernelView): Roles {
  const { functions, sites, polling } = kernel;
  const accesses = functions.flatMap(accessesOf);
  const writesGlobal = accesses.some(({ facts }) => facts.kind !== "load" && mayBeIn(facts, "global"));
  const roles: Roles = {};
  for (const { site, facts } of accesses) {
    const isSafe = facts.space === "local" || facts.constant || (facts.space === "global" && !writesGlobal);
    roles[site] = { checked: !isSafe, strength: facts.scope === "cluster" ? "block" : (facts.scope ?? "plain") };
  }
  allowVolatiles(kernel, accesses, roles);
  for (const fn of functions) markPurposes(fn, roles);
  for (const { site } of polling.reads) roles[site].purpose = "polled";
  if (!kernel.reachesPeers) spareSharedAccesses(functions, sites, roles);
  for (const fn of functions) {
    for (const block of fn.blocks) pairUpdates(block, roles);
    markDroppable(fn, roles);
    markReplicas(fn, roles);
  }
  return roles;
}

/** PTX treats volatile as relaxed. But where nobody polls or locks, it only stands in for a missing sync or atomic. */
function allowVolatiles({ functions, polling, synchronises }: KernelView, accesses: Access[], roles: Roles): void {
  const signalsInShared = synchronises || polling.reads.some(({ facts }) => mayBeIn(facts, "shared"));
  const mayHoldLocks = polling.listens || accesses.some(({ facts }) => facts.kind === "atomic");
  const unguarded = new Set(mayHoldLocks ? [] : functions.flatMap(volatileUpdates));
  for (const access of accesses) {
    const { site, facts } = access;
    const isMeant = (facts.home?.space ?? facts.space) !== "shared" || (signalsInShared && polling.listens);
    if (facts.volatile && isMeant && !unguarded.has(access)) roles[site].strength = "volatile";
  }
}

/** `x += …` is no more atomic for being volatile. Finds the store and the loads of each such update. */
function volatileUpdates(fn: IrFunction): Access[] {
  const volatiles = accessesOf(fn).filter(({ facts }) => facts.volatile);
  const stores = volatiles.filter(({ facts }) => facts.kind === "store");
  return stores.flatMap((store) => {
    const sources = dataflowOf(fn).behind(registersOf(store.inputs.slice(1)));
    const loads = volatiles.filter((load) => sources.has(load.outputs[0]));
    return loads.some((load) => sameAddress(load, store)) ? [...loads, store] : [];
  });
}

/** Each access, with the number of whole barriers that come before it in the code. */
function placedIn(fn: IrFunction): { access: Access; phase: number }[] {
  let phase = 0;
  return fn.blocks.flatMap((block) => {
    const placed = accessesIn([block]).map((access) => ({ access, phase }));
    if (block.terminator.op === "barrier") phase++;
    return placed;
  });
}

function markPurposes(fn: IrFunction, roles: Roles): void {
  const placed = placedIn(fn);
  if (!placed.some(({ access }) => isStrong(access.facts))) return;
  const flow = dataflowOf(fn);
  const atomics = placed.flatMap(({ access, phase }, at) =>
    access.facts.kind === "atomic"
      ? { access, phase, at, operands: flow.behind(registersOf(access.inputs.slice(1, 2))) }
      : [],
  );
  for (const [at, { access, phase }] of placed.entries()) {
    const [value] = access.outputs;
    const role = roles[access.site];
    const decides = flow.deciding().has(value);
    if (value === undefined) continue;
    if (decides && role.strength !== "plain") role.purpose = "decides";
    if (access.facts.scope) continue;
    const later = atomics.filter(
      (atomic) => atomic.at > at && atomic.phase === phase && mayAlias(atomic.access.facts, access.facts),
    );
    const fed = later.filter(
      ({ access: { facts }, operands }) => facts.operation?.[0] === "cas" && operands.has(value),
    );
    if (fed.some((atomic) => isOneAddress(flow, access, atomic.access)))
      Object.assign(role, { purpose: "seeds", strength: "device" });
    else if (role.strength === "plain" && (fed.length > 0 || (decides && later.length > 0))) role.purpose = "guards";
  }
}

function isOneAddress(flow: Dataflow, a: Access, b: Access): boolean {
  const [first, second] = [a, b].map(({ inputs, offset }) => flow.anchor(inputs[0], offset));
  return (
    first.base === second.base &&
    first.offset < second.offset + bytesOf(b.facts) &&
    second.offset < first.offset + bytesOf(a.facts)
  );
}

const overwrites = ({ facts }: Access): boolean => facts.kind === "store" || facts.operation?.[0] === "exch";

/** Whether an atomic's result may tell a thread that the address is now its own, as a lock or the last ticket does. */
export function mayWinAddress(fn: IrFunction): boolean {
  const placed = placedIn(fn);
  return placed.some(({ access: atomic, phase }, at) => {
    if (!atomic.facts.returnsOld) return false;
    const later = placed.slice(at).filter((each) => atomic.facts.space !== "shared" || each.phase === phase);
    return later.some(
      ({ access }) => overwrites(access) && access !== atomic && isOneAddress(dataflowOf(fn), access, atomic),
    );
  });
}

/** Shared counters order nothing if no thread decides by them, and no fence can come before a change to them. */
export function maySignalInShared({ functions, sites }: KernelView, roles: Roles): boolean {
  const fenced = new Set(functions[0].blocks.filter(({ nodes }) => nodes.some(({ op }) => op === "fence")));
  for (const { successors } of fenced) for (const successor of successors) fenced.add(successor);
  const mayFollowFence = (block: BasicBlock): boolean =>
    functions.length > 1 ? sites.some(({ fence }) => fence) : fenced.has(block);
  return functions.some((fn) =>
    fn.blocks.some((block) =>
      accessesIn([block]).some(({ site, facts }) => {
        if (!isStrong(facts) || !mayBeIn(facts, "shared")) return false;
        if (facts.volatile || facts.acquires || facts.releases || roles[site].purpose) return true;
        return facts.kind !== "load" && mayFollowFence(block);
      }),
    ),
  );
}

/** Whether plain and strong loads may meet at an address that a plain store can reach too. */
export function mixesReads({ functions }: KernelView, roles: Roles): boolean {
  const checked = functions.flatMap(accessesOf).filter(({ site }) => roles[site].checked);
  const isPlain = ({ site }: Access): boolean => roles[site].strength === "plain";
  const meetsPlain = (access: Access, kind: AccessKind): boolean =>
    checked.some((other) => other.facts.kind === kind && isPlain(other) && mayAlias(access.facts, other.facts));
  return checked.some(
    (each) => each.facts.kind === "load" && !isPlain(each) && meetsPlain(each, "load") && meetsPlain(each, "store"),
  );
}

export const readsStronglyOnlyToPoll = ({ functions }: KernelView, roles: Roles): boolean =>
  functions
    .flatMap(accessesOf)
    .filter(({ site, facts }) => facts.kind === "load" && mayBeIn(facts, "global") && roles[site].strength !== "plain")
    .every(({ site }) => roles[site].purpose === "polled");
