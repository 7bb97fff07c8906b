import type { Finding, Location, Related, ThreadId } from "../../findings/finding.ts";
import type { RuleId } from "../../findings/rule-ids.ts";
import type { Text } from "../../findings/text.ts";
import type { Rows } from "../../machine/allocation.ts";
import type { AccessFacts, SiteFacts } from "../../machine/compiled.ts";
import type { AddressSpace, Backed } from "../../machine/memory.ts";
import { baseName } from "../../text/demangle.ts";
import { splitLines } from "../../text/lines.ts";
import type { Addendum, ArrayView, GpuOptions, Launch } from "../api.ts";
import type { DeviceHeap } from "../heap.ts";
import type { Incident, Place, Thread } from "../incidents.ts";
import { type Job, positionIn } from "../job.ts";
import type { PreparedKernel } from "../kernel-store.ts";
import { kernelName, parameterNames, parameterTypes, subscriptOf, variableName } from "../names.ts";
import { pointerAt } from "../roots.ts";
import { indexAt } from "./arrays.ts";
import * as say from "./words.ts";

export interface Circumstances {
  launch: Launch;
  job: Job;
  prepared: PreparedKernel;
  memory: AddressSpace;
  heap: DeviceHeap;
  options: GpuOptions;
  /** What the runtime knows of why the launch was abandoned. */
  more?: Addendum;
}

/** A piece of memory, in the user's terms. */
export interface Described {
  name: Text;
  /** The user's own name for it, or else a plain description. */
  label: string;
  size: number;
  dynamic?: boolean;
  /** The array that lies in it, with its address counted from the start of this memory. */
  array?: ArrayView;
  rows?: Rows;
  related: Related[];
}

const SCALAR_TYPE = /^(?:(?:un)?signed|long|short|int|char|bool|float|double|void|__half|__nv_bfloat16)\b/;
const COMPONENT_BYTES: Record<string, number> = {
  char: 1,
  short: 2,
  int: 4,
  float: 4,
  long: 8,
  longlong: 8,
  double: 8,
};
const VECTOR_TYPE = new RegExp(`^u?(${Object.keys(COMPONENT_BYTES).join("|")})([1-4])\\b`);

/** Puts the numbers of one launch into the user's names and lines. */
export class Scene {
  private name: string | undefined;

  constructor(readonly circumstances: Circumstances) {}

  get kernel(): string {
    this.name ??= kernelName(this.circumstances.prepared.kernel.symbol);
    return this.name;
  }

  site(index: number): SiteFacts {
    return this.circumstances.prepared.image.facts.sites[index];
  }

  access({ site }: Incident): AccessFacts {
    const { access } = this.site(site);
    if (!access) throw new Error(`site ${site} accesses no memory`);
    return access;
  }

  /** A kernel that is all library code is blamed on the line that launched it. */
  locate(site: number): Location | undefined {
    const { launch, prepared } = this.circumstances;
    return this.site(site).location ?? prepared.kernel.location() ?? launch.location();
  }

  thread({ block, thread }: Thread): ThreadId {
    const { job } = this.circumstances;
    return { block: positionIn(block, job.grid), thread: positionIn(thread, job.block) };
  }

  threadName(thread: Thread): Text {
    return say.threadName(this.thread(thread), this.circumstances.job);
  }

  /** The size of the elements that an access indexes, where the declared type of its pointer confirms it. */
  elementBytes(incident: Incident): number | undefined {
    const access = this.access(incident);
    const array = this.argumentOf(access)?.array;
    if (array) return array.itemBytes;
    const declared = parameterTypes(this.circumstances.prepared.kernel.symbol)[this.parameterOf(access)];
    if (declared === undefined || SCALAR_TYPE.test(declared)) return access.elementBytes;
    const [, component, count] = VECTOR_TYPE.exec(declared) ?? [];
    if (!count) return undefined;
    const isCast = access.elementBytes < COMPONENT_BYTES[component];
    return isCast ? access.elementBytes : COMPONENT_BYTES[component] * Number(count);
  }

  /** "element 3 of `a`", or a byte where the elements are structs. */
  partOf(incident: Incident, { name, label, size, array }: Described, offset: number): Text {
    if (array?.shape.length && name.en !== label)
      return say.namedMemory(`${label}[${indexAt(array, offset).join(", ")}]`);
    const bytes = this.elementBytes(incident);
    if (bytes === undefined) return say.byteOf(name, offset);
    return size > bytes || size === 0 ? say.elementOf(name, Math.floor(offset / bytes)) : name;
  }

  /** The fields that every finding about an incident has. */
  about({ blamed, count }: Incident): { location?: Location; count: number } {
    return { location: this.subscriptAt(blamed) ?? this.locate(blamed), count };
  }

  /** The name of a parameter, by its position. */
  parameterName(position: number): string | undefined {
    const { parameters, symbol } = this.circumstances.prepared.kernel;
    const source = this.source();
    const names = source ? parameterNames(source.text, source.line, baseName(symbol)) : [];
    return names.length === parameters.length ? names[position] : undefined;
  }

  callers({ blamed }: Incident): Related[] {
    return this.site(blamed).callers.flatMap((location) => relate(say.calledFromHere, location));
  }

  launchSite(): Related[] {
    return relate(say.launchedHere, this.circumstances.launch.location());
  }

