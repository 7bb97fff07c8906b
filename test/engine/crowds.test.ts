/** Several threads read or update one word, and another then uses it: it must come after every one of them. */
import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { openGpu } from "./harness.ts";
import { kernelOf, openRig } from "./rig.ts";

const { gpu, launch } = openGpu({ checks: ["memory", "race"] });
afterAll(() => gpu.close());

const [LEADER, THREADS] = [0, [0, 1, 32]];
const ACCESSES = {
  load: "ld.global.u32 %r1, [%memory]; st.global.u32 [%d1+64], %r1;",
  atomic: "red.global.add.u32 [%memory], 1;",
  store: "st.global.u32 [%memory], 77;",
};
const SYNCS = { barrier: "bar.sync 0;", warp: "bar.warp.sync -1;" };
/** A lock is never taken, but one that could be makes the kernel's order be followed as it is made. */
const LOCK = "setp.eq.u32 %p3, %n, 1; @%p3 atom.global.cas.b32 %r7, [%memory+8], 0, 1;";

const step = fc.oneof(
  fc.record({ sync: fc.constantFrom("barrier", "barrier", "warp") }),
  fc.record({ by: fc.constantFrom("all", "all", ...THREADS), scope: fc.constantFrom("gpu", "gpu", "gpu", "cta") }),
);
const FULL = [{ sync: "barrier" }, { by: "all", scope: "gpu" }, { sync: "barrier" }];
const half = fc.record({
  threads: fc.subarray(THREADS, { minLength: 1 }),
  steps: fc.oneof(fc.constant(FULL), fc.array(step, { maxLength: 3 }), fc.subarray(FULL, { minLength: 2 })),
  byItself: fc.constantFrom(false, false, true),
});
const programs = fc.record({
  senders: fc.tuple(half, half),
  receiver: half,
  kinds: fc.constantFrom(["load", "store"], ["load", "atomic"], ["atomic", "load"], ["atomic", "store"]),
  mayLock: fc.boolean(),
});

/** Whether order passes from one thread to another through the steps, by way of a fence unless the flag's own access is one. */
function passes(from, to, { steps, byItself }) {
  let [reached, fenced] = [[from], []];
  const after = (threads, sync) => THREADS.filter((t) => threads.some((u) => sync === "barrier" || t >> 5 === u >> 5));
  for (const { sync, by, scope } of steps) {
    if (sync) [reached, fenced] = [after(reached, sync), after(fenced, sync)];
    else if (scope === "gpu") fenced = [...fenced, ...reached.filter((t) => by === "all" || by === t)];
  }
  return (byItself ? reached : fenced).includes(to);
}

const races = ({ senders, receiver }) =>
  senders.some((sender) => sender.threads.some((t) => !passes(t, LEADER, sender))) ||
  !passes(LEADER, receiver.threads[0], receiver);

const only = (threads, code, label) =>
  `${threads.map((t) => `setp.eq.u32 %p1, %thread, ${t}; @%p1 bra ${label};`).join(" ")} bra ${label}_end; ${label}: ${code} ${label}_end:`;

const stepsOf = ({ steps }, label) =>
  steps.map(({ sync, by, scope }, at) => {
    const fence = `fence.acq_rel.${scope};`;
    return sync ? SYNCS[sync] : by === "all" ? fence : only([by], fence, `${label}_${at}`);
  });

function bodyOf({ senders, receiver, kinds, mayLock }) {
  const sending = senders.flatMap((sender, block) => [
    `setp.ne.u32 %p2, %block, ${block}; @%p2 bra next${block};`,
    only(sender.threads, ACCESSES[kinds[0]], `use${block}`),
    ...stepsOf(sender, `send${block}`),
    only([LEADER], `red.${sender.byItself ? "release" : "relaxed"}.gpu.global.add.u32 [%memory+4], 1;`, `flag${block}`),
    `ret; next${block}:`,
  ]);
  const read = `ld.${receiver.byItself ? "acquire" : "relaxed"}.gpu.global.u32 %r2, [%memory+4];`;
  return [
    `mad.lo.u32 %r0, %block, 64, %thread; mad.wide.u32 %d1, %r0, 4, %memory; ${mayLock ? LOCK : ""}`,
    ...sending,
    only([LEADER], `again: ${read} setp.ne.u32 %p2, %r2, 2; @%p2 bra again;`, "wait"),
    ...stepsOf(receiver, "receive"),
    only([receiver.threads[0]], ACCESSES[kinds[1]], "use"),
  ].join("\n");
}

