/** `wgmma`. Each warp reads the factors with ordinary loads, and multiplies its 16 rows by some columns at a time. */

import { WARPGROUP } from "../../machine/abi.ts";
import type { Operand, PtxType } from "../../ptx/module.ts";
import { DESCRIPTOR_FIELDS } from "../matrix/descriptor.ts";
import { elementBits, elementTypes, type Layout, parseShape, positionOf } from "../matrix/fragments.ts";
import { readingLayout, type Source, UNIT_BITS } from "../matrix/product.ts";
import { MOST_ELEMENTS } from "../matrix/product-code.ts";
import { itemsOf } from "./operands.ts";
import { type Expansion, NOTHING, type Piece, ptx, type Template, times } from "./template.ts";

const ROWS_PER_WARP = 16;

/** A factor in shared memory. Its registers' names start with `name`. */
interface Stored {
  name: string;
  type: PtxType;
  source: Source;
}

/** In an unswizzled matrix whose lines run across k, the descriptor's two distances change places. */
function readDescriptor({ name, source }: Stored, descriptor: Operand): Template {
  const fields = DESCRIPTOR_FIELDS.map((field) => `${name}_${field}`);
  const exchange = ptx`{
    .reg .pred plain;
    .reg .b32 other;
    setp.eq.u32 plain, ${name}_width, 16;
    selp.b32 other, ${name}_leading, ${name}_stride, plain;
    selp.b32 ${name}_leading, ${name}_stride, ${name}_leading, plain;
    mov.b32 ${name}_stride, other;
  }`;
  return ptx`
    .reg .b32 ${fields}, ${name}_low, ${name}_high, ${name}_last, ${name}_shift;
    mov.b64 {${name}_low, ${name}_high}, ${descriptor};
    matrix.descriptor {${fields}}, {${name}_low, ${name}_high};
    sub.u32 ${name}_last, ${name}_width, 1;
    popc.b32 ${name}_shift, ${name}_last;
    ${source === "across" ? exchange : NOTHING}`;
}

/** Adds to `target` what the lane's own steps come to along one axis. */
function addLaneSteps(target: string, { laneSteps }: Layout, axis: "row" | "column"): Template[] {
  return laneSteps.flatMap((step, bit) =>
    step[axis] ? ptx`bfe.u32 part, lane, ${bit}, 1; mad.lo.u32 ${target}, part, ${step[axis]}, ${target};` : [],
  );
}

/**
 * Reads `count` rows of A or columns of B, from `first` on. Eight lines lie a `width` apart, and the next eight a
 * `stride` further; what does not fit into a width goes on `leading` further. The swizzle is applied to the address.
 */
function readFactor(factor: Stored, first: Piece, count: number, k: number): { words: string[]; code: Template } {
  const { name, type, source } = factor;
  const along = source === "along";
  const layout = along ? readingLayout(count, k, type) : readingLayout(k, count, type);
  const unit = UNIT_BITS / elementBits(type);
  const reads = (1 << layout.elementSteps.length) / unit;
  const words = times(4 * reads, (at) => `${name}${at}`);
  const read = (index: number): Template => {
    const { row, column } = positionOf(layout, 0, index * unit);
    return ptx`
      add.u32 part, line, ${row};
      shr.u32 part, part, 3;
      mad.lo.u32 at${index}, part, ${name}_stride, origin;
      add.u32 part, column, ${column};
      shr.u32 part, part, ${Math.log2(unit)};
      shl.b32 part, part, 4;
      and.b32 inside, part, ${name}_last;
      shr.u32 part, part, ${name}_shift;
      mad.lo.u32 part, part, ${name}_leading, inside;
      add.u32 at${index}, at${index}, part;
      shr.u32 part, at${index}, 7;
      sub.u32 part, part, ${name}_phase;
      shl.b32 part, part, 4;
      and.b32 part, part, ${name}_last;
      xor.b32 at${index}, at${index}, part;`;
  };
  const code = ptx`
    .reg .b32 ${words};
    {
      .reg .b32 line, column, origin, part, inside, at<${reads}>;
      mov.u32 line, ${along ? first : 0};
      mov.u32 column, ${along ? 0 : first};
      ${addLaneSteps("line", layout, "row")}
      ${addLaneSteps("column", layout, "column")}
      and.b32 origin, line, 7;
      mad.lo.u32 origin, origin, ${name}_width, ${name}_start;
      ${times(reads, read)}
      ${times(reads, (index) => ptx`ld.shared${name === "b" ? ".warpgroup" : ""}.v4.b32 {${words.slice(4 * index, 4 * index + 4)}}, [at${index}];`)}
    }`;
  return { words, code };
}

