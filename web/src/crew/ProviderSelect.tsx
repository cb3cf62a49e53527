import { t } from "@lingui/core/macro";
import type { ComponentProps } from "react";
import { allProviders } from "../board/crew";
import { view } from "../sync/replica";
import { useReplica } from "../sync/store";

/** Each once, and installed if any runner has it. */
export const providerChoices = view(["runners"], (replica) =>
  [...allProviders(replica).values()].flatMap(
    (found) => found.find((provider) => provider.installed) ?? found[0] ?? [],
  ),
);

export function ProviderSelect({ value, ...select }: ComponentProps<"select"> & { value: string }) {
  const providers = useReplica(providerChoices);
  const groups = [
    { label: t`Installed`, members: providers.filter((provider) => provider.installed) },
    { label: t`With a command of your own`, members: providers.filter((provider) => provider.needs_command) },
    {
      label: t`Not installed`,
      members: providers.filter((provider) => !provider.installed && !provider.needs_command),
    },
  ].filter(({ members }) => members.length);
  return (
    <select className="field" value={value} {...select}>
      {!providers.some(({ id }) => id === value) && <option>{value}</option>}
      {groups.map(({ label, members }) => (
        <optgroup key={label} label={label}>
          {members.map(({ id, name }) => (
            <option key={id} value={id}>
              {name}
            </option>
          ))}
        </optgroup>
      ))}
    </select>
  );
}
