/** Follows suspect elements through the tensor cores: one spoils its row of the product, or its column, or itself. */
import type { Execution } from "../../engine/execution.ts";
import { LANES } from "../../machine/abi.ts";
import type { Fragment, MatrixFlow } from "./layout.ts";
import type { Mark } from "./marks.ts";
import { addendOf, columnOfB, maskOf, placeOf, StagedProduct } from "./staged-product.ts";

/** One register's marks, by lane. */
export type Marks = (Mark | undefined)[];

const PLANE_BITS = 32 * LANES;

function addBits(outputs: Marks[], plane: number, lane: number, like: Mark, bits: number, computed: boolean): void {
  outputs[plane] ??= [];
  const known = outputs[plane][lane];
  const low = bits | (known?.low ?? 0);
  outputs[plane][lane] = { origin: like.origin, low, high: 0, computed: computed || known?.computed === true };
}

function moveTiles(axes: { from: number; to: number }[], inputs: (Marks | undefined)[]): Marks[] {
  const outputs: Marks[] = [];
  const visit = (axis: number, from: number, to: number): void => {
    if (axis < axes.length) {
      visit(axis + 1, from, to);
      return visit(axis + 1, from + axes[axis].from, to + axes[axis].to);
    }
    const mark = inputs[Math.floor(from / PLANE_BITS)]?.[(from >> 5) % LANES];
    const half = mark ? (mark.low >>> (from & 31)) & 0xffff : 0;
    if (mark && half)
      addBits(outputs, Math.floor(to / PLANE_BITS), (to >> 5) % LANES, mark, half << (to & 31), mark.computed);
  };
  visit(0, 0, 0);
  return outputs;
}

/** By element. */
function suspectsIn(fragment: Fragment, planes: (Marks | undefined)[]): Marks {
  const count = (fragment.rows.length * fragment.bits) / PLANE_BITS;
  if (!planes.slice(fragment.plane, fragment.plane + count).some(Boolean)) return [];
  return fragment.rows.map((_, at) => {
    const [plane, lane, shift] = placeOf(fragment, at);
    const mark = planes[fragment.plane + plane]?.[lane];
    return mark && (mark.low >>> shift) & maskOf(fragment) ? mark : undefined;
  });
}

function byRow({ rows }: Fragment, suspects: Marks): Marks {
  const found: Marks = [];
  for (const [at, mark] of suspects.entries()) found[rows[at]] ??= mark;
  return found;
}

/** Whether what a suspect factor spoils depends on the values, which are then read from the staging planes. */
export const readsFactors = (flow: MatrixFlow): boolean =>
  !("axes" in flow) && (flow.zeroCancels || flow.metadata !== undefined);

export function followMatrix(run: Execution, flow: MatrixFlow, inputs: (Marks | undefined)[]): Marks[] {
  if ("axes" in flow) return moveTiles(flow.axes, inputs);
  const { a, b, c, d, zeroCancels } = flow;
  const [inA, inB, inC] = [a, b, c].map((fragment) => suspectsIn(fragment, inputs));
  const [inRows, inColumns] = [byRow(a, inA), byRow(b, inB)];
  const staged = new StagedProduct(run, flow);
  const inTerm = ([left, right]: [number, number]): Mark | undefined => {
    const isCancelled = (!inA[left] && !staged.element(a, left)) || (!inB[right] && !staged.element(b, right));
    return zeroCancels && isCancelled ? undefined : (inA[left] ?? inB[right]);
  };
  const inFactors = (at: number): Mark | undefined => {
    const mark = inRows[d.rows[at]] ?? inColumns[columnOfB(flow, at)];
    if (!mark || !readsFactors(flow)) return mark;
    const term = staged.termsOf(at).find(inTerm);
    return term && inTerm(term);
  };
  const outputs: Marks[] = [];
  for (const at of d.rows.keys()) {
    const mark = inC[addendOf(flow, at)] ?? inFactors(at);
    const [plane, lane, shift] = placeOf(d, at);
    for (let word = 0; mark && word < d.bits / 32; word++)
      addBits(outputs, plane + word, lane, mark, maskOf(d) << shift, true);
  }
  return outputs;
}
