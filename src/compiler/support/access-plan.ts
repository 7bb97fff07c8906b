import { PLANE } from "../../machine/abi.ts";
import { type AccessFacts, type AccessKind, bytesOf, type Home, type Space } from "../../machine/compiled.ts";
import {
  type Expr,
  element,
  type I32,
  type I64,
  type Integers,
  type IntegerType,
  i32,
  i64,
  integers,
  type Statement,
  typed,
} from "../../wasm/wat.ts";
import type { AccessCode, AccessHooks } from "../hooks.ts";
import type { NodeOf } from "../ir.ts";
import type { KernelContext } from "../lower/context.ts";
import { awaitsChange } from "./current.ts";

/** All that shapes the code of an access. Accesses with one plan share their helper functions. */
export interface AccessPlan {
  kind: AccessKind;
  space: Space;
  /** `Worker.home` names its object, of this kind, whatever the address says. */
  home: Exclude<Home["space"], "global"> | undefined;
  elementBytes: number;
  elements: number;
  /** Per lane. */
  bytes: number;
  signed: boolean;
  operation: AccessFacts["operation"];
  returnsOld: boolean;
  /** As in `AccessFacts`, or 0. */
  blind: number;
  sums: boolean;
  /** It must say when it changes memory, which is how a deadlock is told from progress. */
  countsChanges: boolean;
  /** Its site may take a lease. */
  leases: boolean;
  rowLanes: number;
  fusedMultiplyAdd: boolean;
  /** The checkers' hooks. A generic access has those of all spaces, and is split by `inSpace` before any is called. */
  checks: AccessHooks[];
  checksIn(space: Space): AccessHooks[];
}

export function uncheckedPlan(facts: AccessFacts, signed: boolean, { variant, polling }: KernelContext): AccessPlan {
  const { kind, space, elementBytes, elements, operation } = facts;
  return {
    kind,
    space,
    home: facts.home?.space === "global" ? undefined : facts.home?.space,
    elementBytes,
    elements,
    bytes: bytesOf(facts),
    signed: signed && kind === "load" && elementBytes < 4,
    operation,
    returnsOld: facts.returnsOld === true,
    blind: facts.blind ?? 0,
    sums: facts.sums === true,
    countsChanges: polling.listens && kind !== "load",
    leases: false,
    rowLanes: variant.rowLanes,
    fusedMultiplyAdd: variant.fusedMultiplyAdd,
    checks: [],
    checksIn: () => [],
  };
}

export function planFor({ site, facts, signed }: NodeOf<"access">, context: KernelContext): AccessPlan {
  const checksIn = (space: Space): AccessHooks[] =>
    space === "generic"
      ? (["global", "shared", "local"] as const).flatMap(checksIn)
      : context.hooks.flatMap((hooks) => hooks.access?.(site, facts, space) ?? []);
  const isOneObject = (facts.space === "global" || facts.space === "shared") && facts.home?.space !== "parameter";
  const leases = isOneObject && !context.usesHeap;
  return { ...uncheckedPlan(facts, signed, context), leases, checks: checksIn(facts.space), checksIn };
}

/** The plan for those lanes of an access that are in one space. */
export const inSpace = (plan: AccessPlan, space: Space): AccessPlan => ({
  ...plan,
  space,
  home: (plan.home === "parameter" ? "global" : plan.home) === space ? plan.home : undefined,
  checks: plan.checksIn(space),
});

export function nameOf(helper: string, { checks, checksIn: _, ...plan }: AccessPlan): string {
  const parts = Object.entries(plan).flatMap(([key, value]) => (value === true ? key : value || []));
  return [helper, ...parts, ...checks.map(({ key }) => key)].join(".");
}

/** Whether a checker has this hook, so that its operands are worth computing. */
export const wants = ({ checks }: AccessPlan, hook: keyof AccessHooks): boolean => checks.some((each) => each[hook]);

const PERFORMING_HOOKS = ["tryBroadcast", "tryCopy", "tryRun", "lanes", "interleave"] as const;

/** Whether there can be times at which lanes are moved with no checker's part in it. */
export const mayBeIdle = ({ kind, checks }: AccessPlan): boolean =>
  kind !== "atomic" &&
  checks.every((each) => !each.laneByLane && (each.busy || !PERFORMING_HOOKS.some((hook) => each[hook])));

export function leaveIfBusy(code: AccessCode, region: I64, leaveIf: (condition: I32) => void): void {
  if (!mayBeIdle(code.plan)) return leaveIf(i32.const(1));
  if (code.plan.countsChanges) leaveIf(awaitsChange);
  for (const { busy } of code.plan.checks) if (busy) leaveIf(busy(code, region));
}

type Element = Pick<AccessPlan, "elementBytes" | "signed">;

/** Element `index` of the value at `pointer`, as a register holds it. */
export function loadElement({ elementBytes, signed }: Element, pointer: I64, index: number): Expr<IntegerType> {
  const narrow = elementBytes === 1 ? (signed ? i32.load8_s : i32.load8_u) : signed ? i32.load16_s : i32.load16_u;
  const load = elementBytes === 8 ? i64.load : elementBytes === 4 ? i32.load : narrow;
  return load(pointer, index * elementBytes);
}

export function storeElement(
  { elementBytes }: Element,
  pointer: I64,
  index: number,
  value: Expr<IntegerType>,
): Statement {
  const narrow = { 1: i32.store8, 2: i32.store16 }[elementBytes];
  const offset = index * elementBytes;
  return narrow ? narrow(pointer, typed("i32", value), offset) : integers(value.type).store(pointer, value, offset);
}

export const registerBytes = ({ elementBytes }: Element): number => (elementBytes === 8 ? 8 : 4);
export const registerType = ({ elementBytes }: Element): "i32" | "i64" => (elementBytes === 8 ? "i64" : "i32");
export const planeOffset = (plan: Element, index: number): number => (index * PLANE * registerBytes(plan)) / 4;
export const integersOf = (plan: Element): Integers => integers(registerType(plan));
export const laneOf = (plan: Element, planes: I64, lane: I32): I64 => element(planes, lane, registerBytes(plan));

export const elementIndexes = ({ elements }: AccessPlan): number[] =>
  Array.from({ length: elements }, (_, index) => index);

/** Moves a value between memory at `pointer` and the place in the first plane that is `after` lanes after `lane`. */
export function moveLane(plan: AccessPlan, pointer: I64, lane: I64, after = 0): Statement[] {
  const { load, store } = integersOf(plan);
  const placeOf = (index: number): number => planeOffset(plan, index) + after * registerBytes(plan);
  return elementIndexes(plan).map((index) =>
    plan.kind === "load"
      ? store(lane, loadElement(plan, pointer, index), placeOf(index))
      : storeElement(plan, pointer, index, load(lane, placeOf(index))),
  );
}
