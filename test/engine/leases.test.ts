/** The fast ways of an access, which skip lookups and count in bulk, against a model that goes lane by lane. */
import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { openGpu, runKernel, unset } from "./harness.ts";

const { gpu, launch } = openGpu();
afterAll(() => gpu.close());

const [BLOCKS, THREADS, WORDS] = [12, 64, 2000];

/** `%t` numbers the block's threads and `%id` the grid's, and `%mine` is the address of a thread's word of `out`. */
const kernelWith = (body: string) => `.version 8.0
.target sm_90
.address_size 64
.visible .entry k(.param .u64 data, .param .u64 out, .param .u64 table) {
  .reg .b64 %data, %out, %mine, %table, %address, %entry; .reg .b32 %x, %y, %width, %t, %id, %block, %start, %at, %step, %got; .reg .pred %p;
  ld.param.u64 %data, [data]; ld.param.u64 %out, [out]; ld.param.u64 %table, [table];
  mov.u32 %x, %tid.x; mov.u32 %y, %tid.y; mov.u32 %width, %ntid.x; mad.lo.s32 %t, %y, %width, %x;
  mov.u32 %block, %ctaid.x; mad.lo.s32 %id, %block, ${THREADS}, %t; mad.wide.u32 %mine, %id, 4, %out;
  ${body}
  ret;
}
.file 1 "k.cu"`;

const LOAD = `mad.wide.s32 %address, %at, 4, %data;
  .loc 1 1 1
  ld.global.u32 %got, [%address];
  .loc 1 2 1
  st.global.u32 [%mine], %got;`;

/** Each block has a start, and a step for its columns or its rows. */
const affine = (index: string): string =>
  `mad.wide.u32 %entry, %block, 8, %table; ld.global.v2.u32 {%start, %step}, [%entry]; ${index} ${LOAD}`;

const INDEXED = `mad.wide.u32 %entry, %id, 4, %table; ld.global.u32 %at, [%entry]; setp.eq.s32 %p, %at, -9; @%p exit; ${LOAD}`;

let launches = 0;

/** `indexes` has each thread's word, or -9 where it loads none. */
async function compare(program, block: number | number[], table: Int32Array, indexes: number[]): Promise<void> {
  const [data, out] = [Uint32Array.from({ length: WORDS }, (_, at) => at + 1), new Uint32Array(BLOCKS * THREADS)];
  const countersAtLoad = () =>
    gpu.counters(program.kernel("k")).lines.find(({ location }) => location.line === 1)?.counters;
  const [name, before] = [`launch ${launches++}`, countersAtLoad()];
  const { footprints } = await launch(program, "k", { grid: BLOCKS, block, args: [data, out, table], test: name });
  const isInside = (index: number): boolean => index >= 0 && index < WORDS;
  const inside = indexes.filter(isInside);
  expect([...out]).toEqual(indexes.map((index) => (isInside(index) ? index + 1 : 0)));
  const faults = gpu.findings().filter(({ rule, test }) => rule === "out-of-bounds" && test === name);
  expect(faults.reduce((sum, { count = 1 }) => sum + count, 0)).toBe(
    indexes.filter((each) => each !== -9 && !isInside(each)).length,
  );
  const warps = Array.from({ length: indexes.length / 32 }, (_, warp) => indexes.slice(32 * warp, 32 * warp + 32));
  const sectors = warps.reduce(
    (sum, lanes) => sum + new Set(lanes.filter(isInside).map((index) => index >> 3)).size,
    0,
  );
  expect((countersAtLoad()?.globalLoadSectors ?? 0) - (before?.globalLoadSectors ?? 0)).toBe(sectors);
  expect(footprints.find(({ allocation }) => allocation.size === 4 * WORDS)).toMatchObject({
    start: 4 * Math.min(...inside),
    end: 4 * Math.max(...inside) + 4,
    bytes: 4 * inside.length,
  });
}

