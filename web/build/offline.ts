import { createHash } from "node:crypto";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, relative, resolve, sep } from "node:path";
import { gzipSync } from "node:zlib";
import { build, type Plugin } from "vite";

const SCRIPT_OR_STYLE = /\.(js|css|svg)$/;

function hashOf(files: string[]): string {
  const hash = createHash("sha256");
  for (const file of files) hash.update(readFileSync(file));
  return hash.digest("hex").slice(0, 16);
}

/** Builds the service worker with a list of the app's files, and compresses those for the hub to send. */
export function offline(): Plugin {
  let output = "";
  return {
    name: "offline",
    config: () => ({ define: { RECORD_SHAPE: JSON.stringify(hashOf(["src/sync/api.generated.ts"])) } }),
    configResolved(config) {
      output = resolve(config.root, config.build.outDir);
    },
    async writeBundle() {
      const files = readdirSync(output, { recursive: true, withFileTypes: true })
        .filter((entry) => entry.isFile() && !/\.(gz|md)$|^worker\.js$/.test(entry.name))
        .map((entry) => join(entry.parentPath, entry.name))
        .sort();
      for (const file of files.filter((file) => SCRIPT_OR_STYLE.test(file))) {
        writeFileSync(`${file}.gz`, gzipSync(readFileSync(file), { level: 9 }));
      }
      const addresses = files.map((file) => `/${relative(output, file).replaceAll(sep, "/")}`);
      await build({
        configFile: false,
        publicDir: false,
        logLevel: "warn",
        define: { APP_FILES: JSON.stringify(addresses), APP_VERSION: JSON.stringify(hashOf(files)) },
        build: {
          outDir: output,
          emptyOutDir: false,
          lib: {
            entry: "src/worker/main.ts",
            formats: ["iife"],
            name: "worker",
            fileName: () => "worker.js",
          },
        },
      });
    },
  };
}
