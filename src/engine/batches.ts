import { Control, type Job, SEGMENTS, threadNumbersOf, threadsIn } from "./job.ts";

const BATCHES = 1024;
/** Fewer threads than this touch too few pages to be worth a segment. */
const THREADS_PER_SEGMENT = 2 ** 14;

export function dealingOf(
  shape: Pick<Job, "blocks" | "block" | "cluster" | "isInOrder">,
): Pick<Job, "blocksPerBatch" | "segments"> {
  const perCluster = shape.cluster ? threadsIn(shape.cluster) : 1;
  if (shape.isInOrder) return { blocksPerBatch: perCluster, segments: 1 };
  return {
    blocksPerBatch: Math.max(1, Math.ceil(shape.blocks / perCluster / BATCHES)) * perCluster,
    segments: Math.max(1, Math.min(SEGMENTS, Math.floor(threadNumbersOf(shape) / THREADS_PER_SEGMENT))),
  };
}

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
    this.perSegment = Math.ceil(job.blocks / job.blocksPerBatch / job.segments);
  }

  /** About so many blocks that nobody else has, and at least one batch unless there are none left. */
  claim(wanted: number): { first: number; end: number } {
    const { perSegment, control } = this;
    const { blocks, blocksPerBatch, segments } = this.job;
    const claims = Math.max(1, Math.round((perSegment * blocksPerBatch) / Math.max(blocksPerBatch, wanted)));
    const count = Math.ceil(perSegment / claims);
    for (; this.visited < segments; this.visited++) {
      const segment = (this.home + this.visited) % segments;
      if (control[Control.claimed + segment] >= perSegment) continue;
      const start = segment * perSegment;
      const taken = Atomics.add(control, Control.claimed + segment, count);
      const first = (start + taken) * blocksPerBatch;
      if (taken < perSegment && first < blocks)
        return { first, end: Math.min(blocks, (start + Math.min(perSegment, taken + count)) * blocksPerBatch) };
    }
    return { first: blocks, end: blocks };
  }

  /** By all workers. */
  claimed(): number {
    let batches = 0;
    for (let segment = 0; segment < this.job.segments; segment++)
      batches += Math.min(this.perSegment, this.control[Control.claimed + segment]);
    return Math.min(this.job.blocks, batches * this.job.blocksPerBatch);
  }
}
