import type { Language } from "../i18n/language";

/** What a person would say, in each language. */
export type Phrases = Record<Language, [string, ...string[]]>;
