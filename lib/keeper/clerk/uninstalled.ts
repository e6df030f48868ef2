import { type GitPlace, tryGit } from "../../git/run_git.ts";

/** The files in which projects name what is to be installed. */
const MANIFESTS = [
  ...["package.json", "package-lock.json", "yarn.lock", "pnpm-lock.yaml", "bun.lock", "deno.json", "requirements*.txt"],
  ...["pyproject.toml", "setup.cfg", "Pipfile", "environment.yml", "Gemfile", "Gemfile.lock", "cpanfile", "mix.exs"],
];

/**
 * Whether a module that is missing on `commit` is one to install, and not one that the plan is to write.
 *
 * @param isPlanned Whether an unfinished task mentions the word.
 */
export async function isUninstalled(
  repository: GitPlace,
  commit: string,
  module: string,
  isPlanned: (word: string) => Promise<boolean>,
): Promise<boolean> {
  const parts = module.split("/");
  const name = parts.slice(0, module.startsWith("@") ? 2 : 1).join("/");
  const spelt = name.replace(/[^\w@/]|_/g, ".");
  // A dependency has a version or stands in a list of its own, unlike the project's name, its files or its scripts.
  const entry =
    `(^|["' ])(py|python-)?${spelt}(\\[.*\\])?(["']: *["'](npm:|[~^<>=*0-9])|["']? *[<>=~!]=| = "[~^<>*0-9]|@| \\(|["'],?\\s*$)`;
  const patterns = ["-e", entry, "-e", `^(py|python-)?${spelt}\\s*$`, "-e", `^ *(gem|requires) ["']${spelt}["']`];
  const paths = MANIFESTS.map((manifest) => `:(glob)**/${manifest}`);
  const { stdout } = await tryGit(repository, ["grep", "-hiE", ...patterns.map(posix), commit, "--", ...paths]);
  const isDeclared = stdout.split("\n").some((line) =>
    line !== "" && !/^\s*"?(name|main|description)"?\s*[:=]/.test(line)
  );
  return isDeclared || !await isPlanned(parts.at(-1)!);
}

const posix = (pattern: string): string => pattern.replaceAll("\\s", "[[:space:]]");
