/** A start and an end, in code points. */
export type Span = [number, number];

export type ElementOf<Tag> = Tag extends keyof HTMLElementTagNameMap
  ? HTMLElementTagNameMap[Tag]
  : HTMLElement;

export interface Row {
  text: string;
  match: string;
  highlights: Span[];
  count?: number;
  data?: Record<string, unknown>;
  /** The id of an item of a catalogue. */
  id?: string;
  tags?: string[];
  /** The collection that it comes from, if the box has sections. */
  section?: string;
  /** The department to search in, if the row offers its text within one. */
  tag?: string;
  /** The collection of an item among the recent searches. */
  catalogue?: string;
  /** The typed text for which the service has suggested this item. */
  foundFor?: string;
}

export interface Options {
  /** Gives a row's content. `text` is the sentence, with its matches marked. */
  render?: (row: Row, text: HTMLElement) => Node | string;
}

/** The box's own words, which a page may replace through the attributes of the same names. */
export type Labels = Record<
  | "labelList"
  | "labelCount"
  | "labelRecent"
  | "labelRemoved"
  | "labelTag"
  | "labelPrice"
  | "labelSoldOut",
  string
>;

/** What a field's attributes say at one moment. */
export interface Settings {
  collection: string;
  limit: string;
  tags: string;
  prefer: string;
  allTags: string;
  topTags: string;
  sections: string;
  token: string;
  /** When the token expires, in milliseconds since 1970. */
  expiresAt: number;
  /** Tells the page of a problem. */
  report: (problem: Problem) => void;
  commitTags: string;
  commits: boolean;
  recent: "browser" | "user" | "off";
}

export interface Search {
  text: string;
  typed: string;
  picked?: number;
  data?: Row["data"];
  tag?: string;
  /** The id and the collection of the item, if one was picked in place of a search. */
  id?: string;
  catalogue?: string;
  /** The departments that are chosen in the form. */
  departments: string;
  settings: Settings;
}

export interface Problem {
  code: string;
  message: string;
}

/** A recent search or item, with what the row that was picked for it had. */
export type Recent = Pick<Row, "text" | "data" | "tag" | "id" | "catalogue">;

export interface Outcome {
  text?: string;
  count?: number;
  error?: Problem;
  warning?: Problem;
}

export interface Answer extends Outcome {
  suggestions?: Row[];
  sections?: { collection: string; suggestions: Row[] }[];
  recent?: string[];
  data?: Record<string, Row["data"]>;
  tags?: Record<string, string[]>;
  items?: Record<string, { id: string; catalogue: string }>;
}
