/** Tests of whole planes for values that are not finite, or nearly so: of what tensor cores give, and stores and atomics take. */
import type { AccessCode, AccessHooks } from "../../compiler/hooks.ts";
import { Chunk } from "../../compiler/lower/chunk.ts";
import type { Quad } from "../../compiler/operations/operation.ts";
import { registerBytes } from "../../compiler/support/access-plan.ts";
import { CURRENT, callOut, placeOf } from "../../compiler/support/current.ts";
import { Block, LANES, PLANE, Region, Site, Strand, Worker } from "../../machine/abi.ts";
import type { ProductFlow } from "../../services/tracing/layout.ts";
import type { Callable, ModuleBuilder } from "../../wasm/builder.ts";
import { element, type I32, type I64, i32, i32x4, i64, type V128, v128 } from "../../wasm/wat.ts";
import { CALLOUTS } from "./callouts.ts";
import { belowInfinity, bitsOf, type Format, isDouble, leastToOverflow } from "./formats.ts";
import { BlockHasInfinity, BlockHasNan, LastTold, VECTOR_BYTES } from "./layout.ts";

/** The lanes with a value whose magnitude, as bits, is at least this. */
function reaches(words: V128, format: Format, least: number): V128 {
  const { magnitude, shifts } = bitsOf(format);
  const each = shifts.map((shift) => v128.and(shift ? i32x4.shr_u(words, shift) : words, i32x4.splat(magnitude)));
  return v128.or(...each.map((bits) => i32x4.gt_s(bits, i32x4.splat(least - 1))));
}

export const exceeds = (words: V128, format: Format, past: "finite" | "infinite"): V128 =>
  reaches(words, format, bitsOf(format).infinity + Number(past === "infinite"));

export const wordsOf = (quad: Quad): V128 =>
  quad.length === 2 ? i32x4.shuffle(quad[0], quad[1], [1, 3, 5, 7]) : quad[0];

/** Whether a product has given an infinity or a NaN where its addend had none. */
export function hasNewSpecials(module: ModuleBuilder, { c, d }: ProductFlow, format: Format): Callable<"i32"> {
  const bytes = (d.rows.length * d.bits) / 8;
  const addends = c.type === d.type ? Strand.staging.offset + c.plane * PLANE : undefined;
  return module.function(`newSpecials.${format}.${bytes}.${addends}`, { sums: "i64" }, "i32", (f, { sums }) => {
    const [strand, found] = [f.let("i64", CURRENT.strand), f.let("v128", v128.zero)];
    const skipped = isDouble(format) ? PLANE : 0;
    f.count(skipped, bytes, PLANE + skipped, (plane) =>
      f.count(plane, f.let("i32", i32.add(plane, PLANE)), VECTOR_BYTES, (at) => {
        const sum = f.let("v128", v128.load(element(sums, at, 1)));
        const addend = f.let("v128", addends === undefined ? v128.zero : v128.load(element(strand, at, 1), addends));
        const becomes = (past: "finite" | "infinite"): V128 =>
          v128.andnot(exceeds(sum, format, past), exceeds(addend, format, past));
        f.set(found, v128.or(found, becomes("finite"), becomes("infinite")));
      }),
    );
    f.return(v128.any_true(found));
  });
}

/** It may also say so of a double's low word, or of an inactive lane. */
const holdsSpecial = (module: ModuleBuilder, formats: Format[]): Callable<"i32"> =>
  module.function(
    `holdsSpecial.${formats.join(".")}`,
    { planes: "i64", bytes: "i32" },
    "i32",
    (f, { planes, bytes }) => {
      const found = f.let("v128", v128.zero);
      f.count(0, bytes, VECTOR_BYTES, (at) => {
        const words = f.let("v128", v128.load(element(planes, at, 1)));
        const packed = formats.map((format) => (format.endsWith("f16") ? (`${format}x2` as Format) : format));
        f.set(found, v128.or(found, ...packed.map((format) => exceeds(words, format, "finite"))));
      });
      f.return(v128.any_true(found));
    },
  );

const tell =
  (callout: "store" | "atomic"): NonNullable<AccessHooks["lanes"]> =>
  ({ module, f, site }, { mask, region, origin }, planes) => {
    const pointers = [region, origin, planes].map((each) => i64.toNumber(each));
    f.emit(callOut(module, CALLOUTS[callout])(Site.index.load(site), mask, ...pointers));
  };

const hasSpecials = (): I32 => i32.or(BlockHasNan.load(CURRENT.block), BlockHasInfinity.load(CURRENT.block));

/** For a store or an atomic whose values are floats of these formats. */
export function lookAtStore(formats: Format[]): AccessHooks {
  const ifWorthLooking = ({ module, f, plan, site }: AccessCode, planes: I64, look: () => void): void => {
    f.rarely(hasSpecials(), () => {
      const block = f.let("i64", CURRENT.block);
      const isWorth = f.let("i32", BlockHasNan.load(block));
      const isUntold = i64.ne(LastTold.who.load(site), i64.add(i64.unsigned(Block.firstThread.load(block)), 1));
      f.if(i32.and(i32.eqz(isWorth), isUntold), () =>
        f.set(isWorth, holdsSpecial(module, formats)(planes, plan.elements * LANES * registerBytes(plan))),
      );
      f.if(isWorth, look);
    });
  };
  return {
    key: `nan.${formats.join(".")}`,
    busy: hasSpecials,
    tryRun: (code, { planes }, giveUp) => ifWorthLooking(code, planes, giveUp),
    lanes: (code, group, planes) => ifWorthLooking(code, planes, () => tell("store")(code, group, planes)),
  };
}

/** A warp's 32 operands can carry a sum from below half of the range to infinity only if one is within so many steps of it. */
const STEPS_FOR_A_WARP = 7;

/** An atomic sum is looked at before it is made, and only if it may leave the finite numbers. */
export function lookAtSum(format: Format, store: AccessHooks | undefined): AccessHooks {
  return {
    key: `sum.${store?.key}`,
    lanes(code, group, planes) {
      const { f, plan } = code;
      const lanesFrom = (least: number): I32 => {
        const bits = f.let("i32", 0);
        Chunk.each(f, group.mask, LANES, (chunk) =>
          chunk.gather(bits, reaches(wordsOf(chunk.load(planes, 0, isDouble(format) ? "b64" : "b32")), format, least)),
        );
        return f.let("i32", i32.and(bits, group.mask));
      };
      const large = lanesFrom(leastToOverflow(format));
      f.rarely(large, () => {
        const isNear = lanesFrom(belowInfinity(format, STEPS_FOR_A_WARP));
        const start = f.let("i64", i64.add(Region.data.load(group.region), group.origin));
        f.eachBit(large, (lane) => {
          const word = (plan.elementBytes === 2 ? i32.load16_u : i32.load)(
            placeOf(start, lane),
            isDouble(format) ? 4 : 0,
          );
          f.set(
            isNear,
            i32.or(isNear, v128.any_true(reaches(f.let("v128", i32x4.splat(word)), format, belowInfinity(format, 1)))),
          );
        });
        if (plan.blind) f.emit(Worker.hurried.store(CURRENT.worker, 1));
        f.if(isNear, () => tell("atomic")(code, group, planes));
      });
      store?.lanes?.(code, group, planes);
    },
  };
}
