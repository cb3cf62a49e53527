import "./transfer.css";
import { plural, t } from "@lingui/core/macro";
import { CalendarDays, FileUp, FolderGit2, type LucideIcon } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { STATUSES, StatusIcon } from "../board/vocabulary";
import { useReplica, useSession } from "../sync/store";
import { allProjects } from "../sync/views";
import { Command } from "../ui/Copy";
import { Loading, Problem } from "../ui/messages";
import { NONE, type Option } from "../ui/options";
import { Page } from "../ui/Page";
import { Picker } from "../ui/Picker";
import { type DateOrder, type Plan, useImport } from "./useImport";

const GH_COMMAND =
  "gh issue list --state all --limit 100000 --json number,url,title,body,state,stateReason,labels,assignees,author,createdAt,updatedAt,comments > issues.json";
const DATE_ORDERS = [
  { value: NONE, label: t`Dates as the file shows` },
  { value: "day_first", label: t`Day first`, hint: "31/03/2026" },
  { value: "month_first", label: t`Month first`, hint: "03/31/2026" },
];

export default function ImportPage() {
  const [file, setFile] = useState<File>();
  const [project, setProject] = useState<string | null>(null);
  const [dates, setDates] = useState<DateOrder>(null);
  const { stage, start } = useImport(file, project, dates);
  const offline = useSession((session) => session.connection === "offline");
  const projects = useReplica(allProjects);
  return (
    <Page title={t`Import issues`}>
      <div className="import">
        <fieldset disabled={offline || stage.is === "importing"}>
          <label className="import-file">
            <FileUp />
            <b>{file?.name ?? t`Choose a file, or drop it here`}</b>
            <span className="muted">{t`CSV from Jira, Linear or a spreadsheet, or GitHub's JSON`}</span>
            <input
              type="file"
              title=""
              onChange={({ target }) => {
                setFile(target.files?.[0] ?? file);
                target.value = ""; // so that the same file can be chosen again once it is mended
              }}
            />
          </label>
          {file && stage.is !== "done" && (
            <div className="chips">
              {projects.length > 1 && (
                <Choice
                  name={t`Project`}
                  icon={FolderGit2}
                  value={project}
                  onChange={setProject}
                  options={[
                    { value: NONE, label: t`Project as in the keys` },
                    ...projects.map(({ key, name }) => ({ value: key, label: name, hint: key })),
                  ]}
                />
              )}
              <Choice
                name={t`Dates`}
                icon={CalendarDays}
                value={dates ?? null}
                onChange={(order) => setDates(order as DateOrder)}
                options={DATE_ORDERS}
              />
            </div>
          )}
        </fieldset>
        {offline && <p className="muted">{t`Importing needs the hub, which does not answer now.`}</p>}
        {stage.is === "waiting" && (
          <>
            <p className="muted">{t`You see what would be added before anything is. To get the file from GitHub, run:`}</p>
            <Command text={GH_COMMAND} />
          </>
        )}
        {stage.is === "reading" && <Loading />}
        {(stage.is === "planned" || stage.is === "importing") && <Preview plan={stage.plan} />}
        {stage.is === "planned" && stage.plan.steps > 0 && (
          <footer>
            <button type="button" className="button primary" disabled={offline} onClick={start}>
              {t({ message: "Import", context: "verb" })}
            </button>
            <span className="muted">{t`No agent starts, and nobody is notified.`}</span>
          </footer>
        )}
        {stage.is === "importing" && (
          <progress aria-label={t`Importing`} value={stage.steps} max={stage.plan.steps} />
        )}
        {stage.is === "done" && <Done added={stage.added} notes={stage.notes} />}
        {stage.is === "failed" && (
          <>
            <Problem text={stage.problem} />
            <p className="muted">
              {stage.added
                ? t`Some issues were added. Choose the file again to add the rest.`
                : t`Nothing was added.`}
            </p>
          </>
        )}
      </div>
    </Page>
  );
}

type ChoiceProps = {
  name: string;
  icon: LucideIcon;
  options: Option[];
  value: string | null;
  onChange: (value: string | null) => void;
};

function Choice({ name, icon: Icon, options, value, onChange }: ChoiceProps) {
  const current = options.find((option) => option.value === (value ?? NONE))?.label ?? "";
  return (
    <Picker
      name={name}
      current={current}
      selected={[value ?? NONE]}
      options={() => options}
      onPick={(picked) => onChange(picked === NONE ? null : picked)}
    >
      <Icon /> <span className="clipped">{current}</span>
    </Picker>
  );
}

function Preview({ plan }: { plan: Plan }) {
  const { issues, comments, known, samples } = plan;
  const projects = plan.projects.join(", ");
  const more = issues - samples.length;
  return (
    <section aria-label={t`Preview`}>
      <h2 aria-live="polite">
        {issues
          ? t`${plural(issues, { one: "# issue", other: "# issues" })} and ${plural(comments, { one: "# comment", other: "# comments" })} to add to ${projects}`
          : t`There is nothing new in this file`}
      </h2>
      {issues > 0 && (
        <ul className="import-samples">
          {samples.map(({ title, status }, index) => (
            // biome-ignore lint/suspicious/noArrayIndexKey: they have no keys yet
            <li key={index}>
              <StatusIcon status={status} /> <span className="clipped">{title}</span>
              <small className="at-end">{STATUSES[status].label}</small>
            </li>
          ))}
          {more > 0 && <li className="muted">{plural(more, { other: "and # more" })}</li>}
        </ul>
      )}
      {known > 0 && (
        <p className="muted">
          {plural(known, {
            one: "# issue is on the board already, and stays as it is.",
            other: "# issues are on the board already, and stay as they are.",
          })}
        </p>
      )}
      <Notes notes={plan.notes} />
    </section>
  );
}

function Done({ added, notes }: { added: number; notes: string[] }) {
  return (
    <section>
      <h2 aria-live="polite">{plural(added, { one: "Added # issue", other: "Added # issues" })}</h2>
      <Notes notes={notes} />
      <footer>
        <Link href="/" className="button primary">{t`Go to the board`}</Link>
      </footer>
    </section>
  );
}

function Notes({ notes }: { notes: string[] }) {
  if (!notes.length) return null;
  return (
    <ul className="import-notes">
      {[...new Set(notes)].map((note) => (
        <li key={note}>{note}</li>
      ))}
    </ul>
  );
}
