import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { partsOf } from "../../src/compiler/lower/dispatch.ts";
import { openGpu } from "./harness.ts";
import { evaluate, program, table, toPtx } from "./random-kernels.ts";

const { gpu, launch } = openGpu();
afterAll(() => gpu.close());

const BLOCKS = 2;
const shapes = fc.constantFrom(
  [64, 1, 1],
  [45, 1, 1],
  [16, 3, 1],
  [8, 4, 2],
  [4, 9, 1],
  [32, 2, 1],
  [5, 3, 3],
  [1, 1, 1],
);

function expected(statements, [width, height, depth]) {
  const threads = width * height * depth;
  return Array.from({ length: BLOCKS * threads }, (_, index) => {
    const thread = index % threads;
    return evaluate(statements, {
      "%tid.x": thread % width,
      "%tid.y": Math.floor(thread / width) % height,
      "%tid.z": Math.floor(thread / width / height),
      "%ntid.x": width,
      "%laneid": thread % 32,
      "%ctaid.x": Math.floor(index / threads),
    });
  }).flat();
}

async function computesAsThreadsWould(statements, block) {
  const want = expected(statements, block);
  const out = new Int32Array(want.length);
  const { death } = await launch(toPtx(statements), "random", { grid: BLOCKS, block, args: [out, table] });
  expect(death).toBeUndefined();
  expect([...out]).toEqual(want);
  expect(gpu.findings().filter(({ severity }) => severity === "error")).toEqual([]);
}

test("a warp computes what its threads would compute one by one, however they diverge", async () => {
  await fc.assert(fc.asyncProperty(program, shapes, computesAsThreadsWould), { seed: 1, numRuns: 120 });
});

test("and so it does in a kernel that is long enough to be cut into parts", async () => {
  const staying = program.filter((statements) => !JSON.stringify(statements).includes("return"));
  const long = fc.array(staying, { minLength: 60, maxLength: 60 }).map((programs) => programs.flat());
  await fc.assert(fc.asyncProperty(long, shapes, computesAsThreadsWould), { seed: 1, numRuns: 5, endOnFailure: true });
});

test.each([
  { loops: [], starts: [0, 2, 4] },
  { loops: [{ header: 1, latch: 2 }], starts: [0, 3, 5] },
  { loops: [{ header: 0, latch: 5 }], starts: [0, 2, 4] },
])("with loops $loops, parts start at $starts", ({ loops, starts }) => {
  expect(partsOf([5, 5, 5, 5, 5, 5], loops, 10).map(({ start }) => start)).toEqual(starts);
});
