/** Finds the NaNs and infinities that a routine makes: those in its outputs for which its inputs give no cause. */
import { grouped, type Text } from "../../findings/text.ts";
import type { StoredInfinity } from "../../machine/allocation.ts";
import type { Call } from "../call.ts";
import type { Numbers } from "./elements.ts";
import type { Access, Operand } from "./operand.ts";

/** Indexes into an operand's numbers, or -1. */
interface Specials {
  nan: number;
  infinity: number;
}

interface Opened extends Operand {
  values: Numbers;
  specials?: Specials;
  inherited?: StoredInfinity;
}

/** Much quicker than a test of each. A sum of doubles may also just overflow. */
function hasFiniteSum(values: Numbers): boolean {
  let [a, b, c, d, at] = [0, 0, 0, 0, 0];
  for (; at + 4 <= values.length; at += 4) {
    a += values[at];
    b += values[at + 1];
    c += values[at + 2];
    d += values[at + 3];
  }
  for (; at < values.length; at++) a += values[at];
  return Number.isFinite(a + b + c + d);
}

function specialsIn({ values, type: { parts, float }, stride }: Opened): Specials {
  const found = { nan: -1, infinity: -1 };
  const overflow = float?.overflow ?? Number.POSITIVE_INFINITY;
  const hasGaps = stride !== undefined && stride.pitch > stride.width;
  if (!hasGaps && overflow === Number.POSITIVE_INFINITY && hasFiniteSum(values)) return found;
  const [width, pitch] = hasGaps ? [stride.width * parts, stride.pitch * parts] : [values.length, values.length];
  for (let start = 0; start < values.length; start += pitch) {
    for (let at = start, end = Math.min(values.length, start + width); at < end; at++) {
      if (Math.abs(values[at]) < overflow) continue;
      if (Number.isNaN(values[at])) return { ...found, nan: at };
      if (found.infinity < 0) found.infinity = at;
    }
  }
  return found;
}

/** Inputs are looked through only when an output gives a reason to, or before they are overwritten. */
function scanned(input: Opened): Specials {
  input.specials ??= specialsIn(input);
  return input.specials;
}

const endOf = ({ address, count, type }: Operand): number => address + count * type.bytes;

export class Births {
  private inputs: Opened[] = [];
  private outputs: Opened[] = [];
  private isGivenNan = false;

  constructor(private readonly call: Call) {}

  takeScalar(parts: readonly number[]): void {
    this.isGivenNan ||= parts.some(Number.isNaN);
  }

  open(access: Access, operand: Operand, values: Numbers): void {
    if (!operand.type.float || operand.count === 0) return;
    if (access !== "write" || operand.hasUnknownGaps)
      this.inputs.push({ ...operand, values, inherited: this.infinityIn(operand) });
    if (access === "read") return;
    for (const input of this.inputs)
      if (input.address < endOf(operand) && operand.address < endOf(input)) scanned(input);
    this.outputs.push({ ...operand, values });
  }

  /** Judges the operands that have been opened since it was last called. */
  settle(): void {
    const { inputs, outputs } = this;
    [this.inputs, this.outputs] = [[], []];
    for (const output of inputs.length > 0 ? outputs : []) {
      const { nan, infinity } = specialsIn(output);
      if (nan < 0 && infinity < 0) continue;
      this.isGivenNan ||= inputs.some((input) => scanned(input).nan >= 0);
      if (this.isGivenNan) return;
      const infinite = inputs.find((input) => scanned(input).infinity >= 0);
      if (nan >= 0) this.report(output, nan, infinite);
      else if (!infinite || infinite.inherited) this.remember(output, infinity, infinite?.inherited);
    }
  }

  private infinityIn(operand: Operand): StoredInfinity | undefined {
    const { memory } = this.call.runtime.gpu;
    const allocation = memory.find(operand.address);
    const infinity = allocation && memory.infinityIn(allocation);
    const address = infinity ? allocation.address + infinity.offset : 0;
    return address >= operand.address && address < endOf(operand) ? infinity : undefined;
  }

  private remember(output: Opened, at: number, inherited: StoredInfinity | undefined): void {
    const { call } = this;
    const { memory } = call.runtime.gpu;
    const { bytes, parts, float } = output.type;
    const allocation = memory.find(output.address);
    if (!allocation || !float?.exponent) return;
    const offset = output.address - allocation.address + ((at + 1) * bytes) / parts - 2;
    const own = {
      location: call.site.location(),
      birth: overflows(call.name, elementOf(output, at)),
      remedy: scaleDown,
    };
    memory.markInfinity(allocation, { ...own, ...inherited, offset, exponent: float.exponent });
  }

  private report(output: Opened, at: number, infinite: Opened | undefined): void {
    const { call } = this;
    const [here, behind] = [call.site.location(), infinite?.inherited];
    const cause = infinite ? isInfinite(elementOf(infinite, scanned(infinite).infinity)) : allFinite;
    const isElsewhere = behind?.location !== undefined;
    call.report({
      rule: "nan-origin",
      severity: "warning",
      message: writesNan(call.name, elementOf(output, at), isElsewhere),
      ...(isElsewhere && { location: behind.location, label: behind.birth }),
      related: isElsewhere && here ? [{ location: here, message: makesIt }] : [],
      notes: [cause],
      fixes: [{ message: behind?.remedy ?? (infinite ? keepInfinitiesOut : scaleDown) }],
    });
  }
}

function elementOf({ name, count, type }: Operand, at: number): Text {
  const element = grouped(Math.floor(at / type.parts));
  return count === 1
    ? { en: `\`${name}\``, zh: `\`${name}\`` }
    : { en: `element ${element} of \`${name}\``, zh: `\`${name}\` 的第 ${element} 个元素` };
}

const writesNan = (call: string, what: Text, isElsewhere: boolean): Text => ({
  en: `\`${call}\` writes a NaN to ${what.en}${isElsewhere ? "; the infinity behind it is born on this line" : ", and none of its inputs holds one"}`,
  zh: `\`${call}\` 向 ${what.zh} 写入了 NaN${isElsewhere ? "；导致它的无穷大产生于这一行" : "，而它的输入中并没有 NaN"}`,
});

const overflows = (call: string, what: Text): Text => ({
  en: `\`${call}\` makes ${what.en} infinite`,
  zh: `\`${call}\` 使 ${what.zh} 成为无穷大`,
});

const isInfinite = (what: Text): Text => ({
  en: `An input is infinite, at ${what.en}, and \`0 × inf\` and \`inf - inf\` are NaNs.`,
  zh: `输入中有无穷大（${what.zh}），而 \`0 × inf\` 和 \`inf - inf\` 都是 NaN。`,
});

const allFinite: Text = {
  en: "Its arrays are all finite, so a value overflows on the way, or is divided by zero.",
  zh: "它的数组都是有限值，所以是计算途中发生了溢出或除以零。",
};

const makesIt: Text = { en: "the NaN is made here", zh: "NaN 在这里产生" };

const scaleDown: Text = {
  en: "keep the values within their type's range: scale the inputs, or use a wider type",
  zh: "让数值保持在类型的范围之内：缩放输入，或者改用更宽的类型",
};

const keepInfinitiesOut: Text = {
  en: "keep infinities out of its inputs; for a mask, use a large finite number",
  zh: "不要让无穷大进入它的输入；用作掩码时，请改用很大的有限值",
};
