import "./sync.css";
import { Dialog } from "@base-ui/react/dialog";
import { t } from "@lingui/core/macro";
import { create } from "zustand";
import { Modal } from "../ui/Modal";
import { Problem } from "../ui/messages";
import { useSubmit } from "../ui/useSubmit";
import { EditList } from "./EditList";
import { signOut } from "./feed";
import { useUnsent } from "./store";

const useAsking = create(() => false);

export function askToSignOut() {
  useAsking.setState(true);
}

/** Signing out removes the browser's data, so this first shows what would be lost. */
export function SignOutDialog() {
  return (
    <Modal open={useAsking()} onClose={() => useAsking.setState(false)} className="sign-out">
      <Question />
    </Modal>
  );
}

function Question() {
  const { waiting, refused, stranded } = useUnsent();
  const unsent = [...waiting, ...refused, ...stranded];
  const count = unsent.length;
  const { submit, busy, problem } = useSubmit(async () => {
    await signOut();
    useAsking.setState(false);
  });
  return (
    <form onSubmit={submit}>
      <Dialog.Title>{t`Sign out of this browser?`}</Dialog.Title>
      <Dialog.Description className="muted">
        {t`This removes the workspace and your drafts from this browser, in all its tabs.`}
      </Dialog.Description>
      <EditList
        summary={t`Edits that the hub does not have, and that will be lost: ${count}`}
        edits={unsent}
      />
      <Problem text={problem} />
      <footer>
        <Dialog.Close className="button at-end">{t`Stay signed in`}</Dialog.Close>
        <button type="submit" className="button primary" disabled={busy}>
          {count ? t`Discard them and sign out` : t`Sign out`}
        </button>
      </footer>
    </form>
  );
}
