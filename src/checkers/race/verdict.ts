/** Decides what two conflicting accesses amount to, when no barrier or warp sync orders them. */

import type { Execution } from "../../engine/execution.ts";
import { type AccessFacts, type AccessKind, mayAlias, mayReadFlag, type SiteFacts } from "../../machine/compiled.ts";
import { orderOf } from "../../services/order/callouts.ts";
import { epochOf, scopeWith } from "../../services/order/clock.ts";
import { followingOf, isCheckedFirst } from "../../services/order/following.ts";
import type { HappensBefore } from "../../services/order/happens-before.ts";
import type { Moment } from "../../services/order/locks.ts";
import type { Strength } from "./cell.ts";
import { Excused } from "./excuses.ts";
import { type RaceFacts, type Role, raceFacts } from "./facts.ts";
import { Flags } from "./flags.ts";
import { setPrecedent } from "./precedents.ts";

/** Each kind of race, and whether it can be harmless. */
export const SEVERITIES = {
  plain: "error",
  /** A read through the read-only cache follows a write. */
  cached: "error",
  /** Only the order in which a lock was taken orders them, and one is outside it. */
  outsideLock: "error",
  sameValue: "warning",
  unused: "warning",
  guard: "warning",
  volatile: "warning",
  /** The last block reads what the others fenced, with no fence of its own. */
  ticket: "warning",
  /** Only an mbarrier orders them, by an arrival or a wait that is relaxed or does not reach the other block. */
  weakPhase: "warning",
} as const;

export interface Verdict {
  cause: keyof typeof SEVERITIES;
  /** For accesses that a lock or a flag was meant to order: the half that is missing or too narrow, or the step from lane to lane. */
  lacks?: "release" | "acquire" | "warpSync";
}

export interface Side {
  kind: AccessKind;
  strength: Strength;
  /** Undefined in a kernel with more lines than a cell can name. */
  role?: Role;
  facts?: SiteFacts;
}

export interface Pair {
  site: number;
  thread: number;
  region: number;
  offset: number;
  mine: Side;
  theirs: Side;
  /** The other's access. `isKnown` is false where it only stands for a crowd that is not listed, as in a kernel without fences. */
  other: Moment;
  isKnown: boolean;
  sameValue: boolean;
  /** Generated code has found that nothing but an acquiring fence is missing. */
  isUnfenced: boolean;
}

const isLegal = ({ mine, theirs }: Pair): boolean => mine.strength !== "plain" && theirs.strength !== "plain";
const followsStrongWrite = ({ mine, theirs }: Pair): boolean =>
  mine.strength === "plain" && theirs.strength !== "plain" && theirs.kind !== "load";
const readerOf = ({ mine, theirs }: Pair): Side | undefined => [mine, theirs].find(({ kind }) => kind === "load");

export class Verdicts {
  private readonly facts: RaceFacts;
  private strongReads: AccessFacts[] | undefined;

  constructor(private readonly run: Execution) {
    this.facts = raceFacts(run.kernel.facts);
  }

  /** `later` is for a fault that shows only when the lock that is held is freed. */
  judge(pair: Pair, later: (verdict: Verdict) => void): Verdict | undefined {
    const { thread, other, mine, theirs } = pair;
    if (mine.facts?.access?.cached && theirs.kind !== "load") return { cause: "cached" };
    if (this.areStrongInCluster(pair)) return undefined;
    if (isLegal(pair) && this.isFlag(pair, false)) return undefined;
    if (pair.isUnfenced && !(followsStrongWrite(pair) && this.mayBeReadStrongly(theirs)))
      return this.classify(pair, "acquire");
    const order = orderOf(this.run);
    if (!order) return this.classify(pair, undefined);
    if (followsStrongWrite(pair) && order.hasSeenLastWrite(thread, pair.region, pair.offset)) return undefined;
    if (order.orders(thread, other)) {
      if (order.hasLocks) return this.underLocks(order, pair, later);
      if (order.hasWeakLinks && this.isUnpublished(order, pair)) return { cause: "weakPhase" };
      setPrecedent(this.run, thread, other, order.neighboursInOrder(thread, other, 1 << other.thread));
      return undefined;
    }
    if (order.wouldAcquire(thread, other)) return this.classify(pair, "acquire");
    const access = mine.facts?.access;
    const isEntered =
      mine.strength !== "plain" && !(access && isCheckedFirst(followingOf(this.run.kernel.facts), access));
    if (!order.hasHeardOf(thread, other, isEntered)) return this.classify(pair, undefined);
    return this.classify(pair, order.ordersSomeLane(thread >> 5, other) ? "warpSync" : "release");
  }

  /** Whether any instruction of the kernel can make a strong read of what that one writes. */
  private mayBeReadStrongly({ facts }: Side): boolean {
    const written = facts?.access;
    this.strongReads ??= this.run.kernel.facts.sites.flatMap(({ access }) =>
      access && mayReadFlag(access) ? access : [],
    );
    return !written || this.strongReads.some((read) => mayAlias(read, written));
  }

