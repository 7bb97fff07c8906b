import { CudaCode } from "../findings/cuda-errors.ts";
import { type ArgumentArea, Call, type Entry } from "./call.ts";
import type { HostThread } from "./caller.ts";
import { Failure } from "./failure.ts";
import type { CallSite } from "./host.ts";
import { after, type Pending } from "./pending.ts";
import type { Runtime } from "./runtime.ts";
import type { Definition } from "./signature.ts";
import { text } from "./words.ts";

export interface Request {
  entry: Entry;
  definition: Pick<Definition, "invoke">;
  area: ArgumentArea;
  thread: HostThread;
  inCallback: boolean;
  site: CallSite;
}

/** Carries out one call, and gives what it returns. No kernel may be running. */
export function serve(runtime: Runtime, request: Request): Pending<number> {
  const { entry, thread, inCallback, site, area } = request;
  const { scheduler } = runtime;
  runtime.assignments.current = site;
  const result = attempt(new Call(runtime, entry, thread, site, area), request);
  if (scheduler.isIdle || inCallback) return result;
  return after(result, (value) =>
    scheduler.settle(() => {
      if (!scheduler.isIdle) runtime.depart();
      return value;
    }),
  );
}

const NEEDS_NO_START =
  /^(__cuda(Un)?[rR]egister|drywarp|nvtx|cu(Init|DriverGetVersion|GetError|GetProcAddress|GetExportTable))/;

const QUERIES = /^cu(CtxGet|DevicePrimaryCtxGetState|PointerGet)/;

const notStarted = text("`cuInit` has not been called", "还没有调用过 `cuInit`");

/** The runtime and the libraries start the driver by themselves. Programs probe for it, so a refusal may be an answer. */
function startDriver({ entry, runtime }: Call): void {
  if (NEEDS_NO_START.test(entry.name)) return;
  if (!entry.isDriver) runtime.driver.isStarted = true;
  else throw new Failure("cudaErrorInitializationError", QUERIES.test(entry.name) ? [] : notStarted);
}

function attempt(call: Call, { definition, area }: Request): Pending<number> {
  try {
    if (!call.runtime.driver.isStarted) startDriver(call);
    const result = definition.invoke(call, area);
    if (!(result instanceof Promise)) return result ?? 0;
    return result.then(
      (value) => value ?? 0,
      (error) => fail(call, error),
    );
  } catch (error) {
    return fail(call, error);
  }
}

function fail(call: Call, failure: unknown): number {
  if (!(failure instanceof Failure)) throw failure;
  const code = CudaCode[failure.error];
  const failed = call.runtime.failures.record(call, failure);
  const lack = failed.find(({ finding }) => finding.rule === "unsupported")?.finding;
  if (lack && call.runtime.hearsOfLacks) call.runtime.lacked = lack.message.en;
  else if (lack) call.runtime.stop();
  const { statusOf } = call.entry;
  if (statusOf) return statusOf(code);
  call.thread.lastError = code;
  call.thread.lastFailures = failed;
  return code;
}
