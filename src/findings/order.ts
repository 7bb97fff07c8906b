import type { Finding, Location, Severity } from "./finding.ts";
import type { Report, Unchecked } from "./report.ts";
import { RULE_KINDS, type RuleId } from "./rule-ids.ts";
import { UncheckedTally } from "./unchecked-tally.ts";

export const GRAVEST_FIRST: readonly Severity[] = ["error", "warning", "note"];

export const BUILD_RULES: readonly RuleId[] = ["compile-error", "link-error"];

/** Causes tend to come before their effects: a launch that failed leaves its output unwritten, and so on. */
const STAGES: readonly (readonly RuleId[])[] = [RULE_KINDS.launch, RULE_KINDS.memory, RULE_KINDS.ordering];

function stageOf({ rule }: Finding): number {
  const stage = STAGES.findIndex((rules) => rules.includes(rule));
  return stage < 0 ? STAGES.length : stage;
}

const compareStrings = (a: string, b: string): number => Number(a > b) - Number(a < b);
export const bySeverity = (a: Finding, b: Finding): number =>
  GRAVEST_FIRST.indexOf(a.severity) - GRAVEST_FIRST.indexOf(b.severity);

const byLocation = (a: Location | undefined, b: Location | undefined): number =>
  compareStrings(a?.file ?? "", b?.file ?? "") ||
  (a?.line ?? 0) - (b?.line ?? 0) ||
  (a?.column ?? 0) - (b?.column ?? 0);

const byPlace = (a: Finding, b: Finding): number =>
  byLocation(a.location, b.location) || compareStrings(a.rule, b.rule) || compareStrings(a.message.en, b.message.en);

/** Errors first. Findings read from a log or a failed build already have the root cause first, and keep their order. */
export function inReadingOrder({ command, findings }: Pick<Report, "command" | "findings">): Finding[] {
  const isRanked = command === "explain" || findings.some(({ rule }) => BUILD_RULES.includes(rule));
  return findings.toSorted((a, b) => bySeverity(a, b) || (isRanked ? 0 : stageOf(a) - stageOf(b) || byPlace(a, b)));
}

/** One entry for each matter and line, in the order of the source. */
export function totalled(entries: readonly Unchecked[]): Unchecked[] {
  const tally = new UncheckedTally();
  for (const entry of entries) if (entry.count > 0) tally.add(entry);
  return tally.list().sort((a, b) => byLocation(a.location, b.location) || compareStrings(a.what.en, b.what.en));
}
