/** Floating-point formats as they lie in one 32-bit word. Of a double that is the high word, which tells enough. */
const LAYOUTS = {
  f32: { exponent: 8, mantissa: 23, shifts: [0] },
  f64: { exponent: 11, mantissa: 20, shifts: [0] },
  f16: { exponent: 5, mantissa: 10, shifts: [0] },
  bf16: { exponent: 8, mantissa: 7, shifts: [0] },
  f16x2: { exponent: 5, mantissa: 10, shifts: [0, 16] },
  bf16x2: { exponent: 8, mantissa: 7, shifts: [0, 16] },
};

export type Format = keyof typeof LAYOUTS;

export const isFormat = (type: string): type is Format => Object.hasOwn(LAYOUTS, type);

/** The bits of a value but its sign, those of infinity, and where in the word each value starts. */
export function bitsOf(format: Format): { magnitude: number; infinity: number; shifts: number[] } {
  const { exponent, mantissa, shifts } = LAYOUTS[format];
  return { magnitude: 2 ** (exponent + mantissa) - 1, infinity: (2 ** exponent - 1) * 2 ** mantissa, shifts };
}

export function valuesIn(word: number, format: Format): number[] {
  const { exponent, mantissa, shifts } = LAYOUTS[format];
  return shifts.map((shift) => {
    const bits = word >>> shift;
    const sign = (bits >>> (exponent + mantissa)) & 1 ? -1 : 1;
    const [power, fraction] = [(bits >>> mantissa) % 2 ** exponent, (bits % 2 ** mantissa) / 2 ** mantissa];
    if (power === 2 ** exponent - 1) return fraction === 0 ? sign * Number.POSITIVE_INFINITY : Number.NaN;
    const bias = 2 ** (exponent - 1) - 1;
    return sign * (power === 0 ? fraction * 2 ** (1 - bias) : (1 + fraction) * 2 ** (power - bias));
  });
}

/** The least magnitude that rounds to infinity. */
function overflowOf(format: Format): number {
  const { exponent, mantissa } = LAYOUTS[format];
  return format === "f64" ? Number.POSITIVE_INFINITY : (2 - 2 ** -(mantissa + 1)) * 2 ** (2 ** (exponent - 1) - 1);
}

export const roundedTo = (format: Format, value: number): number =>
  Math.abs(value) >= overflowOf(format) ? value * Number.POSITIVE_INFINITY : value;

/** The bits of a value whose exponent is so much below that of infinity. */
export const belowInfinity = (format: Format, steps: number): number =>
  bitsOf(format).infinity - steps * 2 ** LAYOUTS[format].mantissa;

/** Anything smaller leaves the largest finite value as it is, when added to it. */
export const leastToOverflow = (format: Format): number =>
  belowInfinity(format, (format === "f64" ? 52 : LAYOUTS[format].mantissa) + 2);

export const isDouble = (format: Format): boolean => format === "f64";

/** Of one value's upper two bytes. */
export const exponentBitsOf = (format: Format): number => {
  const { exponent } = LAYOUTS[format];
  return (2 ** exponent - 1) << (15 - exponent);
};

/** Where in a stored element the first value of this format that `isWanted` ends, or 0. `word` reads its words, lowest first. */
export function endOfValue(
  format: Format,
  elementBytes: number,
  word: (index: number) => number,
  isWanted: (value: number) => boolean,
): number {
  if (isDouble(format)) return elementBytes === 8 && isWanted(valuesIn(word(1), format)[0]) ? 8 : 0;
  const single = format.replace("x2", "") as Format;
  const bytes = single === "f32" ? 4 : 2;
  for (let at = 0; at + bytes <= elementBytes; at += bytes)
    if (isWanted(valuesIn(word(at >> 2) >>> ((at % 4) * 8), single)[0])) return at + bytes;
  return 0;
}

export const isInfinite = (value: number): boolean => Math.abs(value) === Number.POSITIVE_INFINITY;
