/** Asks V8 to optimise all of a module in the background, where it would wait until each function has proved hot. */
import { leb128 } from "./wasm-host.ts";

const HEADER_BYTES = 8;
const SECTION = { custom: 0, functions: 3 };
const NAME = Buffer.from("compilationHints");
/** From the low bits: baseline code when first called but optimised code at once; the baseline tier; the top tier. */
const LAZY_BASELINE_EAGER_TOP = 3 | (1 << 2) | (2 << 4);

function readNumber(bytes: Uint8Array, start: number): { value: number; end: number } {
  let [value, end] = [0, start];
  do value += (bytes[end] & 127) * 128 ** (end - start);
  while (bytes[end++] >= 128);
  return { value, end };
}

/** The hints must follow the section that declares the functions. */
export function withEagerTiering(wasm: Uint8Array): Uint8Array {
  for (let at = HEADER_BYTES; at < wasm.length; ) {
    const { value: size, end: start } = readNumber(wasm, at + 1);
    const isFunctions = wasm[at] === SECTION.functions;
    at = start + size;
    if (!isFunctions) continue;
    const count = readNumber(wasm, start).value;
    const hints = [NAME.length, ...NAME, ...leb128(count), ...new Array(count).fill(LAZY_BASELINE_EAGER_TOP)];
    const section = Uint8Array.from([SECTION.custom, ...leb128(hints.length), ...hints]);
    return Buffer.concat([wasm.subarray(0, at), section, wasm.subarray(at)]);
  }
  return wasm;
}
