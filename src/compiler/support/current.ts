import { type Callout, LANES, PLANE, Site, Worker } from "../../machine/abi.ts";
import { caller, type FunctionBuilder, type ModuleBuilder } from "../../wasm/builder.ts";
import { global, local } from "../../wasm/expression.ts";
import {
  element,
  type I32,
  type I64,
  i32,
  i32x4,
  i64,
  type Operand,
  type Statement,
  type V128,
  type ValueType,
  v128,
} from "../../wasm/wat.ts";
import type { AccessCode, LaneGroup } from "../hooks.ts";

const worker = global("worker", "i64");

/** Pointers to the records of whatever is running. */
export const CURRENT = {
  worker,
  block: Worker.block.load(worker),
  warp: Worker.warp.load(worker),
  strand: Worker.strand.load(worker),
};

/** Within a lowered function: its frame and its active lanes. */
export const FRAME = local("frame", "i64");
export const MASK = local("mask", "i32");

/** Runs a lowered function, and gives its status. */
export const callFunction = (name: string, frame: I64): I32 => caller(name, ["i64"], "i32")(frame);

export const callOut = <T extends ValueType | undefined = undefined>(
  module: ModuleBuilder,
  { namespace, field, takes, gives }: Callout<T>,
) => module.importFunction(namespace, field, takes, gives);

/** Calls out with a site's index, lanes, a region and an origin. */
export const tellOfLanes = (
  { module, site }: AccessCode,
  callout: Callout,
  { mask, region, origin }: LaneGroup,
): Statement => callOut(module, callout)(Site.index.load(site), mask, i64.toNumber(region), i64.toNumber(origin));

/** Where a lane's access lies, counted from the origin of its warp's. */
export const distanceOf = (lane: I32): I32 => i32.load(element(worker, lane, 4), Worker.offsets.offset);
export const placeOf = (origin: I64, lane: I32): I64 => i64.add(origin, i64.signed(distanceOf(lane)));

export const laneBit = (lane: Operand<"i32">): I32 => i32.shl(1, lane);
export const lastLane = (mask: I32): I32 => i32.sub(31, i32.clz(mask));

export function isOneRun(f: FunctionBuilder, mask: I32, first: I32): I32 {
  const lowered = f.let("i32", i32.shr_u(mask, first));
  return i32.eqz(i32.and(lowered, i32.add(lowered, 1)));
}

/** Folds the four lanes of a vector. */
export function across(f: FunctionBuilder, vector: V128, pick: (a: V128, b: V128) => V128): I32 {
  const pairs = f.let("v128", pick(vector, i32x4.shuffle(vector, vector, [2, 3, 0, 1])));
  return i32x4.extract(pick(pairs, i32x4.shuffle(pairs, pairs, [1, 0, 3, 2])), 0);
}

/** No change to memory has been counted since the engine last looked. */
export const awaitsChange = i32.eq(Worker.changes.load(worker), Worker.changesSeen.load(worker));

/** A loop over a whole warp is written out for so many lanes. */
export const STRETCH = 8;

/** Visits lanes in order, with their words of `Worker.offsets`: one at a time, or in a whole warp several at once. */
export function eachStretch(f: FunctionBuilder, mask: I32, body: (first: I32, distances: I32[]) => void): void {
  const visit = (length: number) => (lane: I32) => {
    const words = f.let("i64", element(worker, lane, 4));
    body(
      lane,
      Array.from({ length }, (_, after) => i32.load(words, Worker.offsets.offset + 4 * after)),
    );
  };
  f.if(
    i32.eq(mask, -1),
    () => f.count(0, LANES, STRETCH, visit(STRETCH)),
    () => f.eachBit(mask, visit(1)),
  );
}

/** The same with each lane's place. */
export function eachPlace(f: FunctionBuilder, mask: I32, origin: I64, body: (lane: I32, place: I64) => void): void {
  eachStretch(f, mask, (first, distances) => {
    for (const [after, distance] of distances.entries())
      body(i32.add(first, after), f.let("i64", i64.add(origin, i64.signed(distance))));
  });
}

export const copyOffsets = (to: I64, offset: number): Statement[] =>
  Array.from({ length: PLANE / 16 }, (_, part) =>
    v128.store(to, v128.load(worker, Worker.offsets.offset + 16 * part), offset + 16 * part),
  );

/** For a uniform access: all lanes are at its origin. */
export function clearOffsets(f: FunctionBuilder): void {
  for (let at = 0; at < PLANE; at += 16) f.emit(v128.store(worker, v128.zero, Worker.offsets.offset + at));
}
