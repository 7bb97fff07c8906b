// The build makes worker-program.js of gpu-worker.ts. A worker is ended from outside, so it saves as it goes.
import { runProgram } from "../cache/run-program.ts";
import type * as Program from "./gpu-worker.ts";

const { entry, saveBytecode } = runProgram<typeof Program>(new URL("worker-program.js", import.meta.url), "");
saveBytecode();
entry.serve(saveBytecode);
