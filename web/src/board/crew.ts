import { t } from "@lingui/core/macro";
import { view } from "../sync/replica";
import type { Member } from "../sync/types";

const SCRIPTED_PROVIDER = "demo";

export type CrewMember = Member & {
  /** It follows a script and calls no model, which must be said wherever it appears. */
  scripted: boolean;
  /** No runner has its CLI. */
  missing: boolean;
  description: string;
};

export const allProviders = view(["runners"], ({ runners }) =>
  Map.groupBy(
    [...runners.values()].flatMap((runner) => runner.providers),
    (provider) => provider.id,
  ),
);

/** The CLIs that a runner knows how to install, the best known first. */
export const installableProviders = view(["runners"], (replica) =>
  [...allProviders(replica).values()].flatMap(([provider]) =>
    provider?.install ? [{ name: provider.name, install: provider.install }] : [],
  ),
);

/** People and agents by name, removed ones included. */
export const crew = view(["members", "runners"], (replica) => {
  function describe(member: Member): CrewMember {
    const found = allProviders(replica).get(member.provider ?? "") ?? [];
    const scripted = member.provider === SCRIPTED_PROVIDER;
    // An agent with a command of its own does not use its provider's program.
    const missing = !member.command && found.length > 0 && !found.some((provider) => provider.installed);
    const cli = found[0]?.name ?? member.provider ?? "";
    const usual = missing ? t`${cli} is not installed` : [cli, member.model].filter(Boolean).join(" · ");
    return { ...member, scripted, missing, description: scripted ? t`scripted demo` : usual };
  }
  return new Map([...replica.members.values()].map((member) => [member.name, describe(member)]));
});

export const activeAgents = view(["members", "runners"], (replica) =>
  [...crew(replica).values()].filter((member) => member.kind === "agent" && !member.archived),
);
