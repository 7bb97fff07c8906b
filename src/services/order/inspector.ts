import type { Inspection, Inspector, LaunchView, Premises } from "../../engine/checker.ts";
import type { Execution } from "../../engine/execution.ts";
import { type Job, threadNumbersOf } from "../../engine/job.ts";
import { Company, type Member } from "./company.ts";
import { followingOf } from "./following.ts";
import { Journals } from "./journals.ts";
import { Replay } from "./replay.ts";

/** The main thread's share of each launch that keeps a journal. */
export const SHARES = new WeakMap<Job, Execution>();

/** Gives each launch that needs them its journal and its company. */
export class OrderInspector implements Inspector {
  private latest = new Company();
  private readonly journals: Journals;
  /** The launch that has finished last, whose journal is kept in case the next one joins its company. */
  private lingering: { member: Member; journal: number } | undefined;

  constructor(premises: Premises) {
    this.journals = new Journals(premises);
  }

  begin(view: LaunchView): Inspection | undefined {
    const { running, job, prepared } = view;
    const { facts } = prepared.image;
    const following = followingOf(facts);
    if (!following) return undefined;
    const catchUp = (): void => SHARES.get(job)?.own(Replay).catchUp();
    const member = { launch: running, job, finished: false, catchUp };
    const company = facts.synchronises ? this.join(view, member) : undefined;
    const journal = following === "journal" ? this.journals.take(job) : undefined;
    job.briefs.order = journal;
    return {
      enter: () => company?.catchUpBeside(member),
      // Workers know only what the journal holds.
      needsOneThread: () => journal !== undefined && ((company?.size ?? 1) > 1 || !this.journals.isWhole(journal)),
      end: () => {
        member.finished = true;
        const isAlone = company?.size === 1;
        if (company && !isAlone) catchUp();
        if (journal !== undefined && isAlone) this.lingering = { member, journal };
        else if (journal !== undefined) this.close(member, journal);
        return company && { synchronisedWith: company.synchronisedWith(job) };
      },
    };
  }

  /** The accesses of the launches beside it stay in sight, so that it can tell whether it is in order with them. */
  private join({ launch, job }: LaunchView, member: Member): Company {
    const { lingering } = this;
    const beside = this.latest.beside(launch.follows ?? (() => true));
    if (beside.length === 0) this.latest = new Company();
    else lingering?.member.catchUp();
    if (lingering) this.close(lingering.member, lingering.journal);
    this.lingering = undefined;
    // Only an unbroken row of them: those of a launch that it follows would stand in the way of its own.
    for (const { job: earlier } of beside.toReversed())
      if (earlier.firstThread + threadNumbersOf(earlier) === job.oldestThread) job.oldestThread = earlier.firstThread;
    this.latest.add(member);
    return this.latest;
  }

  private close({ job }: Member, journal: number): void {
    SHARES.delete(job);
    this.journals.give(journal);
  }
}
