/** A tool call as one would say it: `bash ls -l`, or `task_done {"id":3}`. */
export function toolTitle(name: string, args: unknown): string {
  const values = Object.values(args ?? {});
  if (values.length === 0) return name;
  const { command, path } = args as Record<string, unknown>;
  const subject = command ?? path;
  return `${name} ${typeof subject === "string" ? subject : JSON.stringify(args)}`;
}
