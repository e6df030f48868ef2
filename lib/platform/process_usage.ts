import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";

/** What a process uses. A figure is undefined where the system does not tell it. */
export interface Usage {
  residentBytes: number;
  peakResidentBytes?: number;
  /** PSS: resident memory, with each shared page divided among its sharers. */
  proportionalBytes?: number;
  descriptors?: number;
}

/** Undefined for a process that is gone. */
export function usageOf(pid: number): Usage | undefined {
  if (process.platform !== "linux") {
    const kib = Number(spawnSync("/bin/ps", ["-o", "rss=", "-p", String(pid)], { encoding: "utf8" }).stdout);
    return kib ? { residentBytes: kib * 1024 } : undefined;
  }
  try {
    const text = ["status", "smaps_rollup"].map((file) => readFileSync(`/proc/${pid}/${file}`, "latin1")).join("");
    const bytes = (name: string): number => Number(new RegExp(`^${name}:\\s*(\\d+)`, "m").exec(text)![1]) * 1024;
    return {
      residentBytes: bytes("VmRSS"),
      peakResidentBytes: bytes("VmHWM"),
      proportionalBytes: bytes("Pss"),
      descriptors: readdirSync(`/proc/${pid}/fd`).length,
    };
  } catch {
    return undefined;
  }
}
