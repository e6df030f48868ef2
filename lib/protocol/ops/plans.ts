export const planOps = {};
