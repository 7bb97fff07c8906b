import { type Access, NOUNS, VERBS } from "../../engine/describe/words.ts";
import type { Advice, RacePattern } from "../../findings/finding.ts";
import type { Text } from "../../findings/text.ts";
import type { Side } from "./patterns.ts";
import type { Verdict } from "./verdict.ts";

export type Apart = "lanes" | "warps" | "blocks";

const APART: Record<Apart, Text> = {
  lanes: { en: "two threads of one warp", zh: "同一线程束的两个线程" },
  warps: { en: "two warps of one block", zh: "同一线程块的两个线程束" },
  blocks: { en: "two blocks", zh: "两个线程块" },
};

export const ANOTHER: Record<Apart, Text> = {
  lanes: { en: "another thread of its warp", zh: "同一线程束的另一个线程" },
  warps: { en: "a thread of another warp", zh: "另一个线程束的线程" },
  blocks: { en: "a thread of another block", zh: "另一个线程块的线程" },
};

export function dataRace(kernel: string, what: Text, apart: Apart, accesses: [Access, Access]): Text {
  const both = accesses.includes("load") ? { en: "read and write", zh: "读取和写入" } : { en: "write", zh: "写入" };
  return {
    en: `in \`${kernel}\`, ${APART[apart].en} ${both.en} ${what.en} in no fixed order`,
    zh: `在 \`${kernel}\` 中，${APART[apart].zh}以不确定的顺序${both.zh} ${what.zh}`,
  };
}

export const sameValueRace = (kernel: string, what: Text): Text => ({
  en: `in \`${kernel}\`, several threads write the same value to ${what.en} in no fixed order`,
  zh: `在 \`${kernel}\` 中，多个线程以不确定的顺序向 ${what.zh} 写入相同的值`,
});

export const sideOfRace = (thread: Text, access: Access): Text => ({
  en: `${thread.en} ${VERBS[access].en} it`,
  zh: `${thread.zh} 在这里${VERBS[access].zh}`,
});

export const cachedAfterWrite = (kernel: string, what: Text): Text => ({
  en: `\`${kernel}\` reads ${what.en} through the read-only cache after writing it`,
  zh: `\`${kernel}\` 写入 ${what.zh} 之后，又通过只读缓存读取它`,
});

export const WHY: Record<Verdict["cause"], Advice> = {
  plain: {
    en: "The result depends on which runs first, so it can be right on one card or one run and wrong on the next.",
    zh: "结果取决于谁先执行，因此可能在一张卡或一次运行中正确，换一次就出错。",
  },
  cached: {
    en: "Nothing keeps that cache up to date during a kernel, not even a barrier, so the read may give the old value.",
    zh: "核函数运行期间，没有任何机制（包括同步点）会更新这个缓存，所以可能读到旧值。",
  },
  outsideLock: {
    en: "They do not both hold the lock. In this run it happened to be taken in an order that kept them apart.",
    zh: "两次访问并非都持有锁，只是这次运行中加锁的顺序碰巧把它们隔开了。",
  },
  sameValue: {
    topic: "same-value",
    en: "This is harmless for as long as the values stay equal.",
    zh: "只要写入的值始终相同，就不会出问题。",
  },
  unused: {
    en: "This is harmless if the thread drops the value that it reads, as it may here.",
    zh: "如果线程丢弃读到的值（这里有可能如此），就不会出问题。",
  },
  guard: {
    en: "The plain read only decides whether to try an atomic. That is harmless if an old value can at worst cause a needless try.",
    zh: "这次普通读取只用来决定是否执行原子操作。如果读到旧值最多只是多试一次，就不会出问题。",
  },
  volatile: {
    en: "Volatile and atomic accesses make this legal, but not ordered: a thread may see the old value, or overwrite a new one.",
    zh: "volatile 和原子访问使这种行为合法，但并不保证顺序：线程可能读到旧值，或者覆盖新值。",
  },
  ticket: {
    en: "This works for as long as the reader's multiprocessor has not cached the old value.",
    zh: "只有在读取方所在的多处理器没有缓存旧值时，这样做才正确。",
  },
  weakPhase: {
    en:
      "An mbarrier lies between them, but its arrival or its wait is `.relaxed`, or has the default scope `.cta` " +
      "between two blocks. The store may arrive after the signal.",
    zh: "两者之间有 mbarrier，但它的到达或等待是 `.relaxed` 的，或者在两个线程块之间使用了默认的 `.cta` 作用域。写入可能晚于信号到达。",
  },
};

