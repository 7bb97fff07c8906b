import type { Execution, LoadedKernel } from "../../engine/execution.ts";
import { threadsIn } from "../../engine/job.ts";
import { framesOf } from "../../engine/strands.ts";
import { siteOfStrand, waiterOf, waitersAmong } from "../../engine/waiters.ts";
import { Block, Frame, Site, Strand } from "../../machine/abi.ts";
import type { Arena } from "../../machine/arena.ts";
import { laneCount } from "../../machine/lanes.ts";

/** The ways out of the kernel that a block's threads have taken, and those that put a barrier in doubt. A bit for each. */
export const { exits: BlockExits } = Block.extend("sync", { exits: "i32" });
export const { doubts: SiteDoubts } = Site.extend("sync", { doubts: "i32" });

/** The ways out of its function that threads take which go `around` a barrier or a call, and all that come `after` it. */
export interface Skip {
  around: number;
  after: number;
  /** Only its lines tell going around from an early return. */
  isDoubtful: boolean;
}

export interface SyncFacts {
  /** By site. */
  skips: Record<number, Skip>;
  doubts: [site: number, exits: number][];
}

const factsOf = ({ facts }: LoadedKernel): SyncFacts => facts.plugins.sync as SyncFacts;

export function markDoubts(arena: Arena, kernel: LoadedKernel): void {
  for (const [site, exits] of factsOf(kernel).doubts) arena.set(kernel.site(site), SiteDoubts, exits);
}

export function checkBarrier(run: Execution, waiting: number[]): void {
  const aligned = waiting.filter((strand) => siteOfStrand(run, strand).barrier?.aligned);
  checkOnePlace(run, aligned);
  checkNoneSkipped(run, waiting);
}

function checkOnePlace(run: Execution, aligned: number[]): void {
  if (new Set(aligned.map((strand) => run.blame(run.arena.get(strand, Strand.site), strand))).size < 2) return;
  const waiters = waitersAmong(run, aligned);
  if (waiters.length < 2) return;
  const variety = waiters.map(({ site }) => run.kernel.lineOf[site]).join();
  run.record("barrier-divergence", { ...waiters[0], strand: aligned[0], variety }, () => ({ waiters }));
}

function checkNoneSkipped(run: Execution, waiting: number[]): void {
  const [strand] = waiting;
  const { arena } = run;
  const { skips } = factsOf(run.kernel);
  const calls = framesOf(arena, strand).slice(0, -1);
  const sites = [...calls.map((frame) => arena.get(frame, Frame.callSite)), arena.get(strand, Strand.site)];
  const [outermost, ...inner] = sites.map((site): Skip | undefined => skips[site]);
  if (!outermost || inner.includes(undefined)) return;
  const exits = inner.some((skip) => skip?.around) ? outermost.after : outermost.around;
  if ((exits & arena.get(run.block.pointer, BlockExits)) === 0) return;
  const present = waiting.reduce((threads, each) => threads + laneCount(run.arena.get(each, Strand.waiting)), 0);
  const absent = threadsIn(run.job.block) - present;
  const isDoubtful = [outermost, ...inner].every((skip) => !skip?.around || skip.isDoubtful);
  if (absent > 0)
    run.record("barrier-skipped", { ...waiterOf(run, strand), strand }, () => ({ present, absent, isDoubtful }));
}
