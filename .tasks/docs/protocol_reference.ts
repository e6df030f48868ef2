import { readdirSync, readFileSync } from "node:fs";
import * as z from "zod";
import { formatDuration } from "../../lib/protocol/duration.ts";
import { FEED_EVENTS } from "../../lib/protocol/feed_events.ts";
import * as limits from "../../lib/protocol/limits.ts";
import { OPS } from "../../lib/protocol/ops/mod.ts";
import { HUB_ONLY_ARGS, type Op } from "../../lib/protocol/ops/op.ts";
import { EVERYONE } from "../../lib/protocol/roles.ts";
import { codeBlock, prose, table } from "./markdown.ts";

type Schema = z.core.JSONSchema.JSONSchema;

/** Arguments that many ops take in one sense. The page's prose explains them once. */
const COMMON_ARGS = new Set(["board", "waitMs", "session", "limit", "as", "leaseMs"]);

function typeOf(schema: Schema): string {
  const { type, anyOf, oneOf, items, prefixItems, properties, required } = schema;
  const values = schema.enum ?? (schema.const !== undefined ? [schema.const] : undefined);
  if (values) return values.map((value) => JSON.stringify(value)).join(" | ");
  if (anyOf ?? oneOf) return [...new Set((anyOf ?? oneOf)!.map(typeOf))].join(" | ");
  if (prefixItems) return `[${(prefixItems as Schema[]).map(typeOf).join(", ")}]`;
  if (type === "array") return `${typeOf(items as Schema).replace(/^[^{]* \| .*/, "($&)")}[]`;
  if (properties) {
    const fields = Object.entries(properties as Record<string, Schema>);
    return `{${fields.map(([name, field]) => declaration(name, field, required)).join(", ")}}`;
  }
  if (type === "string" && schema.pattern?.startsWith("^\\/")) return "path";
  return [type ?? "any"].flat().join(" | ");
}

function declaration(name: string, schema: Schema, required: string[] = []): string {
  const fallback = schema.default === undefined ? "" : ` = ${JSON.stringify(schema.default)}`;
  return `${name}${required.includes(name) ? "" : "?"}: ${typeOf(schema)}${fallback}`;
}

function entry(name: string, { summary, args, result, callers, changes }: Op): string {
  const { properties = {}, required } = z.toJSONSchema(args, { io: "input", unrepresentable: "any" });
  const fields = Object.entries(properties as Record<string, Schema>).map(([name, schema]) => {
    const isHubs = callers.length > 1 && (HUB_ONLY_ARGS as readonly string[]).includes(name);
    const notes = [!COMMON_ARGS.has(name) && schema.description, isHubs && "hub only"].filter(Boolean).join("; ");
    return `\`${declaration(name, schema, required)}\`${notes && ` (${prose(notes)})`}`;
  });
  const isEveryone = EVERYONE.every((role) => callers.includes(role));
  // An outline such as `{task}, null when there is none` mixes code and words.
  const outline = result.outline.replace(/\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}/g, "`$&`");
  return [
    `**\`${name.replace(".", " ")}\`**: ${prose(summary)}.\n`,
    `- Callers: ${isEveryone ? "all" : callers.join(", ")}.${changes ? " Keyed." : ""}`,
    ...fields.length > 0 ? [`- Args: ${fields.join(", ")}`] : [],
    `- Result: ${outline}`,
  ].join("\n");
}

export function opReference(): string {
  const ops = Object.entries(OPS) as [string, Op][];
  const section = (title: string, holds: (name: string, op: Op) => boolean): string[] => [
    `### ${title}`,
    ...ops.filter(([name, op]) => holds(name, op)).map(([name, op]) => entry(name, op)),
  ];
  const isKeepers = ({ callers }: Op): boolean => String(callers) === "keeper";
  const isTask = (name: string): boolean => name.startsWith("task.");
  return [
    ...section("The actions of `task`", (name, op) => isTask(name) && !isKeepers(op)),
    ...section("Other ops", (name, op) => !isTask(name) && !isKeepers(op)),
    ...section("Ops for roost's own keepers", (_, op) => isKeepers(op)),
  ].join("\n\n");
}

/** The declarations of what results and pushes hold, as the source has them. */
export function shapeReference(folder: string): string {
  const opFiles = readdirSync(`${folder}/ops`).filter((name) => name !== "op.ts").sort();
  const source = ["shapes.ts", ...opFiles.map((name) => `ops/${name}`)]
    .map((name) => readFileSync(`${folder}/${name}`, "utf8")).join("");
  const unions = [...source.matchAll(/^export type (\w+) = (?:typeof (\w+)\[number\]|("[^;]*|Record<[^;]*));$/gm)].map(
    ([, name, list, type]) =>
      `type ${name} = ${
        type ?? new RegExp(`${list} = \\[([^\\]]*)`).exec(source)![1]!.match(/"[^"]*"/g)!.join(" | ")
      };`,
  );
  const interfaces = source.match(/(?<=^export )interface [^]*?^}/gm)!;
  return codeBlock("ts", [unions.join("\n"), ...interfaces].join("\n\n"));
}

export function eventReference(): string {
  const rows = Object.entries(FEED_EVENTS).map((
    [kind, whys],
  ) => [`\`${kind}\``, whys.map((why) => `\`${why}\``).join(", ")]);
  return table(["`kind`", "`why`"], rows);
}

export function limitReference(file: string): string {
  const rows = [...readFileSync(file, "utf8").matchAll(/^(?:\/\*\* (.*) \*\/\n)?export const (\w+) = (.*);$/gm)];
  return table(
    ["Limit", "Value", "Meaning"],
    rows.map(([, meaning = "", name = "", expression = ""]) => {
      const value = limits[name as keyof typeof limits] as number;
      const unit = /[KM]IB/.exec(expression)?.[0];
      const shown = name.endsWith("_MS")
        ? formatDuration(value)
        : unit
        ? `${value / (unit === "KIB" ? 2 ** 10 : 2 ** 20)} ${unit[0]}iB`
        : value.toLocaleString("en-US");
      return [`\`${name}\``, shown, prose(meaning.replace(/\{@link (\w+)\}/g, "`$1`"))];
    }),
  );
}
