import { lineOf } from "./line-key.ts";
import type { Unchecked } from "./report.ts";

/** Adds up what went unchecked, to one entry for each matter and line. */
export class UncheckedTally {
  private readonly totals = new Map<string, Unchecked>();

  add(entry: Unchecked): void {
    const key = `${entry.what.en}\n${lineOf(entry.location)}`;
    this.totals.set(key, { ...entry, count: entry.count + (this.totals.get(key)?.count ?? 0) });
  }

  list(): Unchecked[] {
    return [...this.totals.values()];
  }
}
