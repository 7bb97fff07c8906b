/** Judges the uses of registers that had no value on the path that their thread took. */
import type { Execution } from "../../engine/execution.ts";
import type { Thread } from "../../engine/incidents.ts";
import type { SiteFacts } from "../../machine/compiled.ts";
import type { Origin } from "../../services/tracing/marks.ts";
import { Taints } from "../../services/tracing/taints.ts";
import { Allowance } from "./allowance.ts";

export const isUsers = ({ location, inLibrary }: SiteFacts): boolean => location !== undefined && !inLibrary;

export interface BlankRead {
  /** Where it was first computed with, or else used. */
  site: number;
  isOfLibrary: boolean;
}

export class BlankValues {
  /** By site, how often a library's work on a blank was let pass. */
  readonly excused = new Map<number, number>();
  private readonly reported = new Set<number>();

  constructor(private readonly run: Execution) {}

  enter(read: BlankRead, step: number, register: number, lanes: number, computed: number): void {
    const { run } = this;
    if (this.reported.has(read.site) || !run.own(Allowance).covers(read.site, -1 - step)) return;
    const markOf = (lane: number) => {
      const thread = run.threadAt(lane);
      const origin: Origin = { usedAt: (use) => this.report(read, thread, use) };
      return { origin, low: -1, high: -1, computed: (computed & (1 << lane)) !== 0 };
    };
    run.own(Taints).enter(step, register, lanes, markOf);
  }

  /** Libraries work on the items of a tile that lie past the end of the data, and then discard them. */
  private report({ site, isOfLibrary }: BlankRead, thread: Thread, use: number): void {
    const { run } = this;
    const facts = run.kernel.facts.sites[use];
    const signs = [!isOfLibrary, isUsers(facts), facts.access !== undefined];
    if (signs.filter(Boolean).length < 2) {
      this.excused.set(site, (this.excused.get(site) ?? 0) + 1);
      return;
    }
    this.reported.add(site);
    run.record("unset-variable", { site, thread }, () => ({ use: run.blame(use), onSomePaths: true }));
  }
}
