/** What a launch can do to each allocation, worked out from its arguments before it starts. */
import type { LaunchView } from "../../engine/checker.ts";
import type { PreparedKernel } from "../../engine/kernel-store.ts";
import { isSameSize } from "../../findings/dim3.ts";
import type { Dim3 } from "../../findings/finding.ts";
import type { Root } from "../../machine/compiled.ts";
import type { Backed } from "../../machine/memory.ts";
import { followingOf } from "../../services/order/following.ts";
import { COARSEST_GRANULE, raceFacts, type Use } from "./facts.ts";
import { Ownership, type Place, parameterWordsOf } from "./ownership.ts";

/** Enough for a loop that swaps a few buffers. */
const REMEMBERED = 4;

export interface Reached extends Use {
  allocation: Backed;
  /** Each thread keeps to bytes of its own. */
  isPrivate: boolean;
}

export interface Survey {
  reached: Reached[];
  /** Through pointers whose allocation is not known. */
  anywhere: Use;
  /** As `PrivateGroups`. */
  privateGroups: number;
}

const widest = (a: Use, b: Use): Use => ({
  writes: a.writes || b.writes,
  onlyAtomics: a.onlyAtomics && b.onlyAtomics,
  granule: Math.min(a.granule, b.granule),
});

function survey(view: LaunchView): Survey {
  const { facts } = view.prepared.image;
  const { reaches, ownership: formulas } = raceFacts(facts);
  const uses = new Map<Backed, { use: Use; places: (Place[] | undefined)[] }>();
  let anywhere: Use = { writes: false, onlyAtomics: true, granule: COARSEST_GRANULE };
  let isAllKnown = true;
  for (const reach of reaches) {
    const reached = reach.roots.flatMap((root) => view.resolve(root) ?? []);
    if (reached.length === 0) [anywhere, isAllKnown] = [widest(anywhere, reach), false];
    for (const allocation of reached) {
      const { use = reach, places = [] } = uses.get(allocation) ?? {};
      uses.set(allocation, { use: widest(use, reach), places: [...places, reach.places] });
    }
  }
  // Where order is followed, atomics may be locks or flags, whose cells tell what they order.
  const maySpare = followingOf(facts) === undefined;
  const ownership = Ownership.of(view, formulas);
  const isPrivate = (places: (Place[] | undefined)[]): boolean =>
    maySpare &&
    isAllKnown &&
    places.every((list) => list !== undefined) &&
    ownership?.isPrivate(places.flat()) === true;
  const reached = Array.from(uses, ([allocation, { use, places }]) => ({
    allocation,
    writes: use.writes,
    granule: use.granule,
    onlyAtomics: maySpare && use.onlyAtomics && anywhere.onlyAtomics,
    isPrivate: use.writes && isPrivate(places),
  }));
  return { reached, anywhere, privateGroups: ownership?.privateSharedGroups() ?? 0 };
}

/** All that a survey depends on. */
interface Premises {
  grid: Dim3;
  block: Dim3;
  allocations: (Backed | undefined)[];
  parameters: Uint8Array;
}

/** The last surveys of one kernel. Arguments that no address is made from, such as a step's number, may differ. */
class Recent {
  private readonly roots: Root[];
  private readonly parameterBytes: number[];
  private readonly entries: (Premises & { survey: Survey })[] = [];

  constructor({ image }: PreparedKernel) {
    const { reaches, ownership } = raceFacts(image.facts);
    const symbols = ownership.steps.flatMap((step) => (step[0] === "symbol" ? step[1] : []));
    this.roots = [...new Set([...reaches.flatMap(({ roots }) => roots), ...symbols])];
    this.parameterBytes = parameterWordsOf(ownership).flatMap((at) => [at, at + 1, at + 2, at + 3]);
  }

  of(view: LaunchView): Survey {
    const { grid, block, parameters } = view.launch;
    const allocations = this.roots.map(view.resolve);
    const known = this.entries.find(
      (entry) =>
        entry.allocations.every((each, index) => each === allocations[index]) &&
        isSameSize(entry.grid, grid) &&
        isSameSize(entry.block, block) &&
        this.agree(entry.parameters, parameters),
    );
    if (known) return known.survey;
    const entry = { grid, block, allocations, parameters: Uint8Array.from(parameters), survey: survey(view) };
    if (this.entries.unshift(entry) > REMEMBERED) this.entries.pop();
    return entry.survey;
  }

  private agree(a: Uint8Array, b: Uint8Array): boolean {
    return this.parameterBytes.every((at) => a[at] === b[at]);
  }
}

/** A loop launches a kernel again and again on the same few arrays, and the proofs would take longer than a short launch. */
export class Surveys {
  private readonly byKernel = new Map<PreparedKernel, Recent>();

  of(view: LaunchView): Survey {
    const recent = this.byKernel.get(view.prepared) ?? new Recent(view.prepared);
    this.byKernel.set(view.prepared, recent);
    return recent.of(view);
  }
}
