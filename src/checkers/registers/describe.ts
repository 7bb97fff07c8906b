import type { IncidentKind, IncidentKinds } from "../../engine/describe/kinds.ts";
import { error, relate } from "../../engine/describe/scene.ts";
import type { Step } from "../../findings/finding.ts";
import { grouped, type Text } from "../../findings/text.ts";
import { LANES } from "../../machine/abi.ts";
import type { Share } from "./pool.ts";

const overdrawn = (kernel: string, wanted: number, pool: number): Text => ({
  en: `\`${kernel}\` waits for ever at \`setmaxnreg\`: its warps ask for ${grouped(wanted)} registers, but a block has ${grouped(pool)}`,
  zh: `\`${kernel}\` 会永远停在 \`setmaxnreg\`：各线程束共需要 ${grouped(wanted)} 个寄存器，而一个线程块只有 ${grouped(pool)} 个`,
});

const stepOf = ({ site, registers, warps }: Share): Step => ({
  value: registers * warps * LANES,
  meaning: {
    en: `for ${warps * LANES} threads that ${site === undefined ? "keep" : "ask for"} ${registers} each`,
    zh: `个用于 ${warps * LANES} 个线程，每个线程${site === undefined ? "保持" : "要求"} ${registers} 个`,
  },
});

const poolStep = (threads: number, initial: number): Step => ({
  value: threads * initial,
  meaning: {
    en: `in the block: ${threads} threads start with ${initial} each (from ptxas)`,
    zh: `个属于线程块：${threads} 个线程，每个起初有 ${initial} 个（来自 ptxas）`,
  },
});

const setsCount = (registers: number): Text => ({ en: `${registers} registers`, zh: `${registers} 个寄存器` });

const onlyFromOthers: Text = {
  en: "`setmaxnreg.inc` gets only the registers that the block's own warps have given up with `setmaxnreg.dec`.",
  zh: "`setmaxnreg.inc` 只能得到本线程块的线程束用 `setmaxnreg.dec` 让出的寄存器。",
};

const lowerCounts = (initial: number): Text => ({
  en: `lower the counts until they average at most ${initial}, and have every warp of a warpgroup run its \`setmaxnreg\``,
  zh: `调低这些数目，使平均值不超过 ${initial}，并让 warpgroup 的每个线程束都执行它的 \`setmaxnreg\``,
});

function backwards(kernel: string, registers: number, held: number): Text {
  const [action, en, zh] = registers > held ? ["dec", "raises", "调高"] : ["inc", "lowers", "调低"];
  return {
    en: `in \`${kernel}\`, \`setmaxnreg.${action}\` ${en} the count of registers from ${held} to ${registers}`,
    zh: `在 \`${kernel}\` 中，\`setmaxnreg.${action}\` 把寄存器数从 ${held} ${zh}到 ${registers}`,
  };
}

const startsWith = (held: number): Text => ({
  en: `Each thread starts with ${held} registers (from ptxas).`,
  zh: `每个线程起初有 ${held} 个寄存器（来自 ptxas）。`,
});

const leftUndefined: Text = { en: "PTX leaves this undefined.", zh: "PTX 未定义这种行为。" };

const matchDirection: Text = {
  en: "use `.inc` only for a count that is at least the present one, and `.dec` only for one that is at most that",
  zh: "只在目标数不小于当前数时用 `.inc`，只在不大于当前数时用 `.dec`",
};

const apart = (kernel: string, registers: number, warp: number): Text => ({
  en: `in \`${kernel}\`, some warps of a warpgroup set ${registers} registers with \`setmaxnreg\`, but warp ${warp} does not`,
  zh: `在 \`${kernel}\` 中，warpgroup 的部分线程束用 \`setmaxnreg\` 把寄存器数设为 ${registers}，但线程束 ${warp} 没有这样做`,
});

const branchByGroup: Text = {
  en: "branch on `threadIdx.x / 128`, so that all four warps of a warpgroup run the same `setmaxnreg`",
  zh: "按 `threadIdx.x / 128` 分支，让 warpgroup 的四个线程束执行同一条 `setmaxnreg`",
};

const inHaste = (kernel: string): Text => ({
  en: `in \`${kernel}\`, a warpgroup runs a second \`setmaxnreg\` with no barrier after the first`,
  zh: `在 \`${kernel}\` 中，warpgroup 执行了第二条 \`setmaxnreg\`，而第一条之后没有屏障`,
});

const theFirst: Text = { en: "the first is here", zh: "第一条在这里" };

const meetBetween: Text = {
  en: "let the four warps meet at a barrier between the two",
  zh: "让四个线程束在两者之间的屏障处会合",
};

export const UNKNOWN_POOL: Text = {
  en: "kernel whose `setmaxnreg` counts could not be held against its registers, which are not known",
  zh: "核函数的寄存器数未知，无法核对其 `setmaxnreg` 的数目",
};

const OVERDRAWN: IncidentKind<"overdrawn-registers"> = {
  describe(scene, incident) {
    const { initial, shares } = incident.detail;
    const steps = shares.map(stepOf);
    const wanted = shares.reduce((sum, { registers, warps }) => sum + registers * warps * LANES, 0);
    const threads = shares.reduce((sum, { warps }) => sum + warps * LANES, 0);
    const message = overdrawn(scene.kernel, wanted, threads * initial);
    return error(scene, incident, "deadlock", message, lowerCounts(initial), {
      related: shares.flatMap(({ site, registers }) =>
        site === undefined || site === incident.blamed ? [] : relate(setsCount(registers), scene.locate(site)),
      ),
      arithmetic: [...steps, poolStep(threads, initial)],
      notes: [onlyFromOthers],
    });
  },
};

export const REGISTER_INCIDENTS: IncidentKinds = {
  "overdrawn-registers": OVERDRAWN,

  "resized-backwards": {
    describe(scene, incident) {
      const { registers, held, setBy } = incident.detail;
      return error(scene, incident, "api-error", backwards(scene.kernel, registers, held), matchDirection, {
        related: setBy === undefined ? [] : relate(setsCount(held), scene.locate(setBy)),
        notes: [...(setBy === undefined ? [startsWith(held)] : []), leftUndefined],
      });
    },
  },

  "resized-apart": {
    sameCause: (kept, added) => kept.kernel === added.kernel,
    standsApart: true,
    supersedes: (own, other) => own.kernel === other.kernel && other.finding.rule === "deadlock",
    describe(scene, incident) {
      const { registers, warp, other } = incident.detail;
      return error(scene, incident, "barrier-divergence", apart(scene.kernel, registers, warp), branchByGroup, {
        related: other ? relate(setsCount(other.registers), scene.locate(other.site)) : [],
        notes: [leftUndefined],
      });
    },
  },

  "resized-in-haste": {
    describe: (scene, incident) =>
      error(scene, incident, "missing-wait", inHaste(scene.kernel), meetBetween, {
        severity: "warning",
        related: relate(theFirst, scene.locate(incident.detail.previous)),
      }),
  },
};
