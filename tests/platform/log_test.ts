import assert from "node:assert/strict";
import { readdirSync, statSync } from "node:fs";
import { LogFile } from "../../lib/platform/log_file.ts";
import { LogReader, readLogTail } from "../../lib/platform/log_reader.ts";
import { worldTest } from "../support/world.ts";

worldTest("a log stays within two generations, and a follower misses nothing across them", ({ cwd }) => {
  const path = `${cwd}/log`;
  const [log, follower] = [new LogFile(path, 100), new LogReader(path)];
  let [written, followed] = ["", ""];
  for (let number = 0; number < 200; number++) {
    log.write(`line ${number}\n`);
    written += `line ${number}\n`;
    if (number % 5 === 4) followed += [...follower.read()].join("");
  }
  assert.equal(followed, written);
  assert.deepEqual(readdirSync(cwd).sort().map((name) => [name, statSync(`${cwd}/${name}`).size <= 100]), [[
    "log",
    true,
  ], ["log.1", true]]);
  const kept = [...new LogReader(path).read()].join("");
  assert.ok(kept.length > 90 && written.endsWith(kept));
  assert.equal(readLogTail(path, 22), "line 198\nline 199\n");
});
