/** Finds a remote's login in git's own settings, which every program in a checkout can read. */
import { RoostError } from "../protocol/errors.ts";
import { oneLine } from "../protocol/text.ts";
import { fieldsOf, git, type GitPlace } from "./run_git.ts";

const TOKEN = /\b(gh[opusr]_|github_pat_|glpat-)[\w-]{20}/;
/** A password, or a user name as long as a token. */
const LOGIN_IN_URL = /\bhttps?:\/\/(?:[^\s/@:]*:[^\s/@]+|\w{32,})@([^\s/:]+)/;
const HOST = /^(?:\w+:\/\/)?(?:[^/@]*@)?([^/:]+)/;

/** @throws {RoostError} If a setting holds a token, or the password for the host of `remote`. */
export async function requireNoExposedLogin(place: GitPlace, remote: string): Promise<void> {
  const fields = fieldsOf(await git(place, ["config", "--list", "--show-origin", "-z"], { searchesUp: true }));
  const settings = fields.flatMap((origin, at) => {
    const [key = "", ...lines] = fields[at + 1]?.split("\n") ?? [];
    return at % 2 === 0 ? { origin, key, value: lines.join("\n") } : [];
  });
  const hosts = settings.filter(({ key }) => key === `remote.${remote}.url` || key === `remote.${remote}.pushurl`)
    .map(({ value }) => HOST.exec(value)?.[1]);
  const exposed = settings.find(({ key, value }) => {
    const text = `${key} ${value}`;
    if (TOKEN.test(text) || hosts.includes(LOGIN_IN_URL.exec(text)?.[1] ?? "")) return true;
    const [, section, url, name] = /^(\w+)\.(?:(.+)\.)?(\w+)$/s.exec(key) ?? [];
    if (url && !hosts.includes(HOST.exec(url)?.[1])) return false;
    return section === "http"
      ? name === "extraheader" && /^authorization:/i.test(value)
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
