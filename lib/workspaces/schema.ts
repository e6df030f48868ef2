export const WORKSPACES_SCHEMA = "";
