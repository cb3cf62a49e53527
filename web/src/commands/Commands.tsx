import "./commands.css";
import { t } from "@lingui/core/macro";
import { Modal } from "../ui/Modal";
import { Help } from "./Help";
import { closeOverlay, useOverlay } from "./overlay";
import { Palette } from "./Palette";
import { useShortcuts } from "./useShortcuts";

/** The dialogs do not load on demand, or they would miss the first letters that are typed. */
export function Commands() {
  const overlay = useOverlay();
  useShortcuts();
  if (overlay.kind === "palette") {
    return (
      <Modal open onClose={closeOverlay} className="palette" aria-label={t`Commands`}>
        <Palette context={overlay.context} asking={overlay.asking} />
      </Modal>
    );
  }
  return (
    overlay.kind === "help" && (
      <Modal open onClose={closeOverlay} className="help">
        <Help />
      </Modal>
    )
  );
}
