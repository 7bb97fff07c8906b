import type { Footprint } from "../../engine/api.ts";
import { defineCallouts, type LaunchView } from "../../engine/checker.ts";
import type { Execution } from "../../engine/execution.ts";
import { Block, Site } from "../../machine/abi.ts";
import { isStrong, type SiteFacts } from "../../machine/compiled.ts";
import type { AddressSpace } from "../../machine/memory.ts";

/** A site keeps the span that it has touched of one region, and hands it over when it moves on to another. */
export const SiteSpan = Site.extend("footprints", { region: "i64", low: "i64", high: "i64", touched: "i64" });

/** Added to a region's address, once a thread of the block has waited for the launch before its own. */
export const AFTER_WAIT = 8;
export const { phase: BlockPhase } = Block.extend("footprints", { phase: "i64" });

export const CALLOUTS = defineCallouts("footprints", {
  retire: { takes: ["i32"], handle: (run, site) => run.own(Touches).retire(site) },
});

export interface Touch {
  site: number;
  /** Its region, with `AFTER_WAIT` and its kind of access. */
  key: number;
  low: number;
  high: number;
  bytes: number;
}

/** Regions are aligned records, so one of these added to a region's address makes a key. */
const KIND_OFFSETS = { load: 0, store: 1, atomic: 2, poll: 3, signal: 4 };
const STRONG_KINDS = { load: "poll", store: "signal", atomic: "atomic" } as const;
const FOOTPRINT_ACCESS = { load: "read", store: "write", atomic: "atomic" } as const;

function kindOf({ access }: SiteFacts): keyof typeof KIND_OFFSETS {
  if (!access) return "load";
  return isStrong(access) ? STRONG_KINDS[access.kind] : access.kind;
}

/** Keeps one range for each region and kind of access. */
function addTouch(ranges: Map<number, Touch>, touch: Touch): void {
  const known = ranges.get(touch.key);
  if (!known) return void ranges.set(touch.key, touch);
  known.site = Math.min(known.site, touch.site);
  known.low = Math.min(known.low, touch.low);
  known.high = Math.max(known.high, touch.high);
  known.bytes += touch.bytes;
}

/** What one thread's share of a launch has touched. */
export class Touches {
  private readonly ranges = new Map<number, Touch>();

  constructor(private readonly run: Execution) {}

  retire(site: number): void {
    const { arena, kernel } = this.run;
    const record = kernel.site(site);
    const region = arena.get(record, SiteSpan.region);
    if (region === 0) return;
    arena.set(record, SiteSpan.region, 0);
    addTouch(this.ranges, {
      site,
      key: region + KIND_OFFSETS[kindOf(kernel.facts.sites[site])],
      low: arena.get(record, SiteSpan.low),
      high: arena.get(record, SiteSpan.high),
      bytes: arena.get(record, SiteSpan.touched),
    });
  }

  /** Another launch of the kernel may use its site records next. */
  retireAll(): void {
    for (const site of this.run.kernel.globalSites) this.retire(site);
  }

  list(): Touch[] {
    return [...this.ranges.values()];
  }
}

function merged(brought: Touch[][]): Touch[] {
  const ranges = new Map<number, Touch>();
  for (const touches of brought) for (const touch of touches) addTouch(ranges, touch);
  return [...ranges.values()];
}

export function footprintsOf(brought: Touch[][], { launch, prepared }: LaunchView, memory: AddressSpace): Footprint[] {
  const { sites } = prepared.image.facts;
  const footprints: Footprint[] = [];
  for (const { site, key, low, high, bytes } of brought.length === 1 ? brought[0] : merged(brought)) {
    const kind = kindOf(sites[site]);
    const allocation = memory.withRegion(key - KIND_OFFSETS[kind] - (key & AFTER_WAIT));
    const access = FOOTPRINT_ACCESS[sites[site].access?.kind ?? "load"];
    const location = () => sites[site].location ?? launch.location();
    const early = (key & AFTER_WAIT) === 0;
    if (allocation)
      footprints.push({
        allocation,
        access,
        polls: kind === "poll",
        signals: kind === "signal",
        early,
        start: low,
        end: high,
        bytes,
        location,
      });
  }
  return footprints;
}
