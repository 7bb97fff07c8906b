import type { IncidentKind } from "../../engine/describe/kinds.ts";
import { error } from "../../engine/describe/scene.ts";
import { VERBS } from "../../engine/describe/words.ts";
import { counted, grouped, type Text } from "../../findings/text.ts";
import { bytesOf } from "../../machine/compiled.ts";
import type { Placement } from "./layout.ts";

const tooWide = (kernel: string, verb: Text, memory: Text, bytes: number, align: number): Text => ({
  en: `\`${kernel}\` ${verb.en} ${memory.en} ${bytes} bytes at a time, but it is aligned to only ${counted(align, "byte")}`,
  zh: `\`${kernel}\` 每次以 ${bytes} 字节${verb.zh}${memory.zh}，但它只按 ${align} 字节对齐`,
});

const likelyAt = (start: number): Text => ({
  en: `ptxas is likely to put it at byte ${grouped(start)}, after the kernel's other shared variables. The kernel then dies with "misaligned address" (716).`,
  zh: `ptxas 很可能把它排在核函数的其他共享变量之后，从第 ${grouped(start)} 字节开始。那样核函数会因 "misaligned address"（716）而终止。`,
});

const declareAligned = (bytes: number): Text => ({
  en: `declare it with \`__align__(${bytes})\``,
  zh: `声明它时加上 \`__align__(${bytes})\``,
});

export const MISPLACED: IncidentKind<"misplaced"> = {
  sameCause: (kept, added) => kept.kernel === added.kernel && kept.subject === added.subject,
  remains: ({ location, message }) => (location ? [{ location, message }] : []),
  describe(scene, incident) {
    const { place } = incident.detail;
    if (place.space !== "shared") return undefined;
    const { shared, plugins } = scene.circumstances.prepared.image.facts;
    const [access, { name, related }] = [scene.access(incident), scene.describe(place)];
    const message = tooWide(scene.kernel, VERBS[access.kind], name, bytesOf(access), shared[place.variable].align);
    return error(scene, incident, "misaligned-access", message, declareAligned(bytesOf(access)), {
      severity: "warning",
      related,
      notes: [likelyAt((plugins.placement as Placement)[place.variable])],
    });
  },
};
