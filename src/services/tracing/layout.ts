import { PLANE, Warp, Worker } from "../../machine/abi.ts";
import type { PtxType } from "../../ptx/module.ts";

/** Whether any register of the warp holds a suspect value, and whether its local memory does. */
export const { tainted: WarpTainted, keeps: WarpKeeps } = Warp.extend("tracing", { tainted: "i32", keeps: "i32" });

export const WITNESS = { slots: 64, bytes: 2 * PLANE } as const;

/** Whether the store that is being made has one; and the operands that steps still to be followed must know. */
export const { tainted: StoreTainted, witnesses: Witnesses } = Worker.extend("tracing", {
  tainted: "i32",
  witnesses: WITNESS.slots * WITNESS.bytes,
});

/** The low and the high word of a register. */
export type Words = readonly [low: number, high: number];

/** How to learn an operand's value: generated code has left it once, as a bit for each lane, or for each lane. */
export type Witness = { constant: Words } | { slot: number; form: "scalar" | "bits" | "plane"; wide: boolean };

/** How the suspect bits of a computation's inputs reach its outputs. */
export type Rule =
  | "move"
  | "resize"
  | "select"
  | "and"
  | "or"
  | "union"
  | "shift"
  | "extract"
  | "insert"
  | "permute"
  | "funnel"
  | "sum"
  | "toggle"
  | "product"
  | "compare"
  | "halves"
  | "arithmetic"
  | "opaque";

export interface Computation {
  rule: Rule;
  /** The opcode and its modifiers. */
  words: string[];
  /** In bits. */
  inputWidths: number[];
  outputWidths: number[];
  /** Whether its first input is. */
  signed: boolean;
  witnesses: (Witness | undefined)[];
}

/** Where each element of a fragment lies in its matrix: element `e` of lane `l` is at `e * 32 + l`. */
export interface Fragment {
  type: PtxType;
  /** Its first staging plane, if it is an input. */
  plane: number;
  bits: number;
  rows: number[];
  columns: number[];
}

/** `b` is described by its transpose. The rest is as in `Product`. */
export interface ProductFlow extends Record<"a" | "b" | "c" | "d", Fragment> {
  depth: number;
  inQuadPairs: boolean;
  negated: boolean;
  /** The plane that says where the elements of a sparse A belong. */
  metadata: number | undefined;
  /** A zero in one factor cancels whatever the other holds. Among floats it does not cancel a NaN. */
  zeroCancels: boolean;
}

export type MatrixFlow = { axes: { from: number; to: number }[] } | ProductFlow;

/** How suspect values move through one instruction. Registers are numbered per function. */
export interface TraceStep {
  effect:
    | "load"
    | "store"
    | "use"
    | "exchange"
    | "compute"
    | "copy"
    | "clear"
    | "shuffle"
    | "blend"
    | "reduce"
    | "ballot"
    | "matrix";
  site: number;
  outputs: number[];
  /** `NONE` for a value that is never suspect. */
  inputs: number[];
  /** Registers that nothing reads afterwards. */
  dead: number[];
  computation?: Computation;
  /** Its place in `TraceFacts.matrices`. */
  matrix?: number;
}

export interface TraceFacts {
  steps: TraceStep[];
  matrices: MatrixFlow[];
}

export const NONE = -1;

const AREAS = { staging: 0, results: 1, frame: 2, callee: 2 };

/** The planes through which values reach other lanes and frames count as registers, of the whole warp. */
export const planeRegister = (area: keyof typeof AREAS, plane: number): number => NONE - 1 - 3 * plane - AREAS[area];
