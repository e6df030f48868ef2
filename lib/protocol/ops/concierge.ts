export const conciergeOps = {};
