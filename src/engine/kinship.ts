/** How streams and events order the work that kernels queue. */
import type { Location } from "../findings/finding.ts";

/** A grid, a copy or a fill in the family of one launch from the host. */
export class Kin {
  readonly depth: number;
  readonly root: Kin;
  readonly position: number;
  readonly follows: Reached;
  /** A far ancestor, by which a long chain of tail launches is climbed in few steps. */
  private readonly leap: Kin;
  private alone: boolean | undefined;
  private madeStreams: DeviceStreams | undefined;

  constructor(
    readonly location: () => Location | undefined,
    readonly parent?: Kin,
    /** Absent for a tail launch. */
    readonly stream?: DeviceStream,
  ) {
    this.depth = parent ? parent.depth + 1 : 0;
    this.root = parent?.root ?? this;
    this.leap = parent ?? this;
    if (parent && parent.depth + parent.leap.leap.depth === 2 * parent.leap.depth) this.leap = parent.leap.leap;
    this.follows = stream?.reached ?? START;
    this.position = (this.follows.last?.position ?? 0) + 1;
    if (stream) stream.reached = { ...this.follows, last: this };
  }

  get streams(): DeviceStreams {
    this.madeStreams ??= new DeviceStreams();
    return this.madeStreams;
  }

  /** The siblings that it comes directly after. */
  get predecessors(): Kin[] {
    const { last, awaited } = this.follows;
    return [...(last ? [last] : []), ...awaited.values()];
  }

  /** Whether nothing but its ancestors and descendants can run beside it. */
  get isAlone(): boolean {
    this.alone ??= !this.parent || ((!this.stream || this.parent.streams.isSingleFile) && this.parent.isAlone);
    return this.alone;
  }

  /** Itself or its ancestor. */
  at(depth: number): Kin {
    let kin: Kin = this;
    while (kin.depth > depth && kin.parent) kin = kin.leap.depth >= depth ? kin.leap : kin.parent;
    return kin;
  }

  /** Whether streams put it after all of something that has run before it. Only a tail launch follows all of its parent. */
  comesAfter(earlier: Kin): boolean {
    if (this.depth > earlier.depth && this.at(earlier.depth) === earlier) return !this.at(earlier.depth + 1).stream;
    let [own, other] = [this.at(earlier.depth), earlier.at(this.depth)];
    while (own.parent && other.parent && own.parent !== other.parent) [own, other] = [own.parent, other.parent];
    if (!own.stream || own.stream === other.stream) return true;
    return (own.follows.awaited.get(other.stream)?.position ?? 0) >= other.position;
  }
}

/** The last work of a stream, and of each other one that it has waited for. */
interface Reached {
  last?: Kin;
  awaited: ReadonlyMap<DeviceStream | undefined, Kin>;
}

const START: Reached = { awaited: new Map() };

export class DeviceStream {
  reached = START;

  await({ last, awaited }: Reached): void {
    const joined = new Map(this.reached.awaited);
    for (const kin of [...awaited.values(), ...(last ? [last] : [])])
      if (kin.position > (joined.get(kin.stream)?.position ?? 0)) joined.set(kin.stream, kin);
    this.reached = { ...this.reached, awaited: joined };
  }
}

const HANDLES = { perThread: 2, tail: 3, fireAndForget: 4, firstMade: 0x1000 } as const;

/** The streams and events of one grid. */
export class DeviceStreams {
  private readonly streams = new Map<string, DeviceStream>();
  private readonly events = new Map<number, Reached>();
  private made = 0;
  private used = 0;

  /** Whether no two of the grid's children can run side by side. */
  get isSingleFile(): boolean {
    return this.used <= 1;
  }

  newHandle(): number {
    return HANDLES.firstMade + 8 * this.made++;
  }

  /** Each block has a default stream of its own. Undefined for that of tail launches. */
  named(
    handle: number,
    { block, thread }: { block: number; thread: number },
    isPerThread: boolean,
  ): DeviceStream | undefined {
    if (handle === HANDLES.tail) return undefined;
    const implicit =
      handle === HANDLES.perThread || (handle === 0 && isPerThread) ? `thread ${block} ${thread}` : `block ${block}`;
    const key = handle >= HANDLES.firstMade ? `${handle}` : implicit;
    const known = handle === HANDLES.fireAndForget ? undefined : this.streams.get(key);
    if (known) return known;
    const stream = new DeviceStream();
    this.used++;
    if (handle !== HANDLES.fireAndForget) this.streams.set(key, stream);
    return stream;
  }

  record(event: number, stream: DeviceStream): void {
    this.events.set(event, stream.reached);
  }

  await(event: number, stream: DeviceStream): void {
    stream.await(this.events.get(event) ?? START);
  }
}
