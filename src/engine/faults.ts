import type { Outline } from "../findings/finding.ts";
import { joinOutlines, outlineOf } from "../findings/outline.ts";
import {
  CLUSTER,
  GLOBAL_SLOT,
  LANES,
  LOCAL_ADDRESS,
  Region,
  SHARED_ADDRESS,
  sharedAddressOf,
  Warp,
  Worker,
} from "../machine/abi.ts";
import { type AccessFacts, bytesOf, type SharedVariable } from "../machine/compiled.ts";
import { firstLane, lanesIn, lastLane } from "../machine/lanes.ts";
import type { Death } from "./api.ts";
import type { Execution } from "./execution.ts";
import { widenFault } from "./incidents.ts";
import { positionIn } from "./job.ts";

/** Hardware maps memory in 2 MiB pages and notices no overrun within them, nor within a block's shared memory. */
const UNNOTICED = { global: 2 ** 21, shared: 2 ** 17, local: 2 ** 16, parameter: Number.POSITIVE_INFINITY };

export type Decoded =
  | { space: "global"; address: number }
  | { space: "shared"; variable: number; offset: number }
  | { space: "local"; storedAt: number; size: number; offset: number }
  | { space: "parameter"; storedAt: number; size: number; offset: number };

export function decodeAddress(address: bigint, shared: SharedVariable[]): Decoded {
  const bits = (shift: number, mask: number): number => Number((address >> BigInt(shift)) & BigInt(mask));
  if (address >> 32n === SHARED_ADDRESS.window >> 32n) {
    const variable = bits(SHARED_ADDRESS.shift, SHARED_ADDRESS.variables) - 1;
    const start = shared[variable]?.address ?? sharedAddressOf(variable);
    return { space: "shared", variable, offset: bits(0, 2 ** 32 - 1) - start };
  }
  const { tag, tagShift, sizeShift, sizeMask, wordShift, wordMask, offsetMask, middle, scatter, scatterMask } =
    LOCAL_ADDRESS;
  if (bits(tagShift, 0xf) !== tag) return { space: "global", address: Number(BigInt.asIntN(64, address)) };
  return {
    space: "local",
    storedAt: bits(wordShift, wordMask) * 4,
    size: bits(sizeShift, sizeMask),
    offset: bits(0, offsetMask) - middle - (Math.imul(bits(wordShift, wordMask), scatter) & scatterMask),
  };
}

/** An address in another block of the cluster is faulty just as it would be in this one. */
function withoutRank({ kernel, block }: Execution, address: bigint): bigint {
  const mark = Number((address & 0xffff_ffffn) >> BigInt(CLUSTER.rankShift));
  const isPeer =
    kernel.facts.reachesPeers && address >> 32n === SHARED_ADDRESS.window >> 32n && block.cluster?.blocks[mark - 1];
  return isPeer ? address - (BigInt(mark) << BigInt(CLUSTER.rankShift)) : address;
}

/** As generated code has judged it: by the object that the pointer came from, where that is known. */
function decodeFrom({ arena, worker, kernel }: Execution, { space, home }: AccessFacts, address: bigint): Decoded {
  const plain = decodeAddress(address, kernel.facts.shared);
  if (!home || home.space === "global") return plain;
  if (space === "generic" && plain.space !== (home.space === "parameter" ? "global" : home.space)) return plain;
  const [low, high] = arena.words(worker + Worker.home.offset, 2);
  const named = (BigInt(high) << 32n) | BigInt(low);
  const offset = Number(BigInt.asIntN(home.space === "shared" ? 32 : 64, address - named));
  if (home.space === "shared") return { ...home, offset };
  if (home.space === "parameter") return { space: "parameter", storedAt: home.offset, size: home.bytes, offset };
  const object = decodeAddress(named, []);
  return object.space === "local" ? { ...object, offset: object.offset + offset } : plain;
}

const displaced = (decoded: Decoded, by: number): Decoded =>
  decoded.space === "global"
    ? { ...decoded, address: decoded.address + by }
    : { ...decoded, offset: decoded.offset + by };

export interface Resolved {
  region: number;
  /** Relative to the object, and where the object starts in the region. */
  offset: number;
  size: number;
  start: number;
}

export function registeredRegion({ job, machine }: Execution, address: number): number {
  return (
    job.registered.find((each) => address >= each.address && address < each.address + each.size)?.region ??
    machine.nowhere
  );
}

