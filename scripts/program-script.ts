/**
 * Loading and parsing a hundred modules would take longer than most commands. So the build joins the chunks of a program
 * into one plain script, a function for each: unlike a module, a script can start from the bytecode of an earlier run.
 */

import { createHash } from "node:crypto";
import type { Rolldown } from "tsdown";

type Chunk = Rolldown.OutputChunk;
type Statement = ReturnType<Rolldown.PluginContext["parse"]>["body"][number];
type Name = { name: string } | { value: string };

const nameOf = (name: Name): string => ("name" in name ? name.name : name.value);

/** The statement as it reads in a function that is given `__load`, for its imports, and returns its exports. */
function inFunction(statement: Statement, code: string): string {
  if (statement.type === "ImportDeclaration") {
    const module = `__load(${statement.source.raw})`;
    const bindings = statement.specifiers.map((each) => {
      if (each.type === "ImportNamespaceSpecifier") return `const ${each.local.name} = ${module};`;
      return `const ${each.local.name} = ${module}.${each.type === "ImportSpecifier" ? nameOf(each.imported) : "default"};`;
    });
    return bindings.join("\n") || `${module};`;
  }
  if (statement.type === "ExportNamedDeclaration")
    return `return { ${statement.specifiers.map(({ exported, local }) => `${nameOf(exported)}: ${nameOf(local)}`)} };`;
  return code
    .slice(statement.start, statement.end)
    .replaceAll("import.meta.url", "__url")
    .replace(/\bimport\(("[^"]+")\)/g, "Promise.resolve($1).then(__load)");
}

/** Another chunk gets the value that an export has when its own has been loaded, and would miss a later one. */
function changingExports(statements: readonly Statement[]): string[] {
  const changing = statements
    .flatMap((each) => (each.type === "VariableDeclaration" && each.kind === "let" ? each.declarations : []))
    .flatMap(({ id }) => (id.type === "Identifier" ? id.name : []));
  return statements
    .flatMap((each) => (each.type === "ExportNamedDeclaration" ? each.specifiers : []))
    .map(({ local }) => nameOf(local))
    .filter((name) => changing.includes(name));
}

function reachedFrom(entries: readonly Chunk[], bundle: Rolldown.OutputBundle): Set<Chunk> {
  const reached = new Set(entries);
  for (const { imports, dynamicImports } of reached)
    for (const file of [...imports, ...dynamicImports]) if (bundle[file]?.type === "chunk") reached.add(bundle[file]);
  return reached;
}

/** Text of one byte to the character is read far faster. A raw string keeps the escape, which a regular expression reads alike. */
const inAscii = (code: string): string =>
  code.replace(/[\u0080-\uffff]/g, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);

/**
 * Turns these entries into the scripts that `runProgram` takes. The first line of each is its hash.
 * Chunks that other entries need stay as modules too.
 */
export const asProgramScripts = (fileNames: readonly string[]): Rolldown.Plugin => ({
  name: "program-scripts",
  generateBundle(_, bundle) {
    const entries = Object.values(bundle).flatMap((each) => (each.type === "chunk" && each.isEntry ? each : []));
    const programs = entries.filter(({ fileName }) => fileNames.includes(fileName));
    const modules = reachedFrom(
      entries.filter((each) => !programs.includes(each)),
      bundle,
    );
    const functions = new Map<Chunk, string>();
    for (const chunk of reachedFrom(programs, bundle)) {
      const statements = this.parse(chunk.code).body;
      for (const name of changingExports(statements)) this.error(`\`${name}\` is an exported \`let\``);
      const body = statements.map((each) => inFunction(each, chunk.code)).join("\n");
      functions.set(chunk, inAscii(`"./${chunk.fileName}"(__load, __url) {\n${body}\n},\n`));
    }
    const scripts = programs.map((entry) => {
      const parts = [...reachedFrom([entry], bundle)].map((chunk) => functions.get(chunk));
      const code = `"use strict";\n({\n${parts.join("")}});\n`;
      return { fileName: entry.fileName, source: `// ${createHash("sha256").update(code).digest("hex")}\n${code}` };
    });
    for (const chunk of functions.keys()) if (!modules.has(chunk)) delete bundle[chunk.fileName];
    for (const script of scripts) this.emitFile({ type: "asset", ...script });
  },
});
