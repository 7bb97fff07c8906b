/** A tensor map goes through a proxy of its own. One in global memory must be released after its stores, and then acquired. */
import type { Execution } from "../../engine/execution.ts";
import { decodeAddress, resolveAddress } from "../../engine/faults.ts";
import type { Place } from "../../engine/incidents.ts";
import { firstLane } from "../../machine/lanes.ts";
import { TENSOR_MAP } from "../../machine/tensor-map.ts";
import { eventOf, relationTo, type WarpEvent } from "../../services/order/events.ts";
import { Learned } from "./batches.ts";
import type { Shadow, Store } from "./shadow.ts";

declare module "../../engine/incidents.ts" {
  interface Details {
    /** `store` is the site that wrote it, if this launch did. */
    "unfenced-map": { place: Place; lacks: "release" | "acquire"; store: number | undefined };
  }
}

interface Acquisition extends WarpEvent {
  /** The stores that the map held, and one of them that no release had followed. */
  held: Store[];
  unreleased: Store | undefined;
}

interface MapPlace {
  region: number;
  offset: number;
  held: Store[];
}

const areSame = (a: Store[], b: Store[]): boolean => a.length === b.length && a.every((store, at) => store === b[at]);

/** Undefined for a map that is a kernel's parameter, or in no memory at all. */
export function findMap(run: Execution, address: bigint, shadowOf: (region: number) => Shadow): MapPlace | undefined {
  const decoded = decodeAddress(address, []);
  if (decoded.space !== "global") return undefined;
  const { region, offset, size } = resolveAddress(run, decoded, 0);
  if (offset >= size || decoded.address - offset === run.job.parametersAddress) return undefined;
  const { stores } = shadowOf(region);
  const held = Array.from(
    { length: TENSOR_MAP.usedWords },
    (_, word) => stores.get(Math.floor(offset / 4) + word) ?? [],
  );
  return { region, offset, held: held.flat() };
}

/** The maps that the threads of one block have acquired. */
export class AcquiredMaps {
  private readonly byPlace = new Map<string, Acquisition[]>();

  acquire(run: Execution, lanes: number, { region, offset, held }: MapPlace): void {
    const event = eventOf(run, lanes);
    const { thread } = run.threadAt(firstLane(lanes));
    const isReleased = ({ stores, lane }: Store): boolean => {
      const asked = { ...stores, fences: stores.mapReleases, fenced: new Learned() };
      return stores.mapReleases.separate(run, asked, lane, thread, undefined);
    };
    const unreleased = held.find((store) => !isReleased(store));
    const kept = (this.byPlace.get(`${region} ${offset}`) ?? []).filter((each) => areSame(each.held, held));
    const isRepeated = kept.some(
      (each) => each.warp === event.warp && !(lanes & ~each.lanes) && each.unreleased === unreleased,
    );
    this.byPlace.set(`${region} ${offset}`, isRepeated ? kept : [...kept, { ...event, held, unreleased }]);
  }

  use(run: Execution, site: number, lanes: number, { region, offset, held }: MapPlace): void {
    const thread = run.threadAt(firstLane(lanes));
    const before = (this.byPlace.get(`${region} ${offset}`) ?? []).filter(
      (each) => areSame(each.held, held) && relationTo(run, thread.thread, each).theirs,
    );
    if (run.block.doomed || before.some(({ unreleased }) => !unreleased)) return;
    const lacks: "release" | "acquire" = before.length > 0 ? "release" : "acquire";
    const store = (before.at(0)?.unreleased ?? held.at(0))?.stores.site;
    const where = { site, thread, variety: `${store === undefined}` };
    run.record("unfenced-map", where, () => ({ place: run.placeOf(region, offset), lacks, store }));
  }
}
