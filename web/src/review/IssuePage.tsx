import "./issue.css";
import { Tabs } from "@base-ui/react/tabs";
import { t } from "@lingui/core/macro";
import { ChevronRight, SearchX } from "lucide-react";
import { lazy, Suspense, useState } from "react";
import { Link, Redirect, useParams } from "wouter";
import { DiffSize } from "../board/marks";
import { NewIssueButton } from "../board/NewIssue";
import { Readiness } from "../board/Readiness";
import { findIssue } from "../sync/ids";
import { useReplica } from "../sync/store";
import type { Issue } from "../sync/types";
import { runsByIssue } from "../sync/views";
import { Boundary } from "../ui/Boundary";
import { Empty, Loading } from "../ui/messages";
import { TopBar } from "../ui/TopBar";
import { useNarrow } from "../ui/useNarrow";
import { Composer } from "./Composer";
import { Details } from "./Details";
import { Requests } from "./Requests";
import { Runs } from "./Runs";
import { Thread } from "./Thread";
import { WorkBar } from "./WorkBar";

const Diff = lazy(() => import("./Diff"));

type Tab = "thread" | "transcript" | "changes";

export default function IssuePage() {
  const issueKey = useParams<{ key: string }>().key.toUpperCase();
  const issue = useReplica((replica) => findIssue(replica, issueKey));
  return (
    <main className="fill" data-open-issue={issue?.key}>
      <title>{`${issueKey} ${issue?.title ?? ""} · Quarterdeck`}</title>
      {issue && issue.key !== issueKey && <Redirect replace to={`/issues/${issue.key}`} />}
      <TopBar>
        <nav aria-label={t`Breadcrumb`}>
          <Link href="/">{t`Board`}</Link>
          <ChevronRight />
          <span className="clipped">{issueKey}</span>
        </nav>
        <NewIssueButton project={issue?.project ?? null} />
      </TopBar>
      <Readiness />
      {issue ? (
        <Panes key={issue.id} issue={issue} />
      ) : (
        <Empty icon={SearchX} title={t`There is no issue ${issueKey}`}>
          <Link href="/" className="button">
            {t`Back to the board`}
          </Link>
        </Empty>
      )}
    </main>
  );
}

/** The conversation beside the agent's work, or on a phone, each under a tab. */
function Panes({ issue }: { issue: Issue }) {
  const runs = useReplica((replica) => runsByIssue(replica).get(issue.key));
  const narrow = useNarrow();
  const [chosen, choose] = useState<Tab>("thread");
  const tab = chosen === "thread" && !narrow ? "transcript" : chosen;

  const conversation = (
    <div className="conversation">
      <div className="conversation-scroll">
        <Details issue={issue} />
        <Thread issueKey={issue.key} />
      </div>
      <Composer issue={issue} />
    </div>
  );
  return (
    <>
      <div className="requests" aria-live="polite">
        {runs?.map((run) => (
          <Requests key={run.id} run={run} />
        ))}
      </div>
      <div className="panes">
        {!(narrow && runs) && conversation}
        {runs && (
          <Tabs.Root className="work" value={tab} onValueChange={choose}>
            <WorkBar issue={issue} runs={runs} />
            <Tabs.List className="tabs">
              {narrow && <Tabs.Tab value="thread">{t`Issue`}</Tabs.Tab>}
              <Tabs.Tab value="transcript" data-command="transcript">{t`Transcript`}</Tabs.Tab>
              <Tabs.Tab value="changes" data-command="changes">
                {t`Changes`} {issue.changes && <DiffSize {...issue.changes} />}
              </Tabs.Tab>
            </Tabs.List>
            {narrow && (
              <Tabs.Panel value="thread" className="fill">
                {conversation}
              </Tabs.Panel>
            )}
            <Tabs.Panel value="transcript" className="fill">
              <Runs key={runs.length} runs={runs} />
            </Tabs.Panel>
            <Tabs.Panel value="changes" className="fill">
              <Boundary>
                <Suspense fallback={<Loading what={t`the changes`} />}>
                  <Diff issue={issue} />
                </Suspense>
              </Boundary>
            </Tabs.Panel>
          </Tabs.Root>
        )}
      </div>
    </>
  );
}
