import { availableParallelism } from "node:os";
import { serialize } from "node:v8";
import {
  MessageChannel,
  type MessagePort,
  receiveMessageOnPort,
  SHARE_ENV,
  Worker,
  type WorkerOptions,
} from "node:worker_threads";
import { MAX_WORKERS } from "../machine/abi.ts";
import { Bell, SPIN_MILLISECONDS } from "./bell.ts";
import { type Effort, Meter, scaled, workersFor } from "./effort.ts";
import type { BlockShape, Job, JobResult, KernelImage, PackedImage, WorkerRequest, Workplace } from "./job.ts";
import type { TextureTable } from "./textures/table.ts";
import { enableWasmFeatures } from "./wasm-host.ts";
import type { WorkerStart } from "./worker.ts";

/** What one thread does in the time that a worker takes to start. */
const PER_START: Effort = { work: 1_000_000, milliseconds: 40 };

/** In a loop of short launches the main thread, the program and V8's optimiser each keep a core busy, and no worker may wait for one. */
const BRISK_WORKERS = availableParallelism() - 3;

const PACKED = new WeakMap<KernelImage, PackedImage>();

/** Facts are large, so they are written out once for all workers. */
function packed(image: KernelImage): PackedImage {
  const known = PACKED.get(image);
  if (known) return known;
  const bytes = serialize(image.facts);
  const facts = new Uint8Array(new SharedArrayBuffer(bytes.length));
  facts.set(bytes);
  const made = { id: image.id, module: image.module, facts };
  PACKED.set(image, made);
  return made;
}

/** One worker thread, as the main thread sees it. */
export class Hand {
  readonly bell = new Bell();
  lastLaunch = -1;
  /** From an offer until its withdrawal or its answer. */
  isEngaged = false;
  private readonly thread: Worker;
  private readonly port: MessagePort;
  /** Settles when the worker has loaded its code, or has failed to. */
  private readonly started: Promise<unknown>;
  private readonly kernels = new Set<number>();
  private texturesVersion = -1;
  private answers = 0;
  private failure: unknown;

  constructor(index: number) {
    const { port1, port2 } = new MessageChannel();
    const workerData: WorkerStart = { index, bell: this.bell.buffer, port: port2 };
    const options: WorkerOptions = { workerData, transferList: [port2], env: SHARE_ENV };
    const thread = new Worker(new URL("./gpu-worker.cjs", import.meta.url), options);
    this.started = new Promise((settle) => thread.once("message", settle).once("exit", settle));
    // A worker that cannot start never joins a launch, and the others do its share.
    thread.on("error", (error) => {
      this.failure = error;
      this.bell.isReady = false;
    });
    thread.unref();
    [this.thread, this.port] = [thread, port1];
  }

  /** Before anything else. */
  brief(workplace: Workplace): void {
    this.port.postMessage(workplace);
    this.bell.ring("requests");
  }

  rehearse(image: KernelImage, shape: BlockShape): void {
    this.port.postMessage({ image: this.nameOf(image), shape } satisfies WorkerRequest);
    this.bell.ring("requests");
  }

  offer(image: KernelImage, job: Job, table: TextureTable): void {
    const textures = this.texturesVersion === table.version ? undefined : table.snapshot();
    this.lastLaunch = job.launchNumber;
    this.texturesVersion = table.version;
    this.isEngaged = true;
    this.port.postMessage({ image: this.nameOf(image), job, textures } satisfies WorkerRequest);
    this.bell.offer(job.launchNumber);
  }

  private nameOf(image: KernelImage): WorkerRequest["image"] {
    if (this.kernels.has(image.id)) return image.id;
    this.kernels.add(image.id);
    return packed(image);
  }

  /** Once no blocks are left to deal out. Gives nothing if it has not finished in time, and null if it never began. */
  collect(milliseconds: number): JobResult | null | undefined {
    if (this.failure) throw this.failure;
    const isWithdrawn = this.bell.take(this.lastLaunch);
    this.isEngaged = !isWithdrawn && !this.bell.listen("answers", this.answers, milliseconds);
    if (isWithdrawn) return null;
    if (this.isEngaged) return undefined;
    this.answers++;
    return receiveMessageOnPort(this.port)?.message;
  }

  /** It finishes starting first: ending a worker while it loads koffi aborts the whole process. */
  async stop(): Promise<void> {
    this.thread.ref();
    await this.started;
    await this.thread.terminate();
    this.port.close();
  }
}

/** The worker threads. They are started when first wanted, and join a launch whenever they are ready. */
export class Crew {
  private readonly hands: Hand[] = [];
  private workplace: Workplace | undefined;
  private readonly seen = new Meter();
  private lastFinished = Number.NEGATIVE_INFINITY;
  /** As the latest long launch found them, or would have if they had helped with the one before. */
  private areAwake = false;

  constructor(readonly size: number) {}

  get mustered(): number {
    return this.hands.length;
  }

  get isReady(): boolean {
    return this.hands.every(({ bell }) => bell.isReady);
  }

  get isAtWork(): boolean {
    return this.hands.some((hand) => hand.isEngaged);
  }

  /** Starts workers until there are this many, or as many as are allowed. */
  muster(count: number): void {
    const { hands, workplace } = this;
    while (hands.length < Math.min(this.size, MAX_WORKERS - 1, count)) {
      // A worker's bytecode is bound to V8's flags.
      enableWasmFeatures();
      const hand = new Hand(hands.length + 1);
      if (workplace) hand.brief(workplace);
      hands.push(hand);
    }
  }

  /** Gives workers, which may start before there is a GPU, the one that they work for. */
  attach(workplace: Workplace): void {
    this.workplace = workplace;
    for (const hand of this.hands) hand.brief(workplace);
  }

  rehearse(image: KernelImage, shape: BlockShape): void {
    for (const hand of this.hands) hand.rehearse(image, shape);
  }

  /** The ready workers that a launch should be offered to, beside those that have it. */
  volunteers(job: Job, blocksLeft: number, perBlock: Effort): Hand[] {
    const { seen } = this;
    const wanted = this.wantedFor(blocksLeft, perBlock);
    const { work, milliseconds } = scaled(perBlock, job.blocks);
    const bar = scaled(PER_START, 1 + this.hands.length);
    if (seen.work + work > bar.work || seen.milliseconds + milliseconds > bar.milliseconds) this.muster(wanted);
    return this.hands.filter(
      (hand, index) => index < wanted && hand.lastLaunch !== job.launchNumber && !hand.isEngaged && hand.bell.isReady,
    );
  }

  wantedFor(blocks: number, perBlock: Effort): number {
    const brisk = this.areAwake ? Math.min(workersFor(blocks, perBlock, "awake"), BRISK_WORKERS) : 0;
    return Math.max(brisk, workersFor(blocks, perBlock, "asleep"));
  }

  noteStarted(): void {
    this.areAwake = performance.now() - this.lastFinished < SPIN_MILLISECONDS;
  }

  noteFinished({ work, milliseconds }: Effort): void {
    this.lastFinished = performance.now();
    this.seen.note(work, milliseconds);
  }

  async stop(): Promise<void> {
    await Promise.all(this.hands.splice(0).map((hand) => hand.stop()));
  }
}
