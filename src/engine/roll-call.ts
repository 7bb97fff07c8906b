/**
 * A launch whose blocks wait may be put down only while all its workers stand still. At a roll call each stops, says
 * what it has done since the last, and sleeps until it is dismissed.
 */
import { Control } from "./job.ts";
import { nap } from "./nap.ts";
import type { Standing } from "./scheduler.ts";
import type { Share } from "./share.ts";

/** `call` is odd during a roll call. Workers set `waiting` when their blocks get nowhere. */
const WORDS = ["call", "aboard", "waiting", "present", "unsettled", "wrote", "blocks"] as const;
type Word = (typeof WORDS)[number];
const placeOf = (word: Word): number => Control.roll + WORDS.indexOf(word);

export interface Roll {
  /** No worker has got anywhere since the last call, and each has proved that it cannot. */
  isStuck: boolean;
  wrote: boolean;
  blocks: number;
}

export class RollCall {
  constructor(private readonly share: Share) {}

  /** On a worker: runs its share to the end. `resume` takes the share up again. */
  work(slice: number, resume: () => void): void {
    const { share } = this;
    this.add("aboard", 1);
    try {
      for (let standing: Standing = "moving"; standing !== "over"; standing = share.advance(slice)) {
        if (standing !== "moving") this.wait();
        const call = this.read("call");
        if (call % 2 === 0) continue;
        this.answer(standing, call);
        resume();
      }
      this.add("unsettled", 1);
      this.add("wrote", Number(share.hasWritten()));
    } finally {
      this.add("aboard", -1);
    }
  }

  /** Whether a worker has been waiting since the last roll call. */
  get isWanted(): boolean {
    return this.read("waiting") !== 0;
  }

  call(): Roll {
    this.add("call", 1);
    while (this.read("present") < this.read("aboard")) nap();
    return { isStuck: this.read("unsettled") === 0, wrote: this.read("wrote") !== 0, blocks: this.read("blocks") };
  }

  dismiss(): void {
    if (this.read("call") % 2 === 0) return;
    for (const word of ["waiting", "unsettled", "wrote", "blocks"] as const)
      Atomics.store(this.share.control, placeOf(word), 0);
    this.add("call", 1);
    while (this.read("present") > 0) nap();
  }

  private wait(): void {
    Atomics.store(this.share.control, placeOf("waiting"), 1);
    nap();
  }

  private answer(standing: Standing, call: number): void {
    const { share } = this;
    this.add("unsettled", Number(standing !== "stuck" || share.hasMoved()));
    this.add("wrote", Number(share.hasWritten()));
    this.add("blocks", share.scheduler.residentBlocks);
    share.leave();
    this.add("present", 1);
    while (this.read("call") === call) nap(0.5);
    this.add("present", -1);
  }

  private read(word: Word): number {
    return Atomics.load(this.share.control, placeOf(word));
  }

  private add(word: Word, amount: number): void {
    Atomics.add(this.share.control, placeOf(word), amount);
  }
}
