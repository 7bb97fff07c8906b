/**
 * A launch and all that it launches. A parent cannot wait for its children, so they run when it has ended, each with
 * its own descendants before the next, and tail launches last.
 */
import { setImmediate } from "node:timers/promises";
import type { AddressSpace, Backed } from "../machine/memory.ts";
import type { Addendum, ChildLaunch, Launch, LaunchResult, Progress, RunningLaunch } from "./api.ts";
import type { Kin } from "./kinship.ts";
import { Stopwatch } from "./stopwatch.ts";

const PARAMETER_BUFFER_BYTES = 4096;
const LAUNCHES_BETWEEN_TURNS = 256;

/** A child, or a copy or fill. */
export type Spawned = (ChildLaunch & Pick<Launch, "residentBlocks" | "kin">) | (() => void);

/** The bytes that a kernel's copy or fill reads or writes. */
export interface Moved {
  kind: "load" | "store";
  allocation: Backed;
  offset: number;
  length: number;
}

/** What the device runtime needs of the launch that calls it. */
export class Nursery {
  readonly children: Spawned[] = [];
  readonly tail: Spawned[] = [];

  constructor(
    readonly memory: AddressSpace,
    readonly parent: Launch,
    readonly kin: Kin,
    private readonly buffers: Backed[],
    readonly tell: (kin: Kin, moved: Moved[]) => void,
  ) {}

  takeBuffer(): Backed {
    return this.buffers.pop() ?? this.memory.reserve(PARAMETER_BUFFER_BYTES);
  }

  giveBuffer(buffer: Backed): void {
    this.buffers.push(buffer);
  }
}

export interface Member {
  running: RunningLaunch;
  nursery: Nursery | undefined;
}

export class Family implements RunningLaunch {
  /** The next is last. */
  private readonly waiting: Spawned[] = [];
  private readonly results: LaunchResult[] = [];
  private readonly stopwatch = new Stopwatch();

  constructor(
    private readonly root: Launch,
    private current: Member,
    private readonly start: (launch: Launch) => Member | Promise<Member>,
    private readonly timeoutSeconds: number,
  ) {}

  async advance(): Promise<Progress> {
    this.stopwatch.resume();
    for (;;) {
      const progress = await this.current.running.advance();
      if (progress.state !== "finished") return progress;
      const { children = [], tail = [] } = this.current.nursery ?? {};
      for (const spawned of [...children, ...tail].reverse()) this.waiting.push(spawned);
      const next = progress.result.death ? undefined : this.nextLaunch();
      if (!next) return { state: "finished", result: this.joinedWith(progress.result) };
      if (this.results.push(progress.result) % LAUNCHES_BETWEEN_TURNS === 0) await setImmediate();
      this.current = await this.start({
        ...this.root,
        cluster: undefined,
        cooperative: false,
        follows: undefined,
        pooledRegisters: undefined,
        ...next,
      });
      this.stopwatch.lap();
      if (this.timeoutSeconds > 0 && this.stopwatch.milliseconds > this.timeoutSeconds * 1000)
        return { state: "finished", result: this.abandon("hang") };
    }
  }

  abandon(cause: "deadlock" | "hang" | "interrupted", more?: Addendum): LaunchResult {
    return this.joinedWith(this.current.running.abandon(cause, more));
  }

  private nextLaunch(): Exclude<Spawned, () => void> | undefined {
    for (let next = this.waiting.pop(); next; next = this.waiting.pop()) {
      if (typeof next !== "function") return next;
      next();
    }
    return undefined;
  }

  private joinedWith(last: LaunchResult): LaunchResult {
    const all = [...this.results, last];
    const output = all.flatMap((result) => result.output ?? []);
    return {
      death: last.death,
      errorOutput: last.errorOutput,
      output: output.length > 0 ? Buffer.concat(output) : undefined,
      footprints: joinFootprints(all),
    };
  }
}

/** One for each allocation and kind of access, as a single launch has. */
function joinFootprints(results: LaunchResult[]): LaunchResult["footprints"] {
  const joined = new Map<string, LaunchResult["footprints"][number]>();
  for (const each of results.flatMap(({ footprints }) => footprints)) {
    const key = `${each.allocation.address} ${each.access} ${each.polls} ${each.signals}`;
    const known = joined.get(key) ?? { ...each, bytes: 0 };
    joined.set(key, {
      ...known,
      start: Math.min(known.start, each.start),
      end: Math.max(known.end, each.end),
      bytes: known.bytes + each.bytes,
    });
  }
  return [...joined.values()];
}
