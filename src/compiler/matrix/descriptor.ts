/** A matrix descriptor says where a factor of `wgmma` lies in shared memory. */

import { SHARED_ADDRESS } from "../../machine/abi.ts";
import type { SharedVariable } from "../../machine/compiled.ts";
import type { FunctionBuilder } from "../../wasm/builder.ts";
import { type I32, i32 } from "../../wasm/wat.ts";

/** In bytes, but for `phase`: the line of the swizzling pattern at which the matrix starts. Unswizzled lines are 16 wide. */
export const DESCRIPTOR_FIELDS = ["start", "leading", "stride", "width", "phase"] as const;

const bytesAt = (word: I32, bit: number): I32 => i32.shl(i32.and(i32.shr_u(word, bit), 0x3fff), 4);

/** The lowest bits of an address are all that a descriptor keeps. They belong to the variable that starts last before them. */
function wholeAddress(low: I32, variables: SharedVariable[]): I32 {
  const { described, smallestMatrix } = SHARED_ADDRESS;
  const candidates = variables.filter(
    ({ address, bytes }) => bytes === undefined || (bytes >= smallestMatrix && address % described > 0),
  );
  const upper = candidates
    .map(({ address }) => ({ start: address % described, upper: address - (address % described) }))
    .toSorted((a, b) => a.start - b.start)
    .reduce<I32 | undefined>(
      (below, { start, upper }) => (below ? i32.select(i32.ge_u(low, start), upper | 0, below) : i32.const(upper | 0)),
      undefined,
    );
  return upper ? i32.add(upper, low) : low;
}

export function decodeDescriptor(f: FunctionBuilder, low: I32, high: I32, variables: SharedVariable[]): I32[] {
  const mode = f.let("i32", i32.shr_u(high, 30));
  const fields: Record<(typeof DESCRIPTOR_FIELDS)[number], I32> = {
    start: wholeAddress(f.let("i32", bytesAt(low, 0)), variables),
    leading: bytesAt(low, 16),
    stride: bytesAt(high, 0),
    width: i32.select(mode, i32.shr_u(256, mode), 16),
    phase: i32.and(i32.shr_u(high, 17), 7),
  };
  return DESCRIPTOR_FIELDS.map((name) => f.let("i32", fields[name]));
}
