import { readFileSync } from "node:fs";
import { exists, type Home } from "../../../platform/home.ts";
import { programGuard, serviceOf } from "../service/install_service.ts";
import { ok, type Outcome, problem } from "./finding.ts";

export const SERVICE_ADVICE = "Run `roost service install` again, or `roost service uninstall`";

/** A service keeps the path of the roost that installed it, which an upgrade or a move may have left behind. */
export function checkService(home: Home): Outcome {
  const { file } = serviceOf(home);
  if (!exists(file)) return problem("warn", `${file} is gone`, SERVICE_ADVICE);
  return readFileSync(home.serviceStarter, "utf8").startsWith(programGuard())
    ? ok(file)
    : problem("warn", `${file} runs a roost at another path than this one`, SERVICE_ADVICE);
}
