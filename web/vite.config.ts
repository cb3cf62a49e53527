import { lingui } from "@lingui/vite-plugin";
import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";
import { offline } from "./build/offline.ts";

export default defineConfig(({ mode }) => ({
  plugins: [
    lingui({ macroTransform: { macro: { descriptorFields: "message" } }, failOnCompileError: true }),
    react(),
    offline(),
  ],
  // `vitest --mode hub` runs the tests that need a hub.
  test: mode === "hub" ? { include: ["src/**/*.hub.ts"], testTimeout: 60_000 } : {},
  build: {
    outDir: "../src/quarterdeck/hub/static",
    emptyOutDir: true,
    // The hub's content security policy refuses fonts in data: addresses.
    assetsInlineLimit: 0,
    // As much as tests/web/test_scale.py allows for the first load.
    chunkSizeWarningLimit: 600,
    // What the board needs comes in one file, and not in one for each part that a later page shares with it.
    rolldownOptions: { output: { codeSplitting: { groups: [{ name: "board", tags: ["$initial"] }] } } },
    license: { fileName: "assets/licenses.md" },
  },
}));
