import { relate, type Scene } from "../../engine/describe/scene.ts";
import type { Advice, Finding } from "../../findings/finding.ts";
import { grouped, type Text, verbatim } from "../../findings/text.ts";
import type { Backed } from "../../machine/memory.ts";
import type { Shortfall } from "./shortfall.ts";

const tooFewThreads = (memory: Text, { threads, wanted }: Shortfall, along: Text): Text => ({
  en:
    `the grid has ${grouped(threads)} of the ${grouped(wanted)} threads that ${memory.en} needs${along.en}, ` +
    `so its last ${grouped(wanted - threads)} are never worked on`,
  zh: `${memory.zh} ${along.zh}需要 ${grouped(wanted)} 个线程，网格却只有 ${grouped(threads)} 个，最后 ${grouped(wanted - threads)} 个元素不会被处理`,
});

const fallsShort = (memory: Text, { threads, wanted }: Shortfall): Text => ({
  en: `the grid has a thread for each of the ${grouped(wanted)} elements of ${memory.en}, but their index reaches only the first ${grouped(threads)}`,
  zh: `网格为 ${memory.zh} 的 ${grouped(wanted)} 个元素各准备了一个线程，但它们的下标只到达前 ${grouped(threads)} 个`,
});

const usualIndex: Text = {
  en: "compute the index as `blockIdx.x * blockDim.x + threadIdx.x`",
  zh: "把下标写成 `blockIdx.x * blockDim.x + threadIdx.x`",
};

const oneEach: Text = { en: "each thread takes one element here", zh: "每个线程在这里只处理一个元素" };

const roundUp = (wanted: number, block: number, along: Text): Advice => ({
  topic: "round-up-grid",
  en: `launch (${wanted} + ${block} - 1) / ${block} = ${grouped(Math.ceil(wanted / block))} blocks${along.en}, or let each thread loop over several elements`,
  zh: `${along.zh}启动 (${wanted} + ${block} - 1) / ${block} = ${grouped(Math.ceil(wanted / block))} 个线程块，或者让每个线程循环处理多个元素`,
});

export function describeShortfall(scene: Scene, shortfall: Shortfall): Finding {
  const { footprint, axis, wanted, firstMissed, isMistyped } = shortfall;
  const { address, size } = footprint.allocation;
  const { launch } = scene.circumstances;
  const { name, related } = scene.allocation(footprint.allocation as Backed);
  const isFlat = launch.grid[1] * launch.block[1] === 1;
  const along = isFlat ? verbatim("") : { en: ` along ${"xy"[axis]}`, zh: `在 ${"xy"[axis]} 方向上` };
  return {
    rule: "incomplete-coverage",
    severity: "warning",
    message: isMistyped ? fallsShort(name, shortfall) : tooFewThreads(name, shortfall, along),
    location: launch.location() ?? footprint.location(),
    test: launch.test,
    related: [...relate(oneEach, footprint.location()), ...related],
    fixes: [{ message: isMistyped ? usualIndex : roundUp(wanted, launch.block[axis], along) }],
    misses: footprint.access === "write" ? { from: address + firstMissed, to: address + size } : undefined,
  };
}
