export const SCHEDULES_SCHEMA = "";
