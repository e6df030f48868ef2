import assert from "node:assert/strict";
import { missingModuleIn } from "../../lib/keeper/checks/missing_module.ts";

Deno.test("a missing package is told from a missing file of the project's", () => {
  for (
    const [line, name] of [
      ["Error [ERR_MODULE_NOT_FOUND]: Cannot find package '@scope/kit' imported from /r/a.js", "@scope/kit"],
      ["Error: Cannot find module '/r/node_modules/jest/bin/jest.js'", "jest/bin/jest.js"],
      ["/usr/bin/python3: No module named pytest", "pytest"],
      ["ModuleNotFoundError: No module named 'yaml'", "yaml"],
      ["in `require': cannot load such file -- rspec/core (LoadError)", "rspec/core"],
      ["Can't locate Foo/Bar.pm in @INC (you may need to install the Foo::Bar module)", "Foo/Bar"],
      ["Error: Cannot find module './sum'", undefined],
      ["Error: Cannot find module '/r/sum.js'", undefined],
      ['Failed to resolve import "@/sum" from "a.ts"', undefined],
      ["ModuleNotFoundError: No module named 'calc.sums'", undefined],
      ["in `require_relative': cannot load such file -- /r/lib/sum (LoadError)", undefined],
    ]
  ) assert.equal(missingModuleIn(line), name, line);
});
