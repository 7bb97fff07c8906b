export type Numbers = Float32Array | Float64Array | Int32Array | Uint32Array | Int8Array;

/** How numbers are stored in a library's buffer. */
export interface ElementType {
  /** As the user would write it. */
  name: string;
  bytes: number;
  /** 2 for complex numbers. */
  parts: 1 | 2;
  /** Of a float: the least magnitude that is stored as an infinity, and the exponent's bits in its upper two bytes. */
  float?: { overflow: number; exponent: number };
  /** The numbers themselves where JavaScript has such an array, else a copy, which `store` writes back. */
  load(bytes: Uint8Array): Numbers;
  store?(values: Numbers, bytes: Uint8Array): void;
}

interface NumbersClass {
  new (buffer: ArrayBuffer, byteOffset: number, length: number): Numbers;
  BYTES_PER_ELEMENT: number;
}

const EXPONENTS = new Map<NumbersClass, number>([
  [Float32Array, 0x7f80],
  [Float64Array, 0x7ff0],
]);

function native(name: string, Class: NumbersClass, parts: 1 | 2 = 1): ElementType {
  const bytes = Class.BYTES_PER_ELEMENT;
  const load = (view: Uint8Array): Numbers =>
    new Class(view.buffer as ArrayBuffer, view.byteOffset, view.length / bytes);
  const exponent = EXPONENTS.get(Class);
  const float = exponent === undefined ? undefined : { overflow: Number.POSITIVE_INFINITY, exponent };
  return { name, bytes: bytes * parts, parts, float, load };
}

function roundToEven(value: number): number {
  const nearest = Math.round(value);
  return nearest - value === 0.5 && nearest % 2 === 1 ? nearest - 1 : nearest;
}

/** A float of 16 bits, or of 8, which saturates. `infinity` is where finite magnitudes end, and is NaN if no more follow. */
function narrow(name: string, bytes: 1 | 2, fractionBits: number, infinity: number): ElementType {
  const one = 2 ** fractionBits;
  const sign = 2 ** (8 * bytes - 1);
  const nan = sign - 1;
  const bias = sign / 2 / one - 1;
  const unitAt = (exponent: number): number => 2 ** (exponent - bias - fractionBits);

  function decode(bits: number): number {
    const magnitude = bits & nan;
    const exponent = Math.max(1, magnitude >> fractionBits);
    const finite = (magnitude - (exponent - 1) * one) * unitAt(exponent);
    const special = magnitude === infinity && infinity < nan ? Number.POSITIVE_INFINITY : Number.NaN;
    return (bits & sign ? -1 : 1) * (magnitude < infinity ? finite : special);
  }

  function encode(value: number): number {
    if (Number.isNaN(value)) return nan;
    const exponent = Math.min(2 * bias + 1, Math.max(1, Math.floor(Math.log2(Math.abs(value))) + bias));
    const magnitude = (exponent - 1) * one + roundToEven(Math.abs(value) / unitAt(exponent));
    return (value < 0 || Object.is(value, -0) ? sign : 0) | Math.min(magnitude, bytes === 1 ? infinity - 1 : infinity);
  }

  let table: Float32Array | undefined;
  const decoded = (): Float32Array => (table ??= Float32Array.from({ length: 2 * sign }, (_, bits) => decode(bits)));
  const wordsOf = (view: Uint8Array): Uint8Array | Uint16Array =>
    bytes === 1 ? view : new Uint16Array(view.buffer, view.byteOffset, view.length / 2);
  return {
    name,
    bytes,
    parts: 1,
    float: {
      overflow: bytes === 1 ? Number.POSITIVE_INFINITY : (decode(infinity - 1) + 2 ** (bias + 1)) / 2,
      exponent: bytes === 1 ? 0 : infinity,
    },
    load(view) {
      const [values, table] = [new Float32Array(wordsOf(view)), decoded()];
      return values.map((bits) => table[bits]);
    },
    store(values, view) {
      const [words, table] = [wordsOf(view), decoded()];
      // What lies between a matrix's columns keeps its bits.
      for (let at = 0; at < words.length; at++)
        if (!Object.is(table[words[at]], values[at])) words[at] = encode(values[at]);
    },
  };
}

export const FLOAT = native("float", Float32Array);
export const DOUBLE = native("double", Float64Array);
export const COMPLEX = native("cuComplex", Float32Array, 2);
export const DOUBLE_COMPLEX = native("cuDoubleComplex", Float64Array, 2);
export const INT8 = native("int8_t", Int8Array);
export const INT = native("int", Int32Array);
export const UNSIGNED = native("unsigned", Uint32Array);
/** Each as its low word and its high word. */
export const POINTER = native("void *", Uint32Array, 2);
export const HALF = narrow("__half", 2, 10, 0x7c00);
export const BFLOAT16 = narrow("__nv_bfloat16", 2, 7, 0x7f80);
export const E4M3 = narrow("__nv_fp8_e4m3", 1, 3, 0x7f);
export const E5M2 = narrow("__nv_fp8_e5m2", 1, 2, 0x7c);

/** By the values of `cudaDataType`. */
export const DATA_TYPES: Record<number, ElementType | undefined> = {
  0: FLOAT,
  1: DOUBLE,
  2: HALF,
  3: INT8,
  4: COMPLEX,
  5: DOUBLE_COMPLEX,
  10: INT,
  14: BFLOAT16,
};
