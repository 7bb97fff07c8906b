/** Figures as Markdown. */

export interface Target {
  measure: string;
  target: string;
  result: string;
  met: boolean;
}

export interface Section {
  title: string;
  method: string;
  rows: Record<string, string>[];
  targets: Target[];
}

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

export const mean = (values: number[]): number => values.reduce((sum, value) => sum + value, 0) / values.length;
export const geometricMean = (values: number[]): number => Math.exp(mean(values.map(Math.log)));

export const figure = (value: number): string => value.toLocaleString("en-US", { maximumSignificantDigits: 3 });
export const times = (ratio: number): string => `${figure(ratio)}×`;
export const seconds = (value: number): string => `${figure(value)} s`;
export const megabytes = (bytes: number): string => `${figure(bytes / 1e6)} MB`;

export function atLeast(measure: string, value: number, bound: number, show: (value: number) => string): Target {
  return { measure, target: `at least ${show(bound)}`, result: show(value), met: value >= bound };
}

export function atMost(measure: string, value: number, bound: number, show: (value: number) => string): Target {
  return { measure, target: `at most ${show(bound)}`, result: show(value), met: value <= bound };
}

export function table(rows: Record<string, string>[]): string {
  const headings = Object.keys(rows[0]);
  const line = (cells: string[]): string => `| ${cells.join(" | ")} |`;
  const alignments = headings.map((_, column) => (column === 0 ? "---" : "---:"));
  return [headings, alignments, ...rows.map((row) => headings.map((heading) => row[heading]))].map(line).join("\n");
}

export const renderSection = ({ title, method, rows }: Section): string =>
  `## ${title}\n\n${method}\n\n${table(rows)}\n`;

export function renderTargets(targets: Target[]): string {
  const rows = targets.map(({ measure, target, result, met }) => ({
    Measure: measure,
    Target: target,
    Result: result,
    Verdict: met ? "met" : "**missed**",
  }));
  return `## Targets\n\n${table(rows)}\n`;
}
