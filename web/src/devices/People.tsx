import { t } from "@lingui/core/macro";
import { Mail, UserPlus } from "lucide-react";
import { Avatar } from "../board/Member";
import { write } from "../sync/api";
import { view } from "../sync/replica";
import { useReplica } from "../sync/store";
import { formatMoment } from "../ui/format";
import { Section } from "../ui/forms";
import { toastProblem } from "../ui/Toasts";
import { AskFirst } from "./AskFirst";
import type { Offer } from "./LinkDialog";
import { usePolled } from "./usePolled";

/** The owner is the first. */
const allPeople = view(["members"], ({ members }) =>
  [...members.values()]
    .filter(({ kind, archived }) => kind === "person" && !archived)
    .sort((a, b) => a.created_at.localeCompare(b.created_at)),
);

type Props = { origin: string; isOwner: boolean; onOffer: (offer: Offer) => void };

export function People({ origin, isOwner, onOffer }: Props) {
  const people = useReplica(allPeople);
  async function invite() {
    const { code } = await write("create_invitation", {});
    onOffer({
      title: t`Invite someone`,
      advice: t`One person can join with this, within a day.`,
      link: `${origin}/#join=${code}`,
    });
  }
  async function readmit(name: string) {
    const { code } = await write("readmit_person", { name });
    onOffer({
      title: t`Sign-in link`,
      advice: t`This signs one device in as ${name}, within ten minutes.`,
      link: `${origin}/#sign-in=${code}`,
    });
  }
  return (
    <Section
      title={t`People`}
      action={
        isOwner && (
          <button type="button" className="button" onClick={() => invite().catch(toastProblem)}>
            <UserPlus /> {t`Invite someone`}
          </button>
        )
      }
    >
      <ul className="access">
        {people.map(({ name }, place) => (
          <li key={name}>
            <Avatar name={name} />
            <p>
              <span>{name}</span>
              <small>{place ? t`Member` : t`Owner`}</small>
            </p>
            {isOwner && place > 0 && (
              <>
                <button
                  type="button"
                  className="button quiet"
                  onClick={() => readmit(name).catch(toastProblem)}
                >
                  {t`Sign-in link`}
                </button>
                <AskFirst
                  label={t`Remove`}
                  question={t`Remove ${name}?`}
                  effect={t`Their devices and tokens end at once, and the name cannot be used again. What they wrote or set up stays.`}
                  act={() => write("remove_person", { name })}
                />
              </>
            )}
          </li>
        ))}
        {isOwner && <Invitations />}
      </ul>
    </Section>
  );
}

function Invitations() {
  const invitations = usePolled("list_invitations");
  const withdraw = (id: string) =>
    write("withdraw_invitation", { id }).then(invitations.refresh, toastProblem);
  return invitations.value?.map(({ id, expires_at }) => (
    <li key={id}>
      <Mail />
      <p>
        <span>{t`Open invitation`}</span>
        <small>{t`Ends ${{ when: formatMoment(expires_at) }}`}</small>
      </p>
      <button type="button" className="button" onClick={() => withdraw(id)}>{t`Withdraw`}</button>
    </li>
  ));
}
