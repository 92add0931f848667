// The types of <spanloom-viewer>. Times are nanoseconds from the start of the trace.

/** A string is a URL. */
export type Source = File | Blob | ArrayBuffer | ArrayBufferView | URL | string;

export interface Range {
  startNs: number;
  endNs: number;
}

export interface Summary {
  format: string;
  durationNs: number;
  /** Finished or not. Instants are not slices. */
  slices: number;
  /** Their summed length. */
  sliceNs: number;
  instants: number;
  counterSamples: number;
  /** Arrows. */
  flows: number;
  /** Context switches. */
  switches: number;
  samples: number;
  /** Names as shown. */
  tracks: string[];
  /** The total of each. */
  metrics: Record<string, number>;
  /** What was skipped or repaired. */
  notes: {kind: string; count: number; message: string}[];
}

export interface TableQuery {
  /** A grouping or an expression. The default is "name". */
  by?: string;
  /** The default is the file's. */
  metric?: string;
  filter?: string;
  range?: Range;
  limit?: number;
  /** Counts the JavaScript functions that samples add among a thread's slices, as the screen does. */
  sampledSlices?: boolean;
}

export interface Row {
  name: string;
  /** It tells apart rows of one name. */
  detail?: string;
  /** Of slices, or of the samples that end here. */
  count: number;
  /** Without direct children. */
  self: number;
  /** A recursive name counts once for each stack. */
  total: number;
  /** In a comparison. A row that a side lacks has zeros there. */
  baseline?: {count: number; self: number; total: number};
}

/** The times are over the states with both ends in the file. */
export interface Thread {
  tid: number;
  /** The latest. */
  name: string;
  runningNs: number;
  runnableNs: number;
  /** Sleeping or uninterruptible. */
  blockedNs: number;
}

export interface QueryResult {
  columns: string[];
  /** An integer past 2^53 is a bigint. */
  rows: (number | bigint | string | null)[][];
}

export interface Wait {
  cause: 'thread' | 'timer' | 'disk' | 'network' | 'interrupt' | 'unknown';
  /** Only for a thread. */
  tid?: number;
  name: string;
  ns: number;
}

export type Selected =
  | ({kind: 'event'; name: string; category: string; track: string} & Range)
  | ({kind: 'range'} & Range)
  | {kind: 'function'; name: string};

/** They bubble and are composed. */
export interface SpanloomEventMap {
  /** In bytes of the file. */
  'spanloom-progress': CustomEvent<{loaded: number; total: number}>;
  /** The trace is drawn. */
  'spanloom-load': CustomEvent<Summary>;
  'spanloom-error': CustomEvent<{message: string}>;
  /** Null when the selection is cleared. */
  'spanloom-select': CustomEvent<Selected | null>;
  /** `state` has changed. The detail is `view`. */
  'spanloom-view': CustomEvent<Range | null>;
}

export interface Finding {
  /** Such as `hot-spot`. Later releases may add rules. */
  rule: string;
  /** One line. */
  title: string;
  /** The figures and what to try, in at most 400 characters. */
  text: string;
  /** The most elapsed time that a fix could gain. The costs of two findings cannot be added up. */
  costNs?: number;
  /** A value for `state` that shows the evidence. */
  state: string;
}

export interface SpanloomViewer extends HTMLElement {
  /** The attribute of that name. */
  src: string;
  /** Likewise. */
  baseline: string;
  /**
   * Replaces the trace, and resolves once it is drawn. Several sources are merged, and one that fails is a note. Rejects
   * with the message that the user sees, or with "Loading was cancelled." if the user or a newer call cancels it.
   */
  open(source: Source | Source[]): Promise<Summary>;
  /** Loads a baseline for the open trace, in place of any other. Null removes it, and stops one that is still loading. A failure leaves all as it was. */
  compare(baseline: Source | Source[] | null): Promise<void>;
  /** Without the baseline. Waits for a load that is under way. */
  summary(): Promise<Summary>;
  /**
   * By self, largest first. Over the whole trace unless `range` or `filter` is given, whatever the screen shows. Waits
   * for a load that is under way, and rejects a bad query with its message.
   */
  table(query?: TableQuery): Promise<Row[]>;
  /** The most important first. Over the whole trace, whatever the screen shows. Waits for a load that is under way. */
  findings(): Promise<Finding[]>;
  /** Those that scheduler events tell of, the busiest first. Waits for a load that is under way. */
  threads(): Promise<Thread[]>;
  /**
   * Where a thread's `blockedNs` went, by the end of each chain of wakers, the most first. Rejects a tid that is not among
   * `threads()`, and takes the first there that has it.
   */
  waits(tid: number): Promise<Wait[]>;
  /**
   * Runs SQL over the whole trace, whatever the screen shows. Rejects a bad query with its message, and one that runs
   * for longer than `timeoutMs`, which is 20,000 by default and at most 600,000.
   */
  query(sql: string, options?: {timeoutMs?: number}): Promise<QueryResult>;
  /**
   * The visible window, or null with no timeline. Reads back at once, clamped to the trace. Setting null shows all. One
   * that is set before a trace is open waits for it.
   */
  view: Range | null;
  /** The whole view as an opaque, versioned, URL-safe string. One that is set before a trace is open waits for it. */
  state: string;
  /** True from a load or a change of view until the exact picture is on the canvas. */
  readonly busy: boolean;
  /** Opens every group and unfolds every track. */
  expandAll(): void;
}

declare global {
  interface HTMLElementTagNameMap {
    'spanloom-viewer': SpanloomViewer;
  }
  interface GlobalEventHandlersEventMap extends SpanloomEventMap {}
}
