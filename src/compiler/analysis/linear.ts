/**
 * Values that need no vector. The same rules serve the analysis, which looks only at what is known of each term,
 * and the code generator, which also uses its code.
 */
import { type Expr, type I32, type I64, type IntegerType, i32, i64, integers, typed } from "../../wasm/wat.ts";
import type { Kind } from "../operations/operation.ts";

/** A scalar, with its value if that is known, and how many of its low bits are known to be zero. */
export interface Term {
  wat: Expr<IntegerType>;
  constant?: bigint;
  zeros: number;
}

/**
 * With X and Y the column and row of a lane in its warp:
 * - uniform: `base`;
 * - affine: `base + x·X + y·Y`, in 32 bits;
 * - wide: `origin + scale·(that affine value, extended to 64 bits)`. Keeping the extension pending keeps it exact
 *   even where the 32-bit value wraps between two lanes.
 */
export interface Linear {
  form: "uniform" | "affine" | "wide";
  base: Term;
  x: Term;
  y: Term;
  origin: Term;
  scale: Term;
  signed: boolean;
}

export type Part = "base" | "x" | "y" | "origin" | "scale";

export const PARTS: Record<Linear["form"], Part[]> = {
  uniform: ["base"],
  affine: ["base", "x", "y"],
  wide: ["base", "x", "y", "origin", "scale"],
};

export const partType = (form: Linear["form"], part: Part, kind: Kind): "i32" | "i64" =>
  part === "origin" || part === "scale" || (form === "uniform" && kind === "b64") ? "i64" : "i32";

function arithmetic(bits: 32 | 64) {
  const operations = integers(`i${bits}`);
  const known = (value: bigint | number): Term => {
    const constant = BigInt.asIntN(bits, BigInt(value));
    const zeros = constant === 0n ? bits : BigInt.asUintN(bits, constant & -constant).toString(2).length - 1;
    return { wat: operations.const(constant), constant, zeros };
  };
  const binary =
    (
      name: "add" | "sub" | "mul" | "and",
      fold: (a: bigint, b: bigint) => bigint,
      zeros: (a: Term, b: Term) => number,
    ) =>
    (a: Term, b: Term): Term =>
      a.constant !== undefined && b.constant !== undefined
        ? known(fold(a.constant, b.constant))
        : { wat: operations[name](a.wat, b.wat), zeros: Math.min(bits, zeros(a, b)) };
  const fewest = (a: Term, b: Term): number => Math.min(a.zeros, b.zeros);
  const plus = binary("add", (a, b) => a + b, fewest);
  const minus = binary("sub", (a, b) => a - b, fewest);
  const times = binary(
    "mul",
    (a, b) => a * b,
    (a, b) => a.zeros + b.zeros,
  );
  return {
    known,
    add: (a: Term, b: Term): Term => (a.constant === 0n ? b : b.constant === 0n ? a : plus(a, b)),
    sub: (a: Term, b: Term): Term => (b.constant === 0n ? a : minus(a, b)),
    mul(a: Term, b: Term): Term {
      if (a.constant === 0n || b.constant === 1n) return a;
      return b.constant === 0n || a.constant === 1n ? b : times(a, b);
    },
    and: binary(
      "and",
      (a, b) => a & b,
      (a, b) => Math.max(a.zeros, b.zeros),
    ),
  };
}

export const word = arithmetic(32);
export const long = arithmetic(64);
const [ZERO, LONG_ZERO, LONG_ONE] = [word.known(0), long.known(0), long.known(1)];

export const unknown = (wat: Expr<IntegerType>, zeros = 0): Term => ({ wat, zeros });
export const wordOf = ({ wat }: Term): I32 => typed("i32", wat);
export const longOf = ({ wat }: Term): I64 => typed("i64", wat);

export const uniform = (base: Term): Linear => ({
  form: "uniform",
  base,
  x: ZERO,
  y: ZERO,
  origin: LONG_ZERO,
  scale: LONG_ONE,
  signed: false,
});

export const constant = (value: bigint, kind: Kind): Linear => uniform((kind === "b64" ? long : word).known(value));

