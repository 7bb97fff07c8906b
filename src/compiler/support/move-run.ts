/** Copies between neighbouring addresses and the planes of neighbouring lanes, four lanes at a time. */

import { Region, Worker } from "../../machine/abi.ts";
import type { Callable, FunctionBuilder, ModuleBuilder } from "../../wasm/builder.ts";
import { apply, element, type I32, type I64, i32, i32x4, i64, i64x2, typed, type V128, v128 } from "../../wasm/wat.ts";
import { type AccessPlan, elementIndexes, laneOf, planeOffset, registerBytes } from "./access-plan.ts";
import { CURRENT } from "./current.ts";

export const VECTOR = 16;
const PAGE = 4096;
const CACHE_LINE = 64;
const FITS_CACHE = 2 ** 21;

const vectorOp = (name: string, ...operands: V128[]): V128 => typed("v128", apply(name, ...operands));
const indexes = (count: number): number[] => Array.from({ length: count }, (_, index) => index);
const halves = (vectors: V128[]): V128[][] => [vectors.slice(0, vectors.length / 2), vectors.slice(vectors.length / 2)];

/** The words of `a` and `b` that are at even and at odd places, and the reverse, for units of one word and of two. */
const SHUFFLES = {
  4: {
    split: [
      [0, 2, 4, 6],
      [1, 3, 5, 7],
    ],
    join: [
      [0, 4, 1, 5],
      [2, 6, 3, 7],
    ],
  },
  8: {
    split: [
      [0, 1, 4, 5],
      [2, 3, 6, 7],
    ],
    join: [
      [0, 1, 4, 5],
      [2, 3, 6, 7],
    ],
  },
};

class Quartet {
  private readonly shuffles: (typeof SHUFFLES)[4];
  /** How many registers' worth of bytes a lane has in memory, and how many elements each of those holds. */
  private readonly units: number;
  private readonly packed: number;

  constructor(
    private readonly f: FunctionBuilder,
    private readonly plan: AccessPlan,
    /** Where a byte of the four lanes' values lies. */
    private readonly memory: (byte: number) => [pointer: I64, offset: number],
  ) {
    this.shuffles = SHUFFLES[plan.elementBytes === 8 ? 8 : 4];
    this.units = Math.ceil(plan.bytes / registerBytes(plan));
    this.packed = plan.elements / this.units;
  }

  load(planes: I64, lane: number): void {
    const { f, plan, packed } = this;
    let vectors = this.read();
    if (plan.bytes === 1) vectors = [vectorOp("i16x8.extend_low_i8x16_u", vectors[0])];
    if (plan.bytes <= 2) vectors = [vectorOp("i32x4.extend_low_i16x8_u", vectors[0])];
    for (let left = this.units; left > 1; left /= 2) {
      const pairs = indexes(vectors.length / 2).map((pair) => [vectors[2 * pair], vectors[2 * pair + 1]]);
      const split = this.shuffles.split.flatMap((words) => pairs.map(([a, b]) => i32x4.shuffle(a, b, words)));
      vectors = split.map((each) => f.let("v128", each));
    }
    const [bits, each] = [8 * plan.elementBytes, registerBytes(plan) / 4];
    for (const index of elementIndexes(plan)) {
      for (const half of indexes(each)) {
        const unit = vectors[Math.floor(index / packed) * each + half];
        const raised = (): V128 => i32x4.shl(unit, 32 - bits * ((index % packed) + 1));
        const isWhole = bits >= 32 || (packed === 1 && !plan.signed);
        const value = isWhole ? unit : i32x4[plan.signed ? "shr_s" : "shr_u"](raised(), 32 - bits);
        f.emit(v128.store(planes, value, this.placeOf(index, lane) + half * VECTOR));
      }
    }
  }

