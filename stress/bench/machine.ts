import { closeSync, fsyncSync, openSync, writeSync } from "node:fs";
import { arch, availableParallelism, cpus, loadavg, release, totalmem, type } from "node:os";
import { elapsedMs, figure, interleave } from "./figures.ts";
import { Rig, versionOf } from "./rig.ts";
import { BINARY } from "./roost_rig.ts";

/** What the figures depend on, as a Markdown list. */
export async function describeMachine(): Promise<string> {
  const load = loadavg()[0]!;
  const rig = new Rig();
  const fd = openSync(`${rig.folder}/probe`, "a");
  const page = new Uint8Array(4096);
  const { fsync, spawn } = await interleave([
    async () => ({
      fsync: await elapsedMs(() => {
        writeSync(fd, page);
        fsyncSync(fd);
      }),
    }),
    () => ({ spawn: rig.exec(["true"]).ms }),
  ], { rounds: 51, warmUps: 5 });
  closeSync(fd);
  await rig.close();
  const driver = process.versions.bun ? `Bun ${process.versions.bun}` : `Deno ${process.versions.deno}`;
  return [
    `- ${cpus()[0]?.model}, ${availableParallelism()} cores, ${figure(totalmem() / 2 ** 30)} GiB, ` +
    `${type()} ${release()} on ${arch()}; load average ${load.toFixed(2)} at the start`,
    `- Appending 4 KiB with an fsync takes ${figure(fsync!)} ms, and running \`true\` ${figure(spawn!)} ms`,
    `- ${versionOf(BINARY)}; it and every peer are driven from ${driver}`,
    `- All run with this shell's environment of ${figure(JSON.stringify(rig.env).length)} bytes. ` +
    "pueue stores it with every task, so a larger one slows it down",
  ].join("\n");
}
