/**
 * The journal of a launch lists its fences and strong accesses in the order in which they took place, on any worker.
 * Places in it count words.
 */

/** Workers take the `lock` to add an entry, and hold it while they make the access. */
export const HEADER = { lock: 0, length: 16, lastWrite: 17, overflowed: 18, words: 32 } as const;

/**
 * The epochs are those from before the event. `region`, `origin` and `record`, the block's, are doubles. `previous`,
 * the block's entry before this one, is filled in by whoever reads it.
 */
export const ENTRY = {
  site: 0,
  lanes: 1,
  form: 2,
  warp: 3,
  blockFirst: 4,
  now: 5,
  lastSync: 6,
  lastBarrier: 7,
  region: 8,
  origin: 10,
  record: 12,
  previous: 14,
  words: 16,
} as const;

/** A `spread` entry is followed by each lane's distance from `origin`. A fence acquires, releases or both. */
export const Form = {
  spread: 1,
  shared: 2,
  reads: 4,
  writes: 8,
  acquires: 16,
  releases: 32,
  fence: 64,
  device: 128,
} as const;

/** One thread alone empties the journal when it is this long. Several cannot, so they have more room. */
export const MOST_WORDS = { alone: 2 ** 24, together: 2 ** 27 } as const;