  /** Gives vectors that are not zero where memory changes, if the plan asks. */
  store(planes: I64, lane: number): V128[] {
    const { f, plan, packed } = this;
    const bits = 8 * plan.elementBytes;
    const elementAt = (index: number, half: number): V128 => {
      const value = v128.load(planes, this.placeOf(index, lane) + half * VECTOR);
      const low = bits >= 32 ? value : v128.and(value, i32x4.splat(2 ** bits - 1));
      return index % packed === 0 ? low : i32x4.shl(low, bits * (index % packed));
    };
    let vectors = indexes(this.units).flatMap((unit) =>
      indexes(registerBytes(plan) / 4).map((half) =>
        f.let("v128", v128.or(...indexes(packed).map((part) => elementAt(unit * packed + part, half)))),
      ),
    );
    for (let left = this.units; left > 1; left /= 2) {
      const [even, odd] = halves(vectors);
      const joined = even.flatMap((a, pair) => this.shuffles.join.map((words) => i32x4.shuffle(a, odd[pair], words)));
      vectors = joined.map((each) => f.let("v128", each));
    }
    if (plan.bytes <= 2) f.set(vectors[0], vectorOp("i16x8.narrow_i32x4_u", vectors[0], vectors[0]));
    if (plan.bytes === 1) f.set(vectors[0], vectorOp("i8x16.narrow_i16x8_u", vectors[0], vectors[0]));
    const before = plan.countsChanges ? this.read() : [];
    const [memory, at] = this.memory(0);
    if (plan.bytes === 1) f.emit(i32.store(memory, i32x4.extract(vectors[0], 0), at));
    else if (plan.bytes === 2) f.emit(i64.store(memory, i64x2.extract(vectors[0], 0), at));
    else {
      for (const [index, each] of vectors.entries()) {
        const [pointer, offset] = this.memory(index * VECTOR);
        f.emit(v128.store(pointer, each, offset));
      }
    }
    return before.map((each, index) => v128.xor(each, vectors[index]));
  }

  /** Less than a vector is repeated to fill one. */
  private read(): V128[] {
    const { bytes } = this.plan;
    const load = { 1: v128.load32_splat, 2: v128.load64_splat }[bytes] ?? v128.load;
    return indexes(Math.ceil(bytes / 4)).map((index) => this.f.let("v128", load(...this.memory(index * VECTOR))));
  }

  private placeOf(index: number, lane: number): number {
    return planeOffset(this.plan, index) + lane * registerBytes(this.plan);
  }
}

/** `count` is a multiple of four. */
export function moveRun(
  f: FunctionBuilder,
  plan: AccessPlan,
  pointer: I64,
  lanes: I64,
  count: I32 | number,
  reach = (address: I64) => address,
): void {
  const move = (memory: I64, planes: I64, lane: number): void =>
    f.scope(() => {
      const quartet = new Quartet(f, plan, (byte) => [reach(memory), lane * plan.bytes + byte]);
      if (plan.kind === "load") return quartet.load(planes, lane);
      const changes = quartet.store(planes, lane);
      if (changes.length > 0) f.emit(Worker.changes.increase(CURRENT.worker, v128.any_true(v128.or(...changes))));
    });
  if (typeof count === "number" && plan.elements === 1)
    for (const each of indexes(count / 4)) move(pointer, lanes, 4 * each);
  else
    f.count(0, count, 4, (lane) =>
      move(f.let("i64", element(pointer, lane, plan.bytes)), f.let("i64", laneOf(plan, lanes, lane)), 0),
    );
}

/** For four lanes with a vector or more each, at their own `pointers`. Changes are not counted. */
export function moveWideLanes(f: FunctionBuilder, plan: AccessPlan, pointers: I64[], planes: I64): void {
  const place = (byte: number): [I64, number] => [pointers[Math.floor(byte / plan.bytes)], byte % plan.bytes];
  new Quartet(f, { ...plan, countsChanges: false }, place)[plan.kind === "load" ? "load" : "store"](planes, 0);
}

const touchPage = (module: ModuleBuilder): Callable =>
  module.function("touchPage", { region: "i64", offset: "i64" }, undefined, (f, { region, offset }) => {
    const size = f.let("i64", Region.size.load(region));
    f.if(i32.or(i64.lt_u(size, FITS_CACHE), i64.gt_u(i64.add(offset, PAGE), size)), () => f.return());
    const start = f.let("i64", i64.add(Region.data.load(region), offset));
    const lines = indexes(PAGE / CACHE_LINE).map((line) => i32.load8_u(start, line * CACHE_LINE));
    f.emit(i32.store(CURRENT.worker, i32.or(...lines), Worker.touched.offset));
  });

/**
 * Between two runs lies too much work for the processor to wait for both at once, and WebAssembly cannot prefetch. So
 * the run at the start of a page reads a byte of each of the page's cache lines, and the waits for those overlap.
 * Lanes that are a `step` apart leave gaps, which several accesses fill: the one at the page's first byte does it.
 */
export function fetchAhead(
  module: ModuleBuilder,
  f: FunctionBuilder,
  plan: AccessPlan,
  region: I64,
  offset: I64,
  step?: I64,
): void {
  if (plan.space !== "global") return;
  const inPage = i32.and(i32.wrap(offset), PAGE - 1);
  const touch = (): void => f.emit(touchPage(module)(region, offset));
  if (step) f.rarely(i32.eqz(inPage), () => f.if(i64.le_u(step, CACHE_LINE), touch));
  else f.rarely(i32.lt_u(inPage, plan.rowLanes * plan.bytes), touch);
}
