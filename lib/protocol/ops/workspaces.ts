export const workspaceOps = {};
