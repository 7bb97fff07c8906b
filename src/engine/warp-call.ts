import { LANES, Region, Strand, Warp } from "../machine/abi.ts";
import type { SiteFacts } from "../machine/compiled.ts";
import { firstLane, lanesIn } from "../machine/lanes.ts";
import { callDeviceRuntime } from "./device-runtime.ts";
import type { Execution } from "./execution.ts";
import { decodeAddress, type Resolved, resolveAddress } from "./faults.ts";
import { positionIn } from "./job.ts";
import { DEATHS, type Refusal } from "./refusals.ts";
import { MOST_ASSERTION_MESSAGES } from "./results.ts";
import { serviceFor } from "./services/index.ts";
import type { Service, WarpCall } from "./services.ts";
import type { TextureTable } from "./textures/table.ts";

/** The memory behind `malloc` in device code. Kernels that use it run on the main thread. */
export interface Heap {
  /** 0 when it is full. */
  allocate(bytes: number, site: SiteFacts): number;
  free(address: number, site: SiteFacts): "freed" | "twice" | "foreign";
}

const LONGEST_STRING = 4096;

/** One warp's call of a service. */
export class ServiceCall implements WarpCall {
  readonly inputs: Uint32Array;
  readonly outputs: Uint32Array;

  constructor(
    readonly run: Execution,
    readonly site: number,
    readonly mask: number,
    readonly textures: TextureTable,
  ) {
    const { inputs = 0, outputs = 0 } = run.kernel.facts.sites[site].service ?? {};
    this.inputs = run.arena.words(run.strand + Strand.staging.offset, inputs * LANES);
    this.outputs = run.arena.words(run.strand + Strand.results.offset, outputs * LANES);
  }

  get alive(): number {
    return this.run.arena.get(this.run.warp, Warp.alive);
  }

  bytes(lane: number, address: bigint, length: number, write = false): Uint8Array | undefined {
    const { arena, watch } = this.run;
    const { region, offset, size, start } = this.locate(lane, address);
    if (offset < 0 || offset >= size) return undefined;
    const available = Math.min(length, size - offset, 2 ** 30);
    if (write) watch.wrote?.(this.run, region, start + offset, available);
    return arena.bytes(arena.get(region, Region.data) + start + offset, available);
  }

  use(lane: number, address: bigint, length: number): void {
    const { run, site } = this;
    const { region, offset, start } = resolveAddress(run, decodeAddress(address, run.kernel.facts.shared), lane);
    run.watch.read?.(run, site, lane, region, start + offset, length);
  }

  badString(lane: number, address: bigint, unterminated: boolean): void {
    const { run, site } = this;
    if (run.block.doomed) return;
    const { region } = resolveAddress(run, decodeAddress(address, run.kernel.facts.shared), lane);
    run.record("bad-string", { site, thread: run.threadAt(lane), variety: region }, () => ({ address, unterminated }));
    if (region === run.machine.nowhere) run.kill("illegal-address");
  }

  locate(lane: number, address: bigint): Resolved {
    return resolveAddress(this.run, decodeAddress(address, this.run.kernel.facts.shared), lane);
  }

  refuse(lane: number, refusal: Refusal): void {
    const { run, site } = this;
    if (run.block.doomed) return;
    run.record("refusal", { site, thread: run.threadAt(lane), variety: refusal.why }, () => ({ refusal }));
    const death = DEATHS[refusal.why];
    if (death) run.kill(death);
  }

  print(bytes: Uint8Array): void {
    if (!this.run.block.doomed) this.run.print("output", bytes);
  }

  outOfRange(lane: number, what: "texture" | "surface", coordinates: number[], extent: number[], fatal: boolean): void {
    const { run, site } = this;
    run.record("out-of-range", { site, thread: run.threadAt(lane) }, () => ({
      what,
      coordinates: [...coordinates],
      extent: [...extent],
    }));
    if (fatal) run.kill("illegal-address");
  }

  invalidHandle(lane: number, what: "texture" | "surface"): void {
    this.run.record("invalid-handle", { site: this.site, thread: this.run.threadAt(lane) }, () => ({ what }));
  }

