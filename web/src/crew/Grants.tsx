import { t } from "@lingui/core/macro";
import type { Member } from "../sync/types";
import { CODE, Field } from "../ui/forms";
import { type Edits, linesOf } from "../ui/useEdits";

type Grant = "may_read" | "may_write" | "passed_env";
type GrantEdits = Pick<Edits<Grant>, "bind" | "given">;

export function grantTexts(record: Pick<Member, Grant>): Record<Grant, string> {
  return {
    may_read: record.may_read.join("\n"),
    may_write: record.may_write.join("\n"),
    passed_env: record.passed_env.join("\n"),
  };
}

export function givenGrants({ given }: GrantEdits) {
  return {
    may_read: given("may_read", linesOf),
    may_write: given("may_write", linesOf),
    passed_env: given("passed_env", linesOf),
  };
}

/** What an agent, or a project's setup, gets beyond what the sandbox gives. */
export function GrantFields({ edits: { bind } }: { edits: GrantEdits }) {
  const paths = t`Full paths on the runner's machine, one a line.`;
  return (
    <>
      <Field label={t`May read`} hint={paths}>
        <textarea {...CODE} {...bind("may_read")} />
      </Field>
      <Field label={t`May write`} hint={paths}>
        <textarea {...CODE} {...bind("may_write")} />
      </Field>
      <Field label={t`Passed variables`} hint={t`Names from the runner's environment, one a line.`}>
        <textarea {...CODE} {...bind("passed_env")} />
      </Field>
    </>
  );
}
