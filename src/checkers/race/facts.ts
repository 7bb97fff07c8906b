import type { KernelFacts, Root } from "../../machine/compiled.ts";
import type { Strength } from "./cell.ts";
import type { OwnershipFacts, Place } from "./ownership.ts";

/** How one access is checked. This stands beside the access, whose own scope and order stay as the PTX has them. */
export interface Role {
  /** False where no other access can be concurrent with it. */
  checked: boolean;
  strength: Strength;
  /**
   * What the value that it reads is for. It `seeds` a compare-and-swap of the same address, `guards` an atomic on the
   * same array, is `polled` until it changes, or `decides` a branch.
   */
  purpose?: "seeds" | "guards" | "polled" | "decides";
  /** Some lanes may drop the value that it reads; `clamped` if its index is held within bounds too. */
  droppable?: "maybe" | "clamped" | "always";
  /** A load that several threads make alike, or the store by which the only one that uses it writes it back. */
  replicated?: boolean;
  /** A store of a value made from what the thread has just loaded from the same place. */
  updates?: boolean;
  /** Its index in `OwnershipFacts.sharedGroups`. */
  group?: number;
  /** Its index in `RaceFacts.lineSites`. */
  line?: number;
}

export interface Use {
  writes: boolean;
  /** All are atomics that reach the whole device, which never race with each other. */
  onlyAtomics: boolean;
  /** The log2 of the narrowest access. */
  granule: number;
}

export const COORDINATES = ["%tid.x", "%tid.y", "%tid.z", "%ctaid.x", "%ctaid.y", "%ctaid.z"];

export interface Addressing {
  /** It is `loaded` from memory, `folded` by a division or the like, or a `linear` function of the thread's position. */
  way: "loaded" | "folded" | "linear";
  /** For each of `COORDINATES`, whether the address depends on it. */
  follows: boolean[];
}

export interface RaceFacts {
  /** By the site of a store; and which of `COORDINATES` the kernel reads at all. */
  addressing: Record<number, Addressing>;
  coordinates: boolean[];
  /** In a kernel with no fence: the atomics whose result is tested for one value, as when the last block is found. */
  tickets: number[];
  /** By site. */
  roles: Record<number, Role>;
  /** A cell names a site of the same line and role by an index into this, and 0 for none. */
  lineSites: number[];
  sharedGranules: number[];
  /** Some loop waits for another thread; and a library's own does, by relaxed reads. */
  polls: boolean;
  libraryPolls: boolean;
  /** How the kernel reaches the global memory that these roots point into, and where, if formulas say so. */
  reaches: (Use & { roots: Root[]; places?: Place[] })[];
  /** One site for each line whose plain read seeds a compare-and-swap. */
  seeds: number[];
  ownership: OwnershipFacts;
  /** It keeps traces of its accesses to shared memory. */
  recalls: boolean;
}

export const COARSEST_GRANULE = 4;

export const raceFacts = ({ plugins }: KernelFacts): RaceFacts => plugins.race as RaceFacts;