export const LACKS: Record<NonNullable<Verdict["lacks"]>, Text> = {
  release: {
    en: "A lock or flag lies between them, but no fence that reaches the other thread comes between the access and the signal.",
    zh: "两者之间有锁或标志，但在访问之后、发出信号之前，没有作用范围足够大的内存栅栏。",
  },
  acquire: {
    en: "A lock or flag lies between them, but no fence that reaches the other thread comes between seeing the signal and the access.",
    zh: "两者之间有锁或标志，但在看到信号之后、访问之前，没有作用范围足够大的内存栅栏。",
  },
  warpSync: {
    en: "Another lane of this warp has waited for the other thread, but that orders only its own accesses: a shuffle or a vote passes nothing on.",
    zh: "同一线程束的另一个线程等待过对方，但这只对它自己的访问有效：洗牌和表决指令不会传递这种顺序。",
  },
};

const syncAfterWaiting: Advice = {
  en: "call `__syncwarp()` after that lane has waited, and before the access",
  zh: "在那个线程等待结束之后、这次访问之前调用 `__syncwarp()`",
};

export const REMEDIES: Partial<Record<Verdict["cause"], Advice>> = {
  cached: {
    en: "read it with a plain load: drop `__ldg`, or the `__restrict__` that lets the compiler choose it",
    zh: "改用普通读取：去掉 `__ldg`，或者去掉让编译器选用只读缓存的 `__restrict__`",
  },
  weakPhase: {
    en: "arrive with `.release` and wait with `.acquire`, both with the scope `.cluster` if the threads are in different blocks",
    zh: "到达时用 `.release`，等待时用 `.acquire`；如果两个线程属于不同的线程块，两者都要用 `.cluster` 作用域",
  },
  outsideLock: { en: "hold the lock for every access to it", zh: "每次访问它时都持有锁" },
  sameValue: { en: "let one thread write it, or use an atomic", zh: "只让一个线程写入，或者改用原子操作" },
  unused: { en: "read it only in the threads that use the value", zh: "只在用得到这个值的线程中读取" },
  guard: {
    topic: "atomic-read",
    en: "make the read a relaxed atomic load, by `cuda::atomic_ref` or a `volatile` pointer",
    zh: "把这次读取改为宽松的原子读取：使用 `cuda::atomic_ref` 或 `volatile` 指针",
  },
  volatile: {
    en: "make every access to it under one lock, with a fence after locking and before unlocking, or update it with an atomic",
    zh: "让对它的所有访问都持有同一把锁，并在加锁之后、解锁之前各加一个内存栅栏；或者改用原子操作更新",
  },
};

export const fenceTicket = (line: number): Advice => ({
  topic: "fence",
  en: `call \`__threadfence()\` before the atomic on line ${line}, once the block has done its part, and again after it: an atomic alone orders nothing else`,
  zh: `在线程块完成自己的部分之后、第 ${line} 行的原子操作之前调用 \`__threadfence()\`，之后再调用一次：原子操作本身不保证其他访问的顺序`,
});

export function addFence(half: NonNullable<Verdict["lacks"]>, acrossBlocks: boolean): Advice {
  if (half === "warpSync") return syncAfterWaiting;
  const call = acrossBlocks ? "`__threadfence()`" : "`__threadfence_block()`";
  return half === "release"
    ? {
        topic: "fence",
        en: `call ${call} after the access and before the write that signals or unlocks, and in the other thread after it sees that`,
        zh: `在访问之后、发出信号或解锁之前调用 ${call}，另一个线程看到信号之后也要调用`,
      }
    : {
        topic: "fence",
        en: `call ${call} after taking the lock or seeing the flag, and before the access`,
        zh: `在取得锁或看到标志之后、访问之前调用 ${call}`,
      };
}

export const noLockstep: Text = {
  en: "Since sm_70, the threads of a warp need not run in step, and `volatile` does not make them.",
  zh: "从 sm_70 起，同一线程束的线程不再保证同步执行，`volatile` 也无法保证。",
};

type Barrier = "__syncthreads" | "__syncwarp";

const sideAt = ([access, line]: Side): Text => ({
  en: `the ${NOUNS[access].en}${line ? ` on line ${line}` : ""}`,
  zh: `${line ? `第 ${line} 行的` : ""}${NOUNS[access].zh}`,
});