  /** Cells have no strength for cluster scope, and record it as the block's. */
  private areStrongInCluster({ mine, theirs, other }: Pair): boolean {
    const reaches = ({ facts }: Side): boolean => (facts?.access?.scope ?? "block") !== "block";
    return reaches(mine) && reaches(theirs) && scopeWith(this.run, other.blockFirst) !== "device";
  }

  /** The accesses are in order in this run. Would they be, had their threads taken a lock the other way round? */
  private underLocks(order: HappensBefore, pair: Pair, later: (verdict: Verdict) => void): Verdict | undefined {
    const { run } = this;
    const { thread, other } = pair;
    const scope = scopeWith(run, other.blockFirst);
    const cause = isLegal(pair) ? "volatile" : "plain";
    for (const own of order.heldBy(thread)) {
      const theirs = own.lock.sectionAt(other);
      if (!theirs) continue;
      own.handover.confirmed = true;
      if (own.thread !== thread || theirs.thread !== other.thread) return undefined;
      own.expose(epochOf(run, thread >> 5, "now"), scope, () => later({ cause, lacks: "release" }));
      return theirs.isAcquiredBy(other.when, scope) ? undefined : { cause, lacks: "acquire" };
    }
    if (!this.restsOn("lucky", order, pair)) return undefined;
    return { cause: isLegal(pair) ? "volatile" : "outsideLock" };
  }

  /** A read is over before its thread arrives, and a copy has its own completion, so only ordinary stores need publishing. */
  private isUnpublished(order: HappensBefore, pair: Pair): boolean {
    const { mine, theirs } = pair;
    const isOrdinary = ({ facts }: Side): boolean => facts?.access?.issue === undefined && !facts?.access?.mbarrier;
    if (theirs.kind === "load" || !isOrdinary(mine) || !isOrdinary(theirs)) return false;
    return this.restsOn("weak", order, pair);
  }

  private restsOn(link: "lucky" | "weak", order: HappensBefore, { site, thread, other }: Pair): boolean {
    const isFirm = order.ordersWithout(link, thread, other);
    if (isFirm === undefined) this.run.own(Excused).add(site, "firmOrder");
    return isFirm === false;
  }

  private classify(pair: Pair, lacks: Verdict["lacks"]): Verdict | undefined {
    const { mine, theirs } = pair;
    const bothInLibrary = mine.facts?.inLibrary && theirs.facts?.inLibrary;
    const isVolatile = [mine, theirs].some(({ strength }) => strength === "volatile");
    if (isLegal(pair) && (isVolatile || lacks)) {
      const isTooNarrow =
        [mine, theirs].some(({ strength }) => strength === "block") &&
        pair.other.blockFirst !== this.run.block.firstThread;
      if (!lacks && !isTooNarrow && this.isFlag(pair, true)) return undefined;
      return bothInLibrary && isVolatile ? undefined : { cause: "volatile", lacks };
    }
    if (lacks && bothInLibrary && this.facts.libraryPolls) {
      this.run.own(Excused).add(pair.site, "lookBack");
      return undefined;
    }
    if (lacks === "warpSync" && bothInLibrary) {
      this.run.own(Excused).add(pair.site, "leader");
      return undefined;
    }
    // Two owners of one address would also race by their stores.
    const isInBlock = pair.other.blockFirst === this.run.block.firstThread;
    if (isInBlock && mine.kind !== theirs.kind && mine.role?.replicated && theirs.role?.replicated) {
      this.run.own(Excused).add(pair.site, "replica");
      return undefined;
    }
    if (lacks === "acquire" && !this.facts.polls) return { cause: "ticket", lacks };
    if (pair.sameValue && bothInLibrary && isInBlock && pair.thread >> 5 === pair.other.thread >> 5) {
      this.run.own(Excused).add(pair.site, "unison");
      return undefined;
    }
    if (pair.sameValue) return { cause: "sameValue" };
    const { purpose, droppable } = readerOf(pair)?.role ?? {};
    if (purpose === "guards" && [mine, theirs].some(({ kind }) => kind === "atomic")) return { cause: "guard" };
    // A value that is read now can be followed to its use; of one that was read earlier, only the code can tell.
    const mayBeUnused =
      mine.kind === "load" ? droppable !== undefined : droppable === "always" || droppable === "clamped";
    return { cause: mayBeUnused ? "unused" : "plain", lacks };
  }

  /** A volatile or atomic read that races with a write is how a flag works, if the program waits or decides on it. */
  private isFlag({ mine, theirs, region, offset }: Pair, isUnordered: boolean): boolean {
    const purposes = [mine.role?.purpose, theirs.role?.purpose];
    const isOnlyScope = [mine, theirs].every(({ strength }) => strength === "block" || strength === "device");
    if (isOnlyScope) return false;
    const isWatched =
      purposes.includes("polled") || purposes.includes("seeds") || (isUnordered && purposes.includes("decides"));
    const flags = this.run.own(Flags);
    if (isWatched) flags.add(region, offset);
    return isWatched || flags.has(region, offset);
  }
}
