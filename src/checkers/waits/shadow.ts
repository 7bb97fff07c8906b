/** What last happened to each cell of a region. */
import type { Execution } from "../../engine/execution.ts";
import { Region } from "../../machine/abi.ts";
import type { Transfer } from "./batches.ts";
import { BlockState } from "./block-state.ts";
import { waitFacts } from "./facts.ts";
import type { Stores } from "./fences.ts";
import { RegionMarks } from "./layout.ts";

export const PAGE = 256;

/** A sparse array, for regions of any size. */
export class Cells<Value> {
  private readonly pages = new Map<number, (Value | undefined)[]>();
  private lastStart = -1;
  private lastPage: (Value | undefined)[] | undefined;

  get isEmpty(): boolean {
    return this.pages.size === 0;
  }

  get(index: number): Value | undefined {
    return this.turnTo(index)?.[index & (PAGE - 1)];
  }

  set(index: number, value: Value | undefined): void {
    this.pageAt(index)[index & (PAGE - 1)] = value;
  }

  /** The `PAGE` values from a multiple of that, among which is this one. */
  pageAt(index: number): (Value | undefined)[] {
    return this.turnTo(index) ?? this.addPage();
  }

  private turnTo(index: number): (Value | undefined)[] | undefined {
    const start = index - (index & (PAGE - 1));
    if (start !== this.lastStart) {
      this.lastStart = start;
      this.lastPage = this.pages.get(start);
    }
    return this.lastPage;
  }

  private addPage(): (Value | undefined)[] {
    this.lastPage = new Array(PAGE).fill(undefined);
    this.pages.set(this.lastStart, this.lastPage);
    return this.lastPage;
  }
}

export interface Store {
  stores: Stores;
  lane: number;
}

export interface Shadow {
  region: number;
  space: "global" | "shared";
  /** The last operation to write each cell, and those that have read it. Lists are shared, and never changed. */
  writers: Cells<Transfer>;
  readers: Cells<readonly Transfer[]>;
  /** By word, the ordinary store that it holds. */
  stores: Cells<Store>;
}

/** Those of one thread's share of a launch. */
export class Shadows {
  private readonly shared = new Map<number, Shadow>();
  /** Where blocks may order each other, they see each other's stores and copies in global memory. */
  private readonly common = new Map<number, Shadow>();

  constructor(private readonly run: Execution) {}

  of(region: number): Shadow {
    return this.shared.get(region) ?? this.find(region);
  }

  /** A block's shared memory lasts as long as its cluster. */
  endBlock(): void {
    const { block, kernel } = this.run;
    if (block.cluster && block.cluster.running.size > 1) return;
    for (const { sharedRegions } of block.cluster?.blocks ?? [block])
      for (let variable = 1; variable <= kernel.facts.shared.length; variable++)
        this.shared.delete(sharedRegions + variable * Region.byteLength);
  }

  private find(region: number): Shadow {
    const { arena, kernel, block } = this.run;
    const space = arena.get(region, RegionMarks.marks) === 0 ? "global" : "shared";
    const global = waitFacts(kernel.facts)?.signals ? this.common : block.own(BlockState).globalShadows;
    const shadows = space === "shared" ? this.shared : global;
    const shadow = shadows.get(region) ?? {
      region,
      space,
      writers: new Cells(),
      readers: new Cells(),
      stores: new Cells(),
    };
    shadows.set(region, shadow);
    return shadow;
  }
}
