import { lineOf } from "../findings/line-key.ts";
import { type KernelExports, Site } from "../machine/abi.ts";
import type { Arena, Pool } from "../machine/arena.ts";
import { type KernelFacts, mayBeIn } from "../machine/compiled.ts";
import type { Plugin } from "./checker.ts";
import type { LoadedKernel } from "./execution.ts";
import { type BlockShape, Control, haveLikeBlocks, type Job, type KernelImage } from "./job.ts";
import { ResidentBlock } from "./resident-block.ts";
import { resolveService } from "./warp-call.ts";
import { type JointWatch, joinWatches } from "./watches.ts";

const SHAPES_KEPT = 8;

/** A compiled kernel on one worker, with its site records and the memory of its idle blocks. */
export class KernelInstance implements LoadedKernel {
  readonly facts: KernelFacts;
  readonly exports: KernelExports;
  readonly lineOf: number[];
  readonly sites: number;
  readonly watch: JointWatch;
  readonly globalSites: number[] = [];
  readonly services: (ReturnType<typeof resolveService> | undefined)[];
  private control: { pointer: number; words: Uint32Array } | undefined;
  private last: { shape: BlockShape; blocks: ResidentBlock[] } | undefined;
  private readonly idle = new Map<string, ResidentBlock[]>();

  constructor(
    private readonly arena: Arena,
    private readonly pool: Pool,
    readonly image: KernelImage,
    imports: Record<string, object>,
    plugins: Plugin[],
  ) {
    const { facts, module } = image;
    this.watch = joinWatches(plugins, facts);
    this.facts = facts;
    this.exports = new WebAssembly.Instance(module, imports as WebAssembly.Imports).exports as unknown as KernelExports;
    this.services = facts.sites.map(({ service }) => service && resolveService(service.modifiers));
    this.sites = pool.take(facts.sites.length * Site.byteLength);
    const firstOnLine = new Map<string, number>();
    this.lineOf = facts.sites.map(({ location, access }, index) => {
      const key = `${lineOf(location)}:${access?.kind}`;
      if (!firstOnLine.has(key)) firstOnLine.set(key, index);
      return firstOnLine.get(key) ?? index;
    });
    for (const [index, { access }] of facts.sites.entries()) {
      if (!access) continue;
      arena.set(this.site(index), Site.index, index);
      if (mayBeIn(access, "global")) this.globalSites.push(index);
    }
    this.watch.markSites?.(arena, this);
  }

  site(index: number): number {
    return this.sites + index * Site.byteLength;
  }

  /** The words of `Control`. */
  controlOf({ control }: Job): Uint32Array {
    if (this.control?.pointer !== control)
      this.control = { pointer: control, words: this.arena.words(control, Control.backlogLock) };
    return this.control.words;
  }

  /** The idle blocks that have a shape. Taking from the list and adding to it are the caller's. */
  idleBlocks(shape: BlockShape): ResidentBlock[] {
    if (!this.last || !haveLikeBlocks(this.last.shape, shape))
      this.last = { shape, blocks: this.idleBlocksOfShape(shape) };
    return this.last.blocks;
  }

  private idleBlocksOfShape({ block, dynamicSharedBytes, stackBytes, era }: BlockShape): ResidentBlock[] {
    const shape = `${block[0]} ${block[1]} ${block[2]} ${dynamicSharedBytes} ${stackBytes} ${era}`;
    const known = this.idle.get(shape);
    if (known) return known;
    for (const [oldest, blocks] of this.idle) {
      if (this.idle.size < SHAPES_KEPT) break;
      for (const each of blocks.splice(0)) each.destroy();
      this.idle.delete(oldest);
    }
    const blocks: ResidentBlock[] = [];
    this.idle.set(shape, blocks);
    return blocks;
  }

  newBlock(shape: BlockShape): ResidentBlock {
    return new ResidentBlock(this.arena, this.pool, this.image, shape, this.watch);
  }

  /** Makes the first block of a launch that is expected. */
  rehearse(shape: BlockShape): void {
    this.idleBlocks(shape).push(this.newBlock(shape));
  }
}
