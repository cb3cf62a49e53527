import "./inbox.css";
import { t } from "@lingui/core/macro";
import { CheckCheck, Inbox } from "lucide-react";
import { useEffect, useState } from "react";
import { useSearchParams } from "wouter";
import { useReplica, useSession } from "../sync/store";
import { Empty, Loading } from "../ui/messages";
import { Page } from "../ui/Page";
import { toastProblem } from "../ui/Toasts";
import { type Item, inboxItems } from "./items";
import { mark } from "./mark";
import { Notifications } from "./Notifications";
import { Row } from "./Row";

const ROWS_AT_ONCE = 50;

/** The same for an item that takes another's place, so that its row stays open. */
function placeOf({ issue, kind, actor, budget }: Item): string {
  return budget ?? [issue, kind, actor].join(" ");
}

export default function InboxPage() {
  const items = useReplica(inboxItems);
  const complete = useSession((session) => session.complete);
  const [showsDone, setShowsDone] = useState(false);
  const [rows, setRows] = useState(ROWS_AT_ONCE);
  const [address, setAddress] = useSearchParams();
  const listed = showsDone ? items.done : items.open;
  const opened = listed.findIndex((item) => placeOf(item) === address.get("item"));
  const openedIsGone = complete && opened < 0 && address.has("item");
  // Or the next item of that kind, days later, would open by itself and count as read.
  useEffect(() => {
    if (openedIsGone) setAddress({}, { replace: true });
  }, [openedIsGone, setAddress]);
  const actions = (
    <>
      <button
        type="button"
        className="button quiet at-end"
        disabled={!items.unread.length}
        onClick={() => mark(items.unread, { read: true }).catch(toastProblem)}
      >
        <CheckCheck /> {t`Mark all read`}
      </button>
      <Notifications />
    </>
  );
  return (
    <Page title={t`Inbox`} actions={actions} fill>
      <div className="tabs" role="tablist">
        {[false, true].map((done) => (
          <button
            key={String(done)}
            type="button"
            role="tab"
            aria-selected={done === showsDone}
            onClick={() => setShowsDone(done)}
          >
            {done ? t`Marked done` : t`Needs you`}
            {!done && complete && items.open.length > 0 && <small>{items.open.length}</small>}
          </button>
        ))}
      </div>
      {listed.length ? (
        <div className="inbox">
          <ul>
            {listed.map(
              (item, index) =>
                index < Math.max(rows, opened + 2) && (
                  <Row
                    key={placeOf(item)}
                    item={item}
                    offset={index - opened}
                    setOpen={(open) => setAddress(open ? { item: placeOf(item) } : {}, { replace: true })}
                  />
                ),
            )}
          </ul>
          {listed.length > rows && (
            <button type="button" className="button" onClick={() => setRows(rows + ROWS_AT_ONCE)}>
              {t`Show more`}
            </button>
          )}
        </div>
      ) : !complete ? (
        <Loading />
      ) : showsDone ? (
        <Empty icon={CheckCheck} title={t`Nothing is marked done`}>
          <p>{t`What you mark done stays here until someone deals with it.`}</p>
        </Empty>
      ) : (
        <Empty icon={Inbox} title={t`Nothing needs you`}>
          <p>{t`Questions, permission requests, reviews, failures and mentions come here, and go by themselves once they are dealt with.`}</p>
        </Empty>
      )}
    </Page>
  );
}
