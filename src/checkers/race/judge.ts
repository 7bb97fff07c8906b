/** Turns the conflicts that generated code finds into incidents. */
import { defineCallouts } from "../../engine/checker.ts";
import type { Execution } from "../../engine/execution.ts";
import { type Incident, precedes, type Thread } from "../../engine/incidents.ts";
import { threadNumbersOf, warpsIn } from "../../engine/job.ts";
import { LANES } from "../../machine/abi.ts";
import { orderOf } from "../../services/order/callouts.ts";
import { isOrderedInBlock } from "../../services/order/clock.ts";
import { companyOf } from "../../services/order/company.ts";
import { followingOf } from "../../services/order/following.ts";
import { Taints } from "../../services/tracing/taints.ts";
import { Clash, LINE_SHIFT, MAX_LINES, SPREAD_MASK, STRENGTH_MASK, STRENGTHS, type Strength } from "./cell.ts";
import { Outcome } from "./crowd.ts";
import { Excused } from "./excuses.ts";
import { type RaceFacts, raceFacts } from "./facts.ts";
import { divideAlike } from "./reach.ts";
import { type Pair, SEVERITIES, type Side, type Verdict, Verdicts } from "./verdict.ts";

const APART = ["lanes", "lanes", "warps", "blocks"] as const;
const STRENGTH_NAMES = new Map(Object.entries(STRENGTHS).map(([name, bits]) => [bits as number, name as Strength]));

/** A launch that is full of conflicts must still hear the clock. */
const FUEL_PER_VERDICT = 20;

export const CALLOUTS = defineCallouts("race", {
  conflict: {
    takes: ["i32", "i32", "f64", "f64", "i32", "i32", "i32"],
    gives: "i32",
    handle: (run, site, number, region, offset, who, when, circumstances) =>
      run.own(Races).judge({ site, number, region, offset, who, when: when >>> 0, circumstances }),
  },
});

/** An access clashes with the cell of `who` and `when`; `circumstances` has the bits of `Clash`. */
interface Conflict {
  site: number;
  /** The number of the thread that makes the access. */
  number: number;
  region: number;
  offset: number;
  who: number;
  when: number;
  circumstances: number;
}

const lineIn = (when: number): number => (when >>> LINE_SHIFT) % MAX_LINES;

/** What makes two conflicts at one site the same race. */
const causeOf = ({ when, circumstances }: Conflict): number => lineIn(when) * 8 + (circumstances & ~Clash.withWrite);

const outcomeOf = ({ cause }: Verdict): number =>
  Outcome.recorded | (SEVERITIES[cause] === "error" ? Outcome.final : 0);

class Races {
  /** For each site, its last race with a read and with a write. One race may recur a billion times. */
  private readonly last: ({ region: number; cause: number; incident: Incident<"race"> } | undefined)[];
  private readonly verdicts: Verdicts;
  private readonly facts: RaceFacts;
  /** Loads whose racing value has been seen to be used. */
  private readonly used = new Set<number>();

  constructor(private readonly run: Execution) {
    this.verdicts = run.own(Verdicts);
    this.facts = raceFacts(run.kernel.facts);
    this.last = new Array(2 * run.kernel.facts.sites.length).fill(undefined);
  }

  /** Gives the bits of `Outcome`. */
  judge(conflict: Conflict): number {
    const { run, verdicts } = this;
    const { site, number, region, circumstances } = conflict;
    if (run.block.doomed) return Outcome.final;
    const me = { block: run.block.index, thread: (number - run.block.firstThread) | 0 };
    const slot = 2 * site + (circumstances & Clash.withWrite);
    const last = this.last[slot];
    if (last?.region === region && last.cause === causeOf(conflict) && !precedes(me, last.incident.first)) {
      run.count(last.incident, me.thread >> 5, 1 << me.thread);
      return outcomeOf(last.incident.detail);
    }
    if ((conflict.who - run.job.firstThread) >>> 0 >= threadNumbersOf(run.job)) {
      this.noteIfUnordered(me, conflict);
      return 0;
    }
    run.burn(FUEL_PER_VERDICT);
    const pair = this.pairOf(me, conflict);
    const verdict = verdicts.judge(pair, (late) => this.record(me, conflict, pair, late));
    if (!verdict) return 0;
    const isPending = verdict.cause === "unused" && pair.mine.kind === "load";
    if (isPending && !this.used.has(site)) this.followValue(me, conflict, pair, verdict);
    const final = isPending && this.used.has(site) ? { ...verdict, cause: "plain" as const } : verdict;
    const incident = this.record(me, conflict, pair, final);
    // With fences or flags each conflict needs its own verdict, and in a header's function its own line.
    const recurs =
      (!followingOf(run.kernel.facts) ||
        (pair.isUnfenced && final.cause === "ticket" && pair.theirs.strength === "plain")) &&
      final.cause !== "volatile" &&
      (!isPending || final !== verdict);
    if (incident && recurs && run.kernel.facts.sites[site].location)
      this.last[slot] = { region, cause: causeOf(conflict), incident };
    return outcomeOf(final);
  }

