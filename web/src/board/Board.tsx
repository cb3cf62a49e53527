import "./board.css";
import { t } from "@lingui/core/macro";
import { FolderGit2, SquareKanban } from "lucide-react";
import { useMemo } from "react";
import { useReplica } from "../sync/store";
import { allProjects } from "../sync/views";
import { Command } from "../ui/Copy";
import { Empty } from "../ui/messages";
import { Page } from "../ui/Page";
import { useStored } from "../ui/useStored";
import { Asking } from "./Asking";
import { Columns } from "./Columns";
import { NewIssueButton, openNewIssue } from "./NewIssue";
import { Proposal } from "./Proposal";
import { ProjectPicker } from "./pickers";
import { Readiness } from "./Readiness";

export function Board() {
  const projects = useReplica(allProjects);
  const everyIssue = useReplica((replica) => replica.issues);
  const [chosen, choose] = useStored<string | null>("project", null);
  const filter = projects.some((project) => project.key === chosen) ? chosen : null;
  const issues = useMemo(
    () => [...everyIssue.values()].filter((issue) => !filter || issue.project === filter),
    [everyIssue, filter],
  );
  const proposing = projects.find(
    (project) => (!filter || project.key === filter) && (project.proposed_setup || project.proposed_check),
  );
  return (
    <Page
      fill
      title={t`Board`}
      actions={
        <>
          {projects.length > 1 ? (
            <ProjectPicker offerAll value={filter} onChange={choose} />
          ) : (
            <span className="clipped muted">{projects[0]?.name}</span>
          )}
          <NewIssueButton project={filter} />
        </>
      }
    >
      <Readiness />
      <Asking />
      {proposing && <Proposal key={proposing.id} project={proposing} />}
      {!projects.length ? (
        <Empty icon={FolderGit2} title={t`Add your first project`}>
          <p>{t`A project is a git repository that agents work on. Give its folder or its clone URL.`}</p>
          <Command text="qd project add PATH" />
        </Empty>
      ) : !issues.length ? (
        <Empty icon={SquareKanban} title={t`No issues yet`}>
          <p>{t`Describe a change and assign it to an agent. It comes back as a branch for you to review.`}</p>
          <button type="button" className="button primary" onClick={openNewIssue}>
            {t`Write the first issue`}
          </button>
        </Empty>
      ) : (
        <Columns issues={issues} />
      )}
    </Page>
  );
}
