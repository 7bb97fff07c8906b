/** Turns findings into edits of the source. It decides no verdict: `run` shows them as advice, and `fix` tries them. */
import type { Finding } from "../findings/finding.ts";
import type { RuleId } from "../findings/rule-ids.ts";
import type { Code } from "./code.ts";
import { atomicUpdate, ownElement, widenScope } from "./remedies/atomics.ts";
import { addBarriers, hoistBarrier, widenWarpSync } from "./remedies/barriers.ts";
import { guardCoordinates } from "./remedies/guards.ts";
import { mirrorEdge, rowLength, strictBound } from "./remedies/indices.ts";
import { fillShared, setFirst } from "./remedies/initial-values.ts";
import { padRows, swapAxes } from "./remedies/layout.ts";
import { fitMask, skipAbsentLanes } from "./remedies/masks.ts";
import { allocateManaged, dropSecondFree, narrowLoad, passDeviceTwin } from "./remedies/pointers.ts";
import { moveToX, raiseBounds, roundGridUp, smallerBlock, spreadOverBlocks } from "./remedies/shapes.ts";
import { optInShared, sizeShared } from "./remedies/shared-sizes.ts";
import { fitCopy, sizeAllocation, wholeCopy } from "./remedies/sizes.ts";
import { waitForCopies, waitForGpu } from "./remedies/waits.ts";
import type { Remedies, Remedy } from "./remedy.ts";

/** Edits that the finding came with. */
const given: Remedies = ({ fixes }) => fixes.filter(({ edits }) => edits?.length);

const REMEDIES: Partial<Record<RuleId, Remedies[]>> = {
  "out-of-bounds": [strictBound, sizeShared, guardCoordinates, sizeAllocation, rowLength, mirrorEdge, given],
  "invalid-copy": [fitCopy, given],
  "uninitialized-read": [wholeCopy, setFirst, fillShared],
  "misaligned-access": [narrowLoad],
  "invalid-free": [given, dropSecondFree],
  "host-pointer-on-device": [passDeviceTwin, given],
  "device-pointer-on-host": [given, allocateManaged],
  "data-race": [
    widenScope,
    guardCoordinates,
    rowLength,
    ownElement,
    spreadOverBlocks,
    atomicUpdate,
    widenWarpSync,
    addBarriers,
  ],
  "barrier-divergence": [hoistBarrier],
  "warp-mask": [fitMask, skipAbsentLanes],
  "missing-sync": [waitForGpu],
  "missing-wait": [waitForCopies],
  "empty-launch": [roundGridUp],
  "incomplete-coverage": [given, roundGridUp],
  "block-too-large": [smallerBlock],
  "block-dim-limit": [smallerBlock],
  "grid-dim-limit": [moveToX],
  "launch-bounds-exceeded": [smallerBlock, raiseBounds],
  "too-many-registers": [smallerBlock],
  "shared-memory-limit": [optInShared],
  "bank-conflict": [padRows],
  "uncoalesced-access": [swapAxes],
};

/** Best first. One without edits is advice that only a person can follow. */
export function remediesFor(finding: Finding, code: Code): Remedy[] {
  const remedies = (REMEDIES[finding.rule] ?? [given]).flatMap((remedies) => remedies(finding, code));
  const editsOf = (remedy: Remedy): string => JSON.stringify(remedy.edits);
  return remedies.filter((remedy, at) => remedies.findIndex((other) => editsOf(other) === editsOf(remedy)) === at);
}
