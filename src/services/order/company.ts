import type { RunningLaunch } from "../../engine/api.ts";
import { type Job, threadNumbersOf, warpsIn } from "../../engine/job.ts";
import { LANES } from "../../machine/abi.ts";

export interface Member {
  launch: RunningLaunch;
  job: Job;
  finished: boolean;
  /** Adds what its journal holds to the order that the company shares. */
  catchUp(): void;
}

/** A thread by its number, as the launch that it belongs to sees it. */
export interface Outsider {
  member: Member;
  blockFirst: number;
  thread: number;
}

/** Beyond this, members that have finished are forgotten, and count as having shaken hands with nobody. */
const MOST_MEMBERS = 16;

const pairOf = (a: Job, b: Job): string =>
  `${Math.min(a.launchNumber, b.launchNumber)} ${Math.max(a.launchNumber, b.launchNumber)}`;

const COMPANIES = new WeakMap<Job, Company>();

/** Only a launch that synchronises has one, and only on the main thread. */
export const companyOf = (job: Job): Company | undefined => COMPANIES.get(job);

/** Launches that no stream or event orders, and that may order each other by releases and acquires. */
export class Company {
  private members: Member[] = [];
  private readonly handshakes = new Set<string>();
  private readonly clashes = new Set<string>();

  /** The members beside which a launch would run. It `follows` some of those that have finished. */
  beside(follows: (earlier: RunningLaunch) => boolean): Member[] {
    const isCrowded = this.members.length >= MOST_MEMBERS;
    if (isCrowded) this.members = this.members.filter(({ finished }) => !finished);
    return this.members.filter(({ launch, finished }) => !finished || !follows(launch));
  }

  add(member: Member): void {
    this.members.push(member);
    COMPANIES.set(member.job, this);
  }

  get size(): number {
    return this.members.length;
  }

  /** Before one of them runs, so that their events are followed in the order in which they took place. */
  catchUpBeside(own: Member): void {
    for (const member of this.members) if (member !== own) member.catchUp();
  }

  jobs(): Job[] {
    return this.members.map(({ job }) => job);
  }

  /** The thread with this number, unless it is of `own` or of no member. */
  outsider(own: Job, number: number): Outsider | undefined {
    for (const member of this.members) {
      const { firstThread, block, era } = member.job;
      const [inLaunch, blockThreads] = [(number - firstThread) >>> 0, warpsIn(block) * LANES];
      if (member.job === own || era !== own.era || inLaunch >= threadNumbersOf(member.job)) continue;
      const thread = inLaunch % blockThreads;
      return { member, blockFirst: (number - thread) >>> 0, thread };
    }
    return undefined;
  }

  /** `own` has acquired what the thread with this number released. */
  noteHandshake(own: Job, number: number): void {
    const other = this.members.length > 1 && this.outsider(own, number);
    if (other) this.handshakes.add(pairOf(own, other.member.job));
  }

  /** An access of `own` is in no order with one of the other's. */
  noteClash(own: Job, other: Job): void {
    this.clashes.add(pairOf(own, other));
  }

  synchronisedWith(own: Job): Set<RunningLaunch> {
    const isPartner = ({ job }: Member): boolean =>
      this.handshakes.has(pairOf(own, job)) && !this.clashes.has(pairOf(own, job));
    return new Set(this.members.filter(isPartner).map(({ launch }) => launch));
  }
}
