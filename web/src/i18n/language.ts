import { setupI18n } from "@lingui/core";
import { type CompiledMessage, compileMessage } from "@lingui/message-utils/compileMessage";
import { inStorage } from "../ui/storage";

/** Each by its own name. */
export const LANGUAGES = { en: "English", ko: "한국어" };
export type Language = keyof typeof LANGUAGES;

const STORAGE_KEY = "language";

function isLanguage(code: string | null | undefined): code is Language {
  return Object.hasOwn(LANGUAGES, code ?? "");
}

const wanted = [inStorage((storage) => storage.getItem(STORAGE_KEY)), ...navigator.languages];
export const language = wanted.map((tag) => tag?.split("-")[0]).find(isLanguage) ?? "en";

/** For `Intl`. It has the reader's region where the browser names one, as that decides the order of a date. */
export const locale = navigator.languages.find((tag) => tag.split("-")[0] === language) ?? language;

/** Words are looked up once, as their modules load, so the page starts again. Drafts are kept. */
export function chooseLanguage(chosen: Language) {
  inStorage((storage) => storage.setItem(STORAGE_KEY, chosen));
  if (chosen !== language) location.reload();
}

const compiled = new Map<string, CompiledMessage>();

function compileOnce(message: string): CompiledMessage {
  const result = compiled.get(message) ?? compileMessage(message);
  compiled.set(message, result);
  return result;
}

// English is in the code, so a page that loads on demand brings its own. It also stands in for a catalog that
// cannot be fetched.
const catalog = language === "ko" ? await import("./korean").catch(() => undefined) : undefined;

export const i18n = setupI18n({
  locale: catalog ? language : "en",
  messages: { en: {}, [language]: catalog?.messages ?? {} },
}).setMessagesCompiler(compileOnce);
