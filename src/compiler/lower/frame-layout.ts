import { Frame, PLANE } from "../../machine/abi.ts";
import type { LiveSlot } from "../../machine/compiled.ts";
import { alignUp } from "../../wasm/struct.ts";
import { PARTS, type Part, partType } from "../analysis/linear.ts";
import type { Liveness } from "../analysis/liveness.ts";
import type { Shapes } from "../analysis/shapes.ts";
import type { IrFunction, Register } from "../ir.ts";
import type { Kind } from "../operations/operation.ts";

export const planesOf = (kind: Kind): number => (kind === "b64" ? 2 : 1);

const VARYING_SLOTS = { b32: "plane", b64: "doublePlane", pred: "laneBits" } as const;
const SLOT_BYTES: Record<LiveSlot["holds"], number> = {
  word: 8,
  long: 8,
  laneBits: 8,
  plane: PLANE,
  doublePlane: 2 * PLANE,
};

/**
 * Every register that outlives a block has a home in the frame, so a warp can stop between any two blocks. Planes
 * that live within one block follow the homes, and are shared by all blocks.
 */
export class FrameLayout {
  readonly slots: (LiveSlot & { register: Register })[] = [];
  private readonly homes = new Map<string, number>();
  private homesEnd: number;
  private temporaryPlanes = 0;

  constructor(fn: IrFunction, liveness: Liveness, shapes: Shapes) {
    const wanted = liveness.crossing.flatMap(
      (register): { register: Register; part: Part; holds: LiveSlot["holds"] }[] => {
        const [shape, kind] = [shapes.of(register), fn.kinds[register]];
        if (shape === "varying") return [{ register, part: "base", holds: VARYING_SLOTS[kind] }];
        return PARTS[shape.form]
          .filter((part) => shape[part].constant === undefined)
          .map((part) => ({ register, part, holds: partType(shape.form, part, kind) === "i64" ? "long" : "word" }));
      },
    );
    let end = Frame.byteLength + fn.exchangePlanes * PLANE;
    for (const { register, part, holds } of wanted.toSorted((a, b) => SLOT_BYTES[a.holds] - SLOT_BYTES[b.holds])) {
      const offset = alignUp(end, Math.min(64, SLOT_BYTES[holds]));
      this.homes.set(`${register} ${part}`, offset);
      this.slots.push({ register, offset, holds });
      end = offset + SLOT_BYTES[holds];
    }
    this.homesEnd = end;
  }

  private get temporariesStart(): number {
    return alignUp(this.homesEnd, 64);
  }

  /** For a checker, before any block is lowered: a word with a bit for each lane, kept for as long as a register lives. */
  laneBitsBeside(register: Register): number {
    const offset = this.homesEnd;
    this.slots.push({ register, offset, holds: "laneBits" });
    this.homesEnd += 4;
    return offset;
  }

  /** Complete only once every block has been lowered. */
  get bytes(): number {
    return this.temporariesStart + this.temporaryPlanes * PLANE;
  }

  home(register: Register, part: Part = "base"): number {
    const offset = this.homes.get(`${register} ${part}`);
    if (offset === undefined) throw new Error(`register ${register} has no home for its ${part}`);
    return offset;
  }

  slot(register: Register, part: Part): LiveSlot | undefined {
    const home = this.homes.get(`${register} ${part}`);
    const slot = this.slots.find(({ offset }) => offset === home);
    return slot && { offset: slot.offset, holds: slot.holds };
  }

  /** The first run of temporary planes that `taken` does not hold, which it then does. */
  temporary(planes: number, taken: Set<number>): number {
    const offsets = (first: number): number[] =>
      Array.from({ length: planes }, (_, index) => this.temporariesStart + (first + index) * PLANE);
    let first = 0;
    while (offsets(first).some((offset) => taken.has(offset))) first++;
    for (const offset of offsets(first)) taken.add(offset);
    this.temporaryPlanes = Math.max(this.temporaryPlanes, first + planes);
    return offsets(first)[0];
  }
}
