/** The race checker against a brute-force happens-before oracle, on random kernels. */
import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { openGpu } from "./harness.ts";

const { gpu, launch } = openGpu({ checks: ["memory", "race", "sync"] });
afterAll(() => gpu.close());

const [BLOCKS, THREADS] = [2, 64];
const ROW = 16;
const SLOT = 8;

/** Thread t of those that take part touches part of slot `t ^ partner`, counted over the grid or in its own block. */
const access = (partners) =>
  fc.record({
    kind: fc.constantFrom("load", "store", "store", "atomic"),
    partner: fc.constantFrom(...partners),
    part: fc.constantFrom([0, 8], [0, 4], [4, 4], [2, 2], [1, 1], [5, 1]),
    takers: fc.constantFrom([0, 0], [0, 0], [1, 1], [32, 0], [31, 5]),
  });
const syncs = ["block", "warp", "octet"].map((scope) => ({ kind: "sync", scope }));

/** Phases in which every thread keeps to one slot, with barriers between them. */
const phase = fc
  .constantFrom(0, 1, 9, 33)
  .chain((partner) => fc.array(access([partner]), { minLength: 1, maxLength: 2 }));
const raceFree = fc
  .array(phase, { minLength: 1, maxLength: 3 })
  .map((phases) => phases.flatMap((each) => [...each, syncs[0]]));
const intruder = fc.oneof(access([0, 1, 9, 33, 64]), fc.constantFrom(...syncs));
const programs = fc.oneof(
  raceFree,
  fc.array(intruder, { minLength: 3, maxLength: 6 }),
  fc.tuple(raceFree, intruder, fc.nat()).map(([steps, planted, at]) => steps.toSpliced(at % steps.length, 0, planted)),
  fc
    .tuple(raceFree, fc.constantFrom(...syncs.slice(1)))
    .map(([steps, weaker]) => steps.map((step) => (step.kind === "sync" ? weaker : step))),
);

/** Slots that several threads share, by a thread's number in its block. Each takes another path through the JIT. */
const SHARING = {
  own: { slot: (t) => t, ptx: (slot) => `mov.u32 ${slot}, %t;` },
  column: { slot: (t) => t % ROW, ptx: (slot) => `mov.u32 ${slot}, %tid.x;` },
  row: { slot: (t) => Math.floor(t / ROW), ptx: (slot) => `mov.u32 ${slot}, %tid.y;` },
  first: { slot: () => 0, ptx: (slot) => `mov.u32 ${slot}, 0;` },
  ninth: {
    slot: (t) => Math.floor(t / 9) * 9,
    ptx: (slot) => `div.u32 ${slot}, %t, 9; mul.lo.u32 ${slot}, ${slot}, 9;`,
  },
  octet: { slot: (t) => t & ~7, ptx: (slot) => `and.b32 ${slot}, %t, -8;` },
  quarter: { slot: (t) => t >> 2, ptx: (slot) => `shr.u32 ${slot}, %t, 2;` },
};

const sharedAccess = (kinds, sharings) =>
  fc.record({
    kind: fc.constantFrom(...kinds),
    sharing: fc.constantFrom(...sharings),
    part: fc.constant([0, 8]),
    takers: fc.constantFrom([0, 0], [0, 0], [0, 0], [32, 0], [32, 32], [63, 0], [63, 1], [63, 3], [1, 1]),
  });

const sharingPrograms = fc
  .constantFrom("load", "load", "atomic")
  .chain((kind) =>
    fc.tuple(
      fc.array(fc.oneof(sharedAccess([kind], Object.keys(SHARING)), fc.constantFrom(...syncs.slice(1))), {
        minLength: 1,
        maxLength: 4,
      }),
      fc.subarray(syncs, { maxLength: 1 }),
      sharedAccess(["store"], ["own"]),
      fc.boolean(),
    ),
  )
  .map(([readers, between, writer, writerFirst]) =>
    writerFirst ? [writer, ...between, ...readers] : [...readers, ...between, writer],
  );

const inEitherSpace = (steps) =>
  fc.tuple(steps, fc.constantFrom("global", "shared")).map(([each, space]) => each.map((step) => ({ ...step, space })));

function slotOf({ space, partner, sharing }, thread) {
  if (sharing) return thread - (thread % THREADS) + SHARING[sharing].slot(thread % THREADS);
  return space === "global" ? thread ^ partner : thread ^ (partner % THREADS);
}

function slotPtx({ space, partner, sharing }, slot) {
  if (sharing)
    return SHARING[sharing].ptx(slot) + (space === "global" ? `mad.lo.s32 ${slot}, %block, ${THREADS}, ${slot};` : "");
  return space === "global" ? `xor.b32 ${slot}, %id, ${partner};` : `xor.b32 ${slot}, %t, ${partner % THREADS};`;
}