export const affine = (base: Term, x: Term, y: Term): Linear =>
  x.constant === 0n && y.constant === 0n ? uniform(base) : { ...uniform(base), form: "affine", x, y };

/** A uniform value in the form of another. */
export function promote(value: Linear, like: Linear): Linear {
  if (value.form !== "uniform" || like.form === "uniform") return value;
  if (like.form === "affine") return { ...value, form: "affine" };
  return { ...like, base: ZERO, x: ZERO, y: ZERO, origin: value.base };
}

type Maybe = Linear | undefined;
const isUniform = (value: Maybe): value is Linear & { form: "uniform" } => value?.form === "uniform";

function sum(bits: 32 | 64, name: "add" | "sub", a: Maybe, b: Maybe): Maybe {
  if (!a || !b) return undefined;
  if (bits === 32) return affine(word[name](a.base, b.base), word[name](a.x, b.x), word[name](a.y, b.y));
  if (isUniform(b))
    return a.form === "wide" ? { ...a, origin: long[name](a.origin, b.base) } : uniform(long[name](a.base, b.base));
  if (a.form !== "uniform") return undefined;
  return { ...b, origin: long[name](a.base, b.origin), scale: long[name](LONG_ZERO, b.scale) };
}

function product(bits: 32 | 64, a: Maybe, b: Maybe): Maybe {
  const [value, factor] = b?.form === "uniform" ? [a, b] : [b, a];
  if (!value || !isUniform(factor)) return undefined;
  if (bits === 32)
    return affine(word.mul(value.base, factor.base), word.mul(value.x, factor.base), word.mul(value.y, factor.base));
  if (value.form === "uniform") return uniform(long.mul(value.base, factor.base));
  return { ...value, origin: long.mul(value.origin, factor.base), scale: long.mul(value.scale, factor.base) };
}

function shiftLeft(bits: 32 | 64, value: Linear, { form, base }: Linear): Maybe {
  if (form !== "uniform") return undefined;
  if (base.constant !== undefined) {
    const inRange = base.constant >= 0n && base.constant < bits;
    return product(bits, value, constant(inRange ? 1n << base.constant : 0n, bits === 32 ? "b32" : "b64"));
  }
  const factor = i32.select(i32.lt_u(wordOf(base), 32), i32.shl(1, wordOf(base)), 0);
  return bits === 32 ? product(32, value, uniform(unknown(factor))) : undefined;
}

export function extend(value: Linear, signed: boolean): Linear {
  if (value.form !== "uniform") return { ...value, form: "wide", signed };
  const { wat, constant: known, zeros } = value.base;
  if (known !== undefined) return uniform(long.known(signed ? known : BigInt.asUintN(32, known)));
  return uniform(unknown((signed ? i64.signed : i64.unsigned)(typed("i32", wat)), zeros));
}

export function truncate(value: Linear): Maybe {
  const low = ({ wat, constant: known, zeros }: Term): Linear =>
    uniform(known === undefined ? unknown(i32.wrap(typed("i64", wat)), Math.min(32, zeros)) : word.known(known));
  if (value.form === "uniform") return low(value.base);
  return sum(32, "add", low(value.origin), product(32, affine(value.base, value.x, value.y), low(value.scale)));
}

/** How far the last lane's value lies above the first's, where that is known and all others lie between. */
export function spreadOf({ x: { constant: x }, y: { constant: y } }: Linear, rowLanes: number): bigint | undefined {
  if (x === undefined || y === undefined || x < 0n || y < 0n) return undefined;
  const spread = x * BigInt(rowLanes - 1) + y * BigInt(32 / rowLanes - 1);
  return spread < 2n ** 31n ? spread : undefined;
}

/** The low bits in which lanes differ, where those never carry into the bits of the base. */
function laneBits(value: Linear, rowLanes: number): bigint | undefined {
  const [{ base }, spread] = [value, spreadOf(value, rowLanes)];
  if (spread === undefined) return undefined;
  const width = spread === 0n ? 0 : spread.toString(2).length;
  return width <= base.zeros ? (1n << BigInt(width)) - 1n : undefined;
}