test.each([
  ["neighbouring words", THREADS, "add.s32 %at, %start, %x;", (t) => t],
  ["any step", THREADS, "mad.lo.s32 %at, %x, %step, %start;", (t, step) => t * step],
  [
    "rows",
    [16, 4],
    "mad.lo.s32 %at, %y, %step, %start; add.s32 %at, %at, %x;",
    (t, step) => (t % 16) + (t >> 4) * step,
  ],
])("blocks that load %s get the values, faults and counts of single lanes", async (_, block, index, placeOf) => {
  const program = gpu.load([kernelWith(affine(index))]);
  const step = fc.constantFrom(0, 1, 1, 3, 17, -1, -20);
  const edge = fc.constantFrom(-1, 0, 1, WORDS - 65, WORDS - 64, WORDS - 63, 2 ** 31 - 20);
  const start = fc.oneof({ arbitrary: fc.integer({ min: 200, max: WORDS - 200 }), weight: 3 }, edge);
  const blocks = fc.array(fc.tuple(start, fc.option(step, { freq: 2 })), { minLength: BLOCKS, maxLength: BLOCKS });
  await fc.assert(
    fc.asyncProperty(step, blocks, async (usual, drawn) => {
      const rows = drawn.map(([at, own]) => [at, own ?? usual]);
      const indexes = rows.flatMap(([at, by]) => Array.from({ length: THREADS }, (_, t) => (at + placeOf(t, by)) | 0));
      fc.pre(!indexes.includes(-9));
      await compare(program, block, Int32Array.from(rows.flat()), indexes);
    }),
    { seed: 1, numRuns: 25, endOnFailure: true },
  );
});

test("so do lanes that each have an index of their own", async () => {
  const program = gpu.load([kernelWith(INDEXED)]);
  const lanes = (index) => fc.array(index, { minLength: 32, maxLength: 32 });
  const inside = fc.nat(WORDS - 1);
  const warp = fc.oneof(
    lanes(inside),
    lanes(fc.nat(40)),
    lanes(fc.oneof(inside, fc.constant(-9))),
    fc.tuple(lanes(inside), fc.nat(31), fc.constantFrom(-1, WORDS)).map(([all, at, stray]) => all.with(at, stray)),
    fc.constantFrom(0, 5, WORDS - 32, WORDS - 31).map((start) => Array.from({ length: 32 }, (_, lane) => start + lane)),
  );
  await fc.assert(
    fc.asyncProperty(fc.array(warp, { minLength: 2 * BLOCKS, maxLength: 2 * BLOCKS }), (warps) =>
      compare(program, THREADS, Int32Array.from(warps.flat()), warps.flat()),
    ),
    { seed: 1, numRuns: 20, endOnFailure: true },
  );
});

const OWN = "mad.wide.u32 %address, %id, 4, %data;";
const LAUNCH = { grid: BLOCKS, block: THREADS };

test("a load that is read in place has its value from before a store", async () => {
  const swap = `${OWN} ld.global.u32 %got, [%address]; st.global.u32 [%address], %t; add.s32 %got, %got, 1; st.global.u32 [%mine], %got;`;
  const [data, out] = [new Uint32Array(BLOCKS * THREADS).fill(100), new Uint32Array(BLOCKS * THREADS)];
  await runKernel(kernelWith(swap), "k", { ...LAUNCH, args: [data, out, 0] });
  expect(new Set(out)).toEqual(new Set([101]));
});

test("a lease outlives no unset value that a late block stores", async () => {
  const body = `${OWN} setp.eq.u32 %p, %id, ${BLOCKS * THREADS - 1};
    .loc 1 1 1
    @%p ld.global.u32 %at, [%table]; @%p st.global.u32 [%address], %at;
    .loc 1 2 1
    ld.global.u32 %got, [%address]; mul.lo.s32 %got, %got, 3; st.global.u32 [%mine], %got;`;
  const args = [new Uint32Array(BLOCKS * THREADS), new Uint32Array(BLOCKS * THREADS), unset(4)];
  const { findings } = await runKernel(kernelWith(body), "k", { ...LAUNCH, args });
  expect(findings.map(({ rule }) => rule)).toEqual(["uninitialized-read"]);
});

test.each([
  ["its own words again", false, 0],
  ["a word that another thread has read", true, 1],
])("a thread that goes down a column and stores %s: a race is %s", async (_, races, shift) => {
  const body = `mov.u32 %step, 0; mad.wide.u32 %address, %t, 2048, %data;
  again:
    .loc 1 1 1
    st.global.u32 [%address], %step;
    bar.sync 0;
    .loc 1 2 1
    xor.b32 %at, %t, ${shift}; mad.wide.u32 %entry, %at, 2048, %data; ld.global.u32 %got, [%entry]; st.global.u32 [%mine], %got;
    add.s32 %step, %step, 1; setp.lt.u32 %p, %step, 2; @%p bra again;`;
  const args = [new Uint8Array(THREADS * 2048), new Uint32Array(THREADS), 0];
  const { findings } = await runKernel(kernelWith(body), "k", { block: THREADS, args, checks: ["race"] });
  expect(findings.map(({ rule }) => rule)).toEqual(races ? ["data-race"] : []);
});
