import { execFileSync } from "node:child_process";
import { hash } from "node:crypto";
import { chmodSync, cpSync, existsSync, mkdirSync, readFileSync, realpathSync, symlinkSync } from "node:fs";
import { dirname } from "node:path";
import process from "node:process";
import { Checkout } from "../support/scratch_repository.ts";

export const IMAGE = "localhost/worker:1";

const output = (program, ...args) => execFileSync(program, args, { encoding: "utf8", stdio: "pipe" });

/** Writes an image of busybox and this machine's git, and gives the archive's path. It has no roost, and no home to write in. */
export function buildImage(folder) {
  const root = `${folder}/root`;
  const libraries = ["/usr/bin/git", "/bin/busybox"].flatMap((program) => {
    try {
      return output("ldd", program).match(/\/\S+/g);
    } catch {
      // A static program has none.
      return [];
    }
  });
  const libc = dirname(libraries.find((path) => path.includes("libc.so")));
  const roostNeeds = ["libm.so.6", "libdl.so.2", "libpthread.so.0"].map((name) => `${libc}/${name}`);
  for (const path of ["/usr/bin/git", "/bin/busybox", ...libraries, ...roostNeeds]) {
    cpSync(realpathSync(path), root + path);
  }
  for (const name of output("/bin/busybox", "--list").trim().split("\n")) {
    if (!existsSync(`${root}/bin/${name}`)) symlinkSync("busybox", `${root}/bin/${name}`);
  }
  mkdirSync(`${root}/tmp`);
  chmodSync(`${root}/tmp`, 0o1777);
  output("tar", "-C", root, "-cf", `${folder}/layer.tar`, ".");
  const files = {
    "config.json": JSON.stringify({
      architecture: process.arch === "x64" ? "amd64" : process.arch,
      os: "linux",
      // The image also serves as each pod's pause container.
      config: { Env: ["PATH=/usr/bin:/bin"], Cmd: ["sh", "-c", "trap exit TERM; sleep 99999 & wait"] },
      rootfs: { type: "layers", diff_ids: [`sha256:${hash("sha256", readFileSync(`${folder}/layer.tar`))}`] },
    }),
    "manifest.json": JSON.stringify([{ Config: "config.json", RepoTags: [IMAGE], Layers: ["layer.tar"] }]),
  };
  new Checkout(folder).write(files);
  output("tar", "-C", folder, "-cf", `${folder}/image.tar`, "layer.tar", ...Object.keys(files));
  return `${folder}/image.tar`;
}
