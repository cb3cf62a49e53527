import { create } from "zustand";

export type Theme = "system" | "light" | "dark";

const STORAGE_KEY = "theme";

function stored(): Theme {
  const theme = localStorage.getItem(STORAGE_KEY);
  return theme === "light" || theme === "dark" ? theme : "system";
}

export const useTheme = create<Theme>(stored);

function apply() {
  document.documentElement.dataset.theme = stored();
  useTheme.setState(stored());
}

export function chooseTheme(theme: Theme) {
  localStorage.setItem(STORAGE_KEY, theme);
  apply();
}

apply();
addEventListener("storage", apply);
