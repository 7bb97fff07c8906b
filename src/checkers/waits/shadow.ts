/** What last happened to each cell of a region. */
import type { Transfer } from "./batches.ts";
import type { Stores } from "./fences.ts";

const PAGE = 256;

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
    const page = this.turnTo(index) ?? this.addPage();
    page[index & (PAGE - 1)] = value;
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

export const newShadow = (region: number, space: Shadow["space"]): Shadow => ({
  region,
  space,
  writers: new Cells(),
  readers: new Cells(),
  stores: new Cells(),
});
