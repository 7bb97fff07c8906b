/** Typed constructors of expressions. A number stands for a constant of the type that its place needs. */
import {
  access,
  applyWith,
  type Expr,
  isConstant,
  node,
  type Operand,
  select,
  typed,
  typedOperands,
} from "./expression.ts";
import { opcode, type ValueType } from "./opcodes.ts";

export { after, apply, drop, type Expr, type Operand, typed, unlikely } from "./expression.ts";
export type { ResultType, ValueType } from "./opcodes.ts";

export type IntegerType = "i32" | "i64";
export type I32 = Expr<"i32">;
export type I64 = Expr<"i64">;
export type V128 = Expr<"v128">;
export type Statement = Expr<"none">;

type Unary<In extends ValueType, Out extends ValueType> = (value: Operand<In>) => Expr<Out>;
type Binary<In extends ValueType, Out extends ValueType> = (a: Operand<In>, b: Operand<In>) => Expr<Out>;
type Chain<T extends ValueType> = (...operands: Operand<T>[]) => Expr<T>;
export type Load<T extends ValueType> = (address: Operand<"i64">, offset?: number) => Expr<T>;
export type Store<T extends ValueType> = (address: Operand<"i64">, value: Operand<T>, offset?: number) => Statement;

function unary<In extends ValueType, Out extends ValueType>(name: string): Unary<In, Out> {
  const op = opcode(name);
  return (value) => node(op.gives as Out, op, [typed(op.takes[0], value)]);
}

function binary<In extends ValueType, Out extends ValueType>(name: string): Binary<In, Out> {
  const op = opcode(name);
  return (a, b) => node(op.gives as Out, op, [typed(op.takes[0], a), typed(op.takes[1], b)]);
}

function chain<T extends ValueType>(name: string): Chain<T> {
  const op = opcode(name);
  const type = op.gives as T;
  return (...operands) => {
    let result = typed(type, operands[0]);
    for (let at = 1; at < operands.length; at++) result = node(type, op, [result, typed(type, operands[at])]);
    return result;
  };
}

function loader<T extends ValueType>(name: string): Load<T> {
  const op = opcode(name);
  return (address, offset = 0) => node(op.gives as T, op, [typed("i64", address)], offset);
}

function storer<T extends ValueType>(name: string): Store<T> {
  const op = opcode(name);
  return (address, value, offset = 0) => node("none", op, [typed("i64", address), typed(op.takes[0], value)], offset);
}

function named<const Name extends string, Made>(
  shape: string,
  names: readonly Name[],
  make: (name: string) => Made,
): Record<Name, Made> {
  const made = {} as Record<Name, Made>;
  for (const name of names) made[name] = make(`${shape}.${name}`);
  return made;
}

const COMPARISONS = ["eq", "ne", "lt_s", "lt_u", "le_s", "le_u", "gt_s", "gt_u", "ge_s", "ge_u"] as const;
const SHIFTS = ["shl", "shr_s", "shr_u"] as const;

function integersOfType<T extends IntegerType>(type: T) {
  const comparisons = named(type, COMPARISONS, binary<T, "i32">);
  const xor = chain<T>(`${type}.xor`);
  const choose = (condition: I32, whenTrue: Operand<T>, whenFalse: Operand<T>): Expr<T> =>
    select(condition, typed(type, whenTrue), typed(type, whenFalse));
  return {
    ...comparisons,
    ...named(type, [...SHIFTS, "sub", "div_u", "rem_u"], binary<T, T>),
    ...named(type, ["clz", "ctz", "popcnt"], unary<T, T>),
    ...named(type, ["add", "mul", "and", "or"], chain<T>),
    xor,
    eqz: unary<T, "i32">(`${type}.eqz`),
    load: loader<T>(`${type}.load`),
    store: storer<T>(`${type}.store`),
    const: (value: Operand<T>): Expr<T> => typed(type, value),
    not: (value: Operand<T>): Expr<T> => xor(value, typed(type, -1)),
    select: choose,
    /** Signed. These evaluate their operands twice. */
    min: (a: Operand<T>, b: Operand<T>): Expr<T> => choose(comparisons.lt_s(a, b), a, b),
    max: (a: Operand<T>, b: Operand<T>): Expr<T> => choose(comparisons.gt_s(a, b), a, b),
  };
}

export type Integers<T extends IntegerType = IntegerType> = ReturnType<typeof integersOfType<T>>;

/** V8 does not work these out for a constant, such as the mask of a whole warp. */
function counting(name: string, count: (word: number) => number): Unary<"i32", "i32"> {
  const make = unary<"i32", "i32">(name);
  return (value) => {
    const word = typed("i32", value);
    return isConstant(word) ? typed("i32", count(Number(word.immediate) >>> 0)) : make(word);
  };
}

export const i32 = {
  ...integersOfType("i32"),
  clz: counting("i32.clz", Math.clz32),
  ctz: counting("i32.ctz", (word) => 32 - Math.clz32(~word & (word - 1))),
  popcnt: counting("i32.popcnt", (word) => word.toString(2).replaceAll("0", "").length),
  ...named("i32", ["load8_u", "load8_s", "load16_u", "load16_s"], loader<"i32">),
  ...named("i32", ["store8", "store16"], storer<"i32">),
  wrap: unary<"i64", "i32">("i32.wrap_i64"),
};

export const i64 = {
  ...integersOfType("i64"),
  unsigned: unary<"i32", "i64">("i64.extend_i32_u"),
  signed: unary<"i32", "i64">("i64.extend_i32_s"),
  /** Pointers and offsets cross to and from JavaScript as `f64`s, which spares a BigInt. */
  fromNumber: unary<"f64", "i64">("i64.trunc_sat_f64_s"),
  toNumber: unary<"i64", "f64">("f64.convert_i64_s"),
};

