/** What the members of one family have touched so far, against which each new one is held. */
import type { Scene } from "../../engine/describe/scene.ts";
import type { Kin } from "../../engine/kinship.ts";
import type { Backed } from "../../machine/memory.ts";
import { addAll, type Bytes, includes, noBytes, overlap, removeAll } from "./bytes.ts";
import type { Mark } from "./marks.ts";

export interface Member {
  kin: Kin;
  /** For a copy or a fill, that of the grid that queued it. */
  scene: Scene;
  isGrid: boolean;
}

export interface Touch extends Mark {
  member: Member;
  allocation: Backed;
}

/** Touches of one page that are all plain or all strong, and all read or all write. */
class Pile {
  touches: Touch[] = [];
  private readonly bytes = noBytes();

  at(bytes: Bytes): Touch[] {
    return overlap(this.bytes, bytes) ? this.touches.filter((touch) => overlap(touch.bytes, bytes)) : [];
  }

  add(touch: Touch): void {
    const last = this.touches.at(-1);
    const mayReplace = last && last.member !== touch.member && !touch.isStrong && includes(touch.bytes, last.bytes);
    if (mayReplace && touch.member.kin.comesAfter(last.member.kin)) this.touches.pop();
    this.touches.push(touch);
    addAll(this.bytes, touch.bytes);
  }

  /** Whatever clashes with an earlier access to these bytes also clashes with the store that has replaced it. */
  overwrite({ bytes, member }: Touch): void {
    if (!overlap(this.bytes, bytes)) return;
    this.touches = this.touches.filter((touch) => touch.member === member || removeAll(touch.bytes, bytes));
  }
}

const PILES = { read: 0, write: 1, poll: 2, signal: 3 } as const;

const pileOf = ({ kind, isStrong }: Mark): number => Number(kind !== "load") + 2 * Number(isStrong);

/** By pile, those that it clashes with. */
const CLASHING = [
  [PILES.write, PILES.signal],
  [PILES.write, PILES.signal, PILES.read, PILES.poll],
  [PILES.write],
  [PILES.write, PILES.read],
];

export class History {
  private readonly pages = new Map<Backed, Map<number, (Pile | undefined)[]>>();
  private readonly listening = new Map<Kin, Touch[]>();

  /** Visits the earlier touches that each of a member's own meets, unless streams order the two. */
  add(kin: Kin, touches: Touch[], clash: (earlier: Touch, later: Touch) => void): void {
    const listening = touches.filter(({ listens }) => listens);
    if (listening.length > 0) this.listening.set(kin, listening);
    for (const touch of touches) {
      const piles = this.pilesAt(touch);
      for (const pile of CLASHING[pileOf(touch)])
        for (const earlier of piles[pile]?.at(touch.bytes) ?? [])
          if (!kin.comesAfter(earlier.member.kin)) clash(earlier, touch);
    }
    for (const touch of touches) {
      const [piles, own] = [this.pilesAt(touch), pileOf(touch)];
      if (own === PILES.write) for (const pile of piles) pile?.overwrite(touch);
      piles[own] ??= new Pile();
      piles[own].add(touch);
    }
  }

  /** Whether a chain of flags or atomics, and of launches and streams, leads from the one to the other. */
  mayHaveHeard(later: Kin, earlier: Kin): boolean {
    const [reached, asked] = [new Set([later]), new Set<Touch>()];
    for (const kin of reached) {
      for (const touch of this.listening.get(kin) ?? []) {
        for (const signal of this.pilesAt(touch)[PILES.signal]?.at(touch.bytes) ?? []) {
          const sender = signal.member.kin;
          if (sender === kin || asked.has(signal)) continue;
          asked.add(signal);
          if (sender.at(earlier.depth) === earlier) return true;
          reached.add(sender);
        }
      }
      for (const before of kin.predecessors) reached.add(before);
      if (kin.parent && kin.parent !== earlier) reached.add(kin.parent);
    }
    return false;
  }

  private pilesAt({ allocation, page }: Touch): (Pile | undefined)[] {
    const pages = this.pages.get(allocation) ?? new Map<number, (Pile | undefined)[]>();
    const piles = pages.get(page) ?? [];
    this.pages.set(allocation, pages.set(page, piles));
    return piles;
  }
}
