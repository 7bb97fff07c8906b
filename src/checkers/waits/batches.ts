/** Operations in batches that end together, and the waits that tell a thread that they have. */
import type { Execution } from "../../engine/execution.ts";
import type { ResidentBlock } from "../../engine/resident-block.ts";
import { LANES, Warp } from "../../machine/abi.ts";
import type { AccessKind, AsyncQueue } from "../../machine/compiled.ts";
import { firstLane } from "../../machine/lanes.ts";
import { eventOf, type Relation, relationTo, type WarpEvent } from "../../services/order/events.ts";
import type { Phase } from "../../services/phases/phase.ts";

/** An operation has read its source before it has written its destination. */
export type Side = "source" | "destination";

export interface Wait extends WarpEvent {
  site: number;
  /** By lane, how many groups it had committed. The latest `allowed` of them may still be pending. */
  committed: readonly number[];
  allowed: number;
  sourceOnly: boolean;
}

/** What a warp has done about a queue, in order: a wait, or the handing of some lanes' operations to a phase. */
export interface Link {
  wait?: Wait;
  phase?: Phase;
  lanes: number;
  next?: Link;
}

/** What one lane did at one instruction. */
export interface Transfer {
  batch: Batch;
  site: number;
  lane: number;
  kind: AccessKind;
}

/** The number of the first thread in the warp of one of the running block's. */
export const warpNumberOf = (run: Execution, thread: number): number => (run.block.firstThread + (thread & -LANES)) | 0;

/** For each warp, the lanes of which something has been found out. */
export class Learned {
  /** Pairs of a warp's first thread number and its lanes. */
  private readonly pairs: number[] = [];
  /** The thread numbers of a block of which it is known as a whole. */
  private blockFirst = 0;
  private blockThreads = 0;

  has(run: Execution, thread: number): boolean {
    return (this.lanesOf(warpNumberOf(run, thread)) & (1 << thread)) !== 0;
  }

  lanesOf(warpNumber: number): number {
    if ((warpNumber - this.blockFirst) >>> 0 < this.blockThreads) return -1;
    const at = this.placeOf(warpNumber);
    return at < 0 ? 0 : this.pairs[at + 1];
  }

  /** Returns all that are known now. */
  add(run: Execution, thread: number, lanes: number): number {
    const warpNumber = warpNumberOf(run, thread);
    let at = this.placeOf(warpNumber);
    if (at < 0) at = this.pairs.push(warpNumber, 0) - 2;
    this.pairs[at + 1] |= lanes;
    return this.pairs[at + 1];
  }

  addBlock({ block }: Execution): void {
    this.blockFirst = block.firstThread | 0;
    this.blockThreads = block.warps.length * LANES;
  }

  private placeOf(warpNumber: number): number {
    let at = this.pairs.length - 2;
    while (at >= 0 && this.pairs[at] !== warpNumber) at -= 2;
    return at;
  }
}

/** The operations that a warp issues between two commits or waits, or at one instruction that an mbarrier counts. */
export class Batch {
  lanes = 0;
  /** Its place in the table of doubts of the block that it writes to, while it has one. */
  slot: { index: number; doubts: number; owner: ResidentBlock | undefined } | undefined;
  /** Who is known to come after the end of its reads, and of its writes. */
  readonly source = new Learned();
  readonly destination = new Learned();

  constructor(
    readonly queue: AsyncQueue,
    readonly block: number,
    readonly issued: WarpEvent,
    /** By lane, the number of the group that it is in. */
    readonly groups: readonly number[],
    /** What follows this link concerns it. */
    readonly start: Link,
  ) {}

  /** The lanes whose operations a wait is for. */
  coveredBy({ lanes, committed, allowed }: Wait, among = this.lanes): number {
    let covered = 0;
    for (let rest = lanes & among; rest !== 0; rest &= rest - 1) {
      const lane = firstLane(rest);
      if (committed[lane] - allowed > this.groups[lane]) covered |= 1 << lane;
    }
    return covered;
  }

