/**
 * Follows several paths through a program with one memory. Each region keeps the contents that its blocks had on
 * entry, so one arm of a branch can be undone before the other runs, and all ways out can be joined at its end.
 */

import { Doubts } from "./doubts.ts";
import { EMPTY, expose, isSame, joinContents } from "./memory.ts";
import { type Block, type Contents, type Space, unknown, type Value } from "./values.ts";

export type Changes = Map<Block, Contents>;

interface Outcome {
  /** Absent when memory is just as this path left it. */
  changes?: Changes;
  value?: Value;
}

interface Region {
  label: string;
  /** Variables from this id on end with the region. */
  firstBlock: number;
  firstDoubt: number;
  before: Changes;
  outcomes: Outcome[];
  /** Some path went past its end, so the conditions met inside it still say something after it. */
  leaked: boolean;
}

const FORK = "fork";
const TRIAL = "trial";
/** Nothing that happens inside has any effect outside. */
const SANDBOX = "sandbox";

const outlives = (block: Block, region: Region): boolean =>
  block.id < region.firstBlock || (block.space !== "stack" && block.space !== "local");

const hasOnePath = ({ outcomes, label }: Region): boolean => outcomes.length === 0 && label !== FORK && label !== TRIAL;

/** Most regions change nothing that outlives them. This is never written to. */
const NO_CHANGES: Changes = new Map();

function remember(region: Region | undefined, block: Block, contents: Contents): void {
  if (!region || !outlives(block, region) || region.before.has(block)) return;
  if (region.before === NO_CHANGES) region.before = new Map();
  region.before.set(block, contents);
}

function handDown(before: Changes, parent: Region | undefined): void {
  before.forEach((contents, block) => void remember(parent, block, contents));
}

export class Paths {
  /** False after a jump, until a region that it leads to ends. */
  alive = true;
  doubts = new Doubts();
  /** Escaped blocks of which something may still be known. */
  readonly exposed = new Set<Block>();
  #regions: Region[] = [];
  #blocks = 0;

