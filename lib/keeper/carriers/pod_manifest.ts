import { readFileSync } from "node:fs";
import { parse } from "yaml";
import * as z from "zod";
import { messageOf } from "../../protocol/errors.ts";
import { leaseMarginMs } from "../../protocol/hosts.ts";
import { ALIVE_FILE, LEAVING_FILE, POD_FOLDER } from "../link/pod_files.ts";
import { HostFault } from "./carrier.ts";

export const OWNER_LABEL = "roost-owner";
/** How long a new pod waits for its first heartbeat, which comes only once roost has been copied there. */
const FIRST_BEAT_SECONDS = 300;
/** How long a pod that is being deleted has to send its work home. */
const LEAVING_SECONDS = 25;

const record = z.record(z.string(), z.unknown());
const template = z.looseObject({
  kind: z.literal("Pod").optional(),
  metadata: z.looseObject({ labels: record.optional(), annotations: record.optional() }).default({}),
  spec: z.looseObject({
    containers: z.array(
      z.looseObject({ name: z.string().default("worker"), volumeMounts: z.array(record).default([]) }),
    )
      .min(1),
    volumes: z.array(record).default([]),
  }),
});

/** The pod's first process. It ends, and the pod with it, once the heartbeats have stopped. */
function firstProcess(leaseMs: number): string {
  const seconds = Math.ceil((leaseMs + leaseMarginMs(leaseMs)) / 1000);
  return `left=${FIRST_BEAT_SECONDS}
trap '[ -e ${LEAVING_FILE} ] || left=${LEAVING_SECONDS}; : > ${LEAVING_FILE}' TERM
while [ "$left" -gt 0 ]; do
  sleep 1 & wait
  left=$((left - 1))
  if [ -e ${ALIVE_FILE} ] && [ ! -e ${LEAVING_FILE} ]; then rm -f ${ALIVE_FILE}; left=${seconds}; fi
done`;
}

/** What the user's template leaves out is filled in so that Pod Security's `restricted` admits it. */
export function podManifest(
  { image, pod }: { image?: string; pod?: string },
  { name, owner, leaseMs }: { name: string; owner: string; leaseMs: number },
): object {
  const { metadata, spec } = pod === undefined
    ? template.parse({ spec: { containers: [{ resources: { requests: { memory: "700Mi" } } }] } })
    : readTemplate(pod);
  const [worker, ...others] = spec.containers;
  const labels = { "app.kubernetes.io/managed-by": "roost", [OWNER_LABEL]: owner };
  return {
    apiVersion: "v1",
    kind: "Pod",
    metadata: { name, annotations: metadata.annotations, labels: { ...metadata.labels, ...labels } },
    spec: {
      automountServiceAccountToken: false,
      enableServiceLinks: false,
      securityContext: { runAsNonRoot: true, runAsUser: 1000, seccompProfile: { type: "RuntimeDefault" } },
      topologySpreadConstraints: [{
        maxSkew: 1,
        topologyKey: "kubernetes.io/hostname",
        whenUnsatisfiable: "ScheduleAnyway",
        labelSelector: { matchLabels: labels },
      }],
      ...spec,
      restartPolicy: "Never",
      volumes: [...spec.volumes, { name: "roost", emptyDir: {} }],
      containers: [{
        securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } },
        ...worker,
        ...image && { image },
        // Kubernetes reads `$(` as the start of a variable, and `$$` as one dollar.
        command: ["sh", "-c", firstProcess(leaseMs).replaceAll("$", "$$$$")],
        args: [],
        volumeMounts: [...worker!.volumeMounts, { name: "roost", mountPath: POD_FOLDER }],
      }, ...others],
    },
  };
}

function readTemplate(path: string): z.output<typeof template> {
  try {
    return template.parse(parse(readFileSync(path, "utf8")));
  } catch (error) {
    const issue = error instanceof z.ZodError ? error.issues[0] : undefined;
    const cause = issue ? `${issue.path.join(".")}: ${issue.message}` : messageOf(error);
    throw new HostFault(`Cannot read the pod's manifest ${path}: ${cause}`);
  }
}
