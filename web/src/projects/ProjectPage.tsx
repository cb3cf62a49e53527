import { t } from "@lingui/core/macro";
import { SearchX } from "lucide-react";
import { Link } from "wouter";
import { navigate } from "wouter/use-browser-location";
import { Proposal } from "../board/Proposal";
import { GrantFields, givenGrants, grantTexts } from "../crew/Grants";
import { write } from "../sync/api";
import { useReplica } from "../sync/store";
import type { Project } from "../sync/types";
import { allProjects } from "../sync/views";
import { CODE, Field, Removal, Section, SettingsForm } from "../ui/forms";
import { Empty } from "../ui/messages";
import { Page } from "../ui/Page";
import { linesOf, orNull, useEdits } from "../ui/useEdits";

export const LOCATION_HINT = t`The full path of a git repository on the runner's machine, or a clone URL.`;

export function ProjectPage({ projectKey: key }: { projectKey: string }) {
  const project = useReplica(allProjects).find((project) => project.key === key);
  const name = project?.name ?? key;
  return (
    <Page
      title={name}
      parent={{ title: t`Projects`, href: "/projects" }}
      banners={(project?.proposed_setup || project?.proposed_check) && <Proposal project={project} />}
    >
      {project ? (
        <>
          <Settings project={project} />
          <Removal
            title={t`Remove project`}
            consequence={t`Only a project with no issues can be removed. The repository is not touched.`}
            remove={() => write("remove_project", { key }).then(() => navigate("/projects"))}
          />
        </>
      ) : (
        <Empty icon={SearchX} title={t`There is no project ${key}`}>
          <Link href="/projects" className="button">{t`See all projects`}</Link>
        </Empty>
      )}
    </Page>
  );
}

function Settings({ project }: { project: Project }) {
  const { key } = project;
  const edits = useEdits(`project/${project.id}`, {
    name: project.name,
    location: project.location,
    setup: project.setup ?? "",
    check: project.check ?? "",
    copy_files: project.copy_files.join("\n"),
    ...grantTexts(project),
  });
  const { bind, given } = edits;
  const save = () =>
    write("update_project", {
      key,
      name: given("name", String),
      location: given("location", (location) => location.trim()),
      setup: given("setup", orNull),
      check: given("check", orNull),
      copy_files: given("copy_files", linesOf),
      ...givenGrants(edits),
    });
  return (
    <SettingsForm edits={edits} save={save}>
      <Section title={t`Repository`} hint={t`Its issues are ${key}-1, ${key}-2 and so on.`}>
        <div className="panel">
          <Field label={t`Name`}>
            <input className="field" {...bind("name")} />
          </Field>
          <Field label={t`Location`} hint={LOCATION_HINT}>
            <input {...CODE} {...bind("location")} />
          </Field>
          <Field
            label={t`Copied files`}
            hint={t`Ignored files that agents get, such as .env. One pattern a line.`}
          >
            <textarea {...CODE} {...bind("copy_files")} />
          </Field>
        </div>
      </Section>
      <Section title={t`Commands`} hint={t`They run in a shell, in the agent's checkout.`}>
        <div className="panel">
          <Field label={t`Setup`} hint={t`Installs dependencies before the agent starts.`}>
            <textarea {...CODE} {...bind("setup")} />
          </Field>
          <Field label={t`Check`} hint={t`Tests a change. Agents are told to run it.`}>
            <textarea {...CODE} {...bind("check")} />
          </Field>
        </div>
      </Section>
      <Section title={t`What setup may do`} hint={t`Beyond what the sandbox gives it.`}>
        <div className="panel">
          <GrantFields edits={edits} />
        </div>
      </Section>
    </SettingsForm>
  );
}
