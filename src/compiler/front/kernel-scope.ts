import type { Location } from "../../findings/finding.ts";
import { SHARED_ADDRESS, sharedAddressOf } from "../../machine/abi.ts";
import type { SharedVariable, SiteFacts } from "../../machine/compiled.ts";
import type { PtxModule, SourcePosition, Variable } from "../../ptx/module.ts";
import { alignUp } from "../../wasm/struct.ts";
import type { LinkedFunction, LinkedModules, LinkedVariable } from "../linked.ts";

const SWIZZLE_BYTES = 1024;
const BANKS_BYTES = 128;

/** Thrown for what drywarp cannot run. The instruction becomes a stop, which matters only if it is reached. */
export class Unsupported extends Error {}

export function layOutParameters(parameters: Variable[]): { offset: number; size: number }[] {
  let end = 0;
  return parameters.map(({ bytes, align }) => {
    const offset = alignUp(end, Math.max(1, align));
    end = offset + bytes;
    return { offset, size: bytes };
  });
}

export const isDynamicShared = ({ linkage, bytes }: Variable): boolean => linkage === "extern" && bytes === 0;

/** The user's lines at a position, innermost first. */
export function userLocations(
  module: PtxModule,
  position: SourcePosition | undefined,
  isUserFile: (path: string) => boolean,
): Location[] {
  const locations: Location[] = [];
  for (let at = position; at; at = at.inlinedAt) {
    const file = module.files.get(at.file);
    if (file && at.line > 0 && isUserFile(file))
      locations.push({ file, line: at.line, column: at.column || undefined });
  }
  return locations;
}

/** What the functions of one kernel share while they are translated. */
export class KernelScope {
  reachesPeers = false;
  releasesNext = false;
  readonly sites: SiteFacts[] = [];
  readonly symbols: number[] = [];
  readonly shared: SharedVariable[] = [];
  private readonly sharedNumbers = new Map<Variable | string, number>();
  private readonly userFiles = new Map<string, boolean>();
  private lowestDescribed: number = SHARED_ADDRESS.described;
  private addressTaken: LinkedFunction[] | undefined;

  constructor(
    readonly program: LinkedModules,
    private readonly isUserFile: (path: string) => boolean,
    readonly hasService: (modifiers: string[]) => boolean,
  ) {}

  locations(module: PtxModule, position: SourcePosition | undefined): Location[] {
    return userLocations(module, position, (path) => {
      if (!this.userFiles.has(path)) this.userFiles.set(path, this.isUserFile(path));
      return this.userFiles.get(path) === true;
    });
  }

  addSite(module: PtxModule, position: SourcePosition | undefined, facts: Omit<SiteFacts, "callers">): number {
    const [location, ...callers] = this.locations(module, position);
    const inLibrary = position && this.locations(module, { ...position, inlinedAt: undefined }).length === 0;
    return this.sites.push({ ...facts, location, callers, inLibrary }) - 1;
  }

  /** A loop is blamed on its closing branch, or else on the first of the user's lines in it. */
  addLoopSite(module: PtxModule, body: (SourcePosition | undefined)[], closingSite: number | undefined): number {
    const closing = closingSite === undefined ? undefined : this.sites[closingSite].location;
    const lines = [...new Set(body)].flatMap((position) => this.locations(module, position).slice(0, 1));
    const location = closing ?? lines.toSorted((a, b) => a.line - b.line)[0];
    return this.sites.push({ instruction: "bra", location, callers: [] }) - 1;
  }

  symbolSlot({ index }: LinkedVariable): number {
    const slot = this.symbols.indexOf(index);
    return slot >= 0 ? slot : this.symbols.push(index) - 1;
  }

  /** All dynamic shared arrays are one variable. */
  sharedNumber(variable: Variable, rank: number): number {
    const dynamic = isDynamicShared(variable);
    return this.numberShared(dynamic ? "dynamic" : variable, {
      name: variable.name,
      bytes: dynamic ? undefined : variable.bytes,
      align: variable.align,
      rank,
    });
  }

  /** The kilobyte that the driver keeps in each block, where cooperative groups put their scratch space. */
  reservedShared(): number {
    return this.numberShared("reserved", {
      name: "reserved shared memory",
      bytes: 1024,
      align: 1024,
      rank: 0,
      preset: true,
    });
  }

  /** The functions that an indirect call may reach: those named by an initialiser or a `mov`. */
  indirectTargets(): LinkedFunction[] {
    const { program } = this;
    this.addressTaken ??= [
      ...new Set([
        ...program.variables.flatMap(({ module, declared }) =>
          (declared.initial?.relocations ?? []).flatMap(({ symbol }) => program.function(symbol, module) ?? []),
        ),
        ...program.functions.flatMap(({ module, declared }) =>
          [...declared.source.matchAll(/\bmov\.[ub]64\s+[^,]+,\s*([\w$]+)/g)].flatMap(
            ([, name]) => program.function(name, module) ?? [],
          ),
        ),
      ]),
    ].filter(({ declared }) => !declared.isKernel);
    return this.addressTaken;
  }

  private numberShared(key: Variable | string, variable: Omit<SharedVariable, "address">): number {
    const number = this.sharedNumbers.get(key) ?? this.shared.length;
    this.sharedNumbers.set(key, number);
    this.shared[number] ??= { ...variable, address: sharedAddressOf(number) + this.describedOffset(variable) };
    return number;
  }

  /**
   * Dynamic shared memory starts at 0. The others go down from the top, so that no round index leads from one into another.
   * Any that could hold a matrix is aligned for any swizzle.
   */
  private describedOffset({ bytes, align }: Omit<SharedVariable, "address">): number {
    if (bytes === undefined) return 0;
    const unit = Math.max(align, bytes < SHARED_ADDRESS.smallestMatrix ? BANKS_BYTES : SWIZZLE_BYTES);
    const offset = Math.floor((this.lowestDescribed - bytes - 1) / unit) * unit;
    if (offset <= 0) return 0;
    this.lowestDescribed = offset;
    return offset;
  }
}
