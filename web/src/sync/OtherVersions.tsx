import "./sync.css";
import { t } from "@lingui/core/macro";
import { GitCompareArrows } from "lucide-react";
import { Time } from "../ui/Time";
import { toastProblem } from "../ui/Toasts";
import type { OtherVersion } from "./types";

type Props = {
  record: { other_versions: OtherVersion[] };
  field: string;
  /** Drops the version with this id. With a text, that also replaces the current one. */
  settle: (id: string, text?: string) => Promise<unknown>;
};

/** Goes below a text: the edits to it that crossed with someone else's. */
export function OtherVersions({ record, field, settle }: Props) {
  const versions = record.other_versions.filter((version) => version.field === field);
  return versions.map(({ id, author, at, text }) => (
    <section key={id} className="other-version" aria-label={t`Version by ${author}`}>
      <header>
        <GitCompareArrows />
        <strong>{t`Version by ${author}`}</strong>
        <Time at={at} />
      </header>
      <p className="muted">{t`Written without seeing the text above. Both are kept until someone chooses.`}</p>
      <p className="kept-text">{text}</p>
      <footer>
        <button type="button" className="button" onClick={() => settle(id, text).catch(toastProblem)}>
          {t`Use this version`}
        </button>
        <button type="button" className="button" onClick={() => settle(id).catch(toastProblem)}>
          {t`Keep the text above`}
        </button>
      </footer>
    </section>
  ));
}
