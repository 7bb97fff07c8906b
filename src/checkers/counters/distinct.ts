/** Finds the lanes of a request that are the first in their sector or word. */

import { Chunk } from "../../compiler/lower/chunk.ts";
import { CURRENT, distanceOf, laneBit } from "../../compiler/support/current.ts";
import { LANES, Worker } from "../../machine/abi.ts";
import type { Callable, FunctionBuilder, ModuleBuilder } from "../../wasm/builder.ts";
import { applyWith } from "../../wasm/expression.ts";
import { hashOf } from "../../wasm/hashing.ts";
import { apply, element, type I32, i32, i32x4, i64, typed, type V128, v128 } from "../../wasm/wat.ts";
import { Scratch, SEEN_ENTRIES } from "./layout.ts";

const { worker } = CURRENT;
/** A vector holds so many keys of 16 bits. */
const KEYS = 8;
/** The first lane's key. Keys within half of this of it are exact, and none of them is zero. */
const MIDDLE = 2 ** 15;
/** Fewer lanes cost less one by one. */
const MANY_LANES = 8;

const vectorOp = (name: string, ...operands: V128[]): V128 => typed("v128", apply(name, ...operands));

/** Moves keys to later lanes, and fills up from the end of `before`. */
const shiftedIn = (before: V128, keys: V128, by: number): V128 =>
  typed(
    "v128",
    applyWith(
      "i8x16.shuffle",
      Uint8Array.from({ length: 16 }, (_, at) => at + 16 - 2 * by),
      before,
      keys,
    ),
  );

/** A bit for each of 32 keys that equals an earlier one. All pairs are compared. */
function repeatsAmong(f: FunctionBuilder, vectors: V128[]): I32 {
  const repeats = vectors.map(() => f.let("v128", v128.zero));
  const compare = (at: number, earlier: V128): void =>
    f.set(repeats[at], v128.or(repeats[at], vectorOp("i16x8.eq", vectors[at], earlier)));
  for (const [at, keys] of vectors.entries()) {
    for (let by = 0; by < KEYS; by++) {
      if (by > 0) compare(at, shiftedIn(v128.zero, keys, by));
      if (at + 1 === vectors.length) continue;
      const rotated = f.let("v128", by > 0 ? shiftedIn(keys, keys, by) : keys);
      for (let later = at + 1; later < vectors.length; later++) compare(later, rotated);
    }
  }
  const [low, high] = [0, 2].map((at) =>
    typed("i32", apply("i8x16.bitmask", vectorOp("i8x16.narrow_i16x8_s", repeats[at], repeats[at + 1]))),
  );
  return i32.or(low, i32.shl(high, 16));
}

/** By a table of the keys that were met under one stamp. Keys that share an entry can be counted twice. */
function oneByOne(f: FunctionBuilder, mask: I32, keyOf: (lane: I32) => I32): I32 {
  f.emit(Scratch.stamp.increase(worker, 2 ** 32));
  const [stamp, firsts] = [f.let("i64", Scratch.stamp.load(worker)), f.let("i32", 0)];
  f.eachBit(mask, (lane) => {
    const key = f.let("i32", keyOf(lane));
    const entry = f.let("i64", element(worker, hashOf(key, Math.log2(SEEN_ENTRIES)), 8));
    const stamped = f.let("i64", i64.or(stamp, i64.unsigned(key)));
    f.set(firsts, i32.or(firsts, i32.shl(i64.ne(i64.load(entry, Scratch.seen.offset), stamped), lane)));
    f.emit(i64.store(entry, stamped, Scratch.seen.offset));
  });
  return firsts;
}

/** A lane's key is `origin` plus its word of `Worker.offsets`, shifted right. */
export const firstOfTheirKind = (module: ModuleBuilder, shift: number): Callable<"i32"> =>
  module.function(`distinct.${shift}`, { mask: "i32", origin: "i32" }, "i32", (f, { mask, origin }) => {
    const keyOf = (lane: I32): I32 => i32.shr_s(i32.add(origin, distanceOf(lane)), shift);
    f.if(i32.ge_u(i32.popcnt(mask), MANY_LANES), () => {
      const first = f.let("i32", i32.ctz(mask));
      const start = f.let("v128", i32x4.splat(i32.sub(origin, i32.shl(keyOf(first), shift))));
      const [far, bias] = [f.let("v128", v128.zero), f.let("v128", i32x4.splat(MIDDLE / 2))];
      const lowHalf = f.let("v128", i32x4.splat(0xffff));
      const keysAt = (lane: number): V128 => {
        const chunk = Chunk.at(f, lane, LANES);
        const [offsets] = chunk.load(worker, Worker.offsets.offset, "b32");
        const apart = v128.and(i32x4.shr_s(i32x4.add(offsets, start), shift), chunk.expand(mask));
        const raised = f.let("v128", i32x4.add(apart, bias));
        f.set(far, v128.or(far, raised));
        return v128.and(i32x4.add(raised, bias), lowHalf);
      };
      const vectors = Array.from({ length: LANES / KEYS }, (_, at) =>
        f.let("v128", vectorOp("i16x8.narrow_i32x4_u", keysAt(at * KEYS), keysAt(at * KEYS + 4))),
      );
      const firsts = f.let("i32", i32.or(i32.and(mask, i32.not(repeatsAmong(f, vectors))), laneBit(first)));
      const isNear = i32.eqz(v128.any_true(i32x4.shr_u(far, Math.log2(MIDDLE))));
      f.if(i32.or(isNear, i32.eq(firsts, mask)), () => f.return(firsts));
    });
    f.return(oneByOne(f, mask, keyOf));
  });
