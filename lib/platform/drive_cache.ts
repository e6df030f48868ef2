import { closeSync, openSync } from "node:fs";
import { libc } from "./libc.ts";

const F_FULLFSYNC = 51;

/**
 * Has the drive write out its own cache, with all that was synced before. `fsync` does that on Linux, but not on macOS,
 * and Apple's SQLite only keeps the drive's writes in order. A file system that cannot, such as a network's, is left
 * with its `fsync`.
 */
export function flushDriveCache(path: string): void {
  if (process.platform !== "darwin") return;
  const fd = openSync(path, "r");
  libc().fcntl(fd, F_FULLFSYNC);
  closeSync(fd);
}
