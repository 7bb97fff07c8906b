import { relate } from "../../engine/describe/scene.ts";
import { launchedHere, VERBS } from "../../engine/describe/words.ts";
import type { Finding, Location } from "../../findings/finding.ts";
import { type Text, verbatim } from "../../findings/text.ts";
import type { Member, Touch } from "./history.ts";
import type { Clash } from "./judge.ts";

const nameOf = ({ scene, isGrid }: Member): Text =>
  isGrid
    ? verbatim(`\`${scene.kernel}\``)
    : { en: `a copy or fill that \`${scene.kernel}\` queues`, zh: `\`${scene.kernel}\` 发起的拷贝或填充` };

function besideChild(parent: Text, verb: Text, memory: Text, child: Member): Text {
  const name = nameOf(child);
  const [en, zh] = child.isGrid ? ["its child grid ", "它的子网格 "] : ["", ""];
  return {
    en: `${parent.en} ${verb.en} ${memory.en} while ${en}${name.en} may be using it`,
    zh: `${parent.zh} ${verb.zh}${memory.zh}时，${zh}${name.zh} 可能正在使用它`,
  };
}

const besideSibling = (own: Text, verb: Text, memory: Text, other: Text): Text => ({
  en: `${own.en} ${verb.en} ${memory.en} while ${other.en}, in another stream on the device, may be using it`,
  zh: `${own.zh} ${verb.zh}${memory.zh}时，设备端另一个流里的 ${other.zh} 可能正在使用它`,
});

const acts = (name: Text, verb: Text): Text => ({
  en: `${name.en} ${verb.en} it here`,
  zh: `${name.zh} 在这里${verb.zh}它`,
});

const doneBy = (thread: Text): Text => ({
  en: `One that does this is ${thread.en}.`,
  zh: `${thread.zh} 就是这样做的。`,
});

const noWaiting: Text = {
  en: "A child grid comes after only what is ordered before its launch, and a kernel cannot wait for its children.",
  zh: "子网格只排在先于其启动的操作之后，而核函数无法等待自己的子网格。",
};

const streamsApart: Text = {
  en: "On the device, each block has a default stream of its own, and each launch into `cudaStreamFireAndForget` stands alone.",
  zh: "在设备端，每个线程块都有自己的默认流，而启动到 `cudaStreamFireAndForget` 的每个网格都是独立的。",
};

const onlyFlag: Text = {
  en: "Only an atomic or a flag may order the two, and no fence comes before it.",
  zh: "两者之间至多只有原子操作或标志来排序，而在它之前没有栅栏。",
};

const addFence: Text = {
  en: "call `__threadfence()` between the access and the atomic or flag that announces it",
  zh: "在这次访问和通告它的原子操作或标志之间调用 `__threadfence()`",
};

const orderSiblings: Text = {
  en: "launch both from one block into one stream, or join their streams by an event, or launch the later into `cudaStreamTailLaunch`",
  zh: "由同一个线程块把两者启动到同一个流，或用事件连接两个流，或把后者启动到 `cudaStreamTailLaunch`",
};

const FIXES: Record<"load" | "store", Text> = {
  load: {
    en: "use the child's results in another kernel, launched into `cudaStreamTailLaunch`; if the old value is meant, read it before the launch",
    zh: "把使用子网格结果的代码放进另一个核函数，并启动到 `cudaStreamTailLaunch`；如果要的是旧值，请在启动之前读取",
  },
  store: {
    en: "write before the launch, with `__syncthreads()` between if other threads write; or launch the child into `cudaStreamTailLaunch`",
    zh: "在启动之前写入，若由其他线程写入则在两者之间调用 `__syncthreads()`；或者把子网格启动到 `cudaStreamTailLaunch`",
  },
};

export const FENCED_FLAG: Text = {
  en: "accesses by a grid launched from a kernel, which a flag and a fence may order with those of another grid",
  zh: "由核函数启动的网格的访问，标志和栅栏可能已为它与另一个网格的访问排好了序",
};

export const placeOf = ({ member: { scene, kin, isGrid }, site }: Touch): Location | undefined =>
  isGrid ? scene.locate(site) : kin.location();

/** Two stores may write one value, and a plain read may only decide whether to try an atomic. */
export function severityOf({ earlier, later, flag }: Clash): Finding["severity"] {
  const kinds = [earlier, later].map(({ kind }) => kind).sort();
  return flag || ["store,store", "atomic,load"].includes(`${kinds}`) ? "warning" : "error";
}

export function describeClash(clash: Clash): Finding {
  const { earlier, later, child, flag } = clash;
  const [own, other] = child ? [earlier, later] : [later, earlier];
  const { scene } = own.member;
  const { name, related } = scene.allocation(own.allocation);
  const [actor, verb] = [nameOf(own.member), VERBS[own.kind]];
  const launches = child ? [child.kin] : [own, other].flatMap(({ member }) => (member.isGrid ? member.kin : []));
  const notes = child ? [doneBy(scene.threadName(child.thread)), noWaiting] : [streamsApart];
  const fix = child ? FIXES[own.kind === "load" ? "load" : "store"] : orderSiblings;
  return {
    rule: "missing-sync",
    severity: severityOf(clash),
    message: child
      ? besideChild(actor, verb, name, other.member)
      : besideSibling(actor, verb, name, nameOf(other.member)),
    location: placeOf(own),
    test: scene.circumstances.launch.test,
    related: [
      ...relate(acts(nameOf(other.member), VERBS[other.kind]), placeOf(other)),
      ...launches.flatMap((kin) => relate(launchedHere, kin.location())),
      ...related,
    ],
    notes: flag ? [...notes, onlyFlag] : notes,
    fixes: [{ message: flag ? addFence : fix }],
  };
}
