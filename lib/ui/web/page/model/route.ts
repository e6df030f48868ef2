/** Every screen and item has an address. It lies in the fragment, which a browser sends to no server. */

export interface Route {
  /** Such as `["task", "7", "changes"]`. */
  path: string[];
  params: URLSearchParams;
}

type Params = Record<string, string | number | undefined>;

export function currentRoute(): Route {
  const url = URL.parse(location.hash.slice(1).replace(/^\/*/, "/"), location.origin) ?? new URL(location.origin);
  return { path: url.pathname.split("/").filter(Boolean), params: url.searchParams };
}

/** The address of a screen, in the repository that is chosen now unless `params` name another. */
export function to(path: string, params: Params = {}): string {
  const all = Object.entries({ repo: currentRoute().params.get("repo") ?? undefined, ...params });
  const query = new URLSearchParams(all.flatMap(([name, value]) => value === undefined ? [] : [[name, `${value}`]]));
  return `#/${path}${query.size > 0 ? `?${query}` : ""}`;
}

export function go(address: string): void {
  location.hash = address;
}

/** Changes the address without a step in the history. */
export function amend(params: Params): void {
  const route = currentRoute();
  location.replace(to(route.path.join("/"), { ...Object.fromEntries(route.params), ...params }));
}

/** Takes the secret out of the address, so that it is not copied, bookmarked or seen over a shoulder. */
export function takeSecret(): string | undefined {
  if (!location.hash.startsWith("#token=")) return undefined;
  const secret = /^#token=([\w-]+)/.exec(location.hash)?.[1];
  history.replaceState(null, "", "#/");
  return secret;
}
