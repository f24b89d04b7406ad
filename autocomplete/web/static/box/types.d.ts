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
}

export interface Options {
  /** Gives a row's content. `text` is the sentence, with its matches marked. */
  render?: (row: Row, text: HTMLElement) => Node | string;
}

/** What a field's attributes say at one moment. */
export interface Settings {
  collection: string;
  limit: string;
  tags: string;
  prefer: string;
  token: string;
  commitTags: string;
  commits: boolean;
  recent: "browser" | "user" | "off";
}

export interface Search {
  text: string;
  typed: string;
  picked?: number;
  settings: Settings;
}

export interface Outcome {
  text?: string;
  count?: number;
  error?: { code: string; message: string };
}

export interface Answer extends Outcome {
  suggestions?: Row[];
  recent?: string[];
}
