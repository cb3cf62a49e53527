import { Dialog } from "@base-ui/react/dialog";
import { t } from "@lingui/core/macro";
import { X } from "lucide-react";
import { isComposing } from "./keys";

type Props = Omit<Dialog.Popup.Props, "className"> & {
  open: boolean;
  onClose: () => void;
  className?: string;
};

export function Modal({ open, onClose, className = "", ...popup }: Props) {
  function onOpenChange(_: boolean, { event }: Dialog.Root.ChangeEventDetails) {
    if (!(event instanceof KeyboardEvent && isComposing(event))) onClose();
  }
  return (
    <Dialog.Root open={open} onOpenChange={onOpenChange}>
      <Dialog.Portal>
        <Dialog.Backdrop className="backdrop" />
        <Dialog.Popup className={`dialog ${className}`} {...popup} />
      </Dialog.Portal>
    </Dialog.Root>
  );
}

export function ModalHeader({ title }: { title: string }) {
  return (
    <div className="dialog-header">
      <Dialog.Title>{title}</Dialog.Title>
      <Dialog.Close className="icon-button at-end" aria-label={t`Close`}>
        <X />
      </Dialog.Close>
    </div>
  );
}
