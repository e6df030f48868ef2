import { amount, integer } from "../../text/flags.ts";
import { type Command, command } from "../command.ts";

const SEED_MAX = 2 ** 32 - 1;

export const commands: Command[] = [
  command({
    name: "stress",
    summary: "Prove roost's promises on this machine, under load and kill -9",
    positionals: "[SCENARIO…]",
    flags: {
      tasks: integer("Tasks on the board (board: 120; git: 60; merge: 40)", { min: 1, max: 100_000 }),
      agents: integer("Agents to run (board, sessions, replies: 50; chaos: 12; merge: 8; flood, git, soak: 4)", {
        min: 1,
        max: 400,
      }),
      seed: integer("Make the same random choices as an earlier run", { max: SEED_MAX }),
      kills: integer("SIGKILLs in chaos and git (20)", { min: 1, max: 2000 }),
      minutes: amount("N", "How long soak lasts (5)"),
    },
    details:
      "Without a name it runs board, flood, chaos, sessions, replies and git. soak and merge run only when named.\n" +
      "git and merge work in a scratch repository. Without git on the PATH, the default set skips git and says so.\n" +
      "Each has a temporary home and a daemon of its own, so yours is never touched.\n" +
      "It exits 1 if an invariant or a budget is broken.",
    example: "roost stress board --tasks 5000",
    async run(context) {
      const { tasks, agents, kills, minutes, seed = Math.floor(Math.random() * 1e6) } = context.flags;
      const result = await context.programs.stress(context.args, { tasks, agents, kills, minutes, seed }, context.json);
      await context.print(result, () => "");
      return result.ok ? 0 : 1;
    },
  }),
];
