import type { Execution } from "../../engine/execution.ts";
import { LANES, PLANE, Region, Warp } from "../../machine/abi.ts";
import { lanesIn } from "../../machine/lanes.ts";
import { advance, type Epochs, epochOf, isOrderedInBlock, lastBarrierOf, makeSyncMatter } from "./clock.ts";
import type { Release } from "./knowledge.ts";
import { WarpEpochs } from "./layout.ts";

export interface BlockName {
  /** Its record, which later blocks take over. */
  pointer: number;
  firstThread: number;
}

/** The block and warp whose event is being followed, as they stand at that event. `clock.ts` explains the rest. */
export interface Vantage {
  readonly block: BlockName;
  readonly clusterHead: BlockName | undefined;
  readonly warp: number;
  /** Differs for any two warps that may have events in turn. */
  readonly actor: number;
  readonly lastBarrier: number;
  epochOf(warp: number, which: Epochs): number;
  advance(warp: number): number;
  makeSyncMatter(warp: number): void;
  isOrderedInBlock(thread: number, other: number, when: number): boolean;
  partnersOf(warp: number, lanes: number): Release["partners"];
  /** The block whose shared variable a region is. */
  ownerOf(region: number): BlockName | undefined;
  /** The word that an access is about to find, or -1 where no lock needs it. */
  wordAt(region: number, offset: number): number;
}

/** That of the running warp. */
export class Present implements Vantage {
  constructor(private readonly run: Execution) {}

  get block(): BlockName {
    return this.run.block;
  }

  get clusterHead(): BlockName | undefined {
    return this.run.block.cluster?.blocks[0];
  }

  get warp(): number {
    return this.run.arena.get(this.run.warp, Warp.index);
  }

  get actor(): number {
    return this.run.warp;
  }

  get lastBarrier(): number {
    return lastBarrierOf(this.run);
  }

  epochOf(warp: number, which: Epochs): number {
    return epochOf(this.run, warp, which);
  }

  advance(warp: number): number {
    return advance(this.run, warp);
  }

  makeSyncMatter(warp: number): void {
    makeSyncMatter(this.run, warp);
  }

  isOrderedInBlock(thread: number, other: number, when: number): boolean {
    return isOrderedInBlock(this.run, thread, other, when);
  }

  partnersOf(warp: number, lanes: number): Release["partners"] {
    const pairs = this.run.block.warps[warp] + WarpEpochs.pairs.offset;
    const rows: Uint32Array[] = [];
    for (const lane of lanesIn(lanes)) rows[lane] = this.run.arena.words(pairs + lane * PLANE, LANES).slice();
    return rows;
  }

  ownerOf(region: number): BlockName | undefined {
    return this.run.ownerOf(region);
  }

  wordAt(region: number, offset: number): number {
    const { arena } = this.run;
    return arena.word(arena.get(region, Region.data) + offset);
  }
}
