import assert from "node:assert/strict";

/** A feed from lines such as `claim 1 ann` and `failed ann`. Entry number N is at N × 100 ms. */
export function feedOf(...lines) {
  return lines.map((line, index) => {
    const [why, first, who] = line.split(" ");
    const about = Number(first) ? { kind: "task", task: Number(first), who } : { kind: "session", subject: first };
    return { seq: index + 1, at: (index + 1) * 100, why, ...about };
  });
}

/** Agents' logs from lines such as `done 1 ann`. Any further words are the text. */
export function logsOf(...lines) {
  return lines.map((line) => {
    const [what, task, agent, ...words] = line.split(" ");
    return { what, task: Number(task), agent, text: words.join(" ") || undefined, at: 0 };
  });
}

export function passes(violations) {
  assert.deepEqual(violations, []);
}

export function fails(violations, pattern) {
  assert.match(violations.join("\n"), pattern);
}
