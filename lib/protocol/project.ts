/** The project file, which holds a repository's own settings for `roost work`. */

export const PROJECT_FILE = "roost.toml";
export const PROJECT_FILE_MAX = 64 * 1024;
/** Patterns in its key `protect`. */
export const PROTECTED_MAX = 256;
