import { findProgram } from "../../lib/platform/find_program.ts";

/**
 * Declares tests that need something of the system, or one that is skipped and says how to get it. Under CI a missing
 * need is a failure, since CI installs them all.
 */
export function needing(what, isThere, install, declare) {
  if (isThere) return declare();
  const name = `the tests that need ${what}. To run them: ${install}`;
  Deno.test({
    name,
    ignore: !process.env.ROOST_TESTS_SKIP_NONE,
    fn: () => Promise.reject(new Error(`${what} is missing`)),
  });
}

export function needingProgram(program, install, declare) {
  needing(program, findProgram(program) !== undefined, install, declare);
}
