export const scheduleOps = {};
