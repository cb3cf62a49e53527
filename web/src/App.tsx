import { t } from "@lingui/core/macro";
import { KeyRound, Unplug } from "lucide-react";
import { UnlessInvited } from "./devices/UnlessInvited";
import { Frame } from "./frame/Frame";
import { SignOutDialog } from "./sync/SignOut";
import { SyncNotices } from "./sync/SyncNotices";
import { useReplica, useSession } from "./sync/store";
import { Boundary } from "./ui/Boundary";
import { Command } from "./ui/Copy";
import { Empty, Loading, Sentence } from "./ui/messages";
import { Toasts } from "./ui/Toasts";

export function App() {
  return (
    <Boundary>
      <SyncNotices />
      {/* An app that is too old for its hub must still offer the new version. */}
      <Boundary>
        <UnlessInvited>
          <Screen />
        </UnlessInvited>
      </Boundary>
      <SignOutDialog />
      <Toasts />
    </Boundary>
  );
}

function Screen() {
  const { connection, signInProblem } = useSession();
  const workspace = useReplica((replica) => replica.workspace);
  if (connection === "signed_out") {
    return (
      <Empty icon={KeyRound} title={t`Sign in from your terminal`}>
        <title>{t`Sign in · Quarterdeck`}</title>
        <p>
          <Sentence text={signInProblem ?? t`Run this on the machine where Quarterdeck runs.`} />
        </p>
        <Command text={location.protocol === "https:" ? "qd share" : "qd open"} />
      </Empty>
    );
  }
  if (!workspace) {
    return (
      <>
        <title>Quarterdeck</title>
        {connection === "offline" ? (
          <Empty icon={Unplug} title={t`The hub does not answer`}>
            <p>{t`This page connects by itself once the hub is running.`}</p>
            <Command text="qd up" />
          </Empty>
        ) : (
          <Loading what={t`the board`} />
        )}
      </>
    );
  }
  return <Frame key={workspace} />;
}
