import { stopYoungHeapGrowing } from "../cache/v8-flags.ts";
import type { LineRuns } from "../findings/coverage.ts";
import type { Finding } from "../findings/finding.ts";
import type { Unchecked } from "../findings/report.ts";
import type { Text } from "../findings/text.ts";
import { Arena } from "../machine/arena.ts";
import { AddressSpace, type Backed } from "../machine/memory.ts";
import { shortName } from "../text/demangle.ts";
import type { Gpu, GpuOptions, Kernel, Launch, LaunchResult, Program, RunningLaunch } from "./api.ts";
import { type Inspector, withServices } from "./checker.ts";
import { FindingLog } from "./describe/finding-log.ts";
import { NURSERIES } from "./device-runtime.ts";
import type { Drill } from "./drill.ts";
import { Executor } from "./executor.ts";
import { Family, type Member, Nursery } from "./family.ts";
import { HeadStart } from "./head-start.ts";
import { DeviceHeap } from "./heap.ts";
import { inspectorsOf } from "./inspections.ts";
import type { Machine } from "./job.ts";
import { KernelStore, type PreparedKernel } from "./kernel-store.ts";
import { Kin } from "./kinship.ts";
import { LoadedProgram, type ProgramKernel } from "./program.ts";
import { runAlone } from "./run-alone.ts";
import { LaunchInFlight, type Plant } from "./running-launch.ts";
import { TextureTable } from "./textures/table.ts";
import { ThreadNumbers } from "./thread-numbers.ts";
import { Trimmer } from "./trim.ts";
import { createWasmMemory, enableWasmFeatures } from "./wasm-host.ts";
import { Workspaces } from "./workspace.ts";

const outsideFocus = (kernel: string): Text => ({
  en: `launch of \`${kernel}\` with bounds checks alone: \`--kernel\` leaves it out`,
  zh: `\`${kernel}\` 的启动只做了越界检查：\`--kernel\` 未选中它`,
});

export const createGpu = (options: GpuOptions): Gpu => new VirtualGpu(options);

class VirtualGpu implements Gpu {
  readonly memory: AddressSpace;
  readonly textures = new TextureTable();
  private readonly arena: Arena;
  private readonly plant: Plant;
  private readonly store: KernelStore;
  private readonly inspectors: Inspector[];
  private readonly parameterBuffers: Backed[] = [];
  private readonly programs: LoadedProgram[] = [];
  private readonly uncheckedLaunches = new Map<Kernel, number>();
  private launches = 0;
  private drill: Drill | undefined;

  constructor(private readonly options: GpuOptions) {
    const { checkers, device, headStart = new HeadStart(1) } = options;
    enableWasmFeatures();
    stopYoungHeapGrowing();
    headStart.crew.release();
    this.arena = Arena.create(createWasmMemory(), options.debug !== undefined);
    const { arena, textures } = this;
    const plugins = withServices(checkers);
    const memory = new AddressSpace(arena, (size) => headStart.noteAllocation(size));
    const store = new KernelStore(plugins, memory, options);
    const named = inspectorsOf(plugins, { arena, memory, store });
    const inspectors = named.map(({ inspector }) => inspector);
    memory.shadows.push(...inspectors.flatMap(({ shadow }) => shadow ?? []));
    const machine: Machine = {
      slots: memory.slots,
      nowhere: memory.nowhere,
      graveyard: memory.graveyard,
      multiprocessors: device.multiprocessors,
      lockstep: device.sm < 70,
      checkers: checkers.map(({ name }) => name),
    };
    const heap = new DeviceHeap(memory);
    this.memory = memory;
    this.store = store;
    this.inspectors = inspectors;
    this.plant = {
      options,
      arena,
      memory,
      heap,
      executor: new Executor(arena, machine, 0, plugins, textures, heap),
      textures,
      headStart,
      crew: headStart.crew,
      workspaces: new Workspaces(memory),
      trimmer: new Trimmer(),
      threadNumbers: new ThreadNumbers(() => {
        for (const inspector of inspectors) inspector.forgetThreads?.();
      }),
      log: new FindingLog(plugins),
      inspectors: named,
    };
    headStart.crew.attach({ arena: arena.handle, machine });
  }