  pointer(plane: number, lane: number): bigint {
    return BigInt(this.inputs[plane * LANES + lane]) | (BigInt(this.inputs[(plane + 1) * LANES + lane]) << 32n);
  }

  string(plane: number, lane: number): string {
    const bytes = this.bytes(lane, this.pointer(plane, lane), LONGEST_STRING) ?? new Uint8Array();
    return new TextDecoder().decode(bytes.slice(0, bytes.includes(0) ? bytes.indexOf(0) : undefined));
  }
}

type BuiltIn = (call: ServiceCall, lane: number, heap: Heap | undefined) => void;

const BUILT_IN: Record<string, BuiltIn | undefined> = {
  runtime: callDeviceRuntime,

  index(call, lane) {
    const { run, site } = call;
    const [index, extent] = [0, 2].map((plane) => Number(BigInt.asIntN(64, call.pointer(plane, lane))));
    if (!run.block.doomed) run.record("index", { site, thread: run.threadAt(lane) }, () => ({ index, extent }));
  },

  condition(call, lane) {
    const value = Uint32Array.of(call.inputs[2 * LANES + lane]);
    const word = call.bytes(lane, call.pointer(0, lane), value.byteLength, true);
    if (word?.length === value.byteLength) word.set(new Uint8Array(value.buffer));
    else call.run.kill("illegal-address");
  },

  malloc(call, lane, heap) {
    const address =
      heap?.allocate(Number(call.pointer(0, lane)), call.run.kernel.facts.sites[call.run.blame(call.site)]) ?? 0;
    call.outputs[lane] = address;
    call.outputs[LANES + lane] = Math.floor(address / 2 ** 32);
  },

  free(call, lane, heap) {
    const { run, site } = call;
    const address = Number(call.pointer(0, lane));
    const outcome = address === 0 ? "freed" : heap?.free(address, run.kernel.facts.sites[run.blame(site)]);
    if (outcome === "freed" || run.block.doomed) return;
    run.record("bad-free", { site, thread: run.threadAt(lane) }, () => ({ address, twice: outcome === "twice" }));
  },
};

function failAssertion(call: ServiceCall): void {
  const { run, site } = call;
  if (run.block.doomed && run.death?.cause !== "assert") return;
  const lineOf = (lane: number): number => call.inputs[4 * LANES + lane];
  const printed = run.own(AssertionMessages);
  for (let rest = call.mask; rest !== 0; ) {
    const first = firstLane(rest);
    const [line, alike] = [lineOf(first), [...lanesIn(rest)].filter((lane) => lineOf(lane) === lineOf(first))];
    const lanes = alike.reduce((mask, lane) => mask | (1 << lane), 0);
    const [condition, file, fn] = [0, 2, 5].map((plane) => call.string(plane, first));
    for (const lane of alike.slice(0, MOST_ASSERTION_MESSAGES - printed.count)) {
      const { block, thread } = run.threadAt(lane);
      const where = `block: [${positionIn(block, run.job.grid)}], thread: [${positionIn(thread, run.job.block)}]`;
      run.print("errors", Buffer.from(`${file}:${line}: ${fn}: ${where} Assertion \`${condition}\` failed.\n`));
      printed.count++;
    }
    run.record("assert", { site, thread: run.threadAt(first), lanes, variety: line }, () => ({
      condition,
      file,
      line,
    }));
    rest &= ~lanes;
  }
  run.kill("assert");
}

class AssertionMessages {
  count = 0;
}

export function resolveService(modifiers: string[]): (call: ServiceCall, heap: Heap | undefined) => void {
  if (modifiers[0] === "assert") return failAssertion;
  const builtIn = BUILT_IN[modifiers[0]];
  const service: Service | undefined = builtIn ? undefined : serviceFor(modifiers);
  return (call, heap) => {
    if (builtIn) for (const lane of lanesIn(call.mask)) builtIn(call, lane, heap);
    else service?.(call);
  };
}
