import { Dialog } from "@base-ui/react/dialog";
import { Plus, X } from "lucide-react";
import { type RefObject, useRef } from "react";
import { Link } from "wouter";
import { create } from "zustand";
import { write } from "../sync/api";
import { useReplica } from "../sync/store";
import type { Issue } from "../sync/types";
import { allProjects } from "../sync/views";
import { isComposing, isKey, SUBMIT_HINT, submitOnModifiedEnter, useShortcut } from "../ui/keys";
import { Problem } from "../ui/messages";
import { toast } from "../ui/Toasts";
import { useStored } from "../ui/useStored";
import { useSubmit } from "../ui/useSubmit";
import { crew } from "./crew";
import { AssigneePicker, LabelsPicker, PriorityPicker, ProjectPicker } from "./pickers";

type Draft = Pick<Issue, "title" | "body" | "priority" | "labels" | "assignee"> & { project: string | null };
const BLANK: Draft = { title: "", body: "", priority: "none", labels: [], assignee: null, project: null };

const useOpen = create(() => false);

export function openNewIssue() {
  useOpen.setState(useReplica.getState().projects.size > 0);
}

/** The button and its dialog. `project` is the one that the page is about, if any. */
export function NewIssue({ project }: { project: string | null }) {
  const open = useOpen();
  const hasProject = useReplica((replica) => replica.projects.size > 0);
  const titleField = useRef<HTMLInputElement>(null);
  useShortcut("c", openNewIssue);

  function onOpenChange(open: boolean, { event }: Dialog.Root.ChangeEventDetails) {
    if (!(event instanceof KeyboardEvent && isComposing(event))) useOpen.setState(open);
  }
  return (
    <Dialog.Root open={open} onOpenChange={onOpenChange}>
      <Dialog.Trigger className="button at-end" disabled={!hasProject}>
        <Plus /> New issue <kbd aria-hidden>C</kbd>
      </Dialog.Trigger>
      <Dialog.Portal>
        <Dialog.Backdrop className="backdrop" />
        <Dialog.Popup className="dialog" initialFocus={titleField}>
          <Form suggestedProject={project} titleField={titleField} />
        </Dialog.Popup>
      </Dialog.Portal>
    </Dialog.Root>
  );
}

type FormProps = { suggestedProject: string | null; titleField: RefObject<HTMLInputElement | null> };

function Form({ suggestedProject, titleField }: FormProps) {
  const [draft, setDraft] = useStored("new-issue", BLANK);
  const edit = (fields: Partial<Draft>) => setDraft({ ...draft, ...fields });
  const bodyField = useRef<HTMLTextAreaElement>(null);
  const projects = useReplica(allProjects);
  const project = (projects.find(({ key }) => key === (draft.project ?? suggestedProject)) ?? projects[0])
    ?.key;
  const forAgent = useReplica((replica) => crew(replica).get(draft.assignee ?? "")?.kind === "agent");

  const { submit, busy, problem } = useSubmit(async () => {
    const { key } = await write("create_issue", { ...draft, project });
    setDraft(BLANK);
    useOpen.setState(false);
    toast(
      <>
        Created {key}. <Link href={`/issues/${key}`}>Open it</Link>
      </>,
    );
  });

  return (
    <form className="new-issue" onSubmit={submit} onKeyDown={submitOnModifiedEnter}>
      <header>
        <Dialog.Title>New issue</Dialog.Title>
        <Dialog.Close className="icon-button at-end" aria-label="Close, and keep the draft">
          <X />
        </Dialog.Close>
      </header>
      <input
        ref={titleField}
        className="title"
        aria-label="Title"
        placeholder="What should change?"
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
        aria-label="Description"
        placeholder="Add what a colleague would need to know. Markdown works."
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
        {draft !== BLANK && (
          <button type="button" className="button quiet" onClick={() => setDraft(BLANK)}>
            Clear draft
          </button>
        )}
        <button type="submit" className="button primary at-end" disabled={busy}>
          {forAgent ? "Create and start" : "Create issue"} <kbd aria-hidden>{SUBMIT_HINT}</kbd>
        </button>
      </footer>
    </form>
  );
}
