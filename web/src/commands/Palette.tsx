import { Autocomplete } from "@base-ui/react/autocomplete";
import { t } from "@lingui/core/macro";
import { Check, Search } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { flushSync } from "react-dom";
import { messageOf } from "../sync/api";
import { isKey } from "../ui/keys";
import { Problem } from "../ui/messages";
import { useMatching } from "../ui/options";
import { GROUPS, SOURCES } from "./all";
import { Keys } from "./Keys";
import { closeOverlay, perform, show } from "./overlay";
import type { Command, Context, Result } from "./registry";
import { shortcutsOf } from "./strokes";

type Row = Result & { mark?: ReactNode; staysOpen?: boolean };

export function Palette({ context, asking }: { context: Context; asking?: Command }) {
  const [query, setQuery] = useState("");
  const typed = query.trim();
  const matching = useMatching();
  const found = useSources(asking ? "" : typed);
  const rows: Row[] = [
    ...matching(asking ? choiceRows(asking, context, typed) : commandRows(context), typed),
    ...found.results,
  ];
  const groups = [...Map.groupBy(rows, (row) => row.group ?? "")];
  const idOf = (row: Row) => `${row.group}/${row.value}`;

  function pick(row: Row) {
    setQuery("");
    // A command may move the focus, which an open dialog would take back.
    if (!row.staysOpen) flushSync(closeOverlay);
    row.run();
  }
  return (
    <Autocomplete.Root
      inline
      open
      mode="none"
      autoHighlight="always"
      keepHighlight
      items={groups.flatMap(([, members]) => members.map(idOf))}
      value={query}
      onValueChange={(value, { reason }) => reason === "input-change" && setQuery(value)}
    >
      {context.issue && (
        <p className="palette-subject">
          <span className="key">{context.issue.key}</span>{" "}
          <span className="clipped">{context.issue.title}</span>
        </p>
      )}
      <div className="search-field">
        <Search />
        <Autocomplete.Input
          aria-label={asking?.title ?? t`Search or run a command`}
          placeholder={`${asking?.title ?? t`Search or run a command`}…`}
          // Base UI waits for a composition to end, and a Hangul word is being composed until its last key.
          onInput={(event) => setQuery(event.currentTarget.value)}
          onKeyDown={(event) =>
            asking && !query && isKey(event, "Backspace") && show({ kind: "palette", context })
          }
        />
      </div>
      <Problem text={found.problem} />
      <p className="palette-empty" role="status">
        {!rows.length && !found.pending && (typed ? t`Nothing matches.` : t`Type to add one.`)}
        {!rows.length && found.pending && t`Searching…`}
      </p>
      <Autocomplete.List aria-label={t`Results`}>
        {groups.map(([group, members]) => (
          <Autocomplete.Group key={group}>
            {group && <Autocomplete.GroupLabel className="picker-group">{group}</Autocomplete.GroupLabel>}
            {members.map((row) => (
              <Autocomplete.Item key={row.value} value={idOf(row)} onClick={() => pick(row)}>
                {row.icon}
                {row.content ?? (
                  <>
                    <span className="clipped">{row.label}</span>
                    <small className="clipped">{row.hint}</small>
                  </>
                )}
                {row.mark}
              </Autocomplete.Item>
            ))}
          </Autocomplete.Group>
        ))}
      </Autocomplete.List>
    </Autocomplete.Root>
  );
}

function commandRows(context: Context): Row[] {
  return GROUPS.flatMap(({ title: group, commands }) =>
    commands.flatMap((command) => {
      const action = !command.unlisted && command.action(context);
      if (!action) return [];
      const { title, icon: Icon, say } = command;
      const [shortcut] = shortcutsOf(command);
      return {
        group,
        value: title,
        label: action.choices ? `${title}…` : title,
        icon: <Icon />,
        aliases: Object.values(say).flat(),
        mark: shortcut && (
          <span aria-hidden>
            <Keys shortcut={shortcut} />
          </span>
        ),
        staysOpen: Boolean(action.choices),
        run: () => perform(command, context),
      };
    }),
  );
}

function choiceRows(command: Command, context: Context, typed: string): Row[] {
  const action = command.action(context);
  if (!action) return [];
  return (action.choices?.(typed) ?? []).map((choice) => ({
    ...choice,
    mark: action.selected?.includes(choice.value) && <Check role="img" aria-label={t`chosen`} />,
    run: () => action.run(choice.value),
  }));
}

/** The results for the text before stay until these are in, so that the list does not flicker. */
function useSources(typed: string) {
  const [found, setFound] = useState<{ typed: string; results: Result[]; problem?: string }>();
  useEffect(() => {
    if (!typed) return setFound(undefined);
    let current = true;
    const searches = SOURCES.map(async ({ title, find }) =>
      (await find(typed)).map((result) => ({ group: title, ...result })),
    );
    Promise.all(searches)
      .then((lists) => ({ typed, results: lists.flat() }))
      .catch((error) => ({ typed, results: [], problem: messageOf(error) }))
      .then((outcome) => current && setFound(outcome));
    return () => {
      current = false;
    };
  }, [typed]);
  if (!typed) return { results: [] };
  return { results: found?.results ?? [], problem: found?.problem, pending: found?.typed !== typed };
}
