import { Dialog } from "@base-ui/react/dialog";
import { t } from "@lingui/core/macro";
import { Trans } from "@lingui/react/macro";
import { Plus, X } from "lucide-react";
import { type RefObject, useEffect, useRef } from "react";
import { Link } from "wouter";
import { create } from "zustand";
import { write } from "../sync/api";
import { useReplica } from "../sync/store";
import type { Issue } from "../sync/types";
import { allProjects } from "../sync/views";
import { isKey, SUBMIT_HINT, submitOnModifiedEnter } from "../ui/keys";
import { Modal } from "../ui/Modal";
import { Problem } from "../ui/messages";
import { toast } from "../ui/Toasts";
import { useStored } from "../ui/useStored";
import { useSubmit } from "../ui/useSubmit";
import { crew } from "./crew";
import { AssigneePicker, LabelsPicker, PriorityPicker, ProjectPicker } from "./pickers";

type Draft = Pick<Issue, "title" | "body" | "priority" | "labels" | "assignee"> & { project: string | null };
const BLANK: Draft = { title: "", body: "", priority: "none", labels: [], assignee: null, project: null };

const useOpen = create(() => false);
/** What a blank draft starts with. */
const useSuggested = create<Pick<Draft, "project" | "assignee">>(() => ({ project: null, assignee: null }));

export function openNewIssue() {
  openNewIssueFor(null);
}

export function openNewIssueFor(assignee: string | null) {
  useSuggested.setState({ assignee });
  useOpen.setState(useReplica.getState().projects.size > 0);
}

/** `project` is the one that the page is about, if any. The dialog suggests it, however it is opened. */
export function NewIssueButton({ project }: { project: string | null }) {
  const hasProject = useReplica((replica) => replica.projects.size > 0);
  useEffect(() => {
    useSuggested.setState({ project });
    return () => useSuggested.setState({ project: null });
  }, [project]);
  return (
    <button type="button" className="button at-end" disabled={!hasProject} onClick={openNewIssue}>
      <Plus /> {t`New issue`} <kbd aria-hidden>C</kbd>
    </button>
  );
}

export function NewIssue() {
  const open = useOpen();
  const titleField = useRef<HTMLInputElement>(null);
  return (
    <Modal open={open} onClose={() => useOpen.setState(false)} initialFocus={titleField}>
      <Form titleField={titleField} />
    </Modal>
  );
}

function Form({ titleField }: { titleField: RefObject<HTMLInputElement | null> }) {
  const suggested = useSuggested();
  const [stored, setDraft] = useStored("new-issue", BLANK);
  const draft = stored === BLANK ? { ...BLANK, assignee: suggested.assignee } : stored;
  const edit = (fields: Partial<Draft>) => setDraft({ ...draft, ...fields });
  const bodyField = useRef<HTMLTextAreaElement>(null);
  const projects = useReplica(allProjects);
  const project = (projects.find(({ key }) => key === (draft.project ?? suggested.project)) ?? projects[0])
    ?.key;
  const forAgent = useReplica((replica) => crew(replica).get(draft.assignee ?? "")?.kind === "agent");

  const { submit, busy, problem } = useSubmit(async () => {
    const { key } = await write("create_issue", { ...draft, project });
    setDraft(BLANK);
    useOpen.setState(false);
    toast(
      <Trans>
        Created {key}. <Link href={`/issues/${key}`}>Open it</Link>
      </Trans>,
    );
  });

  return (
    <form className="new-issue" onSubmit={submit} onKeyDown={submitOnModifiedEnter}>
      <header>
        <Dialog.Title>{t`New issue`}</Dialog.Title>
        <Dialog.Close className="icon-button at-end" aria-label={t`Close, and keep the draft`}>
          <X />
        </Dialog.Close>
      </header>
      <input
        ref={titleField}
        className="title"
        aria-label={t`Title`}
        placeholder={t`What should change?`}
        readOnly={busy}
        value={draft.title}
        onChange={(event) => edit({ title: event.target.value })}
        onKeyDown={(event) => {
          // A plain Enter would file the issue, and start its agent, before it is described.
          if (!isKey(event, "Enter")) return;
          event.preventDefault();
          bodyField.current?.focus();
        }}
      />
      <textarea
        ref={bodyField}
        aria-label={t`Description`}
        placeholder={t`Add what a colleague would need to know. Markdown works.`}
        readOnly={busy}
        value={draft.body}
        onChange={(event) => edit({ body: event.target.value })}
      />
      <div className="chips">
        <AssigneePicker value={draft.assignee} onChange={(assignee) => edit({ assignee })} />
        <PriorityPicker value={draft.priority} onChange={(priority) => edit({ priority })} />
        <LabelsPicker value={draft.labels} onChange={(labels) => edit({ labels })} />
        <ProjectPicker value={project ?? null} onChange={(project) => edit({ project })} />
      </div>
      <Problem text={problem} />
      <footer>
        {stored !== BLANK && (
          <button type="button" className="button quiet" onClick={() => setDraft(BLANK)}>
            {t`Clear draft`}
          </button>
        )}
        <button type="submit" className="button primary at-end" disabled={busy}>
          {forAgent ? t`Create and start` : t`Create issue`} <kbd aria-hidden>{SUBMIT_HINT}</kbd>
        </button>
      </footer>
    </form>
  );
}
