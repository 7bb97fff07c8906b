import type { Allocation } from "../../machine/allocation.ts";
import type { Ledger } from "../ledger.ts";
import { text } from "../words.ts";
import { type Conflict, findingOf } from "./conflict.ts";
import { Handshakes } from "./handshakes.ts";
import { conflict, overlap } from "./overlap.ts";
import { Overtaking } from "./overtaking.ts";
import { isAwaited, justBefore, precedes } from "./timeline.ts";
import { UseTable } from "./use-table.ts";
import { FLAG_BYTES, type Use } from "./uses.ts";
import type { Operation, Outcome, Touch } from "./work.ts";

/** Bounds the checker's memory: beyond this many, an allocation's oldest uses are forgotten. */
const MOST_USES = 256;

const isRepeat = ({ touch, operation }: Use, later: Use): boolean =>
  operation.point.timeline === later.operation.point.timeline &&
  touch.access === later.touch.access &&
  touch.polls === later.touch.polls &&
  touch.signals === later.touch.signals &&
  touch.start === later.touch.start &&
  touch.end === later.touch.end &&
  touch.bytes <= later.touch.bytes;

const isStrong = ({ access, signals }: Touch): boolean => access === "atomic" || signals === true;
const reachesHost = ({ allocation, polls }: Touch): boolean => allocation.fileOffset !== undefined && !polls;
const mayBeFlag = (touch: Touch): boolean =>
  touch.access !== "read" && (isStrong(touch) || touch.end - touch.start <= FLAG_BYTES);

/** An operation that is being recorded. Those from `since` on ended while it was in flight. */
interface Ending {
  outcome: Outcome;
  since: number;
}

/** Finds memory that two streams use in no fixed order. */
export class Hazards {
  readonly handshakes = new Handshakes();
  readonly #uses = new UseTable();
  readonly #inFlight = new Map<Operation, { since: number; wrote: boolean }>();
  readonly #overtaking: Overtaking;
  readonly #ledger: Ledger;
  #ended = 0;
  #endedAtLastAllocation = 0;

  constructor(ledger: Ledger) {
    this.#ledger = ledger;
    this.#overtaking = new Overtaking(ledger);
  }

  /** Those that the host has not waited for. A poll expects the memory to change, and is left out. */
  usesOf(allocation: Allocation): Use[] {
    return this.#unawaited(allocation).filter(({ touch }) => !touch.polls);
  }

  /** What a launch touches is known only at its end; until then, any write of it may have been to a flag. */
  notePause(operation: Operation, wrote: boolean): void {
    const flight = this.#inFlight.get(operation) ?? { since: this.#ended, wrote: false };
    if (wrote && !flight.wrote) this.handshakes.toldHost(operation.point);
    flight.wrote ||= wrote;
    this.#inFlight.set(operation, flight);
  }

  noteAllocation(): void {
    this.#endedAtLastAllocation = this.#ended;
  }

  /** Reports at most one conflict for each allocation, a proven one if there is any. `isLate`: the host ran beside it. */
  record(operation: Operation, outcome: Outcome, isLate = false): void {
    const { footprints } = outcome;
    this.#overtaking.record(operation, outcome);
    const ending = { outcome, since: this.#inFlight.get(operation)?.since ?? this.#ended };
    if (this.#inFlight.delete(operation)) this.handshakes.didNotTellHost(operation.point);
    if (isLate) this.#noteLate(operation, footprints.filter(reachesHost));
    if (footprints.length === 0) return;
    const serial = this.#ended++;
    const atomics = footprints.filter((touch) => touch.access === "atomic").map((touch) => touch.allocation);
    const uses = footprints.map((touch) => {
      const listens = outcome.listens === true && (touch.polls === true || touch.access === "atomic");
      return { touch, operation, atomics, listens, serial };
    });
    for (const use of uses) this.#link(use, ending);
    let found: Map<Allocation, Conflict> | undefined;
    for (const use of uses) {
      const { allocation, polls } = use.touch;
      const known = found?.get(allocation);
      const earlier = this.#unawaited(allocation);
      const worst = polls || (known && !known.doubt) ? undefined : this.#worstConflict(earlier, use, ending);
      if (worst) found = (found ?? new Map()).set(allocation, worst);
      // An upload that nothing waits for is one cause, however much work follows it.
      const reported = worst?.first.touch.isStraggler && worst.doubt !== "span" ? worst.first : undefined;
      const kept = earlier.filter((other) => other !== reported && !isRepeat(other, use));
      if (kept.push(use) > MOST_USES) kept.shift();
      this.#uses.set(allocation, kept, operation.work.type === "kernel" || this.handshakes.hasLinks);
    }
    for (const each of found?.values() ?? []) this.#ledger.add(findingOf(each));
  }

  forget(allocation: Allocation): void {
    this.#uses.delete(allocation);
  }

  #unawaited(allocation: Allocation): Use[] {
    return this.#uses.get(allocation).filter((use) => !isAwaited(use.operation.point));
  }