const knownValue = ({ form, base }: Linear): bigint | undefined => (form === "uniform" ? base.constant : undefined);

function shiftRight(sign: "s" | "u", value: Linear, amount: Linear, rowLanes: number): Maybe {
  const [shift, differing] = [knownValue(amount), laneBits(value, rowLanes)];
  if (shift === undefined || differing === undefined || shift < 0n || shift > 31n || differing >> shift)
    return undefined;
  return uniform(unknown(i32[`shr_${sign}`](wordOf(value.base), shift)));
}

function mask(value: Linear, bits: Linear, rowLanes: number): Maybe {
  const [kept, differing] = [knownValue(bits), laneBits(value, rowLanes)];
  if (kept === undefined || differing === undefined) return undefined;
  const base = kept >= 0n && kept >> BigInt(value.base.zeros) === 0n ? ZERO : word.and(value.base, bits.base);
  if ((kept & differing) === 0n) return uniform(base);
  return (kept & differing) === differing ? affine(base, value.x, value.y) : undefined;
}

/** Compilers write `or` for a sum that cannot carry. */
function disjointOr(bits: 32 | 64, value: Linear, other: Linear, rowLanes: number): Maybe {
  const inner = Math.min(value.base.zeros, value.x.zeros, value.y.zeros);
  const zeros = value.form === "wide" ? Math.min(value.origin.zeros, value.scale.zeros + inner) : inner;
  const [least, spread] = [other.base.constant, spreadOf(other, rowLanes)];
  if (other.form === "wide" || least === undefined || spread === undefined || least < 0n) return undefined;
  return (least + spread) >> BigInt(zeros) === 0n ? sum(bits, "add", value, other) : undefined;
}

type Rule = (inputs: Linear[], rowLanes: number) => Maybe;

const RULES = new Map<string, Rule>();
const define = (names: string, rule: Rule): void => {
  for (const name of names.split(" ")) RULES.set(name, rule);
};

for (const bits of [32, 64] as const) {
  const typed = (opcode: string): string => ["s", "u", "b"].map((sign) => `${opcode}.${sign}${bits}`).join(" ");
  define(`${typed("mov")} mov.f${bits}`, (inputs) => (inputs.length === 1 ? inputs[0] : undefined));
  define(typed("add"), ([a, b]) => sum(bits, "add", a, b));
  define(typed("sub"), ([a, b]) => sum(bits, "sub", a, b));
  define(typed("neg"), ([a]) => sum(bits, "sub", constant(0n, `b${bits}`), a));
  define(typed("not"), ([a]) => sum(bits, "sub", constant(-1n, `b${bits}`), a));
  define(typed("mul.lo"), ([a, b]) => product(bits, a, b));
  define(typed("mad.lo"), ([a, b, c]) => sum(bits, "add", product(bits, a, b), c));
  define(typed("shl"), ([a, b]) => shiftLeft(bits, a, b));
  define(typed("or"), ([a, b], rowLanes) => disjointOr(bits, a, b, rowLanes) ?? disjointOr(bits, b, a, rowLanes));
}
for (const sign of ["s", "u"] as const) {
  const wide = (a: Linear, b: Linear): Maybe => product(64, extend(a, sign === "s"), extend(b, sign === "s"));
  define(`mul.wide.${sign}32`, ([a, b]) => wide(a, b));
  define(`mad.wide.${sign}32`, ([a, b, c]) => sum(64, "add", wide(a, b), c));
  define(`cvt.s64.${sign}32 cvt.u64.${sign}32`, ([a]) => extend(a, sign === "s"));
  define(`cvt.${sign}32.s64 cvt.${sign}32.u64`, ([a]) => truncate(a));
  define(`shr.${sign}32`, ([a, b], rowLanes) => shiftRight(sign, a, b, rowLanes));
}
define("and.b32", ([a, b], rowLanes) => mask(a, b, rowLanes));

/** The result of an instruction on linear inputs, if it is linear too. */
export const linearResult = (name: string, inputs: Linear[], rowLanes: number): Maybe =>
  RULES.get(name)?.(inputs, rowLanes);