/** For code that serves both widths. */
export const integers = <T extends IntegerType>(type: T): Integers<T> =>
  (type === "i32" ? i32 : i64) as unknown as Integers<T>;

export const integral = (value: Expr): Expr<IntegerType> => typed(value.type === "i32" ? "i32" : "i64", value);

/** Each gives what was in memory before. */
export const atomic = {
  load: loader<"i32">("i32.atomic.load"),
  store: storer<"i32">("i32.atomic.store"),
  exchange: (address: I64, value: Operand<"i32">): I32 => access("i32", "i32.atomic.rmw.xchg", address, 0, value),
  storeByte: storer<"i32">("i32.atomic.store8"),
  exchangeByte: (address: I64, value: Operand<"i32">, offset: number): I32 =>
    access("i32", "i32.atomic.rmw8.xchg_u", address, offset, value),
  add: (address: I64, value: I32): I32 => access("i32", "i32.atomic.rmw.add", address, 0, value),
  orByte: (address: I64, bits: Operand<"i32">): I32 => access("i32", "i32.atomic.rmw8.or_u", address, 0, bits),
  compareExchange<T extends IntegerType>(bytes: number, address: I64, expected: Expr<T>, value: Expr<T>): Expr<T> {
    const name = bytes === 2 ? "i32.atomic.rmw16.cmpxchg_u" : `${value.type}.atomic.rmw.cmpxchg`;
    return access(value.type, name, address, 0, expected, value);
  },
};

const vectorOf = (lanes: Int32Array<ArrayBuffer> | BigInt64Array<ArrayBuffer>): V128 =>
  typed("v128", applyWith("v128.const", new Uint8Array(lanes.buffer)));

const shifter = (name: string): ((vector: V128, count: Operand<"i32">) => V128) => binary<"v128" | "i32", "v128">(name);

function lanesOf<Scalar extends ValueType>(shape: string, scalar: Scalar) {
  return {
    ...named(shape, ["eq", "ne", "sub"], binary<"v128", "v128">),
    ...named(shape, ["add", "mul"], chain<"v128">),
    neg: unary<"v128", "v128">(`${shape}.neg`),
    splat: unary<Scalar, "v128">(`${shape}.splat`),
    extract: (vector: V128, lane: number): Expr<Scalar> =>
      typed(scalar, applyWith(`${shape}.extract_lane`, lane, vector)),
    replace: (vector: V128, lane: number, value: Expr<Scalar>): V128 =>
      typed("v128", applyWith(`${shape}.replace_lane`, lane, vector, value)),
  };
}

const integerLanes = <Scalar extends IntegerType>(shape: string, scalar: Scalar) => ({
  ...lanesOf(shape, scalar),
  ...named(shape, SHIFTS, shifter),
  ...named(shape, ["bitmask", "all_true"], unary<"v128", "i32">),
});

export const i32x4 = {
  ...integerLanes("i32x4", "i32"),
  ...named("i32x4", [...COMPARISONS, "min_u", "min_s", "max_u", "max_s"], binary<"v128", "v128">),
  const: (...words: number[]): V128 => vectorOf(new Int32Array(words)),
  /** As `v128.bitselect`, but cheaper, for a mask whose lanes are all ones or all zeros. */
  laneselect: (whenSet: V128, whenClear: V128, mask: V128): V128 =>
    typed("v128", applyWith("i32x4.relaxed_laneselect", undefined, whenSet, whenClear, mask)),
  /** Picks four of the eight words of `a` and `b`. */
  shuffle(a: V128, b: V128, words: number[]): V128 {
    const bytes = new Uint8Array(new Int32Array(words.map((word) => 0x0302_0100 + word * 0x0404_0404)).buffer);
    return typed("v128", applyWith("i8x16.shuffle", bytes, a, b));
  },
};

export const i64x2 = {
  ...integerLanes("i64x2", "i64"),
  const: (...longs: bigint[]): V128 => vectorOf(new BigInt64Array(longs)),
  /** Four 32-bit lanes as two vectors of 64-bit lanes. */
  widen: (vector: V128, sign: "s" | "u"): V128[] =>
    ["low", "high"].map((half) => unary<"v128", "v128">(`i64x2.extend_${half}_i32x4_${sign}`)(vector)),
};

export type Lanes<T extends IntegerType = IntegerType> = ReturnType<typeof integerLanes<T>>;

/** For code that serves both widths. */
export const lanesHolding = <T extends IntegerType>(type: T): Lanes<T> =>
  (type === "i32" ? i32x4 : i64x2) as unknown as Lanes<T>;

export const f32x4 = lanesOf("f32x4", "f32");
export const f64x2 = lanesOf("f64x2", "f64");

const BITSELECT = opcode("v128.bitselect");

export const v128 = {
  ...named("v128", ["and", "or", "xor"], chain<"v128">),
  not: unary<"v128", "v128">("v128.not"),
  andnot: binary<"v128", "v128">("v128.andnot"),
  any_true: unary<"v128", "i32">("v128.any_true"),
  bitselect: (...operands: [whenSet: V128, whenClear: V128, mask: V128]): V128 =>
    node("v128", BITSELECT, typedOperands(BITSELECT.name, BITSELECT.takes, operands)),
  ...named("v128", ["load", "load32_splat", "load64_splat"], loader<"v128">),
  store: storer<"v128">("v128.store"),
  zero: i32x4.const(0, 0, 0, 0),
};

/** `base + index * stride`, for a 32-bit index. */
export const element = (base: Operand<"i64">, index: Operand<"i32">, stride: number): I64 =>
  i64.add(base, i64.mul(i64.unsigned(index), stride));
