import { LANES, TABLES } from "../../machine/abi.ts";
import type { FunctionBuilder } from "../../wasm/builder.ts";
import { isSame } from "../../wasm/expression.ts";
import {
  type Expr,
  type I32,
  type I64,
  type IntegerType,
  i32,
  i32x4,
  i64,
  i64x2,
  lanesHolding,
  typed,
  type V128,
  type ValueType,
  v128,
} from "../../wasm/wat.ts";
import { type Linear, longOf, type Term, wordOf } from "../analysis/linear.ts";
import type { Kind, Quad } from "../operations/operation.ts";
import { lastLane } from "../support/current.ts";

/** Four neighbouring lanes: one turn of a loop over a warp. */
export class Chunk {
  private readonly known: { value: Expr; variable: Expr }[] = [];

  protected constructor(
    protected readonly f: FunctionBuilder,
    readonly firstLane: I32,
    protected readonly rowLanes: number,
    /** The same as `firstLane`, where that is a constant. */
    private readonly knownLane?: number,
  ) {}

  static at(f: FunctionBuilder, lane: number, rowLanes: number): Chunk {
    return new Chunk(f, i32.const(lane), rowLanes, lane);
  }

  /** Writes out every chunk of the warp, with no loop. */
  static all(f: FunctionBuilder, rowLanes: number, body: (chunk: Chunk) => void): void {
    for (let lane = 0; lane < LANES; lane += 4) f.scope(() => body(Chunk.at(f, lane, rowLanes)));
  }

  /** Loops from the first to the last chunk in which the mask has lanes. */
  static each(f: FunctionBuilder, mask: I32, rowLanes: number, body: (chunk: Chunk) => void): void {
    const end = f.let("i32", i32.add(lastLane(mask), 1));
    f.count(i32.and(i32.ctz(mask), 28), end, 4, (lane) => body(new Chunk(f, lane, rowLanes)));
  }

  /** For what seldom needs a closer look: runs `look` if any bit of the vector is set. */
  ifAny(doubts: V128, look: () => void): void {
    this.f.rarely(v128.any_true(doubts), look);
  }

  load(base: I64, offset: number, kind: Kind): Quad {
    return this.read(base, offset, kind).map((half) => this.f.let("v128", half));
  }

  /** From rows that are `rowStep` bytes apart. */
  loadRows(base: I64, rowStep: I64, kind: Kind): Quad {
    return this.load(this.rowBase(base, rowStep, kind), 0, kind);
  }

  /** As `load`, for one use and at once. */
  read(base: I64, offset: number, kind: Kind): Quad {
    const [pointer, start] = this.place(base, offset, kind);
    return halvesOf(kind).map((half) => v128.load(pointer, start + half));
  }

  /** Where a plane would start, for this chunk to lie in it where it lies in its row. */
  rowBase(base: I64, rowStep: I64, kind: Kind): I64 {
    const { rowLanes, knownLane } = this;
    if (rowLanes === LANES) return base;
    const shift = Math.log2(rowLanes);
    const row = knownLane === undefined ? i64.unsigned(i32.shr_u(this.firstLane, shift)) : knownLane >> shift;
    return i64.add(base, i64.mul(i64.sub(rowStep, rowLanes * laneBytes(kind)), row));
  }

  /** With `only`, the other lanes keep their values. */
  store(base: I64, offset: number, kind: Kind, value: Quad, only?: I32): void {
    const [pointer, start] = this.place(base, offset, kind);
    const chosen = only && (kind === "b64" ? i64x2.widen(this.expand(only), "s") : [this.expand(only)]);
    for (const [index, half] of halvesOf(kind).entries()) {
      const merged = chosen
        ? i32x4.laneselect(value[index], v128.load(pointer, start + half), chosen[index])
        : value[index];
      this.f.emit(v128.store(pointer, merged, start + half));
    }
  }

  /** This chunk's bits of a lane mask, as a vector. */
  expand(bits: I32): V128 {
    const entry = i32.shl(i32.and(i32.shr_u(bits, this.firstLane), 15), 4);
    return this.once(v128.load(i64.unsigned(entry), TABLES.laneMasks));
  }

  /** Adds a vector of lane masks to the bits gathered in a variable. */
  gather(bits: I32, vector: V128): void {
    this.f.set(bits, i32.or(bits, i32.shl(i32x4.bitmask(vector), this.firstLane)));
  }

  laneIds(): V128 {
    return this.once(v128.load(this.laneOffset(), TABLES.laneIds));
  }

  spread(value: Linear, kind: Kind): Quad {
    const { form, base, origin, scale, signed } = value;
    if (form === "uniform") {
      if (kind === "b64") return [i64x2.splat(longOf(base)), i64x2.splat(longOf(base))];
      return [i32x4.splat(kind === "pred" ? i32.sub(0, wordOf(base)) : wordOf(base))];
    }
    const index = this.affine(value);
    if (form === "affine") return [index];
    return i64x2
      .widen(index, signed ? "s" : "u")
      .map((half) => this.f.let("v128", i64x2.add(i64x2.splat(longOf(origin)), times(half, scale))));
  }

  affine({ base, x, y }: Pick<Linear, "base" | "x" | "y">): V128 {
    const lanes = this.laneIds();
    const columns = this.rowLanes === 32 ? lanes : v128.and(lanes, i32x4.splat(this.rowLanes - 1));
    const rows = i32x4.shr_u(lanes, Math.log2(this.rowLanes));
    const steps = [
      ...(x.constant === 0n ? [] : [times(columns, x)]),
      ...(y.constant === 0n || this.rowLanes === 32 ? [] : [times(rows, y)]),
    ];
    const sum = i32x4.add(i32x4.splat(wordOf(base)), ...steps);
    return this.once(sum);
  }

  private laneOffset(): I64 {
    return this.once(i64.unsigned(i32.shl(this.firstLane, 2)));
  }

  private place(base: I64, offset: number, kind: Kind): [pointer: I64, offset: number] {
    if (this.knownLane !== undefined) return [base, offset + this.knownLane * laneBytes(kind)];
    return [this.once(i64.add(base, kind === "b64" ? i64.shl(this.laneOffset(), 1) : this.laneOffset())), offset];
  }

  private once<T extends ValueType>(value: Expr<T>): Expr<T> {
    const known = this.known.find((each) => isSame(each.value, value));
    if (known) return typed(value.type, known.variable);
    const variable = this.f.let(value.type, value);
    this.known.push({ value, variable });
    return variable;
  }
}

const laneBytes = (kind: Kind): number => (kind === "b64" ? 8 : 4);
const halvesOf = (kind: Kind): number[] => (kind === "b64" ? [0, 16] : [0]);

function times(vector: V128, { wat, constant, zeros }: Term): V128 {
  const lanes = lanesHolding<IntegerType>(wat.type);
  if (constant === 1n) return vector;
  return constant === 1n << BigInt(zeros) ? lanes.shl(vector, zeros) : lanes.mul(vector, lanes.splat(wat));
}
