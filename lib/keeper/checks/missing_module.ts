/** How interpreters and compilers say that a module is not there. The first group is its name. */
const MISSING_MODULE = [
  /(?:Cannot find (?:module|package)|Could not resolve:?|Failed to resolve import|Can't resolve) ["']([^"'\n]+)["']/,
  // Python names the first part that it lacks, so a name with a dot is a file of a package that is there.
  /No module named '?([\w-]+)'?(?![\w.'-])/,
  /cannot load such file -- (\S+)/,
  /Could not find (?:gem )?'?([\w-]+?)(?:-\d| \(|').* in (?:locally installed gems|any of the (?:gem )?sources)/,
  /Can't locate ([\w/]+)\.pm in @INC/,
  /Failed opening required '[^'\n]*(vendor\/autoload\.php)'/,
  /module '([\w.-]+)' not found:/,
  /there is no package called [‘']([\w.]+)/,
  /Unchecked dependencies for environment \w+:\s+\* (\w+)/,
];

/** The package that the output says is missing. A path or an alias, which names a file of the project's, is none. */
export function missingModuleIn(output: string): string | undefined {
  for (const pattern of MISSING_MODULE) {
    const name = pattern.exec(output)?.[1]?.split("node_modules/").at(-1)?.replace(/^\.bin\//, "");
    if (name && /^@?\w/.test(name)) return name;
  }
}
