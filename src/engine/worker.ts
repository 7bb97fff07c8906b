import { deserialize } from "node:v8";
import { type MessagePort, parentPort, receiveMessageOnPort, workerData } from "node:worker_threads";
import { Arena } from "../machine/arena.ts";
import type { KernelFacts } from "../machine/compiled.ts";
import { Bell } from "./bell.ts";
import { type Checker, withServices } from "./checker.ts";
import { Executor } from "./executor.ts";
import type { WorkerRequest, Workplace } from "./job.ts";
import type { KernelInstance } from "./kernel-instance.ts";
import { RollCall } from "./roll-call.ts";
import { TextureTable } from "./textures/table.ts";

export interface WorkerStart {
  index: number;
  bell: SharedArrayBuffer;
  port: MessagePort;
}

const WORK_BETWEEN_LOOKS = 2_000_000;
const WORK_BETWEEN_ANSWERS = 100_000;

/** Kernels of one kind need much the same JavaScript. */
const kindOf = ({ plugins, waitsForBlocks }: KernelFacts): string =>
  `${Object.keys(plugins).filter((name) => plugins[name])} ${waitsForBlocks}`;

/** The work of a worker thread: it runs blocks of whichever launch it is sent. */
export function serveLaunches(known: readonly Checker[], afterNewKind: (kind: string) => void): void {
  const { index, port, ...start } = workerData as WorkerStart;
  const bell = new Bell(start.bell);
  let requests = 0;
  const receive = <Message>(): Message => {
    while (!bell.listen("requests", requests, Number.POSITIVE_INFINITY));
    requests++;
    return receiveMessageOnPort(port)?.message;
  };
  parentPort?.postMessage("started");

  const { arena, machine } = receive<Workplace>();
  const textures = new TextureTable();
  const plugins = withServices(known.filter(({ name }) => machine.checkers.includes(name)));
  const executor = new Executor(new Arena(arena), machine, index, plugins, textures);
  bell.isReady = true;

  for (const served = new Set<KernelInstance>(); ; ) {
    const request = receive<WorkerRequest>();
    const { image } = request;
    const kernel = executor.instanceOf(
      typeof image === "number" ? image : { ...image, facts: deserialize(image.facts) },
    );
    if ("shape" in request) {
      kernel.rehearse(request.shape);
      continue;
    }
    if (request.textures) textures.restore(request.textures);
    if (!bell.take(request.job.launchNumber)) continue;
    const share = executor.begin(kernel, request.job);
    executor.enter(share);
    share.goParallel();
    if (request.job.isInOrder) new RollCall(share).work(WORK_BETWEEN_ANSWERS, () => executor.enter(share));
    else while (share.advance(WORK_BETWEEN_LOOKS) !== "over");
    port.postMessage(share.finish());
    bell.ring("answers");
    if (index === 1 && !served.has(kernel)) afterNewKind(kindOf(kernel.facts));
    served.add(kernel);
  }
}
