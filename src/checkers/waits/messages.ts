import { VERBS } from "../../engine/describe/words.ts";
import type { Place } from "../../engine/incidents.ts";
import type { Step } from "../../findings/finding.ts";
import { counted, grouped, type Text } from "../../findings/text.ts";
import type { AsyncQueue } from "../../machine/compiled.ts";
import type { Side } from "./batches.ts";
import type { EarlyUse, Reason, Reasons } from "./report.ts";

const OPERATIONS: Record<AsyncQueue, Text> = {
  copy: { en: "an asynchronous copy", zh: "异步拷贝" },
  bulk: { en: "a bulk copy", zh: "批量拷贝" },
  mma: { en: "a `wgmma`", zh: " `wgmma` " },
};

const PREFIXES: Record<AsyncQueue, string> = { copy: "cp.async", bulk: "cp.async.bulk", mma: "wgmma" };

/** "`k` reads", or "a bulk copy of `k` reads". */
function actOf(kernel: string, { kind, queue }: EarlyUse["use"]): Text {
  const verb = VERBS[kind];
  if (!queue) return { en: `\`${kernel}\` ${verb.en}`, zh: `\`${kernel}\` ${verb.zh}` };
  const operation = OPERATIONS[queue];
  return { en: `${operation.en} of \`${kernel}\` ${verb.en}`, zh: `\`${kernel}\` 的${operation.zh}${verb.zh}` };
}

export function earlyUse(kernel: string, use: EarlyUse["use"], memory: Text, queue: AsyncQueue, side: Side): Text {
  const [act, operation] = [actOf(kernel, use), OPERATIONS[queue]];
  return {
    en: `${act.en} ${memory.en} while ${operation.en} may still be ${side === "source" ? "reading" : "writing"} it`,
    zh: `${act.zh}${memory.zh}时，${operation.zh}可能仍在${side === "source" ? "读取" : "写入"}它`,
  };
}

export const earlySum = (kernel: string): Text => ({
  en: `\`${kernel}\` uses the accumulators of a \`wgmma\` that may still be running`,
  zh: `\`${kernel}\` 使用了一次 \`wgmma\` 的累加器，而它可能仍在运行`,
});

export const usedBy = (thread: Text): Text => ({ en: `used here by ${thread.en}`, zh: `${thread.zh} 在这里使用` });

export const issuedBy = (queue: AsyncQueue, thread: Text): Text => ({
  en: `${thread.en} starts the ${queue === "mma" ? "product" : "copy"} here`,
  zh: `${thread.zh} 在这里发起${queue === "mma" ? "矩阵乘" : "拷贝"}`,
});

export const tooLate: Text = { en: "this wait comes too late", zh: "这次等待来得太晚" };
export const moveWait: Text = { en: "move the wait before the use", zh: "把等待移到使用之前" };

export const usuallyInTime: Text = {
  en: "Hardware is often done in time, so the result can be right in a test and wrong under load.",
  zh: "硬件往往来得及完成，所以结果可能在测试时正确、在高负载下出错。",
};

interface Words {
  /** For the wait that falls short. */
  label?: Text;
  note: Text;
  fix: Text;
  arithmetic?: Step[];
}

const onlyOwn: Text = { en: "this waits only for the thread's own operations", zh: "这里只等待本线程自己发起的操作" };
const addBarrier: Text = {
  en: "put a barrier, such as `__syncthreads()`, between the wait and the use",
  zh: "在等待和使用之间加一道屏障，例如 `__syncthreads()`",
};

