import { t } from "@lingui/core/macro";
import { Trans } from "@lingui/react/macro";
import { Monitor, QrCode, Smartphone } from "lucide-react";
import { write } from "../sync/api";
import { askToSignOut } from "../sync/SignOut";
import { Section } from "../ui/forms";
import { Time } from "../ui/Time";
import { toastProblem } from "../ui/Toasts";
import { AskFirst } from "./AskFirst";
import type { Offer } from "./LinkDialog";
import { usePolled } from "./usePolled";

export function Devices({ origin, onOffer }: { origin: string; onOffer: (offer: Offer) => void }) {
  const devices = usePolled("list_devices");
  async function add() {
    const { code } = await write("create_sign_in_code", {});
    onOffer({
      title: t`Add a device`,
      advice: t`This signs one device in as you, within ten minutes.`,
      link: `${origin}/#sign-in=${code}`,
    });
  }
  return (
    <Section
      title={t`Devices`}
      action={
        <button type="button" className="button primary" onClick={() => add().catch(toastProblem)}>
          <QrCode /> {t`Add a device`}
        </button>
      }
    >
      <ul className="access">
        {devices.value?.map(({ id, name, member, current, last_used_at }) => (
          <li key={id}>
            {/iPhone|Android/.test(name) ? <Smartphone /> : <Monitor />}
            <p>
              <span>{name}</span>
              <small>
                {member} ·{" "}
                {current ? (
                  t`This device`
                ) : (
                  <Trans>
                    Last used <Time at={last_used_at} />
                  </Trans>
                )}
              </small>
            </p>
            {current ? (
              <button type="button" className="button" onClick={askToSignOut}>{t`Sign out`}</button>
            ) : (
              <AskFirst
                label={t`Revoke`}
                question={t`Revoke ${name}?`}
                effect={t`It is signed out at once, and removes its copy of the workspace when it next reaches the hub.`}
                act={() => write("revoke_device", { id }).then(devices.refresh)}
              />
            )}
          </li>
        ))}
      </ul>
    </Section>
  );
}
