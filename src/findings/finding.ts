import type { RuleId } from "./rule-ids.ts";
import type { Text } from "./text.ts";

export type Severity = "error" | "warning" | "note";
export type Dim3 = readonly [x: number, y: number, z: number];

/** Lines and columns count from 1, columns in UTF-16 units; `endColumn` is exclusive. */
export interface Location {
  file: string;
  line: number;
  column?: number;
  endLine?: number;
  endColumn?: number;
}

export interface Related {
  message: Text;
  location: Location;
}

/** One row of a sum that the reader can redo. */
export interface Step {
  value: number | string;
  meaning: Text;
}

/** Replaces the span with `text`; an empty span inserts. */
export interface Edit {
  location: Required<Location>;
  text: string;
}

/** What a fix or a note is about, for the dialects that say it in a Python library's terms. */
export type Topic =
  | "return-codes"
  | "initialise"
  | "guard-index"
  | "guard-lower-edge"
  | "allocate-more"
  | "dynamic-shared"
  | "round-up-grid"
  | "wait-for-stream"
  | "fence"
  | "atomic-read"
  | "own-elements"
  | "second-buffer"
  | "same-value";

export interface Advice extends Text {
  topic?: Topic;
}

export interface Fix {
  message: Advice;
  edits?: Edit[];
}

export interface ThreadId {
  block: Dim3;
  thread: Dim3;
}

export interface RaceSide {
  access: "read" | "write" | "atomic";
  /** Absent when only the other side's thread is known. */
  by?: ThreadId;
  location?: Location;
}

/** The least rectangle that holds some threads, in `blockIdx * blockDim + threadIdx`, with both ends included. */
export interface Outline {
  left: number;
  top: number;
  right: number;
  bottom: number;
}

/** The launch that made a finding. */
export interface LaunchEvidence {
  grid: Dim3;
  block: Dim3;
  /** By parameter: its value where it may be a count, and otherwise null. */
  integers: (number | null)[];
}

/** Which mistake a race is. docs/fix.md lists the remedy of each. */
export type RacePattern =
  | "no-barrier"
  | "next-turn"
  | "in-place"
  | "warp-sync"
  | "plain-store"
  | "lost-update"
  | "overlap"
  | "repeated"
  | "collision"
  | "overwrite"
  | "second-buffer"
  | "second-launch"
  | "no-fence"
  | "cluster"
  | "scope";

/** The facts behind a finding, for reporters that draw them. */
export type Evidence = Partial<LaunchEvidence> &
  (
    | {
        kind: "overrun";
        access?: "load" | "store" | "atomic";
        grid: Dim3;
        block: Dim3;
        first: ThreadId;
        threads: number;
        elementBytes: number;
        sizeBytes: number;
        lowestOffset: number;
        highestOffset: number;
        outline?: Outline;
      }
    | {
        kind: "lanes";
        space: "global" | "shared";
        accessBytes: number /** Byte address per lane, null where inactive. */;
        offsets: (number | null)[];
        kernel?: string;
        /** The shared array, and where in it `offsets` count from. */
        array?: { name: string; sizeBytes: number; origin: number };
      }
    | { kind: "race"; variable: string; index: number; first: RaceSide; second: RaceSide; pattern?: RacePattern }
    | { kind: "occupancy"; blockSize: number; curve: { blockSize: number; occupancy: number }[] }
  );

/** One cause, however many threads or launches met it. Plain data, so it crosses workers and caches. */
export interface Finding {
  rule: RuleId;
  severity: Severity;
  message: Text;
  /** Best first. JSON joins them into `fix`. */
  fixes: Fix[];
  /** How often it happened; 1 when absent. */
  count?: number;
  location?: Location;
  /** Printed under the marked span. */
  label?: Text;
  related?: Related[];
  notes?: Advice[];
  arithmetic?: Step[];
  evidence?: Evidence;
  /** Errors that merely follow from this one. */
  consequences?: Related[];
  /** Findings that are left out because this one speaks for them. They are reported when it is suppressed. */
  folded?: Finding[];
  /** Until a run joins causes with their effects: the address of an unset read, and those that a wrong shape may miss. */
  unsetAt?: number;
  misses?: { from: number; to: number };
  /** When several devices were asked for: those on which it holds. */
  devices?: string[];
  /** Names its cause by what stays the same when lines move; `covers` are those of the findings folded into it. */
  fingerprint?: string;
  covers?: string[];
  /** The test that caused it, as its runner names it. Each test has its own finding for a cause. */
  test?: string;
  /** The program that caused it, under a test or where it is not the one that drywarp started. */
  process?: string;
}
