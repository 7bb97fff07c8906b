/** Fibonacci hashing: the top bits of one product spread any evenly spaced keys over a table. */
import { type I32, i32 } from "./wat.ts";

const GOLDEN = 0x9e37_79b1 | 0;

export const hashed = (key: number, bits: number): number => Math.imul(key, GOLDEN) >>> (32 - bits);

/** The same in generated code. */
export const hashOf = (key: I32, bits: number): I32 => i32.shr_u(i32.mul(key, GOLDEN), 32 - bits);
