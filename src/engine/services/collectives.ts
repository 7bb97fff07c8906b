/** Instructions in which the lanes of a member mask, the last input, pool their values. */

import { firstLane } from "../../machine/lanes.ts";
import { hashed } from "../../wasm/hashing.ts";
import type { Service } from "../services.ts";
import { resultBits, singleFromBits } from "./floats.ts";
import { forEachLane, WARP } from "./lanes.ts";

type Reduction = (a: number, b: number) => number;

/** Unless it `keepsNaN`, a NaN is passed over. */
function onFloats(pick: Reduction, keepsNaN: boolean): Reduction {
  return (a, b) => {
    const numbers = [a, b].map(singleFromBits);
    const [x, y = x] = keepsNaN ? numbers : numbers.filter((number) => !Number.isNaN(number));
    return resultBits(pick(x, y));
  };
}

const REDUCTIONS = new Map<string, Reduction>([
  ["add.s32", (a, b) => (a + b) | 0],
  ["add.u32", (a, b) => (a + b) | 0],
  ["min.s32", (a, b) => Math.min(a | 0, b | 0)],
  ["max.s32", (a, b) => Math.max(a | 0, b | 0)],
  ["min.u32", Math.min],
  ["max.u32", Math.max],
  ["min.f32", onFloats(Math.min, false)],
  ["max.f32", onFloats(Math.max, false)],
  ["min.NaN.f32", onFloats(Math.min, true)],
  ["max.NaN.f32", onFloats(Math.max, true)],
  ["and.b32", (a, b) => a & b],
  ["or.b32", (a, b) => a | b],
  ["xor.b32", (a, b) => a ^ b],
]);

/** A lane takes part even if it left itself out, a fault that is reported elsewhere. */
const membersOf = (inputs: Uint32Array, alive: number, word: number, lane: number): number =>
  (inputs[word * WARP + lane] & alive) | (1 << lane);

/** A table of lanes by their value, with room to spare, and for the first lane with each value all that have it. */
const PLACE_BITS = 6;
const [firstAt, firstLike, alike] = [2 ** PLACE_BITS, WARP, WARP].map((length) => new Int32Array(length));

function groupLanes(inputs: Uint32Array, high: number): void {
  firstAt.fill(-1);
  for (let lane = 0; lane < WARP; lane++) {
    let place = hashed(inputs[lane] + inputs[high + lane] * 2, PLACE_BITS);
    let first = firstAt[place];
    while (first >= 0 && (inputs[first] !== inputs[lane] || inputs[high + first] !== inputs[high + lane])) {
      place = (place + 1) % firstAt.length;
      first = firstAt[place];
    }
    if (first < 0) first = lane;
    firstAt[place] = first;
    alike[lane] = 0;
    alike[first] |= 1 << lane;
    firstLike[lane] = first;
  }
}

/** `service.match.any|all.b32|b64 {lanes}, {value, members}`. */
export function matchService([mode, type]: string[]): Service {
  const words = type === "b64" ? 2 : 1;
  return ({ inputs, outputs, mask, alive }) => {
    groupLanes(inputs, (words - 1) * WARP);
    for (let rest = mask; rest !== 0; rest &= rest - 1) {
      const lane = firstLane(rest);
      const members = membersOf(inputs, alive, words, lane);
      const same = alike[firstLike[lane]] & members;
      outputs[lane] = mode === "any" || same === members ? same : 0;
    }
  };
}

/** `service.redux.OPERATION.TYPE {result}, {value, members}`. */
export function reduxService(modifiers: string[]): Service | undefined {
  const combine = REDUCTIONS.get(modifiers.join("."));
  if (!combine) return undefined;
  return ({ inputs, outputs, mask, alive }) => {
    let reduced = 0;
    let result = 0;
    forEachLane(mask, (lane) => {
      const members = membersOf(inputs, alive, 1, lane);
      if (members !== reduced) {
        reduced = members;
        result = inputs[firstLane(members)];
        for (let rest = members & (members - 1); rest !== 0; rest &= rest - 1) {
          result = combine(result, inputs[firstLane(rest)]);
        }
      }
      outputs[lane] = result;
    });
  };
}

/** `service.elect {leader}, {members}`. */
export function electService(): Service {
  return ({ inputs, outputs, mask, alive }) =>
    forEachLane(mask, (lane) => {
      outputs[lane] = firstLane(membersOf(inputs, alive, 0, lane));
    });
}
