import { availableParallelism } from "node:os";
import { MAX_WORKERS } from "../machine/abi.ts";
import { SPIN_MILLISECONDS } from "./bell.ts";
import { type Effort, Meter, scaled, workersFor } from "./effort.ts";
import { Hand } from "./hand.ts";
import type { BlockShape, Job, KernelImage, Workplace } from "./job.ts";

/** What one thread does in the time that a worker takes to start. */
const PER_START: Effort = { work: 1_000_000, milliseconds: 40 };

/** So many times the work that was foreseen calls for a new count of workers. */
const SURPRISE = 3;

const CORES = availableParallelism();
/** In a loop of short launches the main thread, the program and V8's optimiser each keep a core busy, and no worker may wait for one. */
const BRISK_WORKERS = CORES - 3;
/** Where blocks wait for each other, a worker that loses its core to V8's optimiser holds up all the rest. */
const IN_ORDER_SHARE = 3 / 4;

/** The worker threads. They are started when first wanted, and join a launch whenever they are ready. */
export class Crew {
  private readonly hands: Hand[] = [];
  private workplace: Workplace | undefined;
  private readonly seen = new Meter();
  private lastFinished = Number.NEGATIVE_INFINITY;
  /** As the latest long launch found them, or would have if they had helped with the one before. */
  private areAwake = false;

  /** `foreseen` is the work, in milliseconds, for which it has been given the right number of workers. */
  constructor(
    readonly size: number,
    private readonly foreseen = 0,
  ) {}

  get mustered(): number {
    return this.hands.length;
  }

  get isReady(): boolean {
    return this.hands.every(({ bell }) => bell.isReady);
  }

  get isAtWork(): boolean {
    return this.hands.some((hand) => hand.isEngaged);
  }

  /** Starts workers until there are this many, or as many as are allowed. */
  muster(count: number): void {
    const { hands, workplace } = this;
    while (hands.length < Math.min(this.size, MAX_WORKERS - 1, count)) {
      const hand = new Hand(hands.length + 1, hands.length < BRISK_WORKERS);
      if (workplace) hand.brief(workplace);
      hands.push(hand);
    }
  }

  release(): void {
    for (const hand of this.hands) hand.release();
  }

  /** Gives workers, which may start before there is a GPU, the one that they work for. */
  attach(workplace: Workplace): void {
    this.workplace = workplace;
    for (const hand of this.hands) hand.brief(workplace);
  }

  rehearse(image: KernelImage, shape: BlockShape): void {
    for (const hand of this.hands) hand.rehearse(image, shape);
  }

  /** The ready workers that a launch should be offered to, beside those that have it. */
  volunteers(job: Job, blocksLeft: number, perBlock: Effort): Hand[] {
    const { seen } = this;
    const wanted = this.wantedFor(job, blocksLeft, perBlock);
    const { work, milliseconds } = scaled(perBlock, job.blocks);
    const bar = scaled(PER_START, 1 + this.hands.length);
    const total = seen.milliseconds + milliseconds;
    if (total > SURPRISE * this.foreseen && (seen.work + work > bar.work || total > bar.milliseconds))
      this.muster(wanted);
    return this.hands.filter(
      (hand, index) => index < wanted && hand.lastLaunch !== job.launchNumber && !hand.isEngaged && hand.bell.isReady,
    );
  }

  wantedFor({ isInOrder }: Pick<Job, "isInOrder">, blocks: number, perBlock: Effort): number {
    const brisk = this.areAwake ? Math.min(workersFor(blocks, perBlock, "awake"), BRISK_WORKERS) : 0;
    const wanted = Math.max(brisk, workersFor(blocks, perBlock, "asleep"));
    return isInOrder ? Math.min(wanted, Math.ceil(IN_ORDER_SHARE * Math.max(CORES, this.size + 1)) - 1) : wanted;
  }

  noteStarted(): void {
    this.areAwake = performance.now() - this.lastFinished < SPIN_MILLISECONDS;
  }

  noteFinished({ work, milliseconds }: Effort): void {
    this.lastFinished = performance.now();
    this.seen.note(work, milliseconds);
  }

  async stop(): Promise<void> {
    await Promise.all(this.hands.splice(0).map((hand) => hand.stop()));
  }
}
