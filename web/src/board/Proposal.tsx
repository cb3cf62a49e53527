import { t } from "@lingui/core/macro";
import { Trans } from "@lingui/react/macro";
import { Wrench } from "lucide-react";
import { useState } from "react";
import { write } from "../sync/api";
import type { Project } from "../sync/types";
import { Banner, Problem } from "../ui/messages";
import { toastProblem } from "../ui/Toasts";
import { useSubmit } from "../ui/useSubmit";

type Command = "setup" | "check";
const LABELS: Record<Command, string> = { setup: t`Setup`, check: t`Check` };

/** Commands guessed from a project's lock files. None runs until a person confirms it. */
export function Proposal({ project }: { project: Project }) {
  const [edits, setEdits] = useState<Partial<Record<Command, string>>>({});
  const { name } = project;
  const proposed = (["setup", "check"] as const).filter((command) => project[`proposed_${command}`]);
  const textOf = (command: Command) => edits[command] ?? project[`proposed_${command}`] ?? "";

  async function settle(value: (command: Command) => string | null) {
    const commands = Object.fromEntries(proposed.map((command) => [command, value(command)]));
    await write("update_project", { key: project.key, ...commands });
  }
  const { submit, busy, problem } = useSubmit(() => settle((command) => textOf(command).trim() || null));

  return (
    <Banner icon={Wrench}>
      <form className="proposal" aria-label={t`Proposed commands`} onSubmit={submit}>
        <p>
          <Trans>
            <strong>Use these commands for {name}?</strong> They are guessed from its files, and none runs
            until you confirm.
          </Trans>
        </p>
        {proposed.map((command) => (
          <label key={command}>
            {LABELS[command]}
            <input
              className="field"
              spellCheck={false}
              autoCapitalize="off"
              value={textOf(command)}
              onChange={(event) => setEdits({ ...edits, [command]: event.target.value })}
            />
          </label>
        ))}
        <button type="submit" className="button primary" disabled={busy}>
          {t`Confirm`}
        </button>
        <button type="button" className="button" onClick={() => settle(() => null).catch(toastProblem)}>
          {t`Dismiss`}
        </button>
        <Problem text={problem} />
      </form>
    </Banner>
  );
}
