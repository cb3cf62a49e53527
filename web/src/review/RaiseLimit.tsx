import { t } from "@lingui/core/macro";
import { useEffect, useState } from "react";
import { read, write } from "../sync/api";
import { useSession } from "../sync/store";
import type { LimitInForce, Run } from "../sync/types";
import { formatLimit } from "../ui/format";
import { Problem } from "../ui/messages";
import { useSubmit } from "../ui/useSubmit";
import { limitMeaning } from "../usage/limitMeaning";

/** Raises the budget that holds a run: for just its issue or agent, where the budget is theirs. */
export function RaiseLimit({ run }: { run: Run }) {
  const name = run.budget ?? "";
  const [scope] = name.split(".");
  const issue = scope === "issue" ? run.issue : null;
  const agent = scope === "agent" ? run.agent : null;
  const limit = useLimit(name, issue, agent);
  const [typed, setTyped] = useState<string>();
  const used = limit?.used ?? 0;
  const value = typed ?? (limit ? formatLimit(limit.unit, 2 * Math.max(used, limit.value ?? 0, 1)) : "");
  const { submit, busy, problem } = useSubmit(() => write("set_limit", { name, issue, agent, value }));
  if (!limit) return null;
  return (
    <form className="raise-limit" onSubmit={submit}>
      <span>
        {limitMeaning(limit)}: {t`${{ amount: formatLimit(limit.unit, used) }} used.`}
      </span>
      <label>
        {t`New limit`}
        <input
          className="field"
          spellCheck={false}
          autoCapitalize="off"
          value={value}
          onChange={(event) => setTyped(event.target.value)}
        />
      </label>
      <button type="submit" className="button primary" disabled={busy}>
        {t`Raise and go on`}
      </button>
      <Problem text={problem} />
    </form>
  );
}

function useLimit(name: string, issue: string | null, agent: string | null) {
  const [limits, setLimits] = useState<LimitInForce[]>([]);
  const live = useSession((session) => session.connection === "live");
  useEffect(() => {
    // Without an answer there is no form, and the reason still gives the command.
    if (live) read("list_limits", { issue, agent }).then(setLimits, () => {});
  }, [issue, agent, live]);
  return limits.find((limit) => limit.name === name);
}
