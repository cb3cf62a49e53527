import "./sync.css";
import { plural, t } from "@lingui/core/macro";
import { CircleAlert, CloudUpload, HardDrive, RefreshCw, Unplug } from "lucide-react";
import { useEffect, useState } from "react";
import { Banner, Sentence } from "../ui/messages";
import { EditList } from "./EditList";
import { useSession, useUnsent } from "./store";

const SLOW_MS = 2000;

/** Says what has not reached the hub, and why. Draws nothing while all is well. */
export function SyncNotices() {
  const { connection, me, update } = useSession();
  const { waiting, refused, stranded, atRisk, copyFailed } = useUnsent();
  const slow = useLasting(waiting.length > 0);
  const offline = connection === "offline" && me !== "";
  const queued = plural(waiting.length, { one: "# edit waits to be sent", other: "# edits wait to be sent" });
  const author = stranded[0]?.owner.me ?? "";
  return (
    <>
      {(offline || slow) && (
        <Banner icon={offline ? Unplug : CloudUpload} tone={offline ? "warning" : undefined}>
          {offline && (
            <Sentence text={t`Offline. You can go on working: your edits are sent when the hub is back.`} />
          )}
          <EditList summary={queued} edits={waiting} />
        </Banner>
      )}
      {refused.length > 0 && (
        <Banner icon={CircleAlert} tone="warning">
          <EditList
            summary={plural(refused.length, {
              one: "The hub refused # edit",
              other: "The hub refused # edits",
            })}
            edits={refused}
            actions="retry"
          />
        </Banner>
      )}
      {stranded.length > 0 && (
        <Banner icon={CircleAlert} tone="warning">
          {t`Edits by ${author} were not sent before their sign-in ended. They are sent if ${author} signs in to that workspace again, and lost if this tab is closed first.`}
          <EditList
            summary={plural(stranded.length, { one: "# unsent edit", other: "# unsent edits" })}
            edits={stranded}
            actions="discard"
          />
        </Banner>
      )}
      {(atRisk || copyFailed) && (
        <Banner icon={HardDrive} tone="warning">
          {atRisk
            ? t`This browser's storage is full or blocked. Keep this tab open until your edits are sent.`
            : t`This browser's storage is full or blocked, so the app needs the hub to open.`}
        </Banner>
      )}
      {update && (
        <Banner icon={RefreshCw}>
          {t`A new version of Quarterdeck is ready.`}{" "}
          <button type="button" className="sync-link" onClick={update}>{t`Reload`}</button>
        </Banner>
      )}
    </>
  );
}

/** True once the condition has held for a while, so that an edit that goes through at once moves nothing. */
function useLasting(condition: boolean): boolean {
  const [lasted, setLasted] = useState(false);
  useEffect(() => {
    if (!condition) return setLasted(false);
    const timer = setTimeout(() => setLasted(true), SLOW_MS);
    return () => clearTimeout(timer);
  }, [condition]);
  return condition && lasted;
}
