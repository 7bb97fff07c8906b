import type { KernelFacts } from "../machine/compiled.ts";
import type { Plugin, Watch } from "./checker.ts";
import type { Execution } from "./execution.ts";
import type { Brought } from "./job.ts";

type Notices = Omit<Watch, "finish" | "stuck" | "ignoresBlockEnds">;
type Notice = (...operands: never[]) => void;

/** The watches of all the plugins that have a part in a kernel, as one. A hook that none of them has is missing. */
export interface JointWatch extends Notices, Required<Pick<Watch, "stuck">> {
  finish(run: Execution): Brought | undefined;
  /** Whether one of them must hear of the end of each block. */
  endsEachBlock: boolean;
}

const inTurn =
  (first: Notice, second: Notice): Notice =>
  (...operands) => {
    first(...operands);
    second(...operands);
  };

export function joinWatches(plugins: Plugin[], facts: KernelFacts): JointWatch {
  const watches = plugins.flatMap(({ name, watch }) => (watch && name in facts.plugins ? { name, watch } : []));
  const finishing = watches.flatMap(({ name, watch: { finish } }) => (finish ? { name, finish } : []));
  const notices: Record<string, Notice> = {};
  for (const { finish, stuck, ignoresBlockEnds, ...own } of watches.map(({ watch }) => watch))
    for (const [hook, notice] of Object.entries<Notice>(own))
      notices[hook] = notices[hook] ? inTurn(notices[hook], notice) : notice;
  return {
    ...notices,
    endsEachBlock: watches.some(({ watch }) => watch.blockEnd && !watch.ignoresBlockEnds?.(facts)),
    stuck: (run, blocks) => watches.some(({ watch }) => watch.stuck?.(run, blocks)),
    finish(run) {
      let brought: Brought | undefined;
      for (const { name, finish } of finishing) {
        const own = finish(run);
        if (own === undefined) continue;
        brought ??= {};
        brought[name] = own;
      }
      return brought;
    },
  };
}
