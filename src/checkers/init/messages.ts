import { type Access, type Act, NOUNS, VERBS } from "../../engine/describe/words.ts";
import type { Advice } from "../../findings/finding.ts";
import type { Text } from "../../findings/text.ts";

export const unsetRead = ({ kernel, access }: Act, what: Text, inPart: boolean): Text => ({
  en: `\`${kernel}\` ${access === "atomic" ? VERBS.atomic.en : "uses"} ${what.en}, ${inPart ? "some bits of which" : "which"} nothing has written`,
  zh: `\`${kernel}\` ${access === "atomic" ? VERBS.atomic.zh : "使用"}了 ${what.zh}，但它${inPart ? "的某些位" : ""}从未被写入`,
});

export const unsetLabel = (access: Access): Text => ({
  en: `${NOUNS[access].en} of unset memory`,
  zh: `${NOUNS[access].zh}未初始化的内存`,
});

export const oftenZero: Text = {
  en: "New memory often holds zeros by chance, so the program can seem right until the memory is reused.",
  zh: "新分配的内存常常碰巧为零，所以在内存被复用之前，程序看起来可能是对的。",
};

export const INITIALISE: Record<"global" | "shared" | "local", Advice> = {
  global: {
    topic: "initialise",
    en: "set it first, with cudaMemset, cudaMemcpy or a kernel",
    zh: "先用 cudaMemset、cudaMemcpy 或核函数为它赋值",
  },
  shared: {
    en: "write every element that is read, also in threads that have no data, and then call `__syncthreads()`",
    zh: "先写入所有会被读取的元素（没有数据可处理的线程也要写），再调用 `__syncthreads()`",
  },
  local: { en: "give the variable an initial value, such as `= {}`", zh: "为该变量赋初值，例如 `= {}`" },
};

export const elementOfLocal: Text = { en: "an element of a local array", zh: "局部数组中的一个元素" };

export const unsetVariable = (kernel: string): Text => ({
  en: `\`${kernel}\` computes with a variable that was never given a value`,
  zh: `\`${kernel}\` 用一个从未赋值的变量进行计算`,
});

export const unsetOnPath = (kernel: string): Text => ({
  en: `\`${kernel}\` uses a variable that got no value on the path that this thread took`,
  zh: `\`${kernel}\` 使用了一个变量，但在该线程走过的路径上它没有被赋值`,
});

export const registerHoldsAnything: Text = {
  en: "On hardware it starts with whatever its register held before.",
  zh: "在真实硬件上，它的初值是所在寄存器中残留的内容。",
};

export const giveStartingValue: Text = {
  en: "give it a starting value, as in `float sum = 0`, or with `fill_fragment` for an accumulator",
  zh: "给它一个初值，例如 `float sum = 0`；累加器片段请用 `fill_fragment`",
};

export const beyondAllowance: Text = {
  en: "warps whose unset variables or bit-fields were not followed, after many at that place had done no harm",
  zh: "线程束中未赋值的变量或位域没有继续跟踪，因为该处此前的许多线程束都没有出错",
};

export const scratchReads: Text = {
  en: "a toolkit header's reads of unset parts of its own scratch space or of a tile",
  zh: "工具包头文件读取自身临时空间或分块中未赋值的部分",
};
