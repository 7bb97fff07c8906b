/** Blocks that repeat earlier ones' accesses to shared memory keep no cells. One that departs from them must lose no race. */
import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { openGpu } from "./harness.ts";

const { gpu, launch } = openGpu({ checks: ["race"] });
afterAll(() => gpu.close());

/** Enough usual blocks for a trace that has failed to be trusted again. */
const [USUAL_BLOCKS, THREADS, STEPS] = [150, 64, 5];
const SYNCS = ["none", "warp", "half", "block"];

/** Threads below `takers` access word `start + step × (thread ^ partner)`, and then all sync. */
interface Step {
  kind: "load" | "store" | "atomic";
  start: number;
  step: number;
  partner: number;
  takers: number;
  sync: string;
}

const KINDS = {
  load: "ld.shared.u32 %got, [%at];",
  store: "st.shared.u32 [%at], %value;",
  atomic: "red.shared.add.u32 [%at], 1;",
};

/** Each block reads its steps from a table. With `scatters`, the compiler cannot see that the lanes are evenly spaced. */
const kernelFor = (scatters: boolean) => `.version 8.0
.target sm_90
.address_size 64
.visible .entry k(.param .u64 table) {
  .reg .b64 %row; .reg .b32 %t, %n, %kind, %start, %step, %partner, %takers, %sync, %at, %value, %got, %half; .reg .pred %p;
  .shared .align 4 .b8 tile[2048];
  ld.param.u64 %row, [table]; mov.u32 %n, %ctaid.x; mad.wide.u32 %row, %n, ${STEPS * 32}, %row;
  mov.u32 %t, %tid.x; and.b32 %half, %t, 16; shl.b32 %half, 65535, %half; mov.u32 %n, 0;
again:
  ld.global.v4.u32 {%kind, %start, %step, %partner}, [%row]; ld.global.v2.u32 {%takers, %sync}, [%row+16];
  ${scatters ? "xor.b32 %at, %t, %partner;" : "mov.u32 %at, %t;"}
  mad.lo.s32 %at, %at, %step, %start; mov.u32 %value, tile; mad.lo.s32 %at, %at, 4, %value; mad.lo.s32 %value, %n, 64, %t;
  ${Object.values(KINDS)
    .map(
      (access, kind) =>
        `.loc 1 ${kind + 1} 1\nsetp.eq.u32 %p, %kind, ${kind}; setp.lt.and.u32 %p, %t, %takers, %p; @%p ${access}`,
    )
    .join("\n")}
  setp.eq.u32 %p, %sync, 1; @%p bar.warp.sync -1;
  setp.eq.u32 %p, %sync, 2; @%p bar.warp.sync %half;
  setp.eq.u32 %p, %sync, 3; @%p bar.sync 0;
  add.s64 %row, %row, 32; add.s32 %n, %n, 1; setp.lt.u32 %p, %n, ${STEPS}; @%p bra again;
  ret;
}
.file 1 "k.cu"`;

const wordsOf = ({ kind, start, step, partner, takers, sync }: Step): number[] => [
  ...[Object.keys(KINDS).indexOf(kind), start, step, partner],
  ...[takers, SYNCS.indexOf(sync), 0, 0],
];

function hasRace(steps: Step[]): boolean {
  const reach = { none: 0, half: 4, warp: 5, block: 6 };
  const meet = (a: Step, b: Step, shift: number): boolean =>
    Array.from({ length: a.takers }).some((_, thread) => {
      const slot = (a.start + a.step * (thread ^ a.partner) - b.start) / b.step;
      const other = slot ^ b.partner;
      return Number.isInteger(slot) && slot >= 0 && other < b.takers && thread >> shift !== other >> shift;
    });
  return steps.some((a, from) =>
    steps.some((b, to) => {
      if (to <= from || (a.kind === b.kind && a.kind !== "store")) return false;
      return meet(a, b, Math.max(...steps.slice(from, to).map(({ sync }) => reach[sync])));
    }),
  );
}

const stepsFor = (scatters: boolean) =>
  fc.record({
    kind: fc.constantFrom("load", "store", "atomic"),
    start: fc.constantFrom(0, 0, 0, 1, 128, 256),
    step: fc.constantFrom(1, 1, 1, 2),
    partner: scatters ? fc.constantFrom(0, 0, 1, 17, 33) : fc.constant(0),
    takers: fc.constantFrom(THREADS, THREADS, 32, 5),
    sync: fc.constantFrom("none", "none", "warp", "warp", "half", "block"),
  });

let launches = 0;

async function countRaces(program, usual: Step[], last: Step[][]): Promise<number> {
  const blocks = [...new Array(USUAL_BLOCKS).fill(usual), ...last].map((steps) => steps.flatMap(wordsOf));
  const name = `launch ${launches++}`;
  await launch(program, "k", {
    grid: blocks.length,
    block: THREADS,
    args: [Uint32Array.from(blocks.flat())],
    test: name,
  });
  return gpu.findings().reduce((sum, { test, count = 1 }) => sum + (test === name ? count : 0), 0);
}

test.each([false, true])(
  "a block that changes one thing races exactly when the oracle says so; scattered: %s",
  async (scatters) => {
    const program = gpu.load([kernelFor(scatters)]);
    const step = stepsFor(scatters) as fc.Arbitrary<Step>;
    const usual = fc.array(step, { minLength: STEPS, maxLength: STEPS }).filter((steps) => !hasRace(steps));
    const verdicts: boolean[] = [];
    await fc.assert(
      fc.asyncProperty(usual, step, fc.nat(), async (steps, other, pick) => {
        const changes = steps.flatMap((own, at) =>
          Object.keys(own).map((part) => steps.with(at, { ...own, [part]: other[part] })),
        );
        const turned = [...changes.slice(pick % changes.length), ...changes];
        const odd = (pick % 4 > 0 && turned.find(hasRace)) || turned[0];
        verdicts.push(hasRace(odd));
        const once = await countRaces(program, steps, [odd, steps]);
        expect(once > 0).toBe(verdicts.at(-1));
        if (once > 0) expect(await countRaces(program, steps, [odd, odd])).toBe(2 * once);
      }),
      { seed: 3, numRuns: 80, endOnFailure: true },
    );
    expect(verdicts.filter(Boolean).length).toBeGreaterThan(20);
    expect(verdicts.filter((racy) => !racy).length).toBeGreaterThan(10);
  },
);
