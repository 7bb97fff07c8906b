/** Lowers primitives for four lanes. What SIMD lacks is done lane by lane, for that primitive only. */

import { applyWith } from "../../../wasm/expression.ts";
import { apply, type Expr, i32x4, i64x2, typed } from "../../../wasm/wat.ts";
import { scalarExpression, shapeOf, signSuffix } from "./scalar.ts";
import type { Context, Target } from "./target.ts";
import { isFloat, type Primitive, type Value } from "./value.ts";

/** Gives nothing where SIMD has no good way. */
type Lowering = (value: Value, context: Context) => Expr[] | undefined;

const shuffle = (words: number[], a: Expr, b: Expr): Expr => i32x4.shuffle(typed("v128", a), typed("v128", b), words);
const lowWords = ([a, b]: Expr[]): Expr => shuffle([0, 2, 4, 6], a, b);
const highWords = ([a, b]: Expr[]): Expr => shuffle([1, 3, 5, 7], a, b);
const lowHalves = ([a, b]: Expr[]): Expr => shuffle([0, 1, 4, 5], a, b);
const interleave = (a: Expr, b: Expr): Expr[] => [shuffle([0, 4, 1, 5], a, b), shuffle([2, 6, 3, 7], a, b)];

/** Applies an instruction to each part of the arguments. */
function partwise(instruction: string, args: readonly Value[], context: Context): Expr[] {
  const parts = args.map((arg) => context.once(arg));
  return parts[0].map((_, index) => apply(instruction, ...parts.map((arg) => arg[index])));
}

const named =
  (name?: string): Lowering =>
  ({ primitive, type, args }, context) =>
    partwise(`${shapeOf(type)}.${name ?? primitive}`, args, context);

const bitwise: Lowering = ({ primitive, args }, context) => partwise(`v128.${primitive}`, args, context);

const constant: Lowering = ({ type, width, literal = 0n }) => {
  const lane = BigInt.asIntN(type === "pred" ? 1 : width, literal);
  if (width === 32) return [i32x4.const(...Array(4).fill(Number(lane)))];
  const wide = i64x2.const(lane, lane);
  return [wide, wide];
};

const select: Lowering = ({ width, args: [condition, whenTrue, whenFalse] }, context) => {
  const [mask] = width === 64 ? context.shared(condition) : context.once(condition);
  const masks = width === 64 ? interleave(mask, mask) : [mask];
  if (whenFalse.literal === 0n) return context.once(whenTrue).map((part, i) => apply("v128.and", part, masks[i]));
  const otherwise = context.once(whenFalse);
  if (whenTrue.literal === 0n) return otherwise.map((part, i) => apply("v128.andnot", part, masks[i]));
  return context.once(whenTrue).map((part, i) => apply("i32x4.relaxed_laneselect", part, otherwise[i], masks[i]));
};

const compare: Lowering = ({ primitive, args }, context) => {
  const { type, width } = args[0];
  const isOrdering = primitive === "lt" || primitive === "le";
  if (isOrdering && type === "u64") {
    const [a, b] = args.map((arg) => arg.xor(1n << 63n).signed);
    return context.once(a[primitive](b));
  }
  const masks = partwise(`${shapeOf(type)}.${primitive}${isOrdering ? signSuffix(type) : ""}`, args, context);
  return width === 64 ? [lowWords(masks)] : masks;
};

const extremum: Lowering = ({ primitive, type, width, args }, context) => {
  if (isFloat(type)) return partwise(`${shapeOf(type)}.p${primitive}`, args, context);
  if (width === 32) return partwise(`i32x4.${primitive}${signSuffix(type)}`, args, context);
  const [a, b] = args;
  for (const arg of args) context.shared(arg);
  return context.once((primitive === "min" ? b.lt(a) : b.gt(a)).select(b, a));
};

const shift: Lowering = ({ primitive, type, args: [value, count] }, context) => {
  if (count.literal === undefined) return undefined;
  const instruction = `${shapeOf(type)}.${primitive === "shl" ? "shl" : `shr${signSuffix(type)}`}`;
  return context.once(value).map((part) => apply(instruction, part, (count.literal ?? 0n) % 64n));
};

/** The quotient of 32-bit integers is exact in double precision. */
const divide: Lowering = ({ type, width, args }, context) => {
  if (isFloat(type)) return partwise(`${shapeOf(type)}.div`, args, context);
  return width === 32 ? context.once(args[0].to("f64").div(args[1].to("f64")).to(type)) : undefined;
};

