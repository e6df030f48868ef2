/** Real sshd servers, each with a network, processes and a home of its own, and blind to the user's files. */
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync } from "node:fs";
import { connect, createServer } from "node:net";
import { processTable } from "../../../lib/platform/processes.ts";
import { membersOf } from "../../../lib/platform/process_tree.ts";
import { shellLine } from "../../../lib/protocol/shell_line.ts";
import { agentEnvironment } from "../model/agent_home.ts";
import { Checkout } from "../scratch_repository.ts";
import { until } from "../until.ts";
import { needingNamespaces, Network, systemProgram } from "./network.ts";

export function needingSshd(declare) {
  needingNamespaces(["sshd", "ssh"], "apt-get install openssh-server iproute2", declare);
}

/** Starts a host for each name, which the world's `ssh` then knows by it. Each `home` is a `Checkout`, to read and write in. */
export async function startSshHosts(world, names, network) {
  network ??= await Network.start(world);
  const files = new Checkout(`${world.folder}/ssh`);
  mkdirSync(files.cwd);
  mkdirSync(world.home.folder, { recursive: true, mode: 0o700 });
  for (const key of ["host", "user"]) {
    execFileSync("ssh-keygen", ["-qt", "ed25519", "-N", "", "-f", `${files.cwd}/${key}`]);
  }
  const hosts = {};
  for (const name of names) hosts[name] = await startHost(world, network, files, name);
  files.write({
    known_hosts: `* ${files.read("host.pub")}`,
    config: [
      ...names.map((name) => `Host ${name}\n  HostName ${hosts[name].address}`),
      `Host *\n  User far\n  IdentityFile ${files.cwd}/user\n  IdentitiesOnly yes\n  UserKnownHostsFile ${files.cwd}/known_hosts\n`,
    ].join("\n"),
  });
  network.giveProgram(world, "ssh", [systemProgram("ssh"), "-F", `${files.cwd}/config`]);
  return { network, ...hosts };
}

async function startHost(world, network, files, name) {
  const address = await network.add(name);
  const home = new Checkout(`${world.folder}/${name}`);
  home.write({ ".bashrc": "echo Welcome; printf 'to the host'\n", ".profile": "echo You have mail\n" });
  files.write({
    [`${name}.passwd`]: `far:*:0:0::${home.cwd}:/bin/bash\nsshd:*:100:65534::/run/sshd:/bin/false\n`,
    [`${name}.conf`]:
      `HostKey ${files.cwd}/host\nAuthorizedKeysFile ${files.cwd}/user.pub\nListenAddress ${address}\n` +
      "StrictModes no\nUsePAM no\nPidFile none\nPasswordAuthentication no\n",
  });
  const boot = [
    ["hostname", name],
    ["mount", "--bind", `${files.cwd}/${name}.passwd`, "/etc/passwd"],
    ...["/run", world.home.folder, world.cwd].map((folder) => ["mount", "-t", "tmpfs", "none", folder]),
    ["mkdir", "/run/sshd"],
    [systemProgram("sshd"), "-De", "-f", `${files.cwd}/${name}.conf`],
  ].map(shellLine).join(" && ");
  const apart = ["unshare", "--mount", "--pid", "--uts", "--fork", "--kill-child", "--mount-proc"];
  // The shell stays as the first process, to reap the orphans.
  const sshd = world.spawn([...network.on(name), ...apart, "sh", "-c", `${boot} & wait`], { cwd: "/" });
  await until(`${name} listens`, () => {
    if (sshd.child.exitCode !== null) throw new Error(`${name} did not start: ${sshd.stderr}`);
    return sshd.stderr.includes("Server listening");
  });
  return {
    address,
    home,
    /** How many connections it has let in. */
    logins: () => sshd.stderr.split("Accepted publickey").length - 1,
    processes: () => membersOf({ roots: [processTable.read(sshd.pid)] }),
    /** Gives its logins the real pi, and a way to the scripted model, which listens on this process's loopback. */
    async installAgents(model) {
      const env = agentEnvironment(home.cwd, model.url, "/usr/bin:/bin");
      home.write({
        ".profile": Object.entries(env).map(([key, value]) => `export ${key}=${shellLine([value])}\n`).join(""),
      });
      const [port, socket] = [new URL(model.url).port, `${home.cwd}/model.sock`];
      const join = (a, b) => a.on("error", () => b.destroy()).pipe(b.on("error", () => a.destroy())).pipe(a);
      createServer((near) => join(near, connect(Number(port), "127.0.0.1"))).listen(socket).unref();
      const relay = `const join = ${join}; net.createServer((far) => join(far, net.connect("${socket}")))
        .listen(${port}, "127.0.0.1", () => console.log("up"))`;
      const running = world.spawn([...network.on(name), "node", "-e", relay]);
      await until("the model is in reach", () => running.stdout && existsSync(socket));
    },
  };
}
