/**
 * A real Kubernetes of two nodes, inside a test's network. Its user may only use pods, in a namespace that Pod Security
 * holds to `restricted`.
 */
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { generateKeyPairSync } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmdirSync, writeFileSync } from "node:fs";
import process from "node:process";
import { shellLine } from "../../lib/protocol/shell_line.ts";
import { Network, SYSTEM_PATH } from "../support/hosts/network.ts";
import { Checkout } from "../support/scratch_repository.ts";
import { until } from "../support/until.ts";
import { World } from "../support/world.ts";
import { buildImage, IMAGE } from "./image.ts";

export const NODES = ["node1", "node2"];
const START_PATIENCE_MS = 240_000;
/** A kubelet sets these for the whole machine, so each is shown a copy. */
const KUBELET_SYSCTLS =
  "vm/overcommit_memory vm/panic_on_oom kernel/panic kernel/panic_on_oops kernel/keys/root_maxkeys kernel/keys/root_maxbytes"
    .split(" ");
const flagsOf = (flags) => Object.entries(flags).map(([name, value]) => `--${name}=${value}`);

export class Cluster {
  world = new World();
  #files = new Checkout(`${this.world.folder}/cluster`);
  #cgroups = [];
  #bin = process.env.ROOST_TESTS_KUBERNETES;

