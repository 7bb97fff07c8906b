/** Where formulas prove that each thread keeps to its own bytes, no cells are kept. Every near miss must still be a race. */
import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { ORIGIN, openGpu } from "./harness.ts";

const { gpu, launch } = openGpu({ checks: ["race"] });
afterAll(() => gpu.close());

const WORDS = 8192;
const FACTORS = ["column", "row", "block"];

/** Two stores, each at `first` or `second` plus a factor for each coordinate, in words from the middle. */
const kernelFor = (space: string, last = "st.SPACE.u32 [%b], %t;") => `.version 8.0
.target sm_90
.address_size 64
.visible .entry k(.param .u64 a, .param .u64 b, ${[...FACTORS, "first", "second"].map((name) => `.param .u32 ${name}`)}) {
  .reg .b64 %a, %b, %held; .reg .b32 %at, %t, %f, %one, %two, %got, %low, %high; .reg .pred %odd;
  .shared .align 4 .b8 tile[${4 * WORDS}];
  .reg .b32 %x, %y, %z, %fx, %fy, %fz, %p, %q, %ax, %ay; .reg .b64 %base1, %base2;
  ${space === "shared" ? "mov.u64 %base1, tile; mov.u64 %base2, tile;" : "ld.param.u64 %base1, [a]; ld.param.u64 %base2, [b];"}
  mov.u32 %x, %tid.x; mov.u32 %y, %tid.y; mov.u32 %z, %ctaid.x;
  ld.param.u32 %fx, [column]; ld.param.u32 %fy, [row]; ld.param.u32 %fz, [block];
  ld.param.u32 %p, [first]; ld.param.u32 %q, [second];
  mul.lo.s32 %ax, %x, %fx; mad.lo.s32 %ay, %y, %fy, %ax; mad.lo.s32 %at, %z, %fz, %ay;
  add.s32 %one, %at, %p; add.s32 %two, %at, %q;
  mad.wide.s32 %a, %one, 4, %base1; mad.wide.s32 %b, %two, 4, %base2;
  mad.lo.s32 %f, %z, 64, %y; mad.lo.s32 %t, %f, 64, %x;
  .loc 1 1 1
  st.${space}.u32 [%a], %t;
  .loc 1 2 1
  ${last.replaceAll("SPACE", space)}
  ret;
}
.file 1 "k.cu"`;

const [first, second] = [0, 1].map(() => gpu.memory.allocate("device", 4 * WORDS, ORIGIN).address);
const [BLOCK, GRID] = [[16, 4], 6];

let launches = 0;
async function races(program, args: number[]): Promise<boolean> {
  const name = `launch ${launches++}`;
  await launch(program, "k", { grid: GRID, block: BLOCK, args, test: name });
  return gpu.findings().some(({ rule, test }) => rule === "data-race" && test === name);
}

function threadsMeet(space: string, [column, row, block]: number[], starts: number[]): boolean {
  const owners = new Map<string, number>();
  return Array.from({ length: 64 * GRID }).some((_, thread) =>
    starts.some((start) => {
      const word = start + column * (thread % 16) + row * ((thread >> 4) % 4) + block * (thread >> 6);
      const place = `${word} ${space === "shared" ? thread >> 6 : ""}`;
      const owner = owners.get(place) ?? thread;
      owners.set(place, thread);
      return owner !== thread;
    }),
  );
}

/** Each factor is what the shorter ones cover, or nearly. */
const layouts = fc
  .record({
    order: fc.shuffledSubarray([0, 1, 2], { minLength: 3 }),
    least: fc.constantFrom(1, 2, 3),
    slack: fc.array(fc.constantFrom(0, 0, 0, 0, 1, -1), { minLength: 3, maxLength: 3 }),
    signs: fc.array(fc.constantFrom(1, 1, -1), { minLength: 3, maxLength: 3 }),
    apart: fc.constantFrom(0, 0, 1, 1, 2, 16, 384, 383, 1300),
  })
  .map(({ order, least, slack, signs, apart }) => {
    const factors = [0, 0, 0];
    let covered = least;
    for (const axis of order) {
      factors[axis] = signs[axis] * (covered + slack[axis]);
      covered = Math.abs(factors[axis]) * [...BLOCK, GRID][axis];
    }
    return { factors, starts: [WORDS / 2, WORDS / 2 + apart] };
  });

test.each(["global", "shared"])("stores to %s memory race exactly where two threads meet", async (space) => {
  const program = gpu.load([kernelFor(space)]);
  const verdicts: boolean[] = [];
  await fc.assert(
    fc.asyncProperty(layouts, async ({ factors, starts }) => {
      verdicts.push(threadsMeet(space, factors, starts));
      expect(await races(program, [first, first, ...factors, ...starts])).toBe(verdicts.at(-1));
    }),
    { seed: 1, numRuns: 80, endOnFailure: true },
  );
  expect(verdicts.filter(Boolean).length).toBeGreaterThan(10);
  expect(verdicts.filter((racy) => !racy).length).toBeGreaterThan(10);
});

const LOAD = "ld.global.u32 %got, [%b];";

test.each([
  ["a neighbour's place in another allocation", false, LOAD, [first, second, 1, 16, 64, 0, 1]],
  ["a neighbour's place in the same", true, LOAD, [first, first, 1, 16, 64, 0, 1]],
  ["a second pointer that is one word on", true, LOAD, [first, first + 4, 1, 16, 64, 0, 0]],
  ["a value that is wider than the step", true, "ld.global.u16 %got, [%b+4];", [first, first, 1, 16, 64, 0, 0]],
  ["its own place, through the read-only cache", true, "ld.global.nc.u32 %got, [%b];", [first, first, 1, 16, 64, 0, 0]],
  [
    "a pointer whose origin is lost",
    true,
    "mov.b64 {%low, %high}, %base2; mov.b64 %held, {%low, %high}; ld.global.u32 %got, [%held];",
    [first, first, 1, 16, 64, 0, 0],
  ],
])("a load of %s: a race is %s", async (_, racy, last, args) => {
  const program = gpu.load([kernelFor("global", `${last} setp.eq.u32 %odd, %got, -7; @%odd trap;`)]);
  expect(await races(program, args)).toBe(racy);
});

test("an index that wraps round to the first block's is a race", async () => {
  const guarded = kernelFor("global", "").replace("st.global", "setp.ge.s32 %odd, %at, 0; @%odd st.global");
  expect(await races(gpu.load([guarded]), [first, second, 1, 16, 2 ** 31, 0, 0])).toBe(true);
});
