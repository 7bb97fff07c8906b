import type { Finding } from "../../findings/finding.ts";
import { grouped } from "../../findings/text.ts";
import { describeAllocation, type Memory, nameOf } from "../memory/describe.ts";
import { fix, text, type Words } from "../words.ts";
import { accessed, type DeviceUse, describePair, queued, streamOf, type Use, unproven, VERBS } from "./uses.ts";

/** Two uses of the same memory in no fixed order. */
export interface Conflict {
  first: Use;
  second: Use;
  /** Why it is not proven: they may use other bytes or hold a lock, or a flag or an allocation may order them on hardware. */
  doubt?: "span" | "flag" | "allocation";
}

export function findingOf({ first, second, doubt }: Conflict): Finding {
  const [a, b] = [first.touch, second.touch];
  const bytes = { start: Math.max(a.start, b.start), end: Math.min(a.end, b.end) };
  const remark = a.remark ?? b.remark;
  const isExplained = remark !== undefined && doubt === "span";
  const words = unorderedStreams(
    ...describePair(first, second),
    describeAllocation(b.allocation),
    bytes,
    isExplained ? undefined : doubt,
  );
  return {
    rule: "missing-sync",
    severity: doubt ? "warning" : "error",
    location: second.operation.work.site.location() ?? b.location?.(),
    ...words,
    notes: [...(words.notes ?? []), ...(remark ? [remark] : [])],
  };
}

const flagIsNotEnough = text(
  "One waits for a flag that the other sets, but no release and acquire on it lie between these two accesses.",
  "其中一个在等待另一个设置的标志，但这两次访问之间没有针对该标志的 release 和 acquire。",
);

const allocationMayWait = text(
  "Memory is allocated in between. NVIDIA's guide has listed that as an implicit synchronisation, but the API does not promise it.",
  "两者之间分配过内存。NVIDIA 的编程指南曾把它列为隐式同步，但 API 并不保证这一点。",
);

const DOUBTS = { span: unproven, flag: flagIsNotEnough, allocation: allocationMayWait };

const fenceTheFlag = fix(
  "write the data, call `__threadfence()`, and only then set the flag; use the data only after waiting for the flag",
  "先写数据，再调用 `__threadfence()`，最后才设置标志；等到标志之后再使用数据",
);

function unorderedStreams(
  first: DeviceUse,
  second: DeviceUse,
  memory: Memory,
  bytes: { start: number; end: number },
  doubt: Conflict["doubt"],
): Words {
  const name = nameOf(memory);
  const [start, end] = [grouped(bytes.start), grouped(bytes.end - 1)];
  const isRepeat = first.name === second.name;
  const other = isRepeat
    ? text(`an earlier \`${first.name}\``, `前一次 \`${first.name}\``)
    : text(`\`${first.name}\``, ` \`${first.name}\``);
  const isSameLine = isRepeat && first.accessAt?.line === second.accessAt?.line && first.access === second.access;
  const waiter =
    second.stream.name || second.stream.kind === "legacy"
      ? streamOf(second.stream)
      : text(isRepeat ? "the later one's stream" : `the stream of \`${second.name}\``, "后者所在的流");
  const kinds = [first.stream.kind, second.stream.kind];
  const bypass = text(
    "A non-blocking stream and the default stream do not wait for each other.",
    "非阻塞流与默认流互不等待。",
  );
  return {
    message: text(
      `\`${second.name}\` ${VERBS[second.access].en} ${name.en} without waiting for ${other.en}, which ${VERBS[first.access].en} it`,
      `\`${second.name}\` ${VERBS[second.access].zh}${name.zh}时，没有等待要${VERBS[first.access].zh}它的${other.zh}`,
    ),
    label: text(`on ${streamOf(second.stream).en}`, `在${streamOf(second.stream).zh}上`),
    related: [...queued(first), ...accessed(first), ...(isSameLine ? [] : accessed(second))],
    notes: [
      text(
        `They meet within bytes ${start} to ${end}. On hardware either may go first.`,
        `两者在第 ${start} 到 ${end} 字节之间重叠。在真实硬件上谁先谁后都有可能。`,
      ),
      ...(kinds.includes("legacy") && kinds.includes("non-blocking") ? [bypass] : []),
      ...(doubt ? [DOUBTS[doubt]] : []),
    ],
    fixes:
      doubt === "flag"
        ? [fenceTheFlag]
        : kinds.includes("graph")
          ? [fix("make the later node depend on the earlier one", "让后一个节点依赖前一个节点")]
          : [
              fix(
                `record an event after \`${first.name}\`, and call \`cudaStreamWaitEvent\` on ${waiter.en} first`,
                `在 \`${first.name}\` 之后记录一个事件，并先对${waiter.zh}调用 \`cudaStreamWaitEvent\``,
                "wait-for-stream",
              ),
              fix("or put both on one stream, which costs their overlap", "或把两者放进同一个流，代价是不能再并发"),
            ],
  };
}
