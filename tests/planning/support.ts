export const isPlanner = ({ tools }) => tools.some((name) => name.endsWith("plan_propose"));

/** A task as a planner proposes it, which writes the file KEY.txt. */
export function planned(key, ...after) {
  const file = `${key}.txt`;
  return { key, title: `Write ${key}`, detail: `Make ${file}`, accept: [`${file} says right`], after, touches: [file] };
}

export const propose = (...tasks) => ({ tool: "plan_propose", args: { summary: "One file for each", tasks } });

/** Each task's key with the keys that it waits on, such as `api<schema`. */
export const shapeOf = ({ tasks }) => tasks.map(({ key, after }) => [key, ...after].join("<"));

/** The results of every tool that the conversation has called. */
export const toolResults = ({ messages }) => messages.filter(({ role }) => role === "tool").map(({ text }) => text);
