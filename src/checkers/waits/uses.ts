/** Follows a warp's steps with its operations, and holds its ordinary accesses against theirs. */
import type { Execution } from "../../engine/execution.ts";
import { LANES, Warp } from "../../machine/abi.ts";
import { type AccessKind, type AsyncQueue, bytesOf } from "../../machine/compiled.ts";
import { firstLane } from "../../machine/lanes.ts";
import { eventOf } from "../../services/order/events.ts";
import { Mbarriers } from "../../services/phases/mbarriers.ts";
import { Learned } from "./batches.ts";
import { BlockState, type WarpState } from "./block-state.ts";
import { checkCell } from "./cell-checks.ts";
import { type WaitFacts, waitFacts } from "./facts.ts";
import type { Stores } from "./fences.ts";
import { findMap } from "./maps.ts";
import { reportEarlyUse, reportUnfinished } from "./report.ts";
import { Shadows } from "./shadow.ts";
import { Transfers } from "./transfers.ts";

export class Uses {
  private readonly facts: WaitFacts;
  private readonly cellBytes: number;
  private readonly shadows: Shadows;
  private readonly transfers: Transfers;

  constructor(private readonly run: Execution) {
    this.facts = waitFacts(run.kernel.facts) as WaitFacts;
    this.cellBytes = 1 << this.facts.granule;
    this.shadows = run.own(Shadows);
    this.transfers = run.own(Transfers);
  }

  private get warpIndex(): number {
    return this.run.arena.get(this.run.warp, Warp.index);
  }

  private get warp(): WarpState {
    return this.run.block.own(BlockState).warp(this.run, this.warpIndex);
  }

  access(site: number, lanes: number, region: number, origin: number): void {
    const { run, cellBytes } = this;
    const { access } = run.kernel.facts.sites[site];
    if (!access) return;
    const [shadow, bytes, first] = [this.shadows.of(region), bytesOf(access), this.warpIndex * LANES];
    const { kind } = access;
    const stores = kind !== "load" && this.facts.fenced[shadow.space] ? this.storesOf(site, lanes, kind) : undefined;
    const use = { site, thread: first, kind, queue: undefined, region, offset: 0 };
    for (let rest = lanes; rest !== 0; rest &= rest - 1) {
      const lane = firstLane(rest);
      const offset = origin + run.offsets[lane];
      use.thread = first + lane;
      for (use.offset = offset; use.offset < offset + bytes; use.offset += cellBytes)
        checkCell(run, shadow, Math.floor(use.offset / cellBytes), use);
      if (!stores) continue;
      const store = { stores, lane };
      for (let at = offset; at < offset + bytes; at += 4) shadow.stores.set(Math.floor(at / 4), store);
    }
  }

  step(site: number, lanes: number, input: number): void {
    const { run, warp } = this;
    const {
      step,
      queue: kind = "copy",
      issue = 0,
      space,
      sourceOnly = false,
    } = run.kernel.facts.sites[site].async ?? {};
    const queue = warp.queues[kind];
    if (step === "commit") queue.commit(lanes);
    else if (step === "wait")
      queue.wait(run.blame(site), lanes, run.arena.word(input + 4 * firstLane(lanes)), sourceOnly);
    else if (step === "fence" && kind === "mma") {
      warp.hasFencedRegisters = true;
      warp.changes.clear();
    } else if (step === "releaseMap") run.block.own(BlockState).mapReleases.add(run, site, lanes, undefined);
    else if (step === "acquireMap" || step === "useMap") this.visitMaps(step, site, lanes, input);
    else if (step === "fence") run.block.own(BlockState).fences.add(run, run.blame(site), lanes, space);
    else {
      if (step === "complete") this.transfers.drain();
      if (kind === "mma") this.noteProduct(warp, issue, lanes);
      if (input) this.handToPhases(kind, step === "complete" ? issue : undefined, lanes, input);
    }
  }

  useSum(site: number, lanes: number, issue: number): void {
    const batch = this.warp.products.get(issue);
    const use = { site, thread: this.warpIndex * LANES + firstLane(lanes), kind: "load", queue: undefined } as const;
    if (batch && !batch.isOver(this.run, use.thread, 0, "destination"))
      reportEarlyUse(this.run, use, { batch, site: issue, lane: 0, kind: "store" }, "destination");
  }

  changeOperand(site: number, issue: number): void {
    this.warp.changes.set(issue, this.run.blame(site));
  }

  endBlock(): void {
    reportUnfinished(this.run);
    this.shadows.endBlock();
  }

  private noteProduct(warp: WarpState, issue: number, lanes: number): void {
    const { run } = this;
    const batch = warp.queues.mma.batchFor(issue, false);
    batch.lanes |= 1;
    warp.products.set(issue, batch);
    const change = warp.hasFencedRegisters ? warp.changes.get(issue) : undefined;
    if (warp.hasFencedRegisters && change === undefined) return;
    const where = { site: issue, thread: run.threadAt(firstLane(lanes)), lanes, variety: `${change === undefined}` };
    run.record("unfenced-product", where, () => ({ change }));
  }

  private visitMaps(step: "acquireMap" | "useMap", site: number, active: number, addresses: number): void {
    const { run } = this;
    run.own(Mbarriers).eachAlike(active, addresses, 2, (lanes, [low, high]) => {
      const map = findMap(run, (BigInt(high >>> 0) << 32n) | BigInt(low >>> 0), (region) => this.shadows.of(region));
      if (map && step === "useMap") run.block.own(BlockState).maps.use(run, site, lanes, map);
      else if (map) run.block.own(BlockState).maps.acquire(run, lanes, map);
    });
  }

  /** Gives the copies just made at `issue`, or else all so far, to the mbarriers at these addresses. */
  private handToPhases(kind: AsyncQueue, issue: number | undefined, active: number, addresses: number): void {
    const { run } = this;
    const [queue, barriers] = [this.warp.queues[kind], run.own(Mbarriers)];
    barriers.eachAlike(active, addresses, 1, (lanes, [address]) => {
      const barrier = barriers.at(address);
      if (!barrier) return;
      const phase = barrier.current;
      phase.hasCopies = true;
      if (issue === undefined) return queue.track(lanes, phase);
      queue.count(issue, lanes, phase);
      const thread = this.warpIndex * LANES + firstLane(lanes);
      if (barrier.initialised.blockFirst === run.block.firstThread)
        run.block.own(BlockState).lastLoads.set(barrier, { site: run.blame(issue), thread, phase });
    });
    if (issue !== undefined) queue.close(issue);
  }

  private storesOf(site: number, lanes: number, kind: AccessKind): Stores {
    const { run } = this;
    const { blockFirst, warp, when } = eventOf(run, lanes);
    const { fences, mapReleases } = run.block.own(BlockState);
    return { blockFirst, warp, lanes, when, site: run.blame(site), kind, fences, mapReleases, fenced: new Learned() };
  }
}
