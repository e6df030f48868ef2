/** A stand-in for GitHub: its published GraphQL schema, with state, over a real bare repository. The real `gh` calls it. */
import { buildSchema, graphql } from "graphql";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { findProgram } from "../../../lib/platform/find_program.ts";
import { writeConfig } from "../model/agent_world.ts";
import { needing } from "../needs.ts";
import { addRemote } from "../remote.ts";
import { repositoryTest } from "../repository_world.ts";
import { Hub, REPOSITORY_URL } from "./hub.ts";

const GH_FOLDER = process.env.ROOST_TESTS_GH;
let schema;

function loadSchema() {
  const file = new URL("schema.graphql", import.meta.resolve("@octokit/graphql-schema"));
  return schema ??= buildSchema(readFileSync(file, "utf8"), { assumeValidSDL: true, assumeValid: true });
}

async function answer(hub, request) {
  const { pathname } = new URL(request.url);
  const body = request.method === "POST" ? await request.json() : {};
  const name = /(?:query|mutation) (\w+)/.exec(body.query ?? "")?.[1] ?? pathname;
  hub.requests.push(name);
  const refusal = await hub.before(name, body.variables ?? {});
  if (refusal) return refusal;
  if (!request.headers.get("authorization")?.endsWith(hub.token)) {
    return Response.json({ message: "Bad credentials" }, { status: 401 });
  }
  const job = /\/actions\/jobs\/(\d+)\/logs$/.exec(pathname)?.[1];
  if (job) return new Response(hub.logs.get(Number(job)), { headers: { "content-type": "text/plain" } });
  const result = await graphql({
    schema: loadSchema(),
    source: body.query,
    variableValues: body.variables,
    rootValue: hub.root,
  });
  const errors = result.errors?.map(({ message, path, originalError }) => ({
    message,
    path,
    type: originalError?.type,
  }));
  // An error without a type is a query that the schema refuses, or a fault of this server.
  hub.faults.push(...errors?.filter(({ type }) => !type) ?? []);
  return await hub.after(name) || Response.json({ data: result.data, errors });
}

/** Gives the repository a GitHub as its `origin`, and logs `gh` in there. */
export function useGitHub(world, repo) {
  const remote = addRemote(world, repo);
  const hub = new Hub(remote);
  const [socket, config] = [join(world.folder, "gh.sock"), join(world.folder, "gh")];
  mkdirSync(config);
  writeFileSync(join(config, "config.yml"), `version: "1"\nhttp_unix_socket: ${socket}\n`);
  Object.assign(world.env, {
    ...GH_FOLDER && { PATH: `${GH_FOLDER}:${world.env.PATH}` },
    GH_CONFIG_DIR: config,
    GH_HOST: "github.localhost",
    GH_TOKEN: hub.token,
    GH_TELEMETRY: "false",
    XDG_CACHE_HOME: join(world.folder, "cache"),
  });
  repo.git("config", "remote.origin.url", `${REPOSITORY_URL}.git`);
  repo.git("config", `url.${remote.origin.cwd}.insteadOf`, `${REPOSITORY_URL}.git`);
  writeConfig(world, { github: { pollSeconds: 0.2, gatherSeconds: 0.3 } });
  const server = Deno.serve({ path: socket, onListen() {} }, (request) => answer(hub, request));
  server.unref();
  return hub;
}

/** A `repositoryTest` whose body is also given its GitHub. */
export function gitHubTest(name, body) {
  repositoryTest(name, async (world, repo, shared) => {
    const hub = useGitHub(world, repo);
    try {
      await body(world, repo, shared, hub);
    } finally {
      // A query that GitHub would refuse explains any other failure.
      if (hub.faults.length > 0) console.error(hub.faults[0]);
    }
    if (hub.faults.length > 0) throw new Error(hub.faults[0].message);
  });
}

export function needingGh(declare) {
  needing("gh", GH_FOLDER || findProgram("gh"), "micromamba install -c conda-forge gh", declare);
}
