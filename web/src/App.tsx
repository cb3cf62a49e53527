import { KeyRound, Unplug } from "lucide-react";
import { Frame } from "./frame/Frame";
import { useReplica, useSession } from "./sync/store";
import { Boundary } from "./ui/Boundary";
import { Command } from "./ui/Copy";
import { Banner, Empty, Loading, Sentence } from "./ui/messages";
import { Toasts } from "./ui/Toasts";

export function App() {
  return (
    <Boundary>
      <Screen />
      <Toasts />
    </Boundary>
  );
}

function Screen() {
  const { connection, signInProblem } = useSession();
  const workspace = useReplica((replica) => replica.workspace);
  if (connection === "signed_out") {
    return (
      <Empty icon={KeyRound} title="Sign in from your terminal">
        <title>Sign in · Quarterdeck</title>
        <p>
          <Sentence text={signInProblem ?? "Run this on the machine where Quarterdeck runs."} />
        </p>
        <Command text="qd open" />
      </Empty>
    );
  }
  if (!workspace) {
    return (
      <>
        <title>Quarterdeck</title>
        {connection === "offline" ? (
          <Empty icon={Unplug} title="The hub does not answer">
            <p>This page connects by itself once the hub is running.</p>
            <Command text="qd up" />
          </Empty>
        ) : (
          <Loading what="the board" />
        )}
      </>
    );
  }
  return (
    <>
      {connection === "offline" && (
        <Banner icon={Unplug} tone="warning">
          <Sentence text="Offline: this is how things last stood. The page reconnects once `qd up` is running." />
        </Banner>
      )}
      <Frame key={workspace} />
    </>
  );
}