  async anticipate(): Promise<void> {
    const { headStart, crew, executor } = this.plant;
    for (const { key, shape, forecast } of headStart.kernels) {
      const image = await this.store.expect(key, forecast);
      if (!image) continue;
      executor.instanceOf(image).rehearse(shape);
      crew.rehearse(image, shape);
    }
    if (headStart.kernels.length === 0) return;
    const { Drill } = await import("./drill.ts");
    this.drill = new Drill(this.plant, withServices(this.options.checkers), () => ++this.launches);
    void this.drill.hold();
  }

  get expected(): string[] {
    return this.plant.headStart.kernels.map(({ symbol }) => symbol);
  }

  load(modules: readonly string[]): Program {
    const program = new LoadedProgram(modules, this.memory, this.options.isUserFile);
    this.programs.push(program);
    return program;
  }

  start(launch: Launch): RunningLaunch | Promise<RunningLaunch> {
    const round = this.drill?.callOff();
    this.drill = undefined;
    if (round) return round.then(() => this.start(launch));
    const member = this.begin(launch);
    return member instanceof Promise
      ? member.then((each) => this.withFamily(launch, each))
      : this.withFamily(launch, member);
  }

  launch(launch: Launch): LaunchResult | Promise<LaunchResult> {
    const running = this.start(launch);
    return running instanceof Promise ? running.then(runAlone) : runAlone(running);
  }

  findings(): Finding[] {
    return [...this.plant.log.findings(), ...this.inspectors.flatMap((inspector) => inspector.findings?.() ?? [])];
  }

  findingsOf(test: string | undefined): Finding[] {
    return this.plant.log.findingsOf(test);
  }

  userKernels(): Kernel[] {
    return this.programs.flatMap((program) => program.allKernels()).filter((kernel) => kernel.location());
  }

  lineRuns(): LineRuns[] {
    return this.inspectors.flatMap((inspector) => inspector.lineRuns?.() ?? []);
  }

  unchecked(): Unchecked[] {
    const passedOver = [...this.uncheckedLaunches].map(([kernel, count]) => ({
      what: outsideFocus(shortName(kernel.symbol)),
      count,
      location: kernel.location(),
    }));
    return [...passedOver, ...this.inspectors.flatMap((inspector) => inspector.unchecked?.() ?? [])];
  }

  counters(kernel: Kernel): ReturnType<Gpu["counters"]> {
    return this.inspectors.find(({ counters }) => counters)?.counters?.(kernel);
  }

  private begin(launch: Launch): Member | Promise<Member> {
    const memberFor = (prepared: PreparedKernel): Member => {
      const { uncheckedLaunches } = this;
      if (!prepared.checked) uncheckedLaunches.set(launch.kernel, (uncheckedLaunches.get(launch.kernel) ?? 0) + 1);
      const kin = prepared.spawns ? (launch.kin ?? new Kin(() => launch.location())) : undefined;
      const running = new LaunchInFlight(this.plant, kin ? { ...launch, kin } : launch, prepared, ++this.launches);
      const nursery = kin && new Nursery(this.memory, launch, kin, this.parameterBuffers, this.tellOfMove);
      if (nursery) NURSERIES.set(running.job, nursery);
      return { running, nursery };
    };
    const prepared = this.store.get(launch.kernel as ProgramKernel, launch.block);
    return prepared instanceof Promise ? prepared.then(memberFor) : memberFor(prepared);
  }

  private readonly tellOfMove: Nursery["tell"] = (kin, moved) => {
    for (const inspector of this.inspectors) inspector.moved?.(kin, moved);
  };

  private withFamily(launch: Launch, member: Member): RunningLaunch {
    return member.nursery
      ? new Family(launch, member, (child) => this.begin(child), this.options.timeoutSeconds)
      : member.running;
  }

  work(): ReturnType<Gpu["work"]> {
    return this.inspectors.find(({ work }) => work)?.work;
  }

  async close(): Promise<void> {
    this.plant.headStart.remember();
    await this.drill?.callOff();
    await Promise.all([this.plant.crew.stop(), this.memory.stock.close()]);
    this.arena.destroy();
  }
}