const partOf = ({ kind, part }) => (kind === "atomic" && part[1] < 4 ? [part[0] & 4, 4] : part);
const GROUP = { block: THREADS, warp: 32, octet: 8 };

function hasRace(steps) {
  const all = Array.from({ length: BLOCKS * THREADS }, (_, thread) => thread);
  // Entry [t][u]: all of u's steps before this one happen before t's present.
  let known = all.map(() => all.map(() => 0));
  const history = new Map();
  for (const [now, step] of steps.entries()) {
    if (step.kind === "sync") {
      const groupOf = (thread) => Math.floor(thread / GROUP[step.scope]);
      const shared = all.slice(0, all.length / GROUP[step.scope]).map((group) => {
        const members = all.filter((thread) => groupOf(thread) === group);
        return all.map((u) => (groupOf(u) === group ? now : Math.max(...members.map((via) => known[via][u]))));
      });
      known = all.map((thread) => shared[groupOf(thread)]);
      continue;
    }
    const [start, bytes] = partOf(step);
    for (const thread of all.filter((each) => (each & step.takers[0]) === step.takers[1])) {
      const slot = slotOf(step, thread);
      for (let byte = start; byte < start + bytes; byte++) {
        const place = `${step.space} ${slot} ${byte}`;
        const earlier = history.get(place) ?? [];
        const conflicts = (other) => other.thread !== thread && (other.kind !== step.kind || step.kind === "store");
        if (earlier.some((other) => conflicts(other) && other.now >= known[thread][other.thread])) return true;
        history.set(place, [...earlier, { thread, now, kind: step.kind }]);
      }
    }
  }
  return false;
}

function toPtx(steps, file) {
  const lines = steps.map((step, index) => {
    if (step.kind === "sync")
      return { block: "bar.sync 0;", warp: "bar.warp.sync -1;", octet: "bar.warp.sync %octet;" }[step.scope];
    const { kind, space, takers } = step;
    const [start, bytes] = partOf(step);
    const base = space === "global" ? "%buffer" : "%tile";
    const [type, register] = [`${space}.u${bytes * 8}`, bytes === 8 ? "%wide" : "%loaded"];
    const address = `[%a${index}+${start}]`;
    const instruction = {
      load: `ld.${type} ${register}, ${address};`,
      store: `st.${type} ${address}, ${index + 1};`,
      atomic: `red.add.${type} ${address}, 1;`,
    };
    return `.loc 1 ${index + 1} 1
      ${slotPtx(step, `%s${index}`)} mad.wide.u32 %a${index}, %s${index}, ${SLOT}, ${base};
      and.b32 %word, %t, ${takers[0]}; setp.eq.s32 %takes, %word, ${takers[1]}; @%takes ${instruction[kind]}`;
  });
  return `.version 8.0
.target sm_90
.address_size 64
.visible .entry random(.param .u64 buffer) {
  .reg .b32 %t, %id, %block, %word, %loaded, %octet, %s<${steps.length}>; .reg .b64 %buffer, %tile, %wide, %a<${steps.length}>; .reg .pred %takes;
  .shared .align 8 .b8 tile[${THREADS * SLOT}];
  .loc 1 1 1
  ld.param.u64 %buffer, [buffer]; mov.u64 %tile, tile;
  mov.u32 %t, %tid.x; mov.u32 %word, %tid.y; mad.lo.s32 %t, %word, ${ROW}, %t;
  mov.u32 %block, %ctaid.x; mad.lo.s32 %id, %block, ${THREADS}, %t;
  and.b32 %word, %t, 24; shl.b32 %octet, 255, %word;
  ${lines.join("\n")}
}
.file 1 "${file}"`;
}

test.each([
  { among: "partners", steps: programs, block: THREADS, numRuns: 120 },
  { among: "crowds", steps: sharingPrograms, block: [ROW, THREADS / ROW], numRuns: 100 },
])(
  "among $among, the checker finds a race exactly when the oracle does",
  async ({ among, steps: arbitrary, block, numRuns }) => {
    const verdicts = [];
    await fc.assert(
      fc.asyncProperty(inEitherSpace(arbitrary), async (steps) => {
        const file = `${among}${verdicts.push(hasRace(steps))}.cu`;
        await launch(toPtx(steps, file), "random", {
          grid: BLOCKS,
          block,
          args: [new Uint8Array(BLOCKS * THREADS * SLOT)],
        });
        const found = gpu.findings().filter(({ location }) => location?.file === file);
        expect(found.some(({ rule }) => rule === "data-race")).toBe(verdicts.at(-1));
      }),
      { seed: 2, numRuns, endOnFailure: true },
    );
    expect(verdicts.filter(Boolean).length).toBeGreaterThan(20);
    expect(verdicts.filter((racy) => !racy).length).toBeGreaterThan(20);
  },
);
