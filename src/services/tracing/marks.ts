import type { Words } from "./layout.ts";

/** Where a suspect value arose. */
export interface Origin {
  /** It has decided a branch or an address, or has left the kernel, at this site. */
  usedAt(site: number): void;
  /** It is not followed through shared memory, and through local memory by the tracing service itself. */
  anyStoreUses?: boolean;
}

/** The suspect bits of one register in one lane. */
export interface Mark {
  readonly origin: Origin;
  readonly low: number;
  readonly high: number;
  /** Made by arithmetic, not by moving bits about as the copy of a struct with padding does. */
  readonly computed: boolean;
}

export const CLEAN: Words = [0, 0];

const ALL_OF = Array.from(
  { length: 65 },
  (_, width): Words => [width >= 32 ? -1 : 2 ** width - 1, width > 32 ? -1 : 0],
);

export const allOf = (width: number): Words => ALL_OF[Math.min(width, 64)];

export const bitsOf = (mark: Mark | undefined): Words => (mark ? [mark.low, mark.high] : CLEAN);

/** From a bit for each of four bytes. */
export const bitsOfBytes = (bytes: number): number => Math.imul(Math.imul(bytes & 15, 0x20_4081) & 0x0101_0101, 0xff);

/** The suspect bits of one byte of a register. */
export const byteOf = ({ low, high }: Mark, byte: number): number => ((byte < 4 ? low : high) >>> (8 * byte)) & 0xff;

export function marked(like: Mark, bits: Words, computed = like.computed): Mark | undefined {
  const { 0: low, 1: high } = bits;
  if ((low | high) === 0) return undefined;
  const isSame = like.low === low && like.high === high && like.computed === computed;
  return isSame ? like : { origin: like.origin, low, high, computed };
}

/** Copying a value is no use of it, and nor is keeping it for later in the kernel. */
export const isUsedByStore = ({ origin, computed }: Mark, leavesKernel: boolean): boolean =>
  computed && (leavesKernel || origin.anyStoreUses === true);
