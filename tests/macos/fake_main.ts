/**
 * roost as it runs on macOS, as far as Linux can act that. Every call of `ps`, `lsof` and `F_FULLFSYNC` is written to
 * the file `$FAKE_MAC_CALLS`. What is faked follows Apple's manuals, and shows nothing about the real system.
 */
import { appendFileSync, fsyncSync, readFileSync, readlinkSync } from "node:fs";

const children = process.getBuiltinModule("node:child_process");
const ffi = process.getBuiltinModule("bun:ffi");
const { execFile, spawnSync } = children;
const record = (line) => appendFileSync(process.env.FAKE_MAC_CALLS ?? "/dev/null", `${process.pid} ${line}\n`);

/** macOS shows no environment for the system's own programs. */
function environmentOf(pid) {
  try {
    const isSystems = /^\/(usr\/)?s?bin\//.test(readlinkSync(`/proc/${pid}/exe`));
    return isSystems ? "" : ` ${readFileSync(`/proc/${pid}/environ`, "latin1").replace(/[\0\n]/g, " ").trim()}`;
  } catch {
    return "";
  }
}

/** Linux counts a start from a boot time that it has rounded down, so it may tell one a second earlier than macOS would. */
function secondLater(start) {
  const [weekday, day, month, year, time] = new Date(Date.parse(`${start} UTC`) + 1000).toUTCString().split(/,? /);
  return `${weekday} ${month} ${day} ${time} ${year}`;
}

function ps(args, options) {
  // The real `ps` is setuid, which a sandbox refuses to run.
  if (process.env.FAKE_MAC_SANDBOX) {
    return { stdout: null, error: Object.assign(new Error("EPERM"), { code: "EPERM" }) };
  }
  record(`ps ${args.join(" ")}`);
  const own = args.map((word) => word.replace(/^-(ax)?(E?)(ww)?$/, (_, all) => all ? "-Aww" : "-ww"));
  const result = spawnSync("/bin/ps", own, options);
  const withEnvironments = args.some((word) => /^-\w*E/.test(word));
  const rows = result.stdout.split("\n").filter(Boolean);
  // An orphan's parent is launchd, where here it may be whichever process adopts the test's orphans.
  const stdout = rows.map((row) => row.replace(new RegExp(`^( *\\d+ +)${process.env.FAKE_MAC_INIT} `), "$11 "))
    .map((row) => row.replace(/\w{3} \w{3} +\d+ [\d:]{8} \d{4}/, secondLater))
    .map((row) => `${row}${withEnvironments ? environmentOf(parseInt(row)) : ""}\n`).join("");
  return { ...result, stdout };
}

function dlopen(_library, table) {
  const { symbols } = ffi.dlopen("libc.so.6", table);
  const apples = {
    getsockopt(fd, level, option, value) {
      const credentials = new Int32Array(3);
      const failed = level !== 0 || option !== 2 || symbols.getsockopt(fd, 1, 17, credentials, Int32Array.of(12));
      value[0] = credentials[0];
      return failed ? -1 : 0;
    },
    ioctl: (fd, request) => request === 0x20006601 ? symbols.ioctl(fd, 0x5451) : -1,
    fcntl(fd, command) {
      if (command !== 51) return -1;
      record(`F_FULLFSYNC ${readlinkSync(`/proc/self/fd/${fd}`)}`);
      fsyncSync(fd);
      return 0;
    },
  };
  return { symbols: { ...symbols, ...apples } };
}

const { getBuiltinModule } = process;
process.getBuiltinModule = (name) => name === "bun:ffi" ? { dlopen } : getBuiltinModule(name);
children.spawnSync = (program, args, options) =>
  program === "/bin/ps" ? ps(args, options) : spawnSync(program, args, options);
children.execFile = (program, ...rest) => execFile(program === "/usr/sbin/lsof" ? "lsof" : program, ...rest);
await import("../../main.ts");
