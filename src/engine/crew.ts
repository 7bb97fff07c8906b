import { MessageChannel, type MessagePort, receiveMessageOnPort, Worker } from "node:worker_threads";
import type { ArenaHandle } from "../machine/arena.ts";
import { Bell } from "./bell.ts";
import type { Job, JobResult, KernelImage, Machine, WorkerRequest } from "./job.ts";
import type { TextureTable } from "./textures/table.ts";
import type { WorkerStart } from "./worker.ts";

/** In warp instructions: the work that the main thread does alone in the time that a worker takes to start. */
const WORK_PER_START = 1_000_000;
/** And in the time that it takes to send a launch to one worker and read its answer. */
const WORK_PER_OFFER = 8000;

/** One worker thread, as the main thread sees it. */
export class Hand {
  readonly bell = new Bell();
  lastLaunch = -1;
  /** From an offer until its withdrawal or its answer. */
  isEngaged = false;
  private readonly thread: Worker;
  private readonly port: MessagePort;
  /** Settles when the worker is ready, or has failed to start. */
  private readonly started: Promise<unknown>;
  private readonly kernels = new Set<number>();
  private texturesVersion = -1;
  private answers = 0;
  private failure: unknown;

  constructor(start: Omit<WorkerStart, "bell" | "port">) {
    const { port1, port2 } = new MessageChannel();
    const workerData: WorkerStart = { ...start, bell: this.bell.buffer, port: port2 };
    const thread = new Worker(new URL("./gpu-worker.cjs", import.meta.url), { workerData, transferList: [port2] });
    this.started = new Promise((settle) => thread.once("message", settle).once("exit", settle));
    // A worker that cannot start never joins a launch, and the others do its share.
    thread.on("error", (error) => {
      this.failure = error;
      this.bell.isReady = false;
    });
    thread.unref();
    [this.thread, this.port] = [thread, port1];
  }

  offer(image: KernelImage, job: Job, table: TextureTable): void {
    const textures = this.texturesVersion === table.version ? undefined : table.snapshot();
    const request: WorkerRequest = { job, image: this.kernels.has(image.id) ? image.id : image, textures };
    [this.lastLaunch, this.texturesVersion] = [job.launchNumber, table.version];
    this.kernels.add(image.id);
    this.isEngaged = true;
    this.port.postMessage(request);
    this.bell.offer(job.launchNumber);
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
  private workSeen = 0;

  constructor(
    private readonly size: number,
    private readonly arena: ArenaHandle,
    private readonly machine: Machine,
    private readonly textures: TextureTable,
  ) {}

  get isAtWork(): boolean {
    return this.hands.some((hand) => hand.isEngaged);
  }

  /** Starts workers until there are this many, or as many as are allowed. */
  muster(count: number): void {
    const { hands, arena, machine } = this;
    while (hands.length < Math.min(this.size, count)) hands.push(new Hand({ arena, machine, index: hands.length + 1 }));
  }

  /**
   * The ready workers that a launch should be offered to, beside those that have it. Each one more saves less than the
   * last and costs the same, so the best number is the square root of the work to come over that cost.
   */
  volunteers(job: Job, { done, toCome, blocksLeft }: Outlook): Hand[] {
    const wanted = Math.min(blocksLeft, Math.floor(Math.sqrt(toCome / WORK_PER_OFFER)));
    this.workSeen += done;
    if (this.workSeen + toCome > WORK_PER_START) this.muster(wanted);
    return this.hands.filter(
      (hand, index) => index < wanted && hand.lastLaunch !== job.launchNumber && hand.bell.isReady,
    );
  }

  offer(hand: Hand, image: KernelImage, job: Job): void {
    hand.offer(image, job, this.textures);
  }

  async stop(): Promise<void> {
    await Promise.all(this.hands.splice(0).map((hand) => hand.stop()));
  }
}

/** In warp instructions: what the main thread has just done, and an estimate of the blocks that nobody has yet. */
export interface Outlook {
  done: number;
  toCome: number;
  blocksLeft: number;
}
