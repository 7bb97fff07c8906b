/** Which bits of a result are suspect, in one lane. Where a rule is not exact, it errs towards a clean result. */
import type { Computation, Rule, Words } from "./layout.ts";
import { allOf, bitsOf, CLEAN, type Mark, marked } from "./marks.ts";

export interface Operands {
  computation: Computation;
  marks: (Mark | undefined)[];
  /** One of them that is suspect. */
  culprit: Mark;
  valueOf(input: number): Words;
}

type Follow = (operands: Operands, output: number) => Mark | undefined;

const and = (a: Words, b: Words): Words => [a[0] & b[0], a[1] & b[1]];
const or = (a: Words, b: Words): Words => [a[0] | b[0], a[1] | b[1]];
const not = (bits: Words): Words => [~bits[0], ~bits[1]];
const isAny = (bits: Words): boolean => (bits[0] | bits[1]) !== 0;

function left({ 0: low, 1: high }: Words, by: number): Words {
  if (by >= 32) return by >= 64 ? CLEAN : [0, low << by];
  return by === 0 ? [low, high] : [low << by, (high << by) | (low >>> (32 - by))];
}

function right({ 0: low, 1: high }: Words, by: number): Words {
  if (by >= 32) return by >= 64 ? CLEAN : [(high >>> by) | 0, 0];
  return by === 0 ? [low, high] : [(low >>> by) | (high << (32 - by)), high >>> by];
}

const lowest = (count: number): Words => not(left([-1, -1], count));
const hasTop = (bits: Words, width: number): boolean => width > 0 && (right(bits, width - 1)[0] & 1) === 1;
const extended = (bits: Words, width: number, signed: boolean): Words =>
  signed && hasTop(bits, width) ? or(bits, not(lowest(width))) : and(bits, lowest(width));

const input = ({ computation, marks }: Operands, at: number): Words =>
  and(bitsOf(marks[at]), allOf(computation.inputWidths[at]));
const amount = (operands: Operands, at: number): number => operands.valueOf(at)[0] >>> 0;

const moved = ({ computation, marks, culprit }: Operands, bits: Words, output = 0): Mark | undefined =>
  marked(
    culprit,
    and(bits, allOf(computation.outputWidths[output])),
    marks.some((mark) => mark?.computed),
  );

const spoiled = ({ computation }: Operands, by: Mark | undefined, output = 0): Mark | undefined =>
  by && marked(by, allOf(computation.outputWidths[output]), true);

const arithmetic: Follow = (operands, output) => {
  const { marks, computation } = operands;
  for (let at = 0; at < marks.length; at++) {
    const mark = marks[at];
    const read = allOf(computation.inputWidths[at]);
    if (mark && (mark.low & read[0]) | (mark.high & read[1])) return spoiled(operands, mark, output);
  }
  return undefined;
};

/** The inputs from `first` on steer the others, and spoil all if they are suspect themselves. */
const steered =
  (first: number, bits: (operands: Operands) => Words): Follow =>
  (operands) =>
    spoiled(
      operands,
      operands.marks.findLast((mark, at) => mark && at >= first),
    ) ?? moved(operands, bits(operands));

/** A suspect bit matters unless the other operand's bit settles the result. */
const logical =
  (passing: (value: Words) => Words): Follow =>
  (operands) => {
    const [a, b] = [input(operands, 0), input(operands, 1)];
    const through = (bits: Words, other: number): Words =>
      isAny(bits) ? and(bits, passing(operands.valueOf(other))) : CLEAN;
    return moved(operands, or(and(a, b), or(through(a, 1), through(b, 0))));
  };

const union = (operands: Operands): Words =>
  operands.marks.reduce((bits, _, at) => or(bits, input(operands, at)), CLEAN);

/** Compilers test the upper field of a word by comparing all of it with a round number. */
function ignoresLowBits(operands: Operands): boolean {
  const { words, witnesses, inputWidths, signed } = operands.computation;
  const isAbove = /^(?:le|gt|ls|hi)$/.test(words[1]);
  if (!witnesses[1] || operands.marks[2] || /^(?:eq|ne)$/.test(words[1])) return false;
  const bound = isAbove ? not(operands.valueOf(1)) : operands.valueOf(1);
  const bits = input(operands, 0);
  const span = bits[1] === 0 ? 32 - Math.clz32(bits[0]) : 64 - Math.clz32(bits[1]);
  return !isAny(and(bound, lowest(span))) && (span < inputWidths[0] || !signed);
}

