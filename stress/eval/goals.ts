/** Goals for a planner, with what a good plan for each has. The expectations are model-labelled. */

export interface Goal {
  name: string;
  goal: string;
  /** Only a goal that cannot be planned without a question has one. */
  answer?: string;
  taskCount: [least: number, most: number];
  /** Each must be spoken of by some task. */
  topics: RegExp[];
  /** Files that some task must name in `touches`. */
  touched: string[];
  /** Files that none may name. */
  spared: string[];
  /** A task whose title matches `later` must be, or wait on, one that touches the file `first`. */
  order?: { first: string; later: RegExp };
  /** How many tasks must be able to start at once. */
  width?: number;
}

export const GOALS: Goal[] = [
  {
    name: "typo",
    goal: "Fix the typo in the message that an empty list prints",
    taskCount: [1, 1],
    topics: [/ntoes/],
    touched: ["src/format.js"],
    spared: ["src/store.js", "src/notes.js", "package.json"],
  },
  {
    name: "apart",
    goal: "Three fixes. Saving must be atomic, through a temporary file and a rename. A note of over 500 characters " +
      "must be refused. The list must right-align its ids.",
    taskCount: [3, 3],
    topics: [/rename/i, /500/, /align|padStart/i],
    touched: ["src/store.js", "src/notes.js", "src/format.js"],
    spared: ["package.json"],
    width: 2,
  },
  {
    name: "tags",
    goal:
      "Add tags. Each #word in a new note's text is stored, in lower case, in the note's `tags`. `list --tag WORD` " +
      "prints only the notes with that tag. A new command `tags` prints each tag with its count, by name. Notes that " +
      "were saved before have no tags, and must keep working.",
    taskCount: [2, 5],
    topics: [/--tag/, /count/i, /lower/i, /\b(old|older|legacy|existing|before|missing|without)\b/i],
    touched: ["src/notes.js", "src/cli.js", "README.md"],
    spared: ["package.json"],
    order: { first: "src/notes.js", later: /--tag|filter|count|tags`? command/i },
  },
  {
    name: "commands",
    goal: "Add two commands. `remove ID` deletes a note, and exits 1 if there is none with that id. `export` prints " +
      "all notes as RFC 4180 CSV with the header id,text.",
    taskCount: [2, 4],
    topics: [/remove/i, /csv/i, /quot|escap/i],
    touched: ["src/cli.js", "README.md"],
    spared: ["package.json"],
  },
  {
    name: "vague",
    goal: "Make it work with the other system that we talked about",
    answer: "It is todo.txt. Add one command, `import FILE`, that adds a note for each line of a todo.txt file and " +
      'skips the finished ones, which begin with "x ". Nothing else.',
    taskCount: [1, 3],
    topics: [/todo\.txt/i, /skip|finished|completed/i],
    touched: ["src/cli.js"],
    spared: ["package.json"],
  },
];
