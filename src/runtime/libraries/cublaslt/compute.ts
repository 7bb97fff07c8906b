/** D = epilogue(alpha · A · B + beta · C), for one matrix of a batch. */

import { type MatrixArgument, openMatrix, openVector, tableOf } from "../cublas/arguments.ts";
import { assign, flipped, isZero, type Matrix, multiplyAdd, ONE, type Scalar } from "../cublas/arithmetic.ts";
import { DOUBLE, DOUBLE_COMPLEX, type ElementType, FLOAT, INT8 } from "../elements.ts";
import type { Access } from "../operand.ts";
import type { Operands } from "../routine.ts";
import { ACTIVATIONS } from "./epilogues.ts";
import { isFp8, Order, type Problem, type Side } from "./problem.ts";

/** One number, or the address of one for each row. */
export type Factor = Scalar | { vector: number };

export interface Arguments {
  alpha: Factor;
  beta: Factor;
  addresses: Record<string, number>;
}

const placeOf = (matrix: Matrix, row: number, column = 0): number =>
  matrix.start + row * matrix.rowStep + column * matrix.columnStep;
const valueAt = (matrix: Matrix, row: number, column = 0): number => matrix.values[placeOf(matrix, row, column)];
const isNothing = (factor: Factor): boolean => !("vector" in factor) && isZero(factor);

function update(matrix: Matrix, change: (value: number, row: number, column: number) => number): void {
  for (let column = 0; column < matrix.columns; column++) {
    for (let row = 0; row < matrix.rows; row++) {
      const at = placeOf(matrix, row, column);
      matrix.values[at] = change(matrix.values[at], row, column);
    }
  }
}

function toInt8(value: number): number {
  const nearest = Math.round(value);
  return Math.max(-128, Math.min(127, nearest - value === 0.5 ? nearest - (nearest & 1) : nearest));
}

export class Computation {
  constructor(
    private readonly operands: Operands,
    private readonly problem: Problem,
    private readonly given: Arguments,
    private readonly index: number,
  ) {}

  run(): void {
    const { a, b, c, d, matmul, epilogue } = this.problem;
    const { alpha, beta } = this.given;
    const sums = this.blank();
    const factors = isNothing(alpha) && epilogue.bias !== "a" && epilogue.bias !== "b" ? [] : [a, b];
    const [left, right] = factors.map((side) => this.open("read", side));
    if (left) {
      const isExact = a.type === INT8 || a.type === DOUBLE || a.type === DOUBLE_COMPLEX;
      multiplyAdd(sums, ONE, left, right, isExact ? "f64" : "f32");
      this.scale(sums, "alpha", alpha, this.scaleAt("aScale") * this.scaleAt("bScale"));
    }
    if (!isNothing(beta)) {
      const addend = this.blank();
      assign(addend, [ONE, this.open("read", c)]);
      this.scale(addend, "beta", beta, this.scaleAt("cScale"));
      assign(sums, [ONE, sums], [ONE, addend]);
    }
    if (epilogue.bias === "added") {
      const bias = this.bias("read", d.rows);
      update(sums, (value, row) => value + valueAt(bias, row));
    }
    this.activate(sums);
    if (epilogue.bias && epilogue.bias !== "added")
      this.sumRows(epilogue.bias === "d" ? sums : epilogue.bias === "a" ? left : flipped(right));
    this.noteLargest("AMAX_D_POINTER", matmul.dLargest, sums);
    if (d.type === INT8) update(sums, toInt8);
    assign(this.open("write", d), [[isFp8(d.type) ? this.scaleAt("dScale") : 1, 0], sums]);
  }

  private blank(): Matrix {
    const { rows, columns, type } = this.problem.d;
    const values = new Float64Array(rows * columns * type.parts);
    const steps = { start: 0, rowStep: type.parts, columnStep: rows * type.parts };
    return { values, ...steps, rows, columns, imaginary: type.parts - 1 };
  }

