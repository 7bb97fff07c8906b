/** Remembers the infinities that launches and libraries leave in global memory, for the NaN that a later one makes of them. */
import type { Inspector, Premises } from "../../engine/checker.ts";
import type { Scene } from "../../engine/describe/scene.ts";
import { precedes } from "../../engine/incidents.ts";
import type { StoredInfinity } from "../../machine/allocation.ts";
import type { Arena } from "../../machine/arena.ts";
import type { Backed } from "../../machine/memory.ts";
import type { Shadow } from "../../machine/shadow.ts";
import type { Inherited, Left } from "./births.ts";
import type { NumericFacts } from "./flow.ts";
import * as say from "./messages.ts";

class Infinities implements Shadow {
  hasAny = false;
  private readonly known = new WeakMap<Backed, StoredInfinity>();

  constructor(private readonly arena: Arena) {}

  allocate(): void {}

  markInfinity(allocation: Backed, infinity: StoredInfinity): void {
    this.known.set(allocation, infinity);
    this.hasAny = true;
  }

  infinityIn(allocation: Backed): StoredInfinity | undefined {
    const infinity = this.known.get(allocation);
    if (!infinity || allocation.freedBy) return undefined;
    const [low, high] = this.arena.bytes(allocation.data + infinity.offset, 2);
    if (((low | (high << 8)) & infinity.exponent) === infinity.exponent) return infinity;
    this.known.delete(allocation);
    return undefined;
  }

  copy(to: Backed, toOffset: number, from: Backed, fromOffset: number, length: number): void {
    const infinity = this.infinityIn(from);
    if (infinity && infinity.offset >= fromOffset && infinity.offset + 2 <= fromOffset + length)
      this.known.set(to, { ...infinity, offset: infinity.offset - fromOffset + toOffset });
  }
}

function described(scene: Scene, { offset, exponent, from }: Left): StoredInfinity {
  if ("birth" in from) return { ...from, offset, exponent };
  const birth = say.inEarlierLaunch(scene.kernel, say.computes(scene.threadName(from.thread), from));
  return { offset, exponent, location: scene.locate(from.site), birth, remedy: say.remedyFor(from) };
}

export function inspectInfinities({ arena, memory }: Premises): Inspector {
  const shadow = new Infinities(arena);
  return {
    shadow,
    begin({ prepared, job, resolve, scene }) {
      if (!(prepared.image.facts.plugins.numeric as NumericFacts | undefined)?.operations.length) return undefined;
      for (const root of shadow.hasAny ? prepared.globalRoots : []) {
        const allocation = resolve(root);
        const infinity = allocation && shadow.infinityIn(allocation);
        if (infinity) job.briefs.numeric = { ...(job.briefs.numeric as Inherited | undefined), [root]: infinity };
      }
      return {
        end(brought) {
          const latestFirst = (brought as Left[][]).flat().sort((a, b) => (precedes(a.thread, b.thread) ? 1 : -1));
          for (const left of latestFirst) {
            const allocation = memory.withRegion(left.region);
            if (allocation) shadow.markInfinity(allocation, described(scene(), left));
          }
          return undefined;
        },
      };
    },
  };
}
