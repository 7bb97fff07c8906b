import { setImmediate as nextTurn } from "node:timers/promises";
import type { HostThread } from "../runtime/caller.ts";
import { exportOf } from "../runtime/exports.ts";
import { judgeBuffer, judgeFault } from "../runtime/host-faults.ts";
import type { SchedulerEvents } from "../runtime/order/flights.ts";
import { Scheduler } from "../runtime/order/scheduler.ts";
import type { Pending } from "../runtime/pending.ts";
import { Runtime, type Surroundings } from "../runtime/runtime.ts";
import { serve } from "../runtime/serve.ts";
import type { HostLines } from "../toolchain/host-lines.ts";
import { CallSites } from "./call-sites.ts";
import { afterLateFork, effectOf } from "./forks.ts";
import { HostProcess, ProcessEnded } from "./host-process.ts";
import { signalName } from "./linux.ts";
import { Effect, type Mailbox, Memo, Request, type Slot, State, Verdict } from "./mailbox.ts";
import { isAlive } from "./processes.ts";

/** However busy the program keeps it, the server lets timers and signals run this often. */
const TURN_MS = 20;
const DISMISSAL_MS = 100;
/** A fault's `si_code` when the address is known; other codes mean a signal that was sent, or a wild address. */
const ADDRESS_CODES = [1, 2];

interface Client {
  host: HostProcess;
  runtime: Runtime;
  sites: CallSites;
  /** It has made a call that starts CUDA. */
  hasStarted: boolean;
  isForkedTooLate: boolean;
}

export interface ServerOptions extends Omit<Surroundings, "scheduler">, SchedulerEvents {
  mailbox: Mailbox;
  lines: HostLines;
}

function memoOf(call: string, { lastError }: HostThread): number {
  if (lastError !== 0) return Memo.forget;
  return call === "cudaGetLastError" || call === "cudaPeekAtLastError" ? Memo.answersZero : Memo.keep;
}

/** Answers the requests of every process of the program: a script may start several, and each has its own runtime. */
export class Server {
  readonly runtimes: Runtime[] = [];
  readonly scheduler: Scheduler;
  readonly #options: ServerOptions;
  readonly #clients = new Map<number, Client>();
  #parked = 0;
  #isClosed = false;

  constructor(options: ServerOptions) {
    this.#options = options;
    this.scheduler = new Scheduler(
      { onIdle: options.onIdle, broke: (error) => this.#fail(error) },
      options.settings.timeoutSeconds,
    );
  }

  /** Resolves after `close`. */
  async serve(): Promise<void> {
    const { mailbox } = this.#options;
    const dismissing = setInterval(() => {
      for (const { host } of this.#clients.values()) host.dismissLoneAttendant();
    }, DISMISSAL_MS);
    let turnEnds = 0;
    while (!this.#isClosed) {
      const { doorbell } = mailbox;
      this.#sweep();
      const isBusy = this.#parked > 0 || !this.scheduler.isIdle;
      if (isBusy || !mailbox.waitBriefly(doorbell)) await mailbox.waitLong(doorbell);
      else if (performance.now() > turnEnds) await nextTurn();
      else continue;
      turnEnds = performance.now() + TURN_MS;
    }
    clearInterval(dismissing);
  }

  serves(pid: number): boolean {
    return this.#clients.has(pid);
  }

  close(): void {
    this.#isClosed = true;
    this.#options.mailbox.ring();
  }

  #sweep(): void {
    for (const slot of this.#options.mailbox.slots) {
      if (slot.isTaken || slot.state !== State.call) continue;
      slot.isTaken = true;
      try {
        const answered = this.#answer(slot);
        if (answered) this.#park(slot, answered);
      } catch (error) {
        this.#drop(slot, error);
      }
    }
  }

  #park(slot: Slot, answered: Promise<void>): void {
    this.#parked++;
    answered.catch((error) => this.#drop(slot, error)).finally(() => this.#parked--);
  }

  #drop(slot: Slot, error: unknown): void {
    if (!this.#isClosed && error instanceof ProcessEnded) slot.abandon();
    this.#fail(error);
  }

  #fail(error: unknown): void {
    if (!(error instanceof ProcessEnded)) this.#options.broke(error);
  }

