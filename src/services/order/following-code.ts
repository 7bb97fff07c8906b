/** Decides how a kernel's order is followed. */
import { dataflowOf } from "../../compiler/analysis/dataflow.ts";
import type { KernelView } from "../../compiler/hooks.ts";
import { hasNamedBarrier, type IrFunction, type Source } from "../../compiler/ir.ts";
import { isStrongInGlobal, mayReadFlag, type SiteFacts } from "../../machine/compiled.ts";
import type { Following } from "./following.ts";
import { maySwapLock } from "./locks.ts";

const FOLLOWED = new WeakSet<KernelView>();
const ANNOUNCED = new WeakSet<KernelView>();
const NEEDS_PRESENT = new WeakMap<KernelView, boolean>();

/** For a checker's instrumenter: follows the strong accesses of a kernel that has no fence. */
export const followOrder = (kernel: KernelView): void => void FOLLOWED.add(kernel);

/** For the instrumenter of a checker whose code announces strong accesses. Without one, flags order nothing. */
export const announceFlags = (kernel: KernelView): void => void ANNOUNCED.add(kernel);

/** Whether the order will be known in full. To be asked once all instrumenters have run. */
export const isOrderWhole = (kernel: KernelView): boolean =>
  ANNOUNCED.has(kernel) || !kernel.sites.some(({ access }) => access && mayReadFlag(access));

function isConstant(fn: IrFunction, source: Source, word: number): boolean {
  const { base, offset } = dataflowOf(fn).anchor(source, 0);
  return base === "" && (offset | 0) === word;
}

/** Whether some lanes of a warp may sync without the others. */
export const hasPartialSyncs = ({ functions, sites }: KernelView): boolean =>
  functions.some((fn) =>
    fn.blocks.some(
      ({ terminator }) =>
        terminator.op === "meet" &&
        sites[terminator.site].meeting?.ordersMemory &&
        !isConstant(fn, terminator.inputs[0], -1),
    ),
  );

const needsCallOut = ({ access, async, barrier, service }: SiteFacts): boolean =>
  service?.modifiers[0] === "runtime" ||
  Boolean(async || barrier?.mode.startsWith("cluster") || (access?.elementBytes === 4 && maySwapLock(access)));

/** A journal holds too little for these: locks are judged as they are freed, and the rest order threads by other means. */
function needsPresent(kernel: KernelView): boolean {
  const { functions, sites, reachesPeers } = kernel;
  const needs =
    NEEDS_PRESENT.get(kernel) ??
    (reachesPeers || sites.some(needsCallOut) || functions.some(hasNamedBarrier) || hasPartialSyncs(kernel));
  NEEDS_PRESENT.set(kernel, needs);
  return needs;
}

export function followingFor(kernel: KernelView): Following | undefined {
  if (!kernel.synchronises && !FOLLOWED.has(kernel)) return undefined;
  return needsPresent(kernel) ? "live" : "journal";
}

/** Order that is followed live is known to one thread alone, which is enough while it stays inside each block or cluster. */
export const needsOneThread = (kernel: KernelView): boolean =>
  followingFor(kernel) === "live" && kernel.sites.some(({ access }) => access && isStrongInGlobal(access));

export const isSequenced = (kernel: KernelView): boolean => followingFor(kernel) === "journal" && ANNOUNCED.has(kernel);
