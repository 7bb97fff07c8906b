import { isAwaited, type Point, precedes } from "./timeline.ts";

/** Bounds the checker's memory: beyond this many, the oldest are forgotten. */
const MOST_KEPT = 256;

/** The work at `to` waited for a flag that the work at `from` set. */
interface Link {
  from: Point;
  to: Point;
}

/** The order that a program makes through flags in memory, beside that of its streams. */
export class Handshakes {
  #links: Link[] = [];
  /** Work that may have set a flag for the host, at a time when the host's reads were not watched. */
  readonly #toHost = new Set<Point>();

  get hasLinks(): boolean {
    return this.#links.length > 0;
  }

  add(from: Point, to: Point): void {
    const isImplied = (link: Link): boolean => link.to === to && precedes(link.from, from);
    const kept = this.#links.filter((link) => !isAwaited(link.from) && !isImplied(link));
    this.#links = [...kept.slice(1 - MOST_KEPT), { from, to }];
  }

  toldHost(point: Point): void {
    for (const known of this.#toHost) if (isAwaited(known)) this.#toHost.delete(known);
    this.#toHost.add(point);
    const [oldest] = this.#toHost;
    if (this.#toHost.size > MOST_KEPT) this.#toHost.delete(oldest);
  }

  didNotTellHost(point: Point): void {
    this.#toHost.delete(point);
  }

  /** Whether one of the two waited for a flag that the other set itself. */
  areLinked(a: Point, b: Point): boolean {
    return this.#links.some(({ from, to }) => (from === a && to === b) || (from === b && to === a));
  }

  /** Whether a chain of flags, perhaps through the host, leads from one point to the other. */
  mayOrder(earlier: Point, later: Point): boolean {
    return this.#reachedFrom(earlier).some((point) => precedes(point, later)) || this.hostMayKnow(earlier);
  }

  /** Whether a flag may have told the host that the point was reached. */
  hostMayKnow(point: Point): boolean {
    if (this.#toHost.size === 0 && this.#links.length === 0) return false;
    const later = this.#reachedFrom(point);
    const hasTold = (each: Point): boolean => [...this.#toHost].some((told) => precedes(each, told));
    return later.some(isAwaited) || [point, ...later].some(hasTold);
  }

  #reachedFrom(start: Point): Point[] {
    const points = new Set([start]);
    for (const point of points) for (const { from, to } of this.#links) if (precedes(point, from)) points.add(to);
    points.delete(start);
    return [...points];
  }
}
