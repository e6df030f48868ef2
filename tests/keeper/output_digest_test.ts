import assert from "node:assert/strict";
import { OutputDigest } from "../../lib/keeper/checks/output_digest.ts";

/** Each is the output of one kind of tool. Its error is the line that is marked with `→`. */
const OUTPUTS = [
  "TAP version 13\n# Error: expected one\nok 1 - logs\nnot ok 2 - later # TODO\n→not ok 3 - adds\n# fail 1",
  "> app@1.0.0 test\n> jest\n\n→sh: 1: jest: not found",
  "FAIL ./a.test.js\n  sum\n→    ✕ adds (15 ms)\n\n  ● sum › adds\nTests: 1 failed",
  "running 2 tests\n→adds ... \x1b[31mFAILED\x1b[0m (1ms)\nerror: Test failed",
  "=== RUN   TestSum\n→--- FAIL: TestSum (0.00s)\nFAIL\texample/sum\t0.002s",
  "E   assert 1 == 2\n→FAILED test_sum.py::test_adds - assert 1 == 2\n1 failed in 0.01s",
  "Traceback (most recent call last):\n  File \"<string>\", line 1\n→ModuleNotFoundError: No module named 'nope'",
  "cc c.c\r\n→c.c:1:20: error: ‘x’ undeclared\r\nc.c:2:1: error: expected ‘}’\r\nmake: *** [Makefile:2: all] Error 1",
  "   Compiling app v0.1.0\n→error[E0308]: mismatched types\nerror: could not compile `app`",
  "→t.ts(1,7): error TS2322: Type 'string' is not assignable to type 'number'.\nnpm error code 2",
  "/app/a.js\n→  3:7  error  'x' is never used  no-unused-vars\n\n✖ 1 problem (1 error, 0 warnings)",
  'npm error code EUSAGE\nnpm error\n→npm error Missing script: "test"\nnpm error A complete log is in a file',
  "3 passed, 0 failed\n→Coverage is below 80%",
];

Deno.test("a command's error is found in what common tools print, however it is split", () => {
  for (const output of OUTPUTS) {
    for (const size of [1, 7, 4096]) {
      const [digest, bytes] = [new OutputDigest(8192), new TextEncoder().encode(output.replace("→", ""))];
      for (let at = 0; at < bytes.length; at += size) digest.add(bytes.subarray(at, at + size));
      assert.equal(digest.end().error, /→\s*(.*)/.exec(output)[1].replaceAll("\x1b", "").replace(/\[\d+m/g, ""));
    }
  }
});

Deno.test("a test's name or a quoted comparison does not say that an address is in use", () => {
  const says = (output) => {
    const digest = new OutputDigest(8192);
    digest.add(new TextEncoder().encode(`${output}\n`));
    return digest.saysAddressIsInUse;
  };
  assert.ok(says("ok 1 - starts\nError: listen EADDRINUSE: address already in use :::3000"));
  assert.ok(says('  code: "EADDRINUSE"'));
  assert.ok(!says("# Subtest: retries on EADDRINUSE\nok 1 - retries on EADDRINUSE\n  ✔ address already in use (2ms)"));
  assert.ok(!says("> 12 |   if (error.code === 'EADDRINUSE') retry()"));
});
