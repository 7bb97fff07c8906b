import { deserialize } from "node:v8";
import { type MessagePort, parentPort, receiveMessageOnPort, workerData } from "node:worker_threads";
import { Arena } from "../machine/arena.ts";
import type { KernelFacts } from "../machine/compiled.ts";
import { Bell, type Offer } from "./bell.ts";
import { type Checker, withServices } from "./checker.ts";
import { Executor } from "./executor.ts";
import type { Job, Letter, Workplace } from "./job.ts";
import type { KernelInstance } from "./kernel-instance.ts";
import { RollCall } from "./roll-call.ts";
import type { Share } from "./share.ts";
import { TextureTable } from "./textures/table.ts";

export interface WorkerStart {
  index: number;
  /** It stays awake for a moment after a launch. */
  isBrisk: boolean;
  bell: SharedArrayBuffer;
  port: MessagePort;
}

const WORK_BETWEEN_LOOKS = 2_000_000;
const WORK_BETWEEN_ANSWERS = 100_000;

/** Kernels of one kind need much the same JavaScript. */
const kindOf = ({ plugins, waitsForBlocks }: KernelFacts): string =>
  `${Object.keys(plugins).filter((name) => plugins[name])} ${waitsForBlocks}`;

/** Runs blocks of whichever launch it is offered. */
class Servant {
  private readonly textures = new TextureTable();
  private readonly executor: Executor;
  /** For each kernel, a share of a launch like the last that it was told of, made while there was time. */
  private readonly next = new Map<number, Share>();

  constructor(known: readonly Checker[], index: number, { arena, machine }: Workplace) {
    const plugins = withServices(known.filter(({ name }) => machine.checkers.includes(name)));
    this.executor = new Executor(new Arena(arena), machine, index, plugins, this.textures);
  }

  read(letter: Letter): void {
    const { image } = letter;
    const kernel = this.executor.instanceOf(
      typeof image === "number" ? image : { ...image, facts: deserialize(image.facts) },
    );
    if ("shape" in letter) return kernel.rehearse(letter.shape);
    if (letter.textures) this.textures.restore(letter.textures);
    this.standBy(kernel, letter.job);
  }

  standBy(kernel: KernelInstance, job: Job): void {
    this.next.set(kernel.image.id, this.executor.begin(kernel, { ...job }));
  }

  run({ image, launchNumber, firstThread, oldestThread }: Offer): Share {
    const { executor } = this;
    const share = this.next.get(image) as Share;
    const { job } = share.run;
    job.launchNumber = launchNumber;
    job.firstThread = firstThread;
    job.oldestThread = oldestThread;
    executor.enter(share);
    share.goParallel();
    if (job.isInOrder) new RollCall(share).work(WORK_BETWEEN_ANSWERS, () => executor.enter(share));
    else while (share.advance(WORK_BETWEEN_LOOKS) !== "over");
    return share;
  }
}

/** The life of a worker thread, once it has been released. */
export function serveLaunches(known: readonly Checker[], afterNewKind: (kind: string) => void): void {
  const { index, isBrisk, port, ...start } = workerData as WorkerStart;
  const bell = new Bell(start.bell, isBrisk);
  const nextLetter = <Message>(): Message => receiveMessageOnPort(port)?.message;
  parentPort?.postMessage("started");
  for (let rings = bell.rings("requests"); bell.letters === 0; rings++)
    bell.listen("requests", rings, Number.POSITIVE_INFINITY);
  const servant = new Servant(known, index, nextLetter<Workplace>());
  const served = new Set<KernelInstance>();

  for (let letters = 1; ; ) {
    const rings = bell.rings("requests");
    // What an offer needs was sent before it.
    const { offered } = bell;
    for (; letters < bell.letters; letters++) servant.read(nextLetter<Letter>());
    if (!bell.isReady) bell.isReady = true;
    const offer = bell.accept(offered);
    if (offer) {
      const share = servant.run(offer);
      const news = share.finish();
      if (news) port.postMessage(news);
      bell.answer(share.kernel.sites, news !== undefined);
      servant.standBy(share.kernel, share.run.job);
      if (index === 1 && !served.has(share.kernel)) afterNewKind(kindOf(share.kernel.facts));
      served.add(share.kernel);
    }
    bell.listen("requests", rings, Number.POSITIVE_INFINITY);
  }
}
