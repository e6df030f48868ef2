/** The host `far`, which is this very machine at the end of a slow line. */
import { mkdirSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { findProgram } from "../../lib/platform/find_program.ts";
import { shellLine } from "../../lib/protocol/shell_line.ts";
import type { Project } from "./plans/project.ts";
import { BINARY, type RoostRig } from "./roost_rig.ts";

export const ROUND_TRIP_MS = 50;
const DELAYED_PIPE = fileURLToPath(new URL("./delayed_pipe.ts", import.meta.url));
const SSHD = findProgram("sshd", { env: { PATH: `${process.env.PATH}:/usr/sbin` } });

/** Whether the host can be made. If not, it says that `work` is left out. */
export function hasSshdFor(work: string): boolean {
  if (!SSHD) console.error(`"${work}" is left out. Run \`apt-get install openssh-server\``);
  return SSHD !== undefined;
}

/** A real sshd that is started for each connection, behind a pipe that delays it. It listens on no port. */
export function giveSshHost(rig: RoostRig, project: Project): void {
  const folder = `${rig.folder}/ssh`;
  project.write(
    `${folder}/sshd`,
    [
      ...[`HostKey ${folder}/host`, `AuthorizedKeysFile ${folder}/user.pub`, "StrictModes no", "UsePAM no"],
      `SetEnv SCRATCH_HOME_OF_ROOST=${rig.folder} HOME=${folder}\n`,
    ].join("\n"),
  );
  for (const key of ["host", "user"]) rig.exec(["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", `${folder}/${key}`]);
  // As root, sshd needs the folder that its service would have made.
  if (process.getuid?.() === 0) mkdirSync("/run/sshd", { recursive: true });
  const proxy = [process.execPath, DELAYED_PIPE, String(ROUND_TRIP_MS / 2), SSHD!, "-i", "-f", `${folder}/sshd`];
  project.write(
    `${folder}/config`,
    [
      ...[`ProxyCommand ${shellLine(proxy)}`, `IdentityFile ${folder}/user`, "IdentitiesOnly yes"],
      ...[`UserKnownHostsFile ${folder}/known`, "StrictHostKeyChecking accept-new\n"],
    ].join("\n"),
  );
  project.script("ssh", `exec ${shellLine([findProgram("ssh")!, "-F", `${folder}/config`])} "$@"`);
  const far = { url: "ssh://far", folder: `${folder}/far`, roost: BINARY };
  writeFileSync(rig.home.config, JSON.stringify({ hosts: { far } }));
}