test("a race is found exactly when one of them is not in order, whichever came first", async () => {
  const verdicts = [];
  await fc.assert(
    fc.asyncProperty(programs, async (program) => {
      const file = `crowd${verdicts.push(races(program))}.cu`;
      await launch(kernelOf(bodyOf(program)).replace("k.cu", file), "k", {
        grid: 3,
        block: 64,
        args: [new Uint32Array(256), 0],
      });
      const found = gpu.findings().filter(({ location }) => location?.file === file);
      expect([...new Set(found.map(({ rule }) => rule))]).toEqual(verdicts.at(-1) ? ["data-race"] : []);
    }),
    { seed: 3, numRuns: 80, endOnFailure: true },
  );
  expect(verdicts.filter(Boolean).length).toBeGreaterThan(20);
  expect(verdicts.filter((racy) => !racy).length).toBeGreaterThan(10);
  expect(gpu.unchecked()).toEqual([]);
});

test.each([
  { mask: 0b101, found: ["error data-race 3"] },
  { mask: 0b111, found: [] },
])("a warp sync of lanes $mask comes between three readers and a write", async ({ mask, found: expected }) => {
  const { run, found } = openRig({ checks: ["memory", "race"] });
  const body = `setp.gt.u32 %p1, %thread, 2; @%p1 ret; mad.wide.u32 %d1, %thread, 4, %memory; ${ACCESSES.load}
    shr.u32 %r2, ${mask}, %thread; and.b32 %r2, %r2, 1; setp.ne.u32 %p1, %r2, 0; @%p1 bar.warp.sync ${mask};
    setp.eq.u32 %p1, %thread, 2; @%p1 ${ACCESSES.store}`;
  await run(body);
  expect(found()).toEqual(expected);
});

test("a strong read is not forgotten for a plain one by the thread that then writes", async () => {
  const { run, found } = openRig({ checks: ["memory", "race"] });
  await run(
    `setp.eq.u32 %p1, %block, 0; @%p1 ld.relaxed.gpu.global.u32 %r1, [%memory]; @%p1 st.global.u32 [%memory+4], %r1; @%p1 ret;
    ld.global.u32 %r1, [%memory]; st.global.u32 [%memory+8], %r1; bar.sync 0;
    ${ACCESSES.store}`,
    { grid: 2, block: 1 },
  );
  expect(found()).toEqual(["error data-race 3"]);
});

const EVERY_BLOCK = { grid: 400, block: 1, residentBlocks: 400 };
const addsThenReads = (release: string) => `${ACCESSES.atomic} ${release} red.relaxed.gpu.global.add.u32 [%memory+4], 1;
  again: ld.acquire.gpu.global.u32 %r2, [%memory+4]; setp.ne.u32 %p2, %r2, 400; @%p2 bra again;
  ld.global.u32 %r1, [%memory]; setp.ne.u32 %p2, %r1, 400; @%p2 trap;`;

test.each([
  { unfenced: 400, expected: [] },
  { unfenced: 200, expected: ["error data-race 3"] },
])("all blocks read what all have added to, and block $unfenced has no fence", async ({ unfenced, expected }) => {
  const { gpu: own, run, found } = openRig({ checks: ["memory", "race"] });
  await run(addsThenReads("setp.ne.u32 %p1, %block, %n; @%p1 fence.acq_rel.gpu;"), { ...EVERY_BLOCK, n: unfenced });
  expect(found()).toEqual(expected);
  if (expected.length === 0) expect(own.unchecked()).toEqual([]);
});

