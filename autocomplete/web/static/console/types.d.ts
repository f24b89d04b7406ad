export type Child = Node | string;
export type Query = Record<string, string | number | undefined>;
export type Settings = Record<string, boolean | number | string | string[] | null>;

/** What a panel reads: its children, or a function that makes them each time that it is drawn. */
export type Content = () => Promise<Child[] | (() => Child[])>;

export interface Address {
  collection: string;
  view: string;
  query: Record<string, string>;
}

export interface Collection {
  name: string;
  kind?: "searches" | "items";
  settings: Settings;
}

/** A sentence or an item, as a change names it. */
export interface Named {
  text: string;
  id?: string | null;
}

export interface Sentence extends Named {
  keywords?: string[];
  count: number;
  seeded: number;
  learned: number;
  visitors: number;
  pinned: boolean;
  hidden_by: "block" | "no_results" | "min_count" | "min_visitors" | "guard" | null;
  sensitive: boolean;
  waiting_tags: string[];
  tags: Record<string, number>;
  data: Record<string, unknown> | null;
  approved: boolean;
  pin_start: string | null;
  pin_end: string | null;
}

export interface PinTimes {
  start?: string;
  end?: string;
}

/** What the moderator has changed in the editor, as /admin/edit takes it. */
export interface Edit {
  count?: number;
  add_tags?: string[];
  remove_tags?: string[];
  data?: Record<string, unknown>;
  pin?: false | PinTimes;
}

/** What a change of rules would do. */
export interface Preview {
  hides: number;
  examples: string[];
  deletes: number;
  erases: Record<string, number>;
  reveals: number;
  side_effects: string[];
}

export interface RuleChange {
  rule: string;
  name: string;
  before: unknown;
  after: unknown;
  warning?: string | null;
}

export interface AuditEntry {
  at: string;
  actor: string;
  via: string;
  action: string;
  detail: Record<string, unknown>;
}

export interface Block {
  text: string;
  exact: boolean;
}

export interface Explanation {
  text: string;
  prefix: string;
  sentence: Sentence | null;
  rank: number | null;
  place: number | null;
  match: string | null;
  reason: string;
  block: Block | null;
  score: { count: number; weights: Record<string, number>; total: number } | null;
}

export interface Stats {
  sentences: number;
  below_threshold: number;
  pinned: number;
  blocks: number;
  seeded: number;
  learned: number;
  no_results: number;
  commits_per_day: Record<string, number>;
}

export interface Searched {
  text: string;
  count: number;
  before: number;
}

export interface Insight {
  first_day: string;
  last_day: string;
  searches: number;
  picked_share: number | null;
  keystrokes_saved: number;
  days: { day: string; searches: number; picked: number }[];
  top: Searched[];
  rising: Searched[];
  without_results: Searched[];
  unanswered: Searched[];
}

export interface ImportReport {
  notes: string[];
  added: number;
  merged: number;
  skipped: Record<string, number>;
  already_imported: boolean;
  replaced: Record<"added" | "changed" | "removed" | "unchanged" | "merged", number> | null;
  sample: { text: string; count: number }[];
  warning: string | null;
  taken_back: number;
  side_effects: string[];
  hidden: Record<string, number>;
}

export interface Import {
  id: string;
  file: string;
  rows: number;
  imported_at: string;
}

export interface Leftover {
  collection: string;
  kind: string;
  text: string;
}

export interface PersonsData {
  collection: string;
  audit: AuditEntry[];
  recent: { text: string; searched_at: string }[];
  sentences: { text: string; count: number; used_at: string }[];
}

/** What each GET under /admin/ answers. */
export interface Reads {
  collections: { collections: Collection[] };
  stats: Stats;
  rules: { rules: string };
  audit: { entries: AuditEntry[] };
  insight: Insight;
  sentences: { sentences: Sentence[]; next_offset: number | null };
  explain: Explanation;
  blocks: { blocks: Block[] };
  allowed: { allowed: string[] };
  synonyms: { groups: string[][] };
  sources: { sources: { name: string; sentences: number; replaced_at: string }[] };
  imports: { imports: Import[] };
  "visitor-data": { collections: PersonsData[] };
  "../openapi.json": {
    components: { schemas: { CollectionSettings: { properties: Record<string, SettingSchema> } } };
  };
  "../suggest": { suggestions: (Named & { match: string; count?: number })[] };
}

/** What a POST answers. Each route gives some of it. */
export interface Written extends ImportReport {
  changed: number;
  hides: number;
  examples: string[];
  preview: Preview;
  previews: Record<string, Preview>;
  changes: RuleChange[];
  /** Names a dry run's answer. The change is refused if another admin has made that untrue. */
  plan: string;
  left: Leftover[];
  first_approved: string[];
}

export interface Change {
  /** What it says meanwhile, such as "Deleting “oak”". */
  doing: string;
  path: string;
  /** A function may read first what the body depends on. */
  body: object | (() => Promise<object>);
  /** The plan of its dry run, if it had one. */
  plan?: string;
  /** Says what has happened. */
  done: (answer: Written) => string | Promise<string>;
  /** The service makes it in several steps, so a failure may leave some of it done. */
  inSteps?: boolean;
  /** The collection that it changes, if that is not the view's. */
  collection?: string;
  /** The keys of the rows that it removes from the list. They lose their buttons at once. */
  leaving?: string[];
  /** Returns what takes the change back, if anything can. */
  undo?: (answer: Written) => Outcome["undo"];
}

/** What became of a change. */
export interface Outcome {
  message: string;
  state: "landed" | "failed" | "unsure";
  undo?: () => unknown;
}

export interface Column<Item> {
  title: string;
  cell: (item: Item) => Child | Child[];
  kind?: "number" | "actions" | "choice";
}

/** A collection setting as /openapi.json describes it. */
export interface SettingSchema {
  type?: string;
  description?: string;
  anyOf?: SettingSchema[];
  enum?: string[];
  items?: SettingSchema;
  minimum?: number;
  exclusiveMinimum?: number;
  maximum?: number;
  "x-console": {
    group: string;
    group_position: number;
    position: number;
    label: string;
    hint: string;
    options: Record<string, string>;
  };
}

/** A collection setting as the form shows it. */
export interface Setting {
  name: string;
  group: string;
  label: string;
  hint: string;
  control:
    | "switch"
    | "optional switch"
    | "number"
    | "optional number"
    | "choice"
    | "choices"
    | "list"
    | "text";
  options?: Record<string, string>;
  limits?: Record<string, string>;
}
