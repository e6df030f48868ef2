/**
 * Package managers keep their tokens among the settings that name their registries. Hiding such a file whole would send
 * an install to the public registry instead, so a sandbox shows a copy without the tokens.
 */
import type { Environment } from "../../platform/environment.ts";
import { readIfPresent } from "../../platform/files.ts";
import { orNothing } from "../../platform/processes.ts";
import { foldersOf, within } from "./known_paths.ts";

const TOKEN_VARIABLE =
  /^((NPM|NODE|YARN|BUN|JSR)_(\w+_)?(TOKEN|AUTH_IDENT)|npm_config_.*(_authToken|_auth|_password)|CARGO_REGISTR\w+_TOKEN|(TWINE|UV|POETRY|MAVEN|ORG_GRADLE_PROJECT)_\w*(PASSWORD|TOKEN_PYPI|TOKEN)|COMPOSER_AUTH|NUGET_(API_KEY|AUTH_TOKEN)|GEM_HOST_API_KEY)$/i;
const SECRET_NAME = "(?:token|pass(?:word|wd|phrase)?|secret|_auth|authident|key)";
/** In each of these, all but the first group is dropped. */
const SECRETS = [
  /(:\/\/)(?<!proxy.*)[^\s/"']+@/gi,
  new RegExp(`(${SECRET_NAME}(?:["']?[ \\t]*[=:]|"?[ \\t])[ \\t]*(["']))(?:\\\\.|(?!\\2).)*(?=\\2)`, "gi"),
  new RegExp(`(${SECRET_NAME}[ \\t]*(?:=|:(?=[ \\t])))[ \\t]*(?!true\\b|false\\b)[^\\s"'].*`, "gi"),
  /^(BUNDLE_(?!BUILD_|GEM__|LOCAL_|MIRROR_)\w+__\w+: ").*(?=")/gm,
];
const XML_SECRETS = [
  /(<([\w.-]*(?:password|passphrase|token|secret)|privateKey|master|httpHeaders|packageSourceCredentials|apikeys)>)[^]*?(?=<\/\2>)/gi,
  /(:\/\/)[^\s/"'<]+@/g,
];

/** The files of settings that hold a token, each with its text less that. */
export function withoutTokens(env: Environment, checkouts: string[]): { path: string; standIn: string }[] {
  const { user, config } = foldersOf(env);
  const files = [
    ...[env.NPM_CONFIG_USERCONFIG, env.npm_config_userconfig, env.PIP_CONFIG_FILE, env.UV_CONFIG_FILE],
    ...[user, ...checkouts].flatMap((folder) => within(folder, ".npmrc .yarnrc .yarnrc.yml")),
    ...within(user, ".bunfig.toml .pip/pip.conf .condarc .bundle/config .composer/auth.json"),
    ...within(user, ".m2/settings.xml .m2/settings-security.xml .nuget/NuGet/NuGet.Config"),
    ...within(config, "pnpm/rc pnpm/auth.ini .bunfig.toml pip/pip.conf uv/uv.toml pypoetry/auth.toml"),
    ...within(config, "composer/auth.json NuGet/NuGet.Config"),
    `${env.GRADLE_USER_HOME || `${user}/.gradle`}/gradle.properties`,
  ];
  return [...new Set(files)].flatMap((path) => {
    const [text] = path?.startsWith("/") ? orNothing(() => [readIfPresent(path, "latin1")]) : [];
    const standIn = text && redacted(path!, text);
    return standIn === text ? [] : { path: path!, standIn: standIn! };
  });
}

function redacted(path: string, text: string): string {
  if (path.endsWith("/auth.json")) return "{}\n";
  if (path.endsWith("/auth.toml")) return "";
  const patterns = /\.(xml|Config)$/.test(path) ? XML_SECRETS : SECRETS;
  return patterns.reduce((rest, pattern) => rest.replace(pattern, "$1"), text);
}

/** The variables that hold a token, emptied: Yarn and pnpm refuse a setting that names a variable which is not set. */
export function emptiedTokenVariables(env: Environment): Environment {
  return Object.fromEntries(Object.keys(env).filter((name) => TOKEN_VARIABLE.test(name)).map((name) => [name, ""]));
}
