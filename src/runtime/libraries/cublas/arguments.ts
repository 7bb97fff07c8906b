import { grouped, type Text } from "../../../findings/text.ts";
import type { Call } from "../../call.ts";
import { type ElementType, POINTER } from "../elements.ts";
import type { Access } from "../operand.ts";
import { alignIt, notAligned, type Operands, Refusal, tooSmall, unknownValue } from "../routine.ts";
import { conjugated, flipped, type Matrix } from "./arithmetic.ts";
import { STATUS } from "./handle.ts";

/** The values of `cublasOperation_t`. */
export const Operation = { none: 0, transpose: 1, adjoint: 2 } as const;

/** A matrix in column-major storage. `rows` and `columns` count it after its operation. */
export interface MatrixArgument {
  name: string;
  address: number;
  type: ElementType;
  rows: number;
  columns: number;
  leading: number;
  operation?: number;
}

const storedRows = ({ rows, columns, operation }: MatrixArgument): number => (operation ? columns : rows);

export function openMatrix(operands: Operands, access: Access, argument: MatrixArgument): Matrix {
  const { type, leading, operation } = argument;
  const [rows, columns] = operation ? [argument.columns, argument.rows] : [argument.rows, argument.columns];
  const count = rows === 0 || columns === 0 ? 0 : (columns - 1) * leading + rows;
  const values = operands.open(access, { ...argument, count, stride: { width: rows, pitch: leading } });
  const steps = { start: 0, rowStep: type.parts, columnStep: leading * type.parts };
  const stored: Matrix = { values, ...steps, rows, columns, imaginary: type.parts - 1 };
  if (!operation) return stored;
  return operation === Operation.adjoint ? conjugated(flipped(stored)) : flipped(stored);
}

/** Gives each matrix of a batch whose addresses lie in device memory, at the argument's own. */
export function tableOf(
  operands: Operands,
  argument: MatrixArgument,
  count: number,
): (index: number) => MatrixArgument {
  const name = `${argument.name}array`;
  const words = operands.open("read", { name, address: argument.address, type: POINTER, count });
  return (index) => ({
    ...argument,
    name: `${name}[${index}]`,
    address: words[2 * index] + words[2 * index + 1] * 2 ** 32,
  });
}

export interface VectorArgument {
  name: string;
  address: number;
  type: ElementType;
  length: number;
  /** A negative one walks the same elements from the far end. */
  increment: number;
}

export function openVector(operands: Operands, access: Access, argument: VectorArgument): Matrix {
  const { type, length, increment } = argument;
  const pitch = Math.abs(increment);
  const count = length === 0 ? 0 : (length - 1) * pitch + 1;
  const values = operands.open(access, { ...argument, count, stride: { width: 1, pitch } });
  const start = increment < 0 ? (count - 1) * type.parts : 0;
  return {
    values,
    start,
    rowStep: increment * type.parts,
    columnStep: 0,
    rows: length,
    columns: 1,
    imaginary: type.parts - 1,
  };
}

/** Products refuse such an address, where other routines die at it. */
export function requireElementAlignment({ bytes }: { bytes: number }, addresses: Record<string, number>): void {
  for (const [name, address] of Object.entries(addresses))
    if (address % bytes !== 0) throw new Refusal(STATUS.NOT_SUPPORTED, notAligned(name, bytes), alignIt(bytes));
}

/** Checks arguments in turn. `position` is the parameter's number in Fortran's BLAS, which cuBLAS prints for some routines. */
export class Validation {
  constructor(
    private readonly call: Call,
    private readonly printedName?: string,
  ) {}

  operation(position: number, name: string, value: number): this {
    return Object.values<number>(Operation).includes(value) ? this : this.#refuse(position, unknownValue(name, value));
  }

  allowed(position: number, name: string, value: number, isAllowed: boolean): this {
    return isAllowed ? this : this.#refuse(position, unknownValue(name, value));
  }

  size(position: number, name: string, value: number): this {
    return value >= 0 ? this : this.#refuse(position, tooSmall(name, value, 0));
  }

  increment(position: number, name: string, value: number): this {
    return value !== 0 ? this : this.#refuse(position, unknownValue(name, value));
  }

  leading(position: number, matrix: MatrixArgument): this {
    const least = Math.max(1, storedRows(matrix));
    if (matrix.leading >= least) return this;
    return this.#refuse(position, shortLeadingDimension(matrix.name, matrix.leading, least), columnMajor);
  }

  #refuse(position: number, reason: Refusal["reason"], fix?: Refusal["fix"]): never {
    if (this.printedName) {
      const complaint = ` ** On entry to ${this.printedName.padEnd(6)} parameter number ${position} had an illegal value\n`;
      this.call.runtime.host.print("stdout", Buffer.from(complaint));
    }
    throw new Refusal(STATUS.INVALID_VALUE, reason, fix);
  }
}

const shortLeadingDimension = (matrix: string, leading: number, rows: number): Text => ({
  en: `\`ld${matrix.toLowerCase()}\` is ${grouped(leading)}, but each stored column of \`${matrix}\` has ${grouped(rows)} elements`,
  zh: `\`ld${matrix.toLowerCase()}\` 是 ${grouped(leading)}，但 \`${matrix}\` 存储时每列有 ${grouped(rows)} 个元素`,
});

export const columnMajor: Text = {
  en:
    "cuBLAS stores matrices column by column, so a leading dimension is the number of rows before any transpose; " +
    "for row-major C = A·B, pass (n, m, k, B, n, A, k, C, n)",
  zh: "cuBLAS 按列存储矩阵，主维度是转置之前的行数；对按行存储的 C = A·B，应依次传入 (n, m, k, B, n, A, k, C, n)",
};
