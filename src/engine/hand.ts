import { serialize } from "node:v8";
import {
  MessageChannel,
  type MessagePort,
  receiveMessageOnPort,
  SHARE_ENV,
  Worker,
  type WorkerOptions,
} from "node:worker_threads";
import { Bell } from "./bell.ts";
import type { Answer, BlockShape, Job, KernelImage, Letter, PackedImage, Workplace } from "./job.ts";
import type { TextureTable } from "./textures/table.ts";
import type { WorkerStart } from "./worker.ts";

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
  /** For each kernel that it has, the edition of the job that it was sent last. */
  private readonly editions = new Map<number, number | undefined>();
  private texturesVersion = -1;
  private answers = 0;
  private failure: unknown;

  constructor(index: number, isBrisk: boolean) {
    const { port1, port2 } = new MessageChannel();
    const workerData: WorkerStart = { index, isBrisk, bell: this.bell.buffer, port: port2 };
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

  /** Lets it load its code, once V8's flags are final. */
  release(): void {
    this.bell.ring("requests");
  }

  /** Before any other letter. */
  brief(workplace: Workplace): void {
    this.send(workplace);
    this.release();
  }

  rehearse(image: KernelImage, shape: BlockShape): void {
    this.send({ image: this.nameOf(image), shape });
    this.bell.ring("requests");
  }

  offer(image: KernelImage, job: Job, table: TextureTable): void {
    const hasTextures = this.texturesVersion === table.version;
    if (!hasTextures || this.editions.get(image.id) !== job.edition) {
      this.send({ image: this.nameOf(image), job, textures: hasTextures ? undefined : table.snapshot() });
      this.editions.set(image.id, job.edition);
      this.texturesVersion = table.version;
    }
    this.lastLaunch = job.launchNumber;
    this.isEngaged = true;
    this.bell.offer(image.id, job);
  }

  private send(letter: Letter | Workplace): void {
    this.port.postMessage(letter);
    this.bell.countLetter();
  }

  private nameOf(image: KernelImage): Letter["image"] {
    if (this.editions.has(image.id)) return image.id;
    this.editions.set(image.id, undefined);
    return packed(image);
  }

  /** Once no blocks are left to deal out. Gives nothing if it has not finished in time, and null if it never began. */
  collect(milliseconds: number): Answer | null | undefined {
    const { bell } = this;
    if (this.failure) throw this.failure;
    const isWithdrawn = bell.withdraw(this.lastLaunch);
    this.isEngaged = !isWithdrawn && !bell.listen("answers", this.answers, milliseconds);
    if (isWithdrawn) return null;
    if (this.isEngaged) return undefined;
    this.answers++;
    return {
      sites: bell.answeredSites,
      news: bell.answerHasLetter ? receiveMessageOnPort(this.port)?.message : undefined,
    };
  }

  /** It finishes starting first: ending a worker while it loads koffi aborts the whole process. */
  async stop(): Promise<void> {
    this.thread.ref();
    this.release();
    await this.started;
    await this.thread.terminate();
    this.port.close();
  }
}