test("where that cannot be shown for all at once, what is not compared is counted", async () => {
  const { gpu: own, run, found } = openRig({ checks: ["memory", "race"] });
  await run(addsThenReads(`${LOCK} fence.acq_rel.gpu;`), EVERY_BLOCK);
  expect(found()).toEqual([]);
  expect(own.unchecked().map(({ what }) => what.en)).toEqual([expect.stringContaining("one by one")]);
});

test("readers that are too many to remember are counted, and the first is still judged", async () => {
  const { gpu: own, run, found } = openRig({ checks: ["memory", "race"] });
  const readsAll = `mad.wide.u32 %d1, %thread, 4, %memory; ld.global.u32 %r1, [%d1]; setp.ne.u32 %p1, %r1, 0; @%p1 trap;`;
  const body = `${readsAll} setp.eq.u32 %p1, %block, %n; @%p1 bra unfenced; fence.acq_rel.gpu; unfenced:
    setp.ne.u32 %p1, %thread, 0; @%p1 ret; atom.acquire.gpu.global.inc.u32 %r2, [%memory+512], 69999; setp.ne.u32 %p1, %r2, 69999; @%p1 ret;
    st.global.u32 [%memory], %r1;`;
  await run(body, { grid: 70_000, block: 32, n: -1 });
  expect(found()).toEqual([]);
  expect(own.unchecked().map(({ what }) => what.en)).toEqual([expect.stringContaining("one by one")]);
  await run(body.replace("[%memory], %r1", "[%memory], 1"), { grid: 70_000, block: 32, n: 0 });
  expect(found()).toEqual(["error data-race 3"]);
});

test.each([
  { writer: 1, expected: [] },
  { writer: 2, expected: ["error data-race 4"] },
])("lane 0 syncs with lane 1 and releases, after lane $writer has written", async ({ writer, expected }) => {
  const { run, found } = openRig({ checks: ["memory", "race"] });
  await run(
    `and.b32 %r3, %thread, 30; setp.ne.u32 %p1, %block, 0; @%p1 bra receive; setp.eq.u32 %p1, %thread, ${writer}; @%p1 ${ACCESSES.store}
    shl.b32 %r3, 3, %r3; bar.warp.sync %r3; fence.acq_rel.gpu; setp.eq.u32 %p1, %thread, 0; @%p1 st.relaxed.gpu.global.u32 [%memory+4], 1; ret;
    receive: ld.acquire.gpu.global.u32 %r2, [%memory+4]; setp.eq.u32 %p2, %r2, 0; @%p2 bra receive;
    mad.wide.u32 %d1, %thread, 4, %memory; ${ACCESSES.load}`,
    { grid: 2 },
  );
  expect(found()).toEqual(expected);
});

test.each([
  { early: "", expected: [] },
  { early: "setp.eq.u32 %p1, %block, 0; @%p1 st.global.u32 [%memory+32], 5;", expected: ["error data-race 4"] },
])("a lock is taken 200 times, and the last holder reads what the first wrote: $early", async ({ early, expected }) => {
  const { run, found } = openRig({ checks: ["memory", "race"] });
  await run(
    `${early}
    again: atom.acquire.gpu.global.cas.b32 %r2, [%memory+8], 0, 1; setp.ne.u32 %p2, %r2, 0; @%p2 bra again;
    setp.eq.u32 %p1, %block, 0; @%p1 st.global.u32 [%memory+16], 5; setp.eq.u32 %p1, %block, 199;
    @%p1 ld.global.u32 %r3, [%memory+32]; @%p1 ld.global.u32 %r4, [%memory+16]; add.u32 %r3, %r3, %r4; @%p1 st.global.u32 [%memory+64], %r3;
    atom.release.gpu.global.exch.b32 %r2, [%memory+8], 0;`,
    { grid: 200, block: 1 },
  );
  expect(found()).toEqual(expected);
});
