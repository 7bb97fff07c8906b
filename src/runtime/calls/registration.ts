/** What nvcc's generated code calls to announce a program's kernels and variables. */

import { codeOfFatbins } from "../../toolchain/device-code.ts";
import { fatbinLength } from "../../toolchain/fatbin.ts";
import type { Call } from "../call.ts";
import { KernelEntry, Module } from "../modules.ts";
import { IGNORED_MODULE, isInTorch } from "../python/tensors/kernels.ts";
import { define } from "../signature.ts";
import { int, pointer, struct } from "../struct.ts";

const wrapper = struct({ magic: int, version: int, image: pointer, objects: pointer });
/** Such a wrapper also lists the fat binaries that were linked into it. */
const SEPARATELY_COMPILED = 2;
const HEADER_BYTES = 16;

function readImages(call: Call, address: number): Uint8Array[] {
  const { version, image, objects } = call.get(wrapper, address);
  const addresses = [image];
  for (let at = objects; version === SEPARATELY_COMPILED && at !== 0; at += pointer.size) {
    const object = call.get(pointer, at);
    if (object === 0) break;
    addresses.push(object);
  }
  return addresses.map((each) => call.read(each, fatbinLength(call.read(each, HEADER_BYTES))));
}

const moduleOf = (call: Call, handle: number): Module => call.object(handle, Module, "module");

function mapManagedVariables(call: Call, module: Module): void {
  const { allocations, contexts, modules } = call.runtime;
  for (const [holder, symbol] of module.managed) {
    const variable = module.program(call, contexts[0], symbol).variable(symbol);
    if (!variable) continue;
    allocations.share(variable);
    modules.variables.set(variable.address, { module, symbol });
    call.put(pointer, holder, variable.address);
  }
}

/** A framework registers hundreds of modules, which are not the user's and slow to read. */
const MOST_SURVEYED = 64;
/** The first few are parsed once registration is over, while the program is setting itself up. */
const READ_AHEAD = { modules: 4, milliseconds: 5 };

export const registrationCalls = {
  __cudaRegisterFatBinary: define(["pointer"], (call, address) => {
    const { runtime } = call;
    if (runtime.host.isPython && isInTorch(call.site)) return IGNORED_MODULE;
    const readsAhead = !runtime.host.isPython && runtime.modules.all.size < READ_AHEAD.modules;
    const early = readsAhead ? readImages(call, address) : undefined;
    const module = new Module(runtime.gpu, () =>
      runtime.settings.chooseCode(codeOfFatbins(early ?? readImages(call, address))),
    );
    if (early) setTimeout(() => module.readAhead(call.device), READ_AHEAD.milliseconds).unref();
    runtime.modules.all.add(module);
    return runtime.handles.of(module);
  }),

  __cudaRegisterFatBinaryEnd: define([], () => {}),

  __cudaUnregisterFatBinary: define(["pointer"], (call, handle) => {
    const { modules, output } = call.runtime;
    const module = moduleOf(call, handle);
    for (const table of [modules.kernels, modules.variables]) {
      for (const [address, each] of table) if (each.module === module) table.delete(address);
    }
    // What a Python program leaves unused is its libraries' own code, and large.
    if (modules.all.size <= MOST_SURVEYED && !call.runtime.host.isPython) module.survey();
    modules.all.delete(module);
    if (modules.all.size === 0) output.flushAtExit();
  }),

  /** A template instantiated in several files is registered by each, and any one will do. */
  __cudaRegisterFunction: define(["pointer", "pointer", "pointer", "pointer"], (call, handle, address, _, name) => {
    const { kernels } = call.runtime.modules;
    const entry = new KernelEntry(moduleOf(call, handle), address, () => call.getString(name));
    if (!kernels.has(address)) kernels.set(address, entry);
  }),

  __cudaRegisterVar: define(["pointer", "pointer", "pointer", "pointer"], (call, handle, address, _, name) => {
    call.runtime.modules.variables.set(address, { module: moduleOf(call, handle), symbol: call.getString(name) });
  }),

  __cudaRegisterManagedVar: define(["pointer", "pointer", "pointer", "pointer"], (call, handle, holder, _, name) => {
    moduleOf(call, handle).managed.set(holder, call.getString(name));
  }),

  /** The host is about to use a `__managed__` variable for the first time. */
  __cudaInitModule: define(["pointer"], (call, handle) => {
    mapManagedVariables(call, moduleOf(call, handle));
    return 1;
  }),

  __cudaGetKernel: define(["pointer", "pointer"], (call, result, address) => {
    const { handles, modules } = call.runtime;
    call.put(pointer, result, handles.of(modules.entry(call, address)));
  }),
};
