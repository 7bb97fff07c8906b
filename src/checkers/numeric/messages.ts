import type { Text } from "../../findings/text.ts";
import type { Birth } from "./births.ts";
import type { Format } from "./formats.ts";

const TYPE_NAMES: Record<Format, string> = {
  f32: "float",
  f64: "double",
  f16: "half",
  f16x2: "half",
  bf16: "bfloat16",
  bf16x2: "bfloat16",
};

const fused = ([a, b, c]: string[]): string => `${a} × ${b} + ${c}`;
const FORMULAS: Record<string, ((operands: string[], type: string) => string) | undefined> = {
  add: ([a, b]) => `${a} + ${b}`,
  sub: ([a, b]) => `${a} - ${b}`,
  mul: ([a, b]) => `${a} × ${b}`,
  fma: fused,
  mad: fused,
  mma: fused,
  div: ([a, b]) => `${a} / ${b}`,
  rcp: ([a]) => `1 / ${a}`,
  lg2: ([a]) => `log2(${a})`,
  ex2: ([a]) => `exp2(${a})`,
  cvt: (operands, type) => `${type}(${operands.join(", ")})`,
};

function spelled(value: number): string {
  if (!Number.isFinite(value)) return `${value}`.replace("Infinity", "inf");
  const rounded = Number(value.toPrecision(5));
  return Math.abs(rounded) >= 1e6 ? rounded.toExponential() : `${rounded}`;
}

export function computes(thread: Text, { opcode, format, operands, result }: Birth): Text {
  if (opcode === "domain")
    return {
      en: `${thread.en} calls a maths function outside its domain`,
      zh: `${thread.zh} 调用数学函数时，参数超出了定义域`,
    };
  const terms = operands.map(spelled);
  const formula = `${FORMULAS[opcode]?.(terms, TYPE_NAMES[format]) ?? `${opcode}(${terms[0]})`} = ${spelled(result)}`;
  return { en: `${thread.en} computes ${formula}`, zh: `${thread.zh} 算出 ${formula}` };
}

export const inEarlierLaunch = (kernel: string, birth: Text): Text => ({
  en: `in an earlier launch of \`${kernel}\`, ${birth.en}`,
  zh: `在此前启动的 \`${kernel}\` 中，${birth.zh}`,
});

export const nanStored = (kernel: string, what: Text, fromInfinity: boolean): Text => ({
  en: `\`${kernel}\` writes a NaN to ${what.en}; ${fromInfinity ? "the infinity behind it" : "it"} is born on this line`,
  zh: `\`${kernel}\` 向 ${what.zh} 写入了 NaN；${fromInfinity ? "导致它的无穷大" : "它"}产生于这一行`,
});

export const storesIt = (thread: Text): Text => ({
  en: `${thread.en} writes the NaN here`,
  zh: `${thread.zh} 在这里写入 NaN`,
});

const REMEDIES = {
  infinite: {
    en: "handle the case in which the operand is infinite, such as a row in which every element is masked",
    zh: "单独处理操作数为无穷大的情况，例如某一行的元素全部被掩盖",
  },
  zero: {
    en: "handle the case in which the operand is zero, or add a small constant to it",
    zh: "单独处理操作数为零的情况，或者给它加上一个很小的常数",
  },
  domain: {
    en: "keep the argument within the function's domain; if only rounding takes it outside, clamp it, as with `fmaxf(x, 0.0f)`",
    zh: "让参数落在函数的定义域内；如果只是舍入误差使它越界，可以截断，例如 `fmaxf(x, 0.0f)`",
  },
  overflow: {
    en: "keep the value within its type's range: scale it first (before an exponential, subtract the maximum), or use a wider type",
    zh: "让数值保持在类型的范围之内：先做缩放（求指数之前先减去最大值），或者改用更宽的类型",
  },
} satisfies Record<string, Text>;

export function remedyFor({ opcode, operands, result }: Birth): Text {
  // The logarithm of the maths library makes its NaN as `x × inf + inf`.
  if (opcode === "fma" && operands[0] < 0 && operands[1] === operands[2]) return REMEDIES.domain;
  if (!operands.every(Number.isFinite)) return REMEDIES.infinite;
  if (["div", "rcp", "rsqrt", "lg2"].includes(opcode) && operands.at(-1) === 0) return REMEDIES.zero;
  return Number.isNaN(result) ? REMEDIES.domain : REMEDIES.overflow;
}

export const dividesByZero = (kernel: string, isRemainder: boolean): Text => ({
  en: `\`${kernel}\` uses the ${isRemainder ? "remainder" : "quotient"} of an integer division by zero`,
  zh: `\`${kernel}\` 使用了整数除以零所得的${isRemainder ? "余数" : "商"}`,
});

export const noTrap: Text = {
  en: "A GPU raises no error for this: the result is an unspecified value, and the kernel goes on.",
  zh: "GPU 不会因此报错：结果是一个未指定的值，核函数会继续执行。",
};

export const guardDivisor: Text = {
  en: "find why the divisor is zero; if it may be, test it before dividing",
  zh: "查明除数为什么是零；如果它确实可能为零，请在相除之前先判断",
};