/** `prefix` is what the queue's instructions start with. */
const REASONS: { [Why in keyof Reasons]: (reason: Reasons[Why], prefix: string) => Words } = {
  noWait: (_, prefix) => ({
    note: { en: "No wait lies between the two.", zh: "两者之间没有任何等待。" },
    fix: {
      en: `commit it and wait before the use, with \`${prefix}.commit_group\` and \`${prefix}.wait_group\` or the calls that wrap them`,
      zh: `在使用之前提交并等待：用 \`${prefix}.commit_group\` 和 \`${prefix}.wait_group\`，或封装它们的函数`,
    },
  }),

  uncommitted: (_, prefix) => ({
    label: { en: "this waits only for committed groups", zh: "这里只等待已提交的组" },
    note: { en: "At the wait, the operation was in no committed group.", zh: "等待时，该操作还不属于任何已提交的组。" },
    fix: {
      en: `put a \`${prefix}.commit_group\` between the operation and the wait`,
      zh: `在该操作和等待之间加上 \`${prefix}.commit_group\``,
    },
  }),

  weak: ({ allowed, later }) => ({
    label: { en: `this lets ${counted(allowed, "group")} stay pending`, zh: `这里允许 ${allowed} 个组仍未完成` },
    arithmetic: [
      {
        value: later,
        meaning: { en: "groups committed after the one that is needed", zh: "个组在所需的那一组之后提交" },
      },
      {
        value: allowed,
        meaning: {
          en: "latest groups may stay pending, which includes that one",
          zh: "个最新的组可以仍未完成，其中就包括那一组",
        },
      },
    ],
    note: {
      en: "The count says how many of the latest groups are not waited for.",
      zh: "这个数表示最新的多少个组不必等待。",
    },
    fix: {
      en: `wait with a count of ${later} instead of ${allowed}, or commit empty groups so that the count fits every turn`,
      zh: `把等待的计数从 ${allowed} 改为 ${later}，或者提交空组，让这个计数适用于每一轮`,
    },
  }),

  sourceOnly: () => ({
    label: { en: "with `.read`, this waits only until the source is read", zh: "带 `.read` 时，这里只等到来源被读完" },
    note: { en: "The destination may be written later.", zh: "目标可能稍后才被写入。" },
    fix: { en: "wait without `.read`", zh: "等待时去掉 `.read`" },
  }),

  unshared: () => ({
    label: onlyOwn,
    note: {
      en: "The operation is another thread's, and no barrier lies between that thread's wait and the use.",
      zh: "该操作属于另一个线程，而那个线程的等待和这次使用之间没有屏障。",
    },
    fix: addBarrier,
  }),

  sibling: () => ({
    label: onlyOwn,
    note: {
      en: "The copy is by another warp of the warpgroup. An H100 starts the product only once all four have issued it, but PTX does not promise that.",
      zh: "这次拷贝属于同一 warpgroup 的另一个线程束。H100 要等四个线程束都发起之后才开始矩阵乘，但 PTX 并不保证这一点。",
    },
    fix: addBarrier,
  }),

  noPhaseWait: ({ phase }) => ({
    note: {
      en: `The copy ends with phase ${grouped(phase)} of its mbarrier, and this thread comes after no wait for that phase.`,
      zh: `这次拷贝随其 mbarrier 的第 ${grouped(phase)} 阶段结束，而该线程并不在任何对这一阶段的等待之后。`,
    },
    fix: {
      en: `wait on the copy's mbarrier before the use, here for parity ${phase % 2}`,
      zh: `在使用之前等待这次拷贝的 mbarrier，此处应等待奇偶位 ${phase % 2}`,
    },
  }),

  nextPhase: ({ expected, surplus }) => ({
    label: { en: "this phase ends without the copy", zh: "这个阶段不等这次拷贝就结束了" },
    arithmetic: [
      { value: expected, meaning: { en: "bytes expected in the phase", zh: "字节是该阶段所期望的" } },
      { value: expected + surplus, meaning: { en: "bytes copied", zh: "字节被拷贝" } },
    ],
    note: { en: "The surplus counts towards the next phase.", zh: "多出的部分被计入下一个阶段。" },
    fix: {
      en: `expect ${grouped(expected + surplus)} bytes with \`expect_tx\`, before the last arrival`,
      zh: `在最后一次到达之前，用 \`expect_tx\` 期望 ${grouped(expected + surplus)} 字节`,
    },
  }),

  unsureParity: ({ phase }) => ({
    label: {
      en: `this may pass before phase ${grouped(phase - 1)} has ended`,
      zh: `这里可能在第 ${grouped(phase - 1)} 阶段结束之前就通过`,
    },
    note: {
      en: `The copy ends with phase ${grouped(phase)}. A parity tells that from an earlier one only to a thread that has seen the phase between them end.`,
      zh: `这次拷贝随第 ${grouped(phase)} 阶段结束。只有看到过前一阶段结束的线程，才能凭奇偶位把它与更早的阶段区分开。`,
    },
    fix: {
      en: "wait for every phase in turn, and flip the parity each time",
      zh: "依次等待每个阶段，每次都翻转奇偶位",
    },
  }),
};

export const wordsFor = (reason: Reason, queue: AsyncQueue): Words =>
  (REASONS[reason.why] as (reason: Reason, prefix: string) => Words)(reason, PREFIXES[queue]);

export function unfenced(kernel: string, use: EarlyUse["use"], memory: Text): Text {
  const act = actOf(kernel, use);
  return {
    en: `${act.en} ${memory.en} after an ordinary store, with no \`fence.proxy.async\` between them`,
    zh: `${act.zh}${memory.zh}，此前有普通写入，而两者之间没有 \`fence.proxy.async\``,
  };
}

export const storedHere: Text = { en: "stored here", zh: "在这里写入" };
export const fenceElsewhere: Text = {
  en: "this fence is not on the way from the one to the other, or is for another space",
  zh: "这道栅栏不在两者之间的路径上，或者针对的是另一种地址空间",
};

