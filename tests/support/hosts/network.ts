/** Machines in network namespaces. None has a route to anywhere else, and each goes with the world that made it. */
import assert from "node:assert/strict";
import process from "node:process";
import { findProgram } from "../../../lib/platform/find_program.ts";
import { shellLine } from "../../../lib/protocol/shell_line.ts";
import { needing } from "../needs.ts";
import { Checkout } from "../scratch_repository.ts";
import { until } from "../until.ts";

/** Programs for root lie outside an ordinary PATH. */
export const SYSTEM_PATH = `${process.env.PATH}:/usr/sbin:/sbin`;
export const systemProgram = (name) => findProgram(name, { env: { PATH: SYSTEM_PATH } });

export function needingNamespaces(programs, install, declare) {
  const isThere = process.platform === "linux" && process.getuid() === 0 && ["ip", ...programs].every(systemProgram);
  needing(`root on Linux, ${programs.join(", ")} and ip`, isThere, `${install}, and run them as root`, declare);
}

/** A switch, and machines that are plugged into it. The one named `laptop` is the user's. */
export class Network {
  #machines = new Map();

  constructor(world) {
    this.world = world;
  }

  static async start(world) {
    const network = new Network(world);
    await network.#hold("switch");
    await network.run("switch", "ip link add br0 type bridge && ip link set br0 up");
    await network.add("laptop");
    return network;
  }

  /** Plugs a machine in, and gives its address. */
  async add(name) {
    const { pid, address } = await this.#hold(name);
    await this.run(
      "switch",
      `ip link add ${name} type veth peer name eth0 netns ${pid} && ip link set ${name} master br0 up`,
    );
    await this.run(name, `ip addr add ${address}/24 dev eth0 && ip link set eth0 up && ip link set lo up`);
    return address;
  }

  /** The words that run a program on the machine. */
  on(name) {
    return ["nsenter", `--net=/proc/${this.#machines.get(name).pid}/ns/net`];
  }

  async run(name, line) {
    const { code, stderr } = await this.world.spawn([...this.on(name), "sh", "-c", line], {
      env: { PATH: SYSTEM_PATH },
    }).ended;
    assert.equal(code, 0, `${line}: ${stderr}`);
  }

  /** From now on the machine's packets vanish, and nobody is told. */
  cut(name) {
    return this.run("switch", `ip link set ${name} nomaster`);
  }

  heal(name) {
    return this.run("switch", `ip link set ${name} master br0`);
  }

  /** Puts a program on a world's PATH that runs `words` on the laptop. */
  giveProgram(world, name, words) {
    const bin = new Checkout(`${world.folder}/laptop-bin`);
    bin.write({ [name]: `#!/bin/sh\nexec ${shellLine([...this.on("laptop"), ...words])} "$@"\n` }, 0o755);
    world.env.PATH = `${bin.cwd}:${world.env.PATH}`;
  }

  async #hold(name) {
    const holder = this.world.spawn(["unshare", "--net", "sh", "-c", "echo up; exec sleep infinity"]);
    const machine = { pid: holder.pid, address: `10.91.0.${this.#machines.size + 1}` };
    this.#machines.set(name, machine);
    await until(`${name} has its namespace`, () => assert.equal(holder.stderr, "") ?? holder.stdout);
    return machine;
  }
}
