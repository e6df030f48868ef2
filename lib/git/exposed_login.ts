/** Finds a login in git's own settings, which every program in a checkout can read. */
import { RoostError } from "../protocol/errors.ts";
import { oneLine } from "../protocol/text.ts";
import { topOf } from "./repository_of.ts";
import { fieldsOf, git, type GitPlace } from "./run_git.ts";

const TOKEN = /\b(gh[opusr]_|github_pat_|glpat-)[\w-]{20}/;
/** A password, or a user name as long as a token. */
const LOGIN_IN_URL = /\bhttps?:\/\/(?:[^\s/@:]*:[^\s/@]+|\w{32,})@([^\s/:]+)/;
const LOGIN_HEADER = /^\s*[\w-]*(authorization|token|key|cookie)\s*:/i;
const HOST = /^(?:\w+:\/\/)?(?:[^/@]*@)?([^/:]+)/;

/** @throws {RoostError} If a setting holds a token, a remote's password, or any password in the repository's own config. */
export async function requireNoExposedLogin(place: GitPlace): Promise<void> {
  if (!topOf(place.cwd)) return;
  const args = ["config", "--list", "--show-scope", "--show-origin", "-z"];
  const fields = fieldsOf(await git(place, args, { searchesUp: true }));
  const settings = fields.flatMap((scope, at) => {
    const [key = "", ...lines] = fields[at + 2]?.split("\n") ?? [];
    return at % 3 === 0 ? { scope, origin: fields[at + 1]!, key, value: lines.join("\n") } : [];
  });
  const hosts = settings.filter(({ key }) => /^remote\..+\.(push)?url$/s.test(key))
    .map(({ value }) => HOST.exec(value)?.[1]);
  const exposed = settings.find(({ scope, key, value }) => {
    const [, section, url, name] = /^([\w-]+)\.(?:(.+)\.)?([\w-]+)$/s.exec(key) ?? [];
    const counts = (host: string | undefined): boolean =>
      host !== undefined && (scope === "local" || scope === "worktree" || hosts.includes(host));
    const text = `${key} ${value}`;
    // A confined program needs the proxy's login to reach its model.
    if (TOKEN.test(text) || (name !== "proxy" && counts(LOGIN_IN_URL.exec(text)?.[1]))) return true;
    if (url && !counts(HOST.exec(url)?.[1])) return false;
    return section === "http"
      ? name === "extraheader" && LOGIN_HEADER.test(value)
      : section === "credential" && name === "helper" && /password=["']?\w/.test(value);
  });
  if (!exposed) return;
  const key = exposed.key.replace(/\/\/[^/]*@/, "//…@");
  const where = exposed.origin.startsWith("file:") ? exposed.origin.slice("file:".length) : "your environment";
  throw new RoostError(
    "unsupported",
    oneLine(`git's setting ${key} in ${where} holds a login, and confined agents can read it`) +
      "\nRemove it there and use a credential helper, such as that of `gh auth setup-git`, or add --no-sandbox",
  );
}
