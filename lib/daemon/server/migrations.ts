import { IMPORT_SCHEMA } from "../board/import_schema.ts";
import { BOARD_SCHEMA } from "../board/schema.ts";
import { CONCIERGE_SCHEMA } from "../concierge/schema.ts";
import { FEED_SCHEMA } from "../feed/feed.ts";
import { FLEET_SCHEMA } from "../fleet/schema.ts";
import { POOLS_SCHEMA } from "../pools/schema.ts";
import { SCHEDULES_SCHEMA } from "../schedules/schema.ts";
import { META_SCHEMA } from "../store/meta.ts";
import { REQUEST_KEYS_SCHEMA } from "../store/request_keys.ts";
import { TO_FORMAT_2, WORKSPACES_SCHEMA } from "./format_2.ts";

/** The SQL that leads from each store format to the next. A released entry never changes: append another. */
export const MIGRATIONS: readonly string[] = [
  [
    META_SCHEMA,
    REQUEST_KEYS_SCHEMA,
    FEED_SCHEMA,
    BOARD_SCHEMA,
    FLEET_SCHEMA,
    POOLS_SCHEMA,
    IMPORT_SCHEMA,
    SCHEDULES_SCHEMA,
    WORKSPACES_SCHEMA,
    CONCIERGE_SCHEMA,
  ].join("\n"),
  TO_FORMAT_2,
];
