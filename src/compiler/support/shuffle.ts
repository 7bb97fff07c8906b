import { LANES, PLANE, Strand } from "../../machine/abi.ts";
import type { Callable, FunctionBuilder, ModuleBuilder } from "../../wasm/builder.ts";
import {
  apply,
  element,
  type I32,
  type I64,
  i32,
  i32x4,
  i64,
  typed,
  type V128,
  type ValueType,
  v128,
} from "../../wasm/wat.ts";
import type { CodeHooks } from "../hooks.ts";
import type { ShuffleMode } from "../ir.ts";
import { Chunk } from "../lower/chunk.ts";
import { CURRENT, laneBit } from "./current.ts";

const SOURCES: Record<ShuffleMode, (lane: V128, b: V128, segment: V128) => V128> = {
  up: (lane, b) => i32x4.sub(lane, b),
  down: (lane, b) => i32x4.add(lane, b),
  bfly: (lane, b) => v128.xor(lane, b),
  idx: (lane, b, segment) => v128.bitselect(lane, b, segment),
};

const BYTES_IN_ORDER = i32x4.const(0x0302_0100, 0x0706_0504, 0x0b0a_0908, 0x0f0e_0d0c);

/** For a warp that is one segment. Gives the lanes whose source is in range. */
function acrossWholeWarp(f: FunctionBuilder, mode: ShuffleMode, strand: I64, b: I32, results: I64): I32 {
  const by = f.let("i32", i32.and(b, 31));
  const [offset, last] = [by, i32.const(31)].map((word) => f.let("v128", i32x4.splat(word)));
  const moved = f.let("i64", (mode === "up" ? i64.sub : i64.add)(strand, i64.unsigned(i32.shl(by, 2))));
  Chunk.all(f, LANES, (chunk) => {
    const wanted = f.let("v128", SOURCES[mode](chunk.laneIds(), offset, v128.zero));
    if (mode === "bfly") {
      chunk.store(strand, Strand.sourceLanes.offset, "b32", [wanted]);
      return chunk.store(results, 0, "b32", [fromPartners(chunk, strand, by)]);
    }
    const outside = f.let("v128", mode === "up" ? i32x4.shr_s(wanted, 31) : i32x4.gt_s(wanted, last));
    const [own, other] = [strand, moved].map((base) => chunk.load(base, Strand.staging.offset, "b32")[0]);
    chunk.store(strand, Strand.sourceLanes.offset, "b32", [i32x4.laneselect(chunk.laneIds(), wanted, outside)]);
    chunk.store(results, 0, "b32", [i32x4.laneselect(own, other, outside)]);
  });
  return mode === "bfly" ? i32.const(-1) : i32[mode === "up" ? "shl" : "shr_u"](-1, by);
}

function fromPartners(chunk: Chunk, strand: I64, b: I32): V128 {
  const partners = element(strand, i32.xor(chunk.firstLane, i32.and(b, 28)), 4);
  const order = v128.xor(BYTES_IN_ORDER, i32x4.splat(i32.mul(i32.and(b, 3), 0x0404_0404)));
  return typed("v128", apply("i8x16.swizzle", v128.load(partners, Strand.staging.offset), order));
}

/** Fills `results` from the staged values, and returns the lanes whose source was in range. */
export function shuffle(
  module: ModuleBuilder,
  mode: ShuffleMode,
  uniformSelectors: boolean,
  hooks: CodeHooks[],
): Callable<"i32"> {
  const selectors: Record<string, ValueType> = uniformSelectors ? { b: "i32", c: "i32" } : { planes: "i64" };
  const parameters: Record<string, ValueType> = { site: "i32", mask: "i32", results: "i64", ...selectors };
  const name = `shuffle.${mode}.${uniformSelectors ? "uniform" : "varying"}`;
  return module.function(name, parameters, "i32", (f, passed) => {
    const { site, mask, results, b, c, planes } = passed as Record<"site" | "mask" | "b" | "c", I32> &
      Record<"results" | "planes", I64>;
    const strand = f.let("i64", CURRENT.strand);
    const inRange = f.let("i32", 0);
    const fiveBits = (vector: V128): V128 => f.let("v128", v128.and(vector, i32x4.splat(31)));
    const staged = (lane: I32): I32 => i32.load(element(strand, lane, 4), Strand.staging.offset);
    if (uniformSelectors && mode !== "idx") {
      const isPlain = i32.eq(i32.and(c, 0x1f1f), mode === "up" ? 0 : 31);
      f.if(i32.and(isPlain, i32.eq(mask, -1)), () => f.return(acrossWholeWarp(f, mode, strand, b, results)));
    }
    Chunk.each(f, mask, 32, (chunk) => {
      const [offset, packed] = [b, c].map((scalar, index) =>
        scalar ? i32x4.splat(scalar) : chunk.load(planes, index * PLANE, "b32")[0],
      );
      const lane = chunk.laneIds();
      const segment = fiveBits(i32x4.shr_u(packed, 8));
      const bound = v128.bitselect(lane, fiveBits(packed), segment);
      const wanted = f.let("v128", SOURCES[mode](lane, fiveBits(offset), segment));
      const valid = f.let("v128", mode === "up" ? i32x4.ge_s(wanted, bound) : i32x4.le_s(wanted, bound));
      const source = f.let("v128", v128.bitselect(wanted, lane, valid));
      chunk.gather(inRange, valid);
      chunk.store(strand, Strand.sourceLanes.offset, "b32", [source]);
      if (uniformSelectors && (mode === "up" || mode === "down")) {
        const distance = i64.unsigned(i32.shl(i32.and(b, 31), 2));
        const [own, moved] = [strand, (mode === "up" ? i64.sub : i64.add)(strand, distance)].map(
          (base) => chunk.load(base, Strand.staging.offset, "b32")[0],
        );
        return chunk.store(results, 0, "b32", [v128.bitselect(moved, own, valid)]);
      }
      if (uniformSelectors && mode === "bfly") {
        const moved = fromPartners(chunk, strand, b);
        const [own] = chunk.load(strand, Strand.staging.offset, "b32");
        return chunk.store(results, 0, "b32", [v128.bitselect(moved, own, valid)]);
      }
      const out = f.let("i64", element(results, chunk.firstLane, 4));
      for (const each of [0, 1, 2, 3]) f.emit(i32.store(out, staged(i32x4.extract(source, each)), each * 4));
    });
    const arrived = f.let("i32", Strand.arrived.load(strand));
    f.if(i32.ne(arrived, -1), () => {
      const lacking = f.let("i32", 0);
      f.eachBit(mask, (lane) => {
        const source = i32.load(element(i64.add(strand, Strand.sourceLanes.offset), lane, 4));
        f.if(i32.eqz(i32.and(arrived, laneBit(source))), () => {
          f.emit(i32.store(element(results, lane, 4), 0));
          f.set(lacking, i32.or(lacking, laneBit(lane)));
        });
      });
      for (const { absentSource } of hooks) if (absentSource) f.if(lacking, () => absentSource(f, site, lacking));
    });
    f.return(inRange);
  });
}
