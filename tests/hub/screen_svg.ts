const [CELL_WIDTH, CELL_HEIGHT, MARGIN] = [8.4, 18, 14];
const [BACKGROUND, FOREGROUND] = ["#15181e", "#d5dae2"];
const PALETTE = [BACKGROUND, "#f0717a", "#8fd17a", "#e9c46a", "#6cb0f5", "#c99af0", "#5cc8d6", FOREGROUND];
/** The sides of its cell that each border character reaches. They are drawn as lines, so that no font leaves gaps. */
const BORDERS = { "─": "lr", "│": "tb", "╭": "rb", "╮": "lb", "╰": "rt", "╯": "lt", "├": "tbr", "┤": "tbl" };
const BLOCKS = { "█": 1, "▓": 1, "░": 0.3 };

const round = (number) => Math.round(number * 10) / 10;
const escaped = (text) => text.replace(/[&<>]/g, (char) => `&#${char.charCodeAt(0)};`);

/** The stretches of a row that look alike. Anything but ASCII stands alone, since fonts differ on its width. */
function runsOf(line) {
  const runs = [];
  for (let column = 0; column < line.length; column++) {
    const cell = line.getCell(column);
    const text = cell.getChars() || " ".repeat(cell.getWidth());
    const colour = cell.isFgDefault() ? FOREGROUND : PALETTE[cell.getFgColor()];
    const style = { colour, isBold: !!cell.isBold(), isDim: !!cell.isDim(), isInverse: !!cell.isInverse() };
    const look = JSON.stringify([style, /^[ -~]*$/.test(text) || (/[─█▓░]/.test(text) ? text : column)]);
    const last = runs.at(-1);
    if (last?.look === look) Object.assign(last, { text: last.text + text, cells: last.cells + cell.getWidth() });
    else runs.push({ ...style, look, text, column, cells: cell.getWidth() });
  }
  return runs;
}

function borderPath(sides, x, y, width) {
  const [middle, centre] = [y + CELL_HEIGHT / 2, round(x + width / 2)];
  const ends = { l: [x, middle], r: [round(x + width), middle], t: [centre, y], b: [centre, y + CELL_HEIGHT] };
  const [from, to, branch] = [...sides].map((side) => ends[side]);
  return `M${from}Q${centre},${middle} ${to}${branch ? `M${centre},${middle}L${branch}` : ""}`;
}

function drawRun({ text, column, cells, colour, isBold, isDim, isInverse }, row) {
  const [x, y, width] = [round(column * CELL_WIDTH), row * CELL_HEIGHT, round(cells * CELL_WIDTH)];
  const faint = isDim ? ' opacity=".55"' : "";
  const rect = (inset, opacity) =>
    `<rect x="${x}" y="${y + inset}" width="${width}" height="${CELL_HEIGHT - 2 * inset}" fill="${colour}" ` +
    `opacity="${opacity}" shape-rendering="crispEdges"/>`;
  if (text[0] in BORDERS) {
    return `<path d="${borderPath(BORDERS[text[0]], x, y, width)}" fill="none" stroke="${colour}"${faint}/>`;
  }
  if (text[0] in BLOCKS) return rect(3, BLOCKS[text[0]]);
  const attributes = `y="${y + 13.5}" fill="${isInverse ? BACKGROUND : colour}"${isBold ? ' font-weight="bold"' : ""}`;
  const phrases = [...text.matchAll(/\S+(?: \S+)*/g)].map(({ 0: phrase, index }) => {
    const length = phrase.length > 2 ? ` textLength="${round(phrase.length * CELL_WIDTH)}"` : "";
    return `<text x="${round(x + index * CELL_WIDTH)}" ${attributes}${length}${faint}>${escaped(phrase)}</text>`;
  });
  return (isInverse ? rect(0, 1) : "") + phrases.join("");
}

/** An emulator's screen, cell for cell, as an SVG. */
export function screenSvg({ cols, rows, buffer: { active } }) {
  const [width, height] = [round(cols * CELL_WIDTH + 2 * MARGIN), rows * CELL_HEIGHT + 2 * MARGIN];
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" width="${width}" height="${height}">`,
    `<rect width="100%" height="100%" rx="8" fill="${BACKGROUND}"/>`,
    `<g transform="translate(${MARGIN} ${MARGIN})" font-family="Menlo, DejaVu Sans Mono, Consolas, monospace" font-size="14">`,
    ...Array.from({ length: rows }, (_, row) => runsOf(active.getLine(row)).map((run) => drawRun(run, row)).join("")),
    "</g></svg>\n",
  ].join("\n");
}
