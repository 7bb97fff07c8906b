import { Status, Strand, Worker } from "../machine/abi.ts";
import type { Execution } from "./execution.ts";
import type { ResidentBlock } from "./resident-block.ts";
import { framesOf } from "./strands.ts";
import { siteOfStrand } from "./waiters.ts";

const FIRST_SNAPSHOT = 4;

/**
 * Proves that blocks go round in a circle: they come back to an earlier state, having neither changed memory nor read
 * the clock. A snapshot is taken after 4, 8, 16… rounds, so a circle of any length is found. The registers of a strand that
 * only waits for memory to change do not count, since they cannot end its wait.
 */
export class Repetition {
  private snapshot: Uint8Array[] = [];

  constructor(private readonly run: Execution) {}

  /** To be asked after each of a row of rounds, numbered from 1, in which only these blocks ran. */
  isProven(blocks: ResidentBlock[], round: number): boolean {
    if (round > FIRST_SNAPSHOT && this.matches(blocks)) return true;
    if (round >= FIRST_SNAPSHOT && (round & (round - 1)) === 0)
      this.snapshot = Array.from(this.stateOf(blocks), (part) => part.slice());
    return false;
  }

  private matches(blocks: ResidentBlock[]): boolean {
    let index = 0;
    for (const part of this.stateOf(blocks)) {
      const before = this.snapshot[index++];
      if (!before || Buffer.compare(part, before) !== 0) return false;
    }
    return index === this.snapshot.length;
  }

  private *stateOf(blocks: ResidentBlock[]): Generator<Uint8Array> {
    const { arena, worker, kernel } = this.run;
    yield new Uint8Array(Int32Array.of(this.run.countChanges()).buffer);
    const isIdle = (strand: number): boolean =>
      arena.get(strand, Strand.status) === Status.ready && siteOfStrand(this.run, strand).onlyWaits === true;
    const mayReadClock = (strand: number): boolean =>
      arena.get(strand, Strand.status) === Status.ready && !isIdle(strand);
    const all = blocks.flatMap(({ strands }) => strands);
    if (!all.some(isIdle) || all.some(mayReadClock)) yield arena.bytes(worker + Worker.clock.offset, 8);
    for (const { strands, strandBytes, extras } of blocks) {
      for (const [id, { arrived }] of extras.barriers) yield Uint8Array.of(id, arrived >> 5);
      for (const strand of strands) {
        if (arena.get(strand, Strand.status) === Status.done) continue;
        const frames = framesOf(arena, strand);
        const end = Math.min(strand + strandBytes, frames[frames.length - 1] + kernel.facts.frameBytes);
        yield arena.bytes(strand, Strand.laneMembers.offset);
        if (!isIdle(strand)) yield arena.bytes(frames[0], end - frames[0]);
      }
    }
  }
}
