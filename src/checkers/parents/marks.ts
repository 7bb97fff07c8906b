/** The bytes that one thread's share of a grid touches. */
import { defineCallouts } from "../../engine/checker.ts";
import type { Execution } from "../../engine/execution.ts";
import { LANES } from "../../machine/abi.ts";
import { type AccessFacts, type AccessKind, bytesOf, isStrong, mayReadFlag } from "../../machine/compiled.ts";
import { firstLane } from "../../machine/lanes.ts";
import { eventOf, type WarpEvent } from "../../services/order/events.ts";
import { addRange, type Bytes, noBytes, PAGE } from "./bytes.ts";
import type { FamilyFacts } from "./layout.ts";

export const CALLOUTS = defineCallouts("parents", {
  access: {
    takes: ["i32", "i32", "f64", "f64"],
    handle: (run, site, lanes, region, origin) => run.own(Marks).add(site, lanes, region, origin),
  },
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

export class Marks {
  readonly all: Mark[] = [];
  /** By region and line, and then by page. */
  private readonly pages = new Map<string, Map<number, Mark>>();
  /** By site. */
  private readonly last: ({ mark: Mark; blamed: number; pages: Map<number, Mark> } | undefined)[] = [];
  private readonly queues: boolean;

  constructor(private readonly run: Execution) {
    this.queues = (run.kernel.facts.plugins.parents as FamilyFacts).queues;
  }

  add(site: number, lanes: number, region: number, origin: number): void {
    const { run } = this;
    const { offsets } = run;
    const { access } = run.kernel.facts.sites[site];
    if (!access) return;
    const size = bytesOf(access);
    const event = this.queues ? eventOf(run, lanes) : undefined;
    for (let rest = lanes; rest !== 0; ) {
      const lane = firstLane(rest);
      const page = Math.floor((origin + offsets[lane]) / PAGE);
      const offset = origin + offsets[lane] - page * PAGE;
      const step = offsets[lane + 1] === offsets[lane] ? 0 : size;
      const end = Math.min(LANES, step ? lane + (PAGE - offset) / size : LANES);
      let next = lane + 1;
      while (next < end && rest & (1 << next) && offsets[next] - offsets[next - 1] === step) next++;
      rest &= next < LANES ? -1 << next : 0;
      const count = next - lane;
      const { bytes, stretches } = this.markFor(site, access, region, page);
      addRange(bytes, offset, offset + (count - 1) * step + size);
      if (!event) continue;
      const thread = event.blockFirst - run.job.firstThread + event.warp * LANES + lane;
      const key = (((thread * PAGE + offset) * LANES + count - 1) * 2 + Math.sign(step)) * 8 + Math.log2(size);
      stretches?.set(key, { event, block: run.block.index, lane, count, offset, step, size });
    }
  }

  private markFor(site: number, access: AccessFacts, region: number, page: number): Mark {
    const { run } = this;
    const [last, blamed] = [this.last[site], run.blame(site)];
    const isNear = last?.blamed === blamed && last.mark.region === region;
    if (isNear && last.mark.page === page) return last.mark;
    const manner = { kind: access.kind, isStrong: isStrong(access), listens: mayReadFlag(access) };
    const pages = isNear ? last.pages : this.pagesOf(`${region} ${run.kernel.lineOf[blamed]} ${Object.values(manner)}`);
    let mark = pages.get(page);
    if (!mark) {
      const stretches = this.queues ? new Map() : undefined;
      mark = { site: blamed, ...manner, region, page, bytes: noBytes(), stretches };
      pages.set(page, mark);
      this.all.push(mark);
    }
    this.last[site] = { mark, blamed, pages };
    return mark;
  }

  private pagesOf(key: string): Map<number, Mark> {
    const pages = this.pages.get(key) ?? new Map();
    this.pages.set(key, pages);
    return pages;
  }
}
