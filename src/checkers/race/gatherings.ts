/** Crowds that have all released to one address, as at a grid's barrier. Whoever acquires the last release follows them all. */
import type { Execution } from "../../engine/execution.ts";
import { LANES } from "../../machine/abi.ts";
import { firstLane } from "../../machine/lanes.ts";
import { shortcutsOf } from "../../services/order/callouts.ts";
import type { Handover, Shortcuts } from "../../services/order/shortcuts.ts";
import { Crowds, LOST, Member, RING } from "./crowd.ts";

const MOST_KEPT = 2 ** 14;

export class Gatherings {
  private readonly shortcuts: Shortcuts | undefined;
  /** By the first member of a list that no longer changes. */
  private readonly known = new Map<number, Handover | undefined>();

  constructor(private readonly run: Execution) {
    this.shortcuts = shortcutsOf(run);
  }

  /** Whether the thread is sure to come after this member and all that are listed behind it. */
  precede(first: number, thread: number): boolean {
    const { shortcuts, known } = this;
    if (!shortcuts) return false;
    if (known.size > MOST_KEPT) known.clear();
    if (!known.has(first)) known.set(first, this.lastHandover(shortcuts, first, thread));
    const last = known.get(first);
    return last !== undefined && shortcuts.hasAcquired(last, thread);
  }

  private lastHandover(shortcuts: Shortcuts, first: number, thread: number): Handover | undefined {
    const { arena, worker, job, block } = this.run;
    const ring = arena.get(worker, Crowds.ring);
    let last: Handover | undefined;
    for (let number = first; number !== 0; ) {
      if (number === LOST || (arena.word(ring) - number) >>> 0 > RING.kept) return undefined;
      const member = ring + RING.start + (number & (RING.members - 1)) * RING.memberBytes;
      const [warp, lanes] = [arena.get(member, Member.warp) >>> 0, arena.get(member, Member.lanes)];
      number = arena.get(member, Member.next);
      if (lanes === 0) continue;
      const inBlock = ((warp - job.firstThread) >>> 0) % (block.warps.length * LANES);
      const when = arena.get(member, Member.when) >>> 0;
      const found = shortcuts.handover(thread, {
        blockFirst: warp - inBlock,
        thread: inBlock + firstLane(lanes),
        when,
      });
      if (!found || lanes & ~found.theirs) return undefined;
      if (last && (last.region !== found.region || last.offset !== found.offset)) return undefined;
      if (!last || last.write < found.write) last = found;
    }
    return last;
  }
}
