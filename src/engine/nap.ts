const NEVER_RUNG = new Int32Array(new SharedArrayBuffer(4));
/** Reading the clock makes garbage, and a collection would hold up every block that waits for this thread's. */
const LOOKS_PER_CLOCK = 128;

/** Leaves the core to a thread that this one is waiting for. */
export const nap = (milliseconds = 0.05): void => void Atomics.wait(NEVER_RUNG, 0, 0, milliseconds);

/** For less time than a nap can last. */
export function idle(milliseconds: number): void {
  for (const end = performance.now() + milliseconds; performance.now() < end; )
    for (let look = 0; look < LOOKS_PER_CLOCK; look++) Atomics.load(NEVER_RUNG, 0);
}
