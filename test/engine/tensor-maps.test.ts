import { expect, it } from "vitest";
import { openRig } from "./rig.ts";

const MAP = ".shared .align 128 .b32 map[32]; .shared .align 128 .b32 box[16]; .shared .align 8 .b64 full;";
const CLEAR = "mov.u32 %r0, map; mad.lo.u32 %r0, %thread, 4, %r0; st.shared.u32 [%r0], 0; bar.warp.sync -1;";

const ACQUIRE = "fence.proxy.tensormap::generic.acquire.gpu [%memory], 128;";

/** Thread 0 edits a map of zeros, and the warp copies it to the start of `memory`. */
function build(edits: string[], acquire = ACQUIRE): string {
  const replace = (edit: string): string => {
    const [field, operands] = edit.split(/ (.*)/);
    const type = /address|global_stride/.test(field) ? "b64" : "b32";
    return `@%p1 tensormap.replace.tile.${field}.shared::cta.b1024.${type} [map], ${operands};`;
  };
  return `${MAP} ${CLEAR} setp.eq.u32 %p1, %thread, 0; add.s64 %d0, %memory, 512; ${edits.map(replace).join(" ")}
    tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned [%memory], [map], 128; ${acquire}`;
}

it("edits the bits that an H200 does", async () => {
  const { words, run, found } = openRig();
  await run(
    build([
      ...["rank 2", "box_dim 0, 32", "box_dim 1, 5", "box_dim 4, 7", "global_dim 0, 100", "global_dim 2, 9"],
      ...["global_stride 0, 4096", "global_stride 1, 0x3000000100", "element_stride 0, 1", "element_stride 1, 3"],
      ...["elemtype 11", "interleave_layout 1", "swizzle_mode 3", "fill_mode 1"],
    ]),
  );
  const hex = [...words.slice(0, 16)].map((word) => word.toString(16)).join(" ");
  expect(hex).toBe("0 0 1eba0 100 10 0 0 30 63 0 8 0 0 1f000010 6000004 0");
  expect(found()).toEqual([]);
});

/** The second half of `memory`, as a tensor of so many words. */
const tensorOf = (size: number, acquire?: string): string =>
  build(["global_address %d0", "elemtype 2", "box_dim 0, 16", `global_dim 0, ${size}`], acquire);

const load = (coordinates: string): string => `@!%p1 exit; mbarrier.init.shared.b64 [full], 1;
  mbarrier.arrive.expect_tx.shared.b64 _, [full], 64;
  cp.async.bulk.tensor.${coordinates.split(",").length}d.shared::cluster.global.mbarrier::complete_tx::bytes [box], [%memory, {${coordinates}}], [full];
  again: mbarrier.try_wait.parity.shared.b64 %p0, [full], 0; @!%p0 bra again;
  ld.shared.v2.u32 {%r0, %r1}, [box + 24]; st.global.v2.u32 [%memory + 256], {%r0, %r1};`;

it.each([
  ["fills a box that overhangs the tensor", 127, "120", [7, 0], []],
  ["reports a box that overhangs the allocation", 136, "120", [7, 7], ["error out-of-bounds 5"]],
  ["refuses a copy of another rank", 128, "0, 0", [0, 0], ["error api-error 5"]],
])("%s", async (_, size, coordinates, copied, findings) => {
  const { words, run, found } = openRig({ checks: ["memory", "race", "init", "sync"] });
  words.fill(7, 128);
  await run(`${tensorOf(size)}\n${load(coordinates)}`);
  expect([...words.slice(64, 66)]).toEqual(copied);
  expect(found()).toEqual(findings);
});

const EDIT = "@%p1 tensormap.replace.tile.global_dim.global.b1024.b32 [%memory], 0, 100;";
const RELEASE = "fence.proxy.tensormap::generic.release.gpu;";

it.each([
  ["is never acquired", "", ["error missing-wait 5"]],
  ["is acquired at another address", ACQUIRE.replace("]", " + 128]"), ["error missing-wait 5"]],
  ["is acquired by another thread, before a sync", `@!%p1 ${ACQUIRE} bar.warp.sync -1;`, []],
  ["is edited after that", `${ACQUIRE} ${EDIT} ${RELEASE}`, ["error missing-wait 5"]],
  ["is edited and not released", `${EDIT} ${ACQUIRE}`, ["error missing-wait 5"]],
  ["is edited, released and acquired", `${EDIT} ${RELEASE} ${ACQUIRE}`, []],
])("a map that %s", async (_, fences, findings) => {
  const { run, found } = openRig({ checks: ["memory", "race", "init", "sync"] });
  await run(`${tensorOf(128, fences)}\n${load("0")}`);
  expect(found()).toEqual(findings);
});

it.each([
  ["", ["warning missing-wait 4"]],
  [ACQUIRE, []],
])("a map from an earlier launch, after '%s'", async (fence, findings) => {
  const { run, found } = openRig({ checks: ["memory", "race", "init", "sync"] });
  await run(tensorOf(128));
  await run(`${MAP} setp.eq.u32 %p1, %thread, 0; ${fence}\n${load("0")}`);
  expect(found()).toEqual(findings);
});

const CLUSTER_SYNC = "barrier.cluster.arrive; barrier.cluster.wait;";
const multicast = (wait: string): string => `${MAP} setp.eq.u32 %p1, %thread, 0; setp.eq.and.u32 %p2, %block, 0, %p1;
  @%p1 mbarrier.init.shared.b64 [full], 1; @%p1 mbarrier.arrive.expect_tx.shared.b64 _, [full], 64; ${CLUSTER_SYNC}
  @%p2 cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [box], [%memory], 64, [full], 3;
  ${wait}
  ld.shared.u32 %r0, [box]; mad.wide.u32 %d0, %block, 4, %memory; @%p1 st.global.u32 [%d0 + 256], %r0; ${CLUSTER_SYNC}`;

it.each([
  ["waits", "again: mbarrier.try_wait.parity.shared.b64 %p0, [full], 0; @!%p0 bra again;", []],
  ["has only a barrier", CLUSTER_SYNC, ["error missing-wait 5"]],
])("a multicast to a cluster that %s", async (_, wait, findings) => {
  const { words, run, found } = openRig({ checks: ["memory", "race", "init", "sync"] });
  words[0] = 9;
  await run(multicast(wait), { grid: 2, cluster: [2, 1, 1] });
  expect([...words.slice(64, 66)]).toEqual([9, 9]);
  expect(found()).toEqual(findings);
});
