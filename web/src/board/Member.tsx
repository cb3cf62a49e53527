import { t } from "@lingui/core/macro";
import { Bot, CircleUserRound } from "lucide-react";
import { useReplica } from "../sync/store";
import { hueOf } from "../ui/hue";
import { crew } from "./crew";

function useMember(name: string | null) {
  return useReplica((replica) => crew(replica).get(name ?? ""));
}

/** People are round, with their initial. Agents are square, with a robot. */
export function Avatar({ name }: { name: string | null }) {
  const kind = useMember(name)?.kind;
  if (!name) return <CircleUserRound className="nobody" />;
  return (
    <span className="avatar" data-kind={kind} style={hueOf(name)} aria-hidden>
      {kind === "agent" ? <Bot /> : [...name][0]}
    </span>
  );
}

export function MemberName({ name }: { name: string }) {
  const member = useMember(name);
  return (
    <span className="member">
      <Avatar name={name} />
      <span className="clipped">{name}</span>
      {member?.scripted && <small>{member.description}</small>}
      {member?.missing && <small data-tone="warning">{t`not installed`}</small>}
    </span>
  );
}