  async start() {
    const { cwd } = this.#files;
    this.network = await Network.start(this.world);
    const server = await this.network.add("control");
    const users = { admin: crypto.randomUUID(), user: crypto.randomUUID() };
    const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
    this.#files.write({
      "signing.key": privateKey.export({ type: "pkcs1", format: "pem" }),
      "tokens.csv": `${users.admin},admin,1,system:masters\n${users.user},user,2\n`,
    });
    for (const [name, token] of Object.entries(users)) {
      const cluster = { server: `https://${server}:6443`, "certificate-authority": `${cwd}/pki/apiserver.crt` };
      this.#files.write({
        [`${name}.conf`]: JSON.stringify({
          "current-context": "test",
          contexts: [{ name: "test", context: { cluster: "test", user: name } }],
          clusters: [{ name: "test", cluster }],
          users: [{ name, user: { token } }],
        }),
      });
    }
    this.#daemon("control", "etcd", { "data-dir": `${cwd}/etcd`, "unsafe-no-fsync": true });
    this.#daemon("control", "kube-apiserver", {
      "etcd-servers": "http://127.0.0.1:2379",
      "cert-dir": `${cwd}/pki`,
      "advertise-address": server,
      "service-cluster-ip-range": "10.92.0.0/24",
      "token-auth-file": `${cwd}/tokens.csv`,
      "authorization-mode": "RBAC",
      "service-account-issuer": "https://kubernetes.default.svc",
      "service-account-key-file": `${cwd}/signing.key`,
      "service-account-signing-key-file": `${cwd}/signing.key`,
      "kubelet-preferred-address-types": "InternalIP",
    });
    const image = buildImage(`${cwd}/image`);
    await this.#until("get", "--raw=/readyz");
    const alone = { kubeconfig: `${cwd}/admin.conf`, "leader-elect": false, "secure-port": 0 };
    this.#daemon("control", "kube-scheduler", alone);
    this.#daemon("control", "kube-controller-manager", { ...alone, "flex-volume-plugin-dir": `${cwd}/flex` });
    for (const [index, name] of NODES.entries()) this.#startNode(name, await this.network.add(name), index, image);

    await this.admin("create", "namespace", "team");
    await this.admin("label", "namespace", "team", "pod-security.kubernetes.io/enforce=restricted");
    await this.admin("create", "role", "pods", "--verb=create,get,list,delete", "--resource=pods,pods/exec");
    await this.admin("create", "rolebinding", "pods", "--role=pods", "--user=user");
    await this.#until("get", "serviceaccount", "default");
    await this.#until("wait", "--for=condition=Ready", "--timeout=1s", ...NODES.map((name) => `node/${name}`));
  }

  /** Gives a world the user's `kubectl`, and the name of the host. */
  admit(world) {
    this.network.giveProgram(world, "kubectl", this.#kubectl("user"));
    return `k8s://test/team?image=${IMAGE}`;
  }

  /** Runs `kubectl` beside the control plane, and so also while the laptop is cut off. */
  async admin(...args) {
    const { code, stdout, stderr } = await this.#tryAdmin(...args);
    assert.equal(code, 0, stderr);
    return stdout;
  }

  async pods() {
    return JSON.parse(await this.admin("get", "pods", "--output=json")).items;
  }

  async close() {
    for (const cgroup of this.#cgroups) {
      writeFileSync(`${cgroup}/cgroup.kill`, "1");
      await until("a node is gone", () => readFileSync(`${cgroup}/cgroup.events`, "utf8").includes("populated 0"));
      removeCgroup(cgroup);
    }
    await this.world.close();
  }

  #kubectl(user) {
    const { cwd } = this.#files;
    return [`${this.#bin}/kubectl`, `--kubeconfig=${cwd}/${user}.conf`, `--cache-dir=${cwd}/cache`];
  }

  #tryAdmin(...args) {
    return this.world.spawn([...this.network.on("control"), ...this.#kubectl("admin"), "--namespace=team", ...args])
      .ended;
  }

  async #until(...args) {
    await until(`kubectl ${args.join(" ")}`, async () => (await this.#tryAdmin(...args)).code === 0, START_PATIENCE_MS)
      .catch((error) => {
        const logs = readdirSync(this.#files.cwd).filter((name) => name.endsWith(".log"));
        throw new Error(
          [error.message, ...logs.map((name) => `${name}: ${this.#files.read(name).slice(-2000)}`)].join("\n"),
        );
      });
  }

  #logged(name, words) {
    this.world.spawn(["sh", "-c", `exec "$@" > ${this.#files.cwd}/${name}.log 2>&1`, "sh", ...words], {
      env: { PATH: SYSTEM_PATH },
    });
  }

  #daemon(machine, program, flags) {
    this.#logged(program, [...this.network.on(machine), `${this.#bin}/${program}`, ...flagsOf(flags)]);
  }

  /** A node has its own processes, mounts and cgroup, so that ending it leaves nothing of its pods. */
  #startNode(name, address, index, image) {
    const node = new Checkout(`${this.#files.cwd}/${name}`);
    const { cwd } = node;
    const sysctls = KUBELET_SYSCTLS.filter((key) => existsSync(`/proc/sys/${key}`));
    const bridge = {
      type: "bridge",
      bridge: "cni0",
      isGateway: true,
      ipam: { type: "host-local", subnet: `10.93.${index}.0/24` },
    };
    node.write({
      ...Object.fromEntries(sysctls.map((key) => [`sysctl/${key}`, readFileSync(`/proc/sys/${key}`, "utf8")])),
      "lib/.keep": "",
      "cni/pods.conflist": JSON.stringify({ cniVersion: "1.0.0", name: "pods", plugins: [bridge] }),
      // Root in a container may lack the right to lower a score for the OOM killer, and cgroups with controllers.
      "containerd.toml": `version = 2
        disabled_plugins = ["io.containerd.internal.v1.opt", "io.containerd.snapshotter.v1.aufs"]
        [plugins."io.containerd.grpc.v1.cri"]
        sandbox_image = "${IMAGE}"
        restrict_oom_score_adj = true
        disable_cgroup = true
        disable_apparmor = true
        cni = { bin_dir = "/usr/lib/cni", conf_dir = "${cwd}/cni" }`,
      "kubelet.json": JSON.stringify({
        apiVersion: "kubelet.config.k8s.io/v1beta1",
        kind: "KubeletConfiguration",
        authentication: { anonymous: { enabled: true }, webhook: { enabled: false } },
        authorization: { mode: "AlwaysAllow" },
        containerRuntimeEndpoint: "unix:///run/containerd/containerd.sock",
        cgroupsPerQOS: false,
        enforceNodeAllocatable: [],
        evictionHard: { "memory.available": "1Mi" },
        failSwapOn: false,
        imageGCHighThresholdPercent: 100,
        localStorageCapacityIsolation: false,
        makeIPTablesUtilChains: false,
        oomScoreAdj: 0,
        resolvConf: "",
        volumePluginDir: "/var/lib/flex",
      }),
    });
    const kubelet = { config: `${cwd}/kubelet.json`, kubeconfig: `${this.#files.cwd}/admin.conf`, "node-ip": address };
    const boot = `set -e; hostname ${name}
      mount -t sysfs none /sys; mount -t cgroup2 none /sys/fs/cgroup
      mount -t tmpfs none /run; mount -t tmpfs none /var/log; mount --bind ${cwd}/lib /var/lib
      ${sysctls.map((key) => `mount --bind ${cwd}/sysctl/${key} /proc/sys/${key}`).join("\n")}
      mount --make-rshared /
      containerd --config ${cwd}/containerd.toml &
      until ctr -n k8s.io images import ${image}; do sleep 0.2; done
      ${shellLine([`${this.#bin}/kubelet`, ...flagsOf(kubelet)])} &
      wait`;
    const top = execFileSync("findmnt", ["-nft", "cgroup2", "-o", "TARGET"], { encoding: "utf8" }).trim();
    const cgroup = `${top}/roost-test-${process.pid}-${name}`;
    mkdirSync(cgroup);
    this.#cgroups.push(cgroup);
    const apart = [
      "unshare",
      "--mount",
      "--pid",
      "--uts",
      "--ipc",
      "--cgroup",
      "--fork",
      "--kill-child",
      "--mount-proc",
    ];
    const inCgroup = ["sh", "-c", `echo $$ > ${cgroup}/cgroup.procs && exec "$@"`, "sh"];
    this.#logged(name, [...inCgroup, ...this.network.on(name), ...apart, "sh", "-c", boot]);
  }
}

function removeCgroup(path) {
  for (const entry of readdirSync(path, { withFileTypes: true })) {
    if (entry.isDirectory()) removeCgroup(`${path}/${entry.name}`);
  }
  rmdirSync(path);
}
