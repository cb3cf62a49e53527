import { t } from "@lingui/core/macro";
import { Download, Upload } from "lucide-react";
import { navigate } from "wouter/use-browser-location";
import { always, type Command } from "../commands/registry";
import { read } from "../sync/api";
import { toastProblem } from "../ui/Toasts";

const KEEP_FILE_MS = 60_000;

async function download(format: "csv" | "json") {
  const { text } = await read("export_issues", { format });
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text]));
  link.download = `issues.${format}`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), KEEP_FILE_MS);
}

export const TRANSFER_COMMANDS: Command[] = [
  {
    title: t`Import issues`,
    icon: Upload,
    say: { en: ["import issues"], ko: ["이슈 가져오기"] },
    action: always(() => navigate("/import")),
  },
  {
    title: t`Export issues`,
    icon: Download,
    say: { en: ["export the issues as {}"], ko: ["이슈를 {}로 내보내기"] },
    action: () => ({
      choices: () => [
        { value: "csv", label: "CSV", hint: t`For spreadsheets` },
        { value: "json", label: "JSON", hint: t`In GitHub's form` },
      ],
      run: (format) => void download(format === "json" ? "json" : "csv").catch(toastProblem),
    }),
  },
];