export const otherProxy: Text = {
  en: "Bulk copies and `wgmma` reach memory by another path, the async proxy, which a barrier alone does not order.",
  zh: "批量拷贝和 `wgmma` 通过另一条路径（异步代理）访问内存，单靠屏障无法为它排序。",
};

export function addFence(space: Place["space"]): Text {
  const fence = `fence.proxy.async${space === "global" ? ".global" : ""}`;
  return {
    en: `have each storing thread run \`${fence}\` after its stores and before the barrier`,
    zh: `让每个写入的线程在写入之后、屏障之前执行 \`${fence}\``,
  };
}

export const unfencedProduct = (kernel: string): Text => ({
  en: `\`${kernel}\` starts a \`wgmma\` with no \`wgmma.fence\` before it`,
  zh: `\`${kernel}\` 发起 \`wgmma\` 之前没有执行 \`wgmma.fence\``,
});

export const addProductFence: Text = {
  en: "run `wgmma.fence` after the accumulators are set, and before the first `wgmma`",
  zh: "在设置好累加器之后、第一条 `wgmma` 之前执行 `wgmma.fence`",
};

export const changedOperand = (kernel: string): Text => ({
  en: `\`${kernel}\` changes a register of a \`wgmma\` after the last \`wgmma.fence\``,
  zh: `\`${kernel}\` 在最后一次 \`wgmma.fence\` 之后改动了 \`wgmma\` 的寄存器`,
});

export const changedHere: Text = { en: "changed here", zh: "在这里改动" };

export const fenceAgain: Text = {
  en: "run `wgmma.fence` between this change and the `wgmma`",
  zh: "在这次改动和 `wgmma` 之间执行 `wgmma.fence`",
};

export const ptxasMends: Text = {
  en: "PTX leaves this undefined. ptxas usually adds the fence, or runs the products one by one, and says so with `-Xptxas -v`.",
  zh: "PTX 未定义这种行为。ptxas 通常会补上栅栏或逐个执行矩阵乘，加上 `-Xptxas -v` 可以看到它的提示。",
};

export const unfencedMap = (kernel: string, memory: Text, lacks: "release" | "acquire"): Text => ({
  en: `\`${kernel}\` uses a tensor map in ${memory.en} with no \`fence.proxy.tensormap::generic.${lacks}\` since it was written`,
  zh: `\`${kernel}\` 使用了${memory.zh}中的张量映射，而它被写入之后没有执行过 \`fence.proxy.tensormap::generic.${lacks}\``,
});

export const mapIsCached: Text = {
  en: "Tensor copies keep maps in a cache of their own, which may still hold an older map from this address.",
  zh: "张量拷贝把映射保存在自己的缓存里，其中可能还留着这个地址上的旧映射。",
};

export const fenceMap: Record<"release" | "acquire", Text> = {
  release: {
    en: "write the map with `tensormap.cp_fenceproxy`, or run the releasing fence after the stores and before the acquiring one",
    zh: "用 `tensormap.cp_fenceproxy` 写入映射，或者在写入之后、获取栅栏之前执行释放栅栏",
  },
  acquire: {
    en: "run that fence on the map's address in each block before the first use, or pass the map as a `const __grid_constant__` parameter",
    zh: "在每个线程块第一次使用之前对映射的地址执行该栅栏，或者把映射作为 `const __grid_constant__` 参数传入",
  },
};

export const unfinished = (kernel: string, side: Side): Text => ({
  en: `a block of \`${kernel}\` ends while a bulk copy may still be ${side === "source" ? "reading" : "writing"} its shared memory`,
  zh: `\`${kernel}\` 的线程块结束时，批量拷贝可能仍在${side === "source" ? "读取" : "写入"}它的共享内存`,
});

export const memoryIsReused: Text = {
  en: "Nothing promises that the memory is kept from the next block until then.",
  zh: "没有任何保证说这块内存在此之前不会交给下一个线程块。",
};

export const waitAtEnd: Record<Side, Text> = {
  source: {
    en: "end with `cp.async.bulk.commit_group` and `cp.async.bulk.wait_group.read 0`",
    zh: "在结束前执行 `cp.async.bulk.commit_group` 和 `cp.async.bulk.wait_group.read 0`",
  },
  destination: { en: "wait on its mbarrier before the block ends", zh: "在线程块结束之前等待它的 mbarrier" },
};

export const UNFENCED_COPY: Text = {
  en: "proxy fence between `cp.async` and a `wgmma` or bulk copy, which CUTLASS leaves out",
  zh: "`cp.async` 与 `wgmma` 或批量拷贝之间的代理栅栏（CUTLASS 也省略它）",
};
