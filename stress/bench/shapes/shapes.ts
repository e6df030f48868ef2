import type { Bench } from "../bench.ts";
import { surveyBoardCommands, surveyImport } from "./board_commands.ts";
import { boardShapes } from "./boards.ts";
import { fleetTable } from "./fleet_commands.ts";
import { surveyMcpTools } from "./mcp_tools.ts";
import { reviewTable } from "./review_commands.ts";
import { Survey } from "./survey.ts";

/** Every command, as a whole process, and the MCP tools, on small and large inputs. */
export async function* shapes(bench: Bench): AsyncGenerator<string> {
  const [commands, tools] = [new Survey("Command"), new Survey("MCP tool")];
  for (const { name, fill } of boardShapes(bench)) {
    bench.progress(name);
    for (const survey of [commands, tools]) survey.beginShape(name);
    const rig = await bench.roost();
    await fill(rig);
    const rare = { title: "A rarity", labels: ["rare"], priority: 4, board: rig.cwd };
    const { task: { id } } = await rig.client.call("task.add", rare);
    const ids = { FIRST: 1, LAST: id - 1, RARE: id };
    await surveyBoardCommands(commands, rig, ids);
    await surveyMcpTools(tools, rig, ids);
    await surveyImport(commands, rig, await bench.roost());
    await bench.endPart();
  }
  yield commands.table();
  yield tools.table();
  yield await fleetTable(bench);
  yield await reviewTable(bench);
}
