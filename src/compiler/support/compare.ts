/** `setp` between an affine and a uniform value, as in a guard. Most warps lie wholly on one side of the bound. */
import { LANES } from "../../machine/abi.ts";
import type { Callable, FunctionBuilder, ModuleBuilder } from "../../wasm/builder.ts";
import { type I32, type I64, i32, i32x4, i64 } from "../../wasm/wat.ts";
import { type Linear, spreadOf, unknown, wordOf } from "../analysis/linear.ts";
import { Chunk } from "../lower/chunk.ts";

const COMPARISON = /^setp\.(?:(eq|ne)\.[bsu]|(lt|le|gt|ge)\.([su]))32$/;

type Test = "eq" | "ne" | `${"lt" | "le" | "gt" | "ge"}_${"s" | "u"}`;

/** Gives a lane mask. */
type Comparison = (f: FunctionBuilder, value: Linear, bound: I32) => I32;

export function compareAffine(module: ModuleBuilder, name: string, rowLanes: number): Comparison | undefined {
  const [matches, equality, relation, sign] = COMPARISON.exec(name) ?? [];
  if (!matches) return undefined;
  const test = (equality ?? `${relation}_${sign}`) as Test;
  return (f, value, bound) => {
    const base = wordOf(value.base);
    const inFull = compareLanes(module, test, rowLanes)(base, value.x.wat, value.y.wat, bound);
    const reach = spreadOf(value, rowLanes);
    if (reach === undefined) return inFull;
    const bits = f.let("i32", i32.sub(0, i32[test](base, bound)));
    // The bound divides the lanes if it lies between two of them, on the side that the relation gives it.
    const above = i32.sub(bound, i32.add(base, relation === "lt" || relation === "ge" ? 1 : 0));
    const countsLanes = value.x.constant === 1n && (rowLanes === LANES || value.y.constant === BigInt(rowLanes));
    const lower = equality ? i32.shl(1, above) : i32.sub(i32.shl(2, above), 1);
    const divided = /^(?:eq|l)/.test(test) ? lower : i32.not(lower);
    f.rarely(i32.lt_u(above, equality ? reach + 1n : reach), () => f.set(bits, countsLanes ? divided : inFull));
    const wrapsAt = sign === "s" ? 2 ** 31 - 1 : -1;
    if (relation) f.rarely(i32.lt_u(i32.sub(wrapsAt, base), reach), () => f.set(bits, inFull));
    return bits;
  };
}

const compareLanes = (module: ModuleBuilder, test: Test, rowLanes: number): Callable<"i32"> =>
  module.function(`compare.${test}`, { base: "i32", x: "i32", y: "i32", bound: "i32" }, "i32", (f, operands) => {
    const { base, x, y, bound } = operands;
    const extend = test.endsWith("s") ? i64.signed : i64.unsigned;
    const reaches = [i64.mul(i64.signed(x), rowLanes - 1), i64.mul(i64.signed(y), LANES / rowLanes - 1)];
    const [low, high] = [i64.min, i64.max].map((pick) =>
      f.let("i64", i64.add(extend(base), ...reaches.map((reach) => pick(reach, 0)))),
    );
    const isExact = (value: I64): I32 => i64.eq(extend(i32.wrap(value)), value);
    const isOutside = i32.or(i64.lt_s(extend(bound), low), i64.gt_s(extend(bound), high));
    f.if(i32.and(isExact(low), isExact(high), isOutside), () => f.return(i32.sub(0, i32[test](base, bound))));
    const bits = f.let("i32", 0);
    Chunk.each(f, i32.const(-1), rowLanes, (chunk) => {
      const lanes = chunk.affine({ base: unknown(base), x: unknown(x), y: unknown(y) });
      chunk.gather(bits, i32x4[test](lanes, i32x4.splat(bound)));
    });
    f.return(bits);
  });
