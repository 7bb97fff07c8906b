/** Every checker. This is the only place that names them. */
export { counters } from "../checkers/counters/index.ts";
export { coverage } from "../checkers/coverage/index.ts";
export { footprints } from "../checkers/footprints/index.ts";
export { grids } from "../checkers/grids/index.ts";
export { init } from "../checkers/init/index.ts";
export { numeric } from "../checkers/numeric/index.ts";
export { parents } from "../checkers/parents/index.ts";
export { peers } from "../checkers/peers/index.ts";
export { pitch } from "../checkers/pitch/index.ts";
export { placement } from "../checkers/placement/index.ts";
export { pools } from "../checkers/pools/index.ts";
export { race } from "../checkers/race/index.ts";
export { registers } from "../checkers/registers/index.ts";
export { sync } from "../checkers/sync/index.ts";
export { waits } from "../checkers/waits/index.ts";
export { work } from "../checkers/work/index.ts";