  #noteLate({ point, work }: Operation, shared: readonly Touch[]): void {
    if (shared.length > 0) this.#ledger.excuse(ranBesideHost, work.site);
    if (shared.some(mayBeFlag)) this.handshakes.toldHost(point);
  }

  /** Joins each flag's writers to those that waited for it. */
  #link(use: Use, { since }: Ending): void {
    const { point } = use.operation;
    if (!use.listens && since === this.#ended - 1) return;
    for (const other of this.#unawaited(use.touch.allocation)) {
      const { point: theirs } = other.operation;
      if (precedes(theirs, point) || overlap(other.touch, use.touch) === "no") continue;
      if (use.listens && other.touch.access !== "read") this.handshakes.add(theirs, point);
      if (other.listens && other.serial >= since && use.touch.access !== "read") this.handshakes.add(point, theirs);
    }
    if (!use.listens) return;
    for (const [other, { wrote }] of this.#inFlight) if (wrote) this.handshakes.add(justBefore(other.point), point);
  }

  #worstConflict(earlier: readonly Use[], second: Use, ending: Ending): Conflict | undefined {
    let suspect: Conflict | undefined;
    let isExcused = false;
    for (const first of earlier) {
      if (first.touch.polls || precedes(first.operation.point, second.operation.point)) continue;
      const certainty = conflict(first.touch.access, second.touch.access) ? overlap(first.touch, second.touch) : "no";
      const order = certainty === "no" ? "ordered" : this.#orderByFlags(first, second, ending);
      // Kernels that share atomics may have built a lock from them.
      const mayLock = first.atomics.some((allocation) => second.atomics.includes(allocation));
      const mayBeFlushed = first.touch.isStraggler && first.serial < this.#endedAtLastAllocation;
      if (order === "none" && certainty === "yes" && !mayLock && !mayBeFlushed) return { first, second };
      if (order === "none" || order === "unfenced")
        suspect = { first, second, doubt: order === "unfenced" ? "flag" : mayBeFlushed ? "allocation" : "span" };
      isExcused ||= order === "trusted";
    }
    if (isExcused) this.#ledger.excuse(orderedByFlag, second.operation.work.site);
    return suspect;
  }

  /** Between two launches the GPU has followed each access; a longer chain of flags is taken on trust. */
  #orderByFlags(first: Use, second: Use, { outcome, since }: Ending): "ordered" | "trusted" | "unfenced" | "none" {
    const [a, b] = [first.operation.point, second.operation.point];
    const { handshakes } = this;
    if (outcome.partners?.includes(first.operation)) return "ordered";
    if (handshakes.areLinked(a, b)) {
      if (isStrong(first.touch) && isStrong(second.touch)) return "ordered";
      const wasFollowed = outcome.partners !== undefined && first.operation.work.type === "kernel";
      return wasFollowed && !handshakes.hostMayKnow(a) ? "unfenced" : "trusted";
    }
    return handshakes.mayOrder(a, b) || (first.serial >= since && handshakes.mayOrder(b, a)) ? "trusted" : "none";
  }
}

const ranBesideHost = text(
  "kernel or copy that ran beside the host, and was not checked against its accesses meanwhile",
  "与主机同时运行的核函数或复制，期间主机的访问未做检查",
);

const orderedByFlag = text(
  "use of another stream's memory that only a flag orders",
  "仅靠标志来保证顺序的跨流内存访问",
);
