/** What the main thread and one worker tell each other without an event loop, which would take longer than a launch. */

const Word = { ready: 0, requests: 1, offer: 2, answers: 3 } as const;
/** A thread looks for this long before it sleeps, which bridges the gap between two launches of a loop. */
export const SPIN_MILLISECONDS = 1;

export class Bell {
  private readonly words: Int32Array;

  constructor(readonly buffer = new SharedArrayBuffer(64)) {
    this.words = new Int32Array(buffer);
  }

  get isReady(): boolean {
    return Atomics.load(this.words, Word.ready) === 1;
  }

  set isReady(ready: boolean) {
    Atomics.store(this.words, Word.ready, Number(ready));
  }

  /** After a request for this launch has been posted. */
  offer(launchNumber: number): void {
    Atomics.store(this.words, Word.offer, launchNumber);
    this.ring("requests");
  }

  /** The worker accepts an offer by this, and the main thread withdraws it. Only the first of them succeeds. */
  take(launchNumber: number): boolean {
    return Atomics.compareExchange(this.words, Word.offer, launchNumber, 0) === (launchNumber | 0);
  }

  ring(what: "requests" | "answers"): void {
    Atomics.add(this.words, Word[what], 1);
    Atomics.notify(this.words, Word[what]);
  }

  /** Returns whether it has rung more than `heard` times. */
  listen(what: "requests" | "answers", heard: number, milliseconds: number): boolean {
    const hasRung = (): boolean => Atomics.load(this.words, Word[what]) !== (heard | 0);
    for (const end = performance.now() + SPIN_MILLISECONDS; performance.now() < end; ) if (hasRung()) return true;
    Atomics.wait(this.words, Word[what], heard, milliseconds);
    return hasRung();
  }
}
