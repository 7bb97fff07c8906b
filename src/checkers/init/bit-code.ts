/** The generated code that keeps `RegionBits.setBits`. */

import type { Run } from "../../compiler/hooks.ts";
import { CURRENT, STRETCH } from "../../compiler/support/current.ts";
import { Block, LANES, LOCAL_PADDING, Region, Warp, Worker } from "../../machine/abi.ts";
import type { Callable, FunctionBuilder, ModuleBuilder } from "../../wasm/builder.ts";
import { isConstant } from "../../wasm/expression.ts";
import { atomic, drop, element, type I32, type I64, i32, i32x4, i64, v128 } from "../../wasm/wat.ts";
import { BlockBits, RegionBits } from "./layout.ts";

const WHOLE_WORDS = 0x0f0f_0f0f;

export const mayBeUnset = (region: I64): I32 => i32.eqz(RegionBits.allSet.load(region));

const bitsAt = (setBits: I64, offset: I64): I64 => i64.add(setBits, i64.shr_u(offset, 2));

/** How the bits of one aligned access are read and written, and what they are when it is all set. */
function bitsOfAccess(offset: I64, bytes: number) {
  if (bytes < 4)
    return { load: i32.load8_u, store: undefined, wanted: i32.shl(2 ** bytes - 1, i32.and(i32.wrap(offset), 3)) };
  const [load, store] = { 4: [i32.load8_u, i32.store8] as const, 8: [i32.load16_u, i32.store16] as const }[bytes] ?? [
    i32.load,
    i32.store,
  ];
  return { load, store, wanted: i32.const(WHOLE_WORDS >>> (32 - Math.min(32, bytes * 2))) };
}

export function isUnset(setBits: I64, offset: I64, bytes: number): I32 {
  const { load, wanted } = bitsOfAccess(offset, bytes);
  return i32.and(i32.not(load(bitsAt(setBits, offset))), wanted);
}

/** Part of a word is marked atomically where another worker may be marking the rest. */
export function markSet(f: FunctionBuilder, setBits: I64, offset: I64, bytes: number, contended: boolean): void {
  const { load, store, wanted } = bitsOfAccess(offset, bytes);
  const pointer = f.let("i64", bitsAt(setBits, offset));
  if (store) return f.emit(store(pointer, wanted));
  const plainly = (): void => f.emit(i32.store8(pointer, i32.or(load(pointer), wanted)));
  if (!contended) return plainly();
  f.if(Worker.parallel.load(CURRENT.worker), () => f.emit(drop(atomic.orByte(pointer, wanted))), plainly);
}

/** Visits the bits of whole words: sixteen words at a time, then singly. */
function eachWord(
  f: FunctionBuilder,
  start: I64,
  words: I64,
  sixteen: (at: I64) => void,
  one: (at: I64) => void,
): void {
  const at = f.let("i64", start);
  const end = f.let("i64", i64.add(start, words));
  for (const [step, visit] of [[16, sixteen] as const, [1, one] as const]) {
    const more = i64.le_s(i64.add(at, step), end);
    f.if(more, () =>
      f.loop((repeatIf) => {
        visit(at);
        f.set(at, i64.add(at, step));
        repeatIf(more);
      }),
    );
  }
}

const RANGE = { region: "i64", offset: "i64", bytes: "i64" } as const;

/** True when every word that the range touches is set. */
const isRangeSet = (module: ModuleBuilder): Callable<"i32"> =>
  module.function("isRangeSet", RANGE, "i32", (f, { region, offset, bytes }) => {
    const words = i64.sub(i64.shr_u(i64.add(offset, bytes, 3), 2), i64.shr_u(offset, 2));
    const fail = (): void => f.return(i32.const(0));
    eachWord(
      f,
      f.let("i64", bitsAt(RegionBits.setBits.load(region), offset)),
      words,
      (at) => f.if(v128.any_true(v128.xor(v128.load(at), i32x4.splat(WHOLE_WORDS))), fail),
      (at) => f.if(i32.ne(i32.load8_u(at), WHOLE_WORDS & 0xff), fail),
    );
    f.return(i32.const(1));
  });

/** The same, with no call where the length is known. */
export function isRunSet(module: ModuleBuilder, f: FunctionBuilder, region: I64, offset: I64, bytes: I64): I32 {
  if (!isConstant(bytes) || Number(bytes.immediate) % 64 !== 0) return isRangeSet(module)(region, offset, bytes);
  const bits = f.let("i64", bitsAt(RegionBits.setBits.load(region), offset));
  const vectors = Array.from({ length: Number(bytes.immediate) / 64 }, (_, at) => v128.load(bits, 16 * at));
  const lastWord = i32.load8_u(bitsAt(RegionBits.setBits.load(region), i64.add(offset, bytes, -1)));
  const unset = v128.xor(v128.and(...vectors), i32x4.splat(WHOLE_WORDS));
  return i32.eqz(i32.or(v128.any_true(unset), i32.xor(lastWord, WHOLE_WORDS & 0xff)));
}