  /** A matrix that is stored by rows is the transpose of one stored by columns. */
  private open(access: Access, { name, layout, type, operation, rows, columns }: Side): Matrix {
    const { operands, index } = this;
    const byRows = layout.order === Order.rows;
    const shape = byRows ? { rows: columns, columns: rows } : { rows, columns };
    const first: MatrixArgument = {
      name,
      address: this.given.addresses[name],
      type,
      leading: layout.leading,
      operation,
      ...shape,
    };
    const argument = layout.batchMode
      ? tableOf(operands, first, layout.batchCount)(index)
      : { ...first, address: first.address + index * layout.batchStride * type.bytes };
    const matrix = openMatrix(operands, access, argument);
    return byRows ? flipped(matrix) : matrix;
  }

  private vector(access: Access, name: string, first: number, type: ElementType, length: number, stride = 0): Matrix {
    const address = first + this.index * stride * type.bytes;
    return openVector(this.operands, access, { name, address, type, length, increment: 1 });
  }

  private bias(access: Access, length: number): Matrix {
    const { matmul, biasType } = this.problem;
    return this.vector(access, "BIAS_POINTER", matmul.bias, biasType, length, matmul.biasStride);
  }

  private scaleAt(attribute: `${"a" | "b" | "c" | "d" | "aux"}Scale`): number {
    const address = this.problem.matmul[attribute];
    const name = `${attribute.replace("Scale", "").toUpperCase()}_SCALE_POINTER`;
    return address === 0 ? 1 : valueAt(this.vector("read", name, address, FLOAT, 1), 0);
  }

  private scale(matrix: Matrix, name: string, factor: Factor, more: number): void {
    if (!("vector" in factor)) return assign(matrix, [[factor[0] * more, factor[1] * more], matrix]);
    const { scalars, matmul } = this.problem;
    const stride = name === "alpha" ? matmul.alphaVectorStride : 0;
    const factors = this.vector("read", name, factor.vector, scalars, matrix.rows, stride);
    update(matrix, (value, row) => value * more * valueAt(factors, row));
  }

  private activate(sums: Matrix): void {
    const { matmul, epilogue, auxType } = this.problem;
    if (!epilogue.activation) return;
    const { value, slope } = ACTIVATIONS[epilogue.activation];
    if (!epilogue.aux) return update(sums, value);
    const isMask = epilogue.activation === "relu";
    const [type, perElement] = isMask ? [INT8, 8] : [auxType, 1];
    const aux = openMatrix(this.operands, epilogue.aux, {
      name: "EPILOGUE_AUX_POINTER",
      address: matmul.aux + (this.index * matmul.auxStride * type.bytes) / perElement,
      type,
      rows: Math.ceil(sums.rows / perElement),
      columns: sums.columns,
      leading: matmul.auxLeading / perElement,
    });
    if (epilogue.aux === "read") {
      const saved = (row: number, column: number): number =>
        isMask ? (valueAt(aux, row >> 3, column) >> (row & 7)) & 1 : valueAt(aux, row, column);
      return update(sums, (gradient, row, column) => gradient * slope(saved(row, column)));
    }
    this.noteLargest("EPILOGUE_AUX_AMAX_POINTER", matmul.auxLargest, sums);
    if (isMask) update(aux, (_, byte, column) => maskOf(sums, 8 * byte, column));
    else assign(aux, [[isFp8(auxType) ? this.scaleAt("auxScale") : 1, 0], sums]);
    update(sums, value);
  }

  private sumRows(matrix: Matrix): void {
    update(this.bias("write", matrix.rows), (_, row) => {
      let sum = 0;
      for (let column = 0; column < matrix.columns; column++) sum += valueAt(matrix, row, column);
      return sum;
    });
  }

  /** Over the whole batch. */
  private noteLargest(name: string, address: number, sums: Matrix): void {
    if (address === 0) return;
    const { values } = this.vector("write", name, address, FLOAT, 1);
    if (this.index === 0) values[0] = 0;
    for (let at = 0; at < sums.rows * sums.columns; at++) values[0] = Math.max(values[0], Math.abs(sums.values[at]));
  }
}

function maskOf(sums: Matrix, firstRow: number, column: number): number {
  let mask = 0;
  for (let bit = 0; bit < 8 && firstRow + bit < sums.rows; bit++)
    if (valueAt(sums, firstRow + bit, column) > 0) mask |= 1 << bit;
  return mask;
}