/** Powers of two, the widest first. */
function slicesOf(columns: number, widest: number, first = 0): { first: number; count: number }[] {
  if (first >= columns) return [];
  const count = Math.min(widest, 2 ** Math.floor(Math.log2(columns - first)));
  return [{ first, count }, ...slicesOf(columns, widest, first + count)];
}

const literalOf = (operand: Operand | undefined): number =>
  operand?.kind === "integer" ? Number(BigInt.asIntN(32, operand.value)) : 0;

/** `wgmma.mma_async{.sp} d, a, b{, metadata, selector}, scaleD{, scaleA, scaleB{{, transposeA}, transposeB}}`. */
const multiply: Expansion = ({ modifiers, operands: [d, a, b, ...rest] }) => {
  const shape = parseShape(modifiers);
  const types = elementTypes(modifiers);
  if (!shape || types.length !== 3) return undefined;
  const sparse = modifiers.includes("sp");
  const sparsity = rest.slice(0, sparse ? 2 : 0);
  const [keepsSums, ...settings] = rest.slice(sparsity.length);
  const [scaleA, scaleB, ...transposes] = settings.map(literalOf);
  const inRegisters = a.kind === "list";
  const sourceOf = (transposed: number | undefined): Source => (transposed ? "across" : "along");
  const left: Stored = { name: "a", type: types[1], source: inRegisters ? "registers" : sourceOf(transposes[0]) };
  const right: Stored = { name: "b", type: types[2], source: sourceOf(transposes.at(-1)) };
  const rows = inRegisters
    ? { words: a.items, code: NOTHING }
    : readFactor(left, "firstRow", ROWS_PER_WARP, sparse ? shape.k / 2 : shape.k);
  const flags = ["sp", "satfinite"].filter((word) => modifiers.includes(word));
  if (scaleA * scaleB < 0) flags.push("negated");

  const accumulators = itemsOf(d);
  const wordsPerColumn = accumulators.length / shape.n;
  const slice = ({ first, count }: { first: number; count: number }): Template => {
    const columns = readFactor(right, first, count, shape.k);
    const sums = accumulators.slice(first * wordsPerColumn, (first + count) * wordsPerColumn);
    const addends = sums.map((_, at) => `c${at}`);
    const name = [`m${ROWS_PER_WARP}n${count}k${shape.k}`, ...types, left.source, right.source, ...flags];
    return ptx`{
      .reg .b32 ${addends};
      ${columns.code}
      ${sums.map((sum, at) => ptx`selp.b32 ${addends[at]}, ${sum}, 0, keeps;`)}
      matrix.slice.${name.join(".")} {${sums}}, {${[...rows.words, ...columns.words, ...addends, ...sparsity]}};
    }`;
  };
  return ptx`
    .reg .b32 lane, firstRow;
    .reg .pred keeps;
    mov.u32 lane, %laneid;
    mov.u32 firstRow, %warpid;
    and.b32 firstRow, firstRow, ${WARPGROUP.warps - 1};
    mul.lo.u32 firstRow, firstRow, ${ROWS_PER_WARP};
    mov.pred keeps, ${keepsSums};
    ${inRegisters ? NOTHING : readDescriptor(left, a)}
    ${readDescriptor(right, b)}
    async.issue.mma ${[...accumulators, ...(inRegisters ? a.items : [])]};
    ${rows.code}
    ${slicesOf(shape.n, Math.min(sparse ? 32 : 64, MOST_ELEMENTS / shape.k)).map(slice)}
    async.complete.mma ${accumulators};`;
};

/** A product is one operation of four warps, so none of them sees it end before all have done their part. */
const wait: Expansion = ({ operands: [pending] }) => ptx`
  .reg .b32 own;
  async.wait.mma ${pending};
  mov.u32 own, %warpid;
  div.u32 own, own, ${WARPGROUP.warps};
  add.u32 own, own, ${WARPGROUP.firstBarrier};
  barrier.sync own, ${WARPGROUP.threads};`;

export const WARPGROUPS: Record<string, Expansion> = {
  "wgmma.mma_async": multiply,
  "wgmma.fence": () => ptx`async.fence.mma;`,
  "wgmma.commit_group": () => ptx`async.commit.mma;`,
  "wgmma.wait_group": wait,
  setmaxnreg: ({ modifiers, operands: [count] }) => ptx`async.resize ${count}, ${Number(modifiers.includes("inc"))};`,
};
