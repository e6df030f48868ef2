import type { Engine } from "../../platform/hosts.ts";
import type { Carrier } from "./carrier.ts";
import { Kubernetes } from "./kubernetes.ts";

/** These come before the user's config, and so win over it. */
const SSH_OPTIONS = [
  // Nobody is there to answer a prompt.
  "BatchMode=yes",
  // The host gets no way back to the user's keys, display or ports.
  ...["ForwardAgent=no", "ForwardX11=no", "ClearAllForwardings=yes"],
  // A master that the user has open is used, and none is left behind.
  ...["ControlMaster=no", "RemoteCommand=none", "ConnectTimeout=15", "ServerAliveInterval=15"],
];

/** @param owner Tells this home's places on the host from any other's. */
export function carrierOf(engine: Engine, owner: string): Carrier {
  if (engine.kind === "kubernetes") return new Kubernetes(engine, owner);
  const words = engine.kind === "command" ? engine.command : [
    ...["ssh", "-T", ...SSH_OPTIONS.flatMap((option) => ["-o", option])],
    ...[...engine.port ? ["-p", engine.port] : [], "--", engine.destination, "sh"],
  ];
  return { isEnclosing: false, shellAt: () => Promise.resolve(words) };
}
