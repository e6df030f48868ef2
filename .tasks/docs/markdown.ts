/** Plain text with `code` spans, as Markdown that shows the same. */
export function prose(text: string): string {
  return text.split("`").map((part, index) => index % 2 ? part : part.replace(/[*<[\]]/g, "\\$&")).join("`");
}

export function table(titles: string[], rows: string[][]): string {
  const line = (cells: string[]): string => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  return [titles, titles.map(() => "---"), ...rows].map(line).join("\n");
}

export function codeBlock(language: string, code: string): string {
  return `\`\`\`${language}\n${code}\n\`\`\``;
}
