import type { Allocation } from "../../machine/allocation.ts";
import type { CallSite } from "../host.ts";
import type { Use } from "./uses.ts";
import type { Touch } from "./work.ts";

/** An allocation's only use, where that is just like another's but later, as in a loop that clears many buffers. */
interface Echo {
  model: Use;
  tick: number;
  serial: number;
}

const NONE: readonly Use[] = [];
const PLAIN_FIELDS = ["access", "start", "end", "bytes", "isUpperBound", "remark", "isStraggler", "spoils"] as const;

const isLikeTouch = (a: Touch, b: Touch): boolean =>
  PLAIN_FIELDS.every((field) => a[field] === b[field]) &&
  a.rows?.width === b.rows?.width &&
  a.rows?.pitch === b.rows?.pitch;

const echoes = ({ touch, operation: { work, point } }: Use, model: Use): boolean =>
  touch.allocation !== model.touch.allocation &&
  work.name === model.operation.work.name &&
  point.timeline === model.operation.point.timeline &&
  point.after === model.operation.point.after &&
  isLikeTouch(touch, model.touch);

/** The uses of each allocation that may still matter. */
export class UseTable {
  readonly #entries = new Map<Allocation, readonly Use[] | Echo>();
  readonly #models = new WeakMap<CallSite, Use>();

  get(allocation: Allocation): readonly Use[] {
    const entry = this.#entries.get(allocation) ?? NONE;
    if (!("model" in entry)) return entry;
    const { model, tick, serial } = entry;
    const operation = { ...model.operation, point: { ...model.operation.point, tick } };
    const uses = [{ ...model, touch: { ...model.touch, allocation }, operation, serial }];
    this.#entries.set(allocation, uses);
    return uses;
  }

  /** `isNamed`: something else may know the last use by the identity of its operation or point. */
  set(allocation: Allocation, uses: readonly Use[], isNamed: boolean): void {
    this.#entries.set(allocation, (uses.length === 1 && !isNamed && this.#echoOf(uses[0])) || uses);
  }

  delete(allocation: Allocation): void {
    this.#entries.delete(allocation);
  }

  #echoOf(use: Use): Echo | undefined {
    const { work, point } = use.operation;
    const model = this.#models.get(work.site);
    if (model && echoes(use, model)) return { model, tick: point.tick, serial: use.serial };
    if (model?.touch.allocation !== use.touch.allocation) this.#models.set(work.site, use);
    return undefined;
  }
}
