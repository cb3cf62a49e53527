import { write } from "../sync/api";
import type { Input, Issue } from "../sync/types";
import { toastProblem } from "../ui/Toasts";

/** For changes that take one click, and so have no form to show a refusal in. */
export function changeIssue({ key }: Issue, fields: Omit<Input<"update_issue">, "key">) {
  write("update_issue", { key, ...fields }).catch(toastProblem);
}
