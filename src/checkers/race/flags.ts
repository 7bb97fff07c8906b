import type { Execution } from "../../engine/execution.ts";
import { bytesOf } from "../../machine/compiled.ts";
import { lanesIn } from "../../machine/lanes.ts";
import { followingOf } from "../../services/order/following.ts";
import { JournalReader } from "../../services/order/journal-reader.ts";
import { raceFacts } from "./facts.ts";
import { Anywhere, RegionCells } from "./layout.ts";

/** The addresses that some thread waits on or decides by, and that so carry no data. */
export class Flags {
  /** By region. */
  private readonly offsets = new Map<number, Set<number>>();
  /** Polls that a journal records are not judged one by one. */
  private readonly polls: JournalReader | undefined;

  constructor(private readonly run: Execution) {
    if (followingOf(run.kernel.facts) === "journal") this.polls = new JournalReader(run);
  }

  add(region: number, offset: number): void {
    const offsets = this.offsets.get(region) ?? new Set();
    this.offsets.set(region, offsets.add(offset));
  }

  has(region: number, offset: number): boolean {
    const isKnown = (): boolean => this.offsets.get(region)?.has(offset) === true;
    if (!isKnown()) this.notePolls();
    return isKnown();
  }

  private notePolls(): void {
    const { arena, worker, kernel } = this.run;
    const { facts } = kernel;
    const { roles } = raceFacts(facts);
    this.polls?.eachNew((event) => {
      const { access } = facts.sites[event.site];
      if (access?.kind !== "load" || roles[event.site].purpose !== "polled") return;
      const { region, origin, distances } = event;
      const cellBytes = 2 ** Math.min(arena.get(region, RegionCells.granule), arena.get(worker, Anywhere.granule));
      for (const lane of lanesIn(event.lanes))
        for (let byte = 0; byte < bytesOf(access); byte += cellBytes) this.add(region, origin + distances[lane] + byte);
    });
  }
}
