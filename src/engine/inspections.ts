import type { LaunchResult } from "./api.ts";
import type { Inspection, Inspector, LaunchView, Plugin, Premises } from "./checker.ts";
import type { JobResult } from "./job.ts";
import { broughtFor } from "./results.ts";

export interface NamedInspector {
  name: string;
  inspector: Inspector;
}

export const inspectorsOf = (plugins: readonly Plugin[], premises: Premises): NamedInspector[] =>
  plugins.flatMap(({ name, inspect }) => (inspect ? { name, inspector: inspect(premises) } : []));

/** What all the plugins do about one launch on the main thread. */
export class Inspections {
  private readonly all: { name: string; inspection: Inspection }[] = [];

  constructor(inspectors: readonly NamedInspector[], view: LaunchView) {
    const { plugins } = view.prepared.image.facts;
    inspectors.forEach(({ name, inspector }) => {
      const inspection = inspector.begin && name in plugins && inspector.begin(view);
      if (inspection) this.all.push({ name, inspection });
    });
  }

  enter(): void {
    for (const { inspection } of this.all) inspection.enter?.();
  }

  leave(): void {
    for (const { inspection } of this.all) inspection.leave?.();
  }

  get needsOneThread(): boolean {
    return this.all.some(({ inspection }) => inspection.needsOneThread?.());
  }

  /** Each adds to the result, and then each may review it. */
  end(result: LaunchResult, shares: JobResult[]): void {
    for (const { name, inspection } of this.all) {
      const addition = inspection.end?.(broughtFor(name, shares));
      if (addition) Object.assign(result, addition);
    }
    for (const { name, inspection } of this.all) inspection.review?.(result, broughtFor(name, shares));
  }
}
