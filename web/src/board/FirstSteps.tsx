import "./steps.css";
import { t } from "@lingui/core/macro";
import { Check } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { useReplica } from "../sync/store";
import { onlineRunners } from "../sync/views";
import { Command } from "../ui/Copy";
import { Sentence } from "../ui/messages";
import { activeAgents } from "./crew";
import { MemberName } from "./Member";
import { openNewIssueFor } from "./NewIssue";
import { signInAdvice, useCheckup } from "./useCheckup";

const AGENTS_NAMED = 4;

/** Stands in for a board with no issues. */
export default function FirstSteps() {
  const hasProject = useReplica((replica) => replica.projects.size > 0);
  const runners = useReplica(onlineRunners);
  const agents = useReplica(activeAgents)
    .filter((agent) => !agent.missing)
    .map((agent) => ({ ...agent, advice: signInAdvice(agent, runners) }));
  const ready = agents.find((agent) => !agent.advice && agent.mode !== "read_only");
  useCheckup();
  return (
    <div className="first-steps">
      <h2 className="title">{hasProject ? t`No issues yet` : t`Welcome aboard`}</h2>
      <p className="muted">{t`Describe a change and assign it to an agent. It comes back as a branch for you to review.`}</p>
      <ol>
        <Step title={t`Add a project`} done={hasProject}>
          {!hasProject && (
            <>
              <p>{t`A project is a git repository that agents work on. Give its folder or its clone URL.`}</p>
              <div className="chips">
                <Link href="/projects?new" className="button primary">{t`Add your first project`}</Link>
                <Command text="qd project add PATH" />
              </div>
            </>
          )}
        </Step>
        <Step title={t`Have an agent ready`} done={Boolean(ready)}>
          {agents.slice(0, AGENTS_NAMED).map(({ name, advice }) => (
            <p key={name} className="chips">
              <MemberName name={name} />
              {advice && (
                <span>
                  {t`To sign in:`} <Sentence text={advice} />
                </span>
              )}
            </p>
          ))}
          {!agents.length && <p>{t`Install a coding CLI and sign in to it. It appears here by itself.`}</p>}
          {!ready && <Link href="/runners" className="button">{t`Check the CLIs`}</Link>}
        </Step>
        <Step title={t`Give it an issue`}>
          <p>{t`Start small, such as a mistake in the README. The agent works in a copy, so your own files stay as they are.`}</p>
          <button
            type="button"
            className={hasProject ? "button primary" : "button"}
            disabled={!hasProject}
            onClick={() => openNewIssueFor(ready?.name ?? null)}
          >
            {t`Write the first issue`}
          </button>
        </Step>
        <Step title={t`Review its branch`}>
          <p>{t`Read the changes, ask for more in a comment, and merge when you like them.`}</p>
        </Step>
      </ol>
    </div>
  );
}

function Step({ title, done, children }: { title: string; done?: boolean; children: ReactNode }) {
  return (
    <li data-done={done || undefined}>
      <span className="step-mark">{done && <Check role="img" aria-label={t`Done`} />}</span>
      <div>
        <strong>{title}</strong>
        {children}
      </div>
    </li>
  );
}
