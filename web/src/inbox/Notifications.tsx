import { t } from "@lingui/core/macro";
import { Bell, BellOff } from "lucide-react";
import { useEffect, useState } from "react";
import { useSession } from "../sync/store";
import { toast, toastProblem } from "../ui/Toasts";
import { useSubmit } from "../ui/useSubmit";
import { pushIsOn, turnPushOff, turnPushOn } from "./push";

export function Notifications() {
  const live = useSession((session) => session.connection === "live");
  const [on, setOn] = useState(false);
  useEffect(() => {
    if (live) pushIsOn().then(setOn, () => setOn(false));
  }, [live]);
  async function toggle() {
    await (on ? turnPushOff() : turnPushOn());
    setOn(!on);
    if (!on)
      toast(t`This device gets notifications now. They go encrypted through its browser's push service.`);
  }
  const { submit, busy } = useSubmit(() => toggle().catch(toastProblem));
  const label = on ? t`Stop notifications` : t`Notify this device`;
  return (
    <button type="button" className="button" aria-label={label} disabled={busy || !live} onClick={submit}>
      {on ? <BellOff /> : <Bell />} <span className="wide-only">{label}</span>
    </button>
  );
}
