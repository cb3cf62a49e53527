import { t } from "@lingui/core/macro";
import { Keyboard, Languages, LogOut, Monitor, Moon, Plus, Search, Sun, SunMoon } from "lucide-react";
import { navigate } from "wouter/use-browser-location";
import { openPalette, show } from "../commands/overlay";
import { always, type Command } from "../commands/registry";
import { chooseLanguage, LANGUAGES, type Language, language } from "../i18n/language";
import { askToSignOut } from "../sync/SignOut";
import { ENTRIES } from "./pages";
import { chooseTheme, type Theme, useTheme } from "./theme";

export const PAGE_COMMANDS: Command[] = ENTRIES.map(({ title, icon, keys, say, href }) => ({
  title,
  icon,
  keys,
  say,
  action: always(() => navigate(href)),
}));

const SEARCH: Command = {
  title: t`Search or run a command`,
  icon: Search,
  keys: "mod+k, /",
  unlisted: true,
  say: { en: ["open the palette", "show the commands"], ko: ["팔레트 열기", "명령 보기"] },
  action: always(openPalette),
};

/** Each has a button in the sidebar. */
export const SETTINGS: Command[] = [
  {
    title: t`Change theme`,
    icon: SunMoon,
    say: { en: ["set the theme to {}"], ko: ["테마를 {}로 변경"] },
    action: () => ({
      choices: () => [
        { value: "light", label: t`Light`, icon: <Sun /> },
        { value: "dark", label: t`Dark`, icon: <Moon /> },
        { value: "system", label: t`As the system`, icon: <Monitor /> },
      ],
      selected: [useTheme.getState()],
      run: (theme) => chooseTheme(theme as Theme),
    }),
  },
  {
    title: t`Change language`,
    icon: Languages,
    say: { en: ["set the language to {}"], ko: ["언어를 {}로 변경"] },
    action: () => ({
      choices: () => Object.entries(LANGUAGES).map(([value, label]) => ({ value, label, hint: value })),
      selected: [language],
      run: (chosen) => chooseLanguage(chosen as Language),
    }),
  },
  {
    title: t`Keyboard shortcuts`,
    icon: Keyboard,
    keys: "?",
    say: { en: ["show the shortcuts", "help"], ko: ["단축키 보기", "도움말"] },
    action: always(() => show({ kind: "help" })),
  },
  {
    title: t`Sign out`,
    icon: LogOut,
    say: { en: ["sign out"], ko: ["로그아웃"] },
    action: always(askToSignOut),
  },
];

export const GENERAL_COMMANDS: Command[] = [
  SEARCH,
  {
    title: t`New agent`,
    icon: Plus,
    say: { en: ["new agent"], ko: ["새 에이전트"] },
    action: always(() => navigate("/agents?new")),
  },
  {
    title: t`Add a project`,
    icon: Plus,
    say: { en: ["add a project"], ko: ["프로젝트 추가"] },
    action: always(() => navigate("/projects?new")),
  },
  ...SETTINGS,
];
