import { t } from "@lingui/core/macro";
import { ChevronRight, FolderGit2, Plus } from "lucide-react";
import { Link, useParams } from "wouter";
import { navigate } from "wouter/use-browser-location";
import { write } from "../sync/api";
import { useReplica } from "../sync/store";
import { allProjects } from "../sync/views";
import { CODE, Field, FormDialog } from "../ui/forms";
import { Empty } from "../ui/messages";
import { Page } from "../ui/Page";
import { spellOut } from "../ui/spellOut";
import { orNull } from "../ui/useEdits";
import { useNewParameter } from "../ui/useNewParameter";
import { LOCATION_HINT, ProjectPage } from "./ProjectPage";

export default function ProjectsPage() {
  const { project } = useParams<{ project?: string }>();
  return project ? <ProjectPage key={project} projectKey={project.toUpperCase()} /> : <ProjectList />;
}

function ProjectList() {
  const projects = useReplica(allProjects);
  const [adding, setAdding] = useNewParameter();
  return (
    <Page
      title={t`Projects`}
      actions={
        <button type="button" className="button at-end" onClick={() => setAdding(true)}>
          <Plus /> {t`Add a project`}
        </button>
      }
    >
      {projects.length ? (
        <div className="panel">
          {projects.map(({ id, key, name, location, proposed_setup, proposed_check }) => (
            <Link key={id} href={`/projects/${key}`} className="row">
              <FolderGit2 />
              <span className="grow">
                <strong className="clipped">{name}</strong>
                <small className="clipped">{spellOut(location)}</small>
              </span>
              {(proposed_setup || proposed_check) && (
                <span className="state wide-only" data-tone="warning">{t`Commands to confirm`}</span>
              )}
              <span className="key">{key}</span>
              <ChevronRight />
            </Link>
          ))}
        </div>
      ) : (
        <Empty icon={FolderGit2} title={t`No projects yet`}>
          <p>{t`A project is a git repository that agents work on. Give its folder or its clone URL.`}</p>
        </Empty>
      )}
      {adding && <NewProject onClose={() => setAdding(false)} />}
    </Page>
  );
}

function NewProject({ onClose }: { onClose: () => void }) {
  const first = useReplica((replica) => replica.projects.size === 0);
  async function add(text: (name: string) => string) {
    const { key } = await write("add_project", {
      location: text("location").trim(),
      key: orNull(text("key")),
    });
    // The board leads a newcomer on from here.
    navigate(first ? "/" : `/projects/${key}`, { replace: true });
  }
  return (
    <FormDialog title={t`Add a project`} verb={t`Add project`} send={add} onClose={onClose}>
      <Field label={t`Location`} hint={LOCATION_HINT}>
        <input {...CODE} name="location" required />
      </Field>
      <Field label={t`Key`} hint={t`Starts the keys of its issues, as in KEY-1.`}>
        <input {...CODE} name="key" placeholder={t`Made from its name`} />
      </Field>
    </FormDialog>
  );
}