  newBlock(space: Space, name: string, details: Partial<Block> = {}): Block {
    const { span, allocator, size, sizeSpan, contents = EMPTY, isConstant = false, escaped = false } = details;
    return { id: this.#blocks++, space, name, span, allocator, size, sizeSpan, contents, isConstant, escaped };
  }

  write(block: Block, contents: Contents): void {
    remember(this.#regions[this.#regions.length - 1], block, block.contents);
    block.contents = contents;
    if (block.escaped) this.exposed.add(block);
  }

  /** Whether this code runs only in one arm of an undecided condition. */
  get isConditional(): boolean {
    return this.#regions.some((region) => region.label === FORK);
  }

  /** Runs `body`, which `leave(label)` ends early, and returns the value that all ways out agree on. */
  region(label: string, body: () => void): Value | undefined {
    const region = this.#open(label);
    body();
    return this.#close(region);
  }

  /** Ends this path at the end of the innermost region so labelled; false if this function has none. */
  leave(label: string, value?: Value): boolean {
    const depth = this.#regions.findLastIndex(
      (region) => region.label === label || region.label === "return" || region.label === SANDBOX,
    );
    const target = this.#regions[depth];
    if (target?.label !== label) return false;
    const crossed = this.#regions.slice(depth + 1);
    const isOnlyPath = hasOnePath(target) && crossed.every(hasOnePath);
    // No code runs after an entry point returns, so its many early returns need no record.
    const isEntryPoint = label === "return" && this.#regions[depth - 1]?.label === SANDBOX;
    if (isOnlyPath) target.outcomes.push({ value });
    else if (!isEntryPoint) target.outcomes.push({ changes: this.#changesSince(depth), value });
    for (const region of crossed) region.leaked = true;
    this.alive = false;
    return true;
  }

  /** Ends this path for good, as `exit` does. */
  stop(): void {
    for (const region of this.#regions.slice(this.#regions.findLastIndex(({ label }) => label === SANDBOX) + 1))
      region.leaked = true;
    this.alive = false;
  }

  /** Follows both arms of a condition that cannot be decided. */
  fork(condition: Value, whenTrue: () => Value | undefined, whenFalse: () => Value | undefined): Value | undefined {
    if (!this.alive) return undefined;
    const region = this.#open(FORK);
    this.doubts.add(condition);
    const value = whenTrue();
    if (this.alive) this.leave(FORK, value);
    this.#undo(region);
    return this.#close(region, whenFalse());
  }

  /** Runs `body` and undoes it; jumps out of it still count. Returns what it changed, if it reached its end. */
  trial(body: () => void): Changes | undefined {
    const region = this.#open(TRIAL);
    body();
    const changes = this.alive ? this.#changesSince(this.#regions.length - 1) : undefined;
    this.#undo(region);
    this.#close(region);
    return changes;
  }

  /** Runs `body` and keeps its effects. Returns what the blocks that it changed held before. */
  watch(body: () => void): ReadonlyMap<Block, Contents> {
    const region = this.#open("watch");
    body();
    this.#close(region);
    return region.before;
  }

  /** Runs `body` and leaves no trace of it, even if it throws. */
  sandbox<T>(body: () => T): T {
    const { alive } = this;
    const depth = this.#regions.length;
    const region = this.#open(SANDBOX);
    try {
      return body();
    } finally {
      this.#unwind(depth, region.firstDoubt);
      this.alive = alive;
    }
  }

  /** Runs `body`, and undoes it if it throws. */
  atomically<T>(body: () => T): T {
    const depth = this.#regions.length;
    const region = this.#open("atomic");
    try {
      const result = body();
      this.#close(region);
      return result;
    } catch (error) {
      this.#unwind(depth, region.firstDoubt);
      throw error;
    }
  }

  #unwind(depth: number, doubts: number): void {
    for (const open of this.#regions.splice(depth).reverse()) this.#undo(open);
    this.doubts.truncate(doubts);
  }

  /** Runs `body` as if before the program started: no path undoes it. */
  beforehand<T>(body: () => T): T {
    const saved = [this.#regions, this.doubts, this.alive] as const;
    [this.#regions, this.doubts, this.alive] = [[], new Doubts(), true];
    try {
      return body();
    } finally {
      [this.#regions, this.doubts, this.alive] = saved;
    }
  }

  #open(label: string): Region {
    // A `goto` lands where the variables declared since are still in scope.
    const firstBlock = label.startsWith("goto") ? Number.POSITIVE_INFINITY : this.#blocks;
    const outcomes: Outcome[] = [];
    const region = { label, firstBlock, firstDoubt: this.doubts.count, before: NO_CHANGES, outcomes, leaked: false };
    this.#regions.push(region);
    return region;
  }

  #changesSince(depth: number): Changes {
    const changes: Changes = new Map();
    for (const region of this.#regions.slice(depth))
      for (const block of region.before.keys())
        if (outlives(block, this.#regions[depth])) changes.set(block, block.contents);
    return changes;
  }

  #undo(region: Region): void {
    region.before.forEach((contents, block) => {
      block.contents = contents;
      if (block.escaped) this.exposed.add(block);
    });
    this.alive = true;
  }

  #close(region: Region, value?: Value): Value | undefined {
    const { outcomes } = region;
    if (this.alive) outcomes.push({ value });
    this.alive = outcomes.length > 0;
    const needsJoin = outcomes.length > 1 || outcomes[0]?.changes !== undefined;
    const result = needsJoin ? this.#join(region) : outcomes[0]?.value;
    this.#regions.pop();
    if (!region.leaked) this.doubts.truncate(region.firstDoubt);
    if (region.before !== NO_CHANGES) handDown(region.before, this.#regions.at(-1));
    return result;
  }

  #join({ before, outcomes, firstDoubt }: Region): Value | undefined {
    const why = [unknown(undefined, this.doubts.since(firstDoubt))];
    for (const [block, initial] of before) {
      const versions = outcomes.map(({ changes }) => (changes ? (changes.get(block) ?? initial) : block.contents));
      block.contents = versions.reduce((a, b) => joinContents(a, b, why, this.exposed));
      if (block.escaped) this.exposed.add(block);
    }
    const values = outcomes.flatMap((outcome) => outcome.value ?? []);
    if (values.every((value) => isSame(values[0], value))) return values[0];
    for (const value of values) expose(value, this.exposed);
    return unknown(values.every(({ type }) => type.kind === values[0].type.kind) ? values[0].type : undefined, [
      ...values,
      ...why,
    ]);
  }
}
