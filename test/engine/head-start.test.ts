import { join } from "node:path";
import { beforeEach, expect, test, vi } from "vitest";
import { withEagerTiering } from "../../src/engine/eager-tiering.ts";
import { steadied, workersFor } from "../../src/engine/effort.ts";
import { HeadStart } from "../../src/engine/head-start.ts";
import { workspace } from "../toolchain/support.ts";

const { root } = workspace();
beforeEach(() => void vi.stubEnv("DRYWARP_CACHE", join(root, "cache")));

const shape = { block: [256, 1, 1] as [number, number, number], dynamicSharedBytes: 0, stackBytes: 0, era: 0 };

function runFor(program: string, milliseconds: number): string[] {
  const headStart = new HeadStart(1, program);
  headStart.noteKernel({ key: "kernel", kernel: { symbol: "kernel" } }, shape);
  headStart.noteWork(milliseconds, 8);
  headStart.remember();
  return headStart.kernels.map(({ key }) => key);
}

test("kernels are expected only of the same program, and only after a run with real work", () => {
  expect([runFor("a", 1), runFor("a", 100), runFor("b", 100)]).toEqual([[], [], []]);
  expect([runFor("a", 1), runFor("a", 1)]).toEqual([["kernel"], []]);
});

test("a slice that was kept from its core calls in no crowd of workers", () => {
  const usual = { work: 200, milliseconds: 0.008 };
  const stalled = steadied({ work: 200, milliseconds: 0.8 }, usual);
  expect([workersFor(512, usual, "asleep"), workersFor(512, stalled, "asleep")]).toEqual([7, 8]);
  expect(workersFor(512, steadied({ work: 20_000, milliseconds: 0.8 }, usual), "asleep")).toBeGreaterThan(15);
});

test("a module with hints for V8 has one for each function, and still runs", () => {
  const sections = [
    [0, 0x61, 0x73, 0x6d, 1, 0, 0, 0],
    [1, 5, 1, 0x60, 0, 1, 0x7f],
    [3, 2, 1, 0],
    [7, 5, 1, 1, "f".charCodeAt(0), 0, 0],
    [10, 6, 1, 4, 0, 0x41, 42, 0x0b],
  ];
  const module = new WebAssembly.Module(withEagerTiering(Uint8Array.from(sections.flat())) as BufferSource);
  const [hints] = WebAssembly.Module.customSections(module, "compilationHints");
  expect([...new Uint8Array(hints)]).toEqual([1, 0b10_01_11]);
  expect((new WebAssembly.Instance(module).exports.f as () => number)()).toBe(42);
});

test("a launch that is over before a worker could wake calls in only those that are awake", () => {
  const perBlock = { work: 200, milliseconds: 0.0005 };
  expect([workersFor(512, perBlock, "asleep"), workersFor(512, perBlock, "awake")]).toEqual([0, 7]);
});
