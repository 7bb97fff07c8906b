import type { LaunchResult, Progress, RunningLaunch } from "./api.ts";

export function runAlone(running: RunningLaunch): LaunchResult | Promise<LaunchResult> {
  const first = running.advance();
  return first instanceof Promise || first.state !== "finished" ? waitAlone(running, first) : first.result;
}

/** With nobody else to write memory, a launch that is stuck stays so. */
async function waitAlone(running: RunningLaunch, first: Progress | Promise<Progress>): Promise<LaunchResult> {
  let progress = await first;
  while (progress.state === "polling") progress = await running.advance();
  return progress.state === "finished" ? progress.result : running.abandon("deadlock");
}
