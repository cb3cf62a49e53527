import "./board.css";
import { t } from "@lingui/core/macro";
import { lazy, Suspense } from "react";
import { useShallow } from "zustand/shallow";
import { useReplica, useSession } from "../sync/store";
import { allProjects, columnOf } from "../sync/views";
import { Page } from "../ui/Page";
import { useStored } from "../ui/useStored";
import { Asking } from "./Asking";
import { Columns } from "./Columns";
import { NewIssueButton } from "./NewIssue";
import { NextStep } from "./NextStep";
import { Proposal } from "./Proposal";
import { ProjectPicker } from "./pickers";
import { Readiness } from "./Readiness";
import { STATUS_ORDER } from "./vocabulary";

const FirstSteps = lazy(() => import("./FirstSteps"));

export function Board() {
  const projects = useReplica(allProjects);
  const complete = useSession((session) => session.complete);
  const [chosen, choose] = useStored<string | null>("project", null);
  const filter = projects.some((project) => project.key === chosen) ? chosen : null;
  const columns = useReplica(
    useShallow((replica) => {
      const all = STATUS_ORDER.map((status) => [status, columnOf(replica, status, filter)] as const);
      return new Map(all.filter(([, issues]) => issues));
    }),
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
      {complete && <NextStep />}
      {proposing && <Proposal key={proposing.id} project={proposing} />}
      {!columns.size ? <Suspense>{complete && <FirstSteps />}</Suspense> : <Columns columns={columns} />}
    </Page>
  );
}
