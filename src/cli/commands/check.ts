import { createReadStream } from "node:fs";
import type { Command } from "commander";
import { hurryOptimiser, stopOptimisingWasm } from "../../cache/v8-flags.ts";
import type { Device } from "../../devices/device.ts";
import type { Language } from "../../findings/text.ts";
import { UsageError } from "../../findings/usage-error.ts";
import { buildTargets, CompileCommands, preprocessorOptions } from "../../host/compile-commands.ts";
import * as say from "../../host/messages.ts";
import { loadChecker } from "../../host/source-checker.ts";
import type { CheckRequest, Source } from "../../source/index.ts";
import { MAX_SOURCE_BYTES } from "../../source/reading/refusal.ts";
import { decodeText } from "../../text/decode.ts";
import { readTextFile } from "../../text/read-file.ts";
import { splitFlags } from "../../toolchain/flags.ts";
import { addExamples, addReportOptions } from "../options.ts";
import { createProgress } from "../progress.ts";
import { emitReport, type Settings, settingsOf } from "../reporting.ts";

/** A smaller check is over before V8's optimising compiler would deliver, if it took its time. */
const FEWEST_CHARACTERS_TO_OPTIMISE = 50_000;

interface CheckOptions {
  define?: string[];
  include?: string[];
  compileCommands?: string;
  nvccFlags?: string;
  toolkit: boolean;
}

async function readInput(file: string): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  try {
    for await (const chunk of file === say.STANDARD_INPUT ? process.stdin : createReadStream(file)) {
      bytes += chunk.length;
      if (bytes > MAX_SOURCE_BYTES) throw new UsageError(say.tooLarge(file));
      chunks.push(chunk);
    }
  } catch (error) {
    if (!(error instanceof Error && "code" in error)) throw error;
    throw new UsageError(
      error.code === "ENOENT"
        ? say.noSuchFile(file)
        : error.code === "EISDIR"
          ? say.isAFolder(file)
          : say.cannotRead(file, error.message),
    );
  }
  const text = decodeText(Buffer.concat(chunks));
  if (text.startsWith("\x7fELF") || text.includes("\0\0")) throw new UsageError(say.notSource(file));
  return text;
}

async function readSources(paths: readonly string[], databasePath: string | undefined): Promise<Source[]> {
  if (paths.length === 0 && process.stdin.isTTY) throw new UsageError(say.nothingToCheck);
  const databases = new Map<string, CompileCommands>();
  const sources: Source[] = [];
  for (const path of new Set(paths.length > 0 ? paths : ["-"])) {
    const file = path === "-" ? say.STANDARD_INPUT : path;
    const text = await readInput(file);
    const found = databasePath ?? (path === "-" ? undefined : CompileCommands.pathFor(file));
    if (found && !databases.has(found)) databases.set(found, new CompileCommands(found));
    sources.push({ file, text, ...(found && databases.get(found)?.settingsOf(file)) });
  }
  return sources;
}

/** What nvcc knows and the source does not show: register counts, or why a file does not compile. */
async function askCompiler(
  sources: readonly Source[],
  flags: readonly string[],
  { devices, language }: Settings,
): Promise<Pick<CheckRequest, "resources" | "rejection">> {
  const toolkit = sources.length > 0 ? (await import("../../toolchain/toolkit.ts")).findAnyToolkit() : undefined;
  if (!toolkit) return {};
  const { compileKernelResources } = await import("../../host/kernel-resources.ts");
  const progress = createProgress(language);
  try {
    const onCompile = (): void => progress.update(say.countingRegisters);
    const failures: [Source, Device, string][] = [];
    const onRejection = (...failure: (typeof failures)[number]): void => void failures.push(failure);
    const resources = await compileKernelResources(sources, devices, flags, { toolkit, onCompile, onRejection });
    if (failures.length === 0) return { resources };
    const { rejectionOf } = await import("../../host/rejections.ts");
    const rejection: CheckRequest["rejection"] = (file, { sm }) => {
      const [source, , output = ""] =
        failures.find(([source, device]) => source.file === file && device.sm === sm) ?? [];
      return source && rejectionOf(source, output, toolkit.architectures.includes(sm));
    };
    return { resources, rejection };
  } finally {
    progress.clear();
  }
}

const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export function define(command: Command, language: Language): void {
  const help = say.CHECK_HELP;
  addReportOptions(command.argument("[files...]", help.files[language]), language)
    .option("-D, --define <macro>", help.define[language], collect)
    .option("-I, --include <folder>", help.include[language], collect)
    .option("-p, --compile-commands <path>", help.compileCommands[language])
    .option("--nvcc-flags <flags>", help.nvccFlags[language])
    .option("--no-toolkit", help.noToolkit[language]);
  addExamples(command, language, say.CHECK_EXAMPLES).action(async (paths: string[], options: CheckOptions) => {
    const flags = [
      ...splitFlags(options.nvccFlags ?? ""),
      ...(options.define ?? []).map((macro) => `-D${macro}`),
      ...(options.include ?? []).map((folder) => `-I${folder}`),
    ];
    const settings = await settingsOf(command, language, [...paths, ...flags]);
    const sources = await readSources(paths, options.compileCommands);
    stopOptimisingWasm();
    const characters = sources.reduce((sum, { text }) => sum + text.length, 0) * settings.devices.length;
    if (characters < FEWEST_CHARACTERS_TO_OPTIMISE) hurryOptimiser();
    const targets = buildTargets(flags);
    if (targets.length > 0) for (const source of sources) source.targets = targets;
    const checker = await loadChecker();
    const request = { sources, devices: settings.devices, readFile: readTextFile, ...preprocessorOptions(flags) };
    const compilable = sources.filter(({ file }) => options.toolkit && file !== say.STANDARD_INPUT);
    const report = checker.check({ ...request, ...(await askCompiler(compilable, flags, settings)) });
    const read = (file: string): string | undefined =>
      sources.find((source) => source.file === file)?.text ?? readTextFile(file);
    process.exitCode = await emitReport({ ...report, inputs: sources.map(({ file }) => file) }, settings, read);
  });
}
