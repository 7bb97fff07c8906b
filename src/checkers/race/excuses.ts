/** Every race that is not reported. Each excuse is for one pair of accesses to one address. */

import type { Execution } from "../../engine/execution.ts";
import type { PreparedKernel } from "../../engine/kernel-store.ts";
import type { Unchecked } from "../../findings/report.ts";
import type { Text } from "../../findings/text.ts";
import { UncheckedTally } from "../../findings/unchecked-tally.ts";
import { tookLastEpoch } from "../../services/order/clock.ts";
import { Crowds } from "./crowd.ts";
import { raceFacts } from "./facts.ts";

const EXCUSES = {
  seed: { en: "plain read that seeds a compare-and-swap", zh: "为比较并交换提供初值的普通读取" },
  replica: {
    en: "read of a copy of an element, which only the thread that writes the element uses",
    zh: "对元素副本的读取，只有写回该元素的线程会用到它",
  },
  unison: {
    en: "library store of one value to one address by several lanes of a warp",
    zh: "库内同一线程束的多个线程向同一地址写入相同的值",
  },
  leader: {
    en: "library access for which another lane of the warp has acquired, with no warp sync since",
    zh: "由同一线程束的另一个线程完成获取、之后没有线程束同步的库内访问",
  },
  lookBack: {
    en: "library access that only the library's own relaxed flags put in order",
    zh: "仅靠库自身的宽松标志排序的库内访问",
  },
  crowd: {
    en: "access after more unordered reads or atomics than can be compared with it one by one",
    zh: "之前互不排序的读取或原子操作过多、无法逐一比对的访问",
  },
  firmOrder: {
    en: "access that is in order in this run, with no time left to see whether only a lock's turn or a relaxed mbarrier makes it so",
    zh: "在本次运行中有序的访问，但已来不及确认这是否只因锁的获取顺序或宽松的 mbarrier",
  },
  latecomer: {
    en: "access that meets one of a launch which began after this one had spread over several threads",
    zh: "与另一次启动相遇的访问，那次启动开始时本次启动已分散到多个线程上",
  },
  tooManyReleases: { en: "launch with too many releases to follow to its end", zh: "释放操作过多、无法跟踪到底的启动" },
  tooManyBarriers: {
    en: "launch with a block that passes too many barriers to follow its own races to the end",
    zh: "某个线程块的屏障过多、无法把块内竞争跟踪到底的启动",
  },
} satisfies Record<string, Text>;

export type Excuse = keyof typeof EXCUSES;

export type Counts = [site: number, excuse: Excuse, count: number][];

/** What one thread's share of a launch has excused. */
export class Excused {
  private readonly counts = new Map<string, Counts[number]>();

  add(site: number, excuse: Excuse, count = 1): void {
    const entry = this.counts.get(`${site} ${excuse}`) ?? [site, excuse, 0];
    entry[2] += count;
    this.counts.set(`${site} ${excuse}`, entry);
  }

  /** Generated code counts the crowds that it has cut short. */
  takeCuts({ arena, worker }: Execution): void {
    const cut = arena.get(worker, Crowds.cut) >>> 0;
    if (cut === 0) return;
    this.add(-1, "crowd", cut);
    arena.set(worker, Crowds.cut, 0);
  }

  list(run: Execution, isFull: boolean): Counts | undefined {
    if (isFull) this.add(-1, "tooManyReleases");
    if (tookLastEpoch(run)) this.add(-1, "tooManyBarriers");
    return this.counts.size > 0 ? [...this.counts.values()] : undefined;
  }
}

/** The same, over all launches. */
export class ExcuseLog {
  private readonly tally = new UncheckedTally();

  /** A seed is excused in generated code, so it counts once for a launch. */
  add({ image: { facts }, kernel }: PreparedKernel, brought: Counts[]): void {
    const note = (site: number, excuse: Excuse, count: number): void =>
      this.tally.add({ what: EXCUSES[excuse], count, location: facts.sites[site]?.location ?? kernel.location() });
    for (const counts of brought) for (const each of counts) note(...each);
    for (const site of raceFacts(facts).seeds) note(site, "seed", 1);
  }

  list(): Unchecked[] {
    return this.tally.list();
  }
}
