import type { Location, Related } from "../../findings/finding.ts";
import type { Text } from "../../findings/text.ts";
import type { Allocation } from "../../machine/allocation.ts";
import { Stream } from "../context.ts";
import { relatedAt } from "../memory/describe.ts";
import { outputName } from "../names.ts";
import { text } from "../words.ts";
import type { Timeline } from "./timeline.ts";
import type { Operation, Touch } from "./work.ts";

export const VERBS = { read: text("reads", "读取"), write: text("writes", "写入"), atomic: text("updates", "更新") };

const STREAMS = {
  legacy: text("the default stream", "默认流"),
  "per-thread": text("a per-thread default stream", "线程各自的默认流"),
  blocking: text("a stream", "某个流"),
  "non-blocking": text("a non-blocking stream", "某个非阻塞流"),
  other: text("another stream", "另一个流"),
  graph: text("a branch of a graph", "图的一个分支"),
};

export interface StreamDescription {
  kind: keyof typeof STREAMS;
  name?: string;
}

/** A kernel, a copy or a fill, and what it does to some memory. */
export interface DeviceUse {
  name: string;
  access: keyof typeof VERBS;
  stream: StreamDescription;
  queuedAt?: Location;
  /** The line of the kernel that does it. */
  accessAt?: Location;
}

export const streamOf = ({ kind, name }: StreamDescription): Text =>
  name ? text(`stream \`${name}\``, `流 \`${name}\``) : STREAMS[kind];

export const queued = ({ name, stream, queuedAt }: DeviceUse): Related[] =>
  relatedAt(
    queuedAt,
    text(`\`${name}\` is queued here, on ${streamOf(stream).en}`, `\`${name}\` 在这里提交到${streamOf(stream).zh}`),
  );

export const accessed = ({ name, access, accessAt }: DeviceUse): Related[] =>
  relatedAt(accessAt, text(`\`${name}\` ${VERBS[access].en} it here`, `\`${name}\` 在这里${VERBS[access].zh}`));

export const unproven = text(
  "Only the span of each access is known, so they may use different bytes within it.",
  "目前只知道各自访问的范围，两者可能用的是其中不同的字节。",
);

const describeTimeline = (timeline: Timeline): StreamDescription =>
  timeline instanceof Stream
    ? { kind: timeline.kind, name: outputName(timeline.createdAt?.sourceLine()) }
    : { kind: "graph" };

/** The widest value that is taken for a flag. */
export const FLAG_BYTES = 8;

/** A use of memory that the host has not waited for. */
export interface Use {
  touch: Touch;
  operation: Operation;
  /** The allocations on which the operation used atomics. */
  atomics: readonly Allocation[];
  /** It read a flag that the operation may have waited for. */
  listens: boolean;
  /** How many operations had ended before its own did. */
  serial: number;
}

export function describeUse({ touch, operation: { work, point } }: Use): DeviceUse {
  return {
    name: work.name,
    access: touch.access,
    stream: describeTimeline(point.timeline),
    queuedAt: work.site.location(),
    accessAt: touch.location?.(),
  };
}

/** A loop gives all the streams that it makes one name, which would not tell two of them apart. */
export function describePair(first: Use, second: Use): [DeviceUse, DeviceUse] {
  const [a, b] = [describeUse(first), describeUse(second)];
  const [one, other] = [first, second].map(({ operation }) => operation.point.timeline);
  const areMade = [one, other].every((timeline) => timeline instanceof Stream && timeline.createdAt);
  if (one === other || !areMade || streamOf(a.stream).en !== streamOf(b.stream).en) return [a, b];
  return [
    { ...a, stream: { kind: a.stream.kind } },
    { ...b, stream: { kind: "other" } },
  ];
}
