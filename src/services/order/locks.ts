/**
 * Locks, told by what a program does: a thread swaps a word from zero, and later its block sets it back. One run has
 * the holders in one order only, so this keeps what is needed to judge the other orders too.
 */
import { countLeading } from "../../findings/bisect.ts";
import type { AccessFacts, Scope, SiteFacts } from "../../machine/compiled.ts";
import { EPOCH } from "./epochs.ts";
import { SCOPES, WITHIN } from "./scopes.ts";

/** An access, by the first thread number of its block, its thread in that block, and its epoch. */
export interface Moment {
  blockFirst: number;
  thread: number;
  when: number;
}

export const maySwapLock = ({ operation, returnsOld }: AccessFacts): boolean =>
  returnsOld === true && ["cas", "exch", "or"].includes(operation?.[0] ?? "");

export const mayLockOrUnlock = ({ kind, operation }: AccessFacts): boolean =>
  kind === "store" || ["cas", "exch", "or", "and"].includes(operation?.[0] ?? "");

export class Lock {
  holder: Section | undefined;
  /** Those that have ended, by their block and warp, and so in the order of their epochs. */
  private readonly sections = new Map<number, Section[][]>();

  get hasBeenFreed(): boolean {
    return this.sections.size > 0;
  }

  end(section: Section, at: number): void {
    section.to = at;
    this.holder = undefined;
    const ofBlock = this.sections.get(section.blockFirst) ?? [];
    this.sections.set(section.blockFirst, ofBlock);
    ofBlock[section.thread >> 5] ??= [];
    ofBlock[section.thread >> 5].push(section);
  }

  /** The thread's own, or else one of its block's. */
  sectionAt({ blockFirst, thread, when }: Moment): Section | undefined {
    const around = (this.sections.get(blockFirst) ?? []).flatMap((ofWarp) => sectionAround(ofWarp, when) ?? []);
    return around.find((each) => each.thread === thread) ?? around.at(-1);
  }
}

function sectionAround(sections: Section[], when: number): Section | undefined {
  const before = countLeading(sections, ({ from }) => from <= when) - 1;
  return before >= 0 && when < sections[before].to ? sections[before] : undefined;
}

/** The time for which one thread holds a lock. */
export class Section {
  to = Number.POSITIVE_INFINITY;
  /** By scope, the epoch of its first acquire and of its last release. */
  readonly acquired: Partial<Record<Scope, number>> = {};
  readonly released: Partial<Record<Scope, number>> = {};
  /** The latest access that another holder's conflicts with, for each scope, and what to do if no release follows. */
  private readonly exposed: Partial<Record<Scope, { when: number; report(): void }>> = {};

  constructor(
    readonly lock: Lock,
    readonly blockFirst: number,
    readonly thread: number,
    readonly from: number,
    readonly handover: { confirmed: boolean },
  ) {}

  noteHalves({ scope, acquires, releases }: NonNullable<SiteFacts["fence"]>, epoch: number): void {
    for (const each of WITHIN[scope]) {
      if (acquires) this.acquired[each] ??= epoch;
      if (releases) this.released[each] = epoch;
    }
  }

  isAcquiredBy(when: number, scope: Scope): boolean {
    return (this.acquired[scope] ?? Number.POSITIVE_INFINITY) <= when;
  }

  expose(when: number, scope: Scope, report: () => void): void {
    this.exposed[scope] = { when, report };
  }

  /** At the unlock. */
  reportUnreleased(): void {
    for (const scope of SCOPES) {
      const access = this.exposed[scope];
      if (access && (this.released[scope] ?? 0) < access.when + EPOCH) access.report();
      this.exposed[scope] = undefined;
    }
  }
}
