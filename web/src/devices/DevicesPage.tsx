import "./devices.css";
import { t } from "@lingui/core/macro";
import { useState } from "react";
import { Command } from "../ui/Copy";
import { Section } from "../ui/forms";
import { Loading, Problem, Sentence } from "../ui/messages";
import { Page } from "../ui/Page";
import { Devices } from "./Devices";
import { LinkDialog, type Offer } from "./LinkDialog";
import { People } from "./People";
import { usePolled } from "./usePolled";

export default function DevicesPage() {
  const me = usePolled("whoami");
  const sharing = usePolled("show_sharing");
  const [offer, setOffer] = useState<Offer>();
  const share = sharing.value?.share;
  const origin = share?.url ?? location.origin;
  const problem = me.problem ?? sharing.problem;
  return (
    <Page title={t`Devices and people`}>
      <Problem text={problem} />
      {me.value && sharing.value ? (
        <>
          <Section title={t`Sharing`}>
            {share ? (
              <p className="muted">
                <Sentence
                  text={t`Other devices reach this hub at \`${origin}\`. To end that, run \`qd share off\` on its machine.`}
                />
              </p>
            ) : (
              <>
                <p className="muted">{t`Only its own machine can reach this hub. To use it from a phone, run this there:`}</p>
                <p>
                  <Command text="qd share" />
                </p>
              </>
            )}
            <Problem text={sharing.value.problem ?? undefined} />
          </Section>
          <Devices origin={origin} onOffer={setOffer} />
          <People origin={origin} isOwner={me.value.is_owner} onOffer={setOffer} />
        </>
      ) : (
        !problem && <Loading />
      )}
      {offer && <LinkDialog offer={offer} onClose={() => setOffer(undefined)} />}
    </Page>
  );
}
