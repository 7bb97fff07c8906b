/** What the main thread and one worker tell each other without an event loop or a message, which would take longer than a short launch. */
import type { Job } from "./job.ts";

/** The two counters that are waited on lie on cache lines of their own, each with its `asleep` flag next to it. */
const Word = { requests: 0, letters: 2, offer: 3, ready: 4, answers: 32, hasLetter: 34 } as const;
const Long = { image: 4, firstThread: 5, oldestThread: 6, sites: 18 } as const;
const BYTES = 256;
/** A thread looks for this long before it sleeps, which bridges the gap between two launches of a loop. */
export const SPIN_MILLISECONDS = 1;
const LOOKS_PER_CLOCK = 64;

type Counter = "requests" | "answers";

/** What tells a launch from the last of its kernel that the worker has had a letter about. */
export type Offer = Pick<Job, "launchNumber" | "firstThread" | "oldestThread"> & { image: number };

export class Bell {
  private readonly words: Int32Array;
  private readonly longs: Float64Array;

  constructor(
    readonly buffer = new SharedArrayBuffer(BYTES),
    private readonly spins = true,
  ) {
    this.words = new Int32Array(buffer);
    this.longs = new Float64Array(buffer);
  }

  get isReady(): boolean {
    return this.words[Word.ready] === 1;
  }

  set isReady(ready: boolean) {
    Atomics.store(this.words, Word.ready, Number(ready));
  }

  /** How many messages the worker has been sent. */
  get letters(): number {
    return Atomics.load(this.words, Word.letters);
  }

  countLetter(): void {
    Atomics.add(this.words, Word.letters, 1);
  }

  offer(image: number, { launchNumber, firstThread, oldestThread }: Job): void {
    this.longs[Long.image] = image;
    this.longs[Long.firstThread] = firstThread;
    this.longs[Long.oldestThread] = oldestThread;
    Atomics.store(this.words, Word.offer, launchNumber);
    this.ring("requests");
  }

  /** The number of the launch that is on offer, or 0. */
  get offered(): number {
    return Atomics.load(this.words, Word.offer);
  }

  /** Of this and `accept`, only the first succeeds. */
  withdraw(launchNumber: number): boolean {
    return Atomics.compareExchange(this.words, Word.offer, launchNumber, 0) === (launchNumber | 0);
  }

  accept(launchNumber: number): Offer | undefined {
    if (launchNumber === 0 || !this.withdraw(launchNumber)) return undefined;
    const { longs } = this;
    return {
      launchNumber,
      image: longs[Long.image],
      firstThread: longs[Long.firstThread],
      oldestThread: longs[Long.oldestThread],
    };
  }

  /** `hasLetter`: it has sent a message with more. */
  answer(sites: number, hasLetter: boolean): void {
    this.longs[Long.sites] = sites;
    this.words[Word.hasLetter] = Number(hasLetter);
    this.ring("answers");
  }

  get answeredSites(): number {
    return this.longs[Long.sites];
  }

  get answerHasLetter(): boolean {
    return this.words[Word.hasLetter] === 1;
  }

  rings(what: Counter): number {
    return Atomics.load(this.words, Word[what]);
  }

  /** All threads' wake-ups go through one lock of V8's, so there is none for a thread that is awake. */
  ring(what: Counter): void {
    const counter = Word[what];
    Atomics.add(this.words, counter, 1);
    if (Atomics.load(this.words, counter + 1)) Atomics.notify(this.words, counter);
  }

  /** Returns whether it has rung more than `heard` times. */
  listen(what: Counter, heard: number, milliseconds: number): boolean {
    const { words } = this;
    const counter = Word[what];
    const known = heard | 0;
    if (this.spins && this.spin(counter, known)) return true;
    Atomics.store(words, counter + 1, 1);
    Atomics.wait(words, counter, known, milliseconds);
    Atomics.store(words, counter + 1, 0);
    return Atomics.load(words, counter) !== known;
  }

  /** The clock is not read for a counter that has changed already. */
  private spin(counter: number, known: number): boolean {
    let end: number | undefined;
    do {
      for (let look = 0; look < LOOKS_PER_CLOCK; look++) if (Atomics.load(this.words, counter) !== known) return true;
      end ??= performance.now() + SPIN_MILLISECONDS;
    } while (performance.now() < end);
    return false;
  }
}