/** Fields that are set may differ already from those of the constant. */
function isKnownUnequal(operands: Operands): boolean {
  const { witnesses, inputWidths } = operands.computation;
  if (!witnesses[0]) return false;
  const [a, b] = [operands.valueOf(0), operands.valueOf(1)];
  return isAny(and(and([a[0] ^ b[0], a[1] ^ b[1]], allOf(inputWidths[0])), not(input(operands, 0))));
}

const isWhole = (operands: Operands, at: number): boolean =>
  !isAny(and(not(input(operands, at)), allOf(operands.computation.inputWidths[at])));

export const RULES: Record<Rule, Follow> = {
  move(operands, output) {
    const { inputWidths, outputWidths } = operands.computation;
    const isCopy = inputWidths.length === 1 && outputWidths.length === 1;
    if (isCopy) return moved(operands, input(operands, 0));
    const packed = inputWidths.reduce((bits, width, at) => or(bits, left(input(operands, at), at * width)), CLEAN);
    return moved(operands, right(packed, output * outputWidths[0]), output);
  },

  resize(operands) {
    const { inputWidths, signed } = operands.computation;
    return moved(operands, extended(input(operands, 0), inputWidths[0], signed));
  },

  select: (operands) => spoiled(operands, operands.marks[2]) ?? operands.marks[amount(operands, 2) === 0 ? 1 : 0],
  and: logical((value) => value),
  or: logical(not),
  union: (operands) => moved(operands, union(operands)),

  shift: steered(1, (operands) => {
    const { words, inputWidths, signed } = operands.computation;
    const [bits, by] = [input(operands, 0), amount(operands, 1)];
    if (words[0] === "shl") return left(bits, by);
    const kept = signed ? Math.min(by, inputWidths[0] - 1) : by;
    return extended(right(bits, kept), Math.max(0, inputWidths[0] - kept), signed);
  }),

  extract: steered(1, (operands) => {
    const [start, length] = [1, 2].map((at) => amount(operands, at) & 0xff);
    return extended(right(input(operands, 0), start), length, operands.computation.signed);
  }),

  insert: steered(2, (operands) => {
    const [start, length] = [2, 3].map((at) => amount(operands, at) & 0xff);
    const field = left(lowest(length), start);
    return or(and(left(input(operands, 0), start), field), and(input(operands, 1), not(field)));
  }),

  permute: steered(2, (operands) => {
    const bytes: Words = [input(operands, 0)[0], input(operands, 1)[0]];
    const chosen = [0, 1, 2, 3].map((at) => {
      const selector = amount(operands, 2) >>> (4 * at);
      const byte = right(bytes, 8 * (selector & 7))[0] & 0xff;
      return (selector & 8 ? (byte >>> 7) * 0xff : byte) << (8 * at);
    });
    return [chosen.reduce((word, byte) => word | byte), 0];
  }),

  funnel: steered(2, (operands) => {
    const { words } = operands.computation;
    const both: Words = [input(operands, 0)[0], input(operands, 1)[0]];
    const by = words.includes("clamp") ? Math.min(32, amount(operands, 2)) : amount(operands, 2) & 31;
    return right(both, words.includes("l") ? 32 - by : by);
  }),

  sum: (operands) => marked(operands.culprit, union(operands), true),

  /** In a word that is partly set, it flips one field and carries the others along. */
  toggle: (operands) =>
    isWhole(operands, 0) || isWhole(operands, 1)
      ? marked(operands.culprit, union(operands), true)
      : moved(operands, union(operands)),

  /** And by a power of two, it moves such a word's fields. */
  product(operands, output) {
    const factor = amount(operands, 1);
    const isShift = operands.valueOf(1)[1] === 0 && factor > 0 && (factor & (factor - 1)) === 0;
    if (!isShift || isWhole(operands, 0)) return arithmetic(operands, output);
    return moved(operands, left(input(operands, 0), Math.log2(factor)));
  },

  compare: (operands, output) =>
    ignoresLowBits(operands) || isKnownUnequal(operands) ? undefined : arithmetic(operands, output),

  halves(operands) {
    const isPacking = operands.computation.words[0] === "cvt";
    const [bits] = union(operands);
    const [lower, upper] = isPacking ? [1, 0].map((at) => isAny(input(operands, at))) : [bits & 0xffff, bits >>> 16];
    return marked(operands.culprit, [(lower ? 0xffff : 0) | (upper ? 0xffff << 16 : 0), 0], true);
  },

  arithmetic,

  opaque(operands, output) {
    const isLogic = /^(?:lop3|slct|prmt)$/.test(operands.computation.words[0]);
    if (isLogic) return operands.marks.every((_, at) => at > 2 || isWhole(operands, at)) ? operands.culprit : undefined;
    return spoiled(
      operands,
      operands.marks.find((_, at) => isWhole(operands, at)),
      output,
    );
  },
};
