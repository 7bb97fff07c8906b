import { setV8Flag } from "../cache/v8-flags.ts";
import { LANES, MEMORY_PAGES, TABLES } from "../machine/abi.ts";

const NODE_MAJOR = Number.parseInt(process.versions.node, 10);

/** V8 prints an error for a flag that it has dropped, so each names the first Node that needs it no more. */
const FLAGS = [
  { flag: "--experimental-wasm-memory64", until: 24 },
  { flag: "--experimental-wasm-relaxed-simd", until: 22 },
  { flag: "--experimental-wasm-branch-hinting", until: 25 },
  { flag: "--experimental-wasm-compilation-hints", until: 25 },
  // The compiler writes out the loops that are worth it. V8 would unroll them all, and take twice the time and memory.
  { flag: "--no-wasm-loop-unrolling", until: Number.POSITIVE_INFINITY },
  // Kernels recurse in frames of their own, and come back to JavaScript when their fuel is spent.
  { flag: "--no-wasm-stack-checks", until: Number.POSITIVE_INFINITY },
  // Generated code checks every access against its allocation, which is stricter, and the arena lies out of bounds.
  { flag: "--no-wasm-bounds-checks", until: Number.POSITIVE_INFINITY },
];

export const leb128 = (value: number): number[] =>
  value < 128 ? [value] : [(value & 127) | 128, ...leb128(value >> 7)];
const section = (id: number, content: number[]): number[] => [id, content.length, ...content];
const instantiate = (...sections: number[][]): WebAssembly.Exports =>
  new WebAssembly.Instance(
    new WebAssembly.Module(Uint8Array.from([0, 0x61, 0x73, 0x6d, 1, 0, 0, 0, ...sections.flat()])),
  ).exports;

/** These two modules are spelled in bytes so that a run from the cache never loads the assembler. */
const SHARED_MEMORY64 = [
  section(5, [1, 0x07, ...leb128(MEMORY_PAGES), ...leb128(MEMORY_PAGES)]),
  section(7, [1, 1, "m".charCodeAt(0), 2, 0]),
];
const splatParameter = (index: number): number[] => [0x20, index, 0xfd, 0x13];
const MADD_BODY = [0, ...[0, 1, 2].flatMap(splatParameter), 0xfd, 0x85, 0x02, 0xfd, 0x1f, 0, 0x0b];
const RELAXED_MADD = [
  section(1, [1, 0x60, 3, 0x7d, 0x7d, 0x7d, 1, 0x7d]),
  section(3, [1, 0]),
  section(7, [1, 1, "f".charCodeAt(0), 0, 0]),
  section(10, [1, MADD_BODY.length, ...MADD_BODY]),
];

/** Turns on what generated code needs, for the whole process. */
export function enableWasmFeatures(): void {
  for (const { flag, until } of FLAGS) if (NODE_MAJOR < until) setV8Flag(flag);
}

/** The memory that generated code runs in. */
export function createWasmMemory(): WebAssembly.Memory {
  enableWasmFeatures();
  const memory = instantiate(...SHARED_MEMORY64).m as WebAssembly.Memory;
  new Int32Array(memory.buffer, TABLES.laneMasks, 64).set(
    Array.from({ length: 64 }, (_, word) => -(((word >> 2) >> (word & 3)) & 1)),
  );
  new Int32Array(memory.buffer, TABLES.laneIds, LANES).set(Array.from({ length: LANES }, (_, lane) => lane));
  return memory;
}

/** The standard lets `relaxed_madd` round twice, and on processors without FMA it does. */
export function hasFusedMultiplyAdd(): boolean {
  const madd = instantiate(...RELAXED_MADD).f as (a: number, b: number, c: number) => number;
  const epsilon = 2 ** -13;
  return madd(1 + epsilon, 1 - epsilon, -1) === -(epsilon * epsilon);
}