  #reply(slot: Slot, result: number, operand?: number, memo?: number): void {
    if (!this.#isClosed) slot.reply(result, operand, memo);
  }

  #answer(slot: Slot): Pending {
    if (this.scheduler.isRunning) return this.scheduler.quiet(() => this.#answer(slot));
    const request = slot.word("request");
    if (request === Request.hello) return this.#welcome(slot);
    const client = this.#clients.get(slot.word("process"));
    // A forked child that has made no call yet can only have crashed, or passed a buffer to the system.
    if (!client) return this.#reply(slot, 0);
    if (request === Request.fault) return this.#answerFault(slot, client);
    if (request === Request.buffer) return this.#answerBuffer(slot, client);
    if (request === Request.callbackDone) return this.#finishCallback(slot, client);

    const entry = exportOf(request - Request.firstExport);
    const thread = client.runtime.thread(slot.word("thread"), slot.word("inCallback") !== 0);
    const result = serve(client.runtime, {
      entry,
      definition: client.isForkedTooLate ? afterLateFork(entry) : entry.definition,
      area: slot.area,
      thread,
      inCallback: slot.word("inCallback") !== 0,
      site: client.sites.of(slot),
    });
    const effect = client.hasStarted ? Effect.starts : effectOf(entry.name);
    client.hasStarted = effect === Effect.starts;
    if (typeof result === "number") return this.#reply(slot, result, effect, memoOf(entry.name, thread));
    return result.then((value) => this.#reply(slot, value, effect, memoOf(entry.name, thread)));
  }

  /** Processes that have ended give their memory back first, once the work that they left behind is over. */
  #welcome(slot: Slot): Pending {
    const ended = [...this.#clients.values()].filter(
      ({ host }) => host.pid === slot.word("process") || !isAlive(host.pid),
    );
    for (const { host } of ended) {
      host.abandon();
      this.#clients.delete(host.pid);
    }
    return this.scheduler.drain(
      ({ owner }) => ended.some(({ runtime }) => runtime === owner),
      () => {
        for (const { runtime } of ended) runtime.allocations.abandon();
        this.#admit(slot);
      },
    );
  }

  #admit(slot: Slot): void {
    const { mailbox, lines, readSource } = this.#options;
    const host = new HostProcess(mailbox, slot);
    const runtime = new Runtime(host, { ...this.#options, scheduler: this.scheduler });
    this.runtimes.push(runtime);
    const sites = new CallSites(host, lines, readSource);
    const isForkedTooLate = slot.argument(1) !== 0;
    this.#clients.set(host.pid, { host, runtime, sites, hasStarted: isForkedTooLate, isForkedTooLate });
    this.#reply(slot, 0);
  }

  /** Its thread stays until the work that the callback held back has run, to carry out orders for it. */
  async #finishCallback(slot: Slot, { host }: Client): Promise<void> {
    host.callbackDone(slot.argument(0));
    await nextTurn();
    await this.scheduler.settle(() => this.#reply(slot, 0));
  }

  #answerFault(slot: Slot, { runtime, sites }: Client): void {
    const [number, address, isWrite, instruction, code, isCaught, savedRegisters] = [0, 1, 2, 3, 4, 5, 6].map((index) =>
      slot.argument(index),
    );
    const signal = signalName(number);
    const verdict = judgeFault(runtime, {
      signal,
      address: signal === "SIGSEGV" && ADDRESS_CODES.includes(code) ? address : undefined,
      isWrite: isWrite !== 0,
      instruction,
      savedRegisters,
      isCaught: isCaught !== 0,
      site: sites.of(slot),
    });
    if (typeof verdict === "string") this.#reply(slot, Verdict[verdict]);
    else this.#reply(slot, Verdict.step, verdict.step);
  }

  #answerBuffer(slot: Slot, { runtime, sites }: Client): void {
    const [address, length, isWrite] = [0, 1, 2].map((index) => slot.argument(index));
    judgeBuffer(runtime, { address, length, isWrite: isWrite !== 0, site: sites.of(slot) });
    this.#reply(slot, 0);
  }
}
