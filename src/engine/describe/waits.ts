/** Findings about launches that do not end. */

import type { Finding } from "../../findings/finding.ts";
import type { Text } from "../../findings/text.ts";
import type { Incident, Waiter } from "../incidents.ts";
import type { Scene } from "./scene.ts";
import { error, relate } from "./scene.ts";
import * as say from "./stop-messages.ts";

function withAddendum({ circumstances: { more } }: Scene, finding: Finding): Finding {
  return {
    ...finding,
    related: [...(finding.related ?? []), ...(more?.related ?? [])],
    notes: [...(finding.notes ?? []), ...(more?.notes ?? [])],
    fixes: [...(more?.fixes ?? []), ...(finding.fixes ?? [])],
  };
}

export function describeDeadlock(scene: Scene, incident: Incident<"deadlock">): Finding {
  const { waiters, unstarted = 0 } = incident.detail;
  const { job } = scene.circumstances;
  const more = whoWaits(scene, waiters);
  const notes = unstarted > 0 ? [say.blocksCannotStart(unstarted, job.residentBlocks)] : [];
  const fix = unstarted > 0 ? say.launchCooperatively : say.breakCycle;
  return withAddendum(scene, error(scene, incident, "deadlock", say.deadlock(scene.kernel), fix, { ...more, notes }));
}

export function describeHang(scene: Scene, incident: Incident<"hang">): Finding {
  const { options, job } = scene.circumstances;
  const reached = say.blocksFinished(incident.first.block, job.blocks);
  const stuck = error(scene, incident, "hang", say.hang(scene.kernel, options.timeoutSeconds), say.checkLoop, {
    count: 1,
    label: say.stillHere(scene.threadName(incident.first)),
    notes: [reached],
    fixes: [{ message: say.checkLoop }, { message: say.allowLonger }],
    related: scene.launchSite(),
  });
  if (!incident.detail.advancing) return withAddendum(scene, stuck);
  return {
    ...stuck,
    severity: "warning",
    message: say.overTime(scene.kernel, options.timeoutSeconds),
    notes: [reached, say.restUnchecked],
    fixes: [{ message: say.raiseLimit }],
  };
}

export function whoWaits(scene: Scene, waiters: Waiter[]): Pick<Finding, "label" | "related"> {
  const words = ({ threads, thread, on }: Waiter): Text => say.waitingHere(threads, scene.threadName(thread), on);
  return {
    label: words(waiters[0]),
    related: waiters.slice(1).flatMap((each) => relate(words(each), scene.locate(each.site))),
  };
}
