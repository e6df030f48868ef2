/** `roost copy-store STORE DRAFT REDACTION`: the process that makes a backup's copy. */
import { DatabaseSync } from "node:sqlite";
import { writeAll } from "../../platform/stdio.ts";
import { messageOf } from "../../protocol/errors.ts";
import { sync } from "./open.ts";

export function main([, store, draft, redaction]: string[]): Promise<number> {
  try {
    const source = new DatabaseSync(store!, { readOnly: true });
    // Without `secure_delete`, the copy's first page of each table would keep the bytes of rows that have moved out of it.
    source.exec("PRAGMA busy_timeout = 10000; PRAGMA secure_delete = ON");
    source.prepare("VACUUM INTO ?").run(draft!);
    source.close();
    const copy = new DatabaseSync(draft!);
    copy.exec(`PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA secure_delete = ON; ${redaction}`);
    copy.close();
    sync(draft!);
    return Promise.resolve(0);
  } catch (error) {
    writeAll(2, messageOf(error));
    return Promise.resolve(1);
  }
}
