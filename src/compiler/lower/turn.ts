import { LANES } from "../../machine/abi.ts";
import type { FunctionBuilder } from "../../wasm/builder.ts";
import { type I32, type I64, type Statement, unlikely, type V128, v128 } from "../../wasm/wat.ts";
import type { Kind, Quad } from "../operations/operation.ts";
import { Chunk } from "./chunk.ts";

interface Store {
  base: I64;
  offset: number;
  kind: Kind;
  value: Quad;
  only: I32 | undefined;
}

/** One turn of the fused loop, built once so that it can be both looped over and written out. Its loads come first and its stores last. */
export class Turn extends Chunk {
  private readonly loads: { into: Quad; read: (chunk: Chunk) => Quad }[] = [];
  private readonly stores: Store[] = [];
  private readonly doubts: { vector: V128; look: () => void }[] = [];
  private readonly work: Statement;

  constructor(f: FunctionBuilder, rowLanes: number, body: (chunk: Chunk) => void) {
    super(f, f.declare("i32"), rowLanes);
    this.work = f.capture(() => body(this));
  }

  override load(base: I64, offset: number, kind: Kind): Quad {
    return this.hoist(kind, (chunk) => chunk.read(base, offset, kind));
  }

  override loadRows(base: I64, rowStep: I64, kind: Kind): Quad {
    return this.hoist(kind, (chunk) => chunk.read(chunk.rowBase(base, rowStep, kind), 0, kind));
  }

  override store(base: I64, offset: number, kind: Kind, value: Quad, only?: I32): void {
    this.stores.push({ base, offset, kind, only, value: value.map((half) => this.f.bind("v128", half)) });
  }

  override ifAny(vector: V128, look: () => void): void {
    this.doubts.push({ vector, look });
  }

  loopOver(mask: I32): void {
    Chunk.each(this.f, mask, this.rowLanes, (chunk) => {
      this.compute(chunk);
      for (const { vector, look } of this.doubts) chunk.ifAny(vector, look);
      for (const { base, offset, kind, value, only } of this.stores) chunk.store(base, offset, kind, value, only);
    });
  }

  /**
   * For all chunks, with no loop; with `isWhole`, no store spares a lane. If there can be doubts, the stores wait for one
   * test of them all, so that a loop can do the work again.
   */
  writeOut(isWhole: boolean, leaveIf: (condition: I32) => void): void {
    const { f } = this;
    const waiting: (() => void)[] = [];
    const doubted = f.let("v128", v128.zero);
    for (let lane = 0; lane < LANES; lane += 4) {
      const chunk = Chunk.at(f, lane, this.rowLanes);
      this.compute(chunk);
      for (const { vector } of this.doubts) f.set(doubted, v128.or(doubted, vector));
      for (const { base, offset, kind, value, only } of this.stores) {
        const store = (quad: Quad) => (): void => chunk.store(base, offset, kind, quad, isWhole ? undefined : only);
        if (this.doubts.length === 0) store(value)();
        else waiting.push(store(value.map((half) => f.let("v128", half))));
      }
    }
    if (this.doubts.length > 0) leaveIf(unlikely(v128.any_true(doubted)));
    for (const store of waiting) store();
  }

  private hoist(kind: Kind, read: (chunk: Chunk) => Quad): Quad {
    const into = Array.from({ length: kind === "b64" ? 2 : 1 }, () => this.f.declare("v128"));
    this.loads.push({ into, read });
    return into;
  }

  private compute(chunk: Chunk): void {
    const { f } = this;
    f.set(this.firstLane, chunk.firstLane);
    for (const { into, read } of this.loads)
      for (const [half, value] of read(chunk).entries()) f.set(into[half], value);
    f.emit(this.work);
  }
}
