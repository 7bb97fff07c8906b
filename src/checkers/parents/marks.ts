/** The bytes that one thread's share of a grid touches. */
import { defineCallouts } from "../../engine/checker.ts";
import { NURSERIES } from "../../engine/device-runtime.ts";
import type { Execution } from "../../engine/execution.ts";
import { LANES } from "../../machine/abi.ts";
import { type AccessFacts, type AccessKind, bytesOf, isStrong, mayReadFlag } from "../../machine/compiled.ts";
import { firstLane } from "../../machine/lanes.ts";
import { eventOf, type WarpEvent } from "../../services/order/events.ts";
import { Bytes, eachPage, PAGE } from "./bytes.ts";
import { type FamilyFacts, SiteRun } from "./layout.ts";

export const CALLOUTS = defineCallouts("parents", {
  access: {
    takes: ["i32", "i32", "f64", "f64"],
    handle: (run, site, lanes, region, origin) => run.own(Marks).add(site, lanes, region, origin),
  },
  endRun: { takes: ["i32"], handle: (run, site) => run.own(Marks).endRun(site) },
});

/** Neighbouring lanes, which touch `size` bytes each, `step` apart. Offsets count from the start of the page. */
export interface Stretch {
  event: WarpEvent;
  block: number;
  lane: number;
  count: number;
  offset: number;
  step: number;
  size: number;
}

/** What the accesses of one kind on one line have done to one page. */
export interface Mark {
  site: number;
  kind: AccessKind;
  isStrong: boolean;
  /** It gives the thread a value that another may have written as a signal. */
  listens: boolean;
  region: number;
  page: number;
  bytes: Bytes;
  /** For a grid that queues work. A later access of the same lanes to the same bytes stands for an earlier one. */
  stretches: Map<number, Stretch> | undefined;
}

const KINDS: Record<AccessKind, number> = { load: 0, store: 1, atomic: 2 };
const MOST_PAGES = 2 ** 28;

export class Marks {
  /** By region, and then by line, manner and page. */
  private readonly regions = new Map<number, Map<number, Mark>>();
  private readonly queues: boolean;

  constructor(private readonly run: Execution) {
    this.queues = (run.kernel.facts.plugins.parents as FamilyFacts).queues;
  }

  list(): Mark[] {
    return [...this.regions.values()].flatMap((marks) => [...marks.values()]);
  }

  add(site: number, lanes: number, region: number, origin: number): void {
    const { run } = this;
    const { offsets } = run;
    const { access } = run.kernel.facts.sites[site];
    // The buffer for a child's parameters is no allocation of the program's.
    if (!access || (this.queues && !NURSERIES.get(run.job)?.memory.withRegion(region))) return;
    const [size, blamed] = [bytesOf(access), run.blame(site)];
    const event = this.queues ? eventOf(run, lanes) : undefined;
    for (let rest = lanes; rest !== 0; ) {
      const lane = firstLane(rest);
      const page = Math.floor((origin + offsets[lane]) / PAGE);
      const offset = origin + offsets[lane] - page * PAGE;
      const step = lane < LANES - 1 && offsets[lane + 1] === offsets[lane] ? 0 : size;
      const end = Math.min(LANES, step ? lane + (PAGE - offset) / size : LANES);
      let next = lane + 1;
      while (next < end && rest & (1 << next) && offsets[next] - offsets[next - 1] === step) next++;
      rest &= next < LANES ? -1 << next : 0;
      const count = next - lane;
      const { stretches } = this.mark(blamed, access, region, page, offset, offset + (count - 1) * step + size);
      if (!event) continue;
      const thread = event.blockFirst - run.job.firstThread + event.warp * LANES + lane;
      const key = (((thread * PAGE + offset) * LANES + count - 1) * 2 + Math.sign(step)) * 8 + Math.log2(size);
      stretches?.set(key, { event, block: run.block.index, lane, count, offset, step, size });
    }
  }

  endRun(site: number): void {
    const { arena, kernel } = this.run;
    const [record, { access }] = [kernel.site(site), kernel.facts.sites[site]];
    const region = arena.get(record, SiteRun.region);
    if (!region || !access) return;
    arena.set(record, SiteRun.region, 0);
    eachPage(arena.get(record, SiteRun.low), arena.get(record, SiteRun.high), (page, low, high) =>
      this.mark(site, access, region, page, low, high),
    );
  }

  private mark(site: number, access: AccessFacts, region: number, page: number, low: number, high: number): Mark {
    const [{ kind }, strong, listens] = [access, isStrong(access), mayReadFlag(access)];
    const manner = ((this.run.kernel.lineOf[site] * 3 + KINDS[kind]) * 2 + Number(strong)) * 2 + Number(listens);
    const key = manner * MOST_PAGES + page;
    const marks = this.regions.get(region) ?? new Map<number, Mark>();
    if (marks.size === 0) this.regions.set(region, marks);
    let mark = marks.get(key);
    if (mark) mark.bytes.add(low, high);
    else {
      const stretches = this.queues ? new Map() : undefined;
      mark = { site, kind, isStrong: strong, listens, region, page, bytes: new Bytes(low, high), stretches };
      marks.set(key, mark);
    }
    return mark;
  }
}
