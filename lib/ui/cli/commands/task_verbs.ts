/** One command for each verb of the protocol's table. */
import { RoostError } from "../../../protocol/errors.ts";
import type { VerbResult } from "../../../protocol/ops/task_verb_ops.ts";
import type { Task } from "../../../protocol/shapes.ts";
import { type ArgValues, type Verb, type VerbArg, type VerbName, VERBS } from "../../../protocol/task_verbs.ts";
import { plainText } from "../../../protocol/text.ts";
import { answerOf, callVerb, endOf, nextSteps, type VerbEnd } from "../../app/task_verbs.ts";
import {
  duration,
  type Flags,
  lineComments,
  longText,
  parseId,
  parseList,
  parseText,
  toggle,
  usageError,
  word,
} from "../../text/flags.ts";
import { type Command, command } from "../command.ts";
import type { Context } from "../context.ts";
import { explainWaitFor } from "../explain_wait.ts";
import { headline } from "../headline.ts";

const FLAG_OF_KIND: Record<Exclude<keyof ArgValues, "folder">, (arg: VerbArg) => Flags[string]> = {
  name: ({ value = "NAME", help }) => word(value, help),
  text: ({ help }) => longText(help),
  flag: ({ help }) => toggle(help),
  duration: ({ help }) => duration(help),
  commit: ({ help }) => word("SHA", help),
  comments: ({ help }) => lineComments(help),
};

function commandOf(name: VerbName, verb: Verb): Command {
  const { summary, details, example, takesMany, awaits, all } = verb;
  const declared = Object.entries(verb.args);
  const positionals = declared.filter(([, { positional }]) => positional);
  const flags: Flags = {};
  for (const [key, arg] of declared) {
    if (!arg.positional && arg.kind !== "folder") flags[arg.flag ?? key] = FLAG_OF_KIND[arg.kind](arg);
  }
  if (awaits === "merge") flags.detach = toggle("Return as soon as it is in the merge queue");
  if (awaits === "gate") flags.detach = toggle("Return as soon as it is submitted");
  if (all) flags.all = toggle(all.help);
  return command({
    name: `task ${name}`,
    summary,
    positionals: [all ? "[ID…]" : takesMany ? "ID…" : "ID", ...positionals.map(([, { positional }]) => positional)]
      .join(" "),
    flags: Object.keys(flags).length > 0 ? flags : undefined,
    details,
    example,
    run(context) {
      if (all && context.flags.all) return runOnAll(context, name, all);
      const ids = takesMany ? [...new Set(context.args.flatMap(parseList).map(parseId))] : [parseId(context.args[0])];
      const args = Object.fromEntries(declared.map(([key, { kind, flag = key }]) => {
        const position = positionals.findIndex(([other]) => other === key) + 1;
        if (position > 0) return [key, kind === "text" ? parseText(context.args[position]!) : context.args[position]];
        return [key, kind === "folder" ? process.cwd() : context.flags[flag]];
      }));
      if (ids.length === 0) throw usageError("ID is missing");
      if (ids.length > 1 && args.commit) throw usageError("--commit names one task's commit, so it goes with one ID");
      return ids.length === 1 ? runOnOne(context, name, { ...args, id: ids[0]! }) : runOnEach(context, name, ids, args);
    },
  });
}

function finish({ client, flags }: Context, name: VerbName, result: VerbResult): Promise<VerbEnd> | VerbEnd {
  return flags.detach ? answerOf(name, result) : endOf(client, name, result);
}

async function runOnOne(context: Context, name: VerbName, args: { id: number }): Promise<void> {
  if (name === "take" || name === "release") explainWaitFor(context, ({ task }) => task === args.id);
  const result = await callVerb(context.client, name, args);
  const { value, sentence, output, news = [] } = await finish(context, name, result);
  if (output !== undefined) {
    // Only a person is told more, since a script may well read both streams as one.
    if (process.stderr.isTTY) context.remark(plainText([sentence, ...news, nextSteps(args.id)].join("\n")));
    else if (news.length > 0) context.remark(plainText(news.join("\n")));
    return context.print(value, () => output);
  }
  const { next } = result;
  if (next === undefined) return context.print(value, () => sentence);
  context.remark(next ? sentence : `${sentence}. No other is ready`);
  await context.print(result, () => next ? headline(next) : "");
}

async function runOnAll(context: Context, name: VerbName, { op, none }: NonNullable<Verb["all"]>): Promise<void> {
  if (context.args.length > 0) throw usageError("Give either ids or --all, not both");
  const tasks: Task[] = [];
  for (let more = true; more;) {
    const page = await context.client.call(op, { board: context.board });
    tasks.push(...page.tasks);
    more = page.more;
  }
  await context.print(tasks, () => tasks.map((task) => answerOf(name, { task }).sentence).join("\n") || none);
}

/** One task's refusal does not keep the verb from the others. All are asked for before any is waited for. */
async function runOnEach(context: Context, name: VerbName, ids: number[], args: object): Promise<void> {
  const refusals: RoostError[] = [];
  const noteRefusal = (error: unknown): undefined => {
    if (!(error instanceof RoostError) || error.code === "unreachable") throw error;
    refusals.push(error);
  };
  const results: (VerbResult | undefined)[] = [];
  for (const id of ids) results.push(await callVerb(context.client, name, { ...args, id }).catch(noteRefusal));
  const values: Task[] = [];
  for (const result of results) {
    const end = result && await Promise.resolve(finish(context, name, result)).catch(noteRefusal);
    if (!end) continue;
    values.push(end.value);
    if (!context.json) await context.print(end.value, () => end.sentence);
  }
  await context.print(values, () => "");
  if (refusals[0]) throw new RoostError(refusals[0].code, refusals.map(({ message }) => message).join("\n"));
}

export const commands: Command[] = VERBS.map(([name, verb]) => commandOf(name, verb));