function widen({ type, args: [source] }: Value, context: Context): Expr[] | undefined {
  const sign = signSuffix(source.type);
  const [lanes] = context.shared(source);
  if (type === "f64") {
    const instruction = sign ? `f64x2.convert_low_i32x4${sign}` : "f64x2.promote_low_f32x4";
    return [lanes, shuffle([2, 3, 2, 3], lanes, lanes)].map((pair) => apply(instruction, pair));
  }
  return sign ? ["low", "high"].map((half) => apply(`i64x2.extend_${half}_i32x4${sign}`, lanes)) : undefined;
}

function narrow({ type, args }: Value, context: Context): Expr[] | undefined {
  if (args[0].type !== "f64") return type === "f32" ? undefined : [lowWords(context.once(args[0]))];
  const instruction = type === "f32" ? "f32x4.demote_f64x2_zero" : `i32x4.trunc_sat_f64x2${signSuffix(type)}_zero`;
  return [lowHalves(partwise(instruction, args, context))];
}

const convert: Lowering = (value, context) => {
  const { type, width, args } = value;
  if (width !== args[0].width) return width === 64 ? widen(value, context) : narrow(value, context);
  if (width === 64) return undefined;
  if (type === "f32") return partwise(`f32x4.convert_i32x4${signSuffix(args[0].type)}`, args, context);
  return partwise(`i32x4.trunc_sat_f32x4${signSuffix(type)}`, args, context);
};

const multiplyWide: Lowering = ({ type, args }, context) => {
  const factors = args.flatMap((arg) => context.shared(arg));
  return ["low", "high"].map((half) => apply(`i64x2.extmul_${half}_i32x4${signSuffix(type)}`, ...factors));
};

const countOnes: Lowering = ({ width, args }, context) => {
  if (width === 64) return undefined;
  const [perByte] = partwise("i8x16.popcnt", args, context);
  return [apply("i32x4.extadd_pairwise_i16x8_u", apply("i16x8.extadd_pairwise_i8x16_u", perByte))];
};

const LOWERINGS: Partial<Record<Primitive, Lowering>> = {
  constant,
  select,
  as: ({ args }, context) => context.once(args[0]),
  to: convert,
  add: named(),
  sub: named(),
  mul: named(),
  div: divide,
  min: extremum,
  max: extremum,
  neg: named(),
  abs: named(),
  fma: named("relaxed_madd"),
  sqrt: named(),
  nearest: named(),
  trunc: named(),
  floor: named(),
  ceil: named(),
  and: bitwise,
  or: bitwise,
  xor: bitwise,
  not: bitwise,
  shl: shift,
  shr: shift,
  popcnt: countOnes,
  eq: compare,
  ne: compare,
  lt: compare,
  le: compare,
  mulWide: multiplyWide,
  high: ({ args }, context) => [highWords(context.once(args[0]))],
  join: ({ args: [low, high] }, context) => interleave(context.shared(low)[0], context.shared(high)[0]),
};

function extractLane(value: Value, lane: number, context: Context): Expr {
  if (value.literal !== undefined) return scalarExpression(value, [], context);
  const perPart = 128 / value.width;
  const part = context.shared(value)[Math.floor(lane / perPart)];
  return applyWith(`${shapeOf(value.type)}.extract_lane`, lane % perPart, part);
}

function laneByLane(value: Value, context: Context): Expr[] {
  const shape = shapeOf(value.type);
  const compute = (lane: number): Expr => {
    const args = value.args.map((arg) => extractLane(arg, lane, context));
    return scalarExpression(value, args, context);
  };
  const gather = (first: number, ...rest: number[]): Expr =>
    rest.reduce(
      (part, lane) => applyWith(`${shape}.replace_lane`, lane - first, part, compute(lane)),
      apply(`${shape}.splat`, compute(first)),
    );
  return value.width === 64 ? [gather(0, 1), gather(2, 3)] : [gather(0, 1, 2, 3)];
}

export const VECTOR: Target = {
  name: "vector",
  partsOf: (type) => (type.endsWith("64") ? ["v128", "v128"] : ["v128"]),
  lower: (value, context) => LOWERINGS[value.primitive]?.(value, context) ?? laneByLane(value, context),
};
