import { Bot, ServerOff, ShieldOff } from "lucide-react";
import { Fragment } from "react";
import { useReplica, useSession } from "../sync/store";
import { onlineRunners } from "../sync/views";
import { Command } from "../ui/Copy";
import { Banner, Sentence } from "../ui/messages";
import { crew, installableProviders } from "./crew";

const PROVIDERS_NAMED = 3;

/** Says what is missing before an agent can take an issue, and be left alone with it. */
export function Readiness() {
  const live = useSession((session) => session.connection === "live");
  const runners = useReplica(onlineRunners);
  if (!live) return null;
  if (!runners.length) {
    return (
      <Banner icon={ServerOff} tone="warning">
        <Sentence text="No runner is online, so agents cannot work and their issues wait. Start one with `qd runner`." />
      </Banner>
    );
  }
  const unconfined = runners.filter((runner) => !runner.sandbox).map((runner) => runner.name);
  return (
    <>
      {unconfined.length > 0 && (
        <Banner icon={ShieldOff} tone="warning">
          <strong>No sandbox on {unconfined.join(", ")}.</strong>{" "}
          <Sentence text="Agents there ask first, and what you allow runs with all your rights. See `qd doctor`." />
        </Banner>
      )}
      <NoAgent />
    </>
  );
}

function NoAgent() {
  const members = useReplica(crew);
  const providers = useReplica(installableProviders);
  if (
    [...members.values()].some((member) => member.kind === "agent" && !member.archived && !member.missing)
  ) {
    return null;
  }
  return (
    <Banner icon={Bot}>
      <p>
        <strong>No agent is ready.</strong>{" "}
        <Sentence text="Install one of these and sign in to it, and it joins the board. `qd providers` lists the others. To look around first, try `qd up --demo`." />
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
