import { t } from "@lingui/core/macro";
import { Trans } from "@lingui/react/macro";
import { Bot, ServerOff, ShieldOff } from "lucide-react";
import { Fragment } from "react";
import { useReplica, useSession } from "../sync/store";
import { onlineRunners } from "../sync/views";
import { Command } from "../ui/Copy";
import { Banner } from "../ui/messages";
import { activeAgents, installableProviders } from "./crew";

const PROVIDERS_NAMED = 3;

/** Says what is missing before an agent can take an issue, and be left alone with it. */
export function Readiness() {
  const live = useSession((session) => session.connection === "live");
  const runners = useReplica(onlineRunners);
  if (!live) return null;
  if (!runners.length) {
    return (
      <Banner icon={ServerOff} tone="warning">
        <Trans>
          No runner is online, so agents cannot work and their issues wait. Start one with{" "}
          <code>qd runner</code>.
        </Trans>
      </Banner>
    );
  }
  const unconfined = runners
    .filter((runner) => !runner.sandbox)
    .map((runner) => runner.name)
    .join(", ");
  return (
    <>
      {unconfined && (
        <Banner icon={ShieldOff} tone="warning">
          <strong>{t`No sandbox on ${unconfined}.`}</strong>{" "}
          <Trans>
            Agents there ask first, and what you allow runs with all your rights. See <code>qd doctor</code>.
          </Trans>
        </Banner>
      )}
      <NoAgent />
    </>
  );
}

function NoAgent() {
  const agents = useReplica(activeAgents);
  const providers = useReplica(installableProviders);
  if (agents.some((agent) => !agent.missing)) return null;
  return (
    <Banner icon={Bot}>
      <p>
        <strong>{t`No agent is ready.`}</strong>{" "}
        <Trans>
          Install one of these and sign in to it, and it joins the board. <code>qd providers</code> lists the
          others. To look around first, try <code>qd up --demo</code>.
        </Trans>
      </p>
      <dl className="pairs">
        {providers.slice(0, PROVIDERS_NAMED).map(({ name, install }) => (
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
