/** The release. Every call compares it with the daemon's, so it stands here and not in a file that must be parsed. */
export const VERSION: string = "0.2.0";
