import type { CreateElicitationResponse, ElicitationSchema, EnumOption } from "@agentclientprotocol/sdk/unstable";
import { type UserPrompt, YES_OR_NO } from "./driver.ts";

interface Choosable {
  enum?: string[] | null;
  oneOf?: EnumOption[] | null;
  anyOf?: EnumOption[] | null;
}

interface Field extends Choosable {
  type: string;
  title?: string | null;
  description?: string | null;
  items?: Choosable;
}

type Value = string | number | boolean | string[];

/** Fills in an agent's form, as its own ask-the-user tool sends one, with one question for each field. */
export async function fillForm(
  message: string,
  schema: ElicitationSchema,
  ask: (prompt: UserPrompt) => Promise<string | undefined>,
): Promise<CreateElicitationResponse> {
  const fields = Object.entries(schema.properties ?? {}) as [string, Field][];
  if (fields.length === 0) {
    const answer = await ask({ kind: "permission", text: message, choices: YES_OR_NO });
    if (answer === undefined) return { action: "cancel" };
    return answer === "yes" ? { action: "accept", content: {} } : { action: "decline" };
  }
  const content: Record<string, Value> = {};
  while (fields.length > 0) {
    const [key, field] = fields.shift()!;
    const choices = field.type === "boolean" ? YES_OR_NO : optionsOf(field).map(({ title }) => title);
    // An optional text field right after a list is its "Other", and takes an answer that is not in the list.
    const [nextKey, next] = fields[0] ?? [];
    const other = choices.length > 0 && next?.type === "string" && optionsOf(next).length === 0 &&
        !schema.required?.includes(nextKey!)
      ? fields.shift()![0]
      : undefined;
    const text = [...new Set([message, field.description ?? field.title])].filter(Boolean).join("\n");
    for (let again = ""; !(key in content) && !(other && other in content);) {
      const answer = await ask({ kind: "question", text: again + text, choices });
      if (answer === undefined) return { action: "cancel" };
      const value = valueOf(answer, field);
      if (value !== undefined) content[key] = value;
      else if (other) content[other] = answer;
      else again = `That answer does not fit: give ${choices.length > 0 ? "one of the choices" : `a ${field.type}`}.\n`;
    }
  }
  return { action: "accept", content };
}

function optionsOf(field: Field): EnumOption[] {
  const { oneOf, anyOf, enum: values } = field.items ?? field;
  return oneOf ?? anyOf ?? values?.map((value) => ({ const: value, title: value })) ?? [];
}

function valueOf(answer: string, field: Field): Value | undefined {
  const options = optionsOf(field);
  const pick = (text: string): string | undefined =>
    options.find(({ title }) => title.toLowerCase() === text.trim().toLowerCase())?.const;
  switch (field.type) {
    case "boolean":
      return YES_OR_NO.includes(answer) ? answer === "yes" : undefined;
    case "number":
    case "integer":
      return (field.type === "number" ? Number.isFinite : Number.isInteger)(Number(answer))
        ? Number(answer)
        : undefined;
    case "array": {
      const picked = (pick(answer) === undefined ? answer.split(",") : [answer]).map(pick);
      return picked.every((value) => value !== undefined) ? picked : undefined;
    }
    default:
      return options.length > 0 ? pick(answer) : answer;
  }
}
