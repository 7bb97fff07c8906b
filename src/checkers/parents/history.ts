/** What the members of one family have touched so far, against which each new one is held. */
import type { Scene } from "../../engine/describe/scene.ts";
import type { Kin } from "../../engine/kinship.ts";
import type { Backed } from "../../machine/memory.ts";
import { Bytes } from "./bytes.ts";
import type { LaunchPoint } from "./launch-point.ts";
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

export function touchOf(mark: Mark, member: Member, allocation: Backed): Touch {
  const { site, kind, isStrong, listens, region, page, stretches } = mark;
  return {
    site,
    kind,
    isStrong,
    listens,
    region,
    page,
    bytes: Bytes.copyOf(mark.bytes),
    stretches,
    member,
    allocation,
  };
}

/** Touches of one page that are all plain or all strong, and all read or all write. */
class Pile {
  private touches: Touch[];
  private readonly bytes: Bytes;

  constructor(first: Touch) {
    this.touches = [first];
    this.bytes = Bytes.copyOf(first.bytes);
  }

  at(bytes: Bytes): Touch[] {
    return this.bytes.meets(bytes) ? this.touches.filter((touch) => touch.bytes.meets(bytes)) : [];
  }

  add(touch: Touch): void {
    const last = this.touches.at(-1);
    const mayReplace = last && last.member !== touch.member && !touch.isStrong && touch.bytes.includes(last.bytes);
    if (mayReplace && touch.member.kin.comesAfter(last.member.kin)) this.touches.pop();
    this.touches.push(touch);
    this.bytes.addAll(touch.bytes);
  }

  /** Whatever clashes with an earlier access to these bytes also clashes with the store that has replaced it. */
  overwrite({ bytes, member }: Touch): void {
    if (!this.bytes.meets(bytes)) return;
    for (const touch of this.touches) if (touch.member !== member) touch.bytes.remove(bytes);
    this.touches = this.touches.filter((touch) => !touch.bytes.isEmpty);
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

/** Work is queued on the main thread only, so these need not be sent anywhere. */
const HISTORIES = new WeakMap<Kin, History>();

export function historyOf({ root }: Kin): History {
  const history = HISTORIES.get(root) ?? new History();
  HISTORIES.set(root, history);
  return history;
}

export class History {
  readonly launchPoints = new Map<Kin, LaunchPoint>();
  /** Of the grids that may queue copies and fills. */
  readonly scenes = new Map<Kin, Scene>();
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
      if (piles[own]) piles[own].add(touch);
      else piles[own] = new Pile(touch);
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
    const known = this.pages.get(allocation)?.get(page);
    if (known) return known;
    const piles = CLASHING.map((): Pile | undefined => undefined);
    this.pages.set(allocation, (this.pages.get(allocation) ?? new Map()).set(page, piles));
    return piles;
  }
}
