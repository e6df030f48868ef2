const KIB = 1024;
const MIB = 1024 * KIB;

/** Bytes in one request line. Past it, that connection ends. */
export const LINE_MAX_REQUEST = 4 * MIB;
/** Open connections. Past it, the oldest that never sent a request makes room. */
export const CONNS_MAX = 1024;
/** Unanswered requests on one connection. Past it, the connection is not read. */
export const INFLIGHT_MAX = 256;
/** Bytes that a client may leave unread. Past it, the client is dropped. */
export const SEND_BACKLOG_MAX = 16 * MIB;
/** Bytes buffered for all connections together. Past it, the largest is dropped. */
export const BUFFERS_MAX = 128 * MIB;
/** Parked waits on one connection. */
export const WAITERS_MAX_PER_CONNECTION = 1024;
/** Parked waits on all connections together. */
export const WAITERS_MAX = 16_384;

/** Characters in a task's title. */
export const TITLE_MAX = 500;
/** Characters in a name or a label. */
export const NAME_MAX = 200;
/** Characters in a standing order. */
export const ORDER_MAX = 2000;
/** Characters in a request key. */
export const KEY_MAX = 128;
/** Bytes in a detail, result, note, question or message. */
export const TEXT_MAX = 256 * KIB;
/** Globs in a task's `touches`. */
export const TOUCHES_MAX = 64;
/** Acceptance criteria of a task. Each is a line, as long as a title may be. */
export const CRITERIA_MAX = 50;
/** How many of the files that a task changes are remembered, to keep other tasks apart from it. */
export const CHANGED_FILES_MAX = 200;
/** Labels on one task. */
export const LABELS_MAX = 64;
/** Prerequisites of one task, and ids in one wait. */
export const IDS_MAX = 100_000;
/** Notes on one task. */
export const NOTES_MAX = 1000;

/** Items in one page of a list. */
export const PAGE_MAX_ITEMS = 1000;
/** Characters of text after which a page closes early. */
export const PAGE_MAX_CHARS = 512 * KIB;

/** Entries that the feed keeps. */
export const FEED_MAX = 1_000_000;
/** Request keys are kept for this many changes, or for {@link KEY_LIFE_MS}, whichever is less. */
export const KEYS_MAX = 1_000_000;
export const KEY_LIFE_MS = 24 * 60 * 60 * 1000;
/** Bytes in all request keys with their answers, less the long texts. Past it, the oldest keys go. */
export const KEY_BYTES_MAX = 256 * MIB;
/** Bytes in the long texts of those answers, each counted once. Past it, the oldest texts go and their keys stay. */
export const KEY_TEXT_BYTES_MAX = 32 * MIB;

/** Bytes in one generation of a session's or an attempt's log. Two generations are kept. */
export const SESSION_LOG_MAX = 128 * MIB;
/** Bytes in one generation of the daemon's log. Two generations are kept. */
export const DAEMON_LOG_MAX = MIB;

/** Undelivered messages for one session. */
export const DELIVERIES_MAX = 1000;
/** Open questions of one session. */
export const QUESTIONS_MAX = 32;
/** Messages that one session may send to another within {@link MESSAGE_WINDOW_MS}. */
export const MESSAGES_MAX_PER_WINDOW = 500;
/** Times that two sessions may answer each other within {@link MESSAGE_WINDOW_MS}. */
export const EXCHANGES_MAX_PER_WINDOW = 20;
export const MESSAGE_WINDOW_MS = 10 * 60 * 1000;

/** An agent or a worker that is working and has written nothing for this long is pointed out. */
export const SILENT_MS = 10 * 60_000;