  private pairOf({ thread }: Thread, { site, region, offset, who, when, circumstances }: Conflict): Pair {
    const { run } = this;
    const { sites } = run.kernel.facts;
    const { roles, lineSites } = this.facts;
    const otherSite = lineSites[lineIn(when)];
    const witness = ((who - run.job.firstThread) >>> 0) % (warpsIn(run.job.block) * LANES);
    const other = { blockFirst: (who - witness) >>> 0, thread: witness, when };
    const mine: Side = {
      kind: sites[site].access?.kind ?? "load",
      strength: roles[site].strength,
      role: roles[site],
      facts: sites[site],
    };
    const theirs: Side = {
      kind: sites[otherSite]?.access?.kind ?? (circumstances & Clash.withWrite ? "store" : "load"),
      strength: STRENGTH_NAMES.get(when & STRENGTH_MASK) ?? "plain",
      role: roles[otherSite],
      facts: sites[otherSite],
    };
    // A cell names one of the threads that it stands for. If that one is in order, the race is with another.
    const isKnown =
      other.blockFirst !== run.block.firstThread ||
      sites[site].access?.cached === true ||
      !isOrderedInBlock(run, thread, witness, when);
    return {
      site,
      thread,
      region,
      offset,
      mine,
      theirs,
      other,
      isKnown,
      sameValue: (circumstances & Clash.sameValue) !== 0,
      isUnfenced: (circumstances & Clash.unfenced) !== 0,
    };
  }

  /** The race is an error after all, if the value that it gives is used. */
  private followValue(me: Thread, conflict: Conflict, pair: Pair, verdict: Verdict): void {
    const { run } = this;
    const { site } = conflict;
    const usedAt = (): void => {
      this.used.add(site);
      this.record(me, conflict, pair, { ...verdict, cause: "plain" });
    };
    for (let element = 0; element < (pair.mine.facts?.access?.elements ?? 1); element++)
      run.own(Taints).suspect(site, 1 << me.thread, { usedAt, anyStoreUses: true }, element);
  }

  /** For a cell of another launch. The runtime reports races between launches, unless the two were in order. */
  private noteIfUnordered({ thread }: Thread, { site, who, when, region }: Conflict): void {
    const { job } = this.run;
    const company = companyOf(job);
    const { facts } = this.run.kernel;
    if (!company && facts.synchronises && facts.waitsForBlocks) return this.run.own(Excused).add(site, "latecomer");
    const outsider = company?.outsider(job, who);
    if (!outsider || !divideAlike(job, outsider.member.job, region)) return;
    if (this.facts.roles[site].strength !== "plain" && (when & STRENGTH_MASK) !== STRENGTHS.plain) return;
    const [access, order] = [{ ...outsider, when }, orderOf(this.run)];
    if (!order?.orders(thread, access) && !order?.wouldAcquire(thread, access))
      company?.noteClash(job, outsider.member.job);
  }

  private record(
    me: Thread,
    { site, region, offset, who, when }: Conflict,
    pair: Pair,
    verdict: Verdict,
  ): Incident<"race"> | undefined {
    const { run } = this;
    const otherSite = this.facts.lineSites[lineIn(when)];
    const place = run.placeOf(region, offset);
    const variety = `${otherSite} ${place.space === "shared" ? place.variable : region} ${verdict.cause}`;
    return run.record("race", { site, thread: me, variety }, () => {
      const block = Math.floor(((who - run.job.firstThread) >>> 0) / (warpsIn(run.job.block) * LANES));
      const { thread } = pair.other;
      const distance = block !== me.block ? "blocks" : thread >> 5 === me.thread >> 5 ? "lanes" : "warps";
      const other = {
        site: otherSite < 0 ? undefined : otherSite,
        access: pair.theirs.kind,
        thread: pair.isKnown ? { block, thread } : undefined,
        apart: pair.isKnown ? distance : APART[when & SPREAD_MASK],
        strength: pair.theirs.strength,
      };
      return { place, ...verdict, other };
    });
  }
}
