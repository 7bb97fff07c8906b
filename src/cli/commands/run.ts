import type { Command } from "commander";
import { stopOptimisingWasm } from "../../cache/v8-flags.ts";
import { PARTIAL } from "../../findings/partial.ts";
import type { Unchecked } from "../../findings/report.ts";
import { CHECKERS, type Checker } from "../../findings/rule-ids.ts";
import type { Language } from "../../findings/text.ts";
import { HARDWARE_FLAG } from "../../hardware/messages.ts";
import * as say from "../../session/messages.ts";
import { run } from "../../session/run.ts";
import { addExamples, addReportOptions, coverageOption } from "../options.ts";
import { emitReport } from "../reporting.ts";
import { addRunOptions, prepareRun } from "../running.ts";

const turnedOff = (check: Checker): Unchecked => ({
  what: {
    en: `all that the \`${check}\` check covers: it is turned off`,
    zh: `\`${check}\` 检查涵盖的全部内容：该检查已关闭`,
  },
  count: 1,
});

async function act(words: string[], command: Command, language: Language): Promise<void> {
  const { options, settings, inputs } = await prepareRun(words, command, language);
  const { checks = CHECKERS, signal } = options;
  const { hardware } = command.opts<{ hardware?: boolean }>();
  const report = hardware
    ? await (await import("../../hardware/index.ts")).runOnHardware(options)
    : await run({ ...options, onEnded: stopOptimisingWasm });
  const unchecked = [...(report.unchecked ?? []), ...CHECKERS.filter((each) => !checks.includes(each)).map(turnedOff)];
  const partial = signal?.aborted ? PARTIAL.interrupted : report.partial;
  const status = await emitReport({ ...report, inputs, unchecked, partial }, settings);
  process.exitCode = signal?.aborted ? signal.reason : status;
}

export function define(command: Command, language: Language): void {
  command.usage(say.USAGE).argument("[inputs...]", say.OPTIONS.inputs[language]);
  addRunOptions(addReportOptions(command, language), language)
    .addOption(coverageOption(language))
    .option("--hardware", HARDWARE_FLAG[language])
    .action((words: string[]) => act(words, command, language));
  addExamples(command, language, say.EXAMPLES);
}
