import "./board.css";
import { t } from "@lingui/core/macro";
import { lazy, Suspense, useMemo } from "react";
import { useReplica } from "../sync/store";
import { allProjects } from "../sync/views";
import { Page } from "../ui/Page";
import { useStored } from "../ui/useStored";
import { Asking } from "./Asking";
import { Columns } from "./Columns";
import { NewIssueButton } from "./NewIssue";
import { NextStep } from "./NextStep";
import { Proposal } from "./Proposal";
import { ProjectPicker } from "./pickers";
import { Readiness } from "./Readiness";

const FirstSteps = lazy(() => import("./FirstSteps"));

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
      <NextStep />
      {proposing && <Proposal key={proposing.id} project={proposing} />}
      {!issues.length ? (
        <Suspense>
          <FirstSteps />
        </Suspense>
      ) : (
        <Columns issues={issues} />
      )}
    </Page>
  );
}
