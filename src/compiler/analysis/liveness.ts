import { type IrFunction, type Register, registersOf } from "../ir.ts";

/** Which registers carry values from block to block. Sets are bit vectors over those registers alone. */
export class Liveness {
  readonly crossing: Register[] = [];
  private readonly bitOf: Int32Array;
  private readonly liveIn: Uint32Array[];
  private readonly liveOut: Uint32Array[];

  constructor({ blocks, kinds }: IrFunction) {
    this.bitOf = new Int32Array(kinds.length).fill(-1);
    const summaries = blocks.map(({ nodes, terminator }) => {
      const defined = new Set<Register>();
      const exposed: Register[] = [];
      for (const { inputs, outputs } of [...nodes, { inputs: terminator.inputs, outputs: [] }]) {
        exposed.push(...registersOf(inputs).filter((register) => !defined.has(register)));
        for (const register of outputs) defined.add(register);
      }
      for (const register of exposed)
        if (this.bitOf[register] < 0) this.bitOf[register] = this.crossing.push(register) - 1;
      return { defined, exposed };
    });
    this.liveIn = summaries.map(({ exposed }) => this.setOf(exposed));
    this.liveOut = blocks.map(() => this.setOf([]));
    const defined = summaries.map((summary) => this.setOf(summary.defined));
    for (let changed = true; changed; ) {
      changed = false;
      for (const { index, successors } of blocks.toReversed()) {
        const [liveIn, liveOut] = [this.liveIn[index], this.liveOut[index]];
        for (const successor of successors) {
          const needed = this.liveIn[successor.index];
          for (let at = 0; at < needed.length; at++) {
            if ((needed[at] & ~liveOut[at]) === 0) continue;
            liveOut[at] |= needed[at];
            liveIn[at] |= needed[at] & ~defined[index][at];
            changed = true;
          }
        }
      }
    }
  }

  isLiveIn(block: number, register: Register): boolean {
    return this.has(this.liveIn[block], register);
  }

  isLiveOut(block: number, register: Register): boolean {
    return this.has(this.liveOut[block], register);
  }

  crosses(register: Register): boolean {
    return this.bitOf[register] >= 0;
  }

  private has(set: Uint32Array, register: Register): boolean {
    const bit = this.bitOf[register];
    return bit >= 0 && ((set[bit >> 5] >>> bit) & 1) === 1;
  }

  private setOf(registers: Iterable<Register>): Uint32Array {
    const set = new Uint32Array(Math.ceil(this.crossing.length / 32));
    for (const register of registers) {
      const bit = this.bitOf[register];
      if (bit >= 0) set[bit >> 5] |= 1 << bit;
    }
    return set;
  }
}

const LIVENESS = new WeakMap<IrFunction, Liveness>();

export function livenessOf(fn: IrFunction): Liveness {
  const liveness = LIVENESS.get(fn) ?? new Liveness(fn);
  LIVENESS.set(fn, liveness);
  return liveness;
}