  /** Whether a thread of the running block comes after the end of a lane's operations. */
  isOver(run: Execution, thread: number, lane: number, side: Side): boolean {
    if (this[side].has(run, thread)) return true;
    const wanted = 1 << lane;
    for (let link = this.start.next; link; link = link.next) {
      const { wait, phase, lanes } = link;
      if (!(lanes & wanted)) continue;
      const aware = phase?.knownTo(run, thread);
      if (aware) return this.learn(run, thread, side, { mine: aware }, lanes);
      if (!wait || (wait.sourceOnly && side !== "source") || !this.coveredBy(wait, wanted)) continue;
      // A product belongs to the whole warp, so any of its lanes may pass on the news.
      const relation = relationTo(run, thread, wait, this.queue === "mma" ? lanes : wanted);
      const before = this.queue === "mma" && relation.theirs ? lanes : relation.theirs;
      if (before & wanted) return this.learn(run, thread, side, relation, this.coveredBy(wait, before));
    }
    return false;
  }

  private learn(
    run: Execution,
    thread: number,
    side: Side,
    { mine, isForAll }: Omit<Relation, "theirs">,
    ended: number,
  ): true {
    if (this.lanes & ~ended) return true;
    const { arena, block } = run;
    if (isForAll) this[side].addBlock(run);
    const known = isForAll ? -1 : this[side].add(run, thread, mine);
    if (
      side !== "destination" ||
      this.slot?.owner !== block ||
      arena.get(block.warps[thread >> 5], Warp.alive) & ~known
    )
      return true;
    const word = this.slot.doubts + 4 * this.slot.index;
    arena.setWord(word, isForAll ? 0 : arena.word(word) & ~(1 << (thread >> 5)));
    return true;
  }
}

const NONE_COMMITTED: readonly number[] = Array.from({ length: LANES }, () => 0);

/** One warp's operations of one kind. */
export class Queue {
  lastWait: Wait | undefined;
  /** The next waits are shown to these, until they return true. */
  watchers: ((wait: Wait) => boolean)[] = [];
  private committed: readonly number[] = NONE_COMMITTED;
  private last: Link = { lanes: 0 };
  private open: Batch | undefined;
  /** By site, the copies that are being made and that an mbarrier is about to count. */
  private readonly uncounted = new Map<number, Batch>();

  constructor(
    private readonly run: Execution,
    private readonly kind: AsyncQueue,
  ) {}

  /** The batch that an operation of the running warp belongs to. */
  batchFor(issue: number, isCounted: boolean): Batch {
    const batch = (isCounted ? this.uncounted.get(issue) : this.open) ?? this.newBatch(isCounted);
    if (isCounted) this.uncounted.set(issue, batch);
    else this.open = batch;
    return batch;
  }

  /** Gives the copies just made at `issue` to a phase. */
  count(issue: number, lanes: number, phase: Phase): Batch {
    const batch = this.batchFor(issue, true);
    batch.start.next = { phase, lanes, next: batch.start.next };
    return batch;
  }

  close(issue: number): void {
    this.uncounted.delete(issue);
  }

  commit(lanes: number): void {
    this.committed = this.committed.map((groups, lane) => groups + ((lanes >> lane) & 1));
    this.open = undefined;
  }

  wait(site: number, lanes: number, allowed: number, sourceOnly: boolean): void {
    const { blockFirst, warp, when } = eventOf(this.run, lanes);
    const wait = { blockFirst, warp, lanes, when, site, committed: this.committed, allowed, sourceOnly };
    this.lastWait = wait;
    this.append({ wait, lanes });
    if (this.watchers.length > 0) this.watchers = this.watchers.filter((watcher) => !watcher(wait));
  }

  track(lanes: number, phase: Phase): void {
    this.append({ phase, lanes });
  }

  private append(link: Link): void {
    this.last.next = link;
    this.last = link;
    this.open = undefined;
  }

  private newBatch(isCounted: boolean): Batch {
    const { run } = this;
    return new Batch(
      this.kind,
      run.block.index,
      eventOf(run, -1),
      this.committed,
      isCounted ? { lanes: 0 } : this.last,
    );
  }
}
