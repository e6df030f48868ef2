import { mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { messageOf } from "../protocol/errors.ts";
import { shellLine } from "../protocol/shell_line.ts";
import { BUN_VARIABLES } from "./bun_variables.ts";
import type { Home } from "./home.ts";
import { selfCommand } from "./self.ts";

/** Makes the folders that sessions use, and a `roost` for them to call that is this very program. */
export function furnish(home: Home, log: (message: string) => void): void {
  const [program, ...args] = selfCommand();
  const draft = `${home.bin}/.roost`;
  try {
    for (const folder of [home.bin, home.guardedBin, home.attempts]) mkdirSync(folder, { recursive: true });
    rmSync(draft, { force: true });
    if (args.length === 0) symlinkSync(program, draft);
    else {writeFileSync(draft, `#!/bin/sh\nROOST_CALLED_AS=$0 exec ${shellLine([program, ...args])} "$@"\n`, {
        mode: 0o700,
      });}
    renameSync(draft, `${home.bin}/roost`);
    const guard = `#!/bin/sh\nunset ${BUN_VARIABLES.join(" ")}\nexec ${shellLine([`${home.bin}/roost`])} "$@"\n`;
    writeFileSync(draft, guard, { mode: 0o700 });
    renameSync(draft, `${home.guardedBin}/roost`);
  } catch (error) {
    // On a full disk the board should still be readable.
    log(`Could not furnish ${home.folder}: ${messageOf(error)}`);
  }
}
