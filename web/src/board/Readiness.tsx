import { Bot, ServerOff } from "lucide-react";
import { Fragment } from "react";
import { useReplica, useSession } from "../sync/store";
import { onlineRunners } from "../sync/views";
import { Command } from "../ui/Copy";
import { Banner, Sentence } from "../ui/messages";
import { crew, installableProviders } from "./crew";

/** Says what is missing before an agent can take an issue. */
export function Readiness() {
  const live = useSession((session) => session.connection === "live");
  const runners = useReplica(onlineRunners);
  const members = useReplica(crew);
  const providers = useReplica(installableProviders);
  if (!live) return null;
  if (!runners.length) {
    return (
      <Banner icon={ServerOff} tone="warning">
        <Sentence text="No runner is online, so agents cannot work and their issues wait. Start one with `qd runner`." />
      </Banner>
    );
  }
  if (
    [...members.values()].some((member) => member.kind === "agent" && !member.archived && !member.missing)
  ) {
    return null;
  }
  return (
    <Banner icon={Bot}>
      <p>
        <strong>No agent is ready.</strong>{" "}
        <Sentence text="Install one of these and sign in to it, and it joins the board. To look around first, try `qd up --demo`." />
      </p>
      <dl className="pairs">
        {providers.map(({ name, install }) => (
          <Fragment key={name}>
            <dt>{name}</dt>
            <dd>
              <Command text={install} />
            </dd>
          </Fragment>
        ))}
      </dl>
    </Banner>
  );
}
