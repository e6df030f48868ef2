import { tryGit } from "../git/run_git.ts";
import type { Forge } from "../protocol/pull.ts";
import type { Remark } from "./feedback.ts";
import { type GhPlace, GitHubError, graphql, REPOSITORY, runGh } from "./gh.ts";

const WRITING = ["WRITE", "MAINTAIN", "ADMIN"];
/** How long it is remembered whether somebody can write. */
const WRITERS_FRESH_MS = 10 * 60_000;
const LOGINS_AT_ONCE = 50;

/**
 * The GitHub repository behind a remote, or else the one that `gh` takes for the folder's.
 *
 * @param remote By default, the one that the current branch follows, or `origin`.
 *
 * @throws {GitHubError} If `gh` is missing or logged out, or knows of no such repository.
 */
export async function findForge(place: GhPlace, remote?: string): Promise<{ forge: Forge; mayWrite: boolean }> {
  const read = async (...args: string[]): Promise<string> =>
    (await tryGit(place, args, { searchesUp: true })).stdout.trim();
  remote ??= await read("config", `branch.${await read("branch", "--show-current")}.remote`) || "origin";
  const url = await read("config", `remote.${remote}.url`);
  const view = (...named: string[]): ReturnType<typeof runGh> =>
    runGh(place, ["repo", "view", "--json", "url,viewerPermission", "--", ...named]);
  // gh resolves an alias of the user's SSH config only in the remotes that it reads by itself.
  const named = place.env.GH_REPO ||
    (url && /^\w+:\/\/[^/]|^\w+@/.test(url) ? url.replace(/\/\/[^/@]*@/, "//") : undefined);
  const first = named ? await view(named) : undefined;
  const { ok, stdout, complaint } = first && (first.ok || /^https?:/.test(named!)) ? first : await view();
  if (!ok) throw new GitHubError(`gh cannot reach this repository on GitHub: ${first?.complaint ?? complaint}`);
  const repository: { url: string; viewerPermission: string } = JSON.parse(stdout);
  const { host, pathname } = new URL(repository.url);
  const [, owner, name] = pathname.split("/") as [string, string, string];
  return { forge: { host, owner, name }, mayWrite: WRITING.includes(repository.viewerPermission) };
}

/** Tells who can write to a repository. A comment's `authorAssociation` does not: a member may only be able to read. */
export class Writers {
  readonly #known = new Map<string, { canWrite: boolean; at: number }>();

  constructor(private readonly forge: Forge) {}

  /** Those of `logins` who can. Only a user who can write may ask this. */
  async among(place: GhPlace, logins: string[]): Promise<Set<string>> {
    const isStale = (login: string): boolean => Date.now() - (this.#known.get(login)?.at ?? 0) > WRITERS_FRESH_MS;
    const unknown = [...new Set(logins)].filter(isStale);
    while (unknown.length > 0) await this.#learn(place, unknown.splice(0, LOGINS_AT_ONCE));
    return new Set(logins.filter((login) => this.#known.get(login)!.canWrite));
  }

  /** The remarks that are by those who can, and that are not among the ids `heard`. */
  async unheardOf(place: GhPlace, remarks: Remark[], heard: string[]): Promise<Remark[]> {
    const known = new Set(heard);
    const unheard = remarks.filter(({ id, author }) => author !== null && !known.has(id));
    const trusted = await this.among(place, unheard.map(({ author }) => author!));
    return unheard.filter(({ author }) => trusted.has(author!));
  }

  async #learn(place: GhPlace, logins: string[]): Promise<void> {
    const fields = logins.map((login, index) =>
      `u${index}: collaborators(login: ${JSON.stringify(login)}, first: 1) { edges { permission node { login } } }`
    );
    type Found = { edges: { permission: string; node: { login: string } }[] } | null;
    const { repository } = await graphql<{ repository: Record<string, Found> }>(
      place,
      this.forge,
      `query Writers($owner: String!, $name: String!) { ${REPOSITORY} { ${fields.join(" ")} } }`,
    );
    logins.forEach((login, index) => {
      const edge = repository[`u${index}`]?.edges.find(({ node }) => node.login.toLowerCase() === login.toLowerCase());
      this.#known.set(login, { canWrite: WRITING.includes(edge?.permission ?? ""), at: Date.now() });
    });
  }
}
