const NEVER_RUNG = new Int32Array(new SharedArrayBuffer(4));

/** Leaves the core to a thread that this one is waiting for. */
export const nap = (milliseconds = 0.05): void => void Atomics.wait(NEVER_RUNG, 0, 0, milliseconds);

/** For less time than a nap can last. */
export function idle(milliseconds: number): void {
  for (const end = performance.now() + milliseconds; performance.now() < end; );
}