/** Visits the bits of each lane, where their values are whole words and `step` bytes apart. */
function eachStridedLane(f: FunctionBuilder, region: I64, origin: I64, step: I64, visit: (bits: I64) => void): void {
  const [bits, apart] = [
    f.let("i64", bitsAt(RegionBits.setBits.load(region), origin)),
    f.let("i64", i64.shr_s(step, 2)),
  ];
  f.count(0, LANES, STRETCH, () => {
    for (let after = 0; after < STRETCH; after++) visit(i64.add(bits, i64.mul(apart, after)));
    f.set(bits, i64.add(bits, i64.mul(apart, STRETCH)));
  });
}

export function isAnyStridedUnset(f: FunctionBuilder, region: I64, origin: I64, step: I64, bytes: number): I32 {
  const { load, wanted } = bitsOfAccess(origin, bytes);
  const common = f.let("i32", wanted);
  eachStridedLane(f, region, origin, step, (bits) => f.set(common, i32.and(common, load(bits))));
  return i32.ne(common, wanted);
}

export function markStridedSet(f: FunctionBuilder, region: I64, origin: I64, step: I64, bytes: number): void {
  const { store, wanted } = bitsOfAccess(origin, bytes);
  if (store) eachStridedLane(f, region, origin, step, (bits) => f.emit(store(bits, wanted)));
}

/** For a range of whole words. */
export function markRangeSet(module: ModuleBuilder, f: FunctionBuilder, { region, offset, bytes }: Run): void {
  if (!isConstant(bytes) || Number(bytes.immediate) % 64 !== 0) return f.emit(markWords(module)(region, offset, bytes));
  const bits = f.let("i64", bitsAt(RegionBits.setBits.load(region), offset));
  for (let at = 0; at < Number(bytes.immediate) / 4; at += 16) f.emit(v128.store(bits, i32x4.splat(WHOLE_WORDS), at));
}

const markWords = (module: ModuleBuilder): Callable =>
  module.function("markWords", RANGE, undefined, (f, { region, offset, bytes }) =>
    eachWord(
      f,
      f.let("i64", bitsAt(RegionBits.setBits.load(region), offset)),
      i64.shr_u(bytes, 2),
      (at) => f.emit(v128.store(at, i32x4.splat(WHOLE_WORDS))),
      (at) => f.emit(i32.store8(at, WHOLE_WORDS)),
    ),
  );

/** Clears up to 15 bytes too many, for which the callers leave room. */
const clearSetBits = (module: ModuleBuilder): Callable =>
  module.function("clearSetBits", { start: "i64", length: "i32" }, undefined, (f, { start, length }) =>
    f.count(0, length, 16, (at) => f.emit(v128.store(element(start, at, 1), v128.zero))),
  );

function eachSharedRegion(f: FunctionBuilder, block: I64, body: (region: I64) => void): void {
  const count = f.let("i32", Worker.sharedVariables.load(CURRENT.worker));
  f.if(count, () =>
    f.count(0, count, 1, (index) =>
      body(f.let("i64", element(Block.sharedRegions.load(block), i32.add(index, 1), Region.byteLength))),
    ),
  );
}

export function forgetShared(module: ModuleBuilder, f: FunctionBuilder, block: I64): void {
  f.emit(clearSetBits(module)(BlockBits.setBits.load(block), BlockBits.length.load(block)));
  eachSharedRegion(f, block, (region) => f.emit(RegionBits.allSet.store(region, 0)));
}

/** A barrier usually follows the filling of a tile, after which its accesses need no more checks. */
export function noteFilledShared(module: ModuleBuilder, f: FunctionBuilder, block: I64): void {
  eachSharedRegion(f, block, (region) =>
    f.if(mayBeUnset(region), () => {
      const size = f.let("i64", Region.size.load(region));
      const lastByte = f.let("i64", i64.max(i64.sub(size, 1), 0));
      f.if(i32.eqz(isUnset(RegionBits.setBits.load(region), lastByte, 1)), () =>
        f.emit(RegionBits.allSet.store(region, isRangeSet(module)(region, 0, size))),
      );
    }),
  );
}

/** A function's local variables are unset again each time that it is called. */
export const forgetLocals = (module: ModuleBuilder): Callable =>
  module.function(
    "forgetLocals",
    { mask: "i32", start: "i32", bytes: "i32" },
    undefined,
    (f, { mask, start, bytes }) => {
      const setBits = f.let("i64", RegionBits.setBits.load(Warp.local.load(CURRENT.warp)));
      const laneBytes = f.let("i32", Worker.localLaneBytes.load(CURRENT.worker));
      f.if(i32.and(i32.eq(mask, -1), i32.eq(i32.add(bytes, LOCAL_PADDING), laneBytes)), () => {
        f.emit(clearSetBits(module)(setBits, i32.mul(laneBytes, LANES / 4)));
        f.return();
      });
      f.eachBit(mask, (lane) => {
        const offset = i64.unsigned(i32.add(start, i32.mul(lane, laneBytes)));
        f.emit(clearSetBits(module)(bitsAt(setBits, offset), i32.shr_u(bytes, 2)));
      });
    },
  );
