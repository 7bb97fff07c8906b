/** Runs the script that scripts/program-script.ts makes, from the bytecode of earlier runs. */
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import { cachedDataVersionTag } from "node:v8";
import { Script } from "node:vm";
import { digest, readRecord, writeRecord } from "./store.ts";

/** The entry comes first. Each gives its exports. */
type Chunks = Record<string, (load: (specifier: string) => unknown, url: string) => unknown>;

interface Bytecode {
  data: Buffer;
  /** Those that had been loaded when it was saved. */
  chunks: string[];
}

/** Loads the entry, and gives the modules that are loaded, then and later. */
function start(chunks: Chunks, url: URL): Map<string, unknown> {
  const [modules, require] = [new Map<string, unknown>(), createRequire(url)];
  const external = (specifier: string): unknown => {
    const value = require(specifier);
    return Object.create(value, { default: { value } });
  };
  const load = (specifier: string): unknown => {
    if (!modules.has(specifier))
      modules.set(specifier, specifier in chunks ? chunks[specifier](load, url.href) : external(specifier));
    return modules.get(specifier);
  };
  load(Object.keys(chunks)[0]);
  return modules;
}

/**
 * V8 compiles a function when it first runs, so each `purpose` has its own bytecode, saved anew when it reaches a new
 * chunk or milestone.
 */
export function runProgram<Entry>(url: URL, purpose: string): { entry: Entry; saveBytecode(milestone?: string): void } {
  const [source, version] = [readFileSync(url), cachedDataVersionTag()];
  const key = digest(`${version}`, purpose, source.subarray(0, source.indexOf("\n")));
  const saved = readRecord<Bytecode>("bytecode", key);
  const script = new Script(source.toString("latin1"), { filename: fileURLToPath(url), cachedData: saved?.data });
  const known = new Set(script.cachedDataRejected ? [] : saved?.chunks);
  const all: Chunks = script.runInThisContext();
  const modules = start(all, url);
  const saveBytecode = (milestone = ""): void => {
    const before = known.size;
    for (const reached of [...modules.keys(), milestone]) known.add(reached);
    if (known.size > before && cachedDataVersionTag() === version)
      writeRecord("bytecode", key, { data: script.createCachedData(), chunks: [...known] } satisfies Bytecode);
  };
  return { entry: modules.get(Object.keys(all)[0]) as Entry, saveBytecode };
}
