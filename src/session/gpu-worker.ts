/** The entry point of a worker thread. */
import { serveLaunches } from "../engine/worker.ts";
import { ALL_CHECKERS } from "./checkers.ts";

export const serve = (afterNewKind: (kind: string) => void): void => serveLaunches(ALL_CHECKERS, afterNewKind);
