export const IMPORT_SCHEMA = "";