export function addBarrier(call: Barrier, earlier: Side, later: Side): Text {
  const [from, to] = [earlier, later].map(sideAt);
  return {
    en: `put \`${call}()\` between ${from.en} and ${to.en}, where every thread reaches it; in a loop, also before the next turn`,
    zh: `在${from.zh}与${to.zh}之间、所有线程都会经过的位置加上 \`${call}()\`；若在循环中，进入下一轮之前也要加`,
  };
}

export const barrierAfter = (call: Barrier, line: number, later: Side): Text => ({
  en: `the barrier on line ${line} orders only one turn of a loop: put \`${call}()\` after ${sideAt(later).en} too, before the next`,
  zh: `第 ${line} 行的同步点只管得了循环的同一轮：在${sideAt(later).zh}之后、下一轮之前再加一个 \`${call}()\``,
});

export const widenWarpSync = (line: number): Text => ({
  en: `the \`__syncwarp()\` on line ${line} orders only the lanes of one warp: use \`__syncthreads()\`, where every thread reaches it`,
  zh: `第 ${line} 行的 \`__syncwarp()\` 只能同步一个线程束内的线程：改用 \`__syncthreads()\`，并放在所有线程都会经过的位置`,
});

export const readThenWrite = (call: Barrier): Text => ({
  en: `read into a variable, call \`${call}()\`, write, and call it again before the next read; every thread must reach both calls`,
  zh: `先读到变量中，调用 \`${call}()\`，再写入，并在下次读取之前再调用一次；所有线程都必须执行到这两次调用`,
});

export const separateRanges = (coordinates: string[]): Text => ({
  en:
    `the threads' ranges overlap: in the index, a step of ${coordinates.at(-1)} is shorter than what ` +
    `${coordinates.length > 1 ? coordinates[0] : "one thread"} covers, so lengthen the one or narrow the other`,
  zh: `各线程的范围互相重叠：在下标中，${coordinates.at(-1)} 每加一的步长小于${coordinates.length > 1 ? ` ${coordinates[0]} ` : "单个线程"}覆盖的宽度，应加大步长或缩小宽度`,
});

export const useCoordinates = (coordinates: string[]): Text => ({
  en: `make the index tell the threads apart: these two differ in ${coordinates.join(" and ")}, which it does not use in full`,
  zh: `让下标能区分这些线程：这两个线程的 ${coordinates.join(" 和 ")} 不同，但下标没有全部用上`,
});

export const BY_PATTERN = {
  "lost-update": {
    en: "make the update one atomic step, as `atomicAdd` is for a sum; many atomics on one address are slow, so sum within the block first where you can",
    zh: "把更新变成一次原子操作，例如求和时用 `atomicAdd`；同一地址上的大量原子操作较慢，可以先在线程块内求和",
  },
  "plain-store": {
    en: "other threads read it atomically, so write it atomically too: by `atomicCAS` if the new value depends on what was read, or else by an atomic store",
    zh: "其他线程用原子操作读取它，所以写入也要是原子的：新值取决于读到的值时用 `atomicCAS`，否则用原子写入",
  },
  collision: {
    en: "if each thread is meant to have its own elements, their indices overlap; only if they are meant to share this one, update it with an atomic",
    zh: "如果每个线程本应只处理自己的元素，那就是下标重叠了；只有确实要共用这个元素时，才改用原子操作更新",
  },
  overwrite: {
    topic: "own-elements",
    en: "give each thread an element of its own, or let only one of them write it",
    zh: "让每个线程只写属于自己的元素，或者只让其中一个线程写入",
  },
  "second-buffer": {
    topic: "second-buffer",
    en: "write to a second buffer, and swap the two between launches: `__syncthreads()` orders nothing between blocks",
    zh: "写入另一块缓冲区，并在两次启动之间交换二者：`__syncthreads()` 无法同步不同的线程块",
  },
  "second-launch": {
    en: "split the kernel in two launches, between the write and the read: `__syncthreads()` orders nothing between blocks",
    zh: "在写入与读取之间把核函数拆成两次启动：`__syncthreads()` 无法同步不同的线程块",
  },
  cluster: {
    en: "put `cluster.sync()` between them: `__syncthreads()` orders nothing between the blocks of a cluster",
    zh: "在两者之间加上 `cluster.sync()`：`__syncthreads()` 无法同步同一簇中的不同线程块",
  },
  scope: {
    en: "a block-scoped atomic is atomic only within its block: drop `_block`, or use `cuda::thread_scope_device`",
    zh: "线程块作用域的原子操作只在块内是原子的：去掉 `_block` 后缀，或改用 `cuda::thread_scope_device`",
  },
} satisfies Partial<Record<RacePattern, Advice>>;
