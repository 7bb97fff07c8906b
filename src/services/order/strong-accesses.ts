/** What strong reads acquire and strong writes release, and the locks that they take and free. */

import type { Execution } from "../../engine/execution.ts";
import { LANES } from "../../machine/abi.ts";
import { type AccessFacts, bytesOf, type Scope } from "../../machine/compiled.ts";
import { firstLane, lanesIn } from "../../machine/lanes.ts";
import { advance } from "./clock.ts";
import { type Company, companyOf } from "./company.ts";
import { EPOCH, EVER } from "./epochs.ts";
import { HappensBefore } from "./happens-before.ts";
import type { Knowledge, Known, Release } from "./knowledge.ts";
import { Lock, mayLockOrUnlock, maySwapLock, Section } from "./locks.ts";
import { WITHIN } from "./scopes.ts";
import { type BlockOrder, Channel } from "./state.ts";

const MOST_LOCKS_HELD = 4;

/** One instruction of one warp. */
interface Request {
  site: number;
  access: AccessFacts;
  scope: Scope;
  block: BlockOrder;
  warp: number;
}

/** The lanes of a request that are at one address. */
interface Visit {
  lanes: number;
  channel: Channel;
  region: number;
  offset: number;
  /** The word there, or -1 for an access that can be no lock's. */
  before: number;
  handover: { confirmed: boolean };
}

const threadOf = ({ warp }: Request, { lanes }: Visit): number => warp * LANES + firstLane(lanes);

export class StrongAccesses {
  private readonly order: HappensBefore;
  private readonly company: Company | undefined;
  /** What may turn out to have taken or freed a lock. */
  private pending: { request: Request; visit: Visit }[] = [];
  /** So that the lanes of one releasing instruction share an epoch. */
  private lastRelease = { actor: 0, site: -1, lane: 0, bound: 0 };

  constructor(private readonly run: Execution) {
    this.order = run.own(HappensBefore);
    this.company = companyOf(run.job);
  }

  /** Before the lanes are checked and performed. An atomic comes one lane at a time. Returns whether `performed` must follow. */
  announce(site: number, lanes: number, region: number, origin: number, distances: Int32Array): boolean {
    const { run, order } = this;
    const { access } = run.kernel.facts.sites[site];
    if (!access || order.isFull) return false;
    const { block, current, vantage } = order;
    const asked = access.scope ?? "device";
    const scope = asked === "device" && vantage.ownerOf(region) ? "cluster" : asked;
    const request = { site, access, scope, block, warp: vantage.warp };
    const visits = this.visitsOf(access, lanes, region, origin, distances);
    current.warp = block.firstThread + request.warp * LANES;
    current.lanes = lanes;
    current.heard = block.heard.of(request.warp * LANES);
    if (access.kind === "load" || (access.kind === "atomic" && (access.returnsOld || access.acquires)))
      this.read(request, visits);
    if (access.kind === "load") return false;
    this.write(request, visits);
    if (access.elementBytes !== 4 || !mayLockOrUnlock(access)) return false;
    const isFirstAt = (visit: Visit): boolean => visits.find(({ channel }) => channel === visit.channel) === visit;
    this.pending = visits
      .filter((visit) => access.kind === "atomic" || (visit.channel.lock && isFirstAt(visit)))
      .map((visit) => ({ request, visit }));
    return this.pending.length > 0;
  }

  performed(): void {
    for (const { request, visit } of this.pending.splice(0)) this.followLock(request, visit);
  }

  /** Neighbouring lanes that load one address make one visit, and none if nothing has been written there. */
  private visitsOf(
    { kind, elementBytes }: AccessFacts,
    lanes: number,
    region: number,
    origin: number,
    distances: Int32Array,
  ): Visit[] {
    const channels = this.order.channelsOf(region);
    const visits: Visit[] = [];
    for (let rest = lanes; rest !== 0; rest &= rest - 1) {
      const offset = origin + distances[firstLane(rest)];
      const last = visits[visits.length - 1];
      if (kind === "load" && last?.offset === offset) {
        last.lanes |= rest & -rest;
        continue;
      }
      let channel = channels.get(offset);
      if (!channel) {
        if (kind === "load") continue;
        channel = new Channel();
        channels.set(offset, channel);
      }
      const before = elementBytes === 4 ? this.order.vantage.wordAt(region, offset) : -1;
      visits.push({ lanes: rest & -rest, channel, region, offset, before, handover: { confirmed: false } });
    }
    return visits;
  }

  private read(request: Request, visits: Visit[]): void {
    const written: Knowledge[] = [];
    for (const visit of visits) {
      const { channel } = visit;
      if (channel.written) written.push(channel.written);
      if (channel.released || channel.written) this.company?.noteHandshake(this.run.job, channel.writer);
      if (channel.isReleasedTo) this.acquire(request, visit);
    }
    request.block.heard.addToWarp(request.warp, this.order.relations.loose.gather(written));
  }

