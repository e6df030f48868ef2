export const CONCIERGE_SCHEMA = "";