/** As generated code would, for one lane of the running warp. */
export function resolveAddress(run: Execution, decoded: Decoded, lane: number): Resolved {
  const { arena, machine } = run;
  if (decoded.space === "parameter") {
    const { region } = resolveAddress(run, { space: "global", address: run.job.parametersAddress }, lane);
    return { region, offset: decoded.offset, size: decoded.size, start: decoded.storedAt };
  }
  if (decoded.space === "local") {
    const laneBytes = arena.get(run.worker, Worker.localLaneBytes);
    const size = decoded.storedAt + decoded.size <= laneBytes ? decoded.size : 0;
    return {
      region: arena.get(run.warp, Warp.local),
      offset: decoded.offset,
      size,
      start: lane * laneBytes + decoded.storedAt,
    };
  }
  if (decoded.space === "shared") {
    const known = decoded.variable < run.kernel.facts.shared.length ? decoded.variable + 1 : 0;
    const region = run.block.sharedRegions + known * Region.byteLength;
    return {
      region,
      offset: known ? decoded.offset : Number.POSITIVE_INFINITY,
      size: arena.get(region, Region.size),
      start: 0,
    };
  }
  const slot = Math.floor(decoded.address / 2 ** GLOBAL_SLOT.shift);
  const entry = slot >= 0 && slot < GLOBAL_SLOT.count ? arena.long(machine.slots + slot * 8) : 0;
  const region = entry === 0 ? registeredRegion(run, decoded.address) : machine.nowhere + entry;
  const offset =
    region === machine.nowhere ? Number.POSITIVE_INFINITY : decoded.address - arena.get(region, Region.start);
  return { region, offset, size: arena.get(region, Region.size), start: 0 };
}

/** Undefined for an access that is not faulty. */
type Outcome = Death | "unnoticed" | undefined;

/** Records accesses that generated code has dropped, and kills the kernel where hardware would. */
export class Faults {
  /** Per warp, the lanes that hardware would have stopped. What they do next is only a consequence. */
  private readonly dead = new Int32Array(LANES);
  private deadIn = -1;

  constructor(private readonly run: Execution) {}

  /** As `Callouts.fault`. Lanes whose faults are alike are recorded together, as there may be billions. */
  record(site: number, near: number, low: number, high: number): number {
    const { run } = this;
    const { offsets, machine, job } = run;
    const { access } = run.kernel.facts.sites[site];
    const first = firstLane(near);
    if (!access) return 1 << first;
    const address = withoutRank(
      run,
      (access.space === "shared" ? SHARED_ADDRESS.window : BigInt(high >>> 0) << 32n) | BigInt(low >>> 0),
    );
    const decoded = decodeFrom(run, access, address);
    const { region, offset, size } = resolveAddress(run, decoded, first);
    const bytes = bytesOf(access);
    const freed = region === machine.graveyard;
    const isInside = (by: number): boolean => offset + by >= 0 && offset + by + bytes <= size;
    const outcomeAt = (by: number): Outcome => {
      // An H100 looks at a global address's alignment first, and at a shared one's range.
      if (((low + by) & (bytes - 1)) !== 0)
        return decoded.space === "shared" && !isInside(by) ? "illegal-address" : "misaligned-address";
      if (!freed && Math.max(-offset - by, offset + by - size) > UNNOTICED[decoded.space]) return "illegal-address";
      return isInside(by) ? undefined : "unnoticed";
    };
    const registeredAt = (by: number): number =>
      decoded.space === "global" && job.registered.length > 0 ? registeredRegion(run, decoded.address + by) : 0;
    const [outcome, inside, registered] = [outcomeAt(0), isInside(0), registeredAt(0)];
    const { block, thread } = run.threadAt(first);
    const warp = thread >> 5;
    const dead = this.deadIn === block ? this.dead[warp] : 0;
    let [faulty, least, most] = [0, Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY];
    for (let rest = near; rest !== 0; rest &= rest - 1) {
      const by = offsets[firstLane(rest)] - offsets[first];
      if (outcomeAt(by) !== outcome || isInside(by) !== inside || registeredAt(by) !== registered) continue;
      faulty |= rest & -rest;
      if (dead & rest & -rest) continue;
      least = Math.min(least, by);
      most = Math.max(most, by);
    }
    const lanes = faulty & ~dead;
    if (lanes === 0) return faulty;

    const object = "storedAt" in decoded ? decoded.storedAt : decoded.space === "shared" ? decoded.variable : region;
    const variety = `${object} ${inside} ${freed || region === machine.nowhere ? high >> 3 : ""}`;
    const death = outcome === "unnoticed" ? undefined : outcome;
    const [lowest, highest] = [address + BigInt(least), address + BigInt(most)];
    const reach = { lowest, highest, death, freed, outline: this.outline(warp, lanes) };
    const witness = firstLane(lanes);
    const incident = run.record("fault", { site, thread: run.threadAt(witness), lanes, variety }, (previous) => ({
      ...(previous ?? reach),
      address: address + BigInt(offsets[witness] - offsets[first]),
      target: displaced(decoded, offsets[witness] - offsets[first]),
    }));
    if (incident) widenFault(incident.detail, reach);
    if (death) this.kill(warp, lanes, death);
    return faulty;
  }

  private kill(warp: number, lanes: number, death: Death): void {
    const { run } = this;
    if (this.deadIn !== run.block.index) this.dead.fill(0);
    this.deadIn = run.block.index;
    this.dead[warp] |= lanes;
    run.kill(death);
  }

  private outline(warp: number, lanes: number): Outline {
    const { grid, block } = this.run.job;
    const position = positionIn(this.run.block.index, grid);
    const ends = [firstLane(lanes), lastLane(lanes)];
    const rowOf = (lane: number): number => Math.floor((warp * LANES + lane) / block[0]);
    return (rowOf(ends[0]) === rowOf(ends[1]) ? ends : [...lanesIn(lanes)])
      .map((lane) => outlineOf({ block: position, thread: positionIn(warp * LANES + lane, block) }, block))
      .reduce(joinOutlines);
  }
}
