/** Builds the order from a journal, as far as it is written, when a question needs more than `shortcut-code.ts` can tell. */
import type { Execution } from "../../engine/execution.ts";
import { lanesIn } from "../../machine/lanes.ts";
import { HappensBefore } from "./happens-before.ts";
import { Header } from "./journal.ts";
import { JournalReader, type Past } from "./journal-reader.ts";
import { OwnColumn } from "./own-column.ts";
import { StrongAccesses } from "./strong-accesses.ts";

export class Replay {
  private readonly reader: JournalReader;

  constructor(private readonly run: Execution) {
    this.reader = new JournalReader(run);
  }

  get hasOverflowed(): boolean {
    return this.run.arena.get(this.reader.journal, Header.overflowed) !== 0;
  }

  catchUp(): void {
    const order = this.run.own(HappensBefore);
    const present = order.vantage;
    this.reader.eachNew((entry) => this.follow(order, entry));
    order.vantage = present;
    order.hasLostTrack = this.hasOverflowed;
  }

  /** Leaves room for more entries, unless other workers may need those that it has. */
  makeRoom(): void {
    if (this.run.isShared) return this.run.arena.set(this.reader.journal, Header.overflowed, 1);
    this.catchUp();
    this.run.own(OwnColumn).startVolume();
  }

  private follow(order: HappensBefore, entry: Past): void {
    const { site, lanes } = entry;
    const { fence, access } = this.run.kernel.facts.sites[site];
    order.vantage = entry;
    if (fence) return order.fence(lanes, fence);
    const { region, origin, distances } = entry;
    const accesses = this.run.own(StrongAccesses);
    if (access?.kind !== "atomic") accesses.announce(site, lanes, region, origin, distances);
    else for (const lane of lanesIn(lanes)) accesses.announce(site, 1 << lane, region, origin, distances);
  }
}
