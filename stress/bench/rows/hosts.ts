/** Workers on other hosts. The hosts are this very machine, so they share its cores with the daemon. */
import { mkdirSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { delay } from "../../../lib/platform/delay.ts";
import { findProgram } from "../../../lib/platform/find_program.ts";
import { shellLine } from "../../../lib/protocol/shell_line.ts";
import type { Bench } from "../bench.ts";
import { elapsedMs, figure, percentile } from "../figures.ts";
import type { Project } from "../plans/project.ts";
import { eventually } from "../rig.ts";
import { BINARY, type RoostRig } from "../roost_rig.ts";
import { under, type Verdict } from "../verdict.ts";
import { timeChain } from "./plans.ts";

const ROUND_TRIP_MS = 50;
const DELAYED_PIPE = fileURLToPath(new URL("../delayed_pipe.ts", import.meta.url));
/** How long each of the many workers takes over a task, on average. */
const TASK_SECONDS = 20;
const CALL_PAUSE_MS = 10;

export async function* hosts(bench: Bench): AsyncGenerator<Verdict> {
  const sshd = findProgram("sshd", { env: { PATH: `${process.env.PATH}:/usr/sbin` } });
  const work = `Claim to merged over SSH, ${ROUND_TRIP_MS} ms of round trip`;
  if (sshd) {
    const value = await timeChain(bench, 10, ["--host", "far"], "", (rig, project) => giveSshHost(rig, project, sshd));
    yield under(1000, { work, value, unit: "ms" });
  } else console.error(`"${work}" is left out. Run \`apt-get install openssh-server\``);
  yield await manyWorkers(bench);
}

/** A real sshd that is started for each connection, behind a pipe that delays it. It listens on no port. */
function giveSshHost(rig: RoostRig, project: Project, sshd: string): void {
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
  const proxy = [process.execPath, DELAYED_PIPE, String(ROUND_TRIP_MS / 2), sshd, "-i", "-f", `${folder}/sshd`];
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

/** How long a `task` call takes while every worker takes, reports and finishes tasks. */
async function manyWorkers(bench: Bench): Promise<Verdict> {
  const [links, each, seconds] = [bench.size(20, 2), bench.size(25, 3), bench.size(TASK_SECONDS, 2)];
  const workers = links * each;
  const rig = await bench.roost();
  const { client, cwd: board } = rig;
  const names = Array.from({ length: links }, (_, index) => `host-${index + 1}`);
  const hosts = Object.fromEntries(
    names.map((name) => [name, { command: ["sh"], folder: `${rig.folder}/far`, roost: BINARY }]),
  );
  writeFileSync(rig.home.config, JSON.stringify({ hosts, maxSessions: 1000 }));
  const script = `sleep $((${
    seconds / 2
  } + ROOST_TASK_ID % ${seconds})); echo Half; roost task note $ROOST_TASK_ID Half`;
  const flags = [
    ...names.flatMap((name) => ["--host", name]),
    "-j",
    String(each),
    "--no-worktree",
    "--watch",
    "--detach",
  ];
  rig.roost("work", ...flags, "--label", "far", "--", "sh", "-c", script);
  const status = () => client.call("pool", { id: 1 });
  bench.progress(`Starting ${workers} workers`);
  await rig.seed(workers * 20, () => ({ labels: ["far"] }));
  await eventually("the pool is in full swing", async () => {
    const { workers: live, counts } = await status();
    return live.filter(({ job }) => job).length >= workers * 0.95 && counts.done >= workers;
  }, 1000);

  const times: number[] = [];
  const [doneBefore, startedAt] = [(await status()).counts.done, performance.now()];
  while (performance.now() - startedAt < seconds * 1500) {
    times.push(await elapsedMs(() => client.call("task.add", { title: "One more", board })));
    await delay(CALL_PAUSE_MS);
  }
  const { counts, workers: live } = await status();
  if (live.length < workers || counts.failed > 0) throw new Error("Workers or tasks failed on the hosts");
  const rate = figure((counts.done - doneBefore) / (performance.now() - startedAt) * 1000);
  const work = `A \`task\` call beside ${workers} far workers on ${links} links, ${rate} tasks a second, p95`;
  return under(50, { work, value: percentile(times, 0.95), unit: "ms" });
}
