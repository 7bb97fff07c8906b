import { Control, type Job, SEGMENTS } from "./job.ts";

/**
 * Deals out a launch's blocks. The grid is cut into segments, and each worker starts on one of its own, so that workers
 * seldom wait for the same fresh page. One thread alone gets all the blocks in order, and so do
 * several if the blocks may wait for each other.
 */
export class Batches {
  private readonly perSegment: number;
  private visited = 0;

  constructor(
    private readonly job: Job,
    private readonly control: Uint32Array,
    readonly home: number,
  ) {
    this.perSegment = Math.ceil(job.blocks / job.blocksPerBatch / (job.isInOrder ? 1 : SEGMENTS));
  }

  /** About so many blocks that nobody else has, and at least one batch unless there are none left. */
  claim(wanted: number): { first: number; end: number } {
    const { perSegment } = this;
    const { blocks, blocksPerBatch } = this.job;
    const count = Math.min(perSegment, Math.max(1, Math.floor(wanted / blocksPerBatch)));
    for (; this.visited < SEGMENTS; this.visited++) {
      const segment = (this.home + this.visited) % SEGMENTS;
      const start = segment * perSegment;
      if (start * blocksPerBatch >= blocks) continue;
      const taken = Atomics.add(this.control, Control.claimed + segment, count);
      const first = (start + taken) * blocksPerBatch;
      if (taken < perSegment && first < blocks)
        return { first, end: Math.min(blocks, (start + Math.min(perSegment, taken + count)) * blocksPerBatch) };
    }
    return { first: blocks, end: blocks };
  }

  /** By all workers. */
  claimed(): number {
    let batches = 0;
    for (let segment = 0; segment < SEGMENTS; segment++)
      batches += Math.min(this.perSegment, Atomics.load(this.control, Control.claimed + segment));
    return Math.min(this.job.blocks, batches * this.job.blocksPerBatch);
  }
}
