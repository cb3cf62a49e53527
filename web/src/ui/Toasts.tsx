import { Toast } from "@base-ui/react/toast";
import { t } from "@lingui/core/macro";
import { X } from "lucide-react";
import type { ReactNode } from "react";
import { messageOf } from "../sync/api";
import { Sentence } from "./messages";

const manager = Toast.createToastManager();

export function toast(description: ReactNode) {
  manager.add({ description });
}

export function toastProblem(error: unknown) {
  manager.add({ description: <Sentence text={messageOf(error)} />, type: "problem", timeout: 10_000 });
}

export function Toasts() {
  return (
    <Toast.Provider toastManager={manager}>
      <Toast.Viewport className="toasts">
        <ToastList />
      </Toast.Viewport>
    </Toast.Provider>
  );
}

function ToastList() {
  return Toast.useToastManager().toasts.map((toast) => (
    <Toast.Root key={toast.id} toast={toast} className="toast">
      <Toast.Description />
      <Toast.Close className="icon-button" aria-label={t`Close`}>
        <X />
      </Toast.Close>
    </Toast.Root>
  ));
}
