import { create } from "zustand";
import { inStorage } from "../ui/storage";
import { useMedia } from "../ui/useMedia";

export type Theme = "system" | "light" | "dark";

const STORAGE_KEY = "theme";
const SYSTEM_IS_DARK = matchMedia("(prefers-color-scheme: dark)");

function stored(): Theme {
  const theme = inStorage((storage) => storage.getItem(STORAGE_KEY));
  return theme === "light" || theme === "dark" ? theme : "system";
}

export const useTheme = create<Theme>(stored);

export function useIsDark(): boolean {
  const theme = useTheme();
  const systemIsDark = useMedia(SYSTEM_IS_DARK);
  return theme === "system" ? systemIsDark : theme === "dark";
}

function apply() {
  document.documentElement.dataset.theme = stored();
  useTheme.setState(stored());
}

export function chooseTheme(theme: Theme) {
  inStorage((storage) => storage.setItem(STORAGE_KEY, theme));
  apply();
}

apply();
addEventListener("storage", apply);