  who({ first, threads }: Incident): Text {
    return say.firstOfThreads(this.threadName(first), threads);
  }

  describe(place: Place): Described {
    if (place.space === "shared") return this.shared(place.variable);
    const allocation = place.space === "global" ? this.circumstances.memory.withRegion(place.region) : undefined;
    if (allocation) return this.allocation(allocation);
    const name = place.space === "local" ? say.localArray : say.globalMemory;
    return { name, label: name.en, size: 0, related: [] };
  }

  allocation({ origin, address, size, kind, rows }: Backed): Described {
    const passed = this.arrays().find(({ array }) => array.address >= address && array.address < address + size);
    const label = passed?.name ?? origin.name?.();
    const name = label ? say.namedMemory(label) : say.memoryFrom(origin.call, size);
    const declaration =
      origin.call.startsWith("__") && label
        ? this.declarationOf(label, kind === "constant" ? "constant" : "device|managed")
        : [];
    return {
      name,
      label: label ?? name.en,
      array: passed && { ...passed.array, address: passed.array.address - address },
      size,
      rows,
      related: [...relate(say.allocatedHere(size), origin.location()), ...declaration],
    };
  }

  shared(variable: number): Described {
    const { prepared, job } = this.circumstances;
    const declared = prepared.image.facts.shared[variable];
    if (!declared) return { name: say.sharedMemory, label: say.sharedMemory.en, size: 0, related: [] };
    const label = variableName(declared.name);
    const dynamic = declared.bytes === undefined;
    const related = [
      ...this.declarationOf(label, "shared"),
      ...(dynamic ? relate(say.allocatedHere(job.dynamicSharedBytes), this.circumstances.launch.location()) : []),
    ];
    return { name: say.namedMemory(label), label, size: declared.bytes ?? job.dynamicSharedBytes, dynamic, related };
  }

  /** The kernel's own file and the line at which it starts. */
  source(): { file: string; text: string; line: number } | undefined {
    const location = this.circumstances.prepared.kernel.location();
    const text = location && this.circumstances.options.readSource?.(location.file);
    return location && text ? { ...location, text } : undefined;
  }

  /** The arrays that a Python library says it passed. */
  private arrays(): { name: string | undefined; array: ArrayView }[] {
    return (this.circumstances.launch.arguments ?? []).flatMap(({ name, array }, position) =>
      array ? { name: (name ?? this.parameterName(position)) || undefined, array } : [],
    );
  }

  private argumentOf(access: AccessFacts): { name: string | undefined; array: ArrayView } | undefined {
    const { launch, prepared } = this.circumstances;
    const parameter = prepared.kernel.parameters[this.parameterOf(access)];
    if (parameter?.size !== 8) return undefined;
    return this.arrays().find(({ array }) => array.address === pointerAt(launch.parameters, parameter.offset));
  }

  private parameterOf({ roots }: AccessFacts): number {
    return this.circumstances.prepared.kernel.parameters.findIndex(
      ({ offset }) => `${roots}` === `parameter ${offset}`,
    );
  }

  /** nvcc gives the column of a whole statement. This finds the subscript in it, where only one can be meant. */
  private subscriptAt(site: number): Location | undefined {
    const { access, location } = this.site(site);
    if (!access || !location) return undefined;
    const [, shared] = /^shared (\d+)$/.exec(`${access.roots}`) ?? [];
    const name = shared
      ? this.shared(Number(shared)).label
      : (this.argumentOf(access)?.name ?? this.parameterName(this.parameterOf(access)));
    return this.subscriptOf(site, name, access.kind === "store");
  }

  subscriptOf(site: number, name: string | undefined, isStore: boolean): Location | undefined {
    const { location } = this.site(site);
    const line = location && splitLines(this.circumstances.options.readSource?.(location.file))[location.line - 1];
    const span = name && line ? subscriptOf(line, name, isStore) : undefined;
    return location && span ? { ...location, ...span, endLine: location.line } : undefined;
  }

  /** PTX has no lines for variables, so this looks in the kernel's file: in the kernel, or else the last before it. */
  private declarationOf(name: string, qualifiers: string): Related[] {
    const source = this.source();
    if (!source || !/^\w+$/.test(name)) return [];
    const declares = new RegExp(`(?<=__(?:${qualifiers})__[^=;(]*)\\b${name}\\b(?=\\s*[[;,=])`);
    const found = splitLines(source.text).flatMap((text, index) => {
      const column = text.search(declares) + 1;
      return column > 0 ? { file: source.file, line: index + 1, column } : [];
    });
    return relate(say.declaredHere, found.find(({ line }) => line >= source.line) ?? found.at(-1));
  }
}

export const relate = (message: Text, location: Location | undefined): Related[] =>
  location ? [{ message, location }] : [];

/** Points to where a suspect value was used, unless that is the line where it arose. */
export const useOf = (scene: Scene, { blamed }: Incident, use: number): Related[] =>
  scene.locate(use)?.line === scene.locate(blamed)?.line ? [] : relate(say.usedHere, scene.locate(use));

export function error(
  scene: Scene,
  incident: Incident,
  rule: RuleId,
  message: Text,
  fix: Text,
  more: Partial<Finding> = {},
): Finding {
  const related = [...(more.related ?? []), ...scene.callers(incident)];
  return { rule, severity: "error", message, fixes: [{ message: fix }], ...scene.about(incident), ...more, related };
}