  private acquire({ access, scope, block, warp }: Request, { lanes, channel, before, handover }: Visit): void {
    const isLock = channel.lock?.hasBeenFreed === true;
    // Looking at a lock that is held tells nothing of what it guards.
    if (isLock && channel.lock?.holder && (maySwapLock(access) || access.kind === "load") && before !== 0) return;
    const own = {
      block: block.released.get(channel),
      cluster: this.order.cluster?.releasedInCluster.get(channel),
      device: channel.released,
    };
    for (const each of WITHIN[scope]) {
      const release = own[each];
      if (!release) continue;
      const known = isLock && before === 0 ? this.order.relations.strict.node([release], { handover }) : release;
      (access.acquires ? block.known : block.seen[each]).add(warp, lanes, [known]);
      if (isLock || block.sections.size === 0) continue;
      // What it learns here may be why it goes on to touch what the lock's last holder did.
      for (const lane of lanesIn(lanes))
        for (const section of block.sectionsOf(warp * LANES + lane)) section.handover.confirmed = true;
    }
  }

  private write(request: Request, visits: Visit[]): void {
    const { order } = this;
    const { access, block, warp } = request;
    const { loose } = order.relations;
    if (access.releases || !block.fenced.block.isEmpty) for (const visit of visits) this.release(request, visit);
    const soFar = Math.min(EVER, order.vantage.epochOf(warp, "now") + EPOCH);
    const [heard, release] = [block.heard.of(warp * LANES), order.releaseOfWarp(warp, soFar)];
    for (const { channel } of visits) {
      channel.writer = release.blockFirst;
      channel.bytes = bytesOf(access);
      if (loose.isFull) continue;
      channel.written = loose.extend(channel.written, channel, heard, release);
      if (access.returnsOld) block.heard.addToWarp(warp, [channel.written]);
    }
  }

  private release(request: Request, visit: Visit): void {
    const { order } = this;
    const { site, access, scope, block, warp } = request;
    const [{ channel, lanes }, thread] = [visit, threadOf(request, visit)];
    let release: Release | undefined;
    if (access.releases) release = order.releaseOf(warp, lanes, this.boundOfRelease(site, thread));
    const extended = (head: Knowledge | undefined, chain: object, each: Scope): Knowledge | undefined => {
      const parents = release ? block.known.of(thread) : this.fencesBefore(block, thread, each);
      if (!release && parents.every((parent) => head?.parents.includes(parent))) return head;
      channel.isReleasedTo = true;
      return order.relations.strict.extend(head, chain, parents, release);
    };
    const extendIn = (heads: Map<Channel, Knowledge> | undefined, each: Scope): void => {
      const head = heads?.get(channel);
      const next = heads && extended(head, head?.chain ?? {}, each);
      if (next) heads.set(channel, next);
    };
    extendIn(block.released, "block");
    if (scope !== "block") extendIn(order.cluster?.releasedInCluster, "cluster");
    if (scope === "device") channel.released = extended(channel.released, channel, "device");
  }

  /** Lanes that made a fence together share its node, but until they synchronise each has only its own part. */
  private fencesBefore(block: BlockOrder, thread: number, scope: Scope): Known {
    const { strict } = this.order.relations;
    const fenced = block.fenced[scope];
    const lanes = 1 << thread;
    const own = fenced
      .own(thread)
      .map((node) =>
        node.release && node.release.lanes !== lanes
          ? strict.node(node.parents, { release: { ...node.release, lanes } })
          : node,
      );
    return strict.union(fenced.passed(thread), own);
  }

  private boundOfRelease(site: number, thread: number): number {
    const [{ vantage }, last] = [this.order, this.lastRelease];
    const [{ actor, warp }, lane] = [vantage, thread & 31];
    const isSame =
      last.actor === actor && last.site === site && last.lane < lane && last.bound === vantage.epochOf(warp, "now");
    this.lastRelease = { actor, site, lane, bound: isSame ? last.bound : vantage.advance(warp) };
    return this.lastRelease.bound;
  }

  private followLock(request: Request, visit: Visit): void {
    const { run } = this;
    const [{ access, block, warp }, { channel, before, handover }] = [request, visit];
    const [thread, after] = [threadOf(request, visit), this.order.vantage.wordAt(visit.region, visit.offset)];
    const halves = { ...access, scope: access.scope ?? "device" };
    const holder = channel.lock?.holder;
    const isHeldHere = holder?.blockFirst === run.block.firstThread;
    channel.holdsFlags ||= access.operation?.[0] === "or" && before !== 0 && after !== before;
    if (channel.holdsFlags) {
      if (isHeldHere) leave(block, holder);
      channel.lock = undefined;
    } else if (before === 0 && after !== 0 && maySwapLock(access)) {
      channel.lock ??= new Lock();
      const section = new Section(channel.lock, run.block.firstThread, thread, advance(run, warp), handover);
      channel.lock.holder = section;
      section.noteHalves({ ...halves, releases: false }, section.from);
      block.sections.set(thread, [...block.sectionsOf(thread).slice(1 - MOST_LOCKS_HELD), section]);
    } else if (after === 0 && isHeldHere) {
      holder.noteHalves({ ...halves, acquires: false }, EVER);
      if (holder.thread === thread) holder.reportUnreleased();
      holder.lock.end(holder, advance(run, warp));
      leave(block, holder);
      this.order.relations.hasLocks = true;
      this.order.relations.strict.weigh(1);
    } else if (after === 0 && before !== 0) channel.lock = undefined;
  }
}

function leave(block: BlockOrder, section: Section): void {
  const others = block.sectionsOf(section.thread).filter((each) => each !== section);
  block.sections.set(section.thread, others);
}
