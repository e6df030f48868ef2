import { execFile } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import type { Environment } from "../../platform/environment.ts";
import type { Engine } from "../../platform/hosts.ts";
import { errnoOf } from "../../protocol/errors.ts";
import { type Approach, type Carrier, HostFault } from "./carrier.ts";
import { OWNER_LABEL, podManifest } from "./pod_manifest.ts";

const POLL_FIRST_MS = 500;
const POLL_MAX_MS = 5000;
const REQUEST_PATIENCE_MS = 30_000;
/** A cluster may be adding a node, so a pod that none has room for is waited for this long. */
const UNSCHEDULABLE_PATIENCE_MS = 10 * 60_000;
/** A first `ErrImagePull` may pass, and is followed by `ImagePullBackOff` if it does not. */
const HOPELESS = /^(ImagePullBackOff|ErrImageNeverPull|InvalidImageName|CreateContainer\w*Error|RunContainerError)$/;
const REFUSAL = /\(Forbidden\)|\(NotFound\)|\(BadRequest\)|is invalid/;

interface Cause {
  reason?: string;
  message?: string;
}

interface Pod {
  metadata: { deletionTimestamp?: string };
  spec: { containers: { name: string }[] };
  status: Cause & {
    phase: string;
    conditions?: (Cause & { type: string; status: string })[];
    containerStatuses?: ContainerStatus[];
    initContainerStatuses?: ContainerStatus[];
  };
}

interface ContainerStatus {
  name: string;
  state: { running?: object; waiting?: Cause; terminated?: Cause };
}

/** A pod for each place, through the user's `kubectl`. It needs no right but those on pods and their `exec`. */
export class Kubernetes implements Carrier {
  readonly isEnclosing = true;
  readonly #words: string[];

  constructor(private readonly engine: Extract<Engine, { kind: "kubernetes" }>, private readonly owner: string) {
    this.#words = [...engine.context ? [`--context=${engine.context}`] : [], `--namespace=${engine.namespace}`];
  }

  async shellAt({ place, mayCreate, leaseMs, env, signal, onWait }: Approach): Promise<string[]> {
    const name = this.#nameOf(place);
    const look = async (): Promise<Pod | null> =>
      JSON.parse(await this.#kubectl(env, ["get", "pod", name, "--ignore-not-found", "--output=json"]) || "null");
    const create = async (): Promise<Pod> => {
      signal.throwIfAborted();
      const manifest = JSON.stringify(podManifest(this.engine, { name, owner: this.owner, leaseMs }));
      return JSON.parse(await this.#kubectl(env, ["create", "--filename=-", "--output=json"], manifest));
    };
    const startedAt = performance.now();
    for (let pauseMs = POLL_FIRST_MS;; pauseMs = Math.min(pauseMs * 1.3, POLL_MAX_MS)) {
      const pod = await look() ?? (mayCreate ? await create() : undefined);
      if (!pod) throw new Error(`The pod ${name} is gone`);
      const { status, spec: { containers: [worker] } } = pod;
      if (status.containerStatuses?.some(({ name, state }) => name === worker!.name && state.running)) {
        return ["kubectl", ...this.#words, "exec", "--stdin", name, `--container=${worker!.name}`, "--", "sh"];
      }
      const cause = causeOf(pod);
      const words = [cause?.reason, cause?.message].filter(Boolean).join(": ");
      if (pod.metadata.deletionTimestamp) throw new Error(`The pod ${name} is being deleted`);
      if (status.phase === "Failed" || status.phase === "Succeeded") {
        throw new HostFault(`The pod ${name} has ended: ${words}`);
      }
      const isUnplaced = cause?.reason === "Unschedulable";
      if (
        HOPELESS.test(cause?.reason ?? "") || (isUnplaced && performance.now() - startedAt > UNSCHEDULABLE_PATIENCE_MS)
      ) {
        throw new HostFault(`The pod ${name} cannot start: ${words}`);
      }
      if (cause?.message) onWait(`The pod ${name} has not started: ${words}`);
      await sleep(pauseMs, undefined, { signal });
    }
  }

  async sweep(isWanted: (place: string) => boolean, env: Environment): Promise<void> {
    const listing = await this.#kubectl(env, [
      "get",
      "pods",
      `--selector=${OWNER_LABEL}=${this.owner}`,
      "--output=name",
    ]);
    const unwanted = listing.split("\n").filter((pod) => pod && !isWanted(pod.replace(`pod/${this.#nameOf("")}`, "")));
    if (unwanted.length === 0) return;
    await this.#kubectl(env, ["delete", ...unwanted, "--ignore-not-found", "--grace-period=1", "--wait=false"]);
  }

  #nameOf(place: string): string {
    return `roost-${this.owner}-${place}`;
  }

  #kubectl(env: Environment, args: string[], input: string = ""): Promise<string> {
    return new Promise((resolve, reject) => {
      const options = { env, timeout: REQUEST_PATIENCE_MS, maxBuffer: 16 * 1024 * 1024 };
      const { stdin } = execFile("kubectl", [...this.#words, ...args], options, (error, stdout, stderr) => {
        if (!error) return resolve(stdout);
        if (errnoOf(error) === "ENOENT") return reject(new HostFault("kubectl is not on the PATH. Install it"));
        // Before its own error, kubectl logs each try of its client's.
        const cause = stderr.replace(/^[EWI]\d{4} .*\n/gm, "").trim() || "the cluster gave no answer";
        reject(new (REFUSAL.test(cause) ? HostFault : Error)(`kubectl ${args[0]} failed: ${cause}`));
      });
      stdin?.on("error", () => {}).end(input);
    });
  }
}

/** Kubernetes' own word on why the pod is not running. */
function causeOf({ status }: Pod): Cause | undefined {
  const containers = [...status.initContainerStatuses ?? [], ...status.containerStatuses ?? []];
  const causes = [
    status,
    ...containers.map(({ state }) => state.waiting ?? state.terminated),
    status.conditions?.find(({ type, status }) => type === "PodScheduled" && status === "False"),
  ];
  return causes.find((cause) => cause?.message) ?? causes.find((cause) => cause?.reason);
}
